"""A dictionary of thousands of standardised terms in one or two markers, each with a prior weight.

It is never built as a matrix of patients by terms. A term is a function of binned markers, so its sum
over patients comes from a one-way or a two-way table.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import accumulate, pairwise

import numpy as np
from scipy.sparse import csr_array

from mlhet.core.data.design import Design
from mlhet.core.treatment.terms import families
from mlhet.core.treatment.terms.bins import Bins, bin_markers
from mlhet.core.treatment.terms.families import Family

FEWEST = 5
"""A term that rests on fewer patients is left out."""
MOST_LINES = 12
"""Of one category, wherever all the lines are taken together."""

Pairs = Sequence[tuple[int, int]]


class Dictionary:
    """Terms with mean 0 and variance 1 over the patients. The arrays have an entry for each term.

    Wherever a method takes `values`, their last axis is the patients, and any axis before it is kept.
    """

    def __init__(self, blocks: Sequence["TermBlock"]) -> None:
        self.blocks = blocks
        self.markers = np.concatenate([block.markers[block.places[0]] for block in blocks])
        """Terms by 2: the positions of each term's markers. A term in one marker names it twice."""
        self.in_pair = self.markers[:, 0] != self.markers[:, 1]
        self.family = np.concatenate([block.family for block in blocks])
        self.prior = np.concatenate([block.weights for block in blocks])
        """These sum to 1, or to less where pairs or useless markers are left out."""
        self.support = np.concatenate([block.support for block in blocks])
        """On about how many patients a term rests: for a small subgroup, its size."""
        self._starts = [0, *accumulate(len(block.family) for block in blocks)]

    def __len__(self) -> int:
        return len(self.prior)

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Σ term × value over the patients, for each term."""
        return np.concatenate([block.sums(values) for block in self.blocks], axis=-1)

    def squared_sums(self, values: np.ndarray) -> np.ndarray:
        """Σ term² × value. With squared scores for values, it is the sandwich variance of `sums`."""
        return np.concatenate([block.squared_sums(values) for block in self.blocks], axis=-1)

    def combination(self, coefficients: np.ndarray) -> np.ndarray:
        """Σ coefficient × term over the terms, for each patient."""
        parts = zip(self.blocks, self.split(coefficients), strict=True)
        return reduce(np.add, (block.combination(part) for block, part in parts))

    def factors_of(self, term: int) -> list[tuple[Bins, np.ndarray]]:
        """For each marker of a term, its bins and its factor's value in each of their states."""
        position = bisect_right(self._starts, term) - 1
        block = self.blocks[position]
        table, *factors = (place[term - self._starts[position]] for place in block.places)
        return [
            (side.bins[table], side.factors[table, factor, : side.bins[table].size + 1])
            for side, factor in zip(block.sides, factors, strict=True)
            if side.bins
        ]

    def split(self, by_term: np.ndarray) -> list[np.ndarray]:
        """The part of each block."""
        return [by_term[..., start:stop] for start, stop in pairwise(self._starts)]


def one_marker_block(markers: Design) -> "TermBlock":
    count = len(markers.variables)
    binned = bin_markers(markers, _bins_alone(len(markers.values)))
    terms, family = families.for_each_marker(binned, families.one_marker_terms)
    share = 1 - families.PAIRS_SHARE if count > 1 else 1
    twice = np.repeat(np.arange(count), 2).reshape(-1, 2)
    sides = Side(binned.bins, terms), Side((), np.ones((count, 1, 1)))
    return TermBlock(twice, sides, binned.states, family[:, :, None], share / count)


def pair_block(markers: Design, pairs: Pairs) -> "TermBlock":
    """A pair's prior is the same however many others are left out."""
    count, most = len(markers.variables), _bins_in_pairs(len(markers.values))
    used, places = np.unique(pairs, return_inverse=True)
    first, second = places.reshape(-1, 2).T
    binned = bin_markers(markers.select(used.tolist()), most, most_levels=most)
    factors, kind = families.for_each_marker(binned, families.factors)
    family = np.pad(families.PRODUCTS, (0, 1), constant_values=-1)[kind[first, :, None], kind[second, None]]
    cells = binned.states[first] * np.uint16(factors.shape[2]) + binned.states[second]
    left, right = (Side([binned.bins[j] for j in side], factors[side]) for side in (first, second))
    share = families.PAIRS_SHARE / (count * (count - 1) / 2)
    return TermBlock(np.array(pairs), (left, right), cells, family, share)


def _bins_alone(patients: int) -> int:
    return int(np.clip(patients // 25, 20, 100))


def _bins_in_pairs(patients: int) -> int:
    """An even number, so that one cut is the median: 8 for 500 patients, and 24 for 14,000 or more."""
    return 2 * int(np.clip(round(patients ** (1 / 3) / 2), 4, 12))


@dataclass(frozen=True, eq=False)
class Side:
    """The rows, or the columns, of each of a block's tables."""

    bins: Sequence[Bins]
    factors: np.ndarray
    """Tables by factors by states, padded with zeros."""


class TermBlock:
    """The terms of some tables of one size. Each is a factor of the rows times a factor of the columns.

    A one-way table has a single column, whose only factor is 1.
    """

    def __init__(
        self,
        markers: np.ndarray,
        sides: tuple[Side, Side],
        cells: np.ndarray,
        family: np.ndarray,
        share: float,
    ) -> None:
        """`cells` is tables by patients. `family` is tables by factors by factors, and −1 for no term.
        `share` is each table's part of the prior."""
        self.markers, self.sides = markers, sides
        self._left, self._right = (side.factors for side in sides)
        self._table_shape = (len(cells), self._left.shape[2], self._right.shape[2])
        self._term_shape = family.shape
        self._cells = cells
        self._patients = patients = cells.shape[1]
        self._cells_of_patients = incidence(cells, self._table_shape[1] * self._table_shape[2])
        self._patients_of_cells = self._cells_of_patients.T

        self._kept = np.flatnonzero(family >= 0)
        shares = self._tally(np.ones(patients)) / patients
        # Multiplying is ten times as fast as NumPy's power, beyond the square.
        powers = zip(*(accumulate([side.factors] * 4, np.multiply) for side in sides), strict=True)
        mean, second, third, fourth = (self._from_tables(shares, left, right) for left, right in powers)
        variance = second - mean**2
        fourth_central = fourth - 4 * mean * third + 3 * mean**2 * (second + variance)
        support = patients * variance**2 / np.maximum(fourth_central, 1e-12)
        useful = (variance > 1e-9) & (support > FEWEST)

        self._kept, self.support = self._kept[useful], support[useful]
        self._mean, self._sd = mean[useful], np.sqrt(variance[useful])
        self.places = np.unravel_index(self._kept, family.shape)
        """Each term's table, and its factors of the rows and of the columns."""
        self.family = family.ravel()[self._kept]
        self.weights = share * _within_tables(self.places[0], self.family)
        self.shares = shares
        """Of the patients, in each cell of each table."""

    @cached_property
    def lines(self) -> np.ndarray:
        """The positions of its lines. Of a category they are those of the levels with the most patients."""
        lines = np.flatnonzero(self.family == Family.LINE)
        kept = [np.empty(0, np.intp)]
        for own in np.split(lines, 1 + np.flatnonzero(np.diff(self.places[0][lines]))):
            # Levels that are equally common share a fate, so that their names cannot matter.
            least = np.sort(self._mean[own])[-MOST_LINES - 1] if len(own) > MOST_LINES else -np.inf
            kept.append(own[self._mean[own] > least])
        return np.concatenate(kept)

    def sums(self, values: np.ndarray) -> np.ndarray:
        totals = values.sum(axis=-1, keepdims=True)
        uncentred = self._from_tables(self._tally(values), self._left, self._right)
        return (uncentred - self._mean * totals) / self._sd

    def squared_sums(self, values: np.ndarray) -> np.ndarray:
        tables, totals = self._tally(values), values.sum(axis=-1, keepdims=True)
        first = self._from_tables(tables, self._left, self._right)
        second = self._from_tables(tables, self._left**2, self._right**2)
        return np.maximum(second - 2 * self._mean * first + self._mean**2 * totals, 0) / self._sd**2

    def tables(self, coefficients: np.ndarray) -> np.ndarray:
        """Σ coefficient × term in each cell of each table. Every table has mean 0 over the patients."""
        tables = self._uncentred_tables(coefficients / self._sd)
        return tables - (tables * self.shares).sum(axis=(-2, -1), keepdims=True)

    def cell_means(self, values: np.ndarray) -> np.ndarray:
        """The patients' mean in each cell of each table; 0 in an empty one."""
        return self._tally(values) / np.maximum(self.shares * self._patients, 1)

    def written_out(self, terms: np.ndarray) -> np.ndarray:
        """A few terms, by patients."""
        values = np.empty((len(terms), self._patients))
        for row, term in zip(values, terms, strict=True):
            table, left, right = (place[term] for place in self.places)
            cells = np.outer(self._left[table, left], self._right[table, right]).ravel()
            row[:] = ((cells - self._mean[term]) / self._sd[term]).take(self._cells[table])
        return values

    def combination(self, coefficients: np.ndarray) -> np.ndarray:
        weights = coefficients / self._sd
        cells = self._uncentred_tables(weights).reshape(-1, self._cells_of_patients.shape[1])
        at_patients = (self._cells_of_patients @ cells.T).T.reshape(*weights.shape[:-1], self._patients)
        return at_patients - (weights @ self._mean)[..., None]

    def _uncentred_tables(self, weights: np.ndarray) -> np.ndarray:
        """Σ weight × the product of a term's factors, in each cell of each table."""
        leading = weights.shape[:-1]
        by_factors = np.zeros((*leading, math.prod(self._term_shape)))
        by_factors[..., self._kept] = weights
        return self._left.mT @ by_factors.reshape(*leading, *self._term_shape) @ self._right

    def _tally(self, values: np.ndarray) -> np.ndarray:
        flat = self._patients_of_cells @ values.reshape(-1, self._patients).T
        return np.ascontiguousarray(flat.T).reshape(*values.shape[:-1], *self._table_shape)

    def _from_tables(self, tables: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """For each term, Σ over its table's cells of the cell × its factors in `left` and `right`."""
        return (left @ tables @ right.mT).reshape(*tables.shape[:-3], -1).take(self._kept, axis=-1)


def incidence(cells: np.ndarray, size: int) -> csr_array:
    """Patients by the cells of all tables: 1 for the cell that a patient has in each table."""
    tables, patients = cells.shape
    columns = np.add(cells.T, size * np.arange(tables, dtype=np.int32), order="C").ravel()
    starts = tables * np.arange(patients + 1, dtype=np.int32)
    return csr_array((np.ones(len(columns)), columns, starts), shape=(patients, tables * size))


def _within_tables(table: np.ndarray, family: np.ndarray) -> np.ndarray:
    """Weights that sum to 1 in each table: evenly among its families, and evenly within a family."""
    group = table * len(Family) + family
    weights = 1 / np.bincount(group)[group]
    return weights / np.bincount(table, weights)[table]
