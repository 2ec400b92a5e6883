"""What a way of learning a rule is worth: the mean outcome of patients that the rule was not fitted on."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mlhet.core.result import Estimate
from mlhet.core.stats.normal import Z95
from mlhet.core.treatment.rules.rule import Rule
from mlhet.core.treatment.trial.baseline import fit_baseline
from mlhet.core.treatment.trial.patients import Trial, deal_folds, stream
from mlhet.core.work import Work, parallel_map

FOLDS = 5
_DEAL = 40


@dataclass(frozen=True)
class Values:
    """Mean outcomes in the outcome's own units, by one estimator."""

    rule: Estimate
    everyone: tuple[Estimate, Estimate]
    """If everyone had arm +1, or arm −1."""
    better_arm: int
    """Its position in `everyone`."""
    gain: Estimate
    """Of the rule over the better arm. Positive is better, whichever way the outcome runs."""


@dataclass(frozen=True)
class HeldOut:
    doubly_robust: Values
    weighted: Values
    """Normalised inverse probability weighting."""
    markers: tuple[tuple[str, ...], ...]
    """Those of each fold's rule."""


def held_out_values(
    trial: Trial, learn: Callable[[Trial], Rule], *, seed: int, jobs: int | None, work: Work
) -> HeldOut:
    """`learn` is all that leads from data to a rule, selection and tuning included. Each fold repeats it."""
    fold = deal_folds(trial.arm, FOLDS, stream(seed, _DEAL))
    by_rule, expected = np.empty((FOLDS, len(trial))), np.empty((2, len(trial)))

    def hold_out(k: int) -> tuple[str, ...]:
        held = fold == k
        training, unseen = trial.rows(~held), trial.markers.rows(held)
        rule = learn(training)
        by_rule[k] = rule.arms_for(trial.markers)
        for a, sign in enumerate((1, -1)):
            work.check()
            part = training.rows(training.arm == sign)
            model = fit_baseline(part.markers.values, part.benefit, np.ones(len(part)))
            expected[a, held] = np.clip(model(unseen.values), part.benefit.min(), part.benefit.max())
        work.advance()
        return rule.markers

    work.start("Held-out value", FOLDS)
    markers = parallel_map(hold_out, range(FOLDS), jobs=jobs, work=work)
    recommended = by_rule[fold, np.arange(len(trial))]
    return HeldOut(*compare_policies(trial, recommended, expected, by_rule), tuple(markers))


def compare_policies(
    trial: Trial, recommended: np.ndarray, expected: np.ndarray, by_rule: np.ndarray
) -> tuple[Values, Values]:
    """Doubly robust and weighted. `expected` is each patient's predicted benefit under arm +1 and arm −1.

    `by_rule` has each fold's rule applied to everyone. The final rule differs from these about as much as
    they do from each other, so the variance of their values widens the rule's intervals.
    """
    policies = np.vstack([recommended, np.ones(len(trial)), -np.ones(len(trial))])
    doubly_robust, weighted = _scores(trial, policies, expected)
    better = int(doubly_robust[2].mean() > doubly_robust[1].mean())
    spreads = [scores.mean(axis=1).std(ddof=1) for scores in _scores(trial, by_rule, expected)]
    return _values(trial, doubly_robust, better, spreads[0]), _values(trial, weighted, better, spreads[1])


def _scores(trial: Trial, policies: np.ndarray, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Doubly robust and weighted. A row's mean is a policy's value, and its spread gives the error."""
    weights = (policies == trial.arm) / trial.propensity
    predicted = np.where(policies > 0, expected[0], expected[1])
    doubly_robust = predicted + weights * (trial.benefit - predicted)
    with np.errstate(invalid="ignore"):  # in a tiny trial, nobody may have had the recommended arm
        weights /= weights.mean(axis=1, keepdims=True)
    means = (weights * trial.benefit).mean(axis=1, keepdims=True)
    return doubly_robust, means + weights * (trial.benefit - means)


def _values(trial: Trial, scores: np.ndarray, better: int, between_rules: float) -> Values:
    outcomes = -scores if trial.labels.lower_is_better else scores
    limits = (-np.inf, np.inf) if trial.labels.good is None else (0, 1)
    rule = _mean(outcomes[0], between_rules, *limits)
    first, second = (_mean(row, 0, *limits) for row in outcomes[1:])
    return Values(rule, (first, second), better, _mean(scores[0] - scores[1 + better], between_rules))


def _mean(scores: np.ndarray, between_rules: float, least: float = -np.inf, most: float = np.inf) -> Estimate:
    mean, se = scores.mean(), float(np.hypot(scores.std(ddof=1) / np.sqrt(len(scores)), between_rules))
    value, low, high = np.clip([mean, mean - Z95 * se, mean + Z95 * se], least, most).tolist()
    return Estimate(value, low, high, se)
