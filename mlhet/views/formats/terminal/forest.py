"""Forest plots: a row for each estimate, with its interval as a whisker."""

import math

from rich.cells import cell_len
from rich.text import Text

from mlhet.core.result import Estimate
from mlhet.views.formats.terminal.page import COLOURS, Axis, Page, log_labels, span
from mlhet.views.report import Forest, ReportTable
from mlhet.views.text import cell_text, detail_text

_NARROWEST_WHISKERS = 16
_MORE_BESIDE_A_RATIO = 12
_LEAST_BESIDE_THE_VALUES = 30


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
        ]  # no room for the limits, but the whiskers show them
    room = page.width - max(map(len, values), default=0) - 4
    longest = max((cell_len(page.plain(name)) for name, _ in rows), default=0)
    for_names = room // 2 if len(table.columns) > 2 else max(room // 2, room - _NARROWEST_WHISKERS)
    name_width = min(longest, max(for_names, 8))
    # As many further columns as leave room for the picture, first those that follow the estimate.
    spare, own = room - name_width - _NARROWEST_WHISKERS, len(table.columns) - 1 - len(chart.after)
    after = _columns(table, range(own + 1, len(table.columns)), spare - _MORE_BESIDE_A_RATIO, page)
    details = _columns(table, range(1, own), spare - cell_len(after[0]), page)
    indent, room = name_width + cell_len(details[0]), room - cell_len(after[0])
    if after[0]:
        width = max(map(len, values))
        values = [value.ljust(width) + cells for value, cells in zip(values, after[1:], strict=True)]
    if chart.log_x:
        rows = [(name, estimate.through(_log)) for name, estimate in rows]
    ends = [end for _, estimate in rows for end in (estimate.low, estimate.value, estimate.high)]
    reference = math.nan if chart.reference is None else chart.reference
    reference = _log(reference) if chart.log_x else reference
    axis = Axis(*span([*ends, reference]), max(page.at_most(60, room - indent), 8))
    marked = log_labels(axis) if chart.log_x else None

    heads = " " * name_width + details[0]
    if after[0]:
        heads += " " * (axis.columns + 4 + width) + after[0]
    lines = [Text(heads, "dim")] if heads.strip() else []
    for index, ((name, estimate), detail, value) in enumerate(zip(rows, details[1:], values, strict=True)):
        is_summary = index >= len(chart.rows)
        bar = (whisker(estimate, axis, page, reference, is_summary), COLOURS[is_summary])
        lines.append(Text.assemble(page.clip(name, name_width), detail, "  ", bar, "  ", value))
    if page.fill and has_short_label(chart, page):
        scale = [axis.in_one_line(page, indent + 2, marked).append(f"  {page.plain(chart.x_label)}")]
    else:
        scale = (
            [axis.in_one_line(page, indent + 2, marked)]
            if page.fill
            else axis.lines(page, indent + 2, marked)
        )
        for part in page.wrap(chart.x_label, "dim"):
            scale.append(Text(" " * max(min(indent + 2, page.width - part.cell_len), 0)) + part)
    return [*lines, *scale, *page.wrap(chart.footnote, "dim")]


def _columns(table: ReportTable, wanted: range, room: int, page: Page) -> list[str]:
    """Those that fit, side by side: the line of their headings, and a line for each row."""
    lines = [""] * (len(table.rows) + 1)
    for column in wanted:
        texts = (table.columns[column], *(detail_text(row[column]) for row in table.rows))
        cells = list(map(page.plain, texts))
        width = max(map(cell_len, cells)) + 2
        if cell_len(lines[0]) + width <= room:
            lines = [
                before + " " * (width - cell_len(cell)) + cell
                for before, cell in zip(lines, cells, strict=True)
            ]
    return lines


def _log(ratio: float) -> float:
    return -math.inf if ratio <= 0 else math.log10(ratio)


def has_short_label(chart: Forest, page: Page) -> bool:
    """Whether it fits under the column of values, where a panel then puts it to save a row."""
    digits, label = chart.digits, page.plain(chart.x_label)
    return any(cell_len(label) <= len(cell_text(estimate.value, digits)) for _, estimate in chart.rows)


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
