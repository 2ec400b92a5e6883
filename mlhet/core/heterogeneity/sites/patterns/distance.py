"""The most that the sites' shared pattern could give a model with unlimited training data.

The shrunken metric of f discounts the directions in which correlated features vary little. A large study
can use just those, so the planner's upper limit comes from the metric without shrinkage.
"""

import math

import numpy as np

from mlhet.core.heterogeneity.sites.patterns.agreement import population_limits
from mlhet.core.heterogeneity.sites.patterns.cells import SiteCells
from mlhet.core.heterogeneity.sites.patterns.metric import Correlations
from mlhet.core.heterogeneity.sites.patterns.products import Products

_LEAST_SPARE_FREEDOM = 10


def highest_shared_distance(cells: SiteCells, correlations: Correlations) -> float:
    """The upper 95% limit of f·d² in the population of sites; infinite if the subjects are too few."""
    freedom, weights = cells.freedom, cells.weights
    if freedom - cells.residuals.shape[1] < _LEAST_SPARE_FREEDOM:
        return math.inf
    variances, axes = np.linalg.eigh(correlations.matrix)
    kept = variances > 1e-9 * variances[-1]
    rank = int(kept.sum())
    spare = freedom - rank - 1
    # The inverse of an estimated covariance is too large by ν/(ν − p − 1).
    patterns = correlations.patterns @ axes[:, kept] * np.sqrt(spare / (freedom * variances[kept]))
    raw = patterns @ patterns.T
    inflation = (freedom - 1) / (spare - 2)
    tau = inflation * rank / np.outer(weights, weights)
    spread = inflation * raw / weights[:, None, None]
    products = Products(
        weights=weights, raw=raw, floor=rank / weights, tau=tau, wide_tau=tau, spread=spread, freedom=spare
    )
    between, _ = products.sums()
    se = math.sqrt(products.between_variance + 2 * between**2 / (spare - 2))
    return population_limits(products, between, se)[1]
