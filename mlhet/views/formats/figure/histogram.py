"""Histograms, whose groups differ in hatch as well as in colour."""

import math
from typing import Any

from mlhet.views.formats.figure.style import COLOURS, DASHES, PANEL_INCHES, label, legend, legend_inches
from mlhet.views.report import Histogram


def inches(chart: Histogram) -> tuple[float, float]:
    return PANEL_INCHES, 3.1 + legend_inches([name for name, _ in (*chart.groups, *chart.marks)])


def draw(chart: Histogram, panel: Any) -> None:
    axes, entries = panel.add_subplot(), []
    for rank, (name, counts) in enumerate(chart.groups):
        total, colour = sum(counts) or 1, COLOURS[rank % len(COLOURS)]
        look = {"facecolor": colour + "40", "edgecolor": colour, "hatch": ("", "////", "...")[rank % 3]}
        shares = [100 * count / total for count in counts]
        entries.append((axes.stairs(shares, chart.edges, fill=True, linewidth=0.8, **look), name))
    for rank, (name, x) in enumerate(chart.marks):
        if math.isfinite(x):
            entries.append((axes.axvline(x, color="black", linewidth=0.8, linestyle=DASHES[rank % 5]), name))
    axes.set_xlabel(label(chart.x_label))
    axes.set_ylabel("Per cent of the group" if len(chart.groups) > 1 else "Per cent")
    legend(panel, entries)
