"""The linear discriminant with a ridge. Its hundreds of fits to one table share their sums."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from mlhet.core.heterogeneity.sites.intake.subjects import SiteSubjects
from mlhet.core.heterogeneity.sites.models.learner import Scorer, cells_and_balance
from mlhet.core.heterogeneity.sites.models.linear import LinearLearner, LinearScorer, log_odds
from mlhet.core.stats.lapack import solve_positive
from mlhet.core.stats.standardising import standardise
from mlhet.core.work import Work

_ROWS_AT_A_TIME = 4_000
_LEAST_DEFAULT_COST = 0.001
"""With thousands of features, a ridge that went on growing would hide the noise that they share."""


class _PartSums(NamedTuple):
    """The sums of some rows, about their sites' means."""

    cells: np.ndarray
    """The sites' classes that have rows here, each as 2 × site + class."""
    sums: np.ndarray
    products: np.ndarray


@dataclass(frozen=True, eq=False)
class GramScorer:
    """Scores the learner's own rows from their inner products with the training rows."""

    gram: np.ndarray
    coefficients: np.ndarray
    intercept: float
    weights = None

    def scores(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return (self.gram @ self.coefficients)[rows] + self.intercept

    def probabilities(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return np.full(len(rows), np.nan)


class DiscriminantLearner(LinearLearner):
    """Fisher's weights, (S + ridge·I)⁻¹·δ. A missing value in training is replaced by its own site's mean.

    S is the covariance within each site's classes, and δ is the difference between the classes, averaged over
    the sites. The ridge matches the penalty that the same cost gives a logistic model at risks near 0.5.
    """

    def __init__(self, subjects: SiteSubjects, values: np.ndarray, cost: float | None, work: Work) -> None:
        super().__init__(subjects, values, "lda", cost, work)
        self._centres = np.array(
            [values[rows[0] : rows[-1] + 1].mean(axis=0, dtype=float) for rows in subjects.site_rows]
        )
        if np.isnan(self._centres).any():
            self._training = values.copy()
            for k, rows in enumerate(subjects.site_rows):
                site = self._training[rows[0] : rows[-1] + 1]
                self._centres[k] = standardise(site.copy()).centre
                np.copyto(site, self._centres[k], where=np.isnan(site), casting="same_kind")
        self._rows = np.arange(subjects.sizes.sum())
        self._kept_parts: dict[int, list[_PartSums]] = {}

    def cost(self, scales: np.ndarray) -> float:
        return self._cost or max(super().cost(scales), _LEAST_DEFAULT_COST)

    def fit(self, rows: np.ndarray, *, roughly: bool = False) -> Scorer:
        n_features = self.values.shape[1]
        if roughly and n_features > len(self._rows) and self._precision == np.float32:
            return self._from_shared_gram(rows)
        return self._from_sums(rows) if len(rows) > n_features else super().fit(rows)

    def _from_sums(self, rows: np.ndarray) -> LinearScorer:
        """For more rows than features. A model of most rows subtracts the others' sums from the total."""
        if 2 * len(rows) > len(self._rows):
            others = self._sums(np.delete(self._rows, rows))
            sums, scatter = (
                np.subtract(*pair, out=pair[1]) for pair in zip(self._total, others, strict=True)
            )
        else:
            sums, scatter = self._sums(rows)
        cell, balance = cells_and_balance(self._subjects, rows)
        sizes, sites = np.bincount(cell), np.unique(self._subjects.site[rows])
        offsets = sums[sites].reshape(len(sizes), -1) / sizes[:, None]
        scatter -= (offsets.T * sizes) @ offsets

        cell_means = offsets + self._centres[sites].repeat(2, axis=0)
        means = sizes @ cell_means / len(rows)
        cell_means -= means
        variances = (scatter.diagonal() + sizes @ cell_means**2) / len(rows)
        # A feature that is constant in these rows should have variance 0, but subtraction leaves rounding
        # error.
        rounding = 1e-13 * (self._total[1].diagonal() / len(rows) + 1e-9 * means**2)
        scales = 1 / np.sqrt(np.where(variances > rounding, variances, np.inf))
        scatter *= scales / max(len(rows) - len(sizes), 1)
        scatter *= scales[:, None]
        shares = np.bincount(cell, balance) / len(rows)
        difference = 2 * (shares[1::2] @ cell_means[1::2] - shares[::2] @ cell_means[::2]) * scales
        weights = _solve(scatter, 4 / (self.cost(scales) * len(rows)), difference) * scales
        return LinearScorer(means, weights, -float(shares @ cell_means @ weights), log_odds(cell % 2))

    def _on_gram(self, gram: np.ndarray, cell: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, float]:
        """For fewer rows than features, by Woodbury's identity. The weights as a coefficient for each row."""
        sizes, ridge, shares = np.bincount(cell), 4 / costs.sum(), costs / costs.sum()
        members = np.eye(len(sizes))[cell]
        averages = members / sizes

        def within_cells(x: np.ndarray) -> np.ndarray:
            return x - (x @ averages)[cell]

        # The Gram matrix of the rows less their cells' means, in one product.
        to_means = gram @ averages
        to_means -= (averages.T @ to_means)[cell] / 2
        within = np.hstack([to_means, members]) @ np.hstack([members, to_means]).T
        np.subtract(gram, within, out=within)
        contrast = shares * (4 * (cell % 2) - 2)
        explained = _solve(within, ridge * max(len(cell) - len(sizes), 1), within_cells(gram @ contrast))
        coefficients = (contrast - within_cells(explained)) / ridge
        return coefficients, -float(shares @ gram @ coefficients)

    def _from_shared_gram(self, rows: np.ndarray) -> GramScorer:
        """For a large, wide table: with the features in the SDs of all rows, and not of these alone."""
        gram, _, scales = self._shared_gram
        cell, balance = cells_and_balance(self._subjects, rows)
        coefficients = np.zeros(len(gram))
        coefficients[rows], intercept = self._on_gram(
            gram[np.ix_(rows, rows)], cell, balance * self.cost(scales)
        )
        return GramScorer(gram, coefficients, intercept)

    @cached_property
    def _shared_gram(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self._gram(self._rows)

    @cached_property
    def _total(self) -> tuple[np.ndarray, np.ndarray]:
        return self._sums(self._rows)

    def _sums(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """About each site's mean: the sums by site and class, and the sums of products.

        A whole site is summed by itself, so that it subtracts from the total exactly, rounding and all.
        """
        (n_sites, n_features), site = self._centres.shape, self._subjects.site[rows]
        is_whole = np.bincount(site, minlength=n_sites) == self._subjects.sizes.sum(axis=1)
        wholes = (part for k in np.flatnonzero(is_whole).tolist() for part in self._parts_of_site(k))
        sums, products = np.zeros((2 * n_sites, n_features)), np.zeros((n_features, n_features))
        for cells, of_cells, of_products in chain(wholes, self._parts(rows[~is_whole[site]])):
            sums[cells] += of_cells
            products += of_products
        return sums.reshape(n_sites, 2, n_features), products

    def _parts_of_site(self, k: int) -> list[_PartSums]:
        """Kept for the next model, unless they would take over twice the memory of the site's own rows."""
        rows = self._subjects.site_rows[k]
        parts = self._kept_parts.get(k) or list(self._parts(rows))
        if len(parts) * self.values.shape[1] <= 2 * len(rows):
            self._kept_parts[k] = parts
        return parts

    def _parts(self, rows: np.ndarray) -> Iterator[_PartSums]:
        for first in range(0, len(rows), _ROWS_AT_A_TIME):
            self._work.check()
            part = rows[first : first + _ROWS_AT_A_TIME]
            site, x = self._subjects.site[part], self._training[part].astype(self._precision, copy=False)
            x -= self._centres.astype(x.dtype)[site if np.ptp(site) else site[0]]
            cell = 2 * site + self._subjects.is_case[part]
            cells = np.flatnonzero(np.bincount(cell))
            yield _PartSums(cells, (cell == cells[:, None]).astype(x.dtype) @ x, x.T @ x)


def _solve(matrix: np.ndarray, ridge: float, vector: np.ndarray) -> np.ndarray:
    """(matrix + ridge·I)⁻¹·vector, for a symmetric matrix, which is overwritten."""
    matrix.flat[:: len(matrix) + 1] += ridge
    return solve_positive(matrix, vector)
