"""The charts that are made of character cells: histograms, forest plots and heat maps."""

import math

from rich.cells import cell_len
from rich.text import Text

from mlhet.core.result import Estimate
from mlhet.views.formats.terminal.page import COLOURS, Axis, Page, span
from mlhet.views.report import Forest, HeatMap, Histogram, Numbers
from mlhet.views.text import cell_text, number

_FILLS = " ▁▂▃▄▅▆▇█", " ___::::#"
_NARROWEST_WHISKERS = 16
_SHADES = {
    False: ((245, 245, 245), (8, 70, 145), (180, 60, 10)),
    True: ((24, 30, 40), (25, 115, 215), (195, 85, 15)),
}
"""On a light and on a dark background: the middle of a heat map's scale, its top and its bottom."""


def draw_histogram(chart: Histogram, page: Page) -> list[Text]:
    """Each group on its own strip and to its own scale, over one axis."""
    marks = [(name, x) for name, x in chart.marks if not math.isnan(x)]
    edges = span([float(chart.edges[0]), float(chart.edges[-1])])
    axis = Axis(*span([*edges, *(x for _, x in marks)]), max(page.at_most(120, page.width), 10))
    signs = page.pick("│┊╏╎", "|:!;")
    marked = {axis.column(x): signs[rank % 4] for rank, (_, x) in enumerate(marks)}
    legend = page.flow(
        [
            *page.wrap(chart.x_label, "dim"),
            *(
                Text.assemble((signs[rank % 4], "bold default"), f" {page.plain(name)}")
                for rank, (name, _) in enumerate(marks)
            ),
        ]
    )
    room = page.chart_height - 2 - bool(chart.title) - len(legend)
    height = page.at_most(8, max(room // max(len(chart.groups), 1) - 1, 1))
    fills = page.pick(*_FILLS)

    lines = []
    for rank, (name, counts) in enumerate(chart.groups):
        bars = _bars(counts, edges, axis)
        peak = max(bars) or 1
        eighths = [math.ceil(8 * height * bar / peak - 1e-9) for bar in bars]
        lines += page.wrap(name, COLOURS[rank % 6])[:1]
        for row in reversed(range(height)):
            cells = (marked.get(at) or fills[min(max(top - 8 * row, 0), 8)] for at, top in enumerate(eighths))
            line = Text("".join(cells), COLOURS[rank % 6])
            for column in marked:
                line.stylize("bold default", column, column + 1)
            lines.append(line)
    return [*lines, *axis.lines(page), *legend]


def draw_spread(edges: Numbers, counts: Numbers, axis: Axis, page: Page) -> str:
    """A histogram that is one line high."""
    bars = _bars(counts, (float(edges[0]), float(edges[-1])), axis)
    peak = max(bars) or 1
    return "".join(page.pick(*_FILLS)[math.ceil(8 * bar / peak - 1e-9)] for bar in bars)


def _bars(counts: Numbers, edges: tuple[float, float], axis: Axis) -> list[float]:
    """The mean count of the bins that lie under each column."""
    step = (edges[1] - edges[0]) / len(counts)
    under: list[list[float]] = [[] for _ in range(axis.columns)]
    for index, count in enumerate(counts):
        first, last = (axis.column(edges[0] + (index + side) * step) for side in (0, 1))
        for column in range(first, max(last + (index == len(counts) - 1), first + 1)):
            under[column].append(float(count))
    return [sum(bins) / len(bins) if bins else 0 for bins in under]


def draw_forest(chart: Forest, page: Page) -> list[Text]:
    """A line of headings if there are details, then a line for each row, then the axis."""
    rows, table = [*chart.rows, *chart.summaries], chart.as_table()
    values = [cell_text(estimate, chart.digits) for _, estimate in rows]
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
        glyphs = page.pick("═◆", "=#") if is_summary else page.pick("─■", "-o")
        bar = (_whisker(estimate, reference, axis, glyphs, page), COLOURS[is_summary])
        lines.append(Text.assemble(page.clip(name, name_width), detail, "  ", bar, "  ", value))
    label = [
        Text(" " * max(min(indent + 2, page.width - part.cell_len), 0)) + part
        for part in page.wrap(chart.x_label, "dim")
    ]
    return [*lines, *axis.lines(page, indent + 2), *label, *page.wrap(chart.footnote, "dim")]


def _whisker(estimate: Estimate, reference: float, axis: Axis, glyphs: str, page: Page) -> str:
    cells = [" "] * axis.columns
    if not math.isnan(reference):
        cells[axis.column(reference)] = page.pick("┊", ":")
    if not (math.isnan(estimate.low) or math.isnan(estimate.high)):
        for column in range(axis.column(estimate.low), axis.column(estimate.high) + 1):
            cells[column] = glyphs[0] if cells[column] == " " else page.pick("┼", "+")
    if not math.isnan(estimate.value):
        cells[axis.column(estimate.value)] = glyphs[1]
    return "".join(cells)


def draw_heat_map(chart: HeatMap, page: Page) -> list[Text]:
    """Every cell shows its number as well as its shade. Columns that do not fit go on below."""
    texts = [[_short(value) for value in row] for row in chart.values.tolist()]
    least = max((len(text) for row in texts for text in row), default=3) + 1
    heads = [page.plain(name) for name in chart.columns]
    names = [page.plain(name) for name in chart.rows]
    width = max(least, max(map(cell_len, heads)) + 1)
    least_for_names = max(page.width * 2 // 5, 8)
    legend = f"Rows: {chart.row_label}. Columns: {chart.column_label}"
    if max(map(cell_len, names)) + width * len(heads) > page.width and list(chart.rows) == list(
        chart.columns
    ):
        heads, width = [str(index + 1) for index in range(len(heads))], least
        names = [f"{head:>2} {name}" for head, name in zip(heads, names, strict=True)]
        legend, least_for_names = legend + ", numbered as the rows", 8
    width = min(width, 16)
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
