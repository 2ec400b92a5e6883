"""`--na`: the values that the user declares missing."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from operator import itemgetter

from mlhet.core.data.column import Column
from mlhet.core.data.names import listed, name_of
from mlhet.core.data.reading import Na
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError, listing
from mlhet.core.result import Account

NO_CODES = "none"
"""Turns the guessing off. In small letters only, so that `None` can be declared missing."""


def with_declared_missing(table: Table, na: Na) -> Table:
    declared = tuple(_declarations(table, na))
    if not declared:
        return table
    columns = {name: declared_missing(column, declared) for name, column in table.columns.items()}
    codes = groupby((each for each in declared if each[1] != NO_CODES), itemgetter(0))
    said = [listing(value for _, value in own) + (f" in {name}" if name else "") for name, own in codes]
    history = table.history + Account(understood=(f"{listing(said)} taken as missing",) if said else ())
    return replace(table, columns=columns, history=history, na=declared)


def declared_missing(column: Column, declared: Iterable[tuple[str | None, str]]) -> Column:
    values = [value for name, value in declared if name in (None, column.name)]
    if not values:
        return column
    numbers = [name_of(number) for number, label in column.labels.items() if label in values]
    na = (*column.na, *numbers, *(value for value in values if value != NO_CODES))
    return replace(column, na=na, guesses_missing=column.guesses_missing and NO_CODES not in values)


def _declarations(table: Table, na: Na) -> Iterator[tuple[str | None, str]]:
    if isinstance(na, Mapping):
        na = [f"{name}={name_of(value)}" for name, values in na.items() for value in listed(values)]
    for entry in map(name_of, listed(na)):
        columns, is_for_columns, values = entry.partition("=")
        if is_for_columns and not values.strip():
            raise InputError(f'--na is "{listing([entry])}", which lacks the value after the sign.', "--na")
        for name in table.find_all(columns, "--na") if is_for_columns else [None]:
            words = (values if is_for_columns else entry).split(",")
            yield from ((name, word.strip()) for word in words if word.strip())
