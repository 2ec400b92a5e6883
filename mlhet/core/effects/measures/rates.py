"""What a classifier gets right at one threshold."""

import math
from dataclasses import dataclass

import numpy as np

from mlhet.core.effects.ordered.ranks import SortedScores
from mlhet.core.effects.ordered.subjects import Subjects, effective_size
from mlhet.core.effects.ordered.tally import products_of
from mlhet.core.result import Estimate
from mlhet.core.stats.influence import correction
from mlhet.core.stats.intervals import wilson
from mlhet.core.stats.scales import d_of_accuracy


@dataclass(frozen=True, eq=False, kw_only=True)
class Rates:
    sensitivity: Estimate
    specificity: Estimate
    balanced_accuracy: Estimate
    accuracy: Estimate
    d_ml2_balanced: Estimate
    d_ml2_total: Estimate
    ppv: Estimate | None
    """The predictive values at the given prevalence; None without one."""
    npv: Estimate | None


def split_at(scores: SortedScores, threshold: float, signed: bool) -> tuple[int, int]:
    """How many positives are missed, and how many negatives are right: both are the lowest of their class.

    A score at the threshold is positive. At 0 with −1/+1 labels it is wrong for both classes, as in
    MLeffectsize.m.
    """
    missed = scores.positive.searchsorted(threshold, "right" if signed and threshold == 0 else "left")
    return int(missed), int(scores.negative.searchsorted(threshold))


def rates_at(scores: SortedScores, threshold: float, signed: bool, prevalence: float | None) -> Rates:
    missed, rejected = split_at(scores, threshold, signed)
    found, subjects = len(scores.positive) - missed, scores.subjects
    if subjects is None:
        return _independent_rates(scores, found, rejected, prevalence)
    return _subject_rates(subjects, found, rejected, subjects.tally.products(missed, rejected), prevalence)


def rates_of_hits(scores: SortedScores, hits: list[np.ndarray], prevalence: float | None) -> Rates:
    """The rates from how often (0 to 1) each positive and each negative score was classed rightly."""
    found, cleared, subjects = float(hits[0].sum()), float(hits[1].sum()), scores.subjects
    if subjects is None:
        return _independent_rates(scores, found, cleared, prevalence)
    products = products_of(np.column_stack([*subjects.totals(*hits), *subjects.rows]))
    return _subject_rates(subjects, found, cleared, products, prevalence)


def _independent_rates(scores: SortedScores, found: float, cleared: float, prevalence: float | None) -> Rates:
    m, n = len(scores.positive), len(scores.negative)
    counts = ((found, m), (cleared, n), (found + cleared, m + n))
    sensitivity, specificity, accuracy = (wilson(right / max(rows, 1), rows) for right, rows in counts)
    return _combined(sensitivity, specificity, accuracy, 0.0, prevalence)


def _subject_rates(
    subjects: Subjects, found: float, cleared: float, products: np.ndarray, prevalence: float | None
) -> Rates:
    """Wilson's intervals at the effective sizes (Rao & Scott 1992), from the counts' `products`."""

    def proportion(classes: tuple[int, int], units: int) -> tuple[Estimate, np.ndarray, float]:
        """Also the weights that turn a subject's counts into its residual, and the residuals' squares."""
        right, rows = np.array([*classes, 0, 0]), np.array([0, 0, *classes])
        total = classes[0] * len(subjects.positive) + classes[1] * len(subjects.negative)
        if total == 0:
            return Estimate(math.nan), rows, 0.0
        p = (classes[0] * found + classes[1] * cleared) / total
        residual, squared_rows = right - p * rows, float(rows @ products @ rows)
        squares = float(residual @ products @ residual)
        if squares < 1e-14 * squared_rows:  # rounding error, where every subject has the same share
            squares = 0.0
        design_effect = squares * correction(units) / (total * p * (1 - p)) if 0 < p < 1 else math.nan
        return wilson(p, effective_size(total, squared_rows, design_effect)), residual, squares

    sensitivity, first, first_squares = proportion((1, 0), subjects.per_class[0])
    specificity, second, second_squares = proportion((0, 1), subjects.per_class[1])
    accuracy, *_ = proportion((1, 1), subjects.count)
    spread = math.sqrt(first_squares * second_squares)
    correlation = float(first @ products @ second) / spread if spread > 0 else 0.0
    return _combined(sensitivity, specificity, accuracy, correlation, prevalence)


def _combined(
    sensitivity: Estimate,
    specificity: Estimate,
    accuracy: Estimate,
    correlation: float,
    prevalence: float | None,
) -> Rates:
    def reach(first: float, second: float) -> float:  # MOVER (Zou & Donner 2008)
        return math.sqrt(abs(first**2 + second**2 + 2 * correlation * first * second)) / 2

    mean = (sensitivity.value + specificity.value) / 2
    balanced = Estimate(
        mean,
        mean - reach(sensitivity.value - sensitivity.low, specificity.value - specificity.low),
        mean + reach(sensitivity.high - sensitivity.value, specificity.high - specificity.value),
    )
    return Rates(
        sensitivity=sensitivity,
        specificity=specificity,
        balanced_accuracy=balanced,
        accuracy=accuracy,
        d_ml2_balanced=balanced.through(d_of_accuracy),
        d_ml2_total=accuracy.through(d_of_accuracy),
        ppv=None if prevalence is None else _predictive(sensitivity, specificity, correlation, prevalence),
        npv=None
        if prevalence is None
        else _predictive(specificity, sensitivity, correlation, 1 - prevalence),
    )


def _predictive(own: Estimate, other: Estimate, correlation: float, share: float) -> Estimate:
    """The chance that a call is right, by Bayes' rule from the likelihood ratio own / (1 − other)."""
    wrong = Estimate(1 - other.value, 1 - other.high, 1 - other.low)

    def posterior(true_calls: float, false_calls: float) -> float:
        calls = share * true_calls + (1 - share) * false_calls
        return share * true_calls / calls if calls > 0 else math.nan

    return Estimate(
        posterior(own.value, wrong.value),
        posterior(_least_ratio(own, wrong, -correlation), 1),
        posterior(1, _least_ratio(wrong, own, -correlation)),
    )


def _least_ratio(top: Estimate, bottom: Estimate, correlation: float) -> float:
    """The lower limit of a ratio from its parts' limits (MOVER-R, Newcombe 2016)."""
    if top.low == 0:
        return 0.0
    a = bottom.high * (2 * bottom.value - bottom.high)
    b = top.value * bottom.value - correlation * (top.value - top.low) * (bottom.high - bottom.value)
    c = top.low * (2 * top.value - top.low)
    return c / (b + math.sqrt(abs(b * b - a * c)))
