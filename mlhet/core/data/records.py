"""`--record`: a subject whose values lie on several rows, as REDCap exports a row for each visit."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from mlhet.core.data.column import Column
from mlhet.core.data.column_names import words
from mlhet.core.data.table import Table, distinct_names
from mlhet.core.errors import InputError, listing
from mlhet.core.result import Account

NO_RECORD = "none"
_REDCAP_VISITS = ("redcap_event_name", "redcap_repeat_instrument", "Event Name", "Repeat Instrument")
_REDCAP_COLUMNS = 50  # its own come first
_MOST_VISITS = 100


def is_redcap(table: Table) -> bool:
    return _redcap_visits(table) is not None


def _redcap_visits(table: Table) -> str | None:
    """The column of events, or else of repeated forms, in an export of codes or of labels."""
    first = table.names[:_REDCAP_COLUMNS]
    found = [name for usual in _REDCAP_VISITS for name in first if usual in (name, words(name))]
    return found[0] if found else None


def with_a_row_for_each_record(table: Table, record: str | None, where: Sequence[str] = ()) -> Table:
    """`record` names the subjects' column, and perhaps the visits'. REDCap's need not be named."""
    visit = _redcap_visits(table)
    if record is None:
        chooses_visits = any(re.match(r"\s*(redcap|event name|repeat inst)", c.casefold()) for c in where)
        if visit is None or chooses_visits:
            return table
        record = (table.named("record_id") or table.names)[0]
        return _merged(table, record, visit) if record != visit and _is_spread(table, record) else table
    if record.strip().casefold() == NO_RECORD:
        return table
    names = table.find_all(record, "--record")
    if len(names) not in (1, 2):
        raise InputError("--record takes the subjects' column, and perhaps the visits' too.", "--record")
    return _merged(table, names[0], names[1] if names[1:] else visit)


def _is_spread(table: Table, record: str) -> bool:
    """Whether, in some column, most subjects with several rows have a value on only one of them."""
    if not table[record].has_repeats:
        return False
    ids = table[record].ids() + 1
    several = np.bincount(ids) > 1
    filled = (np.bincount(ids, column.ids() >= 0)[several] for column in table.columns.values())
    return any(np.mean(counts == 1) > 0.5 for counts in filled)


def _merged(table: Table, record: str, visit: str | None) -> Table:
    if ((ids := table[record].ids()) < 0).any():
        raise table[record].error(ids < 0, "names no record, so the row cannot be merged.", "--record")
    first_rows = np.unique(ids, return_index=True)[1]
    owner = np.argsort(np.argsort(first_rows))[np.unique(ids, return_inverse=True)[1]]  # in the file's order
    visits = _visits(table[visit]) if visit else {}
    columns, unusable = [], dict(table.unusable)
    for name, column in table.columns.items():
        if whole := _one_for_each(column, owner, np.ones(len(owner), dtype=bool)):
            columns.append(whole)
            continue
        parts = [] if name == visit else list(_by_visit(column, owner, visits))
        columns += parts
        choices = f"Name one visit's: {listing(part.name for part in parts)}. " if parts else ""
        if not visit:
            choices = (
                f'For a column for each visit, name the visits\' column too: --record="{record},VISIT". '
            )
        unusable[name] = (
            f'"{name}" has several values for one "{record}". {choices}'
            f"To keep the rows apart, give --record={NO_RECORD}."
        )
    names = distinct_names([column.name for column in columns])
    merged = {name: replace(column, name=name) for name, column in zip(names, columns, strict=True)}
    said = Account(understood=(f"{table.n_rows:,} rows merged into {len(first_rows):,}, by {record}",))
    origin = table.origin.take(np.sort(first_rows))
    return replace(table, columns=merged, origin=origin, unusable=unusable, history=table.history + said)


def _visits(column: Column) -> dict[str, np.ndarray]:
    """Each visit's rows. REDCap names the same visit anew in each arm."""
    if not column.has_at_most(_MOST_VISITS):
        raise InputError(f'"{column.name}" has over {_MOST_VISITS} values, too many for visits.', "--record")
    levels = column.groups()
    rows: dict[str, np.ndarray] = {}
    for code, name in enumerate(levels.names):
        visit = re.sub(r"_arm_\d+$| \(Arm \d+.*\)$", "", name)
        rows[visit] = rows.get(visit, False) | (levels.codes == code)
    return rows | {"other": rows.get("other", False) | (levels.codes < 0)}


def _by_visit(column: Column, owner: np.ndarray, visits: dict[str, np.ndarray]) -> Iterator[Column]:
    for visit, rows in visits.items():
        if (column.ids()[rows] >= 0).any() and (part := _one_for_each(column, owner, rows)):
            yield replace(part, name=f"{column.name}_{visit}")


def _one_for_each(column: Column, owner: np.ndarray, among: np.ndarray) -> Column | None:
    """Each record's one value among these rows; None if some record has two that differ."""
    values = column.ids()
    filled = np.flatnonzero(among & (values >= 0))
    chosen = np.full(owner.max() + 1, -1)
    chosen[owner[filled]] = filled
    return column.take(chosen) if np.array_equal(values[chosen[owner[filled]]], values[filled]) else None
