"""V_W of step 5. W is itself estimated: with few features and a strong effect, that is much of f's error."""

import numpy as np

from mlhet.core.heterogeneity.sites.patterns.cells import SiteCells
from mlhet.core.heterogeneity.sites.patterns.metric import BLOCK_CELLS
from mlhet.core.heterogeneity.sites.patterns.products import contrasts


def metric_error_of(
    cells: SiteCells, shrinkage: float, projections: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    """`Products.metric_error`, from each subject's influence ψ on the correlations and the SDs in W.

    `projections` are each residual's products in W with the sites' patterns, and `lengths` with itself.
    """
    of_pairs = contrasts(cells.weights)[0]
    # W times each pattern, solved from ((1 − λ)C + λI)·Wδ = δ without forming W.
    directions = cells.patterns - (1 - shrinkage) / cells.freedom * projections.T @ cells.residuals
    by_feature = _parts_by_site(directions.T / shrinkage, of_pairs)
    blocks = np.array_split(cells.residuals, cells.residuals.size // BLOCK_CELLS + 1)
    by_sds = np.vstack([block**2 @ by_feature for block in blocks])
    influences = (1 - shrinkage) * _parts_by_site(projections, of_pairs) + shrinkage * by_sds
    # A subject's overall size only rescales W, which cancels in a ratio.
    influences -= np.outer(lengths / lengths.sum(), influences.sum(axis=0))
    return (influences.T @ influences / cells.freedom**2).reshape(2, len(of_pairs), 2, len(of_pairs))


def _parts_by_site(rows: np.ndarray, of_pairs: np.ndarray) -> np.ndarray:
    """Each site's part of `between`, then of `within`, if G were a row's outer product with itself.

    A pair of sites gives half of its term to each.
    """
    between = rows * (rows @ of_pairs)
    within = (rows**2 * of_pairs.sum(axis=1) + rows**2 @ of_pairs) / 2
    return np.hstack([between, within])
