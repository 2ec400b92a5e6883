"""The measures of calibration as tables, the calibration curve, and the spread of the probabilities."""

from collections.abc import Iterator, Sequence

import numpy as np

from mlhet.core.effects.calibration.measures import Calibrated
from mlhet.core.result import Estimate
from mlhet.views.effects.calibration.wording import (
    LABELS,
    caption,
    cell_of,
    digits_of,
    outcome_of,
    weighted_for,
)
from mlhet.views.effects.charts import MOST_CURVES
from mlhet.views.effects.wording import class_names
from mlhet.views.report import Block, Cell, Curves, Histogram, ReportTable, Series

CALIBRATION = ("observed_expected", "intercept", "slope", "brier", "scaled_brier")

_BINS = 40
_IDEALS = {
    "observed_expected": (
        "Observed/expected is ideally 1, and is above 1 where the predicted risks are too low."
    ),
    "intercept": "The intercept is ideally 0.",
    "slope": "The slope is ideally 1, and is below 1 where the predicted risks are too extreme.",
    "brier": "A lower Brier score is better.",
    "scaled_brier": "The scaled Brier score is the share of the error that the model removes.",
    "auc": "AUC: area under the ROC curve.",
    "concordance": "The concordance is Uno's, up to the horizon.",
}


def overview(
    rows: Sequence[Calibrated], heading: str, title: str = "Calibration", keys: Sequence[str] = CALIBRATION
) -> Iterator[Block]:
    """One model down a column, or several in rows; and their curves."""
    if len(rows) == 1:
        row, keys = rows[0], [key for key in keys if getattr(rows[0], key) is not None]
        lines: list[list[Cell]] = [[LABELS[key], cell_of(row, key)] for key in keys]
        opening = f"Performance of {row.score} for {outcome_of(row)}."
        words = _explained(opening, row, keys)
        yield ReportTable("", ["Measure", "Value [95% CI]"], lines, digits_of(row), caption=words)
    else:
        yield side_by_side(rows, heading, ("observed_expected", "slope"))
    yield calibration_chart(rows, title)


def side_by_side(rows: Sequence[Calibrated], heading: str, keys: Sequence[str]) -> ReportTable:
    lines = [[row.name, *(cell_of(row, key) for key in keys)] for row in rows]
    words = _explained("Estimates with 95% confidence intervals.", rows[0], keys)
    return ReportTable("", [heading, *(LABELS[key] for key in keys)], lines, caption=words)


def _explained(opening: str, row: Calibrated, keys: Sequence[str]) -> str:
    return caption(opening, *(_IDEALS.get(key, "") for key in keys), weighted_for(row))


def calibration_chart(rows: Sequence[Calibrated], title: str) -> Curves:
    """One model also gets its tenths of the subjects, and the spread of its probabilities."""
    rows = [row for row in rows if row.risk_groups] or rows
    if len(rows) > MOST_CURVES:
        title, rows = f"{title} of the first {MOST_CURVES}", rows[:MOST_CURVES]
    series, is_single = [], len(rows) == 1
    for row in rows:
        if curve := row.curve:
            name = "Smoothed" if is_single else row.name
            series.append(Series(name, curve.predicted, curve.observed, band=(curve.low, curve.high)))
        if (is_single or not curve) and (groups := row.risk_groups):
            name = "Grouped" if is_single else row.name
            series.append(
                Series(name, groups.predicted, groups.observed, "points", band=(groups.low, groups.high))
            )
    # For a rare outcome the whole picture would otherwise sit in one corner.
    top = _round_end(max((float(np.max([each.x, each.y])) for each in series), default=1))
    return Curves(
        title,
        "Predicted risk",
        "Observed risk",
        [Series("Ideal", [0, top], [0, top], "reference"), *series],
        (0, top),
        (0, top),
        square=True,
        spread=_spread(rows[0], top) if is_single else None,
        caption=_calibration_caption(rows, series),
    )


def _calibration_caption(rows: Sequence[Calibrated], series: Sequence[Series]) -> str:
    row, has_one_outcome = rows[0], len(set(map(outcome_of, rows))) == 1
    return caption(
        f"The observed risk of {outcome_of(row) if has_one_outcome else 'each outcome'} against the predicted"
        + (f", in {row.n:,} rows with {row.n_positive:,} positives." if len(rows) == 1 else "."),
        "Above the diagonal, the predictions are too low.",
        "A curve is a logistic regression on a restricted cubic spline, with a pointwise 95% band. It is "
        "drawn only where both outcomes occur." * any(each.is_curve for each in series),
        "Dots are up to ten groups of subjects in order of risk, with 95% intervals."
        * any(not each.is_curve for each in series),
        "The grey bars show where the predicted risks lie." * (len(rows) == 1),
        weighted_for(row),
    )


def risks_chart(row: Calibrated) -> Histogram:
    """Each class's probabilities, from which a reader sees what a threshold would do."""
    cells = row.cells
    highest = np.quantile(cells.probability, 0.995, weights=cells.count, method="inverted_cdf")
    edges = np.linspace(0, _round_end(float(highest)), _BINS + 1)
    (positive, negative), (cases, controls) = _counts(row, edges), class_names(row)
    return Histogram(
        f"Risks predicted by {row.score}",
        "Predicted risk",
        edges,
        [(f"{cases} ({row.n_positive:,})", positive), (f"{controls} ({row.n_negative:,})", negative)],
        caption=caption(
            f"The predicted risks of those with and without {outcome_of(row)}.",
            "The last bin holds any higher ones too." * bool(row.scores.span[1] > edges[-1]),
            weighted_for(row),
        ),
    )


def risk_groups_table(row: Calibrated) -> Iterator[ReportTable]:
    if groups := row.risk_groups:
        lines: list[list[Cell]] = [
            [str(rank), int(n), predicted, Estimate(*observed)]
            for rank, (predicted, *observed, n) in enumerate(np.transpose(groups).tolist(), 1)
        ]
        yield ReportTable(
            f"Groups in order of {row.score}",
            ["Group", "Outcome known" if row.scores.counts[2] else "Rows", "Mean predicted", "Observed risk"],
            lines,
            digits_of(row),
            caption=caption(
                "The dots of the calibration plot, with 95% intervals.",
                "Rows that were censored before the horizon are not counted." * bool(row.scores.counts[2]),
                weighted_for(row),
            ),
        )


def _round_end(highest: float) -> float:
    return next((end for end in (0.01, 0.02, 0.05, 0.1, 0.2, 0.5) if highest <= end), 1.0)


def _spread(row: Calibrated, top: float) -> tuple[np.ndarray, np.ndarray]:
    edges = np.linspace(0, top, _BINS + 1)
    return edges, np.add(*_counts(row, edges))


def _counts(row: Calibrated, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each class in each bin, as they are weighted."""
    scores, weights = row.scores, row.population.weights

    def of_class(side: int) -> np.ndarray:
        ends = np.concatenate(
            [[0], scores.classes[side].searchsorted(edges[1:-1]), [len(scores.classes[side])]]
        )
        return np.diff(
            ends if weights is None else np.append(0, scores.by_class(weights)[side].cumsum())[ends]
        )

    return of_class(0), of_class(1)
