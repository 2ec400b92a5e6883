"""The share of its effect size that a site's model keeps elsewhere (Schnack & Kahn 2016, equation 2)."""

import math

import numpy as np

from mlhet.core.result import Estimate
from mlhet.core.stats.intervals import wald
from mlhet.core.stats.normal import Z95
from mlhet.core.stats.scales import d_of_auc


def share_kept(home: np.ndarray, elsewhere: np.ndarray, weights: np.ndarray) -> Estimate:
    """From each site's AUC at home, and its AUCs by training site and test site. NaN stands for untested.

    The interval is the jackknife's over sites, and needs three. There is no share of an effect that may be 0.
    """
    pairs = np.outer(weights, weights) * ~np.isnan(elsewhere + home[:, None])
    at_home, away = (np.nan_to_num(each) * pairs for each in np.broadcast_arrays(home[:, None], elsewhere))

    def share(home_sum: float, away_sum: float, total: float) -> float:
        d_home = d_of_auc(home_sum / total) if total > 0 else math.nan
        return d_of_auc(away_sum / total) / d_home if 0 < d_home < math.inf else math.nan

    sums = np.array([at_home.sum(), away.sum(), pairs.sum()])
    # At chance an AUC has the variance (1/cases + 1/controls)/12, which cross-validation doubles.
    if not pairs.any() or sums[0] / sums[2] < 0.5 + Z95 / math.sqrt(6 * weights[pairs.any(axis=1)].sum()):
        return Estimate(math.nan)
    value = share(*sums)
    if len(weights) < 3 or not math.isfinite(value):
        return Estimate(value if math.isfinite(value) else math.nan)
    of_site = np.array([each.sum(axis=0) + each.sum(axis=1) for each in (at_home, away, pairs)]).T
    without_each = np.array([share(*(sums - each)) for each in of_site])
    if not np.isfinite(without_each).all():
        return Estimate(value)
    return wald(value, math.sqrt((len(weights) - 1) * without_each.var()), len(weights) - 1)
