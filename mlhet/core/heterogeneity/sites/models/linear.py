"""The linear models. Each imputes and scales from its training rows alone, and balances the classes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.special import expit

from mlhet.core.errors import InputError
from mlhet.core.heterogeneity.sites.intake.subjects import SiteSubjects
from mlhet.core.heterogeneity.sites.models.learner import cells_and_balance
from mlhet.core.stats.logistic import fit_logistic
from mlhet.core.work import Work

_ROWS_PER_COLUMN = 10
_SMALL_TABLE = 1_000
"""Past both, the SVM's primal solver is the faster. It compiles slowly, so small tables do without."""
_BLOCK_CELLS = 500_000
"""A larger table is read in parts, which stay in the cache."""
_SINGLE_PRECISION_FROM = 2_048
"""Features."""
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
        scores = np.concatenate([self._sums(values[rows[i : i + step]]) for i in range(0, len(rows), step)])
        # Rounding errors must not rank subjects who are alike, nor those of a constant rule.
        scores = (scores + (self.intercept - self.means @ self.weights)).round(10)
        return scores if scores.max() - scores.min() > _TIE else np.full(len(rows), scores.mean())

    def probabilities(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return expit(self.scores(values, rows) + self.prior_log_odds)

    def _sums(self, values: np.ndarray) -> np.ndarray:
        sums = values @ self.weights
        if (gaps := np.isnan(sums)).any():
            sums[gaps] = np.where(np.isnan(values[gaps]), self.means, values[gaps]) @ self.weights
        return sums


class LinearLearner:
    """`model` is svm, logistic or lda. Without a `cost`, C is one over the number of features."""

    takes_any_site = False

    def __init__(
        self, subjects: SiteSubjects, values: np.ndarray, model: str, cost: float | None, work: Work
    ) -> None:
        self.values = values
        self._subjects, self._model, self._cost, self._work = subjects, model, cost, work

    def fit(self, rows: np.ndarray) -> LinearScorer:
        n_features = self.values.shape[1]
        cell, balance = cells_and_balance(self._subjects, rows)
        is_tall = len(rows) > n_features
        if self._model == "svm":
            is_tall = len(rows) > _ROWS_PER_COLUMN * n_features and len(self.values) > _SMALL_TABLE
        if is_tall:
            x = self.values[rows]
            means, scales = standardise(x)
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
        if self._model == "logistic":
            design, ridge = np.column_stack([x, np.ones(len(x))]), np.append(np.ones(x.shape[1]), 0)
            fitted = fit_logistic(design, 1.0 * (cell % 2), weights=costs, ridge=ridge).coefficients
            return fitted[:-1], float(fitted[-1])
        sizes = np.bincount(cell)
        cell_means = np.add.reduceat(x, np.cumsum(sizes) - sizes) / sizes[:, None]
        residuals = x - cell_means[cell]
        return discriminant(residuals.T @ residuals, cell_means, cell, costs)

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
        """Of the standardised rows; and the features' means and 1/SD."""
        means, scales = np.empty((2, self.values.shape[1]))
        # Single precision halves the time. At the default cost its rounding is far below the SVM solver's
        # tolerance; a high cost would magnify it.
        is_single = len(means) > _SINGLE_PRECISION_FROM and self._model == "svm" and self._cost is None
        gram = None
        for columns in self._blocks(rows):
            block = self.values[rows, columns]
            means[columns], scales[columns] = standardise(block)
            block = block.astype(np.float32 if is_single else float, copy=False)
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
            block = self.values[rows, columns]
            sums = factors @ block - factors.sum() * means[columns]
            if (gaps := np.isnan(sums)).any():
                sums[gaps] = factors @ np.nan_to_num(block[:, gaps] - means[columns][gaps])
            total[columns] = sums
        return total

    def _blocks(self, rows: np.ndarray) -> Iterator[slice]:
        width = max(_BLOCK_CELLS // max(len(rows), 1), 1024)
        for first in range(0, self.values.shape[1], width):
            self._work.check()
            yield slice(first, first + width)


def discriminant(
    scatter: np.ndarray, cell_means: np.ndarray, cell: np.ndarray, costs: np.ndarray
) -> tuple[np.ndarray, float]:
    """Fisher's weights and intercept, from the sums of products within cells, which are overwritten.

    The ridge is that which the same costs give a logistic model whose chances are near a half.
    """
    shares = np.bincount(cell, costs) / costs.sum()
    difference = 2 * (shares[1::2] @ cell_means[1::2] - shares[::2] @ cell_means[::2])
    scatter /= max(len(cell) - len(cell_means), 1)
    scatter[np.diag_indices_from(scatter)] += 4 / costs.sum()
    factor = cho_factor(scatter.T, lower=True, overwrite_a=True, check_finite=False)
    weights = cho_solve(factor, difference, check_finite=False)
    return weights, -float(shares @ cell_means @ weights)


def log_odds(is_case: np.ndarray) -> float:
    return math.log(is_case.mean() / (1 - is_case.mean()))


def inverse_sds(variances: np.ndarray, means: np.ndarray) -> np.ndarray:
    """0 for a constant."""
    sds = np.sqrt(variances)
    return np.divide(1, sds, out=np.zeros_like(sds), where=sds > 1e-11 * np.abs(means))


def standardise(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In place, with 0 for a missing value. Returns the means and 1/SD."""
    means = np.ones(len(x)) @ x / len(x)
    if (gaps := np.isnan(means)).any():
        present = ~np.isnan(x[:, gaps])
        means[gaps] = np.nansum(x[:, gaps], axis=0) / np.maximum(present.sum(axis=0), 1)
        x[:, gaps] = np.where(present, x[:, gaps], means[gaps])
    x -= means
    scales = inverse_sds(np.einsum("ij,ij->j", x, x) / len(x), means)
    x *= scales
    return means, scales
