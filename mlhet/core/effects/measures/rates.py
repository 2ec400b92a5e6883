"""What a classifier gets right at one threshold."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from operator import mul

import numpy as np

from mlhet.core.effects.ordered.ranks import SortedScores
from mlhet.core.effects.ordered.subjects import Subjects, effective_size
from mlhet.core.effects.ordered.tally import products_of
from mlhet.core.result import Estimate
from mlhet.core.stats.influence import Statistic, correction
from mlhet.core.stats.intervals import wilson, wilson_with_error
from mlhet.core.stats.scales import d_of_accuracy


@dataclass(frozen=True, eq=False, kw_only=True)
class Rates:
    sensitivity: Estimate
    specificity: Estimate
    balanced_accuracy: Estimate
    accuracy: Estimate
    d_ml2_balanced: Estimate
    d_ml2_total: Estimate
    ppv: Estimate
    """The predictive values are at the given prevalence, or else at the sample's own."""
    npv: Estimate


def split_at(scores: SortedScores, threshold: float, signed: bool) -> tuple[int, int]:
    """How many positives are missed, and how many negatives are right: both are the lowest of their class.

    A score at the threshold is positive. At 0 with −1/+1 labels it is wrong for both classes, as in
    MLeffectsize.m.
    """
    missed = scores.positive.searchsorted(threshold, "right" if signed and threshold == 0 else "left")
    return int(missed), int(scores.negative.searchsorted(threshold))


_SHARES = {
    "sensitivity": ((1, 0, 0, 0), (0, 0, 1, 0)),
    "specificity": ((0, 1, 0, 0), (0, 0, 0, 1)),
    "accuracy": ((1, 1, 0, 0), (0, 0, 1, 1)),
    "ppv": ((1, 0, 0, 0), (1, -1, 0, 1)),
    "npv": ((0, 1, 0, 0), (-1, 1, 1, 0)),
}
"""Each rate's numerator and denominator, in terms of: true positives, true negatives, positives, negatives.
"""

_CELLS = np.array([[(1, 0, 1, 0), (0, 0, 1, 0)], [(0, 0, 0, 1), (0, 1, 0, 1)]])
"""What one row adds to those four counts, by its true class and then its predicted class, positive first."""


def rates_at(scores: SortedScores, threshold: float, signed: bool, prevalence: float | None) -> Rates:
    if scores.weights is not None:
        return _weighted_rates(scores, hits_at(scores, threshold, signed), prevalence)
    missed, rejected = split_at(scores, threshold, signed)
    found, subjects = len(scores.positive) - missed, scores.subjects
    if subjects is None:
        return _independent_rates(scores, found, rejected, prevalence)
    return _subject_rates(subjects, found, rejected, subjects.tally.products(missed, rejected), prevalence)


def hits_at(scores: SortedScores, threshold: float, signed: bool) -> list[np.ndarray]:
    """1 for each positive and each negative score that is classed rightly, else 0."""
    missed, rejected = split_at(scores, threshold, signed)
    found, cleared = (np.zeros(len(side)) for side in scores.classes)
    found[missed:] = cleared[:rejected] = 1
    return [found, cleared]


def rates_of_hits(scores: SortedScores, hits: list[np.ndarray], prevalence: float | None) -> Rates:
    """The rates from how often (0 to 1) each positive and each negative score was classed rightly."""
    if scores.weights is not None:
        return _weighted_rates(scores, hits, prevalence)
    found, cleared, subjects = float(hits[0].sum()), float(hits[1].sum()), scores.subjects
    if subjects is None:
        return _independent_rates(scores, found, cleared, prevalence)
    products = products_of(np.column_stack([*subjects.totals(*hits), *subjects.rows]))
    return _subject_rates(subjects, found, cleared, products, prevalence)


def rate_statistics(
    scores: SortedScores, hits: list[np.ndarray], prevalence: float | None
) -> dict[str, Statistic]:
    """The rates with their influences, by their names."""
    rates = {key: _share(scores, hits, key)[0] for key in _SHARES}
    if prevalence is not None:
        found, cleared = rates["sensitivity"] * prevalence, rates["specificity"] * (1 - prevalence)
        rates["ppv"] = found / (found + (1 - prevalence) - cleared)
        rates["npv"] = cleared / (cleared + prevalence - found)
    return rates


def _share(scores: SortedScores, hits: list[np.ndarray], key: str) -> tuple[Statistic, np.ndarray]:
    """One of `_SHARES`, and each row's weight in its denominator."""
    right, among = (
        np.concatenate([of[0] * hits[0] + of[2], of[1] * hits[1] + of[3], np.zeros(len(scores.lost))])
        for of in _SHARES[key]
    )
    if (weights := scores.study.weights) is not None:
        right, among = right * weights, among * weights
    total = float(among.sum()) or math.nan
    value = float(right.sum()) / total
    return scores.study.corrected(Statistic(value, (right - value * among) / total)), among


def _weighted_rates(scores: SortedScores, hits: list[np.ndarray], prevalence: float | None) -> Rates:
    units, shares, influences = scores.study.units, {}, {}
    heaviness = _weight_of_one_more(scores, hits)
    for key, parts in _SHARES.items():
        share, among = _share(scores, hits, key)
        is_right, counts = (_CELLS @ part == 1 for part in parts)
        total = float(among.sum()) / units.design_effect(share.influence, among) or math.nan
        down, up = (total / np.fmax.reduce(heaviness[cells]) for cells in (counts & ~is_right, is_right))
        df = max(units.worth(among) - 1, 1)
        shares[key] = wilson_with_error(share.value, units.error(share.influence), (down, up), df)
        influences[key] = share.influence
    both = np.array([influences["sensitivity"], influences["specificity"]])
    (first, shared), (_, second) = units.covariance(both)
    return _combined(shares, shared / math.sqrt(first * second) if first * second > 0 else 0.0, prevalence)


def _weight_of_one_more(scores: SortedScores, hits: list[np.ndarray]) -> np.ndarray:
    """What another row would weigh in each of the `_CELLS`: the typical weight there, with one guessed row.

    The sample may hold nobody from a cell whose weights are large, as when few negative tests are verified.
    So the guess assumes that the weights of a class's two cells are in the same ratio as in the other class.
    It is never below the class's typical weight.
    """
    weights, squares = np.empty((2, 2, 2))
    for side, (own, squared) in enumerate(zip(scores.weights or (), scores.squared_weights, strict=True)):
        calls = np.array([hits[side], 1 - hits[side]])[:: -1 if side else 1]
        weights[side], squares[side] = calls @ own, calls @ squared
    seen = squares / np.where(weights > 0, weights, np.nan)
    guess = np.minimum(seen[:, ::-1] * seen[::-1] / seen[::-1, ::-1], np.fmax.reduce(seen, axis=None))
    guess = np.fmax(guess, np.array(scores.typical_weights)[:, None])
    guess[np.isnan(guess)] = np.fmax.reduce(seen, axis=None)  # a group with one class
    return (squares + guess**2) / (weights + guess)


def _independent_rates(scores: SortedScores, found: float, cleared: float, prevalence: float | None) -> Rates:
    counts = found, cleared, len(scores.positive), len(scores.negative)
    shares = {}
    for key, parts in _SHARES.items():
        right, rows = (sum(map(mul, part, counts)) for part in parts)
        shares[key] = wilson(min(right / rows, 1.0), rows) if rows > 1e-9 else Estimate(math.nan)
    return _combined(shares, 0.0, prevalence)


def _subject_rates(
    subjects: Subjects, found: float, cleared: float, products: np.ndarray, prevalence: float | None
) -> Rates:
    """Wilson's intervals at the effective sizes (Rao & Scott 1992), from the counts' `products`."""
    counts = np.array([found, cleared, len(subjects.positive), len(subjects.negative)])
    of_one_class = dict(zip(("sensitivity", "specificity"), subjects.per_class, strict=True))

    def proportion(key: str) -> tuple[Estimate, np.ndarray, float]:
        """One rate; the weights that turn a subject's counts into its residual; and the
        residuals' squares.
        """
        right, rows = map(np.array, _SHARES[key])
        total = float(rows @ counts)
        if total < 1e-9:
            return Estimate(math.nan), rows, 0.0
        p = min(float(right @ counts) / total, 1.0)
        residual, squared_rows = right - p * rows, float(rows @ products @ rows)
        squares = float(residual @ products @ residual)
        if squares < 1e-14 * squared_rows:  # rounding error, where every subject has the same share
            squares = 0.0
        units = of_one_class.get(key, subjects.count)
        design_effect = squares * correction(units) / (total * p * (1 - p)) if 0 < p < 1 else math.nan
        return wilson(p, effective_size(total, squared_rows, design_effect)), residual, squares

    shares = {key: proportion(key) for key in _SHARES}
    (_, first, first_squares), (_, second, second_squares) = shares["sensitivity"], shares["specificity"]
    spread = math.sqrt(first_squares * second_squares)
    correlation = float(first @ products @ second) / spread if spread > 0 else 0.0
    return _combined({key: share for key, (share, *_) in shares.items()}, correlation, prevalence)


def _combined(shares: Mapping[str, Estimate], correlation: float, prevalence: float | None) -> Rates:
    """`correlation` is that of the sensitivity with the specificity."""
    sensitivity, specificity, accuracy, ppv, npv = (shares[key] for key in _SHARES)
    if prevalence is not None:
        ppv = _predictive(sensitivity, specificity, correlation, prevalence)
        npv = _predictive(specificity, sensitivity, correlation, 1 - prevalence)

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
        ppv=ppv,
        npv=npv,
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
