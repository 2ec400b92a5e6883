"""The class-weighted linear SVM of `het sites`, which imputes and scales from its training rows alone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mlhet.core.errors import InputError
from mlhet.core.heterogeneity.subjects import Subjects, site_weights
from mlhet.core.svm.active_set import TIE, fit_linear
from mlhet.core.svm.smo import fit_svm
from mlhet.core.work import Work

_ROWS_PER_COLUMN = 10
"""From here on the primal solver is the faster, and it needs no matrix of rows by rows."""
_BLOCK_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class Model:
    weights: np.ndarray
    intercept: float
    means: np.ndarray
    """What stands in for a missing value."""


class Classifier:
    """Fits and scores any rows of one table. Threads can share it."""

    def __init__(self, subjects: Subjects, cost: float | None, work: Work) -> None:
        self._subjects, self._cost, self._work = subjects, cost, work
        self._has_gaps = bool(np.isnan(subjects.values).any())

    def fit(self, rows: np.ndarray) -> Model:
        n_features = self._subjects.values.shape[1]
        means, scales = np.empty(n_features), np.empty(n_features)
        blocks = self._standardised(rows, means, scales)
        labels = np.where(self._subjects.is_case[rows], 1.0, -1.0)
        if len(rows) > _ROWS_PER_COLUMN * n_features:
            weights, intercept = fit_linear(np.hstack(list(blocks)), labels, self._costs(rows, scales))
        else:
            first = next(blocks)
            gram = first @ first.T
            for block in blocks:
                gram += block @ block.T
            solution = fit_svm(gram, labels, self._costs(rows, scales), work=self._work)
            if not solution.converged:
                raise InputError("An SVM did not converge. Give a lower --cost.", "--cost")
            weights, intercept = solution.coefficients @ first, solution.intercept
            if len(weights) < n_features:  # the coefficients sum to 0, so centring drops out
                weights = np.concatenate([solution.coefficients @ b for _, b in self._blocks(rows, means)])
                weights *= scales
        weights = weights * scales
        return Model(weights, intercept - float(weights @ means), means)

    def scores(self, model: Model, rows: np.ndarray) -> np.ndarray:
        scores = np.full(len(rows), model.intercept)
        for columns, block in self._blocks(rows, model.means):
            scores += block @ model.weights[columns]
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

    def _standardised(self, rows: np.ndarray, means: np.ndarray, scales: np.ndarray) -> Iterator[np.ndarray]:
        """Blocks of columns. Fills `means`, and `scales` with 1/SD, or 0 for a constant."""
        for columns, block in self._blocks(rows, None):
            if self._has_gaps:
                gaps = np.isnan(block)
                mean = np.nansum(block, axis=0) / np.maximum(len(rows) - gaps.sum(axis=0), 1)
                np.copyto(block, mean, where=gaps)
            else:
                mean = block.mean(axis=0)
            block -= mean
            sd = np.sqrt(np.einsum("ij,ij->j", block, block) / len(rows))
            means[columns], scales[columns] = mean, 1 / np.where(sd > 1e-11 * mean, sd, np.inf)
            block *= scales[columns]
            yield block

    def _blocks(self, rows: np.ndarray, fill: np.ndarray | None) -> Iterator[tuple[slice, np.ndarray]]:
        """Copies of these rows, a few columns at a time, so that a wide table is never copied whole."""
        values = self._subjects.values
        width = max(_BLOCK_CELLS // len(rows), 1024)
        for start in range(0, values.shape[1], width):
            self._work.check()
            columns = slice(start, start + width)
            block = values[rows, columns]
            if self._has_gaps and fill is not None:
                np.copyto(block, fill[columns], where=np.isnan(block))
            yield columns, block
