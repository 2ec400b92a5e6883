"""Line charts, drawn by plotext. Its figure is global, so threads take turns."""

import math
import threading
from itertools import pairwise
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from mlhet.views.formats.terminal.bars import draw_spread
from mlhet.views.formats.terminal.page import COLOURS, Axis, Page, span, ticks
from mlhet.views.report import Curves, Numbers, Series

_ASCII_FRAME = str.maketrans("─│┌┐└┘┬┴┤├┼", "-|+++++++++")
_TAGS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_LEAST_ROWS_FOR_A_BAND = 18
_plotext_lock = threading.Lock()

Point = tuple[float, float]
Range = tuple[float, float]


class _Trace(NamedTuple):
    series: Series
    points: list[Point]
    marker: str
    colour: str
    tag: str = ""


def draw_curves(chart: Curves, page: Page) -> list[Text]:
    with _plotext_lock:
        return _draw(chart, page)


def _draw(chart: Curves, page: Page) -> list[Text]:
    import plotext

    traces = _traces(chart, page)
    points = [point for trace in traces for point in trace.points]
    x_limits = [math.log10(x) if chart.log_x else x for x in chart.x_range or ()]
    x_range = span(x_limits or [x for x, _ in points])
    y_range = span(list(chart.y_range or ()) or [y for _, y in points])
    legend = page.flow([_legend_entry(trace, page) for trace in traces if trace.series.name])
    around = bool(chart.title) + bool(chart.y_label) + 1 + page.at_most(2, len(legend))
    height = max(page.chart_height - around - len(chart.under_axis) - bool(chart.spread), 7)
    width = max(page.at_most(5 * height // 2 + 4 if chart.square else 5 * height + 20, page.width), 16)
    names = [page.plain(name) for name, _ in chart.under_axis]
    margin = min(max(map(cell_len, names), default=0), width // 4)

    plotext.terminal.limit(False, False)
    figure = plotext.figure
    figure.clear()
    figure.theme("colorless")
    figure.plot_size(width, height)
    x_ticks = _log_ticks(x_range, width // 7) if chart.log_x else ticks(*x_range, max(width // 10, 3))
    if chart.under_axis:
        x_ticks = _spaced([x for x in chart.under_axis[0][1] if x_range[0] <= x <= x_range[1]], width // 9)
    y_ticks = ticks(*y_range, max(height // 2 - 1, 3))
    figure.ruler("x").lim(*x_range).ticks(x_ticks, [f"{10**x if chart.log_x else x:zg}" for x in x_ticks])
    figure.ruler("y").lim(*y_range).ticks(y_ticks, [f"{y:zg}".rjust(margin) for y in y_ticks])

    def put(points: list[Point], marker: str, colour: str, joined: bool) -> None:
        if points := _thinned(points, x_range, y_range, 2 * width, 4 * height):
            x, y = map(list, zip(*points, strict=True))
            figure.draw(figure.signal(x, y, marker=plotext.marker(marker, pixel=colour)).lines(joined))

    banded = [trace for trace in traces if trace.series.band is not None]
    if len(banded) == 1 and height >= _LEAST_ROWS_FOR_A_BAND:  # or the dots would be a tangle
        for limit in banded[0].series.band or ():
            dots = _thinned(
                _points(banded[0].series, limit, chart.log_x), x_range, y_range, width // 2, height
            )
            put(dots, page.pick("braille", "."), banded[0].colour, False)
    for style in ("reference", "line", "steps", "points"):
        for trace in traces:
            if trace.series.style == style:
                put(trace.points, trace.marker, trace.colour, style != "points")
    for index, trace in enumerate(traces):
        if trace.tag and trace.points:
            put(
                [_along(trace.points, x_range, (index + 1) / (len(traces) + 2))],
                trace.tag,
                trace.colour,
                False,
            )

    drawn = figure.build().string()
    rows = list(
        map(Text.from_ansi, (drawn.translate(_ASCII_FRAME) if page.ascii_only else drawn).splitlines())
    )
    indent = len(rows[0].plain) - len(rows[0].plain.lstrip()) + 1  # to the inside of the frame
    axis = Axis(*x_range, max(width - indent - 1, 1))
    if chart.spread:
        rows.append(Text(" " * indent + draw_spread(*chart.spread, axis, page), "dim"))
    x_label = page.clip(chart.x_label, min(cell_len(page.plain(chart.x_label)), axis.columns))
    rows.append(Text(" " * indent + x_label.center(axis.columns).rstrip(), "dim"))
    for name, counts in chart.under_axis:
        rows.append(
            Text(
                _counts_line(
                    page.clip(name, indent - 1), {x: counts[x] for x in x_ticks if x in counts}, axis
                )
            )
        )
    return [*page.wrap(chart.y_label, "dim")[:1], *rows, *legend]


def _spaced(values: list[float], most: int) -> list[float]:
    return values[:: max(math.ceil(len(values) / max(most, 1)), 1)]


def _counts_line(name: str, counts: dict[float, int], axis: Axis) -> str:
    """Each count under its tick."""
    line = ""
    for x, count in counts.items():
        text = f"{count:,}"
        start = min(max(axis.column(x) - len(text) // 2, 0), axis.columns - len(text))
        if start > len(line) or not line:
            line = line.ljust(start) + text
    return f"{name} {line}"


def _points(series: Series, y: Numbers, log_x: bool) -> list[Point]:
    pairs = zip(map(float, series.x), map(float, y), strict=True)
    points = [
        (math.log10(x) if log_x else x, y) for x, y in pairs if math.isfinite(x + y) and (x > 0 or not log_x)
    ]
    if series.style == "steps":
        return points[:1] + [
            corner for (_, y0), (x1, y1) in pairwise(points) for corner in ((x1, y0), (x1, y1))
        ]
    return points


def _traces(chart: Curves, page: Page) -> list[_Trace]:
    """Series with their looks. Several lines are tagged with letters, so that none rests on colour."""
    several = sum(series.is_curve and bool(series.name) for series in chart.series) > 1
    traces: list[_Trace] = []
    for series, place in zip(chart.series, chart.colour_ranks(), strict=True):
        points, colour = _points(series, series.y, chart.log_x), COLOURS[place % len(COLOURS)]
        if series.style == "reference":
            rank = sum(trace.series.style == "reference" for trace in traces)
            traces.append(_Trace(series, points, page.pick("·-~", ".-~")[rank % 3], "default"))
        elif series.style == "points":
            rank = sum(trace.series.style == "points" and trace.series.belongs_to is None for trace in traces)
            traces.append(_Trace(series, points, page.pick("●×▲□", "Ox^#")[rank % 4], colour))
        else:
            tag = _TAGS[place % len(_TAGS)] if several and series.name else ""
            traces.append(_Trace(series, points, page.pick("braille", "*+o=%&"[place % 6]), colour, tag))
    return traces


def _legend_entry(trace: _Trace, page: Page) -> Text:
    swatch = trace.tag + ("⠒" if trace.marker == "braille" else trace.marker)
    return Text.assemble((swatch, trace.colour), f" {page.plain(trace.series.name)}")


def _log_ticks(log_range: Range, most: int) -> list[float]:
    low, high = log_range
    for leads in ((1, 2, 5), (1,)):
        every = (
            power + math.log10(lead) for power in range(math.floor(low), int(high) + 1) for lead in leads
        )
        inside = [tick for tick in every if low - 1e-9 <= tick <= high + 1e-9]
        if len(inside) <= most:
            break
    return inside or [low, high]


def _thinned(points: list[Point], x_range: Range, y_range: Range, columns: int, rows: int) -> list[Point]:
    """Without the points that fall on their predecessor's dot: plotext's time goes by the point."""
    dx, dy = (x_range[1] - x_range[0]) / columns, (y_range[1] - y_range[0]) / rows
    kept = points[:1]
    for x, y in points[1:]:
        if abs(x - kept[-1][0]) >= dx or abs(y - kept[-1][1]) >= dy:
            kept.append((x, y))
    return kept


def _along(points: list[Point], x_range: Range, share: float) -> Point:
    """The point of a line at a share of the x axis."""
    x = x_range[0] + share * (x_range[1] - x_range[0])
    for (x0, y0), (x1, y1) in pairwise(points):
        if min(x0, x1) <= x < max(x0, x1):
            return x, y0 + (y1 - y0) * (x - x0) / (x1 - x0)
    return points[len(points) // 2]
