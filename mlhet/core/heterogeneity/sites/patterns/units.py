"""Features that a site records in other units. A laboratory's unit is not another disease pattern."""

import numpy as np
from scipy.special import fdtr

from mlhet.core.heterogeneity.sites.patterns.cells import SiteCells

_OTHER_UNITS_FROM = 3.0
"""A site whose SD differs from the usual one by this factor is taken to use other units."""
_FALSE_ALARM = 0.001


def other_units(cells: SiteCells) -> np.ndarray:
    """Sites by features: the site's SD over the usual one where that is far from 1, and elsewhere 1."""
    freedom = cells.freedom
    sds = np.sqrt(cells.squares / freedom[:, None])
    usual, features = _median_site(sds, freedom), np.arange(sds.shape[1])
    ratios = np.where(sds > 0, sds / sds[usual, features], 1)
    range_ratios = np.where(sds > 0, cells.ranges / cells.ranges[usual, features], 1)
    # A yes-or-no feature that is rare at a site has a small SD there, but the usual range.
    is_far = (np.abs(np.log(ratios)) > np.log(_OTHER_UNITS_FROM)) & (np.abs(np.log2(range_ratios)) > 1)
    suspects = np.flatnonzero(is_far.any(axis=0))

    # Heavy tails make an SD as uncertain as fewer normal values would.
    effective = 2 * freedom[:, None] / (_kurtosis(cells, suspects, np.where(sds > 0, sds, 1)) - 1)
    below = fdtr(effective, effective[usual[suspects], np.arange(len(suspects))], ratios[:, suspects] ** 2)
    is_far[:, suspects] &= np.minimum(below, 1 - below) < _FALSE_ALARM / ratios.size
    power_of_ten = 10 ** np.round(np.log10(ratios))
    ratios = np.where(np.abs(np.log(ratios / power_of_ten)) < np.log(1.5), power_of_ten, ratios)
    return np.where(is_far, ratios, 1.0)


def _median_site(sds: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """For each feature, the site of the median subject, among the sites at which it varies."""
    order = np.argsort(sds, axis=0)
    subjects = np.cumsum(np.take_along_axis((sds > 0) * freedom[:, None], order, axis=0), axis=0)
    return order[np.argmax(subjects >= subjects[-1] / 2, axis=0), np.arange(sds.shape[1])]


def _kurtosis(cells: SiteCells, features: np.ndarray, sds: np.ndarray) -> np.ndarray:
    """Of some features in units of `sds`, and no less than a normal feature's."""
    sites = zip(cells.site_residuals, sds, strict=True)
    squares = ((site[:, features] / sd[features]) ** 2 for site, sd in sites)
    fourth_powers = sum(np.einsum("ij,ij->j", each, each) for each in squares)
    return np.maximum(fourth_powers * len(cells.residuals) / cells.freedom.sum() ** 2, 3)
