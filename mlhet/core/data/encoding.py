"""Columns of a table as a `Design`: numbers as they are, and categories as indicators."""

from collections.abc import Collection, Sequence
from itertools import accumulate, compress, pairwise

import numpy as np

from mlhet.core.data.column import Column
from mlhet.core.data.design import Design, Variable
from mlhet.core.data.new_rows import new_categories, new_numbers
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError, listing

MAX_LEVELS = 100
MAX_INDICATORS = 100_000_000


def encode(
    table: Table,
    names: Sequence[str] | None = None,
    *,
    known: Sequence[Variable] = (),
    categorical: Collection[str] = (),
    rows: np.ndarray | slice = slice(None),
    option: str | None = None,
    by_frequency: bool = True,
) -> Design:
    """Text is categorical, and so are the columns in `categorical`. Errors cite `option`.

    The `known` variables, such as a saved rule's, come before `names` and are encoded as they were.
    Without `by_frequency`, three or more categories keep the order of their names. A penalised fit depends
    on which comes first, and that then stays the same when some rows are left out.
    """
    pairs = zip(known, columns_like(known, table, option), strict=True)
    blocks: list[tuple[Variable, np.ndarray] | Column]  # numbers are read below, so that no copy is held
    blocks = [(variable, _as_known(column, variable, option)[rows]) for variable, column in pairs]
    for name in table.names if names is None else names:
        is_number = (column := table[name]).is_numeric and name not in categorical
        blocks.append(column if is_number else _as_category(column, rows, option, by_frequency))
    widths = (1 if isinstance(block, Column) else len(block[0].column_names) for block in blocks)
    starts, n_rows = list(accumulate(widths, initial=0)), len(np.arange(table.n_rows)[rows])
    if n_rows * (starts[-1] - len(blocks)) > MAX_INDICATORS:
        cause = f"The categorical columns need over {MAX_INDICATORS:,} indicator values, which is the limit."
        raise InputError(f"{cause} Leave some out, or merge their categories.", option)

    values = np.empty((n_rows, starts[-1]), order="F")
    for block, (start, stop) in zip(blocks, pairwise(starts), strict=True):
        if isinstance(block, Column):
            values[:, start] = block.numbers()[rows]
        elif block[0].levels is None:
            values[:, start] = block[1]
        else:  # one level keeps a column of zeros
            values[:, start:stop] = block[1][:, None] == np.arange(1, stop - start + 1)
            values[block[1] < 0, start:stop] = np.nan
    lows, highs = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    variables = (
        _as_number(block, float(lows[start]), float(highs[start])) if isinstance(block, Column) else block[0]
        for block, start in zip(blocks, starts, strict=False)
    )
    design = Design(values, tuple(variables))
    if found := listing(compress(design.column_names, (lows < -1e300) | (highs > 1e300))):
        raise table.error(f"These columns hold enormous or infinite values: {found}.", option)
    return design


def encode_as(variables: Sequence[Variable], table: Table, *, option: str | None = None) -> Design:
    """New rows, encoded as `variables` were. What a row becomes does not depend on the other rows."""
    return encode(table, (), known=variables, option=option)


def columns_like(variables: Sequence[Variable], table: Table, option: str | None = None) -> list[Column]:
    """Each variable's column, by name. An array that lacks some name must hold just the variables."""
    absent = [variable.name for variable in variables if not table.knows(variable.name)]
    if not absent:
        return [table[variable.name] for variable in variables]
    if table.has_header or table.source:
        cause = f"These columns are needed and absent: {listing(absent)}. There are: {listing(table.names)}."
        raise table.error(cause, option)
    if len(table.names) != len(variables):
        wanted = listing(variable.name for variable in variables)
        raise InputError(f"Expected {len(variables)} columns ({wanted}), not {len(table.names)}.", option)
    return list(table.columns.values())


def _as_number(column: Column, low: float, high: float) -> Variable:
    return Variable(
        column.name, None, (low, high) if low <= high else None, column.codes, column.is_in_percent
    )


def _as_category(
    column: Column, rows: slice | np.ndarray, option: str | None, by_frequency: bool
) -> tuple[Variable, np.ndarray]:
    """The variable, and the position of each row's level."""
    levels = column.levels()
    present, counts = np.unique(levels.codes[rows][levels.codes[rows] >= 0], return_counts=True)
    if len(present) > MAX_LEVELS:
        cause = f"Column {column.name} has {len(present):,} categories, and the limit is {MAX_LEVELS}."
        raise InputError(f"{cause} If it identifies rows or holds free text, leave it out.", option)
    if by_frequency or len(present) < 3:
        present = present[np.argsort(-counts, kind="stable")]
    levels = levels.only(present)
    return Variable(column.name, levels.names), levels.codes[rows]


def _as_known(column: Column, variable: Variable, option: str | None) -> np.ndarray:
    if variable.levels is None:
        return new_numbers(column, variable)
    return new_categories(column, variable.levels, option)
