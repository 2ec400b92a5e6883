"""Step 3: the metric W in which patterns are compared, so that correlated features count once.

W is the inverse of the features' correlation matrix C, after C is shrunk toward the identity by λ.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from mlhet.core.heterogeneity.sites.patterns.cells import SiteCells
from mlhet.core.work import Work

BLOCK_CELLS = 4_000_000
"""Large products are formed in parts of about this many numbers."""


@dataclass(frozen=True, eq=False)
class Correlations:
    """With more features than rows, the arrays are in fewer coordinates that keep all inner products."""

    residuals: np.ndarray
    patterns: np.ndarray
    matrix: np.ndarray
    """C."""
    shrinkage: float
    """λ: the share of the squared correlations that is sampling noise (Ledoit and Wolf 2004)."""
    kurtosis: float
    """The features' mean."""

    @classmethod
    def of(cls, cells: SiteCells, work: Work) -> "Correlations":
        (n_rows, n_features), freedom = cells.residuals.shape, cells.freedom
        residuals, patterns = cells.residuals, cells.patterns
        if n_features > n_rows + len(patterns):
            residuals, patterns = np.split(_fewer_coordinates(cells, work), [n_rows])
        matrix = residuals.T @ residuals / freedom
        work.check()
        of_lengths, of_values = (total * n_rows / freedom**2 for total in _fourth_powers(cells.residuals))
        observed = float(np.einsum("ij,ij->", matrix, matrix)) - n_features
        shrinkage = (of_lengths - of_values - observed) / (freedom * observed) if observed > 1e-9 else 1.0
        shrinkage = min(max(shrinkage, n_features / (2 * (n_features + freedom))), 1.0)
        return cls(residuals, patterns, matrix, shrinkage, of_values / n_features)

    def whitened(self, shrinkage: float) -> tuple[np.ndarray, np.ndarray]:
        """The residuals and the patterns in coordinates where W is the identity."""
        shrunken = (1 - shrinkage) * self.matrix
        shrunken[np.diag_indices_from(shrunken)] += shrinkage
        root = np.linalg.cholesky(shrunken)
        residuals, patterns = (
            solve_triangular(root, each.T, lower=True, check_finite=False).T
            for each in (self.residuals, self.patterns)
        )
        return residuals, patterns


def _fourth_powers(residuals: np.ndarray) -> tuple[float, float]:
    """The sums of the fourth powers of the rows' lengths, and of the values."""
    of_lengths = of_values = 0.0
    for rows in np.array_split(residuals, residuals.size // BLOCK_CELLS + 1):
        squares = rows**2
        of_lengths += float(np.sum(squares.sum(axis=1) ** 2))
        of_values += float(np.einsum("ij,ij->", squares, squares))
    return of_lengths, of_values


def _fewer_coordinates(cells: SiteCells, work: Work) -> np.ndarray:
    """Residuals above patterns, with the same inner products and only as many columns as rows."""
    size = len(cells.residuals) + len(cells.patterns)
    gram = np.zeros((size, size))
    width = max(BLOCK_CELLS // size, 256)
    for start in range(0, cells.residuals.shape[1], width):
        block = np.vstack([part[:, start : start + width] for part in (cells.residuals, cells.patterns)])
        gram += block @ block.T
        work.check()
    # Each site's residuals sum to zero, so the matrix is singular; this is far below any noise.
    gram[np.diag_indices(size)] += 1e-12 * (gram.diagonal() + gram.diagonal().mean())
    return np.linalg.cholesky(gram)
