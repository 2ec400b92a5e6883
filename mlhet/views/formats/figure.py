"""Figures for print, with matplotlib. Lines and groups differ in dash, marker or hatch as well as colour."""

import io
import math
import textwrap
import warnings
from pathlib import Path
from typing import Any

from mlhet.core.errors import InputError, require_extra
from mlhet.views.formats import FIGURE_SUFFIXES
from mlhet.views.report import Chart, Curves, Forest, HeatMap, Histogram, Report
from mlhet.views.text import cell_text, plain

# Okabe and Ito's palette, which readers with colour blindness can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_DASHES = ("-", "--", "-.", (0, (1, 1)), (0, (5, 1, 1, 1, 1, 1)))
_STYLE = {
    "text.parse_math": False,  # a name with dollar signs is no formula
    "text.usetex": False,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.fonttype": "none",
}


def check_figure(path: Path) -> None:
    if path.suffix.lower() not in FIGURE_SUFFIXES:
        raise InputError(f"A figure's name must end in .png, .svg or .pdf, unlike {path.name}.", "--plot")
    require_extra("matplotlib", "plot", "A figure")


def to_figure(report: Report, path: Path) -> bytes:
    """The report's charts as the panels of one figure, in the format of `path`."""
    check_figure(path)
    import matplotlib
    from matplotlib.figure import Figure

    charts = [block for block in report.blocks() if isinstance(block, Chart)]
    if not charts:
        raise InputError("This result has no picture to draw.", "--plot")
    across = min(len(charts), 2)
    rows = [charts[start : start + across] for start in range(0, len(charts), across)]
    heights = [max(map(_inches, row)) for row in rows]
    picture = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(5.2 * across, sum(heights)), layout="constrained")
        panels = figure.subfigures(len(rows), across, height_ratios=heights, squeeze=False)
        for chart, panel in zip(charts, panels.flat, strict=False):
            _draw(chart, panel.add_subplot())
        figure.savefig(picture, format=path.suffix[1:].lower(), dpi=min(300, 16_000 / sum(heights)))
    return picture.getvalue()


def _inches(chart: Chart) -> float:
    return max(2.5, 1.3 + 0.2 * len([*chart.rows, *chart.summaries])) if isinstance(chart, Forest) else 4.3


def _label(text: str, width: int = 56) -> str:
    return textwrap.fill(plain(text), width, max_lines=3)


def _draw(chart: Chart, axes: Any) -> None:
    axes.set_title(_label(chart.title), loc="left")
    axes.set_xlabel(_label(chart.column_label if isinstance(chart, HeatMap) else chart.x_label))
    if isinstance(chart, Curves):
        _curves(chart, axes)
    elif isinstance(chart, Histogram):
        _histogram(chart, axes)
    elif isinstance(chart, Forest):
        _forest(chart, axes)
    else:
        _heat_map(chart, axes)


def _legend(axes: Any, entries: list[tuple[Any, str]]) -> None:
    if named := [(handle, _label(name, 40)) for handle, name in entries if name]:
        axes.legend(*zip(*named, strict=True), loc="lower right" if axes.get_box_aspect() else "best")


def _curves(chart: Curves, axes: Any) -> None:
    entries = []
    for index, series in enumerate(chart.series):
        rank = sum(earlier.style == series.style for earlier in chart.series[:index])
        look: dict[str, Any]
        if series.style == "reference":
            look = {"color": "0.5", "linestyle": (":", "--", "-.")[rank % 3], "linewidth": 1}
        elif series.style == "points":
            look = {"color": _COLOURS[(rank + 1) % 6], "marker": "ox^s"[rank % 4], "linestyle": "none"}
            look |= {"markersize": 6 if len(series.x) < 30 else 3, "zorder": 3}
        else:
            look = {"color": _COLOURS[rank % 6], "linestyle": _DASHES[rank % 5], "linewidth": 1.5}
        entries.append((axes.plot(series.x, series.y, **look)[0], series.name))
        if series.band is not None:
            axes.fill_between(series.x, *series.band, color=look["color"], alpha=0.15, linewidth=0)
    if chart.log_x:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(lambda x, _: f"{x:g}" if f"{x:e}"[0] in "25" else "")
    for limits, set_limits, log in (
        (chart.x_range, axes.set_xlim, chart.log_x),
        (chart.y_range, axes.set_ylim, 0),
    ):
        if limits and limits[0] != limits[1]:
            pad = 0 if log else (limits[1] - limits[0]) / 100
            set_limits(limits[0] - pad, limits[1] + pad)
    if chart.square:
        axes.set_box_aspect(1)
    axes.set_ylabel(_label(chart.y_label))
    _legend(axes, entries)


def _histogram(chart: Histogram, axes: Any) -> None:
    entries = []
    for rank, (name, counts) in enumerate(chart.groups):
        total, colour = sum(counts) or 1, _COLOURS[rank % 6]
        look = {"facecolor": colour + "40", "edgecolor": colour, "hatch": ("", "///", "..")[rank % 3]}
        shares = [100 * count / total for count in counts]
        entries.append((axes.stairs(shares, chart.edges, fill=True, linewidth=1, **look), name))
    for rank, (name, x) in enumerate(chart.marks):
        if math.isfinite(x):
            entries.append((axes.axvline(x, color="black", linewidth=1, linestyle=_DASHES[rank % 5]), name))
    axes.set_ylabel("Per cent of the group" if len(chart.groups) > 1 else "Per cent")
    axes.margins(y=0.25)
    _legend(axes, entries)


def _forest(chart: Forest, axes: Any) -> None:
    rows = [*chart.rows, *chart.summaries]
    for place, (_, estimate) in enumerate(rows):
        is_summary = place >= len(chart.rows)
        axes.plot([estimate.low, estimate.high], [place, place], color=_COLOURS[is_summary], linewidth=1.2)
        axes.plot(estimate.value, place, "D" if is_summary else "s", color=_COLOURS[is_summary], markersize=5)
    if chart.reference is not None:
        axes.axvline(chart.reference, color="0.5", linestyle=":", linewidth=1)
    axes.set_yticks(range(len(rows)), [_label(name, 28) for name, _ in rows])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    values = axes.secondary_yaxis("right")
    values.set_yticks(range(len(rows)), [cell_text(estimate, 2) for _, estimate in rows])
    for side, spine in ((axes, "left"), (values, "right")):
        side.tick_params(axis="y", length=0)
        side.spines[spine].set_visible(False)


def _heat_map(chart: HeatMap, axes: Any) -> None:
    image = axes.imshow(chart.values, cmap="Blues", vmin=chart.limits[0], vmax=chart.limits[1])
    axes.figure.colorbar(
        image, shrink=0.8, extend="min" if (chart.values < chart.limits[0]).any() else "neither"
    )
    size = min(8, 150 / len(chart.columns))
    axes.set_xticks(
        range(len(chart.columns)), [_label(name, 20) for name in chart.columns], rotation=90, size=size
    )
    axes.set_yticks(range(len(chart.rows)), [_label(name, 20) for name in chart.rows], size=size)
    axes.set_ylabel(_label(chart.row_label))
    if len(chart.columns) <= 10:
        for row, values in enumerate(chart.values):
            for column, value in enumerate(values):
                ink = "white" if image.norm(value) > 0.6 else "black"
                axes.text(column, row, cell_text(value, 2), ha="center", va="center", color=ink, size=7)
