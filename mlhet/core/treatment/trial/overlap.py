"""The kinds of patient who could have had any arm. Of the others, an observational study says nothing."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mlhet.core.data.design import Design, Variable
from mlhet.core.errors import InputError

_MOST_KNOTS, _PATIENTS_PER_KNOT = 21, 10
_BEYOND_KNOTS = 3
"""About this many patients lie beyond the outermost knot at each end."""


class ChanceCurve(NamedTuple):
    """What one column adds to the log odds of each arm: straight between the knots, and level beyond them."""

    knots: np.ndarray
    heights: np.ndarray
    """Knots by arms."""
    if_missing: np.ndarray

    @classmethod
    def through(cls, x: np.ndarray, added: np.ndarray) -> "ChanceCurve":
        """From each patient's value, and what it adds for each arm."""
        missing = np.isnan(x)
        values, first = np.unique(x[~missing], return_index=True)
        count = int(np.clip(len(x) // _PATIENTS_PER_KNOT, 3, _MOST_KNOTS))
        # Overlap ends in the tails, so the knots lie evenly in the log odds of the rank.
        shares = 1 / (1 + (len(x) / _BEYOND_KNOTS) ** np.linspace(1, -1, count))
        quantiles = np.unique(np.quantile(x[~missing], shares))
        exact = cls(values, added[~missing][first], np.zeros(added.shape[1]))
        knots = values if len(values) <= count else quantiles
        if_missing = added[missing][0] if missing.any() else exact.at(np.median(x, keepdims=True))[0]
        return cls(knots, exact.at(knots), if_missing)

    def at(self, x: np.ndarray) -> np.ndarray:
        heights = np.column_stack([np.interp(x, self.knots, each) for each in self.heights.T])
        return np.where(np.isnan(x)[:, None], self.if_missing, heights)


@dataclass(frozen=True, eq=False)
class Overlap:
    """The model of the arms' chances, in a form that a rule can keep. The arms' order does not matter."""

    variables: tuple[Variable, ...]
    curves: tuple[ChanceCurve, ...]
    """One for each column of the variables."""
    intercepts: np.ndarray
    least: np.ndarray
    """The chance of each arm under which a patient is outside the overlap."""

    def covers(self, markers: Design) -> np.ndarray:
        """For each row of a design that holds `variables`, among others or not."""
        x = markers.select([markers.names.index(variable.name) for variable in self.variables]).values
        log_odds = np.tile(self.intercepts, (len(x), 1))
        for curve, column in zip(self.curves, x.T, strict=True):
            log_odds += curve.at(column)
        chances = np.exp(-np.logaddexp(0, -log_odds))
        return np.all(chances >= self.least * chances.sum(axis=1, keepdims=True), axis=1)

    def as_json(self) -> dict[str, Any]:
        return {
            "markers": [{"name": each.name, "levels": each.levels} for each in self.variables],
            "curves": [{key: part.tolist() for key, part in each._asdict().items()} for each in self.curves],
            "intercepts": self.intercepts.tolist(),
            "least": self.least.tolist(),
        }

    @classmethod
    def from_json(cls, saved: Any) -> "Overlap":
        try:
            variables = tuple(
                Variable(str(each["name"]), each["levels"] and tuple(map(str, each["levels"])))
                for each in saved["markers"]
            )
            curves = tuple(
                ChanceCurve(*(np.array(each[key], float) for key in ChanceCurve._fields))
                for each in saved["curves"]
            )
            overlap = cls(
                variables, curves, *(np.array(saved[key], float) for key in ("intercepts", "least"))
            )
            overlap.covers(Design(np.zeros((1, Design(np.empty(0), variables).starts[-1])), variables))
        except (KeyError, TypeError, ValueError, IndexError):
            raise InputError('The rule\'s "overlap" is damaged.') from None
        return overlap
