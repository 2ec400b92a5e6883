"""Learn a treatment rule on given markers, and measure what it is worth."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from mlhet.core.result import Estimate, Result
from mlhet.core.treatment.rules.boundary import arm_of
from mlhet.core.treatment.rules.learning import GAUSSIAN_PATIENTS, WEIGHTS
from mlhet.core.treatment.rules.rule import Rule, learn_rule
from mlhet.core.treatment.rules.value import HeldOut, held_out_values
from mlhet.core.treatment.selection.choice import check_choice, check_common
from mlhet.core.treatment.trial.intake import Markers, TrialOptions, as_trial
from mlhet.core.treatment.trial.patients import Trial, TrialSummary
from mlhet.core.work import Work, one_blas_thread

_PICTURED = 1_000


@dataclass(frozen=True, repr=False, eq=False)
class RuleFit(Result):
    trial: TrialSummary
    rule: Rule
    shares: tuple[float, float]
    """Of the trial's patients, those whom the rule sends to each of `trial.labels.arms`."""
    held_out: HeldOut | None
    influence: np.ndarray
    """For each of the rule's columns, the SD of the change in score when it is held at its typical value."""
    x: np.ndarray
    scores: np.ndarray
    """The markers and scores of some of the patients, for the picture."""

    @property
    def value(self) -> Estimate:
        """The doubly robust mean outcome under the rule, on held-out patients."""
        return self.held_out.doubly_robust.rule if self.held_out else Estimate(np.nan)


@one_blas_thread()
def fit_rule(
    X: Any,
    arm: Any = None,
    outcome: Any = None,
    *,
    markers: Markers | None = None,
    kernel: str = "auto",
    weights: str = "residual",
    seed: int = 0,
    jobs: int | None = None,
    work: Work | None = None,
    **options: Unpack[TrialOptions],
) -> RuleFit:
    """Learn which arm to give whom, by outcome weighted learning.

    X is an array or data frame of markers, and `markers` picks some by name or position. `arm` and
    `outcome` hold a value for each row, or name columns of X. The other keywords are the options of
    `mlhet itr fit`. The result's `rule.recommend(X)` gives an arm for each new patient.
    """
    check_common(kernel, seed, jobs)
    check_choice(weights, WEIGHTS, "--weights")
    trial, watched = as_trial(X, arm, outcome, (), markers, "--markers", **options), work or Work()

    def learn(patients: Trial) -> Rule:
        everything = (*trial.existing, *trial.candidates)
        return learn_rule(
            patients, everything, kernel=kernel, weights=weights, seed=seed, jobs=jobs, work=watched
        )

    watched.start("Fitting the rule", None)
    return assess(trial, learn(trial), learn, seed=seed, jobs=jobs, work=watched).with_notes(*trial.notes)


def assess(
    trial: Trial,
    rule: Rule,
    learn: Callable[[Trial], Rule] | None,
    *,
    seed: int,
    jobs: int | None,
    work: Work,
) -> RuleFit:
    """Describe a rule on its trial. `learn` is how it was made; without it there is no held-out value."""
    x = trial.x([trial.markers.names.index(name) for name in rule.markers])
    scores = rule.boundary(x)
    share = float(np.mean(arm_of(scores) > 0))
    pictured = np.linspace(0, len(x) - 1, min(len(x), _PICTURED)).astype(int)
    x, scores = x[pictured], scores[pictured]
    held = (np.where(np.arange(x.shape[1]) == j, rule.typical, x) for j in range(x.shape[1]))
    influence = np.array([np.std(scores - rule.boundary(each)) for each in held])
    notes = []
    if rule.kernel == "gaussian" and len(trial) > GAUSSIAN_PATIENTS:
        notes.append(f"The Gaussian rule was fitted on a random {GAUSSIAN_PATIENTS:,} of the patients.")
    held_out = held_out_values(trial, learn, seed=seed, jobs=jobs, work=work) if learn else None
    return RuleFit(
        trial.summary, rule, (share, 1 - share), held_out, influence, x, scores, notes=tuple(notes)
    )
