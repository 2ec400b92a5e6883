"""The features on which sites agree and disagree, one feature at a time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import chdtrc, fdtrc, stdtr

from mlhet.core.heterogeneity.sites.patterns.cells import SiteCells
from mlhet.core.stats.multiplicity import benjamini_hochberg

Verdict = Literal["shared", "differs", "opposed", "unclear"]

FDR = 0.05


@dataclass(frozen=True)
class FeatureAgreement:
    name: str
    verdict: Verdict
    d: float
    """The sites' mean difference between the classes, in residual SDs."""
    lowest: float
    lowest_site: str
    highest: float
    highest_site: str
    p_effect: float
    p_differs: float
    """Both are adjusted for the number of features (Benjamini-Hochberg)."""


@dataclass(frozen=True, eq=False)
class FeatureEffects:
    """Sites by features: the difference between the classes, in residual SDs, and its variance."""

    values: np.ndarray
    variances: np.ndarray
    weights: np.ndarray
    """Each site's share of the mean."""
    freedom: int


def cochran_q(values: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """For each feature, from sites by features."""
    centre = np.average(values, axis=0, weights=1 / variances)
    return np.sum((values - centre) ** 2 / variances, axis=0)


def effects_of(cells: SiteCells) -> FeatureEffects:
    own = [
        np.einsum("i,ij,ij->j", regression.contrast**2 / regression.unfitted, site, site)
        for regression, site in zip(cells.regressions, cells.site_residuals, strict=True)
    ]
    # A noisy scanner needs its own variance, and a small site that is quiet by chance the pooled one.
    variances = np.maximum(own, 1 / cells.weights[:, None])
    return FeatureEffects(cells.patterns, variances, cells.weights / cells.weights.sum(), cells.freedom)


def compare_features(
    shown: FeatureEffects, q: np.ndarray, names: Sequence[str], sites: Sequence[str]
) -> tuple[FeatureAgreement, ...]:
    """Sorted by the strength of the evidence, for a difference between sites or else for an effect.

    `q` is Cochran's for each feature.
    """
    effects, others = shown.values, len(sites) - 1
    mean = shown.weights @ effects
    t = mean / np.sqrt(shown.weights**2 @ shown.variances)
    p_effect = benjamini_hochberg(2 * stdtr(shown.freedom, -np.abs(t)))
    p_differs = benjamini_hochberg(fdtrc(others, shown.freedom, q / others))

    differs = p_differs <= FDR
    opposed = differs & (_gail_simon(effects / np.sqrt(shown.variances)) <= FDR)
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
