"""Words that the tables, captions and verdict of calibration share."""

import math

from mlhet.core.effects.calibration.measures import Calibrated
from mlhet.core.result import Estimate
from mlhet.views.effects import glossary
from mlhet.views.effects.wording import with_range
from mlhet.views.report import Cell

LABELS = {
    "observed_risk": "Observed risk",
    "mean_risk": "Mean predicted",
    "observed_expected": "Observed/expected",
    "intercept": "Intercept",
    "slope": "Slope",
    "brier": "Brier score",
    "scaled_brier": "Scaled Brier",
    "auc": "AUC",
    "concordance": "Concordance",
}
"""The measures, by their JSON keys."""

GLOSSARY = glossary.GLOSSARY | {
    "Observed risk": "The share of positives; with a follow-up time, the risk of the event by the horizon.",
    "Mean predicted": "The mean of the model's probabilities, which should equal the observed risk.",
    "Censored": (
        "Those who left follow-up before the horizon, without an event. Those who stayed are weighted up "
        "to make up for them."
    ),
}


def per_cent(risk: float) -> str:
    return f"{100 * risk:.6g}%"


def slope_text(slope: Estimate) -> str:
    """Classes that do not overlap give a slope only one limit."""
    if not math.isnan(slope.value) or math.isnan(slope.low):
        return with_range(slope, 2)
    return f"over {slope.low:.3g}" if slope.high == math.inf else f"under {slope.high:.3g}"


def cell_of(row: Calibrated, key: str) -> Cell:
    is_open = key == "slope" and math.isinf(row.slope.high - row.slope.low)
    return slope_text(row.slope) if is_open else getattr(row, key)


def digits_of(row: Calibrated) -> int:
    """A rare outcome's risks and Brier score need one more."""
    return 4 if row.observed_risk.value < 0.02 else 3


def outcome_of(row: Calibrated) -> str:
    """For a caption, such as "status = dead by months = 60"."""
    study = row.scores.study
    by_when = "" if study.horizon is None else f" by {study.names.time} = {study.horizon:g}"
    return f"{row.label} = {row.positive}{by_when}"


def weighted_for(row: Calibrated) -> str:
    """A sentence for a caption; empty for rows that all count alike."""
    study = row.scores.study
    reasons = {
        "the sampling design": study.sample_weight is not None,
        "censoring": study.censoring is not None,
        "the prevalence in the population": row.population.case_weight != 1,
    }
    given = " and ".join(reason for reason, holds in reasons.items() if holds)
    return f"Subjects are weighted for {given}." if given else ""


def caption(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
