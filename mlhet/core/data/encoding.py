"""Columns of a table as a `Design`: numbers as they are, and categories as indicators."""

from collections.abc import Collection, Sequence

import numpy as np

from mlhet.core.data.column import Column
from mlhet.core.data.design import Design, Variable
from mlhet.core.data.names import same_name
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError, listing

MAX_LEVELS = 100
MAX_INDICATORS = 100_000_000


def encode(
    table: Table,
    names: Sequence[str] | None = None,
    *,
    categorical: Collection[str] = (),
    rows: np.ndarray | None = None,
    option: str | None = None,
) -> Design:
    """Text is categorical, and so are the columns in `categorical`. Errors cite `option`."""
    names = table.names if names is None else names
    if unknown := [name for name in categorical if name not in names]:
        raise InputError(
            f"--categorical names columns that are not in use: {listing(unknown)}.", "--categorical"
        )
    kept = slice(None) if rows is None else rows
    variables, blocks, indicators = [], [], 0
    for name in names:
        column = table[name]
        if name not in categorical and column.is_numeric:
            values = column.numbers()[kept]
            variables.append(Variable(name, None, _span(values), column.codes.missing))
        else:
            levels, values = _by_frequency(column, kept, option)
            variables.append(Variable(name, levels))
            indicators += len(values) * (len(levels) - 1)
            if indicators > MAX_INDICATORS:
                raise InputError(
                    f"The categorical columns up to {name} need over {MAX_INDICATORS:,} indicator values, "
                    "which is the limit. Leave some out, or merge their categories.",
                    option,
                )
        blocks.append(values)
    return _design(variables, blocks, len(np.arange(table.n_rows)[kept]), option)


def encode_as(variables: Sequence[Variable], table: Table, *, option: str | None = None) -> Design:
    """New rows, encoded as `variables` were. What a row becomes does not depend on the other rows."""
    blocks = [
        column.numbers(variable.span, variable.codes)
        if variable.levels is None
        else _known_levels(column, variable.levels, option)
        for variable, column in zip(variables, columns_like(variables, table, option), strict=True)
    ]
    return _design(variables, blocks, table.n_rows, option)


def columns_like(variables: Sequence[Variable], table: Table, option: str | None = None) -> list[Column]:
    """Each variable's column, by name. An array that lacks some name must hold just the variables."""
    absent = [variable.name for variable in variables if not table.knows(variable.name)]
    if not absent:
        return [table[variable.name] for variable in variables]
    if table.has_header or table.source:
        problem = (
            f"These columns are needed and absent: {listing(absent)}. There are: {listing(table.names)}."
        )
        raise InputError(table.placed(problem), option)
    if len(table.names) != len(variables):
        wanted = listing(variable.name for variable in variables)
        raise InputError(f"Expected {len(variables)} columns ({wanted}), not {len(table.names)}.", option)
    return list(table.columns.values())


def _span(values: np.ndarray) -> tuple[float, float] | None:
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    return (float(low), float(high)) if low <= high else None


def _by_frequency(
    column: Column, rows: slice | np.ndarray, option: str | None
) -> tuple[tuple[str, ...], np.ndarray]:
    """The levels, commonest first, whatever the order of the rows; and each row's position among them."""
    levels = column.levels()
    codes = levels.codes[rows]
    present, counts = np.unique(codes[codes >= 0], return_counts=True)
    if len(present) > MAX_LEVELS:
        raise InputError(
            f"Column {column.name} has {len(present):,} categories, and the limit is {MAX_LEVELS}. "
            "If it identifies rows or holds free text, leave it out.",
            option,
        )
    order = present[np.argsort(-counts, kind="stable")]
    position = np.full(len(levels.names) + 1, -1)
    position[order] = np.arange(len(order))
    return tuple(levels.names[k] for k in order), position[codes]


def _known_levels(column: Column, known: Sequence[str], option: str | None) -> np.ndarray:
    levels = column.levels(known)
    positions = [
        same_name(name if same_name(name, known) is not None else written, known)
        for name, written in zip(levels.names, levels.written, strict=True)
    ]
    if unseen := [k for k, position in enumerate(positions) if position is None]:
        raise InputError(
            f"{column.origin.place(int(np.isin(levels.codes, unseen).argmax()))}: column {column.name} has "
            f"categories that were not in the training data: "
            f"{listing((levels.names[k] for k in unseen), 5)}. The known ones are {listing(known)}.",
            option,
        )
    return np.array([*positions, -1])[levels.codes]


def _design(
    variables: Sequence[Variable], blocks: Sequence[np.ndarray], n_rows: int, option: str | None
) -> Design:
    """A block is a variable's numbers or the positions of its levels. One level keeps a column of zeros."""
    width = sum(len(variable.column_names) for variable in variables)
    design = Design(np.empty((n_rows, width), order="F"), tuple(variables))
    for variable, block, start, stop in zip(
        variables, blocks, design.starts, design.starts[1:], strict=False
    ):
        if variable.levels is None:
            design.values[:, start] = block
        else:
            design.values[:, start:stop] = block[:, None] == np.arange(1, stop - start + 1)
            design.values[block < 0, start:stop] = np.nan
    if len(infinite := np.flatnonzero(np.isinf(design.values).any(axis=0))):
        names = listing(design.column_names[c] for c in infinite)
        raise InputError(f"These columns hold infinite values: {names}.", option)
    return design
