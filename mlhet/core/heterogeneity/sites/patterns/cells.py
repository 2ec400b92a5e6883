"""Each site's pattern, and the residuals about it.

A site's *pattern* is the class's coefficient for each feature: without covariates, the cases' mean less the
controls'.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mlhet.core.heterogeneity.sites.adjustment import SiteRegression


@dataclass(frozen=True, eq=False)
class SiteCells:
    """Complete rows, one for each subject, sorted by site."""

    regressions: Sequence[SiteRegression]
    residuals: np.ndarray
    patterns: np.ndarray
    ranges: np.ndarray
    squares: np.ndarray
    """Each is sites by features. `squares` are the residuals' sums of squares."""
    varying: np.ndarray
    """Which of the given features are kept. The rest do not vary once class and covariates are taken out."""

    @classmethod
    def of(cls, values: np.ndarray, regressions: Sequence[SiteRegression]) -> "SiteCells":
        """`values` is overwritten."""
        patterns, ranges, squares = np.empty((3, len(regressions), values.shape[1]))
        for k, (regression, site) in enumerate(zip(regressions, by_site(values, regressions), strict=True)):
            site -= site[0].copy()  # so that a constant leaves exact zeros, not rounding errors
            basis = regression.basis.astype(site.dtype)
            fitted, ranges[k] = basis.T @ site, np.ptp(site, axis=0)
            site -= basis @ fitted
            patterns[k] = fitted[-1] / np.sqrt(regression.information)
            squares[k] = np.einsum("ij,ij->j", site, site)
        rounding = 100 * np.finfo(values.dtype).eps * ranges
        squares[squares <= rounding**2 * np.array([[len(each.is_case)] for each in regressions])] = 0
        varying = squares.max(axis=0) > 0
        residuals = values if varying.all() else values[:, varying]
        return cls(
            regressions, residuals, patterns[:, varying], ranges[:, varying], squares[:, varying], varying
        )

    @property
    def site_residuals(self) -> list[np.ndarray]:
        return by_site(self.residuals, self.regressions)

    @cached_property
    def freedom(self) -> np.ndarray:
        """The degrees of freedom of each site's residuals."""
        return np.array([regression.freedom for regression in self.regressions])

    @cached_property
    def weights(self) -> np.ndarray:
        """One over the variance of a site's pattern, in a feature of variance 1."""
        return np.array([regression.information for regression in self.regressions])

    def for_mixed_model(self, units: np.ndarray | None) -> tuple[np.ndarray, list[np.ndarray], np.ndarray]:
        """The features with the class's effect put back, the labels, and each site's degrees of freedom.

        It overwrites the residuals. Without `units`, a feature's unit at each site is its SD there.
        """
        freedom = self.freedom + 1
        totals = self.squares + self.weights[:, None] * self.patterns**2
        if units is None:
            units = np.sqrt(np.where(totals > 0, totals / freedom[:, None], 1))
        factors = common_scale(totals, freedom, units) / np.sqrt(totals.shape[1])
        labels = []
        for k, (regression, site) in enumerate(zip(self.regressions, self.site_residuals, strict=True)):
            site += np.outer(regression.free_class.astype(site.dtype), self.patterns[k].astype(site.dtype))
            site *= factors[k].astype(site.dtype)
            labels.append(regression.free_class * np.sqrt(freedom[k] / regression.information))
        return self.residuals, labels, freedom


def common_scale(squares: np.ndarray, freedom: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Sites by features: the factors that bring these sums of squares to one scale.

    Each feature is put in its usual `units` and divided by its pooled SD. Each site is then divided by one
    number, such as a scanner's gain, so that its features have a mean variance of 1.
    """
    factors = 1 / units / np.sqrt(np.sum(squares / units**2, axis=0))
    variances = np.mean(squares * factors**2, axis=1) / freedom
    return factors / np.sqrt(np.where(variances > 0, variances, np.inf))[:, None]


def by_site(rows: np.ndarray, regressions: Sequence[SiteRegression]) -> list[np.ndarray]:
    return np.split(rows, np.cumsum([len(regression.is_case) for regression in regressions[:-1]]))
