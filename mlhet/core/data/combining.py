"""Several tables as one: side by side for `--join`, or one below the other."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from mlhet.core.data import arrow, cells
from mlhet.core.data.column import Column
from mlhet.core.data.column_names import SUBJECT
from mlhet.core.data.names import name_of
from mlhet.core.data.origin import Origin
from mlhet.core.data.parsing import DecimalMark
from mlhet.core.data.table import Table, distinct_names
from mlhet.core.errors import InputError, listing
from mlhet.core.result import Account

FILE = "file"
"""The column that says which of several files a row is from."""


def is_by_row(on: str) -> bool:
    return on.strip().casefold() == "row"


def side_by_side(tables: Sequence[Table], titles: Sequence[str]) -> Table:
    """Files of one column each, paired by row. A column without a name of its own takes its file's title."""
    names = [
        table.names[0] if table.has_header and not table.names[0].isdecimal() else "" for table in tables
    ]
    whole, *others = (
        _with_name(table, name if name and names.count(name) == 1 else title)
        for table, name, title in zip(tables, names, titles, strict=True)
    )
    for other in others:
        whole = _paired(whole, other)
    return replace(whole, source=" + ".join(table.source for table in tables))


def _with_name(table: Table, name: str) -> Table:
    return replace(table, columns={name: replace(table[table.names[0]], name=name)}, has_header=True)


def _paired(table: Table, other: Table) -> Table:
    """Two tables side by side, row for row. Empty rows are dropped only if that makes the lengths equal."""
    if table.n_rows > other.n_rows == (shorter := table.without_blank_rows()).n_rows:
        table = shorter
    elif other.n_rows > table.n_rows == (shorter := other.without_blank_rows()).n_rows:
        other = shorter
    if table.n_rows != other.n_rows:
        raise InputError(
            f"{table.title} has {table.n_rows:,} rows and {other.title} has {other.n_rows:,}, so they cannot "
            "be paired by row. An empty line counts as a missing value, but not at the end: write NA there."
        )
    for name in filter(table.knows, other.named(rf"{SUBJECT.pattern}|row_name")):
        if not _are_equal(table[name], other[name]):
            raise InputError(
                f'"{name}" differs between the rows of {table.title} and {other.title}, so they are not in '
                f'one order. Match them with --on="{name}".',
                "--on",
            )
    if not other.has_header:  # its "column 1" is not the other file's
        start = 1 + len(table.names)
        named = {f"column {i}": column for i, column in enumerate(other.columns.values(), start)}
        other = replace(other, columns={name: replace(each, name=name) for name, each in named.items()})
    said = Account(understood=(f"paired by row with {other.title}",))
    return _with_columns(table, other, other.columns.values(), np.arange(table.n_rows), said)


def joined(table: Table, other: Table, on: str) -> Table:
    """`table` with the columns of `other`. `on` is a column, OURS=THEIRS, several of those, or "row"."""
    if is_by_row(on) and not (table.knows(on) and other.knows(on)):
        return _paired(table, other)
    entries = [on] if table.knows(on) else on.split(",")
    pairs = [(entry, entry) if table.knows(entry) else (entry.split("=") * 2)[:2] for entry in entries]
    ours = [table[table.find(name.strip(), "--on")] for name, _ in pairs]
    theirs = [other[other.find(name.strip(), "--on")] for _, name in pairs]
    partners = _partners(ours, theirs)
    matched = np.flatnonzero(partners >= 0)
    if not len(matched):
        raise InputError(
            f'No row of {table.title} has a match in {other.title}: "{ours[0].name}" holds '
            f'{listing(ours[0].texts(slice(3)))}, and there "{theirs[0].name}" holds '
            f"{listing(theirs[0].texts(slice(3)))}.",
            "--on",
        )
    cautions, notes = [], []
    if unmatched := table.n_rows - len(matched):
        cautions.append(
            f"{unmatched:,} of {table.n_rows:,} rows of {table.title} have no match in {other.title}, so its "
            f"columns are missing for them: {listing(ours[0].texts(np.flatnonzero(partners < 0)[:4]), 3)}."
        )
    if unused := other.n_rows - len(np.unique(partners[matched])):
        notes.append(f"{unused:,} of {other.n_rows:,} rows of {other.title} match no row of {table.title}.")
    said = Account((f"joined with {other.title} on {on}",), tuple(cautions), tuple(notes))
    added = [column for column in other.columns.values() if column not in theirs]
    return _with_columns(table, other, added, partners, said)


def _with_columns(
    table: Table, other: Table, added: Iterable[Column], partners: np.ndarray, said: Account
) -> Table:
    """`partners` has, for each row of `table`, the position of its row in `other`, or −1."""
    columns, matched = list(table.columns.values()), np.flatnonzero(partners >= 0)
    for column in (each.take(partners) for each in added):
        if table.knows(column.name):
            own = table[column.name]
            if _are_equal(own.take(matched), column.take(matched)):
                continue
            column = replace(column, name=own.name)
            note = (
                f'"{own.name}" differs between the files: "{own.name} (1)" is from {table.title}, '
                f'and "{own.name} (2)" from {other.title}.'
            )
            said += Account(notes=(note,))
        columns.append(column)
    names = distinct_names([column.name for column in columns])
    renamed = {name: replace(column, name=name) for name, column in zip(names, columns, strict=True)}
    return replace(table, columns=renamed, history=table.history + other.history + said)


def _partners(ours: list[Column], theirs: list[Column]) -> np.ndarray:
    """For each of our rows, the position of theirs with the same key, or −1."""
    n_ours = len(ours[0])
    keys = np.zeros(n_ours + len(theirs[0]), dtype=np.int64)
    for pair in zip(ours, theirs, strict=True):
        ids = _end_to_end(pair, ours[0].name, ours[0].origin).ids()
        is_missing = (keys < 0) | (ids < 0)
        keys = np.where(is_missing, -1, np.unique(keys * (ids.max() + 1) + ids, return_inverse=True)[1])
    rows = np.flatnonzero(keys[n_ours:] >= 0)
    partner = np.full(keys.max() + 2, -1)
    partner[keys[n_ours:][rows]] = rows
    if len(repeats := rows[partner[keys[n_ours:][rows]] != rows]):
        key = " and ".join(f'"{listing(c.texts(repeats[:1]))}" in "{c.name}"' for c in theirs)
        raise InputError(
            f"{theirs[0].origin.place(repeats[0])}: {key} occurs again further down. A joined file needs "
            "one row for each key; --on may name several columns.",
            "--on",
        )
    return partner[keys[:n_ours]]


def _are_equal(first: Column, second: Column) -> bool:
    ours, theirs = first.values_or_none, second.values_or_none
    if ours is not None and theirs is not None:
        return bool(np.allclose(ours, theirs, rtol=1e-7, atol=0, equal_nan=True))
    codes = _end_to_end([first, second], first.name, first.origin).levels_as_written.codes
    return np.array_equal(codes[: len(first)], codes[len(first) :])


def stacked(tables: Sequence[Table], titles: Sequence[str]) -> Table:
    """The tables one below the other, with each row's title in `FILE`. Columns are matched by name."""
    files = np.repeat(np.arange(len(tables), dtype=np.int32), [table.n_rows for table in tables])
    rows = np.concatenate([table.origin.rows for table in tables])
    origin = Origin(tuple(table.source for table in tables), rows, files)
    names = {name.casefold(): name for table in reversed(tables) for name in table.names}
    order = dict.fromkeys(name.casefold() for table in tables for name in table.names)
    columns = {}
    for name in (names[key] for key in order):
        lacking = [table.source for table in tables if not table.knows(name)]
        like = next(table[name] for table in tables if table.knows(name))
        parts = [t[name] if t.knows(name) else like.take(np.full(t.n_rows, -1)) for t in tables]
        title = f"{name} (in the files)" if name.casefold() == FILE else name
        columns[title] = _end_to_end(parts, title, origin)
        if lacking:
            caution = f'There is no column "{name}" in {listing(lacking, 4)}, so it is missing there.'
            columns[title].account += Account(cautions=(caution,))
    columns[FILE] = Column(FILE, arrow.text_of(titles).take(arrow.from_numpy(files)), origin)
    history = sum((table.history for table in tables), Account())
    return Table(listing(origin.sources, 3), columns, origin, tables[0].has_header, history)


def _end_to_end(parts: Sequence[Column], name: str, origin: Origin) -> Column:
    """Each file may store a column in its own way: as numbers, as labelled numbers or as text."""
    first, account = parts[0], sum((part.account for part in parts), Account())
    whole = replace(first, name=name, origin=origin, account=account)
    if all(isinstance(part.cells, np.ndarray) and part.labels == first.labels for part in parts):
        return replace(whole, cells=np.concatenate([part.cells for part in parts]))
    mark = first.decimal if len({part.decimal for part in parts}) == 1 else DecimalMark()
    text = arrow.end_to_end(_as_text(part, mark.mark or ".") for part in parts)
    return replace(whole, cells=text, decimal=mark, labels={})


def _as_text(column: Column, mark: str) -> arrow.Text:
    if not isinstance(column.cells, np.ndarray) and column.decimal.mark == mark:
        codes, words = arrow.distinct(column.cells)
        return arrow.text_of(map(name_of, words.to_pylist())).take(arrow.from_numpy(codes))
    if column.labels or (values := column.values_or_none) is None:
        return arrow.text_of(column.texts())
    return arrow.text_of(cells.spell(value).replace(".", mark) for value in values)
