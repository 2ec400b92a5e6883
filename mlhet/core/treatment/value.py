"""What a way of learning a rule is worth: the mean outcome of patients that the rule was not fitted on."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mlhet.core.normal import Z95
from mlhet.core.result import Estimate
from mlhet.core.treatment.baseline import fit_baseline
from mlhet.core.treatment.rule import Rule
from mlhet.core.treatment.trial import Trial, deal_folds, stream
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
    recommended, expected = np.empty(len(trial)), np.empty((2, len(trial)))

    def hold_out(k: int) -> tuple[str, ...]:
        held = fold == k
        training, unseen = trial.rows(~held), trial.markers.rows(held)
        rule = learn(training)
        recommended[held] = rule.arms_for(unseen)
        for a, sign in enumerate((1, -1)):
            work.check()
            part = training.rows(training.arm == sign)
            model = fit_baseline(part.markers.values, part.benefit, np.ones(len(part)))
            expected[a, held] = np.clip(model(unseen.values), part.benefit.min(), part.benefit.max())
        work.advance()
        return rule.markers

    work.start("Held-out value", FOLDS)
    markers = parallel_map(hold_out, range(FOLDS), jobs=jobs, work=work)
    return HeldOut(*compare_policies(trial, recommended, expected), tuple(markers))


def compare_policies(trial: Trial, recommended: np.ndarray, expected: np.ndarray) -> tuple[Values, Values]:
    """Doubly robust and weighted. `expected` is each patient's predicted benefit under arm +1 and arm −1."""
    policies = np.array([recommended, np.ones(len(trial)), -np.ones(len(trial))])
    weights = (policies == trial.arm) / trial.propensity
    predicted = np.where(policies > 0, expected[0], expected[1])
    # Each row's mean is a policy's value, and its spread gives the standard error.
    doubly_robust = predicted + weights * (trial.benefit - predicted)
    with np.errstate(invalid="ignore"):  # in a tiny trial, nobody may have had the recommended arm
        weights /= weights.mean(axis=1, keepdims=True)
    means = (weights * trial.benefit).mean(axis=1, keepdims=True)
    weighted = means + weights * (trial.benefit - means)
    better = int(doubly_robust[2].mean() > doubly_robust[1].mean())
    return _values(trial, doubly_robust, better), _values(trial, weighted, better)


def _values(trial: Trial, scores: np.ndarray, better: int) -> Values:
    outcomes = -scores if trial.labels.lower_is_better else scores
    limits = (-np.inf, np.inf) if trial.labels.good is None else (0, 1)
    rule, first, second = (_mean(row, *limits) for row in outcomes)
    return Values(rule, (first, second), better, _mean(scores[0] - scores[1 + better]))


def _mean(scores: np.ndarray, least: float = -np.inf, most: float = np.inf) -> Estimate:
    mean, se = scores.mean(), float(scores.std(ddof=1) / np.sqrt(len(scores)))
    value, low, high = np.clip([mean, mean - Z95 * se, mean + Z95 * se], least, most).tolist()
    return Estimate(value, low, high, se)
