"""A rule whose score is a weighted sum of the markers, in their own units."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mlhet.core.data.design import Design
from mlhet.core.data.fields import numbers, require
from mlhet.core.treatment.rules.shapes.shape import Description, Fields, RuleLayout, SignedScore, by_influence


@dataclass(frozen=True, eq=False)
class Linear(SignedScore):
    name, title = "linear", "linear rule"

    weights: np.ndarray
    intercept: float

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return x @ self.weights + self.intercept

    def describe(self, markers: Design, arms: Sequence[str]) -> Description:
        columns, influence = markers.column_names, np.abs(self.weights) * markers.values.std(axis=0)
        leading = by_influence(markers, influence)
        if len(columns) == 1 and markers.variables[0].levels is None and influence[0]:
            side, cut = "above" if self.weights[0] > 0 else "below", -self.intercept / self.weights[0]
            digits = max(3 - math.floor(math.log10(np.ptp(markers.values))), 0)
            text = f"Give {arms[0]} when {columns[0]} is {side} {cut:.{digits}f}, and {arms[1]} otherwise."
            return Description(text, (), (), leading, is_complete=True)
        rows = [
            (name, f"{weight:z.6g}", float(size))
            for name, weight, size in zip(columns, self.weights, influence, strict=True)
        ]
        return Description(
            f"Give {arms[0]} when this score is above 0, and {arms[1]} otherwise. {self.INFLUENCE}",
            ("Term", "Weight per unit", "Influence"),
            [("(constant)", f"{self.intercept:.6g}", None), *rows],
            leading,
        )

    def borders(self, markers: Design, across: str, up: str) -> list[np.ndarray]:
        """The part of the dividing line that lies within the patients' range."""
        if len(self.weights) != 2 or not self.weights.all():
            return []
        first, second = markers.names.index(across), markers.names.index(up)
        x, y = markers.values[:, first], markers.values[:, second]
        grid = np.linspace(x.min(), x.max(), 400)
        height = -(self.intercept + self.weights[first] * grid) / self.weights[second]
        inside = (height >= y.min()) & (height <= y.max())
        return [np.column_stack([grid, height])[inside]] if inside.any() else []

    def reported(self, layout: RuleLayout) -> Fields:
        weights = dict(zip(layout.columns, self.weights.tolist(), strict=True))
        return {"intercept": self.intercept, "weights": weights}

    def fields(self, layout: RuleLayout) -> Fields:
        return {"intercept": self.intercept, "weights": self.weights.tolist()}

    @classmethod
    def from_fields(cls, fields: Fields, layout: RuleLayout) -> Self:
        require(len(layout.arms) == 2, "arm")
        return cls(numbers(fields, "weights", len(layout.columns)), float(numbers(fields, "intercept")))
