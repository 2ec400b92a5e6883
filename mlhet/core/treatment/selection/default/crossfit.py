"""The default marker test: the cross-fitted gain in value, against a permutation null.

docs/methods/treatment.md gives the reasons for each departure from the published test.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from mlhet.core.treatment.rules.learners.owl import learn_owl
from mlhet.core.treatment.rules.shapes.shape import arm_of
from mlhet.core.treatment.selection.default.interaction import InteractionTest
from mlhet.core.treatment.selection.default.least_squares import (
    FOLDS,
    GROUPS,
    Folds,
    Learner,
    cross_fit,
    learner,
    permuted_values,
    value,
)
from mlhet.core.treatment.selection.findings import Evidence, MarkerTest, passes
from mlhet.core.treatment.selection.forward import ForwardSelection
from mlhet.core.treatment.selection.method import Choice, Replicated, Settings, Simulation
from mlhet.core.treatment.selection.net_benefit import net_benefit
from mlhet.core.treatment.selection.options import MAX_PERMUTATIONS
from mlhet.core.treatment.selection.permutation import Cells, cells_of, random_state, split_candidate
from mlhet.core.treatment.trial.baseline import Scaling, contrasts, settled, unit_costs
from mlhet.core.treatment.trial.patients import Trial, deal_folds, stream
from mlhet.core.work import Work

ENOUGH_ABOVE = 50
"""Permuting stops when this many nulls have reached the statistic (Besag and Clifford 1991)."""
FOR_DISPLAY = 199
"""The permutations for a candidate that the interaction test has already ruled out."""

_LANDMARKS = 16
_GAMMA = 0.3
"""Divided by the number of columns."""
_TIE = 1e-12
_PRODUCTS_PER_BATCH = 5e7
"""Patients × features² × permutations between checks for cancellation."""
_DEAL, _PERMUTE = 10, 11


class Crossfit(ForwardSelection):
    name = "crossfit"
    test_summary = "Each candidate's cross-fitted gain in value was tested against its permutations."
    summary = test_summary
    statistic = "gain in value"
    rival = "giving everyone the better arm"

    def prepared(self, trial: Trial) -> Trial:
        return trial

    def default_permutations(self, candidates: int, fdr: float) -> int:
        return min(max(999, 2 * self.fewest_permutations(candidates, fdr) + 1), MAX_PERMUTATIONS)

    def fewest_permutations(self, candidates: int, fdr: float) -> int:
        """The smallest p is 1 / (1 + permutations)."""
        return math.ceil(min(candidates / fdr, 1e15) * (1 - 1e-12)) - 1

    def marker_tests(self, trial: Trial, settings: Settings, work: Work) -> list[MarkerTest]:
        return [CrossfitTest(trial, settings, work)]

    def select(
        self, trial: Trial, existing: Sequence[int], candidates: Sequence[int], settings: Settings, work: Work
    ) -> Choice:
        test = CrossfitTest(trial, replace(settings, decide_only=True), work)
        return Choice(self.forward(test, existing, candidates, settings, work))

    def replicate(self, simulation: Simulation, work: Work) -> list[Replicated]:
        trial, existing, settings = simulation.trial, simulation.existing, simulation.settings
        selected = self.select(trial, existing, simulation.candidates, settings, work).selected
        markers = [*existing, *selected]
        rule = learn_owl(trial, markers, kernel=simulation.rule_kernel, seed=settings.seed, work=work)
        return [Replicated(selected, arm_of(rule(simulation.new[:, markers])))]

    def study_kernel(self, kernel: str, curved_truth: bool) -> str:
        return "auto"


class CrossfitTest:
    def __init__(self, trial: Trial, settings: Settings, work: Work) -> None:
        self.settings, self.work = settings, work
        rng = stream(settings.seed, _DEAL)
        group = deal_folds(trial.arm, GROUPS, rng)
        order = np.argsort(group, kind="stable")
        self.trial = trial = trial.rows(order)

        contrast = contrasts(trial)
        self.residual, self.unit = contrast * trial.arm * trial.propensity, np.abs(contrast).mean()
        contrast = unit_costs(contrast)
        bounds = np.searchsorted(group[order], np.arange(GROUPS + 1))
        self.folds = Folds(contrast, np.abs(contrast), bounds, _splits(settings.splits, rng))
        self.standardised = settled(Scaling.standard(trial.markers.values)(trial.markers.values)).T.copy()
        self.curved = settings.kernel == "gaussian"
        self.landmarks = rng.permutation(len(trial))[: _LANDMARKS if self.curved else 0]
        self.old_rule, self.interaction = cache(self._cross_fitted), cache(self._interaction)

    def __call__(self, existing: tuple[int, ...], candidate: int) -> Evidence:
        kept, added = self._columns(existing).T, self._columns([candidate]).T
        floor = self.interaction(existing)(added)
        hopeless = not passes(floor, self.settings.fdr)
        if hopeless and self.settings.decide_only:
            return Evidence(candidate, np.nan, 1.0, np.empty(0), np.nan, 0, 0, p_interaction=floor)

        old, new = self.old_rule(existing), self._cross_fitted((*existing, candidate))
        before = value(old.treats, self.folds.contrast)
        observed = value(new.treats, self.folds.contrast)
        nbi, _, n_gain, n_loss = self._net_benefit(old, new)
        reallocated = float(np.mean(old.treats != new.treats))

        # Since p cannot go below the floor, more permutations than resolve the floor would be wasted.
        useful = FOR_DISPLAY if hopeless else max(999, 10 / max(floor, 1e-9))
        most = int(min(useful, self.settings.permutations))
        rng = stream(self.settings.seed, _PERMUTE, candidate, len(existing))
        null = self._permute(new, *split_candidate(kept, added), observed, most, rng)
        above = np.count_nonzero(null >= observed - _TIE)
        p = above / len(null) if above == ENOUGH_ABOVE else (1 + above) / (1 + len(null))
        gain = float((observed - before) * self.unit) if abs(observed - before) > _TIE else 0.0
        return Evidence(
            marker=candidate,
            statistic=gain,
            p_value=float(max(p, floor, 0.0 if gain > 0 else 0.5)),  # a loss is never evidence of a gain
            null=(null - before) * self.unit,
            nbi=nbi,
            n_gain=n_gain,
            n_loss=n_loss,
            reallocated=reallocated,
            value_gain=gain,
            stopped_early=len(null) < self.settings.permutations,
            p_interaction=floor,
        )

    def _columns(self, markers: tuple[int, ...] | list[int]) -> np.ndarray:
        return self.standardised[self.trial.markers.columns(markers)]

    def _interaction(self, existing: tuple[int, ...]) -> InteractionTest:
        return InteractionTest(self._columns(existing).T, self.folds.contrast, self.curved)

    def _cross_fitted(self, markers: tuple[int, ...]) -> Learner:
        """With no marker, the rule is the better arm in the training folds."""
        columns = self._columns(markers)
        landmarks = self.landmarks if markers else self.landmarks[:0]
        rule = learner(columns, self.folds, landmarks, _GAMMA / max(len(columns), 1))
        cross_fit(rule, self.folds, 0)
        return rule

    def _net_benefit(self, old: Learner, new: Learner) -> list[float]:
        arm, propensity = self.trial.arm, self.trial.propensity
        by_split = [
            net_benefit(2 * before - 1, 2 * after - 1, arm, self.residual, propensity)
            for before, after in zip(old.treats, new.treats, strict=True)
        ]
        return np.mean(by_split, axis=0).tolist()

    def _permute(
        self,
        rule: Learner,
        fitted: np.ndarray,
        residual: np.ndarray,
        observed: float,
        most: int,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """The rule's value under each permutation, up to the one at which enough have reached `observed`."""
        arguments = (fitted.T.copy(), residual.T.copy(), *self._cells(fitted[:, 0]), random_state(rng))
        size = len(rule.features)
        batch = 1 + int(_PRODUCTS_PER_BATCH / ((len(fitted) + GROUPS * size) * (size + 5) ** 2))
        null, done, above = np.empty(most), 0, 0
        while done < most and above < ENOUGH_ABOVE:
            self.work.check()
            values = null[done : done + min(batch, max(ENOUGH_ABOVE, done // 2))]
            permuted_values(rule, self.folds, *arguments, values)
            reached = np.flatnonzero(values >= observed - _TIE)[: ENOUGH_ABOVE - above]
            above += len(reached)
            done += len(values) if above < ENOUGH_ABOVE else reached[-1] + 1
        return null[:done]

    def _cells(self, fitted: np.ndarray) -> Cells:
        """Arm × quintile of the candidate's fitted value × quintile of any given propensity."""
        trial = self.trial
        of_first_arm = np.where(trial.arm > 0, trial.propensity, 1 - trial.propensity)
        axes = [fitted] if trial.labels.propensity is None else [fitted, of_first_arm]
        # A small trial gets fewer parts, or its cells would hold too few patients to permute.
        parts = int(np.clip((len(trial) / 16) ** (1 / len(axes)), 2, 5))
        cell = (trial.arm > 0).astype(np.int16)
        for axis in map(settled, axes):
            cell = cell * parts + np.searchsorted(np.quantile(axis, np.arange(1, parts) / parts), axis)
        return cells_of(cell.astype(np.int16))


def _splits(count: int, rng: np.random.Generator) -> np.ndarray:
    """The first five are orthogonal Latin squares: no two groups are held out together twice."""
    row, column = np.divmod(np.arange(GROUPS), FOLDS)
    return np.array([(row + s * column) % FOLDS if s < FOLDS else rng.permutation(row) for s in range(count)])
