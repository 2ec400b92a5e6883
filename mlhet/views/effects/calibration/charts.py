"""The measures of calibration as tables, the calibration curve and the decision curve."""

from collections.abc import Iterator, Sequence

import numpy as np

from mlhet.core.effects.calibration.decisions import DecisionCurve, decision_curve
from mlhet.core.effects.calibration.measures import Calibrated
from mlhet.core.stats.intervals import wilson_limits
from mlhet.views.effects.charts import DIAGONAL, MOST_CURVES
from mlhet.views.report import Block, Cell, Curves, ReportTable, Series

LABELS = {
    "observed_expected": "Observed/expected",
    "intercept": "Intercept",
    "slope": "Slope",
    "brier": "Brier score",
    "scaled_brier": "Scaled Brier",
}
"""The measures, by their JSON keys."""


def overview(rows: Sequence[Calibrated], heading: str, title: str = "Calibration") -> Iterator[Block]:
    """One model down a column, or several in rows; and their curves."""
    if len(rows) == 1:
        lines: list[list[Cell]] = [[label, getattr(rows[0], key)] for key, label in LABELS.items()]
        yield ReportTable("", ["Measure", "Value [95% CI]"], lines)
    else:
        yield side_by_side(rows, heading, ("observed_expected", "slope"))
    yield calibration_chart(rows, title)


def side_by_side(rows: Sequence[Calibrated], heading: str, keys: Sequence[str]) -> ReportTable:
    lines = [[row.name, *(getattr(row, key) for key in keys)] for row in rows]
    return ReportTable("", [heading, *(LABELS[key] for key in keys)], lines)


def calibration_chart(rows: Sequence[Calibrated], title: str) -> Curves:
    """One model gets its band, its tenths of the subjects, and the spread of its probabilities."""
    if len(rows) > MOST_CURVES:
        title, rows = f"{title} of the first {MOST_CURVES}", rows[:MOST_CURVES]
    series, is_single = [DIAGONAL], len(rows) == 1
    for row in rows:
        if curve := row.curve:
            band = (curve.low, curve.high) if is_single else None
            series.append(
                Series("smoothed" if is_single else row.name, curve.predicted, curve.observed, band=band)
            )
        if is_single or not curve:
            series.append(_tenths(row, "groups of subjects" if is_single else row.name))
    # For a rare outcome the whole picture would otherwise sit in one corner.
    highest = max(float(np.max([each.x, each.y])) for each in series[1:])
    top = next(end for end in (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0) if highest <= end)
    series[0] = Series("", [0, top], [0, top], "reference")
    edges = np.linspace(0, top, 41)
    counts = sum(
        np.diff(side.searchsorted(edges[1:-1]), prepend=0, append=len(side))
        for side in rows[0].scores.classes
    )
    spread = (edges, np.asarray(counts)) if is_single else None
    return Curves(title, "Predicted", "Observed", series, (0, top), (0, top), square=True, spread=spread)


def _tenths(row: Calibrated, name: str) -> Series:
    """Up to ten groups of at least twenty rows. Equal probabilities stay together."""
    cells = row.cells
    count = min(max(row.scores.size // 20, 2), 10)
    cuts = np.quantile(
        cells.probability, np.arange(1, count) / count, weights=cells.rows, method="inverted_cdf"
    )
    group = np.unique(cuts.searchsorted(cells.probability), return_inverse=True)[1]
    rows = np.bincount(group, cells.rows)
    predicted, observed = (
        np.bincount(group, cells.rows * each) / rows for each in (cells.probability, cells.outcome)
    )
    band = None if cells.subjects else wilson_limits(observed, rows)
    return Series(name, predicted, observed, "points", band=band)


def decisions(rows: Sequence[Calibrated], prevalence: float | None) -> Iterator[Block]:
    rows = rows[:MOST_CURVES]
    curves = [decision_curve(row.scores, prevalence) for row in rows]
    # Two files have their own shares of positives, and so their own benefit of treating everyone.
    everyone = {row.source: curve for row, curve in zip(rows, curves, strict=True)}
    treat_all = {
        "Treat all" + f" ({source})" * (len(everyone) > 1): curve for source, curve in everyone.items()
    }
    lines = {
        **{row.name: (curve.threshold, curve.model) for row, curve in zip(rows, curves, strict=True)},
        **{name: (curve.threshold, curve.treat_all) for name, curve in treat_all.items()},
    }
    reach = max(map(_last_useful, curves))
    listed = [t for t in (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7) if t <= reach][-7:]
    listed = [t for t in listed if all(t in curve.threshold for curve in curves)]
    yield ReportTable(
        "Net benefit",
        ["Treat from", *lines],
        [[f"{100 * t:g}%", *(float(y[x == t][0]) for x, y in lines.values())] for t in listed],
    )
    top = max(max(float(y.max()) for _, y in lines.values()), 1e-3) * 1.05
    series = [Series("Treat none", [0, reach], [0, 0], "reference")]
    for name, (x, y) in lines.items():
        # Treating everyone does unbounded harm at high thresholds, so the picture stops a little below 0.
        shown = (x <= reach) & (np.cumsum(y < -top / 4) <= 1)
        series.append(Series(name, x[shown], y[shown].clip(min=-top / 4)))
    yield Curves(
        "Decision curve", "Threshold probability", "Net benefit", series, (0, reach), (-top / 4, top)
    )


def _last_useful(curve: DecisionCurve) -> float:
    """A round threshold beyond which neither the model nor treating everyone does any good."""
    best = np.maximum(curve.model, curve.treat_all)
    last = curve.threshold[best > best.max() / 100].max(initial=0)
    return next(end for end in (0.05, 0.1, 0.2, 0.5, 1.0) if last < end)
