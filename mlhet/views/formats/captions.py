"""What follows a figure's title: the view's caption, or else a plain account of what is drawn."""

from collections.abc import Callable
from typing import Any

from mlhet.views.grouping import FEWEST_IN_A_MARK
from mlhet.views.report import Chart, Curves, Forest, HeatMap, Histogram


def caption_of(chart: Chart) -> str:
    return f"{chart.caption or _ACCOUNTS[type(chart)](chart)} {_grouping(chart)}".strip()


def _curves(chart: Curves) -> str:
    sentences = [f"Vertical axis: {chart.y_label}. Horizontal axis: {chart.x_label}."] * bool(chart.y_label)
    if any(each.band is not None for each in chart.series):
        sentences.append(f"Shading and whiskers: {chart.band_name}.")
    if chart.spread:
        sentences.append("The grey bars show how the subjects are spread.")
    return " ".join(sentences)


def _histogram(chart: Histogram) -> str:
    return f"The distribution of {chart.x_label}" + (" in each group." if len(chart.groups) > 1 else ".")


def _forest(chart: Forest) -> str:
    weights = " A larger square has more weight in the pooled estimate." if len(chart.weights) else ""
    return f"Marks are estimates, and lines their 95% limits.{weights}"


def _heat_map(chart: HeatMap) -> str:
    middle = sum(chart.limits) / 2
    return f"Rows: {chart.row_label}. Columns: {chart.column_label}. Blue is above {middle:g}, and red below."


_ACCOUNTS: dict[type, Callable[[Any], str]] = {
    Curves: _curves,
    Histogram: _histogram,
    Forest: _forest,
    HeatMap: _heat_map,
}


def _grouping(chart: Chart) -> str:
    styles = {each.style for each in getattr(chart, "series", ()) if each.subjects is not None}
    if "points" in styles:
        return (
            f"Each mark is the mean of {FEWEST_IN_A_MARK} or more similar subjects, so none shows a person."
        )
    if styles:
        return (
            f"Curves have at most one point for every {FEWEST_IN_A_MARK} subjects, so no step shows a person."
        )
    return ""
