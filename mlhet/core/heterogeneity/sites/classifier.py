"""The class-weighted linear SVM of `het sites`, which imputes and scales from its training rows alone."""

from dataclasses import dataclass

import numpy as np

from mlhet.core.errors import InputError
from mlhet.core.heterogeneity.sites.standardised import standardise, sum_of_columns, sum_of_rows
from mlhet.core.heterogeneity.sites.subjects import Subjects, site_weights
from mlhet.core.svm.active_set import TIE
from mlhet.core.svm.smo import fit_svm
from mlhet.core.svm.tall import fit_tall
from mlhet.core.work import Work

_ROWS_PER_COLUMN = 10
"""From here on the primal solver is the faster, and it needs no matrix of rows by rows."""
_BLOCK_COLUMNS = 2048
"""A wider table is standardised in parts, so that it is never copied whole."""


@dataclass(frozen=True, eq=False)
class Model:
    """A score is (x − means)·weights + intercept, and a missing value adds nothing to it."""

    means: np.ndarray
    weights: np.ndarray
    intercept: float


class Classifier:
    """Fits and scores any rows of one table. Threads can share it."""

    def __init__(self, subjects: Subjects, cost: float | None, work: Work) -> None:
        self._subjects, self._cost, self._work = subjects, cost, work
        self._values = subjects.values

    def fit(self, rows: np.ndarray) -> Model:
        n_features = self._values.shape[1]
        means, scales = np.empty((2, n_features))
        labels = np.where(self._subjects.is_case[rows], 1.0, -1.0)
        if len(rows) > _ROWS_PER_COLUMN * n_features:
            x = np.empty((len(rows), n_features))
            standardise(self._values, rows, 0, x, means, scales)
            weights, intercept = fit_tall(x, labels, self._costs(rows, scales), self._work)
            return Model(means, weights * scales, intercept)
        gram = self._gram(rows, means, scales)
        solution = fit_svm(gram, labels, self._costs(rows, scales), work=self._work)
        if not solution.converged:
            raise InputError("An SVM did not converge. Give a lower --cost.", "--cost")
        weights = sum_of_rows(self._values, rows, means, solution.coefficients) * scales
        return Model(means, weights * scales, solution.intercept)

    def scores(self, model: Model, rows: np.ndarray) -> np.ndarray:
        scores = sum_of_columns(self._values, rows, model.means, model.weights) + model.intercept
        # A constant rule's scores differ only by the solver's offsets, which must not rank subjects.
        return scores if np.ptp(scores) > TIE else np.full(len(rows), scores.mean())

    def _costs(self, rows: np.ndarray, scales: np.ndarray) -> np.ndarray:
        """The classes weigh the same within each site, so that nothing is gained by recognising a site."""
        _, site = np.unique(self._subjects.site[rows], return_inverse=True)
        cell = 2 * site + self._subjects.is_case[rows]
        sizes = np.bincount(cell)
        shares = site_weights(sizes.reshape(-1, 2))[site] / sizes[cell]
        cost = self._cost or 1 / max(int(np.count_nonzero(scales)), 1)
        return shares * (cost / shares.mean())

    def _gram(self, rows: np.ndarray, means: np.ndarray, scales: np.ndarray) -> np.ndarray:
        """Of the standardised rows. Fills `means` and `scales`."""
        # Single precision halves the time. At the default cost its rounding is far below the solver's
        # tolerance; a high cost would magnify it.
        is_single = len(means) > _BLOCK_COLUMNS and self._cost is None

        def product(first: int) -> np.ndarray:
            self._work.check()
            columns = slice(first, first + _BLOCK_COLUMNS)
            block = np.empty((len(rows), len(means[columns])), np.float32 if is_single else float)
            standardise(self._values, rows, first, block, means[columns], scales[columns])
            return block @ block.T

        gram = product(0).astype(float, copy=False)
        for first in range(_BLOCK_COLUMNS, len(means), _BLOCK_COLUMNS):
            gram += product(first)
        return gram
