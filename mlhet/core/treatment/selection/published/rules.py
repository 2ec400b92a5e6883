"""Outcome weighted learning as the NBI paper's program tunes it.

Markers are not scaled, a patient costs C·B/π with B shifted to be positive, and C is the first on a
grid with the best unweighted accuracy in five folds. Markers come as (columns, patients) arrays.
"""

from typing import NamedTuple

import numpy as np

from mlhet.core.compiled import kernel
from mlhet.core.stats.folds import deal_folds
from mlhet.core.svm.active_set import (
    TIE,
    NotConverged,
    Workspace,
    count_correct,
    load,
    read_rule,
    set_costs,
    solve,
    workspace,
)
from mlhet.core.svm.compiling import INNER, PLAIN
from mlhet.core.svm.smo import MAX_STEPS, TOLERANCE, Solution, decision_values, fit_svm, smo
from mlhet.core.treatment.rules.learners.owl import trial_contrasts
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.work import Work

FOLDS = 5
GRID = 2.0 ** np.arange(-4, 4)
"""The values of C, and of the Gaussian kernel's γ."""
MAX_GAUSSIAN_PATIENTS = 5_000

_MOST_FACTORS = 200


class Training(NamedTuple):
    """The patients that a rule is tuned and fitted on, sorted by their fold."""

    patients: np.ndarray
    arm: np.ndarray
    starts: np.ndarray
    """Fold k is the positions from `starts[k]` up to `starts[k + 1]`."""
    costs: np.ndarray
    """A row for each fold, with 0 for the patients in it, and a last row with everyone's B/π."""


def folds_of(training: Training) -> np.ndarray:
    return np.repeat(np.arange(FOLDS), np.diff(training.starts))


def training_set(trial: Trial, patients: np.ndarray, rng: np.random.Generator) -> Training:
    fold = deal_folds(trial.arm[patients], FOLDS, rng)
    patients, fold = patients[np.argsort(fold, kind="stable")], np.sort(fold)
    cost = np.abs(trial_contrasts(trial, "shifted"))[patients]
    folds = np.arange(FOLDS + 1)
    return Training(
        patients, trial.arm[patients], np.searchsorted(fold, folds), cost * (fold != folds[:, None])
    )


def recommend(kernel: str, training: Training, known: np.ndarray, new: np.ndarray, work: Work) -> np.ndarray:
    """The arms, ±1, that a rule tuned and fitted on the markers `known` gives to the markers `new`."""
    known, new = np.ascontiguousarray(known), np.ascontiguousarray(new)
    if kernel == "gaussian" and len(known):
        C, gamma = tune_gaussian(training, known, work)
        fit = fit_gaussian(gaussian_gram(known, known, gamma), training.arm, C * training.costs[FOLDS], work)
        return np.where(gaussian_gram(new, known, gamma) @ fit.coefficients + fit.intercept > TIE, 1.0, -1.0)
    arms = np.empty(new.shape[1])
    apply_linear(_tuned_linear(training, known)[0], new, arms)
    return arms


def linear_accuracy(training: Training, known: np.ndarray) -> np.ndarray:
    """For each C, the number of held-out patients whose arm the linear rule predicts."""
    return _tuned_linear(training, np.ascontiguousarray(known))[1]


def _tuned_linear(training: Training, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rule, correct = np.zeros(len(known) + 1), np.empty(len(GRID))
    # Its plain Python form: as a kernel of its own, it would compile the whole solver once more.
    uncompiled = getattr(fit_tuned, "py_func", fit_tuned)
    if not uncompiled(workspace(len(training.arm), len(known)), training, known, rule, correct):
        raise NotConverged
    return rule, correct


@kernel(**PLAIN, inline="always")
def fit_tuned(
    space: Workspace, training: Training, known: np.ndarray, rule: np.ndarray, correct: np.ndarray
) -> bool:
    """Write the tuned rule, (w, b), into `rule`, and each C's count into `correct`. False if a fit failed."""
    load(space, known, training.arm)
    converged = True
    for c in range(len(GRID)):
        correct[c] = 0
    for fold in range(FOLDS):
        set_costs(space, training.costs[fold])
        first, last = training.starts[fold], training.starts[fold + 1]
        for position in range(len(GRID)):
            c = len(GRID) - 1 - position if fold % 2 else position  # to and fro, so that C never jumps
            converged &= solve(space, GRID[c])
            correct[c] += count_correct(space, first, last)
    best = 0
    for c in range(len(GRID)):
        best = c if correct[c] > correct[best] else best
    set_costs(space, training.costs[FOLDS])
    converged &= solve(space, GRID[best])
    rule[len(known)] = read_rule(space, rule)
    return converged


@kernel(**INNER)
def apply_linear(rule: np.ndarray, new: np.ndarray, arms: np.ndarray) -> None:
    b = rule[len(new)]
    for i in range(len(arms)):
        arms[i] = b
    for j in range(len(new)):
        w = rule[j]
        for i in range(len(arms)):
            arms[i] += w * new[j, i]
    for i in range(len(arms)):
        arms[i] = 1.0 if arms[i] > TIE else -1.0


def gaussian_gram(first: np.ndarray, second: np.ndarray, gamma: float) -> np.ndarray:
    from scipy.spatial.distance import cdist

    gram = cdist(first.T, second.T, "sqeuclidean")
    gram *= -gamma
    return np.exp(gram, out=gram)


def fit_gaussian(gram: np.ndarray, arm: np.ndarray, cost: np.ndarray, work: Work) -> Solution:
    fit = fit_svm(gram, arm, cost, work=work)
    if not fit.converged:
        raise NotConverged
    return fit


def tune_gaussian(training: Training, known: np.ndarray, work: Work) -> tuple[float, float]:
    """C and γ: of the most accurate pairs, the one with the least C and then the least γ."""
    from scipy.linalg.lapack import dpstrf

    n = len(training.arm)
    correct = np.zeros((len(GRID), len(GRID)))
    gram, rank = gaussian_gram(known, known, GRID[0]), 0
    for g in range(len(GRID)):
        work.check()
        if g:
            gram *= gram  # γ doubles
        # A wide kernel on few markers has a low rank: it is a linear kernel on its Cholesky factor,
        # which the active set solves several times faster than SMO. The rank only grows with γ.
        if rank <= min(n // 4, _MOST_FACTORS):
            factor, pivots, rank, _ = dpstrf(gram.T, tol=1e-8)
        if rank <= min(n // 4, _MOST_FACTORS):
            correct[:, g] = linear_accuracy(training, np.triu(factor[:rank])[:, np.argsort(pivots)])
            continue
        for fold in range(FOLDS):
            work.check()
            if not _count_gaussian(gram, training, fold, correct[:, g]):
                raise NotConverged
    c, g = divmod(int(correct.argmax()), len(GRID))
    return GRID[c], GRID[g]


def _count_gaussian(gram: np.ndarray, training: Training, fold: int, correct: np.ndarray) -> bool:
    rows = np.flatnonzero(training.costs[fold])
    held_out = np.arange(training.starts[fold], training.starts[fold + 1])
    arm, cost, coefficients = training.arm[rows], training.costs[fold][rows], np.zeros(len(rows))
    for c in range(len(GRID)):
        coefficients *= 2  # as C does
        b, _, converged = smo(gram, rows, arm, GRID[c] * cost, coefficients, TOLERANCE, MAX_STEPS)
        if not converged:
            return False
        scores = decision_values(gram, rows, coefficients, b, held_out)
        correct[c] += np.count_nonzero((scores > TIE) == (training.arm[held_out] > 0))
    return True
