"""Explore a trial: its overall effect, whether baseline risk or any marker modifies it, and the subgroups."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np

from mlhet.core.data.names import Levels
from mlhet.core.data.options import Jobs, Seed, checked
from mlhet.core.result import Result
from mlhet.core.treatment.explore.cuts import read_cuts
from mlhet.core.treatment.explore.modifiers import LEVEL, Modifiers
from mlhet.core.treatment.explore.options import Control, CutsInPython
from mlhet.core.treatment.explore.risk import BaselineRisk, by_risk
from mlhet.core.treatment.explore.subgroups import ArmPair, RatioOf, Subgroup, Subgroups
from mlhet.core.treatment.rules.value import Values, arm_values
from mlhet.core.treatment.trial.intake import Markers, PerPatient, TrialOptions, make_trial
from mlhet.core.treatment.trial.kaplan_meier import SurvivalCurves, survival_curves
from mlhet.core.treatment.trial.patients import Labels, TrialSummary
from mlhet.core.work import Work, one_blas_thread, parallel_map


@dataclass(frozen=True)
class ExploredMarker:
    name: str
    p_value: float
    """The p-value for the marker leaving the size of the effect unchanged."""
    p_adjusted: float
    """By Benjamini and Hochberg's method, over all the markers."""
    p_interaction: float
    """The p-value for one arm being as good as any other all along the marker."""
    changes_arm: bool
    """It is a modifier, and `p_interaction` passes once it is adjusted for the other modifiers."""
    groups: tuple[Subgroup, ...]
    has_own_cuts: bool

    @property
    def modifies(self) -> bool:
        return self.p_adjusted <= LEVEL


@dataclass(frozen=True, repr=False, eq=False)
class Exploration(Result):
    trial: TrialSummary
    values: Values
    """The values of giving everyone each arm."""
    control: int | None
    comparisons: tuple[ArmPair, ...]
    """The pairs of arms behind each subgroup's `effects` and `ratios`. The first is the main one."""
    comparisons_tried: int
    """How many comparisons the intervals of `overall` allow for."""
    ratio_of: RatioOf | None
    overall: Subgroup
    runner_up: int
    """The code of the arm that does second best overall."""
    heterogeneity_p: float
    """The p-value for the effect varying with neither baseline risk nor any marker, alone or with others."""
    baseline_risk: BaselineRisk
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
    control: Control = None,
    cuts: CutsInPython = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    work: Work | None = None,
    **options: Unpack[TrialOptions],
) -> Exploration:
    """The overall effect, a test of whether anything modifies it, and the effect by risk and by marker.

    X is an array or data frame of markers, and `markers` picks some by name or position. `arm` and
    `outcome` hold a value for each row, or name columns of X. The other keywords are the options of
    `mlhet itr explore`; `cuts` may be a mapping, such as `{"age": [65, 75]}`.
    """
    trial, watched = make_trial(X, arm, outcome, (), markers, "--markers", **options), work or Work()
    control_code, own_cuts = _code_of(control, trial.labels), read_cuts(cuts, trial.measured)
    modifiers = Modifiers(trial, seed, jobs, watched)
    heterogeneity_p = modifiers.together_p()
    p_interactions, changes_arm = modifiers.better_arm()
    subgroups = Subgroups(trial, control_code)

    def explored(marker: int) -> ExploredMarker:
        watched.advance()
        return ExploredMarker(
            trial.measured.names[marker],
            float(modifiers.p_values[marker]),
            float(modifiers.p_adjusted[marker]),
            float(p_interactions[marker]),
            bool(changes_arm[marker]),
            subgroups.along(marker, own_cuts.get(marker)),
            marker in own_cuts,
        )

    watched.start("Making subgroups", len(modifiers.p_values))
    ranked = parallel_map(explored, modifiers.strongest_first.tolist(), jobs=jobs, work=watched)
    return trial.annotate(
        Exploration(
            trial.summary,
            arm_values(trial),
            control_code,
            subgroups.comparisons,
            subgroups.tried,
            subgroups.ratio_of,
            subgroups.overall(),
            subgroups.ranking[1],
            heterogeneity_p,
            by_risk(trial, modifiers.risk, modifiers.risk_p(), subgroups),
            tuple(ranked),
            survival_curves(trial),
        )
    )


def _code_of(control: object, labels: Labels) -> int | None:
    arms = Levels(labels.arm, np.empty(0, np.intp), labels.names, labels.names)
    return None if control is None else arms.find(control, "--control")
