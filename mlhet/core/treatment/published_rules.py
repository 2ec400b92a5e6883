"""Outcome weighted learning as the NBI paper's program tunes it.

Markers are not scaled, a patient costs C·B/π with B shifted to be positive, and C is the first on a
grid with the best unweighted accuracy in five folds. Markers come as (columns, patients) arrays.
"""

from typing import NamedTuple

import numpy as np

from mlhet.core.compiled import kernel
from mlhet.core.svm.active_set import (
    TIE,
    NotConverged,
    Workspace,
    count_correct,
    load,
    read_rule,
    set_costs,
    solve,
    start_from,
    workspace,
)
from mlhet.core.svm.active_set_state import INNER
from mlhet.core.svm.smo import MAX_STEPS, TOLERANCE, decision_values, fit_svm, smo
from mlhet.core.treatment.trial import Trial, deal_folds
from mlhet.core.work import Work

FOLDS = 5
GRID = 2.0 ** np.arange(-4, 4)
"""The values of C, and of the Gaussian kernel's γ."""


class Training(NamedTuple):
    """The patients that a rule is tuned and fitted on, sorted by their fold."""

    patients: np.ndarray
    arm: np.ndarray
    starts: np.ndarray
    """Fold k is the positions from `starts[k]` up to `starts[k + 1]`."""
    costs: np.ndarray
    """A row for each fold, with 0 for the patients in it, and a last row with everyone's B/π."""


def training_set(trial: Trial, patients: np.ndarray, rng: np.random.Generator) -> Training:
    fold = deal_folds(trial.arm[patients], FOLDS, rng)
    patients, fold = patients[np.argsort(fold, kind="stable")], np.sort(fold)
    lowest = trial.benefit.min()
    cost = (trial.benefit[patients] + (0.001 - lowest if lowest < 0 else 0)) / trial.propensity[patients]
    folds = np.arange(FOLDS + 1)
    return Training(
        patients, trial.arm[patients], np.searchsorted(fold, folds), cost * (fold != folds[:, None])
    )


def recommend(kernel: str, training: Training, known: np.ndarray, new: np.ndarray, work: Work) -> np.ndarray:
    """The arms, ±1, that a rule tuned and fitted on the markers `known` gives to the markers `new`."""
    known, new = np.ascontiguousarray(known), np.ascontiguousarray(new)
    if kernel == "gaussian":
        return _recommend_gaussian(training, known, new, work)
    rule, arms = np.zeros(len(known) + 1), np.empty(new.shape[1])
    if not tune_linear(workspace(len(training.arm), len(known)), training, known, rule, np.empty(len(GRID))):
        raise NotConverged
    apply_linear(rule, new, arms)
    return arms


@kernel(**INNER)
def tune_linear(
    space: Workspace, training: Training, known: np.ndarray, rule: np.ndarray, correct: np.ndarray
) -> bool:
    """Overwrite `rule`, the (w, b) to start from, with the tuned rule. False if a fit did not converge.

    `correct` gets the number of held-out patients whose arm each C predicts.
    """
    d = len(known)
    load(space, known, training.arm)
    start_from(space, rule, rule[d])
    converged = True
    for c in range(len(GRID)):
        correct[c] = 0
    for fold in range(FOLDS):
        set_costs(space, training.costs[fold])
        for position in range(len(GRID)):
            c = position if fold % 2 else len(GRID) - 1 - position  # to and fro, so that C never jumps
            converged &= solve(space, GRID[c])
            correct[c] += count_correct(space, training.starts[fold], training.starts[fold + 1])
    best = 0
    for c in range(len(GRID)):
        best = c if correct[c] > correct[best] else best
    set_costs(space, training.costs[FOLDS])
    converged &= solve(space, GRID[best])
    rule[d] = read_rule(space, rule)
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


def _recommend_gaussian(training: Training, known: np.ndarray, new: np.ndarray, work: Work) -> np.ndarray:
    from scipy.spatial.distance import cdist

    distances = cdist(known.T, known.T, "sqeuclidean")
    correct = np.zeros((len(GRID), len(GRID)))
    for g, gamma in enumerate(GRID):
        gram = np.exp(-gamma * distances)
        for fold in range(FOLDS):
            work.check()
            if not _count_correct_gaussian(gram, training, fold, correct[:, g]):
                raise NotConverged("The Gaussian SVM solver reached its step limit.")
    C, gamma = GRID[np.array(np.unravel_index(correct.argmax(), correct.shape))]
    fit = fit_svm(np.exp(-gamma * distances), training.arm, C * training.costs[FOLDS], work=work)
    if not fit.converged:
        raise NotConverged("The Gaussian SVM solver reached its step limit.")
    scores = np.exp(-gamma * cdist(new.T, known.T, "sqeuclidean")) @ fit.coefficients + fit.intercept
    return np.where(scores > TIE, 1.0, -1.0)


@kernel()
def _count_correct_gaussian(gram: np.ndarray, training: Training, fold: int, correct: np.ndarray) -> bool:
    rows = np.flatnonzero(training.costs[fold])
    held_out = np.arange(training.starts[fold], training.starts[fold + 1])
    arm, cost, coefficients = training.arm[rows], training.costs[fold][rows], np.zeros(len(rows))
    for c in range(len(GRID)):
        coefficients *= 2  # as C does
        b, _, converged = smo(gram, rows, arm, GRID[c] * cost, coefficients, TOLERANCE, MAX_STEPS)
        if not converged:
            return False
        scores = decision_values(gram, rows, coefficients, b, held_out)
        for i in range(len(held_out)):
            correct[c] += (scores[i] > TIE) == (training.arm[held_out[i]] > 0)
    return True
