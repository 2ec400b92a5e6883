"""The simulated trials of the NBI paper (Zhou, Song and Fu 2021).

Markers are uniform on (0, 1): Φ of correlated standard normals. Half the patients get each arm, and
the benefit is normal with mean 0.5 + X1 + 2·A·f(X) and SD 1, so the best rule is the sign of f.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import ndtr

from mlhet.core.treatment.trial.patients import Trial

Effect = Callable[[np.ndarray], np.ndarray]
"""f of a markers-by-patients array; `x[0]` is X1."""


@dataclass(frozen=True)
class Population:
    effect: Effect
    n_markers: int
    correlations: Mapping[tuple[int, int], float]
    existing: tuple[int, ...]
    true: tuple[int, ...]

    @property
    def candidates(self) -> tuple[int, ...]:
        return tuple(range(len(self.existing), self.n_markers))

    def markers(self, n: int, rng: np.random.Generator) -> np.ndarray:
        correlation = np.eye(self.n_markers)
        for (j, k), value in self.correlations.items():
            correlation[j, k] = correlation[k, j] = value
        return ndtr(rng.standard_normal((n, self.n_markers)) @ np.linalg.cholesky(correlation).T)

    def best_arm(self, x: np.ndarray) -> np.ndarray:
        return np.where(self.effect(x.T) > 0, 1.0, -1.0)

    def trial(self, n: int, rng: np.random.Generator) -> Trial:
        x, arm = self.markers(n, rng), np.where(np.arange(n) < n // 2, 1.0, -1.0)
        return Trial.simulated(x, arm, rng.normal(0.5 + x[:, 0] + 2 * arm * self.effect(x.T)))


def _plus(x: np.ndarray) -> np.ndarray:
    return np.maximum(x, 0)


NO_EXISTING: dict[str, Effect] = {
    "linear": lambda x: 0.5 * (1 + 2 * x[0] - 4 * x[1]),
    "binary": lambda x: 6 * (((x[0] > 0.29) & (x[1] < 0.71)) - 0.5),
    "nonlinear": lambda x: _plus(x[0] - 0.1) - _plus(x[1] - 0.22),
    "exponential": lambda x: np.exp(x[0] ** 2) - np.exp(x[1] ** 2),
}
TWO_EXISTING: dict[str, Effect] = {
    "linear": lambda x: 0.5 * (1 + x[0] + x[1] - 1.8 * x[2] - 2.2 * x[3]),
    "binary": lambda x: 6 * (((x[0] > 0.12) & (x[1] < 0.88) & (x[2] > 0.2) & (x[3] < 0.8)) - 0.5),
    "nonlinear": lambda x: _plus(x[0] - 0.9) - _plus(x[1] - 0.78) + _plus(x[2] - 0.1) - _plus(x[3] - 0.22),
    "exponential": lambda x: 1.5 * (1 + x[0] - np.log(x[1] + 1) + 2 * x[2] ** 3 - np.exp(x[3])),
}


def ten_candidates(scenario: str, existing: bool) -> Population:
    """Two candidates are true, two correlate with them at 0.5, and six with each other at 0.2."""
    first = 2 if existing else 0
    correlations = {(first, first + 2): 0.5, (first + 1, first + 3): 0.5}
    correlations |= dict.fromkeys(combinations(range(first + 4, first + 10), 2), 0.2)
    effect = (TWO_EXISTING if existing else NO_EXISTING)[scenario]
    return Population(effect, first + 10, correlations, tuple(range(first)), (first, first + 1))


def two_candidates(rho: float) -> Population:
    """X3 is true and X4 is noise. The supplement does not say what ρ correlates; this fits its figures."""
    return Population(
        lambda x: 1 + x[0] + x[1] ** 3 - np.exp(x[2]), 4, {(1, 2): rho, (0, 3): rho}, (0, 1), (2,)
    )
