"""The net benefit index test as its authors' program runs it (Zhou, Song and Fu 2021).

One fold trains and the other four validate, and each fold gives its own answer. The p-value counts
only the nulls strictly above the statistic. That is a fault: where the rule does not change, all are
0 and p is 0. The published tables depend on it, so it stays, and such p-values are marked.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from mlhet.core.compiled import kernel
from mlhet.core.errors import InputError, listing
from mlhet.core.stats.folds import deal_folds
from mlhet.core.svm.active_set import NotConverged, Workspace, workspace
from mlhet.core.svm.compiling import PLAIN
from mlhet.core.treatment.selection.findings import Evidence
from mlhet.core.treatment.selection.method import Settings
from mlhet.core.treatment.selection.published.net_benefit import net_benefit
from mlhet.core.treatment.selection.published.permutation import (
    cells_of,
    random_state,
    shuffle_within,
    split_candidate,
)
from mlhet.core.treatment.selection.published.rules import (
    FOLDS,
    GRID,
    MAX_GAUSSIAN_PATIENTS,
    Training,
    apply_linear,
    fit_tuned,
    recommend,
    training_set,
)
from mlhet.core.treatment.trial.patients import Trial, stream
from mlhet.core.work import Work

MAX_SPREAD = 1e9

_CELLS_PER_BATCH = 2_000_000
"""Patients × columns × permutations between checks for cancellation."""
_DEAL, _TUNE, _TOSS, _PERMUTE = range(4)


def fold_tests(trial: Trial, settings: Settings, work: Work) -> "list[FoldTest]":
    smaller_arm = int(min((trial.arm > 0).sum(), (trial.arm < 0).sum()))
    if smaller_arm < FOLDS**2:
        raise InputError(
            f"The published method tunes on five parts of a fifth of the patients, so it needs {FOLDS**2} "
            f"in each arm, and one has {smaller_arm}. Use --method=crossfit.",
            "--method",
        )
    if settings.kernel == "gaussian" and len(trial) > MAX_GAUSSIAN_PATIENTS:
        raise InputError(
            f"With the Gaussian kernel the published method takes up to {MAX_GAUSSIAN_PATIENTS:,} patients, "
            f"not {len(trial):,}. Use --kernel=linear or --method=crossfit.",
            "--kernel",
        )
    spreads = zip(trial.markers.column_names, trial.markers.values.std(axis=0), strict=True)
    if wide := [name for name, spread in spreads if not spread <= MAX_SPREAD]:
        raise InputError(
            f"The published method does not scale markers, and cannot be solved exactly where an SD is above "
            f"{MAX_SPREAD:.0e}: {listing(wide)}. Give them in larger units, or use --method=crossfit.",
            "--method",
        )
    fold = deal_folds(trial.arm, FOLDS, stream(settings.seed, _DEAL))
    return [FoldTest(trial, fold == k, k, settings, work) for k in range(FOLDS)]


class FoldTest:
    """The test that trains on one fold."""

    def __init__(self, trial: Trial, trains: np.ndarray, number: int, settings: Settings, work: Work) -> None:
        self.number, self.settings, self.work = number, settings, work
        self.training = training_set(trial, np.flatnonzero(trains), stream(settings.seed, _TUNE, number))
        self.size = len(self.training.patients)
        self.trial = trial.rows(np.concatenate([self.training.patients, np.flatnonzero(~trains)]))
        """The training patients come first."""
        self.held_out = (
            self.trial.arm[self.size :],
            self.trial.benefit[self.size :].astype(float),
            self.trial.propensity[self.size :],
        )
        self.cells = cells_of(self.trial.arm != trial.arm[0])
        self.old_rule = cache(self._old_rule)

    def __call__(self, existing: tuple[int, ...], candidate: int, hopeful: float = 1.0) -> Evidence:
        """Permuting stops once p must exceed the false discovery rate, since no selection can then change."""
        test = Permutations(self, existing, candidate)
        test.run_until(allowed_count(self.settings.fdr, self.settings.permutations) + 1)
        return test.evidence()

    def shortlist(self, existing: tuple[int, ...], candidates: Sequence[int]) -> set[int]:
        return set(candidates)

    def pair(self, existing: tuple[int, ...], candidates: Sequence[int]) -> tuple[Evidence, ...]:
        """The paper adds one marker at a time."""
        return ()

    def recommend(self, x: np.ndarray) -> np.ndarray:
        """For the held-out patients, from the markers of all."""
        return recommend(self.settings.kernel, self.training, x[: self.size].T, x[self.size :].T, self.work)

    def _old_rule(self, existing: tuple[int, ...]) -> np.ndarray:
        if existing:
            return self.recommend(self.trial.x(existing))
        toss = stream(self.settings.seed, _TOSS, self.number).choice([-1.0, 1.0], len(self.trial) - self.size)
        return toss * self.trial.arm[0]


def allowed_count(level: float, permutations: int) -> int:
    """The most nulls above the statistic with which p is still at most `level`."""
    return int(level * permutations * (1 + 1e-12))


class Permutations:
    """One candidate's statistic and its nulls so far. They are the same however the work is divided."""

    def __init__(self, fold: FoldTest, existing: tuple[int, ...], candidate: int) -> None:
        self.fold, self.candidate = fold, candidate
        kept, added = fold.trial.x(existing), fold.trial.x([candidate])
        self._x = np.hstack([kept, added])
        self._fitted, self._residual = split_candidate(kept, added)
        self._old, self._new = fold.old_rule(existing), fold.recommend(self._x)
        self.nbi, self.statistic, *self._groups = net_benefit(self._old, self._new, *fold.held_out)
        self._state = random_state(stream(fold.settings.seed, _PERMUTE, fold.number, candidate, *existing))
        self._null = np.empty(fold.settings.permutations)
        self.done = self.above = 0

    @property
    def finished(self) -> bool:
        return self.done == len(self._null)

    def run_until(self, above: int) -> None:
        """Permute until this many nulls exceed the statistic, or no permutation is left."""
        permute = self._permute_gaussian if self.fold.settings.kernel == "gaussian" else self._permute_linear
        while self.above < above and not self.finished:
            self.fold.work.check()
            null = permute(above - self.above)
            self._null[self.done : self.done + len(null)] = null
            self.done += len(null)
            self.above += int(np.count_nonzero(null > self.statistic))

    def _permute_linear(self, wanted: int) -> np.ndarray:
        fold, x = self.fold, self._x
        null = np.empty(min(len(self._null) - self.done, 1 + _CELLS_PER_BATCH // x.size // x.shape[1]))
        made = _linear_nulls(
            workspace(fold.size, x.shape[1]),
            fold.training,
            (x[: fold.size].T.copy(), x[fold.size :].T.copy()),
            (self._fitted.T.copy(), self._residual.T.copy()),
            (*fold.cells, self._state),
            self._old,
            fold.held_out,
            self.statistic,
            wanted,
            (np.zeros(len(x), np.int64), np.zeros(x.shape[1] + 1), np.empty(len(GRID)), self._old.copy()),
            null,
        )
        if made < 0:
            raise NotConverged
        return null[:made]

    def _permute_gaussian(self, wanted: int) -> np.ndarray:
        donor = np.zeros(len(self._x), np.int64)
        shuffle_within(*self.fold.cells, self._state, donor)
        self._x[:, -self._fitted.shape[1] :] = self._fitted + self._residual[donor]
        return np.array([net_benefit(self._old, self.fold.recommend(self._x), *self.fold.held_out)[1]])

    def evidence(self) -> Evidence:
        null = self._null[: self.done]
        arm, benefit, propensity = self.fold.held_out
        return Evidence(
            marker=self.candidate,
            statistic=self.statistic,
            p_value=self.above / self.done,
            null=null,
            nbi=self.nbi,
            n_gain=self._groups[0],
            n_loss=self._groups[1],
            reallocated=float(np.mean(self._old != self._new)),
            value_gain=float(
                np.mean((benefit - benefit.mean()) / propensity * arm * (self._new - self._old)) / 2
            ),
            stopped_early=not self.finished,
            rests_on_ties=bool(np.any(null == self.statistic)),
        )


@kernel(**PLAIN)
def _linear_nulls(
    space: Workspace,
    training: Training,
    markers: tuple[np.ndarray, np.ndarray],
    candidate: tuple[np.ndarray, np.ndarray],
    shuffle: tuple[np.ndarray, np.ndarray, np.ndarray],
    old: np.ndarray,
    held_out: tuple[np.ndarray, np.ndarray, np.ndarray],
    statistic: float,
    wanted: int,
    memory: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    null: np.ndarray,
) -> int:
    """Fill `null` until `wanted` exceed the statistic. Returns how many were made, or -1 if a fit failed."""
    (known, unseen), (fitted, residual) = markers, candidate
    size, first = known.shape[1], len(known) - len(fitted)
    donor, rule, correct, new = memory
    for made in range(len(null)):
        shuffle_within(shuffle[0], shuffle[1], shuffle[2], donor)
        for j in range(len(fitted)):
            for i in range(size):
                known[first + j, i] = fitted[j, i] + residual[j, np.uint64(donor[i])]
            for i in range(len(old)):
                patient = np.uint64(size + i)
                unseen[first + j, i] = fitted[j, patient] + residual[j, np.uint64(donor[patient])]
        if not fit_tuned(space, training, known, rule, correct):
            return -1
        apply_linear(rule, unseen, new)
        null[made] = net_benefit(old, new, held_out[0], held_out[1], held_out[2])[1]
        wanted -= null[made] > statistic
        if wanted == 0:
            return made + 1
    return len(null)
