"""The shapes in which the tests look for one marker's effect, each with a prior weight."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from mlhet.core.data.design import Design
from mlhet.core.treatment.terms.bins import bin_markers
from mlhet.core.treatment.terms.dictionary import FEWEST
from mlhet.core.treatment.terms.families import Family, Rows, one_marker_terms, rows_by

_TERM_SHARES = {
    Family.LINE: 0.3,
    Family.STEP: 0.23,
    Family.RAMP: 0.1,
    Family.PARABOLA: 0.05,
    Family.WINDOW: 0.08,
    Family.MISSING: 0.15,
}
_SUBGROUP_SHARES = {Family.LINE: 0.6, Family.STEP: 0.34, Family.WINDOW: 0.06, Family.MISSING: 0.15}
"""A marker divides its prior in these proportions among the families that it has."""
_WIDEST_TAIL = 0.7
"""The largest share of the patients in a tail. A wider one would add little to the ramps."""
_ENDS_BEYOND = np.array([0.15, 0.2, 0.25, 0.3, 0.35])
"""How far from the median, in ranks, a marker's ends may begin."""
_COARSE = 6
_FINER_FROM = 4_000


class Terms(NamedTuple):
    values: np.ndarray
    """Patients by terms, in single precision, which is twice as fast and plenty for a test."""
    prior: np.ndarray


@dataclass(frozen=True, eq=False)
class Shapes:
    """Functions of one marker, given by their value in each of its states."""

    states: np.ndarray
    table: np.ndarray
    """States by terms."""
    family: np.ndarray
    prior: np.ndarray

    def __len__(self) -> int:
        return len(self.prior)

    def terms(self) -> Terms:
        return Terms(self.table.take(self.states, axis=0), self.prior)

    def lines(self) -> np.ndarray:
        return self.table[:, self.family == Family.LINE].take(self.states, axis=0)

    def parabola(self) -> np.ndarray:
        """Patients by 1, or by 0 where the marker has no order or only two values."""
        return self.table[:, self.family == Family.PARABOLA][self.states, :1]

    def coarse(self) -> "Shapes":
        """The lines and a few steps: enough to cross with the groups that other markers make."""
        lines, steps = (np.flatnonzero(self.family == kind) for kind in (Family.LINE, Family.STEP))
        kept = np.concatenate([lines[:_COARSE], steps[1 :: 1 + len(steps) // _COARSE]])
        kept = kept if len(kept) else np.arange(len(self))
        return Shapes(
            self.states, self.table[:, kept], self.family[kept], _prior(self.family[kept], _TERM_SHARES)
        )

    def halves(self) -> np.ndarray:
        """Patients by 2: indicators of the most even division into two groups."""
        return self._halves_of_states.take(self.states, axis=0)

    @cached_property
    def _halves_of_states(self) -> np.ndarray:
        plain = self.table[:, np.isin(self.family, (Family.LINE, Family.STEP, Family.MISSING))] > 0
        shares = np.bincount(self.states, minlength=len(plain)) @ plain / len(self.states)
        upper = plain[:, np.argmin(np.abs(shares - 0.5))]
        return np.column_stack([upper, ~upper]).astype(np.float32)

    def sign(self) -> np.ndarray:
        """For each patient, ±1 by halves."""
        halves = self.halves()
        return halves[:, 0] - halves[:, 1]

    def line(self) -> np.ndarray:
        """For each patient. A category has no one line, so its sign stands in."""
        lines = self.lines()
        return lines[:, 0] if lines.shape[1] == 1 else self.sign()


@dataclass(frozen=True, eq=False)
class MarkerShapes:
    states: np.ndarray
    counts: tuple[int, ...]
    """The patients in each state."""
    is_category: bool

    @cached_property
    def terms(self) -> Shapes:
        """Its terms of the dictionary, each with mean 0 and variance 1. A constant marker has none."""
        return Shapes(self.states, *_term_table(self.counts, self.is_category))

    @cached_property
    def subgroups(self) -> Shapes:
        """Weights of 0 or more, for the patients in whom another arm may be better."""
        return Shapes(self.states, *_subgroup_table(self.counts, self.is_category))


def shapes_of(markers: Design, marker: int) -> MarkerShapes:
    binned = bin_markers(markers.select([marker]), 20 if len(markers.values) < _FINER_FROM else 40)
    return MarkerShapes(binned.states[0], tuple(binned.counts[0].tolist()), binned.bins[0].is_category)


def evenly(values: np.ndarray) -> Terms:
    """Each column as a term, all with the same prior."""
    return Terms(values.astype(np.float32), np.full(values.shape[1], 1 / values.shape[1]))


def crossed(terms: Terms, groups: np.ndarray) -> Terms:
    """Each term within each group, which is a column of `groups`."""
    values = (terms.values[:, None, :] * groups[:, :, None]).reshape(len(groups), -1)
    return Terms(values, np.tile(terms.prior, groups.shape[1]) / groups.shape[1])


def mixed(first: Terms, second: Terms, share: float) -> Terms:
    """`share` of the prior goes to the second."""
    prior = np.concatenate([(1 - share) * first.prior, share * second.prior])
    return Terms(np.hstack([first.values, second.values]), prior)


@lru_cache(maxsize=64)
def _term_table(counts: tuple[int, ...], is_category: bool) -> tuple[np.ndarray, ...]:
    """It depends on the counts alone, which are the same for all numbers without ties."""
    return _table(_standardised_terms(np.array(counts), is_category), _TERM_SHARES)


@lru_cache(maxsize=64)
def _subgroup_table(counts: tuple[int, ...], is_category: bool) -> tuple[np.ndarray, ...]:
    table, family, _ = _term_table(counts, is_category)
    is_ordered = not is_category and len(counts) > 3
    return _table(_subgroups((table.T, family), np.array(counts), is_ordered), _SUBGROUP_SHARES)


def _table(terms: Rows, shares: dict[Family, float]) -> tuple[np.ndarray, ...]:
    rows, family = terms
    return np.ascontiguousarray(rows.T, np.float32), family, _prior(family, shares)


def _standardised_terms(counts: np.ndarray, is_category: bool) -> Rows:
    rows, family = rows_by(one_marker_terms, tuple(counts.tolist()), is_category)
    shares = counts / counts.sum()
    rows = rows - (rows @ shares)[:, None]
    variance = rows**2 @ shares
    support = counts.sum() * variance**2 / np.maximum((rows**2) ** 2 @ shares, 1e-12)
    kept = (variance > 1e-9) & (support > FEWEST)
    kept &= family != Family.RANK  # to a test, it is all but the same as the line
    return rows[kept] / np.sqrt(variance[kept, None]), family[kept]


def _subgroups(terms: Rows, counts: np.ndarray, is_ordered: bool) -> Rows:
    """Both sides of each step or level. An ordered marker also has two ramps, ends and middles."""
    rows, family = terms
    divides = np.isin(family, (Family.STEP, Family.MISSING, *([] if is_ordered else [Family.LINE])))
    sides = np.stack([rows[divides] > 1e-9, rows[divides] < -1e-9], axis=1).reshape(-1, len(counts))
    rows, family = sides.astype(float), np.repeat(family[divides], 2)
    if is_ordered:
        narrow = (rows @ counts <= _WIDEST_TAIL * counts.sum()) | (family == Family.MISSING)
        rows, family, known = rows[narrow], family[narrow], counts[:-1]
        rank = (np.cumsum(known) - known / 2) / known.sum() - 0.5
        ends = np.abs(rank) > _ENDS_BEYOND[:, None]
        more = np.vstack([np.maximum(rank, 0), np.maximum(-rank, 0), ends, ~ends])
        rows = np.vstack([rows, np.pad(more, ((0, 0), (0, 1)))])
        family = np.concatenate([family, [Family.LINE] * 2, [Family.WINDOW] * (2 * len(ends))])
    kept = (rows > 0) @ counts > FEWEST
    return rows[kept], family[kept]


def _prior(family: np.ndarray, shares: dict[Family, float]) -> np.ndarray:
    """By the families' shares, and evenly within a family."""
    weights = np.array([shares.get(each, 0) for each in Family])[family] / np.bincount(family)[family]
    return weights / weights.sum()
