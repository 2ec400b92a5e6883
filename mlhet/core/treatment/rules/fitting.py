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
from mlhet.core.treatment.rules.new_site import SiteGains, gains_at_sites, site_folds
from mlhet.core.treatment.rules.options import Kernel, Learner, Learning, Weights
from mlhet.core.treatment.rules.rule import Rule
from mlhet.core.treatment.rules.saved_value import within_reach
from mlhet.core.treatment.rules.value import Deal, HeldOut, advice_of_folds, held_out_values, patient_folds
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
    fit, *trees = assess(trial, made, seed=seed, jobs=jobs, work=watched)
    return trial.annotate(replace(fit, tree=trees[0] if trees else None, candidates=trial.names(everything)))


def assess(
    trial: Trial,
    made: Sequence[tuple[Rule, Callable[[Trial], Rule]]],
    *,
    seed: int,
    jobs: int | None,
    work: Work,
    at_sites: bool = True,
) -> list[RuleFit]:
    """Each rule comes with how it was made. They share the folds, and the first is tried at new sites."""
    rules, learners = [ready_to_save(rule, trial) for rule, _ in made], [learn for _, learn in made]
    deals = [Deal(patient_folds(trial, seed), lambda patients: [learn(patients) for learn in learners])]
    by_site = site_folds(trial, seed) if at_sites else None
    if by_site is not None and np.ptp(rules[0].choose(trial.measured)):
        deals.append(Deal(by_site, lambda patients: [learners[0](patients)]))
    of_patients, *of_sites = advice_of_folds(trial, deals, jobs, work)
    first, *others = (
        described(trial, rule, held_out_values(trial, advice))
        for rule, advice in zip(rules, of_patients, strict=True)
    )
    if of_sites and first.has_gain:
        first = replace(first, at_sites=gains_at_sites(trial, of_sites[0][0]))
    return [first, *others]


def described(trial: Trial, rule: Rule, held_out: HeldOut | None = None) -> RuleFit:
    """A rule that is ready to save, on its own trial."""
    advised = rule.choose(trial.measured)
    held_out = held_out and within_reach(held_out, trial, advised)
    groups = held_out.advised if held_out and np.ptp(held_out.advised) else None
    return RuleFit(
        trial.summary, rule, rule.completed(trial.measured), advised, held_out, survival_curves(trial, groups)
    )
