"""A column's distribution, in a few cells under its name."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from mlhet.core.data.options import as_number
from mlhet.core.data.summary import ColumnSummary
from mlhet.tui.state.columns import is_classes
from mlhet.tui.widgets.lines import shortened
from mlhet.views.formats.terminal import Page
from mlhet.views.text import counted

_BINS_AT_A_GLANCE = 8


def glance(summary: ColumnSummary, n_rows: int, page: Page) -> tuple[str, str, str]:
    """A column's kind, its distribution and its missing share."""
    share = summary.n_missing / max(n_rows, 1)
    missing = f"{'<1%' if share < 0.01 else format(share, '.0%')} gaps" if share else ""
    if summary.problem:
        return "numbers", "", "! see below"
    if is_classes(summary):
        counts = [count for _, count in _levels(summary)]
        commonest, most = summary.levels[0][0], f" {max(counts) / sum(counts):.0%}"
        in_words = shortened(page.plain(commonest), page.width - len(most)) + most
        picture = in_words if len(counts) < 4 else _bars(counts[: page.width], page)
        return counted(len(counts), "value"), picture, missing
    if summary.is_numeric:
        coarse = np.reshape(summary.histogram or [0] * _BINS_AT_A_GLANCE, (_BINS_AT_A_GLANCE, -1)).sum(axis=1)
        return "numbers", _bars(list(coarse), page), missing
    return counted(len(summary.levels), "text") if summary.levels else "text", "", missing


def _levels(summary: ColumnSummary) -> list[tuple[str, int]]:
    """Numbers in their order, or their bars would pass for a histogram. Names with the commonest first."""
    if summary.is_numeric:
        return sorted(summary.levels, key=lambda level: as_number(level[0]))
    return list(summary.levels)


def _bars(counts: Sequence[int], page: Page) -> str:
    heights = page.pick(" ▁▂▃▄▅▆▇█", " ..::**##")
    return "".join(heights[ceil(8 * count / (max(counts) or 1))] for count in counts)
