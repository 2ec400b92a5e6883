"""The room and the characters that a block may use, and the axis that charts share."""

import math
import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.text import Text

from mlhet.views.text import plain

COLOURS = ("cyan", "magenta", "green", "yellow", "blue", "red")
_LEAST_ROWS_AT_EASE = 18


@dataclass(frozen=True)
class Page:
    width: int
    ascii_only: bool = False
    chart_height: int = 16
    """Rows for a chart, with its title, axis and legend."""
    fill: bool = False
    """A chart takes all of the width and height, as in a panel, and not only what suits a printed page."""
    is_dark: bool = False
    """Whether the background is known to be dark, so that a heat map may fade into it."""

    @property
    def is_low(self) -> bool:
        """Whether a chart must save rows around its picture."""
        return self.fill and self.chart_height < _LEAST_ROWS_AT_EASE

    def at_most(self, suits_a_page: int, room: int) -> int:
        return room if self.fill else min(room, suits_a_page)

    def plain(self, text: str) -> str:
        return plain(text, self.ascii_only)

    def pick(self, unicode: str, ascii: str) -> str:
        return ascii if self.ascii_only else unicode

    def wrap(self, text: str, style: str = "") -> list[Text]:
        return [Text(line, style) for line in fold(self.plain(text), self.width)]

    def clip(self, text: str, width: int) -> str:
        """A label of exactly this width."""
        return set_cell_size(clipped(text, width, self.ascii_only), width)

    def flow(self, items: list[Text]) -> list[Text]:
        """A legend: items side by side, on as many lines as they need."""
        lines: list[Text] = []
        for item in items:
            item.truncate(self.width, overflow="crop" if self.ascii_only else "ellipsis")
            if lines and lines[-1].cell_len + 2 + item.cell_len <= self.width:
                lines[-1].append("  ").append(item)
            else:
                lines.append(Text().append(item))
        return lines


def clipped(text: str, width: int, ascii_only: bool = False) -> str:
    """A name that is too long loses its middle, since names often differ at the end."""
    text = plain(text, ascii_only)
    if not cell_len(text) > width > 2:
        return text
    end = set_cell_size(text[::-1], (width - 1) // 2)[::-1]
    return set_cell_size(text, width - 1 - cell_len(end)) + ("~" if ascii_only else "…") + end


def fold(text: str, width: int) -> list[str]:
    width = max(width, 2)
    if cell_len(text) <= width:
        return [text] if text else []
    return [
        part
        for line in textwrap.wrap(text, width, break_on_hyphens=False)
        for part in chop_cells(line, width)
    ]


def ticks(low: float, high: float, most: int) -> list[float]:
    """Round numbers within the range. One alone would give no scale, so there are at least two."""
    rough = (high - low) / max(most - 1, 1)
    unit = 10.0 ** math.floor(math.log10(rough))
    sizes = (1, 2, 5, 10) if unit == 1 else (1, 2, 2.5, 5, 10)  # a count has no use for 2.5
    step = next(unit * size for size in sizes if unit * size >= rough * (1 - 1e-9))
    found = [k * step for k in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]
    return found if len(found) > 1 else ticks(low, high, most + 1)


def span(values: list[float]) -> tuple[float, float]:
    """A range of some width that holds the finite values."""
    finite = [value for value in values if math.isfinite(value)] or [0.0]
    low, high = min(finite), max(finite)
    pad = 0 if high - low > 1e-9 * abs(high) and high - low > 1e-300 else abs(high) / 10 or 0.5
    return low - pad, high + pad


@dataclass(frozen=True)
class Axis:
    """A horizontal scale over a number of columns."""

    low: float
    high: float
    columns: int

    def column(self, value: float) -> int:
        share = min(max((value - self.low) / (self.high - self.low), 0), 1)
        return min(int(share * self.columns), self.columns - 1)

    def in_one_line(self, page: Page, indent: int = 0, marked: Mapping[float, str] | None = None) -> Text:
        """The numbers stand in the rule, which keeps clear of them so as not to look like a minus."""
        numbers = self._rule_and_numbers(page, marked)[1].ljust(self.columns)
        return Text(" " * indent + re.sub(r"(?<!\S) (?!\S)", page.pick("─", "-"), numbers), "dim")

    def lines(self, page: Page, indent: int = 0, marked: Mapping[float, str] | None = None) -> list[Text]:
        """The rule and its numbers, which are round ones unless `marked` gives each place its label."""
        if page.is_low:
            return [self.in_one_line(page, indent, marked)]
        return [Text(" " * indent + line, "dim") for line in self._rule_and_numbers(page, marked)]

    def _rule_and_numbers(self, page: Page, marked: Mapping[float, str] | None) -> tuple[str, str]:
        rule, labels = [page.pick("─", "-")] * self.columns, ""
        marked = marked or {x: f"{x:zg}" for x in ticks(self.low, self.high, max(self.columns // 7, 3))}
        for tick, label in marked.items():
            column = self.column(tick)
            start = max(min(column - len(label) // 2, self.columns - len(label)), 0)
            if start > len(labels) or not labels:
                rule[column] = page.pick("┬", "+")
                labels = labels.ljust(start) + label
        return "".join(rule), labels


def log_labels(axis: Axis) -> dict[float, str]:
    """Round numbers at their places on an axis of logarithms."""
    powers = range(math.floor(axis.low), int(axis.high) + 1)
    for leads in ((1, 2, 5), (1,)):
        every = (power + math.log10(lead) for power in powers for lead in leads)
        inside = [tick for tick in every if axis.low - 1e-9 <= tick <= axis.high + 1e-9]
        if len(inside) <= axis.columns // 6:
            break
    if len(inside) < 2 and axis.high - axis.low < 1:
        inside = [math.log10(x) for x in ticks(10**axis.low, 10**axis.high, max(axis.columns // 7, 3))]
    return {x: f"{10**x:zg}" for x in inside or (axis.low, axis.high)}
