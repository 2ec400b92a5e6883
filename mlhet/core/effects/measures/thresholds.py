"""Where the threshold goes: by convention, by a rule fitted to the data, or a step at a time."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from mlhet.core.effects.measures.rates import Rates, rates_of_hits, split_at
from mlhet.core.effects.options import Measuring
from mlhet.core.effects.ordered.ranks import SortedScores, count_below, finite_part
from mlhet.core.work import Work

Origin = Literal["given", "conventional", "prevalence", "midpoint", "youden", "sensitivity", "specificity"]
Rule = Callable[[SortedScores], float]

FOLDS = 10


@dataclass(frozen=True)
class Threshold:
    value: float
    origin: Origin
    rejected: float | None = None
    """The conventional 0 or 0.5, where it lies among the scores but not between the class means."""


def choose_threshold(scores: SortedScores, signed: bool, settings: Measuring) -> Threshold:
    if fitted := fitted_rule(settings):
        return Threshold(fitted[1](scores), fitted[0])
    if settings.threshold is not None:
        return Threshold(float(settings.threshold), "given")
    lowest, highest = scores.span
    if signed and lowest < 0 < highest:
        return Threshold(0.0, "conventional")
    conventional = usual_threshold(scores)
    low, high = sorted(_finite_mean(scores, side) for side in (0, 1))
    if low <= conventional <= high:
        return Threshold(conventional, "conventional")
    rejected = conventional if lowest < conventional <= highest else None
    if scores.could_be_probabilities and _parts_the_classes(scores, risk := _rounded(scores.prevalence)):
        return Threshold(risk, "prevalence", rejected)
    return Threshold(low if low == high and math.isfinite(low) else midpoint(low, high), "midpoint", rejected)


def _rounded(share: float) -> float:
    """To two significant figures: 0.0123 becomes 0.012. Near 1 it is the rest that is rounded: 0.9877 to
    0.988.
    """
    return float(f"{share:.2g}") if share < 0.9 else round(1 - float(f"{1 - share:.2g}"), 15)


def _parts_the_classes(scores: SortedScores, threshold: float) -> bool:
    """Whether the threshold gives a sensitivity and a specificity of at least 10% each.

    It may not for scores from 0 to 1 that are not risks, and lie nearly all on one side of the prevalence.
    """
    missed, cleared = map(scores.weight_of_lowest, (0, 1), split_at(scores, threshold, signed=False))
    return missed <= 0.9 * scores.totals[0] and cleared >= 0.1 * scores.totals[1]


def usual_threshold(scores: SortedScores) -> float:
    lowest, highest = scores.span
    return 0.5 if lowest >= 0 and highest <= 1 else 0.0


def fitted_rule(settings: Measuring) -> tuple[Origin, Rule] | None:
    if settings.threshold == "youden":
        return "youden", _youden
    if settings.sensitivity is not None:
        return "sensitivity", partial(_for_sensitivity, settings.sensitivity)
    if settings.specificity is not None:
        return "specificity", partial(_for_specificity, settings.specificity)
    return None


def cross_validate(
    scores: SortedScores, rule: Rule, signed: bool, settings: Measuring, work: Work
) -> Rates | None:
    """The rates when each subject is judged at a threshold that `rule` chose without them.

    Ten folds, stratified by class, and repeated for small samples so that the split matters little.
    """
    if min(scores.units) < 2:
        return None
    random = np.random.default_rng(settings.seed)
    repeats = min(max(20_000 // sum(scores.counts[:2]), 1), 10)
    hits = [np.zeros(len(side)) for side in scores.classes]
    for _ in range(repeats):
        for held in _held_out(scores, random):
            work.check()
            missed, rejected = split_at(scores, rule(scores.scaled([1 - side for side in held])), signed)
            hits[0][missed:] += held[0][missed:]
            hits[1][:rejected] += held[1][:rejected]
    return rates_of_hits(scores, [side / repeats for side in hits], settings.prevalence)


def _held_out(scores: SortedScores, random: np.random.Generator) -> Iterator[Sequence[np.ndarray]]:
    """For each fold, the share of each positive and each negative row that it holds."""
    if scores.weighting and scores.subjects is None and (count := scores.study.count) is not None:
        dealt = random.multinomial(count.astype(np.int64), [1 / FOLDS] * FOLDS)
        return map(scores.by_class, dealt.T / count)
    folds = _folds(scores, random)
    return ([(side == fold).view(np.int8) for side in folds] for fold in range(FOLDS))


def _folds(scores: SortedScores, random: np.random.Generator) -> list[np.ndarray]:
    """A fold for each score. Dealing in turn leaves both classes in every training set."""
    if scores.subjects is None:
        dealt = (np.arange(scores.size) % FOLDS).astype(np.int8)
        return [random.permutation(side) for side in np.split(dealt, [len(scores.positive)])]
    subjects = scores.subjects
    kind = np.sign(subjects.rows[1]) - np.sign(subjects.rows[0])  # positive only, both, negative only
    folds = np.empty(subjects.count, dtype=np.int8)
    folds[np.argsort(kind + random.random(subjects.count))] = np.arange(subjects.count) % FOLDS
    return [folds[subjects.positive], folds[subjects.negative]]


def _youden(scores: SortedScores) -> float:
    """The threshold of greatest sensitivity + specificity; among equals, the one where the two
    are closest.
    """
    m, n = scores.totals
    # Plain data stay in whole numbers, so that equal sums compare equal. Of tied scores the first has the
    # true count.
    sensitivity = (m - scores.weight_of_lowest(0, np.arange(len(scores.positive)))) * n
    specificity = scores.weight_of_lowest(1, count_below(scores.positive, scores.negative)[0]) * m
    total = sensitivity + specificity
    best = np.flatnonzero(total >= total.max() * (1 if scores.weights is None else 1 - 1e-12))
    return _just_below(scores, scores.positive[best[np.argmin(abs(sensitivity[best] - specificity[best]))]])


def _for_sensitivity(wanted: float, scores: SortedScores) -> float:
    return _just_below(scores, scores.positive[-_at_least(wanted, scores, 0)])


def _for_specificity(wanted: float, scores: SortedScores) -> float:
    last = scores.negative[_at_least(wanted, scores, 1) - 1]
    above = [side[at] for side in scores.classes if (at := side.searchsorted(last, "right")) < len(side)]
    return midpoint(float(last), float(min(above, default=math.inf)))


def _at_least(share: float, scores: SortedScores, side: int) -> int:
    """How many of the highest positives (side 0), or of the lowest negatives, make up this share."""
    if scores.weights is None:
        return max(math.ceil(share * scores.totals[side] * (1 - 1e-14)), 1)
    running = np.cumsum(scores.weights[side][:: 1 if side else -1])
    return int(running.searchsorted(share * running[-1] * (1 - 1e-12))) + 1


def _just_below(scores: SortedScores, first: float) -> float:
    below = [side[at - 1] for side in scores.classes if (at := side.searchsorted(first)) > 0]
    return midpoint(float(max(below, default=-math.inf)), float(first))


def midpoint(low: float, high: float) -> float:
    """A threshold that parts two scores: halfway, as in pROC, or beyond the one that is finite."""
    if math.isinf(low) and math.isinf(high):
        return 0.0
    if math.isinf(low):
        return high - max(abs(high) / 10, 1e-3)
    if math.isinf(high):
        return low + max(abs(low) / 10, 1e-3)
    middle = low / 2 + high / 2
    return middle if middle > low else high


def _finite_mean(scores: SortedScores, side: int) -> float:
    values = scores.classes[side]
    finite = finite_part(values)
    if len(finite) == 0 or finite[0] == finite[-1]:
        return float(finite[0] if len(finite) else values[len(values) // 2])
    if scores.weights is not None:
        weights = scores.weights[side][np.isfinite(values)]
        return float(finite @ (weights / weights.sum()))
    with np.errstate(over="ignore", invalid="ignore"):
        mean = float(finite.mean())
    return mean if math.isfinite(mean) else float((finite / len(finite)).sum())


def step(knots: np.ndarray, threshold: float, steps: int) -> float:
    """A short decimal that has `steps` more of the sorted, distinct `knots` below it than `threshold` has."""
    now = int(knots.searchsorted(threshold))
    position = min(max(now + steps, 0), len(knots))
    if position == now:
        return threshold
    gap = float(knots[-1] / 10 - knots[0] / 10) or 1.0
    low = float(knots[position - 1]) if position > 0 else float(knots[0]) - gap
    high = float(knots[position]) if position < len(knots) else float(knots[-1]) + gap
    middle = midpoint(low, high)
    short = (float(f"{middle:.{digits}e}") for digits in range(17))
    return 0.0 if low < 0 < high else next((value for value in short if low < value < high), middle)
