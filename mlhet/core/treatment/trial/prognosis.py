"""The terms from which markers predict a patient's outlook or arm, and what the site adds to an outlook."""

from typing import NamedTuple

import numpy as np

from mlhet.core.data.design import Design
from mlhet.core.stats.ridge import Ridge, RidgeFit
from mlhet.core.stats.standardising import standardise
from mlhet.core.treatment.trial.grouping import group_sums
from mlhet.core.treatment.trial.ranks import normal_scores

_CURVE_SIZE = 0.5
"""Curves matter less often than lines, so they are scaled down, which shrinks them four times as hard."""
_CLUSTERS_FOR_SLOPES = 20
"""Clusters needed in each arm. With fewer, slopes between clusters cost more precision than they gain."""
_VARIANCE_RATIOS = 10.0 ** np.arange(4, -2.1, -0.5)
"""The variance within sites over that between them."""


class OutlookTerms(NamedTuple):
    values: np.ndarray
    """Patients by terms, each of mean 0. The lines come first, with SD 1."""
    n_lines: int
    columns: np.ndarray
    """The markers' column that each term is made from."""

    @property
    def lines(self) -> np.ndarray:
        return self.values[:, : self.n_lines]


def outlook_terms(markers: Design, most_levels: int | None = None) -> OutlookTerms:
    """Lines: each column's normal score, and whether it is missing. Curves: the score's size and square.

    Where the categories together have over `most_levels` levels, the rarest get no term.
    """
    kept, missing = _without_rarest_levels(markers, most_levels), markers.missing()
    z = np.nan_to_num(normal_scores(markers.values[:, kept]), copy=False)
    graded = np.flatnonzero(((z > z.min(axis=0)) & (z < z.max(axis=0))).any(axis=0))  # two values: no curve
    gappy = np.flatnonzero(missing.any(axis=0))
    n_lines, sizes = z.shape[1] + len(gappy), np.abs(z[:, graded])
    terms = np.hstack([z, missing[:, gappy], sizes, sizes])
    terms[:, n_lines + len(graded) :] **= 2
    standardise(terms)
    terms[:, n_lines:] *= _CURVE_SIZE
    columns = np.concatenate([kept, markers.starts[gappy], kept[graded], kept[graded]])
    return OutlookTerms(terms, n_lines, columns)


def _without_rarest_levels(markers: Design, most: int | None) -> np.ndarray:
    """The columns to use. Equally common levels are all kept or all dropped, so their order cannot matter."""
    everything = np.arange(markers.values.shape[1])
    levels = markers.columns(j for j, variable in enumerate(markers.variables) if variable.levels)
    if most is None or len(levels) <= most:
        return everything
    counts = np.count_nonzero(markers.values == 1, axis=0)[levels]
    return np.delete(everything, levels[counts <= np.sort(counts)[-most - 1]])


class TwoLevelRidge:
    """A ridge regression for clustered patients, whose predictions leave out the whole cluster.

    Patients tell of slopes within clusters, but only the clusters tell of what differs between them, such
    as the size of a ward. One penalty for both would fit a few clusters' noise, so each level has its own.
    """

    def __init__(
        self, terms: np.ndarray, group: np.ndarray, weights: np.ndarray, clusters: np.ndarray
    ) -> None:
        cells = clusters * (group.max() + 1) + group  # a cluster may have patients in several arms
        _, first, self.cell = np.unique(cells, return_index=True, return_inverse=True)
        totals = np.bincount(self.cell, weights)
        self.share = weights / totals[self.cell]
        self.centres = group_sums(terms * self.share[:, None], self.cell)
        self.within = Ridge(terms - self.centres[self.cell], None, weights, clusters)
        self.is_fitted_between = len(first) >= _CLUSTERS_FOR_SLOPES * (group.max() + 1)
        between = self.centres if self.is_fitted_between else self.centres[:, :0]
        self.between = Ridge(between, group[first], totals, clusters[first])

    def fit(self, outcome: np.ndarray) -> RidgeFit:
        means = np.bincount(self.cell, self.share * outcome)
        within = self.within.fit(outcome - means[self.cell])
        by_mix = self.centres @ within.slopes
        between = self.between.fit(means - by_mix)
        slopes = within.slopes + between.slopes if self.is_fitted_between else within.slopes
        left_out = within.left_out + (by_mix + between.left_out)[self.cell]
        return RidgeFit(between.means, slopes, left_out, within.penalty)


def outlook_ridge(
    terms: np.ndarray, group: np.ndarray, weights: np.ndarray, clusters: np.ndarray | None
) -> Ridge | TwoLevelRidge:
    return (
        Ridge(terms, group, weights) if clusters is None else TwoLevelRidge(terms, group, weights, clusters)
    )


class SiteEffects:
    """A random intercept for each site, predicted for each patient from the site's other units."""

    def __init__(self, sites: np.ndarray, units: np.ndarray, weights: np.ndarray) -> None:
        self.sites, self.weights = sites, weights / weights.mean()
        self.cells = np.unique(units * (sites.max() + 1) + sites, return_inverse=True)[1]
        self.others = self._of_the_others(self.weights)

    def left_out(self, residual: np.ndarray) -> np.ndarray:
        """Shrunk towards 0 by as much as gives the least error, so that small sites add no noise."""
        sums = self._of_the_others(self.weights * residual)
        errors = [self.weights @ (residual - sums / (self.others + k)) ** 2 for k in _VARIANCE_RATIOS]
        return sums / (self.others + _VARIANCE_RATIOS[np.argmin(errors)])

    def _of_the_others(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.sites, values)[self.sites] - np.bincount(self.cells, values)[self.cells]
