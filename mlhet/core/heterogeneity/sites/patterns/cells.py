"""Step 1: each site's pattern, and the residuals about it.

A site's *pattern* δ is the class's coefficient for each feature: without covariates, the cases' mean
less the controls'. A *cell* is one class at one site.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mlhet.core.heterogeneity.sites.adjustment import SiteRegression


@dataclass(frozen=True, eq=False)
class SiteCells:
    """Complete rows, sorted by site and within it with the controls first. Units are pooled residual SDs."""

    regressions: Sequence[SiteRegression]
    residuals: np.ndarray
    patterns: np.ndarray
    """Sites by features."""
    ranges: np.ndarray
    """Sites by features: the highest value less the lowest."""
    varying: np.ndarray
    """Which of the given features these are. The class and the covariates leave nothing of the rest."""

    @classmethod
    def of(cls, values: np.ndarray, regressions: Sequence[SiteRegression]) -> "SiteCells":
        """`values` is overwritten."""
        patterns, ranges = np.empty((2, len(regressions), values.shape[1]))
        for k, (regression, site) in enumerate(zip(regressions, by_site(values, regressions), strict=True)):
            site -= site[0].copy()  # so that a constant leaves exact zeros, not rounding errors
            patterns[k], ranges[k] = regression.contrast @ site, np.ptp(site, axis=0)
            site -= regression.basis @ (regression.basis.T @ site)
        varying = np.sqrt(np.einsum("ij,ij->j", values, values) / len(values)) > 1e-10 * ranges.max(axis=0)
        residuals = values if varying.all() else values[:, varying]
        return cls(regressions, residuals, patterns[:, varying], ranges[:, varying], varying).rescaled(1.0)

    def rescaled(self, scales: np.ndarray | float) -> "SiteCells":
        """Divided by `scales` (sites by features), and then in pooled SDs. It takes over the residuals."""
        scales = scales * np.sqrt(np.sum(self.squares / scales**2, axis=0) / self.freedom)
        scales = np.broadcast_to(scales, self.patterns.shape)
        for site, scale in zip(self.site_residuals, scales, strict=True):
            site /= scale
        return replace(self, patterns=self.patterns / scales, ranges=self.ranges / scales)

    @property
    def site_residuals(self) -> list[np.ndarray]:
        return by_site(self.residuals, self.regressions)

    @cached_property
    def squares(self) -> np.ndarray:
        """Sites by features: the sums of squared residuals."""
        return np.array([np.einsum("ij,ij->j", site, site) for site in self.site_residuals])

    @cached_property
    def sizes(self) -> np.ndarray:
        """Sites by (controls, cases)."""
        return np.array([np.bincount(regression.is_case) for regression in self.regressions])

    @property
    def starts(self) -> np.ndarray:
        """Each cell's first row."""
        return np.cumsum(self.sizes) - self.sizes.ravel()

    @property
    def site_freedom(self) -> np.ndarray:
        return np.array([regression.freedom for regression in self.regressions])

    @property
    def freedom(self) -> int:
        """ν."""
        return int(self.site_freedom.sum())

    @property
    def weights(self) -> np.ndarray:
        """w = 1/v, where v is the variance of a site's pattern in a feature of variance 1."""
        return np.array([regression.information for regression in self.regressions])


def by_site(rows: np.ndarray, regressions: Sequence[SiteRegression]) -> list[np.ndarray]:
    return np.split(rows, np.cumsum([len(regression.is_case) for regression in regressions[:-1]]))
