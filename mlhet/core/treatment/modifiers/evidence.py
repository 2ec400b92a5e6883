"""One statistic from the scores of many terms: their Bayes factors, averaged over the prior."""

import math

import numpy as np

from mlhet.core.stats.distributions import chi_squared_tail
from mlhet.core.treatment.modifiers.nulls import Scores
from mlhet.core.treatment.modifiers.resampling import Effort, Tested, sequential_p
from mlhet.core.work import Work

SIGNAL = 4.0
"""The prior variance of a real term's score. Its Bayes factor is then √0.2·exp(0.4·score²)."""
_RATE = SIGNAL / (1 + SIGNAL) / 2


def log_factors(squares: np.ndarray, contrasts: int) -> np.ndarray:
    """The logarithm of each term's Bayes factor."""
    return _RATE * squares - contrasts / 2 * math.log1p(SIGNAL)


def log_mean(logs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """log Σ weight × exp(log) over the last axis, without overflow."""
    top = logs.max(axis=-1, keepdims=True)
    # The floor keeps clear of subnormal numbers, which are slow.
    return top[..., 0] + np.log(np.exp(np.maximum(logs - top, -60)) @ weights.astype(logs.dtype))


def term_chances(squares: np.ndarray, prior: np.ndarray, contrasts: int) -> np.ndarray:
    """For each term of the last axis, the posterior chance that it is the effect, from even odds of any
    effect.
    """
    logs = log_factors(squares.astype(float), contrasts)
    top = np.maximum(logs.max(axis=-1, keepdims=True), 0)
    odds = prior * np.exp(np.maximum(logs - top, -40))
    return odds / (odds.sum(axis=-1, keepdims=True) + np.exp(-top))


def upper_bound(statistic: float, terms: int, contrasts: int) -> float:
    """An upper bound on p. An average is at most its largest term, to which Bonferroni's bound applies."""
    return terms * chi_squared_tail((statistic + contrasts / 2 * math.log1p(SIGNAL)) / _RATE, contrasts)


def judged(squares: Scores, prior: np.ndarray, contrasts: int, effort: Effort, work: Work) -> Tested:
    def evidence(values: np.ndarray) -> np.ndarray:
        return log_mean(log_factors(values, contrasts), prior)

    statistic = float(evidence(squares.observed))
    bound = upper_bound(statistic, len(prior), contrasts)
    return sequential_p(statistic, lambda batch: evidence(squares.null(batch)), bound, effort, work)
