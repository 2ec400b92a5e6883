"""The two forms of a rule's score, as functions of markers in their own units. Above 0 is arm +1."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from mlhet.core.treatment.baseline import Scaling

TIE = 1e-5
"""A score up to this goes to arm −1. Below it, the sign comes from the solver's tolerance."""

_ROWS_AT_ONCE = 2_000


@dataclass(frozen=True, eq=False)
class Linear:
    weights: np.ndarray
    intercept: float

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return x @ self.weights + self.intercept


@dataclass(frozen=True, eq=False)
class Gaussian:
    """intercept + Σ weightₖ·exp(−γ‖z − centreₖ‖²), where z is the standardised markers."""

    scaling: Scaling
    gamma: float
    centres: np.ndarray
    weights: np.ndarray
    intercept: float

    def __call__(self, x: np.ndarray) -> np.ndarray:
        parts = np.array_split(self.scaling(x), 1 + len(x) // _ROWS_AT_ONCE)
        scores = [np.exp(-self.gamma * squared_distances(z, self.centres)) @ self.weights for z in parts]
        return np.concatenate(scores) + self.intercept


Boundary: TypeAlias = Linear | Gaussian


def arm_of(scores: np.ndarray) -> np.ndarray:
    return np.where(scores > TIE, 1.0, -1.0)


def squared_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    distances = first @ second.T
    distances *= -2
    distances += np.einsum("ij,ij->i", first, first)[:, None]
    distances += np.einsum("ij,ij->i", second, second)
    return np.maximum(distances, 0, out=distances)
