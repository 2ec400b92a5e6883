"""The decision curve, and the net benefit at a few round thresholds."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from mlhet.core.effects.calibration.decisions import DecisionCurve, Span
from mlhet.core.effects.calibration.measures import Calibrated
from mlhet.core.result import Estimate
from mlhet.views.effects.calibration.wording import caption, outcome_of, per_cent, weighted_for
from mlhet.views.effects.charts import MOST_CURVES
from mlhet.views.report import Block, Cell, Curves, ReportTable, Series

_ROUND = (0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7)
_MOST_LISTED = 7
_MOST_IN_A_TABLE = 2
"""The most models that fit in 80 columns, each with its interval."""
_MEANING = (
    "Net benefit = (true positives − false positives × the odds of the threshold) / the number of subjects."
)


def decisions(rows: Sequence[Calibrated]) -> Iterator[Block]:
    """Models of the same subjects share a chart. Other files, classes and groups get their own."""
    samples: dict[tuple[str, str, str | None], list[Calibrated]] = {}
    for row in (row for row in rows if row.scores.size):
        samples.setdefault((row.source, row.positive, row.group), []).append(row)
    is_by_class = len({positive for _, positive, _ in samples}) > 1
    has_files = len({source for source, _, _ in samples}) > 1
    for (source, positive, group), among in list(samples.items())[:MOST_CURVES]:
        whose = ", ".join(filter(None, [source * has_files, positive * is_by_class, group]))
        suffix, among = f": {whose}" if whose else "", among[:MOST_CURVES]
        span = among[0].thresholds or (0.0, max(map(_last_worth_showing, among)))
        for first in range(0, len(among), _MOST_IN_A_TABLE):
            yield _table(among[first : first + _MOST_IN_A_TABLE], span, f"Net benefit{suffix}")
        yield _chart(among, span, f"Decision curve{suffix}")


def _table(rows: Sequence[Calibrated], span: Span, title: str) -> ReportTable:
    curves = [row.net_benefit for row in rows]
    shared = [t for t in curves[0].threshold.tolist() if all(t in curve.threshold for curve in curves)]
    lines: list[list[Cell]] = []
    for threshold in _listed(shared, span, is_given=rows[0].thresholds is not None):
        points = [_at(curve, threshold) for curve in curves]
        estimates = [Estimate(point.model, point.low, point.high) for point in points]  # type: ignore[arg-type]
        lines.append([per_cent(threshold), *estimates, float(points[0].treat_all)])
    top = max(float(curve.model.max()) for curve in curves)
    return ReportTable(
        title,
        ["Treat from", *(row.score for row in rows), "Treat all"],
        lines,
        digits=4 if top < 0.05 else 3,
        caption=caption(
            _MEANING,
            "Treating no one has a net benefit of 0. In brackets are 95% intervals.",
            weighted_for(rows[0]),
        ),
    )


def _at(curve: DecisionCurve, threshold: float) -> DecisionCurve:
    return DecisionCurve(*(line[curve.threshold == threshold].item() for line in curve))


def _listed(thresholds: Sequence[float], span: Span, is_given: bool) -> list[float]:
    """Round values; or in a range that was given, its ends and even steps between."""
    if not is_given:
        return [t for t in _ROUND if t <= span[1] and t in thresholds][-_MOST_LISTED:]
    steps = (size * 10.0**power for power in range(-8, 0) for size in (1, 2, 5))
    step = next(step for step in steps if (span[1] - span[0]) / step <= _MOST_LISTED - 1)
    inner = [t for t in thresholds[1:-1] if math.isclose(t / step, round(t / step))]
    return list(dict.fromkeys([thresholds[0], *inner, thresholds[-1]]))


def _chart(rows: Sequence[Calibrated], span: Span, title: str) -> Curves:
    series = [Series("Treat none", span, [0, 0], "reference")]
    for row in rows:
        curve = DecisionCurve(*(line[row.net_benefit.threshold <= span[1]] for line in row.net_benefit))
        if row is rows[0]:
            series.append(Series("Treat all", curve.threshold, curve.treat_all, "reference"))
        # Above its highest predicted risk a model treats no one, so its line ends there, at 0.
        end = max(int(curve.threshold.searchsorted(row.scores.span[1], "right")) + 1, 2)
        curve = DecisionCurve(*(line[:end] for line in curve))
        series.append(Series(row.score, curve.threshold, curve.model, band=(curve.low, curve.high)))
    top = 1.05 * (max(float(np.max(each.band[1] if each.band else each.y)) for each in series) or 1e-3)
    return Curves(
        title,
        "Threshold risk",
        "Net benefit",
        series,
        span,
        (-top / 4, top),
        caption=caption(
            f"The net benefit of acting on those whose predicted risk of {outcome_of(rows[0])} reaches each "
            "threshold, with a pointwise 95% band, beside that of acting on everyone and on no one.",
            *(
                f"{row.score} is a yes-or-no test, so it treats the same subjects at every threshold."
                for row in rows
                if row.is_test
            ),
            _MEANING,
            "A model is shown to be of use where its band lies above both other lines.",
            weighted_for(rows[0]),
        ),
    )


def _last_worth_showing(row: Calibrated) -> float:
    """A round threshold beyond which no policy is shown to do much good."""
    curve = row.net_benefit
    best = np.maximum(curve.low, curve.treat_all)
    last = curve.threshold[best > best.max() / 50].max(initial=curve.threshold[0])
    return next(end for end in (0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1.0) if last < end)
