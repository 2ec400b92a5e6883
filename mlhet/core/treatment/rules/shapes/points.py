"""A table of points, by the states of one marker or two."""

from collections.abc import Collection, Mapping
from typing import NamedTuple, Self

import numpy as np

from mlhet.core.data.design import Variable
from mlhet.core.data.fields import numbers, require
from mlhet.core.treatment.rules.shapes.shape import Fields
from mlhet.core.treatment.terms.bins import Bins


class Points(NamedTuple):
    bins: tuple[Bins, ...]
    """Of one marker or two."""
    by_arm: np.ndarray
    """Arms by each marker's states. The state "missing" is there only if the trial had it."""

    @classmethod
    def of_padded(cls, bins: tuple[Bins, ...], padded: np.ndarray, with_missing: Collection[str]) -> Self:
        """From arms by rows by columns, as a block of terms gives them."""
        sizes = _sizes(bins, with_missing)
        rows, columns = (*sizes, 1)[:2]
        return cls(bins, padded[:, :rows, :columns].reshape(-1, *sizes))

    @property
    def markers(self) -> tuple[str, ...]:
        return tuple(bins.variable.name for bins in self.bins)

    def look_up(self, values: Mapping[str, np.ndarray]) -> np.ndarray:
        """Arms by patients."""
        states = [bins.states(values[bins.variable.name]) for bins in self.bins]
        cells = np.ravel_multi_index(states, self.by_arm.shape[1:])
        return self.by_arm.reshape(len(self.by_arm), -1)[:, cells]

    def fields(self) -> Fields:
        return {"axes": [_axis_fields(bins) for bins in self.bins], "points": self.by_arm.tolist()}

    @classmethod
    def from_fields(
        cls, fields: Fields, variables: Mapping[str, Variable], n_arms: int, with_missing: Collection[str]
    ) -> Self:
        require(len(fields["axes"]) in (1, 2), "axes")
        require(all(axis["marker"] in variables for axis in fields["axes"]), "marker")
        bins = tuple(_axis_of(axis, variables[axis["marker"]]) for axis in fields["axes"])
        return cls(bins, numbers(fields, "points", n_arms, *_sizes(bins, with_missing)))


def with_round_cuts(tables: tuple[Points, ...], values: Mapping[str, np.ndarray]) -> tuple[Points, ...]:
    """They put each of these patients in the same states."""
    distinct = {bins for table in tables for bins in table.bins}
    rounded = {bins: bins.rounded(values[bins.variable.name]) for bins in distinct}
    return tuple(Points(tuple(rounded[bins] for bins in table.bins), table.by_arm) for table in tables)


def _sizes(bins: tuple[Bins, ...], with_missing: Collection[str]) -> list[int]:
    return [each.size + (each.variable.name in with_missing) for each in bins]


def _axis_fields(bins: Bins) -> Fields:
    states = {"groups": bins.groups.tolist()} if bins.is_category else {"cuts": bins.cuts.tolist()}
    return {"marker": bins.variable.name, **states}


def _axis_of(fields: Fields, variable: Variable) -> Bins:
    if variable.levels is None:
        cuts = numbers(fields, "cuts", len(fields["cuts"]))
        require(bool(np.all(np.diff(cuts) > 0)), "cuts")
        return Bins(variable, cuts, np.empty(0, np.intp))
    groups = numbers(fields, "groups", len(variable.levels))
    require(set(groups.tolist()) <= set(range(len(groups))), "groups")
    return Bins(variable, np.empty(0), groups.astype(np.intp))
