"""Step 4: what sampling noise adds to the products of the sites' patterns, measured in the residuals.

Nothing here assumes normal features, or that sites and classes are equally noisy.
"""

from itertools import product

import numpy as np

from mlhet.core.heterogeneity.sites.adjustment import SiteRegression
from mlhet.core.heterogeneity.sites.patterns.cells import SiteCells, by_site
from mlhet.core.heterogeneity.sites.patterns.metric import BLOCK_CELLS, Correlations
from mlhet.core.heterogeneity.sites.patterns.metric_error import metric_error_of
from mlhet.core.heterogeneity.sites.patterns.products import Products, contrasts
from mlhet.core.work import Work


def products_of(
    cells: SiteCells, correlations: Correlations, shrinkage: float, scale_errors: np.ndarray, work: Work
) -> Products:
    """In the metric of this shrinkage. `scale_errors` are the variances of the sites' log scales."""
    n_features, freedom, weights = cells.residuals.shape[1], cells.freedom, cells.weights
    contrast = np.concatenate([regression.contrast for regression in cells.regressions])
    unfitted = np.concatenate([regression.unfitted for regression in cells.regressions])

    def cell_sums(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, cells.starts)

    def site_sums(of_cells: np.ndarray) -> np.ndarray:
        return of_cells.reshape(-1, 2).sum(axis=1)

    whitened, patterns = correlations.whitened(shrinkage)
    work.check()
    own_share = (1 - shrinkage) / freedom  # c: each subject's share in the matrix that W inverts
    projections = whitened @ patterns.T
    residual_lengths = np.einsum("ij,ij->i", whitened, whitened)
    lengths = residual_lengths / unfitted  # q

    # W was fitted on these same subjects, which shortens their residuals. One factor for each site
    # undoes that; one for each subject would blow up on the outliers of real data.
    cell_shares = cell_sums(contrast**2)
    cell_lengths = cell_sums(contrast**2 * lengths) / cell_shares
    mean_lengths = weights * site_sums(cell_shares * cell_lengths)  # q̄
    stretch = 1 / (1 - own_share * mean_lengths)  # m

    into_pattern = (np.abs(contrast) / np.sqrt(unfitted))[:, None]
    whitened *= into_pattern  # each row is now a subject's part in the noise of the site's pattern
    cell_tau = _cell_tau(whitened, lengths, cells, work)
    pairs = len(weights), 2, len(weights), 2
    tau = np.outer(stretch, stretch) ** 2 * cell_tau.reshape(pairs).sum(axis=(1, 3))
    tau = np.maximum(tau, 1e-12 / np.outer(weights, weights))  # yes-or-no features can leave it exactly 0

    mean_tau = (tau * np.outer(weights, weights)) @ (cells.sizes.sum(axis=1) / cells.sizes.sum())  # T
    squared_lengths = weights * site_sums(cell_shares * cell_lengths**2)  # Q
    for_correlations = own_share * mean_tau / stretch
    for_sds = 2 * shrinkage * stretch**2 * squared_lengths / (n_features * freedom)
    floor = (stretch * mean_lengths + for_correlations + for_sds) / weights

    # A cell counts as fewer subjects where the covariates weigh them unequally, or use some up.
    kept = np.repeat(cells.site_freedom / (cells.sizes.sum(axis=1) - 2), 2)
    effective_sizes = kept * cell_shares**2 / cell_sums(contrast**4)
    floor_variance = stretch**4 * site_sums(cell_tau.diagonal() / np.maximum(effective_sizes - 2, 1))
    wide_tau = (tau + np.diag(floor_variance)) * _t_inflation(cell_lengths, cell_sums(unfitted))

    # Dividing by a site's estimated scales makes its noise larger, and turns some of its pattern into noise.
    raw = patterns @ patterns.T
    shared = max(float(np.sum(contrasts(weights)[0] * raw)), 0)
    added = np.minimum(4 * scale_errors, 2 / cells.site_freedom)
    added += scale_errors * shared / np.maximum(floor, 1e-12)

    noise_on_patterns = by_site(projections * into_pattern, cells.regressions)
    return Products(
        weights=weights,
        raw=raw,
        floor=floor * (1 + added),
        tau=tau,
        wide_tau=wide_tau * np.outer(1 + added, 1 + added),
        spread=np.array([m**2 * site.T @ site for m, site in zip(stretch, noise_on_patterns, strict=True)]),
        freedom=2 * freedom / (max(correlations.kurtosis, 3) - 1),  # Satterthwaite's, for a variance
        metric_error=metric_error_of(cells, shrinkage, projections, residual_lengths),
    )


def _t_inflation(cell_variances: np.ndarray, cell_freedom: np.ndarray) -> float:
    """Var(t²)/Var(z²): what dividing each feature by an estimated SD does to noise times noise."""
    nu = max((cell_freedom @ cell_variances) ** 2 / (cell_freedom @ cell_variances**2), 5)  # Satterthwaite
    return float(nu**2 * (nu - 1) / ((nu - 2) ** 2 * (nu - 4)))


def _cell_tau(noise: np.ndarray, lengths: np.ndarray, cells: SiteCells, work: Work) -> np.ndarray:
    """For each pair of cells, the sum of (aᵢ·aₗ·Kᵢₗ)² over their pairs of different subjects."""
    sums = _sums_of_squared_products(np.split(noise, cells.starts[1:]), work)
    sites = zip(
        cells.regressions, *(by_site(each, cells.regressions) for each in (noise, lengths)), strict=True
    )
    for k, site in enumerate(sites):
        own_cells = slice(2 * k, 2 * k + 2)
        sums[own_cells, own_cells] = _within_site(sums[own_cells, own_cells], *site)
    return np.maximum(sums, 0)


def _within_site(
    sums: np.ndarray, regression: SiteRegression, noise: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    """Mends the 2 by 2 `sums` of one site's cells, which took the residuals to be independent.

    The regression correlates them, which takes hᵢₗ(qᵢ + qₗ)/2 off each K. That is a matrix of low rank,
    left·rightᵀ, so it can be put back without forming any K.
    """
    hat = regression.basis * (np.abs(regression.contrast) / np.sqrt(regression.unfitted))[:, None]
    halves = hat * lengths[:, None] / 2
    left, right = np.hstack([halves, hat]), np.hstack([hat, halves])
    n_controls = np.count_nonzero(~regression.is_case)
    classes = slice(n_controls), slice(n_controls, None)
    sums = sums.copy()
    for (i, first), (j, second) in product(enumerate(classes), repeat=2):
        # ‖K + left·rightᵀ‖² is ‖K‖², twice the product of the two, and ‖left·rightᵀ‖².
        sums[i, j] += 2 * np.sum((noise[first].T @ left[first]) * (noise[second].T @ right[second]))
        sums[i, j] += np.sum((left[first].T @ left[first]) * (right[second].T @ right[second]))
    shares = regression.contrast**2
    with_itself = shares * lengths + np.sum(left * right, axis=1)
    for i, rows in enumerate(classes):
        # A subject's pair with itself is left out, and the pairs of different subjects stand for all.
        different = max(1 - np.sum(shares[rows] ** 2) / shares[rows].sum() ** 2, 0.1)
        sums[i, i] = (sums[i, i] - np.sum(with_itself[rows] ** 2)) / different
    return sums


def _sums_of_squared_products(parts: list[np.ndarray], work: Work) -> np.ndarray:
    """‖A·Bᵀ‖² for each pair of parts. It equals the sum of (AᵀA)∘(BᵀB), which needs no rows by rows."""
    width = parts[0].shape[1]
    step = max(BLOCK_CELLS // (len(parts) * width), 32)
    sums = np.zeros((len(parts), len(parts)))
    for first in range(0, width, step):
        strips = np.array([part[:, first : first + step].T @ part[:, first:] for part in parts])
        strips[:, :, step:] *= np.sqrt(2)  # for their mirror image below the diagonal
        flat = strips.reshape(len(parts), -1)
        sums += flat @ flat.T
        work.check()
    return sums
