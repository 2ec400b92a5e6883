"""Baseline risk as a rule holds it: a score made of the markers, which then serves as one more marker."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from mlhet.core.data.design import Design, Variable
from mlhet.core.data.fields import numbers, require
from mlhet.core.errors import listing
from mlhet.core.treatment.rules.shapes.points import Points
from mlhet.core.treatment.rules.shapes.shape import Fields
from mlhet.core.treatment.terms.bins import values_by_name

_WORTH_NAMING = 0.05
"""A marker is named if it has at least this share of the variance in the risk's points."""
_DIGITS = 9


@dataclass(frozen=True, eq=False)
class RiskScore:
    name: str
    constant: float
    tables: tuple[Points, ...]
    """Each of one marker, with one row of points in place of the arms."""
    is_log_odds: bool
    """If so, the score is the sum of the points as a percentage. If not, it is the sum, which has SD 1."""

    def points(self, values: Mapping[str, np.ndarray]) -> np.ndarray:
        """Rounded, so that the order of adding cannot move a patient across a cut."""
        return np.round(self.constant + sum(table.look_up(values)[0] for table in self.tables), _DIGITS)

    def __call__(self, values: Mapping[str, np.ndarray]) -> np.ndarray:
        points = self.points(values)
        return 50 + 50 * np.tanh(points / 2) if self.is_log_odds else points

    def added_to(self, markers: Design) -> Design:
        """As their last marker."""
        values = np.column_stack([markers.values, self(values_by_name(markers))])
        return Design(values, (*markers.variables, Variable(self.name)))

    def shares(self, values: Mapping[str, np.ndarray]) -> dict[str, float]:
        """Each marker's share of the variance in its points, the largest first."""
        variances = {table.markers[0]: float(table.look_up(values).var()) for table in self.tables}
        ranked = sorted(variances, key=variances.__getitem__, reverse=True)
        return {name: variances[name] / (sum(variances.values()) or 1) for name in ranked}

    @property
    def meaning(self) -> str:
        if self.is_log_odds:
            return "the risk of a bad outcome that the markers predict, whatever the arm"
        return "how much worse than average the markers predict the outcome to be, whatever the arm"

    def words(self, values: Mapping[str, np.ndarray]) -> str:
        leading = listing(name for name, share in self.shares(values).items() if share >= _WORTH_NAMING)
        source = f" It comes mostly from {leading}." if leading else ""
        return f"The points depend on each patient's {self.name}, which is {self.meaning}.{source}"

    def fields(self) -> Fields:
        return {
            "name": self.name,
            "meaning": self.meaning,
            "is_log_odds": self.is_log_odds,
            "constant": self.constant,
            "tables": [table.fields() for table in self.tables],
        }

    @classmethod
    def from_fields(
        cls, fields: Fields, variables: Mapping[str, Variable], with_missing: Collection[str]
    ) -> Self:
        require(isinstance(fields["name"], str) and fields["name"] not in variables, "name")
        require(isinstance(fields["is_log_odds"], bool), "is_log_odds")
        tables = tuple(Points.from_fields(each, variables, 1, with_missing) for each in fields["tables"])
        require(bool(tables), "tables")
        return cls(fields["name"], float(numbers(fields, "constant")), tables, fields["is_log_odds"])
