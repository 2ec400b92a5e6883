"""`--where`: the rows that meet conditions. A condition is parsed, never evaluated."""

import operator
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mlhet.core.data import cells
from mlhet.core.data.column import Column
from mlhet.core.data.names import listed
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError, listing
from mlhet.core.result import Account

_SIGN = re.compile(r"!=|<=|>=|==|=|<|>")
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_LEADING_NUMBER = re.compile(r"[<>≤≥=\s]*(-?\d+(\.\d+)?)")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def with_rows_where(table: Table, conditions: Sequence[str], among: Sequence[Table] = ()) -> Table:
    """Each condition looks only at the rows that the earlier ones have kept.

    A name in a condition must occur in the table, or in one of those that it is read `among`.
    """
    among = among or [table]
    conditions, n_rows, account = listed(conditions), table.n_rows, Account()
    if not conditions:
        return table
    for condition in conditions:
        name, sign, value = _parsed(table, condition)
        column = table[name]
        meets, remarks = (_compared if sign in _ORDERS else _matched)(column, sign, value)
        if not meets.any():
            raise table.error(f'No row meets --where="{condition}". {_contents(column)}', "--where")
        if sign not in _ORDERS:
            _refuse_unknown_names([each[name] for each in among if each.knows(name)], value, condition)
        account += remarks + column.account
        table = table.take(meets)
    kept = Account(understood=(f"{table.n_rows:,} of {n_rows:,} rows, where {' and '.join(conditions)}",))
    return replace(table, history=table.history + kept + account)


def _parsed(table: Table, condition: str) -> tuple[str, str, str]:
    """A column's own name may hold a sign, as "age>65" does, so the longest name wins."""
    splits = [(condition[: m.start()].strip(), m[0], condition[m.end() :]) for m in _SIGN.finditer(condition)]
    if not splits or not splits[0][0]:
        raise InputError(
            f"--where takes a column, one of = != < <= > >=, and a value, as in age>=65; "
            f'not "{listing([condition])}".',
            "--where",
        )
    name, sign, value = next((split for split in reversed(splits) if table.knows(split[0])), splits[0])
    return table.find(name, "--where"), sign, re.sub(r"""^(["'])(.*)\1$""", r"\2", value.strip())


def _words(column: Column, value: str) -> list[str]:
    return [str(word).strip() for word in column.levels_as_written.split(value)] or [""]


def _refuse_unknown_names(columns: list[Column], value: str, condition: str) -> None:
    """Refuse a name that no row has: misspelt after !=, it would leave nothing out. Numbers may be absent."""
    for word in _words(columns[0], value):
        is_number = columns[0].is_numeric and cells.is_number(word)
        if is_number or word in cells.MISSING or columns[0].levels_as_written.position(word) is not None:
            continue
        if all(column.levels(known=[word]).position(word) is None for column in columns):
            cause = f'--where="{condition}" names {listing([word])}, which no row has.'
            raise InputError(f"{cause} {_contents(columns[0])}", "--where")


def _matched(column: Column, sign: str, value: str) -> tuple[np.ndarray, Account]:
    """A missing value equals NA, and differs from everything else."""
    typed = _words(column, value)
    levels = column.levels(known=[w for w in typed if w not in cells.MISSING])
    positions = {word: levels.position(word) for word in typed}
    positions |= {word: -1 for word in typed if positions[word] is None and word in cells.MISSING}
    is_equal = np.isin(levels.codes, [position for position in positions.values() if position is not None])
    cautions, notes = [], []
    if absent := [word for word, position in positions.items() if position is None]:
        cautions.append(f"--where names {listing(absent)}, which no row has. {_contents(column)}")
    if sign == "!=" and (n_missing := np.count_nonzero((levels.codes < 0) & ~is_equal)):
        notes.append(f'Rows with no value in "{column.name}" are kept: {n_missing:,}.')
    return is_equal ^ (sign == "!="), Account(cautions=tuple(cautions), notes=tuple(notes))


def _compared(column: Column, sign: str, value: str) -> tuple[np.ndarray, Account]:
    if _DATE.fullmatch(value):
        levels = column.levels()
        if others := [code for code, name in enumerate(levels.names) if not _DATE.match(name)]:
            raise column.error(np.isin(levels.codes, others), "is not a date such as 2024-01-31.", "--where")
        days = np.array([int(name[:10].replace("-", "")) for name in levels.names] + [np.nan])
        values, limit = days[levels.codes], float(value.replace("-", ""))
    else:
        if np.isnan(number := cells.any_number(value, f"{column.decimal.mark or ''}.,")):
            raise InputError(
                f"After {sign}, --where takes a number, or a date as in 2024-01-31 for a column of such "
                f'dates; not "{listing([value])}".',
                "--where",
            )
        _refuse_hidden_codes(column, sign)
        values = column.numbers()
        limit = float(np.float32(number)) if column.is_single else number
    n_missing = np.count_nonzero(np.isnan(values))
    notes = (f'Rows with no value in "{column.name}" are left out: {n_missing:,}.',) if n_missing else ()
    return _ORDERS[sign](values, limit), Account(notes=notes)


def _refuse_hidden_codes(column: Column, sign: str) -> None:
    """Whoever sees the labels 18-24 and 25-34 does not mean their codes 1 and 2."""
    for code, label in () if column.is_numeric else column.labels.items():
        if (start := _LEADING_NUMBER.match(label)) and float(start[1]) != code:
            raise InputError(
                f'"{column.name}" holds labels, and {sign} would compare the codes behind them, such as '
                f'{code:g} for "{listing([label])}". List the labels after = instead. {_contents(column)}',
                "--where",
            )


def _contents(column: Column) -> str:
    names = column.levels_as_written.names
    if column.is_numeric and len(names) > cells.FEW_LEVELS:
        return f'"{column.name}" runs from {names[0]} to {names[-1]}.'
    return f'"{column.name}" holds {listing(names) or "no values"}.'
