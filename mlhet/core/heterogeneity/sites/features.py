"""The features on which sites agree and disagree, one feature at a time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import chdtrc, fdtrc, stdtr

from mlhet.core.heterogeneity.sites.patterns import Cells
from mlhet.core.stats.multiplicity import benjamini_hochberg

Verdict = Literal["shared", "differs", "opposed", "unclear"]

FDR = 0.05


@dataclass(frozen=True)
class FeatureAgreement:
    name: str
    verdict: Verdict
    d: float
    """The sites' mean difference between the classes, in pooled within-cell SDs."""
    lowest: float
    lowest_site: str
    highest: float
    highest_site: str
    p_effect: float
    p_differs: float
    """Both are adjusted for the number of features (Benjamini-Hochberg)."""


def compare_features(
    cells: Cells, names: Sequence[str], sites: Sequence[str]
) -> tuple[FeatureAgreement, ...]:
    """Sorted by the strength of the evidence, for a difference between sites or else for an effect."""
    sizes, effects = cells.sizes.reshape(-1, 1), cells.patterns
    freedom = int(sizes.sum()) - len(sizes)
    squares = np.array([np.einsum("ij,ij->j", r, r) for r in np.split(cells.residuals, cells.starts[1:])])
    own = (squares / (sizes * (sizes - 1))).reshape(len(effects), 2, -1).sum(axis=1)
    # A noisy scanner needs its own variance, and a small site that is quiet by chance the pooled one.
    variances = np.maximum(own, cells.variances[:, None])

    weights = 1 / cells.variances / np.sum(1 / cells.variances)
    mean = weights @ effects
    t = mean / np.sqrt(weights**2 @ variances)
    p_effect = benjamini_hochberg(2 * stdtr(freedom, -np.abs(t)))
    centre = np.average(effects, axis=0, weights=1 / variances)
    q = np.sum((effects - centre) ** 2 / variances, axis=0)  # Cochran's
    p_differs = benjamini_hochberg(fdtrc(len(effects) - 1, freedom, q / (len(effects) - 1)))

    differs = p_differs <= FDR
    opposed = differs & (_gail_simon(effects / np.sqrt(variances)) <= FDR)
    verdicts = np.select([opposed, differs, p_effect <= FDR], ["opposed", "differs", "shared"], "unclear")
    low, high = effects.argmin(axis=0), effects.argmax(axis=0)
    return tuple(
        FeatureAgreement(
            name=names[j],
            verdict=verdicts[j].item(),
            d=float(mean[j]),
            lowest=float(effects[low[j], j]),
            lowest_site=sites[low[j]],
            highest=float(effects[high[j], j]),
            highest_site=sites[high[j]],
            p_effect=float(p_effect[j]),
            p_differs=float(p_differs[j]),
        )
        for j in np.lexsort((-np.abs(t), -q * differs))
    )


def _gail_simon(z: np.ndarray) -> np.ndarray:
    """The p-value for effects of both signs among the sites (Gail & Simon 1985)."""
    statistic = np.minimum(np.sum(np.maximum(z, 0) ** 2, axis=0), np.sum(np.minimum(z, 0) ** 2, axis=0))
    others = len(z) - 1
    shares = np.array([math.comb(others, h) / 2**others for h in range(1, others + 1)])
    return shares @ chdtrc(np.arange(1, others + 1)[:, None], statistic)
