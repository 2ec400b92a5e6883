"""Markers as a few states each: a number's bins by rank, or a category's levels, and "missing".

Only the order of a marker's values matters, so neither its units nor a logarithm changes a state.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from statistics import NormalDist

import numpy as np

from mlhet.core.data.design import Design, Variable

_VALUES_AT_A_TIME = 16_384
"""So that their comparisons with the cuts stay in the cache."""


@dataclass(frozen=True, eq=False)
class Bins:
    """One marker's states: 0 to `size` − 1 where it has a value, and `size` where it is missing."""

    variable: Variable
    cuts: np.ndarray
    """Of a number: state k holds the values above `cuts[k − 1]`, up to and including `cuts[k]`."""
    groups: np.ndarray
    """Of a category: the state of each of the variable's levels."""
    two_values: tuple[float, ...] = ()
    """Of a number that has no others, such as 0 and 1. They read better than the cut between them."""

    @property
    def is_category(self) -> bool:
        return self.variable.levels is not None

    @property
    def size(self) -> int:
        return int(self.groups.max(initial=0)) + 1 if self.is_category else len(self.cuts) + 1

    def states(self, values: np.ndarray) -> np.ndarray:
        """`values` are a row of `marker_values`."""
        missing = np.isnan(values)
        if self.is_category:
            known = self.groups[np.where(missing, 0, values).astype(np.intp)]
        else:
            # Counting the cuts below is three times as fast as a binary search, for up to 100 of them.
            known = np.empty(len(values), np.min_scalar_type(self.size))
            for first in range(0, len(values), _VALUES_AT_A_TIME):
                part = slice(first, first + _VALUES_AT_A_TIME)
                is_above = (values[part] > self.cuts[:, None]).view(np.uint8)
                is_above.sum(axis=0, dtype=known.dtype, out=known[part])
        return np.where(missing, self.size, known) if missing.any() else known

    def rounded(self, values: np.ndarray) -> "Bins":
        """With the roundest cuts that put each of these values in the same state."""
        ascending = np.sort(values[~np.isnan(values)])
        return replace(self, cuts=np.array([round_cut(cut, ascending) for cut in self.cuts]))

    def words(self, chosen: np.ndarray) -> str:
        """Such as "age is above 55". `chosen` is true for some states, and may have one for "missing"."""
        known = np.asarray(chosen[: self.size], dtype=bool)
        if self.variable.levels is not None:
            parts = [
                level for level, state in zip(self.variable.levels, self.groups, strict=True) if known[state]
            ]
        elif self.two_values:
            parts = [cut_text(value) for value in compress(self.two_values, known)]
        else:
            # Each run of chosen bins begins at one change and ends at the next.
            changes = np.flatnonzero(np.diff(known, prepend=False, append=False))
            parts = [self._run_words(start, stop) for start, stop in changes.reshape(-1, 2)]
        if any(chosen[self.size :]):
            parts.append("missing")
        return f"{self.variable.name} is {' or '.join(parts)}"

    def _run_words(self, start: int, stop: int) -> str:
        above = [f"above {cut_text(self.cuts[start - 1])}"] if start else []
        at_most = [f"at most {cut_text(self.cuts[stop - 1])}"] if stop < self.size else []
        return " but ".join(above + at_most) or "known"


@dataclass(frozen=True, eq=False)
class Binned:
    bins: tuple[Bins, ...]
    states: np.ndarray
    """Markers by patients."""

    @cached_property
    def counts(self) -> list[np.ndarray]:
        """For each marker, the patients in each state. The last state is "missing"."""
        pairs = zip(self.bins, self.states, strict=True)
        return [np.bincount(states, minlength=bins.size + 1) for bins, states in pairs]


def marker_values(markers: Design) -> np.ndarray:
    """Markers by patients: a number, or the position of a category's level. NaN is missing."""
    values = np.empty((len(markers.variables), len(markers.values)))
    for j, variable in enumerate(markers.variables):
        block = markers.values[:, markers.starts[j] : markers.starts[j + 1]]
        values[j] = block[:, 0] if variable.levels is None else block @ np.arange(1.0, 1 + block.shape[1])
    return values


def values_by_name(markers: Design) -> dict[str, np.ndarray]:
    return dict(zip(markers.names, marker_values(markers), strict=True))


def bin_markers(markers: Design, most: int, *, most_levels: int | None = None) -> Binned:
    """Up to `most` bins of about equal counts for each number. A category keeps its levels, unless it has
    over `most_levels`; the rarest then share a state."""
    values = marker_values(markers)
    bins = [
        _bins(variable, row, most, most_levels)
        for variable, row in zip(markers.variables, values, strict=True)
    ]
    return Binned(tuple(bins), states_of(bins, values))


def states_of(bins: Sequence[Bins], values: np.ndarray) -> np.ndarray:
    states = np.empty(values.shape, np.uint8)
    for j, each in enumerate(bins):
        states[j] = each.states(values[j])
    return states


def bin_scores(counts: np.ndarray) -> np.ndarray:
    """The normal score of each ordered bin: the mean of a standard normal over the bin's ranks."""
    normal, shares = NormalDist(), counts / counts.sum()
    heights = [normal.pdf(normal.inv_cdf(below)) for below in np.cumsum(shares)[:-1].tolist()]
    return -np.diff([0.0, *heights, 0.0]) / shares


def round_cut(cut: float, ascending: np.ndarray, moved: int = 0) -> float:
    """The roundest number that divides the values as `cut` does, give or take `moved` of them."""
    below = int(np.searchsorted(ascending, cut, side="right"))
    if not 0 < below < len(ascending):
        return float(cut)
    low = float(ascending[max(below - 1 - moved, 0)])
    high = float(ascending[min(below + moved, len(ascending) - 1)])
    middle = float(ascending[below - 1] / 2 + ascending[below] / 2)
    candidates = _round_numbers(middle, max(abs(low), abs(high)))
    return next((candidate for candidate in candidates if low <= candidate < high), float(cut))


def _round_numbers(near: float, size: float) -> Iterator[float]:
    """Ever less round ones: tens come before fives, and fives before ones. None is coarser than `size`."""
    first = -math.ceil(math.log10(size))
    for digits in range(first, first + 16):
        for parts in (1, 2):
            closest, step = round(parts * near, digits), 10.0**-digits
            for each in (closest, closest - step, closest + step):
                yield round(each / parts, digits + 1) + 0.0  # which turns −0 into 0


def cut_text(cut: float) -> str:
    return f"{cut:.12g}"


def nearest(ascending: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The positions of the values that lie nearest to some target, each once."""
    if not len(ascending):
        return np.empty(0, np.intp)
    return np.unique(np.searchsorted((ascending[1:] + ascending[:-1]) / 2, targets))


def _bins(variable: Variable, values: np.ndarray, most: int, most_levels: int | None) -> Bins:
    known, nothing = values[~np.isnan(values)], np.empty(0, np.intp)
    if variable.levels is not None:
        counts = np.bincount(known.astype(np.intp), minlength=len(variable.levels))
        groups = np.arange(len(counts))
        if most_levels and len(counts) > most_levels:
            # Equally common levels are all kept or all merged, so that their names cannot matter.
            kept = counts > np.sort(counts)[-most_levels]
            groups = np.where(kept, np.cumsum(kept) - 1, kept.sum())
        return Bins(variable, nothing, groups)
    known.sort()
    below = 1 + np.flatnonzero(known[1:] > known[:-1])  # for each possible cut, the patients below it
    two_values = (float(known[0]), float(known[-1])) if len(below) == 1 else ()
    if len(below) >= most:
        below = below[nearest(below, len(known) * np.arange(1, most) / most)]
    return Bins(variable, known[below - 1], nothing, two_values)
