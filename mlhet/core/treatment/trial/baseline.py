"""The outcome that a patient's markers predict, whatever the arm.

Subtracting any function of the markers from the outcome leaves the best rule as it is, and
subtracting a good one removes most of the noise from learning it.
"""

from dataclasses import dataclass

import numpy as np

from mlhet.core.stats.ridge import Ridge
from mlhet.core.stats.standardising import Scaling
from mlhet.core.treatment.trial.patients import Trial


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
    fit = Ridge(terms, weights=weights).fit(outcome)
    return Baseline(markers, squared, squares, limits, fit.slopes, fit.means[0])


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
