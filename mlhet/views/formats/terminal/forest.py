"""Forest plots: a row for each estimate, with its interval as a whisker."""

import math

from rich.cells import cell_len
from rich.text import Text

from mlhet.core.result import Estimate
from mlhet.views.formats.terminal.page import COLOURS, Axis, Page, span
from mlhet.views.report import Forest
from mlhet.views.text import cell_text

_NARROWEST_WHISKERS = 16
_LEAST_BESIDE_THE_VALUES = 20


def draw_forest(chart: Forest, page: Page) -> list[Text]:
    """A line of headings if there are details, then a line for each row, then the axis."""
    rows, table = [*chart.rows, *chart.summaries], chart.as_table()
    values = [cell_text(estimate, table.digits) for _, estimate in rows]
    if page.fill:  # the brackets line up
        widest = max((len(value.partition(" ")[0]) for value in values), default=0)
        values = [" " * (widest - len(value.partition(" ")[0])) + value for value in values]
    if page.fill and page.width - max(map(len, values), default=0) < _LEAST_BESIDE_THE_VALUES:
        values = [
            cell_text(estimate.value, table.digits) for _, estimate in rows
        ]  # the whiskers have the rest
    room = page.width - max(map(len, values), default=0) - 4
    longest = max((cell_len(page.plain(name)) for name, _ in rows), default=0)
    for_names = room // 2 if len(table.columns) > 2 else max(room // 2, room - _NARROWEST_WHISKERS)
    name_width = min(longest, max(for_names, 8))
    details = [""] * (len(rows) + 1)
    for column, head in enumerate(table.columns[1:-1], 1):  # as many as leave room for the picture
        cells = [page.plain(text) for text in (head, *(cell_text(row[column]) for row in table.rows))]
        width = max(map(cell_len, cells)) + 2
        if name_width + cell_len(details[0]) + width + _NARROWEST_WHISKERS <= room:
            details = [
                before + " " * (width - cell_len(cell)) + cell
                for before, cell in zip(details, cells, strict=True)
            ]
    indent = name_width + cell_len(details[0])
    ends = [end for _, estimate in rows for end in (estimate.low, estimate.value, estimate.high)]
    reference = math.nan if chart.reference is None else chart.reference
    axis = Axis(*span([*ends, reference]), max(page.at_most(60, room - indent), 8))

    lines = [Text(" " * name_width + details[0], "dim")] if details[0] else []
    for index, ((name, estimate), detail, value) in enumerate(zip(rows, details[1:], values, strict=True)):
        is_summary = index >= len(chart.rows)
        bar = (whisker(estimate, axis, page, reference, is_summary), COLOURS[is_summary])
        lines.append(Text.assemble(page.clip(name, name_width), detail, "  ", bar, "  ", value))
    if page.fill and has_short_label(chart, page):
        scale = [axis.in_one_line(page, indent + 2).append(f"  {page.plain(chart.x_label)}")]
    else:
        scale = [axis.in_one_line(page, indent + 2)] if page.fill else axis.lines(page, indent + 2)
        for part in page.wrap(chart.x_label, "dim"):
            scale.append(Text(" " * max(min(indent + 2, page.width - part.cell_len), 0)) + part)
    return [*lines, *scale, *page.wrap(chart.footnote, "dim")]


def has_short_label(chart: Forest, page: Page) -> bool:
    """Whether it fits under the column of values, where a panel then puts it to save a row."""
    digits, label = chart.digits, page.plain(chart.x_label)
    return any(cell_len(label) <= len(cell_text(estimate, digits)) for _, estimate in chart.rows)


def whisker(
    estimate: Estimate, axis: Axis, page: Page, reference: float = math.nan, is_summary: bool = False
) -> str:
    stroke = page.pick("═", "=") if is_summary else page.pick("─", "-")
    mark = page.pick("◆", "#") if is_summary else page.pick("■", "o")
    cells = [" "] * axis.columns
    if not math.isnan(reference):
        cells[axis.column(reference)] = page.pick("┊", ":")
    if not (math.isnan(estimate.low) or math.isnan(estimate.high)):
        for column in range(axis.column(estimate.low), axis.column(estimate.high) + 1):
            cells[column] = stroke if cells[column] == " " else page.pick("┼", "+")
    if not math.isnan(estimate.value):
        cells[axis.column(estimate.value)] = mark
    return "".join(cells)
