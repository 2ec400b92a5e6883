"""A column's distribution: in a few cells under its name, and as a picture of its own."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

import numpy as np
from rich.cells import cell_len
from textual.strip import Strip

from mlhet.core.data.options import as_number
from mlhet.core.data.summary import ColumnSummary
from mlhet.tui.state.columns import described, histogram_of, is_classes
from mlhet.tui.theme import MUTED
from mlhet.tui.widgets.frame import FRAME_ACROSS, FRAME_DOWN, frame
from mlhet.tui.widgets.lines import line, shortened, strip_of
from mlhet.views.formats.terminal import Page, draw
from mlhet.views.formats.terminal.page import COLOURS
from mlhet.views.text import counted

_BINS_AT_A_GLANCE = 8
_ROWS_FOR_A_HISTOGRAM = 14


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
        coarse = (
            np.reshape(summary.histogram, (_BINS_AT_A_GLANCE, -1)).sum(axis=1) if summary.histogram else []
        )
        return "numbers", _bars(list(coarse), page), missing
    return counted(len(summary.levels), "text") if summary.levels else "text", "", missing


def picture_of(summary: ColumnSummary, page: Page, height: int) -> list[Strip]:
    rows = min(len(summary.levels) if is_classes(summary) else _ROWS_FOR_A_HISTOGRAM, height - FRAME_DOWN)
    inner = replace(page, width=page.width - FRAME_ACROSS, chart_height=rows, fill=True)
    return frame(_picture(summary, inner), page.width, rows + FRAME_DOWN, page.plain(summary.name), "", False)


def _picture(summary: ColumnSummary, page: Page) -> list[Strip]:
    if is_classes(summary):
        return _bar_of_each_level(summary, page)
    texts = draw(histogram_of(summary), page) if summary.histogram else page.wrap(described(summary), MUTED)
    return list(map(strip_of, texts))


def _levels(summary: ColumnSummary) -> list[tuple[str, int]]:
    """Numbers in their order, or their bars would pass for a histogram. Names with the commonest first."""
    if summary.is_numeric:
        return sorted(summary.levels, key=lambda level: as_number(level[0]))
    return list(summary.levels)


def _bars(counts: Sequence[int], page: Page) -> str:
    heights = page.pick(" ▁▂▃▄▅▆▇█", " ..::**##")
    return "".join(heights[ceil(8 * count / (max(counts) or 1))] for count in counts)


def _bar_of_each_level(summary: ColumnSummary, page: Page) -> list[Strip]:
    levels, most = _levels(summary), summary.levels[0][1]
    shown = levels if len(levels) <= page.chart_height else levels[: page.chart_height - 1]
    names = min(max(cell_len(page.plain(name)) for name, _ in levels), page.width // 3)
    room = page.width - names - len(f"{most:,}") - 2
    rows = [
        line(
            page.clip(name, names), " ", (page.pick("▇", "#") * ceil(room * n / most), COLOURS[0]), f" {n:,}"
        )
        for name, n in shown
    ]
    return rows + [line((f"and {len(levels) - len(shown)} more", MUTED))] * (len(shown) < len(levels))
