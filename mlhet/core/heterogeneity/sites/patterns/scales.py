"""Step 2: the sites' scales. A scanner's gain or a laboratory's unit is not another disease pattern."""

import numpy as np
from scipy.special import chdtrc, fdtr

from mlhet.core.heterogeneity.sites.patterns.cells import SiteCells

_OTHER_UNITS_FROM = 3.0
"""The ratio of a site's SD to the usual one."""
_FALSE_ALARM = 0.001
_EVIDENT = 0.01
_MOST_SHRUNK = 3.0
"""Standard errors."""


def other_units(cells: SiteCells) -> np.ndarray:
    """Sites by features: the site's SD over the usual one where that is far from 1, and elsewhere 1."""
    freedom = cells.site_freedom
    sds = np.sqrt(cells.squares / freedom[:, None])
    sds[sds < 1e-10 * cells.ranges] = 0
    usual, features = _median_site(sds, freedom), np.arange(sds.shape[1])
    ratios = np.where(sds > 0, sds / sds[usual, features], 1)
    range_ratios = np.where(sds > 0, cells.ranges / cells.ranges[usual, features], 1)

    # Heavy tails make an SD as uncertain as fewer normal values would.
    effective = 2 * freedom[:, None] / (_kurtosis(cells, np.where(sds > 0, sds, 1)) - 1)
    below = fdtr(effective, effective[usual, features], ratios**2)
    is_evident = np.minimum(below, 1 - below) < _FALSE_ALARM / ratios.size
    # A yes-or-no feature that is rare at a site has a small SD there, but the usual range.
    is_far = (np.abs(np.log(ratios)) > np.log(_OTHER_UNITS_FROM)) & (np.abs(np.log2(range_ratios)) > 1)
    power_of_ten = 10 ** np.round(np.log10(ratios))
    ratios = np.where(np.abs(np.log(ratios / power_of_ten)) < np.log(1.5), power_of_ten, ratios)
    return np.where(is_far & is_evident, ratios, 1.0)


def own_scales(cells: SiteCells) -> tuple[np.ndarray, np.ndarray] | None:
    """Each site's own SDs, shrunk toward the pooled ones; None unless the sites' SDs evidently differ.

    A log SD is the site's gain plus a part for the feature there. Each is shrunk as far as its sampling
    error calls for (empirical Bayes). Also returned is the variance of each site's shrunken log SDs.
    """
    freedom = cells.site_freedom
    n_sites, n_features = cells.patterns.shape
    errors = (_kurtosis(cells, np.ones_like(cells.patterns)) - 1) / (4 * freedom[:, None])

    gains = log_gains(cells)
    lengths = [np.einsum("ij,ij->i", site, site) for site in cells.site_residuals]
    unevenness = np.average([each.var() / (each.mean() ** 2 or 1) for each in lengths], weights=freedom)
    gain_errors = max(unevenness, 1e-6) / (4 * freedom)
    parts = _log_sds(cells) - gains[:, None]

    gains_differ = chdtrc(n_sites - 1, np.sum(gains**2 / gain_errors)) < _EVIDENT
    parts_differ = chdtrc((n_sites - 1) * max(n_features - 1, 1), np.sum(parts**2 / errors)) < _EVIDENT
    if not (gains_differ or parts_differ):
        return None
    # Measured from the mean of the sites, a deviation keeps this share of its sampling variance.
    apart = 1 - freedom / freedom.sum()
    gains, gain_errors = _shrunk(gains, apart * gain_errors, gains_differ)
    parts, errors = _shrunk(parts, apart[:, None] * errors, parts_differ)
    return np.exp(gains[:, None] + parts), gain_errors + errors.mean(axis=1)


def log_gains(cells: SiteCells) -> np.ndarray:
    """How much more widely than usual each site's features spread, on average."""
    return _log_sds(cells).mean(axis=1)


def _log_sds(cells: SiteCells) -> np.ndarray:
    """Sites by features, each feature's measured from its mean over the sites."""
    variances = cells.squares / cells.site_freedom[:, None]
    log_sds = np.log(np.where(variances > 1e-20, variances, 1)) / 2
    return log_sds - np.average(log_sds, axis=0, weights=cells.site_freedom)


def _shrunk(values: np.ndarray, errors: np.ndarray, differ: bool) -> tuple[np.ndarray, np.ndarray]:
    """The values drawn toward 0, and the variances that remain. A clear outlier keeps most of its size."""
    true_variance = differ * np.maximum(np.mean(values**2 - errors, axis=-1, keepdims=True), 0)
    kept = true_variance / (true_variance + errors)
    reach = _MOST_SHRUNK * np.sqrt(errors)
    return values - np.clip((1 - kept) * values, -reach, reach), kept * errors


def _median_site(sds: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """For each feature, the site of the median subject, among the sites at which it varies."""
    order = np.argsort(sds, axis=0)
    subjects = np.cumsum(np.take_along_axis((sds > 0) * freedom[:, None], order, axis=0), axis=0)
    return order[np.argmax(subjects >= subjects[-1] / 2, axis=0), np.arange(sds.shape[1])]


def _kurtosis(cells: SiteCells, sds: np.ndarray) -> np.ndarray:
    """Of each feature in units of `sds`, and no less than a normal feature's."""
    squares = ((site / sd) ** 2 for site, sd in zip(cells.site_residuals, sds, strict=True))
    fourth_powers = sum(np.einsum("ij,ij->j", each, each) for each in squares)
    return np.maximum(fourth_powers * len(cells.residuals) / cells.freedom**2, 3)
