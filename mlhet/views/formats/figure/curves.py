"""Lines and points, which differ in dash or marker as well as in colour."""

import math
from typing import Any

from mlhet.views.formats.figure.style import (
    COLOURS,
    DASHES,
    INCHES_A_ROW,
    PANEL_INCHES,
    label,
    legend,
    legend_inches,
    use_log_x,
)
from mlhet.views.formats.terminal.page import clipped
from mlhet.views.report import Curves, Series


def inches(chart: Curves) -> tuple[float, float]:
    names = [each.name for each in chart.series] + [chart.band_name] * _has_bands(chart)
    return PANEL_INCHES, 3.1 + legend_inches(names) + INCHES_A_ROW * len(chart.under_axis)


def draw(chart: Curves, panel: Any) -> None:
    axes = panel.add_subplot()
    looks = zip(chart.series, chart.colour_ranks(), chart.style_ranks(), strict=True)
    entries = [(_series(axes, series, place, rank), series.name) for series, place, rank in looks]
    if _has_bands(chart):
        entries.append((_bands(chart, axes), chart.band_name))
    if chart.log_x:
        use_log_x(axes)
    if chart.spread:
        edges, counts = chart.spread
        heights = [0.1 * count / (max(counts) or 1) for count in counts]
        axes.stairs(heights, edges, fill=True, color="0.8", transform=axes.get_xaxis_transform(), zorder=0)
    for limits, set_limits, log in (
        (chart.x_range, axes.set_xlim, chart.log_x),
        (chart.y_range, axes.set_ylim, False),
    ):
        if limits and limits[0] != limits[1] and all(map(math.isfinite, limits)):
            pad = 0 if log else (limits[1] - limits[0]) / 100
            set_limits(limits[0] - pad, limits[1] + pad)
    if chart.y_levels:
        axes.set_yticks(range(len(chart.y_levels)), [clipped(name, 16) for name in chart.y_levels])
    if chart.square:
        axes.set_box_aspect(1)
    axes.set_xlabel(label(chart.x_label))
    axes.set_ylabel(label(chart.y_label, 32))  # a panel is less high than wide
    _counts_under_axis(chart, axes)
    legend(panel, entries)


def _has_bands(chart: Curves) -> bool:
    return any(each.band is not None for each in chart.series)


def _series(axes: Any, series: Series, place: int, rank: int) -> Any:
    """Draws it, and returns its key for the legend."""
    colour = COLOURS[place % len(COLOURS)]
    if series.style == "points":
        most = max(series.counts, default=1) if series.counts is not None else 1
        area = 20 if len(series.x) < 30 and series.subjects is None else 12 if len(series.x) < 200 else 4
        areas = area if series.counts is None else [area * count / most for count in series.counts]
        look = {"color": colour, "marker": "ox^s"[rank % 4], "linewidths": 0.9}
        axes.scatter(series.x, series.y, areas, zorder=3, **look)
        return axes.scatter([], [], 16, **look)
    if series.style == "reference":
        look = {"color": "0.4", "linestyle": (":", "--", "-.")[rank % 3], "linewidth": 0.8}
    else:
        look = {"color": colour, "linestyle": DASHES[place % len(DASHES)], "linewidth": 1.2}
    drawstyle = "steps-post" if series.style == "steps" else "default"
    return axes.plot(series.x, series.y, drawstyle=drawstyle, **look)[0]


def _bands(chart: Curves, axes: Any) -> Any:
    """Shading around curves and whiskers on points. Returns one key for them all."""
    shaded = sum(each.band is not None and each.style != "points" for each in chart.series)
    keys = []
    for series, place in zip(chart.series, chart.colour_ranks(), strict=True):
        colour = COLOURS[place % len(COLOURS)]
        if series.band is not None and series.style == "points":
            axes.vlines(series.x, *series.band, color=colour, linewidth=0.7)
        elif series.band is not None:
            step = "post" if series.style == "steps" else None
            look = {"color": colour, "alpha": 0.16 if shaded <= 2 else 0.08, "linewidth": 0}
            keys.append(axes.fill_between(series.x, *series.band, step=step, **look))
    if len(keys) > 1:
        return axes.fill_between([], [], [], color="0.85", linewidth=0)
    return keys[0] if keys else axes.plot([], [], "|", color="0.3", markersize=8)[0]


def _counts_under_axis(chart: Curves, axes: Any) -> None:
    for row, (name, counts) in enumerate(chart.under_axis):
        place = {"textcoords": "offset points", "va": "top", "annotation_clip": False}
        below = -32 - 10 * row
        axes.annotate(clipped(name, 16), (0, 0), (-16, below), xycoords="axes fraction", ha="right", **place)
        for x, count in counts.items():
            axes.annotate(
                f"{count:,}", (x, 0), (0, below), xycoords=("data", "axes fraction"), ha="center", **place
            )
        axes.set_xticks(list(counts))
