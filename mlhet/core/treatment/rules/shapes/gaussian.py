"""A curved rule, from an SVM with the Gaussian kernel."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mlhet.core.data.design import Design
from mlhet.core.data.fields import numbers, require
from mlhet.core.stats.standardising import Scaling
from mlhet.core.treatment.rules.shapes.shape import Description, Fields, RuleLayout, SignedScore, by_influence

GAUSSIAN_PATIENTS = 4_000
"""A Gaussian rule is fitted on a random sample of at most so many."""
_ROWS_AT_ONCE = 2_000
_ROWS_DESCRIBED = 1_000


@dataclass(frozen=True, eq=False)
class Gaussian(SignedScore):
    """intercept + Σ weightₖ·exp(−γ‖z − centreₖ‖²), where z is the standardised markers."""

    name, title = "gaussian", "gaussian rule"

    scaling: Scaling
    gamma: float
    centres: np.ndarray
    weights: np.ndarray
    intercept: float

    def __call__(self, x: np.ndarray) -> np.ndarray:
        parts = np.array_split(self.scaling(x), 1 + len(x) // _ROWS_AT_ONCE)
        scores = [gaussian_kernel(z, self.centres, self.gamma) @ self.weights for z in parts]
        return np.concatenate(scores) + self.intercept

    def describe(self, markers: Design, arms: Sequence[str]) -> Description:
        """A column's influence is the SD of the change in score when it is held at its median."""
        x = markers.values[:: 1 + len(markers.values) // _ROWS_DESCRIBED]
        scores, medians, columns = self(x), np.median(x, axis=0), np.arange(x.shape[1])
        influence = np.array([np.std(scores - self(np.where(columns == j, medians, x))) for j in columns])
        text = f"The rule is curved and has no short formula: save it to apply it. {self.INFLUENCE}"
        if len(markers.values) > GAUSSIAN_PATIENTS:
            text += f" It was fitted on a random {GAUSSIAN_PATIENTS:,} of the patients."
        return Description(
            text,
            ("Term", "Influence"),
            list(zip(markers.column_names, influence.tolist(), strict=True)),
            by_influence(markers, influence),
        )

    def fields(self, layout: RuleLayout) -> Fields:
        return {
            "intercept": self.intercept,
            "weights": self.weights.tolist(),
            "gamma": self.gamma,
            "mean": self.scaling.centre.tolist(),
            "sd": np.nan_to_num(self.scaling.scale, posinf=0).tolist(),
            "centres": self.centres.tolist(),
        }

    @classmethod
    def from_fields(cls, fields: Fields, layout: RuleLayout) -> Self:
        columns, count = len(layout.columns), len(fields["weights"])
        gamma, sd = float(numbers(fields, "gamma")), numbers(fields, "sd", columns)
        require(len(layout.arms) == 2, "arm")
        require(gamma > 0, "gamma")
        require(bool(np.all(sd >= 0)), "sd")
        return cls(
            Scaling(numbers(fields, "mean", columns), np.where(sd > 0, sd, np.inf)),
            gamma,
            numbers(fields, "centres", count, columns),
            numbers(fields, "weights", count),
            float(numbers(fields, "intercept")),
        )


def gaussian_kernel(first: np.ndarray, second: np.ndarray, gamma: float) -> np.ndarray:
    """exp(−γ‖a − b‖²) for each pair of rows. Two more columns make the exponent one matrix product."""
    left = np.column_stack([2 * first, -np.sum(first**2, axis=1), np.ones(len(first))])
    right = np.column_stack([second, np.ones(len(second)), -np.sum(second**2, axis=1)])
    exponent = (gamma * left) @ right.T
    return np.exp(exponent, out=exponent)
