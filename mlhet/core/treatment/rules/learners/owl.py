"""Outcome weighted learning (Zhao et al. 2012): a weighted SVM, tuned on the cross-validated value.

Each patient has a *contrast*, whose sign is the label and whose size is the cost of getting it wrong.
A rule's value is, up to a constant, the mean of contrast × recommendation / 2.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from mlhet.core.errors import InputError
from mlhet.core.stats.folds import deal_folds, out_of_fold
from mlhet.core.stats.standardising import Scaling
from mlhet.core.svm.active_set import NotConverged, fit_linear
from mlhet.core.svm.smo import Solution, decision_values, fit_svm
from mlhet.core.treatment.rules.shapes.gaussian import GAUSSIAN_PATIENTS, Gaussian, gaussian_kernel
from mlhet.core.treatment.rules.shapes.linear import Linear
from mlhet.core.treatment.rules.shapes.shape import TIE, arm_of
from mlhet.core.treatment.trial.baseline import contrasts, settled, unit_costs
from mlhet.core.treatment.trial.grouping import codes_of
from mlhet.core.treatment.trial.patients import Trial, stream
from mlhet.core.work import Work, parallel_map

MAX_COLUMNS = 300
FOLDS = 5
LINEAR_COSTS = (None, 1.0, 4.0, 1 / 16)
"""In order of preference, where values tie. None is the squared loss in place of the hinge: where few
patients should have the other arm, the hinge's best linear rule is often constant at every cost."""
GAUSSIAN_COSTS = (1 / 4, 1.0, 4.0)
GAMMAS = (1 / 4, 1.0, 4.0)
"""Divided by the number of columns."""
GAUSSIAN_TUNING_PATIENTS = 1_000
"""A Gaussian rule is tuned on a random sample of at most so many."""

DEAL = 20
"""The random stream of the folds."""
_DRAW_CENTRES = 30
_CENTRES = 300


@dataclass(frozen=True, eq=False)
class Learned:
    boundary: Linear | Gaussian
    C: float | None
    """None for the squared loss, and for a rule without markers."""


def trial_contrasts(trial: Trial, weights: str = "residual") -> np.ndarray:
    """From the residual outcome, or as published from the outcome shifted to be positive."""
    if weights == "residual":
        return contrasts(trial)
    return trial.arm * (trial.benefit + abs(trial.benefit.min()) + 0.001) / trial.propensity


def learn_owl(
    trial: Trial,
    markers: Sequence[int],
    *,
    kernel: str,
    weights: str = "residual",
    seed: int,
    jobs: int | None = None,
    work: Work,
) -> Linear | Gaussian:
    x = trial.x(markers)
    if x.shape[1] > MAX_COLUMNS:
        raise InputError(
            f"--learner=owl takes up to {MAX_COLUMNS} marker columns, not {x.shape[1]:,}.", "--markers"
        )
    contrast = trial_contrasts(trial, weights)
    boundary = learn(
        x,
        contrast,
        trial.arm,
        kernel=kernel,
        clusters=codes_of(trial.clusters),
        seed=seed,
        jobs=jobs,
        work=work,
    ).boundary
    return without_patients(boundary, x, seed)


def learn(
    x: np.ndarray,
    contrast: np.ndarray,
    arm: np.ndarray,
    *,
    kernel: str,
    C: float | None = None,
    gamma: float | None = None,
    clusters: np.ndarray | None = None,
    seed: int = 0,
    jobs: int | None = None,
    work: Work,
) -> Learned:
    """`C` and `gamma`, tuned where they are None, apply to standardised markers and costs of mean 1."""
    contrast = unit_costs(contrast)
    if not x.size or not np.ptp(x, axis=0).any():
        return Learned(Linear(np.zeros(x.shape[1]), 1.0 if contrast.sum() > 0 else -1.0), None)
    scaling, rng = Scaling.standard(x), stream(seed, DEAL)
    patients = _Patients(settled(scaling(x)), contrast, deal_folds(arm, FOLDS, rng, clusters), jobs, work)
    linear_costs: Sequence[float | None] = LINEAR_COSTS if C is None else [C]
    costs = GAUSSIAN_COSTS if C is None else [C]

    if kernel != "linear":
        gammas = [each / x.shape[1] for each in GAMMAS] if gamma is None else [gamma]
        order = rng.permutation(len(x))
        few = patients.rows(np.sort(order[:GAUSSIAN_TUNING_PATIENTS]))
        fitted_on = np.sort(order[:GAUSSIAN_PATIENTS])
        many = few if len(fitted_on) == len(few.z) else patients.rows(fitted_on)
        many = replace(many, fold=deal_folds(arm, FOLDS, rng, clusters)[fitted_on])
        grid = [(width, cost) for width in gammas for cost in costs]
        gains = (
            few.held_out_gaussian(gammas, costs) if kernel == "auto" or len(grid) > 1 else np.zeros((1, 1))
        )
        width, cost = grid[_best(gains)]
        # The best of a grid is flattered by the folds that picked it, so it must win again on new ones.
        if kernel == "gaussian" or (
            _clearly_better(gains, few.held_out_linear(linear_costs))
            and _clearly_better(many.held_out_gaussian([width], [cost]), many.held_out_linear(linear_costs))
        ):
            fit = many.fit_gaussian(many.gram(width), cost)
            support = fit.coefficients != 0
            return Learned(
                Gaussian(scaling, width, many.z[support], fit.coefficients[support], fit.intercept), cost
            )

    chosen = linear_costs[_best(patients.held_out_linear(linear_costs))] if C is None else C
    w, b = patients.fit_linear(chosen)
    w = np.where(np.abs(w) > TIE, w, 0.0) / scaling.scale  # less is the solver's tolerance
    return Learned(Linear(w, b - float(w @ scaling.centre)), chosen)


def without_patients(exact: Linear | Gaussian, x: np.ndarray, seed: int) -> Linear | Gaussian:
    """A Gaussian rule with nearly the same score, as a sum over random centres.

    An SVM's own centres are patients, and a rule is made to be passed on. The new centres are normal
    draws with the markers' covariance, and their weights are fitted to the exact score.
    """
    if isinstance(exact, Linear):
        return exact
    rng = stream(seed, _DRAW_CENTRES)
    x = x[rng.permutation(len(x))[:GAUSSIAN_PATIENTS]]
    z = settled(exact.scaling(x))
    covariance = z.T @ z / len(z) + 0.05 * np.eye(z.shape[1])
    centres = (
        rng.standard_normal((max(_CENTRES, 3 * z.shape[1]), z.shape[1])) @ np.linalg.cholesky(covariance).T
    )
    features = gaussian_kernel(z, centres, exact.gamma)
    scores, mean = exact(x), features.mean(axis=0)
    features -= mean
    gram = features.T @ features
    weights = np.linalg.solve(gram + 3e-3 * np.eye(len(centres)), features.T @ (scores - scores.mean()))
    return replace(exact, centres=centres, weights=weights, intercept=float(scores.mean() - mean @ weights))


def _best(gains: np.ndarray) -> int:
    return int(np.argmax(gains.sum(axis=1)))


def _clearly_better(gaussian: np.ndarray, linear: np.ndarray) -> bool:
    """Whether the best Gaussian rule beats the best linear one by more than a standard error."""
    difference = gaussian[_best(gaussian)] - linear[_best(linear)]
    return bool(difference.mean() > difference.std() / np.sqrt(len(difference)))


@dataclass(frozen=True, eq=False)
class _Patients:
    """The `held_out` methods give, for each setting and patient, the contrast times the recommendation."""

    z: np.ndarray
    contrast: np.ndarray
    fold: np.ndarray
    jobs: int | None
    work: Work
    grams: dict[float, np.ndarray] = field(default_factory=dict)

    def gram(self, gamma: float) -> np.ndarray:
        """Kept, since making it takes longer than a fit."""
        if gamma not in self.grams:
            self.grams[gamma] = gaussian_kernel(self.z, self.z, gamma)
        return self.grams[gamma]

    @property
    def labels(self) -> np.ndarray:
        return np.where(self.contrast > 0, 1.0, -1.0)

    def rows(self, index: np.ndarray) -> "_Patients":
        return _Patients(self.z[index], self.contrast[index], self.fold[index], self.jobs, self.work)

    def fit_linear(self, cost: float | None) -> tuple[np.ndarray, float]:
        if cost is not None:
            return fit_linear(self.z, self.labels, cost * np.abs(self.contrast))
        terms = np.column_stack([self.z, np.ones(len(self.z))])
        penalty = np.diag([1.0] * self.z.shape[1] + [1e-9])
        rule = np.linalg.solve(terms.T * np.abs(self.contrast) @ terms + penalty, terms.T @ self.contrast)
        return rule[:-1], float(rule[-1])

    def held_out_linear(self, costs: Sequence[float | None]) -> np.ndarray:
        def predict(rows: np.ndarray, held: np.ndarray) -> np.ndarray:
            training, scores = self.rows(rows), np.empty((len(held), len(costs)))
            for k, cost in enumerate(costs):
                self.work.check()
                w, b = training.fit_linear(cost)
                scores[:, k] = self.z[held] @ w + b
            return scores

        return self._held_out(predict)

    def held_out_gaussian(self, gammas: Sequence[float], costs: Sequence[float]) -> np.ndarray:
        grams = parallel_map(self.gram, gammas, jobs=self.jobs, work=self.work)

        def predict(gram: np.ndarray, rows: np.ndarray, held: np.ndarray) -> np.ndarray:
            per_cost, scores = np.zeros(len(rows)), np.empty((len(held), len(costs)))
            for k, cost in enumerate(costs):
                fit = self.fit_gaussian(gram, cost, rows, per_cost * cost)
                scores[:, k] = decision_values(gram, rows, fit.coefficients, fit.intercept, held)
                per_cost = fit.coefficients / cost
            return scores

        return self._held_out(lambda rows, held: np.hstack([predict(gram, rows, held) for gram in grams]))

    def _held_out(self, predict: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
        scores = out_of_fold(self.fold, predict, partial(parallel_map, jobs=self.jobs, work=self.work))
        return self.contrast * arm_of(np.ascontiguousarray(scores.T))

    def fit_gaussian(
        self, gram: np.ndarray, cost: float, rows: np.ndarray | None = None, start: np.ndarray | None = None
    ) -> Solution:
        index = slice(None) if rows is None else rows
        costs = cost * np.abs(self.contrast[index])
        fit = fit_svm(gram, self.labels[index], costs, rows=rows, start=start, work=self.work)
        if not fit.converged:
            raise NotConverged("The Gaussian SVM solver reached its step limit.")
        return fit
