"""What a column holds, at a glance."""

from dataclasses import dataclass
from math import nan

import numpy as np

from mlhet.core.data.cells import FEW_LEVELS
from mlhet.core.data.column import Column
from mlhet.core.errors import InputError

MOST_LEVELS = 1000


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    is_numeric: bool
    n_missing: int
    levels: tuple[tuple[str, int], ...] = ()
    """Each name with its count, commonest first. Empty for a measurement, an id or free text."""
    low: float = nan
    median: float = nan
    high: float = nan
    histogram: tuple[int, ...] = ()
    """Counts in equal bins from `low` to `high`."""
    problem: str = ""
    """Why it cannot be used as numbers as it stands, such as a stray word."""


def summarise(column: Column, bins: int = 8) -> ColumnSummary:
    most = FEW_LEVELS if column.is_numeric else MOST_LEVELS
    counted: tuple[tuple[str, int], ...] = ()
    if column.has_at_most(most):
        levels = column.levels_as_written
        counted = tuple(sorted(zip(levels.names, levels.counts.tolist(), strict=True), key=lambda x: -x[1]))
    if not column.is_numeric:
        codes = column.levels_as_written.codes if counted else column.ids()
        return ColumnSummary(column.name, False, int(np.count_nonzero(codes < 0)), counted)
    try:
        values = column.numbers()
    except InputError as error:
        return ColumnSummary(column.name, True, 0, counted, problem=error.message)
    n_missing, values = int(np.isnan(values).sum()), values[np.isfinite(values)]
    if not len(values):
        return ColumnSummary(column.name, True, n_missing)
    low, median, high = np.quantile(values, [0, 0.5, 1]).tolist()
    places = (values / 2 - low / 2) / ((high / 2 - low / 2) or 1)  # halved, so that no range overflows
    histogram = tuple(np.histogram(places, bins, (0, 1))[0].tolist())
    return ColumnSummary(column.name, True, n_missing, counted, low, median, high, histogram)
