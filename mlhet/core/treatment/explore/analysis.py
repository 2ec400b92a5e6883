"""Explore a trial: its overall effect, whether anything modifies it, and the subgroups along each marker."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np

from mlhet.core.data.options import Jobs, Seed, checked
from mlhet.core.result import Result
from mlhet.core.stats.multiplicity import benjamini_hochberg, screened
from mlhet.core.treatment.explore.subgroups import Subgroup, Subgroups
from mlhet.core.treatment.modifiers.background import Background
from mlhet.core.treatment.modifiers.overall import PERMUTATIONS, heterogeneity
from mlhet.core.treatment.modifiers.resampling import Draws, Effort
from mlhet.core.treatment.modifiers.reversal import reversal_p
from mlhet.core.treatment.modifiers.shapes import MarkerShapes, shapes_of
from mlhet.core.treatment.rules.value import Values, arm_values
from mlhet.core.treatment.trial.intake import Markers, PerPatient, TrialOptions, make_trial
from mlhet.core.treatment.trial.kaplan_meier import SurvivalCurves, survival_curves
from mlhet.core.treatment.trial.patients import TrialSummary
from mlhet.core.work import Work, one_blas_thread, parallel_map

LEVEL = 0.05
MOST_SCANNED = 50
"""Beyond the modifiers, only the strongest so many markers are scanned for a change of the better arm."""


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
    count = len(trial.measured.variables)
    watched.start("Removing the prognosis", None)
    background = Background(trial, (), Draws(trial.given, seed), watched)
    subgroups = Subgroups(trial)
    # Enough for a lone modifier's p to survive its adjustment.
    effort = Effort(max(PERMUTATIONS, round(2 * count / LEVEL)))

    def examine(marker: int) -> tuple[MarkerShapes, float, float, tuple[Subgroup, ...]]:
        shapes, statistic, p = shapes_of(trial.measured, marker), -np.inf, 1.0
        if background.can_test(shapes.terms):
            statistic, p, _ = background.modifies(shapes.terms.terms(), effort)
        groups = subgroups.along(marker)
        watched.advance()
        return shapes, statistic, p, groups

    watched.start("Testing markers", count)
    examined = parallel_map(examine, range(count), jobs=jobs, work=watched)
    shapes, statistics, p_values, groups = zip(*examined, strict=True)
    adjusted = benjamini_hochberg(p_values)
    ranked, modifiers = np.lexsort((-np.array(statistics), np.array(p_values))), adjusted <= LEVEL

    watched.start("Testing the markers together", None)
    together = heterogeneity(background, [each.terms for each in shapes], jobs)
    scanned = [j for j in ranked[: max(MOST_SCANNED, modifiers.sum())] if statistics[j] > -np.inf]
    reversals = np.full(count, np.nan)
    reversals[scanned] = parallel_map(
        lambda j: reversal_p(background, shapes[j], Effort(PERMUTATIONS)),
        scanned,
        jobs=jobs,
        work=watched,
    )
    changes = screened(np.array(p_values), np.nan_to_num(reversals, nan=1), modifiers, count) <= LEVEL

    found = zip(
        trial.measured.names,
        p_values,
        adjusted.tolist(),
        reversals.tolist(),
        changes.tolist(),
        groups,
        strict=True,
    )
    explored = [ExploredMarker(*each) for each in found]
    return trial.annotate(
        Exploration(
            trial.summary,
            arm_values(trial),
            subgroups.overall(),
            subgroups.runner_up,
            together.p_value,
            tuple(explored[j] for j in ranked),
            survival_curves(trial),
        )
    )
