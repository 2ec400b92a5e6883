"""Heat maps, whose colours diverge from chance."""

from typing import Any

from mlhet.views.formats.figure.style import PANEL_INCHES, SMALL, label
from mlhet.views.formats.terminal.page import clipped
from mlhet.views.report import HeatMap
from mlhet.views.text import cell_text

_MOST_COLUMNS_IN_A_PANEL = 7
_MOST_NAMES = 50
"""With more rows or columns than this, only every second or third is named."""


def inches(chart: HeatMap) -> tuple[float, float]:
    width = PANEL_INCHES * (1 if len(chart.columns) <= _MOST_COLUMNS_IN_A_PANEL else 2)
    return width, max(3.3, 1.6 + 0.12 * min(len(chart.rows), _MOST_NAMES))


def draw(chart: HeatMap, panel: Any) -> None:
    axes, (low, high) = panel.add_subplot(), chart.limits
    image = axes.imshow(chart.values, cmap="RdBu", vmin=low, vmax=high, aspect="auto", interpolation="none")
    axes.set_facecolor("0.85")  # shows where a cell is undefined
    is_below, is_above = (chart.values < low).any(), (chart.values > high).any()
    arrows = "both" if is_below and is_above else "min" if is_below else "max" if is_above else "neither"
    panel.colorbar(image, shrink=0.8, extend=arrows)
    fit_flat = len(chart.columns) * (max(map(len, chart.columns)) + 1) <= 9 * inches(chart)[0]
    for names, set_ticks, turn in (
        (chart.columns, axes.set_xticks, not fit_flat),
        (chart.rows, axes.set_yticks, False),
    ):
        places = range(0, len(names), -(-len(names) // _MOST_NAMES))
        set_ticks(places, [clipped(names[at], 22) for at in places], rotation=90 * turn)
    axes.set_xlabel(label(chart.column_label))
    axes.set_ylabel(label(chart.row_label))
    if len(chart.columns) <= 2 * _MOST_COLUMNS_IN_A_PANEL + 2 and len(chart.rows) <= _MOST_NAMES:
        for row, values in enumerate(chart.values):
            for column, value in enumerate(values):
                ink = "white" if abs(2 * (value - low) / (high - low or 1) - 1) > 0.6 else "black"
                axes.text(
                    column, row, cell_text(value, 2), ha="center", va="center", color=ink, size=SMALL - 1
                )
