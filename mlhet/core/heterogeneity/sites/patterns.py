"""Each site's disease pattern, and the inner products of the patterns freed of sampling noise.

A *cell* is one class at one site. A site's *pattern* is its cases' mean less its controls' mean.
Patterns are compared in the metric W, the inverse of the features' shrunken correlation matrix, so
that correlated features count once. docs/methods/heterogeneity.md derives the formulas and symbols.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from mlhet.core.heterogeneity.sites.subjects import site_weights
from mlhet.core.work import Work

_LEAST_SHRINKAGE = 0.05
_BLOCK_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class Cells:
    """Complete rows as deviations from their cell's mean, in units of each feature's pooled SD.

    Rows are sorted by site, and within a site the controls come first.
    """

    sizes: np.ndarray
    """Sites by (controls, cases)."""
    residuals: np.ndarray
    patterns: np.ndarray
    """Sites by features."""
    varying: np.ndarray
    """Which of the given features these are: the rest are constant within every cell."""

    @classmethod
    def of(cls, values: np.ndarray, sizes: np.ndarray) -> "Cells":
        """`values` is overwritten."""
        means = np.empty((sizes.size, values.shape[1]))
        for mean, cell in zip(means, np.split(values, np.cumsum(sizes)[:-1]), strict=True):
            first = cell[0].copy()  # so that a constant leaves exact zeros, not rounding errors
            cell -= first
            mean[:] = cell.mean(axis=0)
            cell -= mean
            mean += first
        sd = np.sqrt(np.einsum("ij,ij->j", values, values) / (sizes.sum() - sizes.size))
        varying = sd > 0
        residuals = values if varying.all() else values[:, varying]
        residuals /= sd[varying]
        return cls(sizes, residuals, (means[1::2] - means[::2])[:, varying] / sd[varying], varying)

    @property
    def variances(self) -> np.ndarray:
        """v: of each site's pattern, in a feature of variance 1."""
        return 1 / site_weights(self.sizes)

    @property
    def starts(self) -> np.ndarray:
        """Each cell's first row."""
        return np.cumsum(self.sizes) - self.sizes.ravel()


@dataclass(frozen=True, eq=False)
class Metric:
    """W is itself estimated. With few features and a strong effect, that is much of the error in f."""

    shrinkage: float
    """λ."""
    freedom: int
    """ν: the subjects less the cells."""
    kurtosis: float
    """The features' mean."""
    residuals: np.ndarray
    directions: np.ndarray
    """W times each site's pattern."""
    projections: np.ndarray
    """Of each residual on each direction."""
    lengths: np.ndarray
    """Each residual's squared length in W."""

    @property
    def effective_freedom(self) -> float:
        """Of a feature's variance (Satterthwaite): ν for normal features, and less for heavy tails."""
        return 2 * self.freedom / (max(self.kurtosis, 3) - 1)

    def influences(self, contrast: np.ndarray) -> np.ndarray:
        """What each subject does to Σ contrast∘G by way of the correlations and the SDs in W."""
        by_feature = np.einsum("ka,ka->a", contrast @ self.directions, self.directions)
        influences = (1 - self.shrinkage) * np.einsum(
            "ik,ik->i", self.projections @ contrast, self.projections
        )
        influences += self.shrinkage * np.einsum("ia,ia,a->i", self.residuals, self.residuals, by_feature)
        # A subject's overall size only rescales W, which cancels in a ratio.
        return (influences - self.lengths * influences.sum() / self.lengths.sum()) / self.freedom


@dataclass(frozen=True, eq=False)
class Products:
    """The inner products of the sites' patterns, and what their sampling variances need."""

    weights: np.ndarray
    """w = 1/v for each site."""
    raw: np.ndarray
    """G⁰, sites by sites."""
    floor: np.ndarray
    """b: what noise alone adds to each site's product with itself."""
    tau: np.ndarray
    """τ: the variance that noise times noise gives each product."""
    noise: np.ndarray
    """τ widened for what is estimated rather than known: the features' SDs and the floor."""
    spread: np.ndarray
    """[k, j, l]: the covariance of the products of site k's noise with patterns j and l."""
    metric: Metric
    less_shrunken: "Products | None"
    """The same without the least shrinkage, where the subjects are so many that they need less."""

    @property
    def corrected(self) -> np.ndarray:
        """G."""
        return self.raw - np.diag(self.floor)

    def noise_variance(self, contrast: np.ndarray) -> float:
        """The variance of Σ contrast∘G if the contrast removes every true pattern."""
        return 2 * float(np.sum(contrast**2 * self.noise))

    def variance(self, contrast: np.ndarray) -> float:
        """The variance of Σ contrast∘G, for a symmetric contrast."""
        return float(self.variance_along(contrast, contrast, np.zeros(1))[0])

    def variance_along(self, first: np.ndarray, second: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """`variance` of first − step·second, for each step."""
        pair, powers = np.array([first, second]), np.array([np.ones_like(steps), -steps])
        influences = np.array([self.metric.influences(contrast) for contrast in pair])
        linear, counted_twice, noise, metric = (
            np.sum(powers * (form @ powers), axis=0)
            for form in (
                4 * np.einsum("akj,kjl,bkl->ab", pair, self.spread, pair),
                2 * np.einsum("akj,kj,bkj->ab", pair, self.tau, pair),
                2 * np.einsum("akj,kj,bkj->ab", pair, self.noise, pair),
                influences @ influences.T,
            )
        )
        # The fitted patterns hold noise too, so `linear` counts noise times noise twice over.
        return np.maximum(linear - 2 * counted_twice, 0) + noise + metric


def products_of(cells: Cells, work: Work, least_shrinkage: float = _LEAST_SHRINKAGE) -> Products:
    n_rows, n_features = cells.residuals.shape
    sizes, v = cells.sizes.ravel(), cells.variances
    freedom = n_rows - sizes.size
    lengths, powers = _fourth_moments(cells.residuals)
    fourth = (lengths - powers) * n_rows / freedom**2
    u, patterns, shrinkage = _whitened(cells, fourth, least_shrinkage, work)
    kurtosis = powers * n_rows / (n_features * freedom**2)
    c = (1 - shrinkage) / freedom
    projections = u @ patterns.T
    directions = (cells.patterns - c * projections.T @ cells.residuals) / shrinkage
    metric = Metric(
        shrinkage, freedom, kurtosis, cells.residuals, directions, projections, np.einsum("ij,ij->i", u, u)
    )
    row_sizes = np.repeat(sizes, sizes)
    u *= np.sqrt(row_sizes / (row_sizes - 1))[:, None]
    q = np.einsum("ij,ij->i", u, u)

    # W was fitted on these same subjects, which shrinks their q. One factor for each site undoes
    # that; one for each subject would blow up on the outliers of real data.
    mean_q = np.add.reduceat(q / row_sizes**2, cells.starts[::2]) / v
    m = 1 / (1 - c * mean_q)
    t = m * mean_q

    squares = _cell_squares(u, q, cells, work) / np.outer(sizes, sizes) ** 2
    tau = np.outer(m, m) ** 2 * squares.reshape(len(v), 2, len(v), 2).sum(axis=(1, 3))
    tau = np.maximum(tau, 1e-12 * np.outer(v, v))  # a few yes-or-no features can leave it exactly 0
    trace_of_square = (tau / np.outer(v, v)) @ (cells.sizes.sum(axis=1) / n_rows)
    cell_q = np.add.reduceat(q, cells.starts) / sizes
    t_squared = m**2 * (cell_q**2 / sizes).reshape(-1, 2).sum(axis=1) / v
    floor = v * (t + c * trace_of_square / m + 2 * shrinkage * t_squared / (n_features * freedom))

    floor_variance = m**4 * (squares.diagonal() / (sizes - 2)).reshape(-1, 2).sum(axis=1)
    noise = (tau + np.diag(floor_variance)) * _inflation(cell_q, sizes)

    z = np.split(u @ patterns.T / row_sizes[:, None], cells.starts[2::2])
    spread = np.array([factor**2 * site.T @ site for factor, site in zip(m, z, strict=True)])
    less_shrunken = products_of(cells, work, 0) if shrinkage == least_shrinkage else None
    return Products(1 / v, patterns @ patterns.T, floor, tau, noise, spread, metric, less_shrunken)


def _inflation(cell_variances: np.ndarray, sizes: np.ndarray) -> float:
    """Var(t²)/Var(z²): what dividing each feature by an estimated SD does to noise times noise."""
    nu = max(((sizes - 1) @ cell_variances) ** 2 / ((sizes - 1) @ cell_variances**2), 5)  # Satterthwaite
    return float(nu**2 * (nu - 1) / ((nu - 2) ** 2 * (nu - 4)))


def _fourth_moments(residuals: np.ndarray) -> tuple[float, float]:
    """The sums of the fourth powers of the rows' lengths, and of the values."""
    lengths = powers = 0.0
    for rows in np.array_split(residuals, residuals.size // _BLOCK_CELLS + 1):
        squares = rows**2
        lengths += float(np.sum(squares.sum(axis=1) ** 2))
        powers += float(np.einsum("ij,ij->", squares, squares))
    return lengths, powers


def _whitened(cells: Cells, fourth: float, least: float, work: Work) -> tuple[np.ndarray, np.ndarray, float]:
    """Residuals and patterns in coordinates where W is the identity, and the shrinkage λ of W."""
    n_rows, n_features = cells.residuals.shape
    residuals, patterns, freedom = cells.residuals, cells.patterns, n_rows - cells.sizes.size
    if n_features > n_rows + len(patterns):
        residuals, patterns = np.split(_fewer_coordinates(cells, work), [n_rows])
    correlation = residuals.T @ residuals / freedom
    work.check()

    # Ledoit and Wolf's estimate: the share of the squared correlations that is sampling noise.
    observed = float(np.einsum("ij,ij->", correlation, correlation)) - n_features
    shrinkage = (fourth - observed) / (freedom * observed) if observed > 1e-9 else 1.0
    shrinkage = min(max(shrinkage, least, n_features / (2 * (n_features + freedom))), 1.0)

    correlation *= 1 - shrinkage
    correlation[np.diag_indices_from(correlation)] += shrinkage
    root = np.linalg.cholesky(correlation)
    work.check()
    u, patterns = (
        solve_triangular(root, x.T, lower=True, check_finite=False).T for x in (residuals, patterns)
    )
    return u, patterns, shrinkage


def _fewer_coordinates(cells: Cells, work: Work) -> np.ndarray:
    """Residuals above patterns, with the same inner products and only as many columns as rows."""
    size = len(cells.residuals) + len(cells.patterns)
    gram = np.zeros((size, size))
    width = max(_BLOCK_CELLS // size, 256)
    for start in range(0, cells.residuals.shape[1], width):
        block = np.vstack([part[:, start : start + width] for part in (cells.residuals, cells.patterns)])
        gram += block @ block.T
        work.check()
    # Each cell's residuals sum to zero, so the matrix is singular; this is far below any noise.
    gram[np.diag_indices(size)] += 1e-12 * (gram.diagonal() + gram.diagonal().mean())
    return np.linalg.cholesky(gram)


def _cell_squares(u: np.ndarray, q: np.ndarray, cells: Cells, work: Work) -> np.ndarray:
    """For each pair of cells, Σ K² over their pairs of different subjects, where K = u·uᵀ."""
    # A cell with more subjects than coordinates has the same sums as the triangle of its QR.
    parts = [
        np.linalg.qr(cell, mode="r") if len(cell) > 2 * u.shape[1] else cell
        for cell in np.split(u, cells.starts[1:])
    ]
    stacked = np.vstack(parts)
    starts = np.cumsum([0, *map(len, parts[:-1])])
    squares = np.zeros((len(parts), len(parts)))
    for k, part in enumerate(parts):
        products = part @ stacked[starts[k] :].T
        squares[k, k:] = squares[k:, k] = np.add.reduceat(
            np.einsum("ij,ij->j", products, products), starts[k:] - starts[k]
        )
        work.check()

    # Centring puts −(qᵢ + q_l)/(2(n − 1)) into K within a cell. This is the sum with that taken out,
    # expanded with the fact that each row of the cell's K sums to zero.
    n = cells.sizes.ravel()
    total, total_square = np.add.reduceat(q, cells.starts), np.add.reduceat(q * q, cells.starts)
    within = (
        squares.diagonal()
        - total_square * (n + 1) / (n - 1)
        + ((n - 2) * total_square + total**2) / (2 * (n - 1) ** 2)
    )
    np.fill_diagonal(squares, np.maximum(within, 0) * n / (n - 1))
    return squares
