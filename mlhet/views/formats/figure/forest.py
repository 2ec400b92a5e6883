"""Forest plots, with columns of text on both sides. Rows too many to name are sorted, and drawn as a fan."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from mlhet.core.result import Estimate
from mlhet.views.formats.figure.style import COLOURS, INCHES_A_ROW, PANEL_INCHES, SMALL, label, use_log_x
from mlhet.views.formats.terminal.page import clipped
from mlhet.views.report import Forest
from mlhet.views.text import cell_text, detail_text

MOST_NAMED_ROWS = 60
_LINES_OF_A_FAN = 16
_LONGEST_NAME = 44
_GAP_INCHES, _LEAST_INCHES_FOR_WHISKERS = 0.14, 1.7


class _Column(NamedTuple):
    heading: str
    cells: list[str]
    inches: float


class _Layout(NamedTuple):
    """Places count lines of text, from the top."""

    left: list[_Column]
    right: list[_Column]
    places: list[float]
    """Of each row that has text, and then of each summary."""
    headings: dict[float, str]
    lines: float


def inches(chart: Forest) -> tuple[float, float]:
    layout = _layout(chart)
    width = sum(column.inches for column in layout.left + layout.right) + _LEAST_INCHES_FOR_WHISKERS
    lines = layout.lines + 1 + bool(chart.footnote) + bool(chart.favours)
    return max(width, 2 * PANEL_INCHES), 0.8 + INCHES_A_ROW * lines


def draw(chart: Forest, panel: Any) -> None:
    layout, width = _layout(chart), inches(chart)[0]
    sides = [sum(column.inches for column in side) for side in (layout.left, layout.right)]
    left, axes, right = panel.subplots(
        1, 3, width_ratios=[sides[0], width - sum(sides), sides[1]], sharey=True
    )
    for side, columns in (left, layout.left), (right, layout.right):
        side.set_axis_off()
        side.set_xlim(0, sum(column.inches for column in columns))
        _write(side, columns, layout, has_names=side is left)
    if chart.log_x:
        use_log_x(axes)
    named = len(layout.places) - len(chart.summaries)
    if len(chart.rows) > MOST_NAMED_ROWS:
        _fan(axes, [estimate for _, estimate in chart.rows])
    else:
        heaviest = max((weight for weight in chart.weights if weight > 0), default=0)
        shares = [max(0, weight) / heaviest for weight in chart.weights] if heaviest else [0.4] * named
        _whiskers(
            axes, chart.rows, layout.places[:named], "s", [4 + 26 * each for each in shares], COLOURS[0]
        )
    _whiskers(axes, chart.summaries, layout.places[named:], "D", 18, COLOURS[1])
    if chart.reference is not None:
        axes.vlines(chart.reference, -0.5, layout.lines - 0.4, color="0.4", linestyle=":", linewidth=0.8)
    axes.set_ylim(layout.lines - 0.4, -1.6)
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    axes.set_xlabel(label(chart.x_label, 60), labelpad=14 if chart.favours else 4)
    _favours(chart, axes)
    if chart.footnote:
        panel.supxlabel(label(chart.footnote, int(17 * width)), x=0.005, ha="left", size=SMALL)


def _layout(chart: Forest) -> _Layout:
    headings: dict[float, str] = {}
    places: list[float] = []
    if len(chart.rows) > MOST_NAMED_ROWS:
        headings[_LINES_OF_A_FAN / 2 - 0.5] = f"All {len(chart.rows):,}, in order"
        after = {head: cells[len(chart.rows) :] for head, cells in chart.after.items()}
        digits, line = chart.digits, float(_LINES_OF_A_FAN)
        chart = replace(chart, rows=(), details={}, weights=(), after=after)
    else:
        digits, line = chart.digits, 0.0
    for row in range(len(chart.rows)):
        if row in chart.headings:
            headings[line], line = clipped(chart.headings[row], _LONGEST_NAME), line + 1
        places.append(line)
        line += 1
    line += 0.4 * bool(chart.summaries)
    places += [line + at for at in range(len(chart.summaries))]

    table = chart.as_table()
    own = len(table.columns) - 1 - len(chart.after)
    columns = []
    for at, head in enumerate(table.columns):
        cells = [cell_text(row[at], digits) if at == own else detail_text(row[at]) for row in table.rows]
        if at == 0 and chart.headings:
            cells = ["   " * (row < len(chart.rows)) + name for row, name in enumerate(cells)]
        if at == own:
            head = f"{head if len(head) <= 12 else 'Estimate'} [95% limits]"
        columns.append(_column(head, cells, [*headings.values()] if at == 0 else []))
    return _Layout(columns[:own], columns[own:], places, headings, line + len(chart.summaries))


def _column(heading: str, cells: list[str], headings: list[str]) -> _Column:
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    def points(text: str, weight: str) -> float:
        font = FontProperties(size=SMALL, weight=weight)
        return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]

    heading, *cells = (clipped(text, _LONGEST_NAME) for text in (heading, *cells))
    widths = [points(text, "bold") for text in (heading, *headings)] + [
        points(text, "normal") for text in cells
    ]
    return _Column(heading, cells, max(widths) / 72 + _GAP_INCHES)


def _write(side: Any, columns: Sequence[_Column], layout: _Layout, has_names: bool) -> None:
    """Names start at the left of their column, and numbers end at the right of theirs."""
    look, end = {"va": "center", "in_layout": False}, 0.0
    for at, column in enumerate(columns):
        end += column.inches
        x, align = (0, "left") if has_names and at == 0 else (end, "right")
        side.text(x, -1, column.heading, ha=align, weight="bold", **look)
        for place, text in zip(layout.places, column.cells, strict=True):
            side.text(x, place, text, ha=align, **look)
    for place, text in layout.headings.items() if has_names else ():
        side.text(0, place, text, weight="bold", **look)


def _whiskers(
    axes: Any,
    rows: Sequence[tuple[str, Estimate]],
    places: Sequence[float],
    marker: str,
    areas: Any,
    colour: str,
) -> None:
    if rows:
        values, lows, highs = zip(*((each.value, each.low, each.high) for _, each in rows), strict=True)
        axes.hlines(places, lows, highs, color=colour, linewidth=0.9)
        axes.scatter(values, places, areas, marker=marker, color=colour, linewidths=0, zorder=3)


def _fan(axes: Any, estimates: Sequence[Estimate]) -> None:
    known = sorted((each for each in estimates if math.isfinite(each.value)), key=lambda each: each.value)
    places = [_LINES_OF_A_FAN * at / len(known) - 0.5 for at in range(len(known))]
    lows, highs = [each.low for each in known], [each.high for each in known]
    thickness = min(72 * INCHES_A_ROW * _LINES_OF_A_FAN / len(estimates), 0.8)
    axes.hlines(places, lows, highs, color=COLOURS[5], linewidth=thickness)
    axes.plot([each.value for each in known], places, color=COLOURS[0], linewidth=1.2)


def _favours(chart: Forest, axes: Any) -> None:
    """Under the axis, on either side of the reference, which is given room for them."""
    if not chart.favours or chart.reference is None:
        return
    to_scale, back = (math.log, math.exp) if chart.log_x else (float, float)
    low, middle, high = map(to_scale, (axes.get_xlim()[0], chart.reference, axes.get_xlim()[1]))
    least = (high - low) / 4
    axes.set_xlim(back(min(low, middle - least)), back(max(high, middle + least)))
    left, right = (clipped(words, 30) for words in chart.favours)
    for text, shift, align in (f"← {left}", -3, "right"), (f"{right} →", 3, "left"):
        where = {"xycoords": ("data", "axes fraction"), "textcoords": "offset points", "in_layout": False}
        axes.annotate(text, (chart.reference, 0), (shift, -17), ha=align, va="top", **where)
