"""f as a ratio of variances in a linear mixed model (Yang et al. 2011; Lee et al. 2012).

Each site's weights are shared ones plus its own, and f is the shared part's share of the scores'
variance: the cosine between two sites' patterns. The model takes each site's features as they are, so
another mix of patients is not another pattern.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from mlhet.core.heterogeneity.sites.patterns.likelihood import SiteRows, turned
from mlhet.core.heterogeneity.sites.patterns.surface import LIKELY, SHARED, Surface
from mlhet.core.result import Estimate
from mlhet.core.stats.distributions import chi_squared_tail
from mlhet.core.stats.pooling import reml
from mlhet.core.stats.whitening import left_singular
from mlhet.core.work import Work

POWERS = (-1.0, -0.5, 0.0, 0.5, 1.0, 2.0)
"""Along a principal component of variance v, the weights have a variance proportional to v^−power.

At 0 all directions are alike. The lower powers suit an effect that lies where the features vary most, and the
higher ones where they vary little.
"""
OWN_POWER = 0.5
"""The sites' own weights get the same power as the shared ones, or this one, which suits real cohorts better.
"""
MOST_STRENGTH = 2.0
"""For the test, a site's effect may be up to this many times stronger, or weaker, than the usual one."""
LEVEL = 0.05
NEARLY_ONE = 0.95
"""From this f up, no difference is reported. In a very large sample, even an f of 0.99 is significant."""


@dataclass(frozen=True)
class SharedPattern:
    f: Estimate
    """Its value is NaN where the features show no evident signal, or where any f would fit."""
    homogeneity_p: float
    """The p-value for the sites having no weights of their own. The shared ones may differ in strength."""
    signal_p: float
    """The p-value for there being no signal: all weights are 0."""
    own_variance: float
    """The variance of the label that a site's own weights explain, divided by the variance of the noise."""
    powers: tuple[float, float]
    """The best-fitting of `POWERS`, for the shared weights and for the sites' own."""

    @property
    def differs(self) -> bool:
        return self.homogeneity_p < LEVEL and self.f.value < NEARLY_ONE


def shared_pattern(
    features: np.ndarray, labels: Sequence[np.ndarray], freedom: np.ndarray, work: Work
) -> SharedPattern:
    """From the rows of all sites in turn, and each site's labels, free of the intercept and the covariates.

    At each site, the sums of squares of the features and of the label both equal its degrees of `freedom`.
    """
    total, n_features = int(freedom.sum()), features.shape[1]
    squares, components = left_singular(features)
    components *= np.sqrt(squares)
    with_label = np.concatenate(labels) @ components
    sites = [
        turned(z, t) if len(z) > len(squares) else (z.copy(), t)  # a view would keep all the components
        for z, t in zip(np.split(components, np.cumsum(list(map(len, labels[:-1])))), labels, strict=True)
    ]
    del components  # as large as the table, of which a tall site keeps only a square
    # The eigenvalues of the features' correlation matrix, shrunk toward 1 as far as subjects are few.
    variances = (squares + 1) * n_features / (total + n_features)

    def stretch(power: float) -> np.ndarray:
        return np.sqrt(variances**-power * total / (variances**-power @ squares))

    def without_own(power: float, shared: np.ndarray = SHARED) -> np.ndarray:
        """The deviances where all weights are shared. They need no decomposition, as ZᵀZ is diagonal."""
        spread = 1 + np.outer(shared, squares * stretch(power) ** 2)
        explained = shared * ((1 / spread) @ (with_label * stretch(power)) ** 2)
        return np.log(spread).sum(axis=1) + total * np.log(total - explained)

    shared_power = min(POWERS, key=lambda power: without_own(power).min())
    fits = {}
    for power in dict.fromkeys([shared_power, OWN_POWER]):
        rows = SiteRows.of(sites, freedom, stretch(shared_power), stretch(power))
        fits[power] = rows, Surface(rows, work, partial(without_own, shared_power))
    own_power = min(fits, key=lambda power: fits[power][1].least)
    rows, surface = fits[own_power]

    strengths = _strengths(rows, SHARED[without_own(shared_power).argmin()])
    tested = Surface(rows.with_sites_times(strengths), work) if np.ptp(strengths) else surface
    signal_p = _boundary_p(total * math.log(total) - surface.least, 2)
    highest = surface.least + LIKELY
    likely = {power: _f_of(*fit, highest) for power, fit in fits.items() if fit[1].least <= highest}
    f, own_variance = likely[own_power]
    f = f.spanning(*(each for each, _ in likely.values()))
    can_tell = signal_p < LEVEL and f.high - f.low < 0.99
    return SharedPattern(
        f=f if can_tell else Estimate(math.nan, 0.0, 1.0),
        homogeneity_p=_boundary_p(tested.least_without_own - tested.least, 1),
        signal_p=signal_p,
        own_variance=own_variance,
        powers=(shared_power, own_power),
    )


def _f_of(rows: SiteRows, surface: Surface, highest: float) -> tuple[Estimate, float]:
    """f with its range where the deviance is under `highest`; and the variance that own weights explain."""
    best = surface.deviance.argmin()
    for_shared, for_own = rows.realised(surface.shared.flat[best], surface.own.flat[best])
    shared, own = for_shared * surface.shared, for_own * surface.own
    f = shared / np.maximum(shared + own, 1e-300)
    likely = f[surface.deviance <= highest]
    return Estimate(float(f.flat[best]), float(likely.min()), float(likely.max())), float(own.flat[best])


def _boundary_p(gain: float, count: int) -> float:
    """The likelihood ratio test that `count` variances are 0: a mixture of χ² (Self and Liang 1987)."""
    if gain <= 1e-3:
        return 1.0
    return sum(math.comb(count, df) / 2**count * chi_squared_tail(gain, df) for df in range(1, count + 1))


def _strengths(rows: SiteRows, shared: float) -> np.ndarray:
    """How strongly each site's label follows the other sites' shared weights, over the usual strength.

    The slopes are shrunk toward their mean as in a random-effects meta-analysis.
    """
    # In these coordinates the weights' posterior precision, from all sites together, is the identity.
    features = rows.features * rows.for_shared
    features *= np.sqrt(shared / (1 + shared * np.sum(features**2, axis=0)))
    products = rows.label @ features
    slopes, variances = np.empty((2, len(rows.freedom)))
    for k, (z, t) in enumerate(zip(rows.by_site(features), rows.by_site(rows.label), strict=True)):
        # The site's scores under the weights that the other sites alone give.
        score = np.linalg.solve(np.eye(len(z)) - z @ z.T, z @ (products - t @ z))
        size = max(float(score @ score), 1e-12)
        slopes[k] = score @ t / size
        variances[k] = max(1 - slopes[k] ** 2 * size / rows.freedom[k], 1e-3) / size
    between = reml(slopes, variances)
    mean = np.average(slopes, weights=1 / (variances + between))
    if mean <= 0 or between < 1e-8:
        return np.ones(len(slopes))
    return np.clip(
        1 + between / (between + variances) * (slopes / mean - 1), 1 / MOST_STRENGTH, MOST_STRENGTH
    )
