"""The features on which sites agree and disagree, one feature at a time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import chdtrc, fdtrc, stdtr

from mlhet.core.heterogeneity.sites.patterns.cells import SiteCells, common_scale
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


def effects_of(cells: SiteCells, units: np.ndarray) -> FeatureEffects:
    """`units` is sites by features, from `other_units`."""
    factors = common_scale(cells.squares, cells.freedom, units)
    own = [
        np.einsum("i,ij,ij->j", (regression.contrast**2 / regression.unfitted).astype(site.dtype), site, site)
        for regression, site in zip(cells.regressions, cells.site_residuals, strict=True)
    ]
    # Take the larger variance: a noisy scanner's own, or the pooled one where a small site's is low by
    # chance.
    variances = np.maximum(own * factors**2, 1 / cells.weights[:, None])
    shares = cells.weights / cells.weights.sum()
    return FeatureEffects(cells.patterns * factors, variances, shares, int(cells.freedom.sum()))


def compare_features(
    shown: FeatureEffects, names: Sequence[str], sites: Sequence[str]
) -> tuple[FeatureAgreement, ...]:
    """Sorted by the strength of the evidence, for a difference between sites or else for an effect."""
    effects, others = shown.values, len(sites) - 1
    mean = shown.weights @ effects
    t = mean / np.sqrt(shown.weights**2 @ shown.variances)
    p_effect = benjamini_hochberg(2 * stdtr(shown.freedom, -np.abs(t)))
    centre = np.average(effects, axis=0, weights=1 / shown.variances)
    q = np.sum((effects - centre) ** 2 / shown.variances, axis=0)  # Cochran's
    p_differs = benjamini_hochberg(fdtrc(others, shown.freedom, q / others))

    differs = p_differs <= FDR
    opposed = differs.copy()
    opposed[differs] = _gail_simon((effects / np.sqrt(shown.variances))[:, differs]) <= FDR
    verdicts = np.select([opposed, differs, p_effect <= FDR], ["opposed", "differs", "shared"], "unclear")
    site_names = np.array(sites, dtype=object)
    fields = (
        np.array(names, dtype=object),
        verdicts,
        mean,
        effects.min(axis=0),
        site_names[effects.argmin(axis=0)],
        effects.max(axis=0),
        site_names[effects.argmax(axis=0)],
        p_effect,
        p_differs,
    )
    order = np.lexsort((-np.abs(t), -q * differs))
    return tuple(map(FeatureAgreement, *(field[order].tolist() for field in fields)))


def _gail_simon(z: np.ndarray) -> np.ndarray:
    """The p-value for effects of both signs among the sites (Gail & Simon 1985)."""
    statistic = np.minimum(np.sum(np.maximum(z, 0) ** 2, axis=0), np.sum(np.minimum(z, 0) ** 2, axis=0))
    others = len(z) - 1
    shares = np.array([math.comb(others, h) / 2**others for h in range(1, others + 1)])
    return shares @ chdtrc(np.arange(1, others + 1)[:, None], statistic)
