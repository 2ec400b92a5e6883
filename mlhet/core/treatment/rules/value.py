"""What a rule is worth: the mean outcome under it, of patients that it was not fitted on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import fdtrc, stdtrit

from mlhet.core.data.design import Design
from mlhet.core.result import Estimate
from mlhet.core.stats.influence import interval
from mlhet.core.treatment.rules.confirmation import Rivals
from mlhet.core.treatment.trial.lost import Leverage, Tipping, easiest
from mlhet.core.treatment.trial.patients import Trial, stream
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
    """The p-value for every arm having the same mean."""
    close_arms: tuple[int, ...]
    """The other arms that cannot be told apart from the better one, at 5% over all pairs."""
    in_all_patients: float = field(repr=False)
    """The mean benefit under the folds' rules when each is applied to everyone, which flatters them."""
    rivals: Rivals = field(compare=False, repr=False)
    of_gain: Leverage | None = field(default=None, compare=False, repr=False)
    of_lead: Tipping | None = None
    """How lost outcomes bear on the gain, and on the better arm's lead over the others."""

    @property
    def tipping(self) -> Tipping | None:
        """For the gain if it is clear, or else for the better arm's lead. None if no outcome was lost."""
        return self.of_gain.tipping(self.gain.low) if self.of_gain and self.gain.low > 0 else self.of_lead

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
    """The markers of each fold's rule."""
    advised: np.ndarray
    """Each patient's arm, by the rule that was fitted without them."""


class Deal(NamedTuple):
    """Patients dealt into folds, and what to learn without each fold: some rules that share the work.

    `learn` is all that leads from data to a rule, selection and tuning included.
    """

    fold: np.ndarray
    learn: Callable[[Trial], Sequence[Adviser]]


class FoldAdvice(NamedTuple):
    """What one kind of rule advises when it is learned without each fold in turn."""

    fold: np.ndarray
    by_fold: np.ndarray
    """The arms, as folds by all patients."""
    markers: tuple[tuple[str, ...], ...]

    @property
    def held_out(self) -> np.ndarray:
        """Each patient's arm, by the rule that was fitted without them."""
        return self.by_fold[self.fold, np.arange(len(self.fold))]


def patient_folds(trial: Trial, seed: int) -> np.ndarray:
    return trial.folds(FOLDS, stream(seed, _DEAL))


def advice_of_folds(
    trial: Trial, deals: Sequence[Deal], jobs: int | None, work: Work
) -> list[list[FoldAdvice]]:
    """For each deal, and each of its rules. The folds of all deals share the cores."""

    def hold_out(task: tuple[Deal, int]) -> list[tuple[np.ndarray, tuple[str, ...]]]:
        deal, k = task
        rules = deal.learn(trial.rows(np.flatnonzero(deal.fold != k)))
        advice = [(rule.choose(trial.measured), rule.markers) for rule in rules]
        work.advance()
        return advice

    tasks = [[(deal, k) for k in np.unique(deal.fold).tolist()] for deal in deals]
    work.start("Held-out value", sum(map(len, tasks)))
    found = iter(parallel_map(hold_out, chain(*tasks), jobs=jobs, work=work))
    return [
        [
            FoldAdvice(deal.fold, np.array([arms for arms, _ in folds]), tuple(names for _, names in folds))
            for folds in zip(*islice(found, len(own)), strict=True)
        ]
        for deal, own in zip(deals, tasks, strict=True)
    ]


def held_out_values(trial: Trial, advice: FoldAdvice) -> HeldOut:
    advised = advice.held_out
    return HeldOut(*compare_policies(trial, advised, advice.by_fold), advice.markers, advised)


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
    by_arm, patients = trial.value_scores, np.arange(len(trial))
    better = int(np.argmax(np.average(by_arm, axis=0, weights=trial.weights)))

    def doubly_robust(policy: np.ndarray) -> np.ndarray:
        return by_arm[patients, policy]

    def weighted(policy: np.ndarray) -> np.ndarray:
        weights = (policy == trial.given) / trial.propensity
        with np.errstate(invalid="ignore"):  # in a tiny trial, nobody may have had the advised arm
            weights /= np.average(weights, weights=trial.weights)
        mean = np.average(weights * trial.benefit, weights=trial.weights)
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
    arms = np.column_stack([scores_of(np.full(len(trial), code)) for code in range(trial.n_arms)])
    of_folds = [np.average(scores_of(each), weights=trial.weights) for each in by_fold]
    between = float(np.std(of_folds, ddof=1)) if len(by_fold) > 1 else 0.0
    margins = _margins_of_lead(trial, arms, better)
    return Values(
        as_outcome(trial, _mean(trial, rule, between)),
        tuple(as_outcome(trial, trial.mean(each)) for each in arms.T),
        better,
        _mean(trial, rule - arms[:, better], between),
        _arms_differ_p(trial, arms),
        tuple(code for code, margin in margins.items() if margin <= 0),
        float(np.mean(of_folds)),
        _rivals(trial, rule[:, None] - arms),
        _leverage(trial, advised, better),
        _tipping_of_lead(trial, margins, better),
    )


def _mean(trial: Trial, scores: np.ndarray, between_rules: float) -> Estimate:
    mean = trial.mean(scores)
    return interval(mean.value, float(np.hypot(mean.se or 0, between_rules)), trial.degrees_of_freedom())


def as_outcome(trial: Trial, benefit: Estimate) -> Estimate:
    labels, ends = trial.labels, np.array([benefit.value, benefit.low, benefit.high])
    if labels.lower_is_better:
        ends = -ends[[0, 2, 1]]
    value, low, high = labels.possible(ends).tolist()
    return Estimate(value, low, high, benefit.se)


def _df(trial: Trial) -> float:
    return trial.degrees_of_freedom() or len(trial) - 1


def _arms_differ_p(trial: Trial, arms: np.ndarray) -> float:
    """Hotelling's test that the arms' mean scores are all equal."""
    means, parts = trial.influences(arms[:, 1:] - arms[:, :1])
    statistic, count = means @ np.linalg.lstsq(parts.T @ parts, means)[0], len(means)
    df = _df(trial) - count + 1
    return float(fdtrc(count, df, statistic * df / (count * _df(trial))))


def _margins_of_lead(trial: Trial, arms: np.ndarray, better: int) -> dict[int, float]:
    """For each other arm, the lower limit of the better one's lead.

    The better arm was picked from the data, so Bonferroni's bound runs over every pair.
    """
    (leads, parts), count = trial.influences(arms[:, [better]] - arms), trial.n_arms
    margins = leads - stdtrit(_df(trial), 1 - 0.05 / (count * (count - 1))) * np.linalg.norm(parts, axis=0)
    return {code: float(margins[code]) for code in range(count) if code != better}


def _rivals(trial: Trial, differences: np.ndarray) -> Rivals:
    """A new trial is taken to have clusters like these, and to lose as many outcomes."""
    gains, parts = trial.influences(differences)
    order, enrolled = np.argsort(gains, kind="stable"), len(trial) + sum(trial.conduct.lost.values())
    return Rivals(gains[order] - gains.min(), enrolled * parts[:, order].T @ parts[:, order])


def _leverage(trial: Trial, policy: np.ndarray, rival: int) -> Leverage | None:
    """How the lost outcomes bear on the difference between a policy and giving everyone one arm."""
    if trial.outcome_chances is None:
        return None
    arms, labels = np.arange(trial.n_arms), trial.labels
    moved = 1.0 * (policy[:, None] == arms) - (arms == rival)
    slopes = np.average(moved * (1 - trial.outcome_chances), axis=0, weights=trial.weights)
    costs = np.array(labels.costs or [0.0] * trial.n_arms)
    lost = (1 - trial.outcome_chances) * (trial.arm_weights * trial.propensity)[:, None] + 1e-12
    worst, best = labels.limits
    supposed = np.average(trial.expected_benefit, axis=0, weights=lost) + costs
    return Leverage(slopes, np.where(slopes > 0, supposed - worst, best - supposed))


def _tipping_of_lead(trial: Trial, margins: dict[int, float], better: int) -> Tipping | None:
    """None unless the better arm clearly leads all the others."""
    if min(margins.values()) <= 0:
        return None
    policy = np.full(len(trial), better)
    leverages = ((_leverage(trial, policy, code), margin) for code, margin in margins.items())
    return easiest(each and each.tipping(margin) for each, margin in leverages)
