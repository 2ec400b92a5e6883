"""Linear discriminants of a large table, from sums that the folds share.

The sums of products of all rows are formed once. A model that lacks a site or a fold subtracts those rows'.
"""

import numpy as np

from mlhet.core.heterogeneity.sites.intake.subjects import SiteSubjects
from mlhet.core.heterogeneity.sites.models.learner import cells_and_balance
from mlhet.core.heterogeneity.sites.models.linear import (
    LinearLearner,
    LinearScorer,
    discriminant,
    inverse_sds,
    log_odds,
)
from mlhet.core.work import Work

_ROWS_AT_A_TIME = 4_000


class SharedSumsLearner(LinearLearner):
    """The same model as `LinearLearner`'s lda, except that a gap in training holds its own site's mean."""

    def __init__(self, subjects: SiteSubjects, values: np.ndarray, cost: float | None, work: Work) -> None:
        super().__init__(subjects, values, "lda", cost, work)
        site_rows = subjects.site_rows
        # Centred by site, which needs no labels, the rows are small enough for single precision.
        self._centres = np.empty((len(site_rows), values.shape[1]))
        self._centred = np.empty((int(subjects.sizes.sum()), values.shape[1]), np.float32)
        for k, rows in enumerate(site_rows):
            site = values[rows]
            self._centres[k] = np.nansum(site, axis=0) / np.maximum(np.sum(~np.isnan(site), axis=0), 1)
            self._centred[rows] = np.nan_to_num(site - self._centres[k], copy=False)
        self._all_rows = np.arange(len(self._centred))
        self._total = self._products(self._all_rows)

    def fit(self, rows: np.ndarray) -> LinearScorer:
        if 2 * len(rows) < self.values.shape[1]:
            return super().fit(rows)
        if 2 * len(rows) > len(self._centred):
            scatter = self._total - self._products(np.delete(self._all_rows, rows))
        else:
            scatter = self._products(rows)
        cell, balance = cells_and_balance(self._subjects, rows)
        sizes = np.bincount(cell)
        members = np.split(rows, np.cumsum(sizes)[:-1])
        offsets = np.array([self._centred[each].mean(axis=0, dtype=float) for each in members])
        scatter -= (offsets.T * sizes) @ offsets

        cell_means = offsets + self._centres[self._subjects.site[[each[0] for each in members]]]
        means = sizes @ cell_means / len(rows)
        cell_means -= means
        scales = inverse_sds(np.maximum(scatter.diagonal() + sizes @ cell_means**2, 0) / len(rows), means)
        scatter *= scales
        scatter *= scales[:, None]
        weights, intercept = discriminant(scatter, cell_means * scales, cell, balance * self.cost(scales))
        return LinearScorer(means, weights * scales, intercept, log_odds(cell % 2))

    def _products(self, rows: np.ndarray) -> np.ndarray:
        """Site by site, so that a whole site's products, rounding errors and all, subtract exactly."""
        total = np.zeros((self.values.shape[1],) * 2)
        for site in np.split(rows, np.flatnonzero(np.diff(self._subjects.site[rows])) + 1):
            for first in range(0, len(site), _ROWS_AT_A_TIME):
                self._work.check()
                part = self._centred[site[first : first + _ROWS_AT_A_TIME]]
                total += part.T @ part
        return total
