"""A treatment rule: all that is needed to recommend an arm for a new patient."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mlhet.core.data.design import Design, Variable
from mlhet.core.data.encoding import encode_as
from mlhet.core.data.frames import as_table
from mlhet.core.errors import InputError, listing
from mlhet.core.treatment.rules.boundary import Boundary, Gaussian, arm_of, gaussian_kernel
from mlhet.core.treatment.rules.learning import GAUSSIAN_PATIENTS, learn, trial_contrasts
from mlhet.core.treatment.trial.baseline import settled
from mlhet.core.treatment.trial.gaps import gaps_of, missing_counts
from mlhet.core.treatment.trial.patients import Labels, Trial, stream, typical_values
from mlhet.core.work import Work

MAX_COLUMNS = 300
_CENTRES = 300
_DRAW_CENTRES = 30


@dataclass(frozen=True, eq=False)
class Rule:
    variables: tuple[Variable, ...]
    boundary: Boundary
    labels: Labels
    typical: np.ndarray
    """For each column, the trial's median or commonest category: what a missing value is imputed as."""
    lowest: np.ndarray
    highest: np.ndarray
    """Each column's range in the trial."""

    @property
    def markers(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables)

    @property
    def column_names(self) -> list[str]:
        return [name for variable in self.variables for name in variable.column_names]

    @property
    def kernel(self) -> str:
        return "gaussian" if isinstance(self.boundary, Gaussian) else "linear"

    def encode(self, X: Any) -> Design:
        """A data frame's columns are found by name.

        An array is laid out like the array that the rule was fitted on. One with too few columns for that,
        or for a rule from a data frame, holds the rule's markers in their order.
        """
        return encode_as(self.variables, as_table(X))

    def scores(self, X: Any) -> np.ndarray:
        """Positive for the first of `labels.arms`."""
        gaps = gaps_of(design := self.encode(X))
        if design.missing().any():
            raise InputError(f"These markers have missing values: {missing_counts(gaps)}.")
        return self.boundary(design.values)

    def recommend(self, X: Any) -> np.ndarray:
        """An arm for each row, as the trial's data named it."""
        return np.array(self.labels.arms)[(arm_of(self.scores(X)) < 0).astype(int)]

    def arms_for(self, markers: Design) -> np.ndarray:
        """±1 for rows that are encoded as the trial's were, with or without other markers."""
        return arm_of(
            self.boundary(markers.values[:, markers.columns(map(markers.names.index, self.markers))])
        )

    def choose(self, markers: Design) -> np.ndarray:
        own = markers.select([markers.names.index(name) for name in self.markers]).values
        return (arm_of(self.boundary(np.where(np.isnan(own), self.typical, own))) < 0).astype(np.intp)

    def __repr__(self) -> str:
        arms = " or ".join(self.labels.arm_name(sign) for sign in (1, -1))
        return f"<{self.kernel} rule for {arms}, on {listing(self.markers) or 'no marker'}>"


def learn_rule(
    trial: Trial,
    markers: Sequence[int],
    *,
    kernel: str = "auto",
    weights: str = "residual",
    seed: int = 0,
    jobs: int | None = None,
    work: Work,
) -> Rule:
    """The tuned rule on `markers`. The trial's other markers help to remove noise from the outcome."""
    design = trial.markers.select(markers)
    x = design.values
    if x.shape[1] > MAX_COLUMNS:
        raise InputError(f"A rule takes up to {MAX_COLUMNS} marker columns, not {x.shape[1]:,}.", "--markers")
    contrast = trial_contrasts(trial, weights)
    boundary = learn(x, contrast, trial.arm, kernel=kernel, seed=seed, jobs=jobs, work=work).boundary
    if isinstance(boundary, Gaussian):
        boundary = _without_patients(boundary, x, stream(seed, _DRAW_CENTRES))
    return Rule(
        design.variables, boundary, trial.labels, typical_values(design), x.min(axis=0), x.max(axis=0)
    )


def _without_patients(exact: Gaussian, x: np.ndarray, rng: np.random.Generator) -> Gaussian:
    """Nearly the same score, as a sum over random centres.

    An SVM's own centres are patients, and a rule is made to be passed on. The new centres are normal
    draws with the markers' covariance, and their weights are fitted to the exact score.
    """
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
