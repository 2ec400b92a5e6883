"""One chart on one panel. Lines and groups differ in dash, marker or hatch as well as colour."""

import math
import textwrap
from typing import Any

from mlhet.views.formats.terminal.page import clipped
from mlhet.views.report import Chart, Curves, Forest, HeatMap, Histogram
from mlhet.views.text import cell_text, plain

PANEL_INCHES = 5.2

# Okabe and Ito's palette, which readers with colour blindness can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_DASHES = ("-", "--", "-.", (0, (1, 1)), (0, (5, 1, 1, 1, 1, 1)))
_INCHES_A_ROW, _INCHES_A_LETTER = 0.2, 0.075
_LONGEST_NAME = 44


def inches(chart: Chart) -> tuple[float, float]:
    """The width and height that a chart needs."""
    if isinstance(chart, Forest):
        text = sum(map(_column_inches, _forest_columns(chart)))
        return max(PANEL_INCHES, text + 2.4), 1.3 + _INCHES_A_ROW * (
            len(chart.rows) + len(chart.summaries) + 1
        )
    if isinstance(chart, HeatMap):
        return PANEL_INCHES, max(4.6, 1.8 + 0.14 * len(chart.rows))
    return PANEL_INCHES, 4.3 + _INCHES_A_ROW * len(chart.under_axis if isinstance(chart, Curves) else ())


def draw(chart: Chart, panel: Any, letter: str) -> None:
    title = _label(letter + chart.title, int(inches(chart)[0] * 12))
    panel.suptitle(title, x=0.01, ha="left", size=10, weight="bold")
    if isinstance(chart, Curves):
        _curves(chart, panel.add_subplot())
    elif isinstance(chart, Histogram):
        _histogram(chart, panel.add_subplot())
    elif isinstance(chart, Forest):
        _forest(chart, panel)
    else:
        _heat_map(chart, panel.add_subplot())


def _label(text: str, width: int = 56) -> str:
    return textwrap.fill(plain(text), width, max_lines=3)


def _legend(axes: Any, entries: list[tuple[Any, str]]) -> None:
    """Under the chart, where it can cover nothing."""
    if named := [(handle, _label(name, 70)) for handle, name in entries if name]:
        across = max(1, min(len(named), 70 // (max(len(name) for _, name in named) + 7)))
        handles, names = zip(*named, strict=True)
        # The names are set afterwards, as matplotlib 3.9 leaves out an entry whose name starts with "_".
        legend = axes.figure.legend(handles, [""] * len(names), loc="outside lower center", ncols=across)
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set_text(name)


def _curves(chart: Curves, axes: Any) -> None:
    entries = []
    for index, (series, place) in enumerate(zip(chart.series, chart.colour_ranks(), strict=True)):
        rank = sum(each.style == series.style and each.belongs_to is None for each in chart.series[:index])
        look: dict[str, Any] = {"color": _COLOURS[place % len(_COLOURS)]}
        if series.style == "reference":
            look = {"color": "0.5", "linestyle": (":", "--", "-.")[rank % 3], "linewidth": 1}
        elif series.style == "points":
            look |= {"marker": "ox^s"[rank % 4], "linestyle": "none", "zorder": 3}
            look |= {"markersize": 6 if len(series.x) < 30 else 3}
        else:
            look |= {"linestyle": _DASHES[place % len(_DASHES)], "linewidth": 1.5}
        step = "post" if series.style == "steps" else None
        (line,) = axes.plot(series.x, series.y, drawstyle=f"steps-{step}" if step else "default", **look)
        entries.append((line, series.name))
        if series.band is not None and series.style == "points":
            axes.vlines(series.x, *series.band, color=look["color"], linewidth=1)
        elif series.band is not None:
            axes.fill_between(series.x, *series.band, step=step, color=look["color"], alpha=0.15, linewidth=0)
    if chart.log_x:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(lambda x, _: f"{x:g}" if f"{x:e}"[0] in "25" else "")
    if chart.spread:
        edges, counts = chart.spread
        heights = [0.1 * count / (max(counts) or 1) for count in counts]
        axes.stairs(heights, edges, fill=True, color="0.8", transform=axes.get_xaxis_transform(), zorder=0)
    for limits, set_limits, log in (
        (chart.x_range, axes.set_xlim, chart.log_x),
        (chart.y_range, axes.set_ylim, 0),
    ):
        if limits and limits[0] != limits[1] and all(map(math.isfinite, limits)):
            pad = 0 if log else (limits[1] - limits[0]) / 100
            set_limits(limits[0] - pad, limits[1] + pad)
    if chart.square:
        axes.set_box_aspect(1)
    axes.set_xlabel(_label(chart.x_label))
    axes.set_ylabel(_label(chart.y_label))
    _counts_under_axis(chart, axes)
    _legend(axes, entries)


def _counts_under_axis(chart: Curves, axes: Any) -> None:
    for row, (name, counts) in enumerate(chart.under_axis):
        place = {"textcoords": "offset points", "size": 8, "va": "top", "annotation_clip": False}
        below = -36 - 12 * row
        axes.annotate(clipped(name, 24), (0, 0), (-16, below), xycoords="axes fraction", ha="right", **place)
        for x, count in counts.items():
            axes.annotate(
                f"{count:,}", (x, 0), (0, below), xycoords=("data", "axes fraction"), ha="center", **place
            )
        axes.set_xticks(list(counts))


def _histogram(chart: Histogram, axes: Any) -> None:
    entries = []
    for rank, (name, counts) in enumerate(chart.groups):
        total, colour = sum(counts) or 1, _COLOURS[rank % len(_COLOURS)]
        look = {"facecolor": colour + "40", "edgecolor": colour, "hatch": ("", "///", "..")[rank % 3]}
        shares = [100 * count / total for count in counts]
        entries.append((axes.stairs(shares, chart.edges, fill=True, linewidth=1, **look), name))
    for rank, (name, x) in enumerate(chart.marks):
        if math.isfinite(x):
            entries.append((axes.axvline(x, color="black", linewidth=1, linestyle=_DASHES[rank % 5]), name))
    axes.set_xlabel(_label(chart.x_label))
    axes.set_ylabel("Per cent of the group" if len(chart.groups) > 1 else "Per cent")
    _legend(axes, entries)


def _forest_columns(chart: Forest) -> list[list[str]]:
    """The text beside the picture, each column with its heading first."""
    table = chart.as_table()
    heads = [*table.columns[:-1], "Value [95% limits]"]
    return [
        [
            clipped(cell_text(cell, table.digits), _LONGEST_NAME)
            for cell in (head, *(row[at] for row in table.rows))
        ]
        for at, head in enumerate(heads)
    ]


def _column_inches(cells: list[str]) -> float:
    return _INCHES_A_LETTER * (max(map(len, cells)) + 1)


def _forest(chart: Forest, panel: Any) -> None:
    """Each column of text has axes of its own, so that none can run into another."""
    rows, columns = [*chart.rows, *chart.summaries], _forest_columns(chart)
    widths = list(map(_column_inches, columns))
    widths.insert(-1, inches(chart)[0] - sum(widths))
    *left, axes, right = panel.subplots(1, len(widths), width_ratios=widths, sharey=True)
    for at, (cells, side) in enumerate(zip(columns, [*left, right], strict=True)):
        side.set_axis_off()
        for place, text in enumerate(cells, -1):
            weight = "bold" if place < 0 else "normal"
            side.text(
                min(at, 1),
                place,
                text,
                ha="right" if at else "left",
                va="center",
                size=8,
                weight=weight,
                in_layout=False,
            )
    heaviest = max((weight for weight in chart.weights if weight > 0), default=0)
    for place, (_, estimate) in enumerate(rows):
        is_summary = place >= len(chart.rows)
        share = chart.weights[place] / heaviest if heaviest and not is_summary else 0.3
        size = 2.5 + 5.5 * math.sqrt(share if share > 0 else 0)
        axes.plot([estimate.low, estimate.high], [place, place], color=_COLOURS[is_summary], linewidth=1.2)
        axes.plot(
            estimate.value, place, "D" if is_summary else "s", color=_COLOURS[is_summary], markersize=size
        )
    if chart.reference is not None:
        axes.axvline(chart.reference, color="0.5", linestyle=":", linewidth=1)
    axes.set_ylim(len(rows) - 0.4, -1.6)
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    axes.set_xlabel(_label(chart.x_label, 40))
    if chart.footnote:
        panel.supxlabel(_label(chart.footnote, int(inches(chart)[0] * 15)), x=0.01, ha="left", size=8)


def _heat_map(chart: HeatMap, axes: Any) -> None:
    low, high = chart.limits
    image = axes.imshow(chart.values, cmap="RdBu", vmin=low, vmax=high, aspect="auto")
    axes.set_facecolor("0.85")  # shows where a cell is undefined
    is_below, is_above = (chart.values < low).any(), (chart.values > high).any()
    arrows = "both" if is_below and is_above else "min" if is_below else "max" if is_above else "neither"
    axes.figure.colorbar(image, shrink=0.8, extend=arrows)
    size = min(8, 190 / len(chart.columns))
    axes.set_xticks(
        range(len(chart.columns)), [clipped(name, 20) for name in chart.columns], rotation=90, size=size
    )
    axes.set_yticks(
        range(len(chart.rows)),
        [clipped(name, 36) for name in chart.rows],
        size=min(8, 240 / len(chart.rows) + 2),
    )
    axes.set_xlabel(_label(chart.column_label))
    axes.set_ylabel(_label(chart.row_label))
    if len(chart.columns) <= 8:
        for row, values in enumerate(chart.values):
            for column, value in enumerate(values):
                ink = "white" if abs(2 * (value - low) / (high - low or 1) - 1) > 0.6 else "black"
                axes.text(column, row, cell_text(value, 2), ha="center", va="center", color=ink, size=7)
