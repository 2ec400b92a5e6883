"""Explore a trial: its overall effect, whether anything modifies it, and the subgroups along each marker."""

from dataclasses import dataclass
from typing import Unpack

from mlhet.core.data.options import Jobs, Seed, checked
from mlhet.core.result import Result
from mlhet.core.treatment.explore.modifiers import LEVEL, Modifiers
from mlhet.core.treatment.explore.subgroups import Subgroup, Subgroups
from mlhet.core.treatment.rules.value import Values, arm_values
from mlhet.core.treatment.trial.intake import Markers, PerPatient, TrialOptions, make_trial
from mlhet.core.treatment.trial.kaplan_meier import SurvivalCurves, survival_curves
from mlhet.core.treatment.trial.patients import TrialSummary
from mlhet.core.work import Work, one_blas_thread, parallel_map


@dataclass(frozen=True)
class ExploredMarker:
    name: str
    p_value: float
    """That it leaves the size of the effect as it is."""
    p_adjusted: float
    """By Benjamini and Hochberg's method, over all the markers."""
    p_interaction: float
    """That one arm is as good as any other all along it."""
    changes_arm: bool
    """It is a modifier, and `p_interaction` passes once it is adjusted for the other modifiers."""
    groups: tuple[Subgroup, ...]

    @property
    def modifies(self) -> bool:
        return self.p_adjusted <= LEVEL


@dataclass(frozen=True, repr=False, eq=False)
class Exploration(Result):
    trial: TrialSummary
    values: Values
    """Of giving everyone each arm."""
    overall: Subgroup
    runner_up: int
    """The code of the arm that does second best overall."""
    heterogeneity_p: float
    """That no marker, alone or with others, modifies the effect."""
    markers: tuple[ExploredMarker, ...]
    """The strongest modifier first."""
    survival: SurvivalCurves | None


@checked
@one_blas_thread()
def explore_trial(
    X: object,
    arm: PerPatient | None = None,
    outcome: PerPatient | None = None,
    *,
    markers: Markers | None = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    work: Work | None = None,
    **options: Unpack[TrialOptions],
) -> Exploration:
    """The overall effect, a test of whether anything modifies it, and each marker's test and subgroups.

    X is an array or data frame of markers, and `markers` picks some by name or position. `arm` and
    `outcome` hold a value for each row, or name columns of X. The other keywords are the options of
    `mlhet itr explore`.
    """
    trial, watched = make_trial(X, arm, outcome, (), markers, "--markers", **options), work or Work()
    modifiers = Modifiers(trial, seed, jobs, watched)
    heterogeneity_p = modifiers.together_p()
    p_interactions, changes_arm = modifiers.better_arm()
    subgroups = Subgroups(trial)

    def explored(marker: int) -> ExploredMarker:
        watched.advance()
        return ExploredMarker(
            trial.measured.names[marker],
            float(modifiers.p_values[marker]),
            float(modifiers.p_adjusted[marker]),
            float(p_interactions[marker]),
            bool(changes_arm[marker]),
            subgroups.along(marker),
        )

    watched.start("Making subgroups", len(modifiers.p_values))
    ranked = parallel_map(explored, modifiers.strongest_first.tolist(), jobs=jobs, work=watched)
    return trial.annotate(
        Exploration(
            trial.summary,
            arm_values(trial),
            subgroups.overall(),
            subgroups.runner_up,
            heterogeneity_p,
            tuple(ranked),
            survival_curves(trial),
        )
    )
