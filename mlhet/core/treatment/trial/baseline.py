"""The outcome that a patient's markers predict, whatever the arm.

Subtracting any function of the markers from the outcome leaves the best rule as it is, and
subtracting a good one removes most of the noise from learning it.
"""

from dataclasses import dataclass

import numpy as np

from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.treatment.trial.prognosis import left_singular

_PENALTIES = 10.0 ** np.arange(2.5, -4.1, -0.5)
"""Per patient, strongest first."""


@dataclass(frozen=True, eq=False)
class Scaling:
    centre: np.ndarray
    scale: np.ndarray

    @classmethod
    def standard(cls, x: np.ndarray) -> "Scaling":
        """To mean 0 and SD 1. A constant column becomes exactly 0."""
        low, high = x.min(axis=0), x.max(axis=0)
        constant = high - low <= 1e-14 * np.abs(high)
        span = np.where(constant, 1, high - low)  # dividing first keeps the squares finite
        unit = (x - low) / span
        return cls(
            low + span * unit.mean(axis=0), np.where(constant, np.inf, span) * (unit.std(axis=0) + constant)
        )

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return (x - self.centre) / self.scale


@dataclass(frozen=True, eq=False)
class Baseline:
    """A ridge regression on standardised markers and their squares."""

    markers: Scaling
    squared: np.ndarray
    squares: Scaling
    limits: tuple[np.ndarray, np.ndarray]
    slopes: np.ndarray
    intercept: float

    def __call__(self, x: np.ndarray) -> np.ndarray:
        z = self.markers(np.clip(x, *self.limits))  # a square must not extrapolate to an outlier
        return np.hstack([z, self.squares(z[:, self.squared] ** 2)]) @ self.slopes + self.intercept


def fit_baseline(x: np.ndarray, outcome: np.ndarray, weights: np.ndarray) -> Baseline:
    """The penalty is the one with the least leave-one-out error."""
    markers, limits = Scaling.standard(x), (x.min(axis=0), x.max(axis=0))
    z = markers(x)
    squared = ((x > limits[0]) & (x < limits[1])).any(axis=0)  # a two-valued marker is its own square
    squares = Scaling.standard(z[:, squared] ** 2)
    terms = np.hstack([z, squares(z[:, squared] ** 2)])

    n, weights = len(x), weights / weights.mean()
    centre, mean, root = weights @ terms / n, weights @ outcome / n, np.sqrt(weights)
    terms -= centre
    terms *= root[:, None]
    target = (outcome - mean) * root
    eigenvalues, basis = left_singular(terms)
    shrinkage = eigenvalues[:, None] / (eigenvalues[:, None] + n * _PENALTIES)
    projection = basis.T @ target
    errors = target[:, None] - basis @ (shrinkage * projection[:, None])
    leverage = (weights / n)[:, None] + basis**2 @ shrinkage
    best = np.argmin(((errors / np.maximum(1 - leverage, 1e-12)) ** 2).sum(axis=0))
    slopes = terms.T @ (basis @ (projection / (eigenvalues + n * _PENALTIES[best])))
    return Baseline(markers, squared, squares, limits, slopes, mean - centre @ slopes)


def contrasts(trial: Trial) -> np.ndarray:
    """A·R/π, where R is the outcome less its baseline: each patient's evidence for arm +1 over arm −1.

    Its sign is the label that outcome weighted learning classifies, and its size is the cost.
    """
    x = trial.markers.values
    benefit = trial.benefit - trial.benefit.mean()
    residual = benefit - fit_baseline(x, benefit, 1 / trial.propensity)(x)
    return trial.arm * residual / trial.propensity


def unit_costs(contrast: np.ndarray) -> np.ndarray:
    """Scaled to a mean size of 1, and rounded so that the outcome's units cannot show in the last bits."""
    size = np.abs(contrast).mean()
    return settled(contrast / size) if size > 0 else contrast


def settled(standardised: np.ndarray) -> np.ndarray:
    """Rounded to about 7 digits: the same numbers whichever units they were computed from."""
    return np.round(standardised * 2.0**24) / 2.0**24
