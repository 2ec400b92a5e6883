"""Panels that are pictures, with no rows to choose from."""

from collections.abc import Iterable
from dataclasses import replace
from math import ceil
from typing import Self

from rich.cells import cell_len
from textual.strip import Strip

from mlhet.tui.board.layout import Extent
from mlhet.tui.board.panels import BoardPanel
from mlhet.tui.widgets.frame import FRAME_ACROSS, FRAME_DOWN
from mlhet.tui.widgets.lines import strip_of
from mlhet.views.formats.terminal import Page, draw
from mlhet.views.report import Curves, HeatMap, Histogram

_HEAT_HEADING_ROWS = 2
_AROUND_A_NAME = 5
_ROWS_AT_EASE = 20


class PlotPanel(BoardPanel):
    """Curves or a histogram, which fill whatever room they get."""

    block: Curves | Histogram
    is_picture = True

    def __init__(self, block: Curves | Histogram, page: Page) -> None:
        super().__init__(block, page)
        self._columns_to_a_row = 2.3 if isinstance(block, Curves) and block.square else 3.6
        series = block.series if isinstance(block, Curves) else ()
        self._name_widths = [cell_len(each.name) for each in series if each.name]
        self._drawn: dict[tuple[int, int], list[Strip]] = {}
        self._axis_names = ""

    def take_over(self, earlier: Self) -> None:
        super().take_over(earlier)
        if len(earlier._name_widths) == len(self._name_widths):  # a number that loses a digit moves nothing
            self._name_widths = list(map(max, self._name_widths, earlier._name_widths))

    def across(self) -> Extent:
        return Extent(34, 52)

    def body_down(self, width: int) -> Extent:
        ideal = max(round(width / self._columns_to_a_row), _ROWS_AT_EASE)
        if isinstance(self.block, Histogram):
            return Extent(5 + 2 * len(self.block.groups), ideal)
        legend = ceil(sum(name + _AROUND_A_NAME for name in self._name_widths) / max(width - 2, 1))
        return Extent(10 + max(legend, len(self.block.under_axis)) + bool(self.block.spread), ideal)

    def inside(self, width: int, height: int, is_active: bool) -> list[Strip]:
        if (width, height) not in self._drawn:
            page = Page(width, self.page.ascii_only, height, fill=True)
            self._axis_names, chart = _names_for_the_frame(replace(self.block, title=""), page)
            self._drawn = {(width, height): list(map(strip_of, draw(chart, page)))}
        return self.in_sight(self._drawn[width, height], height)

    def remark(self) -> str:
        return "  ".join(filter(None, [self._axis_names, super().remark()]))

    def terms(self) -> Iterable[str]:
        return self.title, getattr(self.block, "y_label", ""), self.block.x_label


def _names_for_the_frame(chart: Curves | Histogram, page: Page) -> tuple[str, Curves | Histogram]:
    """A low chart's axes are named in the foot of its frame, as far as that has room. Also the rest of it."""
    if isinstance(chart, Curves) and page.is_low:
        x, y = page.plain(f"{page.pick('→', 'x:')} {chart.x_label}"), page.plain(chart.y_label)
        both = f"{page.pick('↑', 'y:')} {y}  {x}"
        if y and cell_len(both) <= page.width - 2:
            return both, replace(chart, x_label="", y_label="")
        if cell_len(x) <= page.width - 2:
            return x, replace(chart, x_label="")
    return "", chart


class HeatPanel(BoardPanel):
    block: HeatMap

    def __init__(self, block: HeatMap, page: Page) -> None:
        super().__init__(block, page)
        self._drawn: dict[int, list[Strip]] = {}
        self._names = max(map(cell_len, block.rows)) + 3
        self._is_numbered = list(block.rows) == list(block.columns)
        """Whether numbers can stand for the headings, so that the columns need not go on below."""
        self._columns = sum(5 if self._is_numbered else max(cell_len(head) + 1, 5) for head in block.columns)

    def _at(self, width: int) -> list[Strip]:
        if width not in self._drawn:
            page = replace(self.page, width=width, fill=True)
            self._drawn[width] = list(map(strip_of, draw(replace(self.block, title=""), page)))
        return self._drawn[width]

    def across(self) -> Extent:
        least = max(min(self._names, 8) + 4 * len(self.block.columns), 30) + FRAME_ACROSS
        return Extent(least, max(least, self._names + self._columns + FRAME_ACROSS))

    def body_down(self, width: int) -> Extent:
        room = max(width - FRAME_ACROSS - self._names, width // 2, 1)
        parts = 1 if self._is_numbered else ceil(self._columns / room)
        rows = parts * (len(self.block.rows) + 1) + _HEAT_HEADING_ROWS - 1 + FRAME_DOWN
        return Extent(min(rows, 12), rows)

    def inside(self, width: int, height: int, is_active: bool) -> list[Strip]:
        """The headings stay in sight, unless the map goes on below under other headings."""
        lines, count = self._at(width), len(self.block.rows)
        fixed = len(lines) - count if len(lines) <= count + _HEAT_HEADING_ROWS + 1 else 0
        return [*lines[:fixed], *self.in_sight(lines[fixed:], max(height - fixed, 1))]
