"""Cross-fitted outcome weighted learning with the squared loss: the default test's compiled loop.

A rule minimises Σ costᵢ·(labelᵢ − f(xᵢ))² plus a penalty. Like the hinge, this loss has the best rule
as its target; unlike it, it needs only sums over patients. Patients are dealt into groups, each fold
of each split is a union of groups, and so one pass over the data fits every fold of every split.

Arrays are features φ by patients, with the patients in the order of their groups. Feature 0 is 1.
"""

from typing import NamedTuple

import numpy as np

from mlhet.core.compiled import kernel
from mlhet.core.treatment.selection.permutation import shuffle_within

FOLDS = 5
GROUPS = FOLDS * FOLDS

_VECTORISED = {"reassoc", "contract"}
_LEAST_SCORE = 1e-9
"""A score nearer to 0 is a tie, which rounding must not decide."""


class Folds(NamedTuple):
    contrast: np.ndarray
    """Label times cost, for each patient."""
    cost: np.ndarray
    bounds: np.ndarray
    """Group g is the patients from `bounds[g]` up to `bounds[g + 1]`."""
    fold: np.ndarray
    """Splits by groups: the fold in which the group is held out."""


class Learner(NamedTuple):
    """The markers of a rule, and room to fit it. One thread uses one."""

    markers: np.ndarray
    features: np.ndarray
    """The constant and `markers`; for a Gaussian rule, also the kernel at each landmark."""
    landmarks: np.ndarray
    gamma: float
    penalty: np.ndarray
    sums: np.ndarray
    """For each group, and last for all: the lower half of Σ cost·φφᵀ, then the row Σ contrast·φ."""
    treats: np.ndarray
    """Splits by patients: 1.0 where the rule fitted without the patient recommends arm +1, else 0.0."""


def learner(markers: np.ndarray, folds: Folds, landmarks: np.ndarray, gamma: float) -> Learner:
    """A linear learner if there are no `landmarks`, the patients at which the Gaussian kernel is centred."""
    d, n = markers.shape
    size = 1 + d + len(landmarks)
    features = np.ones((size, n))
    features[1 : 1 + d] = markers
    penalty = np.diag([1e-9] + [1.0] * (size - 1))
    sums = np.zeros((GROUPS + 1, size + 1, size))
    return Learner(
        features[1 : 1 + d], features, landmarks, gamma, penalty, sums, np.empty((len(folds.fold), n))
    )


@kernel(fastmath=_VECTORISED)
def cross_fit(rule: Learner, folds: Folds, changed: int) -> None:
    """Fill `rule.treats`. The features before `changed` are as they were in the last call."""
    _gaussian_features(rule)
    _sum_groups(rule.features, folds, changed, rule.sums)
    size = len(rule.features)
    system, slopes = np.empty((size + 1, size)), np.empty((FOLDS, size))
    scores = np.empty(np.max(folds.bounds[1:] - folds.bounds[:-1]))
    flat, sums, penalty = system.reshape(-1), rule.sums.reshape(GROUPS + 1, -1), rule.penalty.reshape(-1)
    for split in range(len(folds.fold)):
        for fold in range(FOLDS):
            for j in range(len(flat)):
                flat[j] = sums[GROUPS, j]
            for j in range(len(penalty)):
                flat[j] += penalty[j]
            for group in range(GROUPS):
                if folds.fold[split, group] == fold:
                    for j in range(len(flat)):
                        flat[j] -= sums[group, j]
            _solve(system, slopes, fold)
        for group in range(GROUPS):
            start, count = (
                np.uint64(folds.bounds[group]),
                np.uint64(folds.bounds[group + 1] - folds.bounds[group]),
            )
            fold = folds.fold[split, group]
            for i in range(count):
                scores[i] = slopes[fold, 0]
            for j in range(1, size):
                slope = slopes[fold, j]
                for i in range(count):
                    scores[i] += slope * rule.features[j, start + i]
            for i in range(count):
                rule.treats[split, start + i] = 1.0 if scores[i] > _LEAST_SCORE else 0.0


@kernel(fastmath=_VECTORISED)
def value(treats: np.ndarray, contrast: np.ndarray) -> float:
    """The held-out value less that of giving everyone arm −1, averaged over the splits."""
    total = 0.0
    for split in range(len(treats)):
        for i in range(len(contrast)):
            total += contrast[i] * treats[split, i]
    return total / treats.size


@kernel()
def permuted_values(
    rule: Learner,
    folds: Folds,
    fitted: np.ndarray,
    residual: np.ndarray,
    members: np.ndarray,
    starts: np.ndarray,
    state: np.ndarray,
    values: np.ndarray,
) -> None:
    """Fill `values`, one for each permutation. The candidate is the last of the rule's markers."""
    first = len(rule.markers) - len(fitted)
    donor = np.zeros(len(members), np.int64)
    for permutation in range(len(values)):
        shuffle_within(members, starts, state, donor)
        for j in range(len(fitted)):
            for i in range(len(donor)):
                rule.markers[first + j, i] = fitted[j, i] + residual[j, np.uint64(donor[i])]
        cross_fit(rule, folds, 1 + first)
        values[permutation] = value(rule.treats, folds.contrast)


@kernel(fastmath=_VECTORISED)
def _gaussian_features(rule: Learner) -> None:
    """The kernel at each landmark, with the kernel's own norm as the penalty (the Nyström method)."""
    first, n, gamma = 1 + len(rule.markers), rule.features.shape[1], rule.gamma
    for k in range(len(rule.landmarks)):
        feature = rule.features[first + k]
        feature[:] = 0.0
        for j in range(len(rule.markers)):
            centre = rule.markers[j, rule.landmarks[k]]
            for i in range(n):
                feature[i] += (rule.markers[j, i] - centre) ** 2
        for i in range(n):
            feature[i] = _decay(gamma * feature[i])
        for other in range(k + 1):
            rule.penalty[first + k, first + other] = feature[rule.landmarks[other]]
        rule.penalty[first + k, first + k] += 1e-3  # landmarks can coincide


@kernel(inline="always")
def _decay(t: float) -> float:
    """exp(−t) within 1e-12, as the 256th power of a short series. Unlike the C library's, it vectorises."""
    x = min(t, 40.0) / -256
    power = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720))))))
    for _ in range(8):
        power *= power
    return power


@kernel(fastmath=_VECTORISED)
def _sum_groups(features: np.ndarray, folds: Folds, changed: int, sums: np.ndarray) -> None:
    size = len(features)
    for j in range(changed, size):
        sums[GROUPS, j] = 0.0
        sums[GROUPS, size, j] = 0.0
    for group in range(GROUPS):
        start, stop = np.uint64(folds.bounds[group]), np.uint64(folds.bounds[group + 1])
        for j in range(changed, size):
            for k in range(j + 1):
                total = 0.0
                for i in range(start, stop):
                    total += folds.cost[i] * features[j, i] * features[k, i]
                sums[group, j, k] = total
                sums[GROUPS, j, k] += total
            total = 0.0
            for i in range(start, stop):
                total += folds.contrast[i] * features[j, i]
            sums[group, size, j] = total
            sums[GROUPS, size, j] += total


@kernel(inline="always")
def _solve(system: np.ndarray, slopes: np.ndarray, fold: int) -> None:
    """Cholesky in place. The last row is the right side, so the same loop substitutes forwards."""
    size = system.shape[1]
    for k in range(size):
        inverse = 0.0
        for j in range(k, size + 1):
            entry = system[j, k]
            for m in range(k):
                entry -= system[j, m] * system[k, m]
            if j == k:
                inverse = system[k, k] = 1 / np.sqrt(entry)
            else:
                system[j, k] = entry * inverse
    for k in range(size - 1, -1, -1):
        entry = system[size, k]
        for j in range(k + 1, size):
            entry -= system[j, k] * slopes[fold, j]
        slopes[fold, k] = entry * system[k, k]
