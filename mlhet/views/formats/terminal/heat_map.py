"""Heat maps, whose colours diverge from chance."""

import math

from rich.cells import cell_len
from rich.text import Text

from mlhet.views.formats.terminal.page import Page, clipped, span
from mlhet.views.report import HeatMap
from mlhet.views.text import number

_WIDEST_CELL, _WIDEST_FILLED_CELL = 16, 8
_SHADES = {
    False: ((245, 245, 245), (8, 70, 145), (180, 60, 10)),
    True: ((24, 30, 40), (25, 115, 215), (195, 85, 15)),
}
"""On a light and on a dark background: the middle of a heat map's scale, its top and its bottom."""


def draw_heat_map(chart: HeatMap, page: Page) -> list[Text]:
    """Every cell shows its number as well as its shade. Columns that do not fit go on below."""
    texts = [[_short(value) for value in row] for row in chart.values.tolist()]
    least = max((len(text) for row in texts for text in row), default=3) + 1
    heads, names = list(map(page.plain, chart.columns)), list(map(page.plain, chart.rows))
    legend, least_for_names = f"Rows: {chart.row_label}. Columns: {chart.column_label}", page.width * 2 // 5
    if heads == names and (max(map(cell_len, heads)) + 1) * (len(heads) + 1) > page.width:
        heads = [str(at + 1) for at in range(len(heads))]
        names = [f"{head:>2} {name}" for head, name in zip(heads, names, strict=True)]
        legend, least_for_names = legend + ", numbered as the rows", 0
    longest_name = max(map(cell_len, names))
    widths = _column_widths(heads, least, page.width - longest_name, page)
    name_width = min(longest_name, max(page.width - sum(widths), least_for_names, 8))

    lines = page.wrap(legend + ".", "dim")
    for shown in _parts(widths, page.width - name_width):
        head = "".join(clipped(heads[at], widths[at] - 1, page.ascii_only).rjust(widths[at]) for at in shown)
        lines.append(Text(" " * name_width + head, "bold"))
        for name, row, values in zip(names, texts, chart.values, strict=True):
            cells = (
                (row[at].rjust(widths[at]), _shade(values[at], chart.limits, page.is_dark)) for at in shown
            )
            lines.append(Text.assemble(page.clip(name, name_width), *cells))
    return lines


def _column_widths(heads: list[str], least: int, room: int, page: Page) -> list[int]:
    """All alike if there is room for that, and in a panel wider still. Else each as its heading needs."""
    needed = [max(min(cell_len(head) + 1, _WIDEST_CELL), least) for head in heads]
    if max(needed) * len(heads) > room:
        return needed
    return [max(*needed, min(room // len(heads), _WIDEST_FILLED_CELL) if page.fill else 0)] * len(heads)


def _parts(widths: list[int], room: int) -> list[list[int]]:
    """Groups of columns that fit."""
    parts = [[0]]
    for column in range(1, len(widths)):
        if sum(widths[at] for at in (*parts[-1], column)) > room:
            parts.append([])
        parts[-1].append(column)
    return parts


def _short(value: float) -> str:
    text = "-" if math.isnan(value) else number(round(value, 2), 2)
    return text.replace("0.", ".", 1) if abs(value) < 0.995 else text


def _shade(value: float, limits: tuple[float, float], is_dark: bool) -> str:
    if math.isnan(value):
        return "dim"
    low, high = span(list(limits))
    lean = min(max(2 * (value - low) / (high - low) - 1, -1), 1)
    neutral, above, below = _SHADES[is_dark]
    ends = zip(neutral, above if lean > 0 else below, strict=True)
    red, green, blue = (round(start + abs(lean) * (end - start)) for start, end in ends)
    return f"{'#ffffff' if is_dark or abs(lean) > 0.55 else '#000000'} on rgb({red},{green},{blue})"
