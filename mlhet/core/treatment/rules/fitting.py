"""Learn a treatment rule on given markers, and measure what it is worth."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from mlhet.core.data.design import Design
from mlhet.core.data.options import Jobs, Seed, checked
from mlhet.core.result import Estimate, Result
from mlhet.core.treatment.rules.learning import arranged, learn_rule, ready_to_save
from mlhet.core.treatment.rules.new_site import SiteGains, gains_at_sites
from mlhet.core.treatment.rules.options import Kernel, Learner, Learning, Weights
from mlhet.core.treatment.rules.rule import Rule
from mlhet.core.treatment.rules.saved_value import within_reach
from mlhet.core.treatment.rules.value import HeldOut, held_out_of_each, held_out_values
from mlhet.core.treatment.trial.intake import Markers, PerPatient, TrialOptions, make_trial
from mlhet.core.treatment.trial.kaplan_meier import SurvivalCurves, survival_curves
from mlhet.core.treatment.trial.patients import Trial, TrialSummary
from mlhet.core.work import Work, one_blas_thread


@dataclass(frozen=True, repr=False, eq=False)
class RuleFit(Result):
    trial: TrialSummary
    rule: Rule
    markers: Design
    """The rule's markers in the trial's patients, in the order of the analysis and not that of the table."""
    advised: np.ndarray
    """The code of the arm that it gives each of them."""
    held_out: HeldOut | None
    survival: SurvivalCurves | None
    tree: "RuleFit | None" = None
    """The best tree of depth 2, beside a rule of another shape."""
    candidates: tuple[str, ...] = ()
    """The markers that the rule was learned from, some of which it may not use."""
    at_sites: SiteGains | None = None
    """Where the trial has sites, and there is a gain to state."""

    @property
    def value(self) -> Estimate:
        """The doubly robust mean outcome under the rule, on held-out patients."""
        return self.held_out.doubly_robust.rule if self.held_out else Estimate(np.nan)

    @property
    def shares(self) -> tuple[float, ...]:
        """Of the trial's patients, those whom the rule sends to each of `trial.labels.arms`."""
        counts = np.bincount(self.advised, minlength=len(self.trial.labels.arms))
        return tuple((counts / len(self.advised)).tolist())

    @property
    def varies(self) -> bool:
        """Whether the rule gives different arms to different patients."""
        return max(self.shares) < 1

    @property
    def has_gain(self) -> bool:
        """Whether there is a gain to state: the rule varies, and so did those of the folds."""
        return (
            self.varies and self.held_out is not None and not np.isnan(self.held_out.doubly_robust.gain.low)
        )


@checked
@one_blas_thread()
def fit_rule(
    X: Any,
    arm: PerPatient | None = None,
    outcome: PerPatient | None = None,
    *,
    markers: Markers | None = None,
    learner: Learner = Learning.learner,
    kernel: Kernel = Learning.kernel,
    weights: Weights = Learning.weights,
    seed: Seed = 0,
    jobs: Jobs = None,
    work: Work | None = None,
    **options: Unpack[TrialOptions],
) -> RuleFit:
    """Learn which arm to give whom, and the best tree of depth 2 beside it.

    X is an array or data frame of markers, and `markers` picks some by name or position. `arm` and
    `outcome` hold a value for each row, or name columns of X. The other keywords are the options of
    `mlhet itr fit`. The result's `rule.recommend(X)` gives an arm for each new patient.
    """
    learning, watched = Learning.among(locals()), work or Work()
    trial = arranged(make_trial(X, arm, outcome, (), markers, "--markers", **options), learning)
    learners = [learning] if learning.name == "tree" else [learning, Learning(learner="tree")]
    everything = (*trial.existing, *trial.candidates)

    def learn(how: Learning, patients: Trial) -> Rule:
        return learn_rule(patients, everything, how, seed=seed, jobs=jobs, work=watched)

    watched.start("Fitting the rule", None)
    made = [(learn(each, trial), partial(learn, each)) for each in learners]
    fit, *trees = assess_together(trial, made, seed=seed, jobs=jobs, work=watched)
    return trial.annotate(replace(fit, tree=trees[0] if trees else None, candidates=trial.names(everything)))


def assess_together(
    trial: Trial,
    made: Sequence[tuple[Rule, Callable[[Trial], Rule]]],
    *,
    seed: int,
    jobs: int | None,
    work: Work,
) -> list[RuleFit]:
    """Each rule comes with how it was made. They share the folds, and the first is tried at new sites."""
    rules, learners = zip(*made, strict=True)
    held_out = held_out_of_each(
        trial, lambda patients: [learn(patients) for learn in learners], seed=seed, jobs=jobs, work=work
    )
    first, *others = (_described(trial, *each) for each in zip(rules, held_out, strict=True))
    return [_with_sites(first, trial, learners[0], seed, jobs, work), *others]


def assess(
    trial: Trial,
    rule: Rule,
    learn: Callable[[Trial], Rule] | None,
    *,
    seed: int,
    jobs: int | None,
    work: Work,
    at_sites: bool = True,
) -> RuleFit:
    """Describe a rule on its trial. `learn` is how it was made; without it there is no held-out value."""
    held_out = held_out_values(trial, learn, seed=seed, jobs=jobs, work=work) if learn else None
    fit = _described(trial, rule, held_out)
    return _with_sites(fit, trial, learn, seed, jobs, work) if learn and at_sites else fit


def _with_sites(
    fit: RuleFit, trial: Trial, learn: Callable[[Trial], Rule], seed: int, jobs: int | None, work: Work
) -> RuleFit:
    if not fit.has_gain:
        return fit
    return replace(fit, at_sites=gains_at_sites(trial, learn, seed=seed, jobs=jobs, work=work))


def _described(trial: Trial, rule: Rule, held_out: HeldOut | None) -> RuleFit:
    rule = ready_to_save(rule, trial)
    advised = rule.choose(trial.measured)
    held_out = held_out and within_reach(held_out, trial, advised)
    groups = held_out.advised if held_out and np.ptp(held_out.advised) else None
    return RuleFit(
        trial.summary, rule, rule.completed(trial.measured), advised, held_out, survival_curves(trial, groups)
    )
