"""Histograms, in eighths of a character."""

import math

from rich.text import Text

from mlhet.views.formats.terminal.page import COLOURS, Axis, Page, span
from mlhet.views.report import Histogram, Numbers

_FILLS = " ▁▂▃▄▅▆▇█", " ___::::#"


def draw_histogram(chart: Histogram, page: Page) -> list[Text]:
    """Each group on its own strip and to its own scale, over one axis."""
    marks = [(name, x) for name, x in chart.marks if not math.isnan(x)]
    edges = span([float(chart.edges[0]), float(chart.edges[-1])])
    margin = (edges[1] - edges[0]) * (len(chart.edges) <= 3)  # or a bin or two would be one slab
    ends = span([edges[0] - margin, edges[1] + margin, *(x for _, x in marks)])
    axis = Axis(*ends, max(page.at_most(120, page.width), 10))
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
    below = [*axis.lines(page), *legend]
    names = [
        page.wrap(name if any(counts) else f"{name}: none", COLOURS[rank % 6])[:1]
        for rank, (name, counts) in enumerate(chart.groups)
    ]
    room = page.chart_height - bool(chart.title) - len(below) - sum(map(len, names))
    height = page.at_most(8, max(room // (sum(any(counts) for _, counts in chart.groups) or 1), 1))
    fills = page.pick(*_FILLS)

    lines = []
    for rank, (_, counts) in enumerate(chart.groups):
        bars = _bars(counts, edges, axis)
        peak = max(bars) or 1
        eighths = [math.ceil(8 * height * bar / peak - 1e-9) for bar in bars]
        lines += names[rank]
        for row in reversed(range(height if any(counts) else 0)):
            cells = (marked.get(at) or fills[min(max(top - 8 * row, 0), 8)] for at, top in enumerate(eighths))
            line = Text("".join(cells), COLOURS[rank % 6])
            for column in marked:
                line.stylize("bold default", column, column + 1)
            lines.append(line)
    return [*lines, *below]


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
