"""The linear models. Each imputes and scales from its training rows alone, and balances the classes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import expit

from mlhet.core.errors import InputError
from mlhet.core.heterogeneity.sites.intake.subjects import SiteSubjects
from mlhet.core.heterogeneity.sites.models.learner import Scorer, cells_and_balance
from mlhet.core.stats.logistic import fit_logistic
from mlhet.core.stats.standardising import standardise
from mlhet.core.work import Work

_ROWS_PER_COLUMN = 10
_SMALL_TABLE = 1_000
"""Beyond both sizes, the SVM's primal solver is faster. It compiles slowly, so small tables do without."""
_BLOCK_CELLS = 500_000
"""A larger table is read in parts, which stay in the cache."""
_FEWEST_COLUMNS = 4096
"""In a part of a wide table. Each part costs a pass over the Gram matrix."""
_TIE = 1e-6


@dataclass(frozen=True, eq=False)
class LinearScorer:
    """A score is (x − means)·weights + intercept, and a missing value adds nothing to it."""

    means: np.ndarray
    weights: np.ndarray
    intercept: float
    prior_log_odds: float = math.nan
    """Where scores are log odds for classes of equal size: the log odds of a case in training."""

    def scores(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        step = _BLOCK_CELLS // len(self.means) + 1
        scores = np.concatenate(
            [self._sums_of(values, rows[i : i + step]) for i in range(0, len(rows), step)]
        )
        # Rounding errors must not rank subjects who are alike, nor those of a constant rule.
        scores = (scores + (self.intercept - self.means @ self.weights)).round(10)
        return scores if scores.max() - scores.min() > _TIE else np.full(len(rows), scores.mean())

    def probabilities(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return expit(self.scores(values, rows) + self.prior_log_odds)

    def _sums_of(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Where the rows lie close together, it is quicker to score those between them than to copy any."""
        first, last = rows.min(), rows.max()
        if last - first < 2 * len(rows):
            return self._sums(values[first : last + 1])[rows - first]
        return self._sums(values.take(rows, axis=0))

    def _sums(self, values: np.ndarray) -> np.ndarray:
        sums = (values @ self.weights.astype(values.dtype, copy=False)).astype(float, copy=False)
        if (gaps := np.isnan(sums)).any():
            sums[gaps] = np.where(np.isnan(values[gaps]), self.means, values[gaps]) @ self.weights
        return sums


class LinearLearner:
    """`model` is svm or logistic. Without a `cost`, C is one over the number of features."""

    takes_any_site = False

    def __init__(
        self, subjects: SiteSubjects, values: np.ndarray, model: str, cost: float | None, work: Work
    ) -> None:
        self.values = values
        self._subjects, self._model, self._cost, self._work = subjects, model, cost, work
        self._training = values
        # A large table's single precision is ample at the default cost; a high cost would magnify its
        # rounding.
        self._precision = values.dtype if cost is None and model != "logistic" else np.dtype(float)

    def fit(self, rows: np.ndarray, *, roughly: bool = False) -> Scorer:
        n_features = self.values.shape[1]
        cell, balance = cells_and_balance(self._subjects, rows)
        is_tall = len(rows) > n_features
        if self._model == "svm":
            is_tall = len(rows) > _ROWS_PER_COLUMN * n_features and len(self.values) > _SMALL_TABLE
        if is_tall:
            x = self._training[rows].astype(float, copy=False)
            scaling = standardise(x)
            means, scales = scaling.centre, 1 / scaling.scale
            weights, intercept = self._on_features(x, cell, balance * self.cost(scales))
        else:
            gram, means, scales = self._gram(rows)
            coefficients, intercept = self._on_gram(gram, cell, balance * self.cost(scales))
            used = coefficients != 0
            weights = self._sum_of_rows(rows[used], coefficients[used], means) * scales
        prior = math.nan if self._model == "svm" else log_odds(cell % 2)
        return LinearScorer(means, weights * scales, intercept, prior)

    def cost(self, scales: np.ndarray) -> float:
        return self._cost or 1 / max(int(np.count_nonzero(scales)), 1)

    def _on_features(self, x: np.ndarray, cell: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, float]:
        if self._model == "svm":
            from mlhet.core.svm.tall import fit_tall

            return fit_tall(x, 2.0 * (cell % 2) - 1, costs, self._work)
        design, ridge = np.column_stack([x, np.ones(len(x))]), np.append(np.ones(x.shape[1]), 0)
        fitted = fit_logistic(design, 1.0 * (cell % 2), weights=costs, ridge=ridge).coefficients
        return fitted[:-1], float(fitted[-1])

    def _on_gram(self, gram: np.ndarray, cell: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, float]:
        """The weights as a coefficient for each row."""
        if self._model == "svm":
            from mlhet.core.svm.smo import fit_svm

            solution = fit_svm(gram, 2.0 * (cell % 2) - 1, costs, work=self._work)
            if not solution.converged:
                raise InputError("An SVM did not converge. Give a lower --cost.", "--cost")
            return solution.coefficients, solution.intercept
        # The rows of the Cholesky factor have the subjects' inner products, in only as many coordinates.
        gram[np.diag_indices_from(gram)] += 1e-9 * (gram.diagonal().mean() + 1)
        root = np.linalg.cholesky(gram)
        weights, intercept = self._on_features(root, cell, costs)
        return solve_triangular(root.T, weights), intercept

    def _gram(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The Gram matrix of the standardised rows; and the features' means and 1/SD."""
        means, scales = np.empty((2, self.values.shape[1]))
        gram = None
        for columns in self._blocks(rows):
            block = self._training[rows, columns].astype(self._precision, copy=False)
            scaling = standardise(block)
            means[columns], scales[columns] = scaling.centre, 1 / scaling.scale
            products = block @ block.T
            if gram is None:
                gram = products.astype(float, copy=False)
            else:
                gram += products
        assert gram is not None
        return gram, means, scales

    def _sum_of_rows(self, rows: np.ndarray, factors: np.ndarray, means: np.ndarray) -> np.ndarray:
        """factors @ (values[rows] − means), where a missing value stands at its mean."""
        total = np.empty(len(means))
        for columns in self._blocks(rows):
            block = self._training[rows, columns].astype(self._precision, copy=False)
            sums = factors.astype(block.dtype) @ block - factors.sum() * means[columns]
            if (gaps := np.isnan(sums)).any():
                sums[gaps] = factors @ np.nan_to_num(block[:, gaps] - means[columns][gaps])
            total[columns] = sums
        return total

    def _blocks(self, rows: np.ndarray) -> Iterator[slice]:
        width = max(_BLOCK_CELLS // max(len(rows), 1), _FEWEST_COLUMNS)
        for first in range(0, self.values.shape[1], width):
            self._work.check()
            yield slice(first, first + width)


def log_odds(is_case: np.ndarray) -> float:
    cases = np.count_nonzero(is_case)
    return math.log(cases / (len(is_case) - cases))
