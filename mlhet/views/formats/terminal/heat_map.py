"""Heat maps, whose colours diverge from chance."""

import math

from rich.cells import cell_len
from rich.text import Text

from mlhet.views.formats.terminal.page import Page, span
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
    heads = [page.plain(name) for name in chart.columns]
    names = [page.plain(name) for name in chart.rows]
    width = max(least, max(map(cell_len, heads)) + 1)
    least_for_names = max(page.width * 2 // 5, 8)
    legend = f"Rows: {chart.row_label}. Columns: {chart.column_label}"
    is_too_wide = max(map(cell_len, names)) + width * len(heads) > page.width
    if is_too_wide and list(chart.rows) == list(chart.columns):
        heads, width = [str(index + 1) for index in range(len(heads))], least
        names = [f"{head:>2} {name}" for head, name in zip(heads, names, strict=True)]
        legend, least_for_names = legend + ", numbered as the rows", 8
    if page.fill:
        width = max(width, min((page.width - max(map(cell_len, names))) // len(heads), _WIDEST_FILLED_CELL))
    width = min(width, _WIDEST_CELL)
    name_width = min(max(map(cell_len, names)), max(page.width - width * len(heads), least_for_names))
    across = max((page.width - name_width) // width, 1)

    lines = page.wrap(legend + ".", "dim")
    for start in range(0, len(heads), across):
        shown = range(start, min(start + across, len(heads)))
        head = "".join(page.clip(heads[column], width - 1).rstrip().rjust(width) for column in shown)
        lines.append(Text(" " * name_width + head, "bold"))
        for name, row, values in zip(names, texts, chart.values, strict=True):
            cells = (
                (row[column].rjust(width), _shade(values[column], chart.limits, page.is_dark))
                for column in shown
            )
            lines.append(Text.assemble(page.clip(name, name_width), *cells))
    return lines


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
