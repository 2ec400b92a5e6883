"""What a saved rule or model knows of its columns' values, by which it notices other units in new rows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from mlhet.core.data.assumptions.stop import Answer, Stop
from mlhet.core.data.design import Design, Variable
from mlhet.core.data.fields import numbers
from mlhet.core.data.origin import Origin

_TAIL = 0.025
"""The share of the values that lies beyond each end of the usual range."""
_LEAST_FACTOR = 2
"""The smallest ratio that suggests other units. The closest pair in common use is kilograms and pounds."""
_FACTOR_WITHOUT_SCALE = 20
_BY_CHANCE = 1e-3
_FAR = 0.25
_FEWEST_OF_EACH = 5
_KEYS = ("typical", "lowest", "highest", "usual_low", "usual_high", "is_binary")


@dataclass(frozen=True, eq=False)
class Ranges:
    """Each array has an entry for each column of a `Design`."""

    typical: np.ndarray
    """The median, or the commonest category: what a missing value is imputed as."""
    lowest: np.ndarray
    highest: np.ndarray
    usual_low: np.ndarray
    usual_high: np.ndarray
    """The ends of the middle 95% of the values. Zeros are left out, since 0 is the same in any unit."""
    is_binary: np.ndarray
    """1 where the lowest and the highest value were the only ones, and else 0."""

    @classmethod
    def of(cls, design: Design) -> Self:
        """The exact ranges. Their ends are single subjects' values, so only `rounded` ranges may be saved."""
        found = np.repeat(np.array([[0.0], [0], [1], [0], [1], [1]]), design.values.shape[1], axis=1)
        for column in _numeric_columns(design):
            found[:, column] = _summary(design.values[:, column])
        return cls(*found)

    @classmethod
    def unknown(cls, columns: int) -> Self:
        """The ranges of a rule written by hand, which has seen no data. No value is then out of range."""
        return cls(*np.full((len(_KEYS), columns), np.nan))

    @property
    def are_unknown(self) -> bool:
        return bool(np.isnan(self.typical).any())

    def rounded(self) -> Self:
        """With round ends just beyond the real ones, such as 15 to 85 for 19 to 83, and a round median."""
        found = np.array([getattr(self, key) for key in _KEYS])
        for column in np.flatnonzero((self.is_binary == 0) & (self.highest > self.lowest)):
            typical, lowest, highest, low, high, _ = found[:, column].tolist()
            usual = high - low or highest - lowest
            found[0, column] = round(typical, 2 - math.floor(math.log10(min(usual, abs(typical) or usual))))
            found[1:3, column] = _outwards(lowest, highest, highest - lowest)
            found[3:5, column] = _outwards(low, high, usual)
        return type(self)(*found)

    def spanned(self, variables: Sequence[Variable]) -> tuple[Variable, ...]:
        """The variables with these ranges as their spans, so that they hold no subject's value either."""
        starts = Design(np.empty((0, 0)), tuple(variables)).starts
        spans = np.column_stack([self.lowest, self.highest]).tolist()
        return tuple(
            variable if variable.levels or self.are_unknown else replace(variable, span=tuple(spans[column]))
            for variable, column in zip(variables, starts, strict=False)
        )

    def fields(self) -> dict[str, list[float]]:
        return {key: getattr(self, key).tolist() for key in _KEYS}

    @classmethod
    def from_fields(cls, fields: dict[str, Any], columns: int) -> Self:
        """Where only the range was saved, it stands for the usual range too."""
        defaults = {
            "usual_low": fields["lowest"],
            "usual_high": fields["highest"],
            "is_binary": [0] * columns,
        }
        return cls(*(numbers(defaults | fields, key, columns) for key in _KEYS))

    def far_outside(self, values: np.ndarray) -> np.ndarray:
        """Rows by columns: true if over a quarter of the range outside it, or under half its positive
        minimum.
        """
        margin = _FAR * (self.highest - self.lowest)
        is_small = (self.lowest > 0) & (values < self.lowest / _LEAST_FACTOR)
        return (values < self.lowest - margin) | (values > self.highest + margin) | is_small

    @np.errstate(divide="ignore", invalid="ignore", over="ignore")
    def impossible(self, values: np.ndarray) -> np.ndarray:
        """Rows by columns: true where a value is out of the question, whatever the other rows hold.

        On a log scale it then lies three times as far from the median as the end of the range, which for
        normal or log-normal values is about 9 SD. Or it is a third value of a column that had two.
        """
        has_scale = (self.lowest >= 0) & (self.typical > 0)
        ceiling = np.where(
            has_scale,
            self.highest * np.maximum((self.highest / self.typical) ** 2, _LEAST_FACTOR),
            _FACTOR_WITHOUT_SCALE * np.maximum(-self.lowest, self.highest),
        )
        floor = np.where(
            has_scale, self.lowest / np.maximum((self.typical / self.lowest) ** 2, _LEAST_FACTOR), 0
        )
        is_known = np.isclose(values, self.lowest) | np.isclose(values, self.highest) | np.isnan(values)
        is_wild = (np.abs(values) > ceiling) | ((values > 0) & (values < floor))
        return np.where(self.is_binary == 1, ~is_known, is_wild & (self.highest > self.lowest))

    def shifted(self, values: np.ndarray) -> np.ndarray:
        """For each column: whether most values lie beyond the usual range on one side, too many for chance
        among all these columns, with a median of at least twice, or at most half, the typical value."""
        found = np.zeros(values.shape[1], bool)
        counts = np.count_nonzero(np.nan_to_num(values), axis=0)
        above, below = (
            np.count_nonzero(side & (values != 0), axis=0)
            for side in (values > self.usual_high, values < self.usual_low)
        )
        beyond = np.maximum(above, below)
        for column in np.flatnonzero((2 * beyond > counts) & (self.highest > self.lowest)):
            chance = _log_choose(counts[column], beyond[column]) + beyond[column] * math.log(_TAIL)
            size, typical = abs(_median_but_zero(values[:, column])), self.typical[column]
            low, high = self.usual_low[column], self.usual_high[column]
            if low > 0 and typical > 0:
                is_far = not typical / _LEAST_FACTOR < size < typical * _LEAST_FACTOR
            else:
                is_far = size >= _LEAST_FACTOR * max(-low, high)
            found[column] = is_far and chance < math.log(_BY_CHANCE / (2 * len(found)))
        return found

    def refuse_other_units(self, design: Design, origin: Origin | None, fitted_on: str) -> None:
        """Stop at a `shifted` column. With the rows' `origin`, stop at one `impossible` value too.

        `fitted_on` is such as "the rule's trial".
        """
        for sign in self._signs(design, origin, fitted_on):
            raise Stop(
                "",
                f"{sign} That looks like other units, which you must convert first.",
                "Or are the values right?",
                (Answer(f"They are right, and just unlike those in {fitted_on}", {"--extrapolate": ""}),),
            )

    def _signs(self, design: Design, origin: Origin | None, fitted_on: str) -> Iterator[str]:
        columns = _numeric_columns(design)
        numeric = type(self)(*(getattr(self, key)[columns] for key in _KEYS))
        values, names = design.values[:, columns], [design.column_names[column] for column in columns]

        def before(j: int) -> str:
            low, high = numeric.lowest[j], numeric.highest[j]
            if numeric.is_binary[j]:
                return f"in {fitted_on} it was {low:g} or {high:g}."
            return f"in {fitted_on} it ran from {low:g} to {high:g}, with a median of {numeric.typical[j]:g}."

        for j in np.flatnonzero(numeric.shifted(values)).tolist():
            yield f"Most values of {names[j]} are near {_median_but_zero(values[:, j]):.2g}, but {before(j)}"
        if origin is not None:
            for row, j in np.argwhere(numeric.impossible(values))[:1].tolist():
                yield f"{origin.place(row)}: {names[j]} is {values[row, j]:g}, but {before(j)}"


def _numeric_columns(design: Design) -> np.ndarray:
    return design.columns(j for j, variable in enumerate(design.variables) if variable.levels is None)


def _summary(values: np.ndarray) -> list[float]:
    """In the order of `_KEYS`."""
    known = np.sort(values[~np.isnan(values)])
    if not known.any():
        return [0.0] * len(_KEYS)
    others = known[known != 0]
    tail, middle = int(_TAIL * len(others)), (len(known) - 1) / 2
    at_ends = np.count_nonzero(known == known[0]), np.count_nonzero(known == known[-1])
    is_binary = sum(at_ends) == len(known) and min(at_ends) >= _FEWEST_OF_EACH
    median = known[math.floor(middle)] / 2 + known[math.ceil(middle)] / 2
    return [median, known[0], known[-1], others[tail], others[-1 - tail], float(is_binary)]


def _outwards(low: float, high: float, width: float) -> list[float]:
    """Round `low` down and `high` up, to multiples of a step such as 0.5, 5 or 50.

    The step is between 1/20 and 1/2 of the `width`, or of the end itself if that is smaller.
    """
    ends = []
    for end, direction in ((low, math.floor), (high, math.ceil)):
        step = 10.0 ** math.floor(math.log10(min(width, abs(end) or width))) / 2
        ends.append(float(f"{direction(round(end / step, 9)) * step:.12g}"))
    return ends


def _median_but_zero(values: np.ndarray) -> float:
    return float(np.nanmedian(values[values != 0]))


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
