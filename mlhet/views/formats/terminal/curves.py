"""Line charts."""

import math
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from mlhet.views.formats.terminal.canvas import Canvas, Dot, Point, Range
from mlhet.views.formats.terminal.histogram import draw_spread
from mlhet.views.formats.terminal.page import COLOURS, Axis, Page, clipped, log_labels, span, ticks
from mlhet.views.report import Curves, Numbers, Series

_TAGS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_LEAST_ROWS_FOR_A_BAND = 12
_LEAST_COLUMNS_BESIDE_A_LEGEND = 44
_MOST_ROWS_WITH_A_LEGEND_BESIDE = 11
_PLACES_TRIED_FOR_A_TAG = 12
_LEAST_ROWS_FOR_A_WHOLE_RANGE = 20
_LEAST_ROWS = 4
_BRAILLE = ""


class _Trace(NamedTuple):
    series: Series
    points: list[Point]
    marker: str
    colour: str
    tag: str = ""


def draw_curves(chart: Curves, page: Page) -> list[Text]:
    traces = _traces(chart, page)
    named = [trace for trace in traces if trace.series.name]
    entries = {trace.series.name: _legend_entry(trace, page) for trace in named}
    counted = [name for name, _ in chart.under_axis]
    if page.fill and set(counted) <= set(entries):  # the rows of counts serve as the legend
        named, row_names = [each for each in named if each.series.name not in counted], entries
    else:
        row_names = {name: Text(page.plain(name)) for name in counted}
    beside, legend = _legend([_legend_entry(trace, page) for trace in named], page)

    y_label = page.wrap(chart.y_label, "dim")[:2]
    below = 2 - page.is_low + bool(chart.x_label) + len(chart.under_axis) + bool(chart.spread)
    around = bool(chart.title) + len(y_label) + below + page.at_most(2, len(legend))
    rows = max(page.chart_height - around, _LEAST_ROWS, len(beside))

    band = _band(traces, chart.log_x) if rows >= _LEAST_ROWS_FOR_A_BAND else []
    if band:
        key = Text(page.plain(f"{page.pick('⠂⠂', '..')} {chart.band_name}"), "dim")
        lines_before, legend = len(legend), page.flow([*legend, key])
        rows -= len(legend) - lines_before
    x_range, y_range = _ranges(
        chart, [*traces, *band], zooms=page.fill and rows < _LEAST_ROWS_FOR_A_WHOLE_RANGE
    )
    most_ticks = min(rows // 3 + 3, rows // 2) if page.is_low else rows // 3 + 2
    y_labels = {y: f"{y:zg}" for y in ticks(*y_range, max(most_ticks, 3))}
    if chart.y_levels:
        y_labels = {at: clipped(name, 12, page.ascii_only) for at, name in enumerate(chart.y_levels)}
    longest_name = max((row_names[name].cell_len + page.fill for name in counted), default=0)
    margin = max([min(longest_name, page.width // 4), *map(len, y_labels.values())])
    room = page.width - margin - 1 - max((entry.cell_len for entry in beside), default=0)
    suits_a_page = 5 * rows // 2 + 3 if chart.square else 5 * rows + 20
    canvas = Canvas(max(page.at_most(suits_a_page, room), 8), rows, x_range, y_range)
    _paint(canvas, traces, band, chart.log_x, page)

    label_of_row = {canvas.row_of(y): label for y, label in y_labels.items()}
    edges = page.pick("│┤", "|+")
    lines = [
        Text.assemble((label_of_row.get(row, "").rjust(margin) + edges[row in label_of_row], "dim"), line)
        for row, line in enumerate(canvas.lines())
    ]
    for line, entry in zip(lines, beside, strict=False):
        line.append(entry)
    axis = Axis(*x_range, canvas.columns)
    return [*y_label, *lines, *_below(chart, axis, margin + 1, row_names, page), *legend]


def _ranges(chart: Curves, traces: list[_Trace], zooms: bool) -> tuple[Range, Range]:
    """With `zooms`, curves that use only a part of their range are given all of its rows."""

    def covered(coordinate: int) -> Range:
        return span([point[coordinate] for trace in traces for point in trace.points])

    x_range = (
        span([math.log10(x) if chart.log_x else x for x in chart.x_range]) if chart.x_range else covered(0)
    )
    bottom, top = span(list(chart.y_range)) if chart.y_range else covered(1)
    if zooms and chart.y_range and not chart.square:
        lowest, highest = (min(max(end, bottom), top) for end in covered(1))
        if 0 < highest - lowest < 0.7 * (top - bottom):
            return x_range, span([lowest, highest])
    return x_range, (bottom, top)


def _legend(entries: list[Text], page: Page) -> tuple[list[Text], list[Text]]:
    """Its lines beside the picture, which is where a low and wide panel has room, and those below it."""
    widest = max((entry.cell_len for entry in entries), default=0)
    has_room = page.width - widest >= _LEAST_COLUMNS_BESIDE_A_LEGEND and len(entries) < page.chart_height / 2
    if page.fill and page.chart_height <= _MOST_ROWS_WITH_A_LEGEND_BESIDE and has_room:
        return [Text("  ").append(entry) for entry in entries], []
    return [], page.flow(entries)


def _band(traces: list[_Trace], log_x: bool) -> list[_Trace]:
    """The limits of the one or two curves that have them. Those of more would be a tangle."""
    banded = [trace for trace in traces if trace.series.is_curve and trace.series.band is not None]
    return [
        trace._replace(points=_points(trace.series, limit, log_x))
        for trace in (banded if len(banded) <= 2 else ())
        for limit in trace.series.band or ()
    ]


def _paint(canvas: Canvas, traces: list[_Trace], band: list[_Trace], log_x: bool, page: Page) -> None:
    """From the back to the front: references, the band, curves, their letters, points."""
    curves = [trace for trace in traces if trace.series.is_curve]
    for trace in traces:
        if trace.series.style == "reference":
            canvas.draw(canvas.dots_along(trace.points)[::3], trace.colour, trace.marker)
    for limit in band:
        canvas.draw(canvas.dots_along(limit.points)[::3], f"dim {limit.colour}", page.pick(_BRAILLE, "."))
    paths = [canvas.dots_along(trace.points) for trace in curves]
    for trace, dots in zip(curves, paths, strict=True):
        canvas.draw(dots, trace.colour, trace.marker)
    scatters = [trace for trace in traces if trace.series.style == "points"]
    taken = [dot for trace in scatters for dot in canvas.dots_at(trace.points)]
    for trace, dots in zip(curves, paths, strict=True):
        if trace.tag and dots:
            taken.append(_clearest(dots, [dict(other) for other in paths if other is not dots], taken))
            canvas.draw(taken[-1:], f"bold {trace.colour}", trace.tag)
    _paint_points(canvas, scatters, log_x, page)


def _paint_points(canvas: Canvas, traces: list[_Trace], log_x: bool, page: Page) -> None:
    """A character that holds points of several series shows the series with the most."""
    counts: Counter[tuple[Dot, int]] = Counter()
    for at, trace in enumerate(traces):
        limits = [_points(trace.series, limit, log_x) for limit in trace.series.band or ()]
        if limits and len(limits[0]) == len(limits[1]) and canvas.rows >= _LEAST_ROWS_FOR_A_BAND:
            for ends in zip(*limits, strict=True):
                canvas.draw(canvas.dots_along(ends), f"dim {trace.colour}", page.pick("│", "|"))
        counts.update(((x - x % 2, y - y % 4), at) for x, y in canvas.dots_at(trace.points))
    for corner, at in sorted(counts, key=counts.__getitem__):
        canvas.draw([corner], f"bold {traces[at].colour}", traces[at].marker)


def _clearest(path: list[Dot], others: list[dict[int, int]], taken: list[Dot]) -> Dot:
    """The place for a curve's letter: furthest from the other curves, given as y by x, and on no mark."""

    def clearance(dot: Dot) -> float:
        x, y = dot
        if any(abs(x - mark_x) < 4 and y // 4 == mark_y // 4 for mark_x, mark_y in taken):
            return -1
        return min((abs(y - other[x]) for other in others if x in other), default=math.inf)

    places = range(2, _PLACES_TRIED_FOR_A_TAG - 1)  # away from the ends
    return max((path[len(path) * place // _PLACES_TRIED_FOR_A_TAG] for place in places), key=clearance)


def _below(chart: Curves, axis: Axis, indent: int, row_names: Mapping[str, Text], page: Page) -> list[Text]:
    """The x axis, and what stands along it."""
    labels = None
    if chart.under_axis:
        inside = [x for x in chart.under_axis[0][1] if axis.low <= x <= axis.high]
        labels = {x: f"{x:zg}" for x in _spaced(inside, axis.columns // 8)}
    elif chart.log_x:
        labels = log_labels(axis)
    lines = axis.lines(page, indent, labels)
    lines[0].plain = (
        " " * (indent - 1) + page.pick("└", "|" if page.is_low else "+") + lines[0].plain[indent:]
    )
    if chart.spread:
        lines.append(Text(" " * indent + draw_spread(*chart.spread, axis, page), "dim"))
    if chart.x_label:
        x_label = page.clip(chart.x_label, min(cell_len(page.plain(chart.x_label)), indent + axis.columns))
        spare = axis.columns - cell_len(x_label)
        lines.append(Text(" " * (indent + min(spare // 2, spare)) + x_label, "dim"))
    for name, counts in chart.under_axis:
        shown = {x: counts[x] for x in labels or () if x in counts}
        line = _counts_line(page.clip(row_names[name].plain, indent - 1), shown, axis)
        lines.append(Text(line, spans=row_names[name].spans))
    return lines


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


def _as_floats(numbers: Numbers) -> list[float]:
    """An array converts itself many times faster than a loop over it would."""
    return numbers.astype(float).tolist() if hasattr(numbers, "astype") else list(map(float, numbers))


def _points(series: Series, y: Numbers, log_x: bool) -> list[Point]:
    xs, ys = _as_floats(series.x), _as_floats(y)
    points = list(zip(xs, ys, strict=True))
    if not math.isfinite(sum(xs) + sum(ys)):
        points = [(x, y) for x, y in points if math.isfinite(x + y)]
    if log_x:
        points = [(math.log10(x), y) for x, y in points if x > 0]
    if series.style == "steps":
        return points[:1] + [
            corner for (_, y0), (x1, y1) in pairwise(points) for corner in ((x1, y0), (x1, y1))
        ]
    return points


def _traces(chart: Curves, page: Page) -> list[_Trace]:
    """Series with their looks. Several lines are tagged with letters, so that none rests on colour."""
    several = sum(series.is_curve and bool(series.name) for series in chart.series) > 1
    traces: list[_Trace] = []
    for series, place, rank in zip(chart.series, chart.colour_ranks(), chart.style_ranks(), strict=True):
        points, colour = _points(series, series.y, chart.log_x), COLOURS[place % len(COLOURS)]
        if series.style == "reference":
            traces.append(_Trace(series, points, (page.pick(_BRAILLE, "."), "-", "~")[rank % 3], "dim"))
        elif series.style == "points":
            traces.append(_Trace(series, points, page.pick("●×▲□", "Ox^#")[rank % 4], colour))
        else:
            tag = _TAGS[place % len(_TAGS)] if several and series.name else ""
            traces.append(_Trace(series, points, page.pick(_BRAILLE, "*+o=%&"[place % 6]), colour, tag))
    return traces


def _legend_entry(trace: _Trace, page: Page) -> Text:
    swatch = trace.tag + (trace.marker or "⠒")
    return Text.assemble((swatch, trace.colour), f" {page.plain(trace.series.name)}")
