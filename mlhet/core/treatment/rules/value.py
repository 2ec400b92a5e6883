"""What a rule is worth: the mean outcome under it, of patients that it was not fitted on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy.special import fdtrc, stdtrit

from mlhet.core.data.design import Design
from mlhet.core.result import Estimate
from mlhet.core.stats.intervals import wald
from mlhet.core.treatment.rules.confirmation import Rivals
from mlhet.core.treatment.trial.patients import Trial, deal_folds, stream
from mlhet.core.treatment.trial.scores import value_scores
from mlhet.core.work import Work, parallel_map

FOLDS = 5
_DEAL = 40


class Adviser(Protocol):
    """A rule of any shape."""

    @property
    def markers(self) -> tuple[str, ...]: ...

    def choose(self, markers: Design, /) -> np.ndarray:
        """The code of an arm for each row."""


@dataclass(frozen=True)
class Values:
    """Mean outcomes in the outcome's own units, net of costs, by one estimator."""

    rule: Estimate
    everyone: tuple[Estimate, ...]
    """If everyone had one arm, by its code."""
    better_arm: int
    """The code of the best of those."""
    gain: Estimate
    """Of the rule over the better arm. Positive is better, whichever way the outcome runs."""
    arms_differ_p: float
    """Of the hypothesis that every arm has the same mean."""
    close_arms: tuple[int, ...]
    """The other arms that cannot be told apart from the better one, at 5% over all pairs."""
    in_all_patients: float = field(repr=False)
    """The mean benefit under the folds' rules when each is applied to everyone, which flatters them."""
    rivals: Rivals = field(compare=False, repr=False)

    @cached_property
    def to_confirm(self) -> Estimate:
        """The patients that a new trial needs to confirm the gain, and the same at the ends of the gain's
        interval. It is infinite where there is no gain to confirm."""
        return Estimate(
            *map(self.rivals.patients_to_confirm, (self.gain.value, self.gain.high, self.gain.low))
        )


@dataclass(frozen=True, eq=False)
class HeldOut:
    doubly_robust: Values
    weighted: Values
    """Normalised inverse probability weighting."""
    markers: tuple[tuple[str, ...], ...]
    """Those of each fold's rule."""
    advised: np.ndarray
    """Each patient's arm, by the rule that was fitted without them."""


def held_out_values(
    trial: Trial, learn: Callable[[Trial], Adviser], *, seed: int, jobs: int | None, work: Work
) -> HeldOut:
    """`learn` is all that leads from data to a rule, selection and tuning included. Each fold repeats it."""
    return held_out_of_each(trial, lambda training: [learn(training)], seed=seed, jobs=jobs, work=work)[0]


def held_out_of_each(
    trial: Trial, learn: Callable[[Trial], Sequence[Adviser]], *, seed: int, jobs: int | None, work: Work
) -> list[HeldOut]:
    """For several rules that share the work of learning."""
    fold = deal_folds(trial.given, FOLDS, stream(seed, _DEAL))

    def hold_out(k: int) -> list[tuple[np.ndarray, tuple[str, ...]]]:
        work.check()
        advice = [(rule.choose(trial.measured), rule.markers) for rule in learn(trial.rows(fold != k))]
        work.advance()
        return advice

    work.start("Held-out value", FOLDS)
    results = []
    for folds in zip(*parallel_map(hold_out, range(FOLDS), jobs=jobs, work=work), strict=True):
        by_fold, markers = np.array([arms for arms, _ in folds]), tuple(names for _, names in folds)
        advised = by_fold[fold, np.arange(len(trial))]
        results.append(HeldOut(*compare_policies(trial, advised, by_fold), markers, advised))
    return results


def fixed_values(trial: Trial, advised: np.ndarray) -> HeldOut:
    """Of a rule that has seen none of these patients."""
    return HeldOut(*compare_policies(trial, advised, advised[None]), (), advised)


def arm_values(trial: Trial) -> Values:
    """Where there is no rule: the doubly robust values of giving everyone each arm."""
    return fixed_values(trial, np.zeros(len(trial), np.intp)).doubly_robust


def compare_policies(trial: Trial, advised: np.ndarray, by_fold: np.ndarray) -> tuple[Values, Values]:
    """Doubly robust and weighted.

    `by_fold` has each fold's rule applied to everyone. The final rule differs from these about as much as
    they do from each other, so the variance of their values widens the rule's intervals.
    """
    by_arm, patients = value_scores(trial), np.arange(len(trial))
    better = int(np.argmax(by_arm.mean(axis=0)))

    def doubly_robust(policy: np.ndarray) -> np.ndarray:
        return by_arm[patients, policy]

    def weighted(policy: np.ndarray) -> np.ndarray:
        weights = (policy == trial.given) / trial.propensity
        with np.errstate(invalid="ignore"):  # in a tiny trial, nobody may have had the advised arm
            weights /= weights.mean()
        mean = np.mean(weights * trial.benefit)
        return mean + weights * (trial.benefit - mean)

    first, second = (_values(trial, each, advised, by_fold, better) for each in (doubly_robust, weighted))
    return first, second


def _values(
    trial: Trial,
    scores_of: Callable[[np.ndarray], np.ndarray],
    advised: np.ndarray,
    by_fold: np.ndarray,
    better: int,
) -> Values:
    """The mean of a policy's scores is its value, and their spread gives the error."""
    rule = scores_of(advised)
    arms = np.array([scores_of(np.full(len(trial), code)) for code in range(trial.n_arms)])
    of_folds = [scores_of(each).mean() for each in by_fold]
    between = float(np.std(of_folds, ddof=1)) if len(by_fold) > 1 else 0.0
    return Values(
        as_outcome(trial, _mean(rule, between)),
        tuple(as_outcome(trial, _mean(each)) for each in arms),
        better,
        _mean(rule - arms[better], between),
        _arms_differ_p(arms),
        _close_arms(arms, better),
        float(np.mean(of_folds)),
        Rivals.of(rule - arms),
    )


def _mean(scores: np.ndarray, between_rules: float = 0.0) -> Estimate:
    mean, se = float(scores.mean()), float(np.hypot(scores.std(ddof=1) / np.sqrt(len(scores)), between_rules))
    return wald(mean, se)


def as_outcome(trial: Trial, benefit: Estimate) -> Estimate:
    labels, ends = trial.labels, np.array([benefit.value, benefit.low, benefit.high])
    if labels.lower_is_better:
        ends = -ends[[0, 2, 1]]
    value, low, high = labels.possible(ends).tolist()
    return Estimate(value, low, high, benefit.se)


def _arms_differ_p(arms: np.ndarray) -> float:
    """Hotelling's test that the arms' mean scores are all equal."""
    differences, n = arms[1:] - arms[0], arms.shape[1]
    count, means = len(differences), differences.mean(axis=1)
    statistic = n * means @ np.linalg.lstsq(np.atleast_2d(np.cov(differences)), means)[0]
    return float(fdtrc(count, n - count, statistic * (n - count) / (count * (n - 1))))


def _close_arms(arms: np.ndarray, better: int) -> tuple[int, ...]:
    """The better arm was picked from the data, so Bonferroni's bound runs over every pair."""
    (count, n), behind = arms.shape, arms[better] - arms
    critical = stdtrit(n - 1, 1 - 0.05 / (count * (count - 1)))
    close = behind.mean(axis=1) <= critical * behind.std(axis=1, ddof=1) / np.sqrt(n)
    return tuple(code for code in range(count) if close[code] and code != better)
