"""The two forms of a rule's score, as functions of markers in their own units. Above 0 is arm +1."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from mlhet.core.treatment.trial.baseline import Scaling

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
        scores = [gaussian_kernel(z, self.centres, self.gamma) @ self.weights for z in parts]
        return np.concatenate(scores) + self.intercept


Boundary: TypeAlias = Linear | Gaussian


def arm_of(scores: np.ndarray) -> np.ndarray:
    return np.where(scores > TIE, 1.0, -1.0)


def gaussian_kernel(first: np.ndarray, second: np.ndarray, gamma: float) -> np.ndarray:
    """exp(−γ‖a − b‖²) for each pair of rows. Two more columns make the exponent one matrix product."""
    left = np.column_stack([2 * first, -np.sum(first**2, axis=1), np.ones(len(first))])
    right = np.column_stack([second, np.ones(len(second)), -np.sum(second**2, axis=1)])
    exponent = (gamma * left) @ right.T
    return np.exp(exponent, out=exponent)
