"""The chance of something that the markers and the site bear on: being given an arm, or having an outcome.

It is a logistic regression with a ridge penalty. Each step of Newton's method is a weighted ridge regression,
which picks its penalty by leaving out each patient or cluster (Gu 1992), and gives left-out predictions.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from mlhet.core.data.design import Design
from mlhet.core.stats.ridge import Ridge
from mlhet.core.treatment.trial.imbalance import Imbalance
from mlhet.core.treatment.trial.prognosis import OutlookTerms

_SCREEN, _MOST_MARKERS = 0.2, 20
"""Markers enter if their own p-value is under this. With all of many, the penalty would flatten the few."""
_OWN_INTERCEPT = 5
"""A site gets its own intercept if it has at least this many patients of each kind."""
_LEAST_WEIGHT = 0.01
_MOST_STEPS, _SETTLED = 12, 0.01


class ChanceModel(NamedTuple):
    intercepts: np.ndarray
    """For each patient, since it depends on the site."""
    slopes: np.ndarray
    left_out: np.ndarray
    """Each patient's chance, by the model fitted without them or their cluster."""


def screened(found: Imbalance, markers: Design, terms: OutlookTerms) -> tuple[list[int], np.ndarray]:
    """The markers that go into a model, and the positions of their terms."""
    chosen = sorted(found.leading(_SCREEN, _MOST_MARKERS))
    return chosen, np.flatnonzero(np.isin(terms.columns, markers.columns(chosen)))


def fit_chance(
    terms: np.ndarray,
    happened: np.ndarray,
    start: np.ndarray,
    sites: np.ndarray | None,
    clusters: np.ndarray | None,
) -> ChanceModel:
    """`start` is each patient's chance if the terms say nothing."""
    offset, group = logit(start), _large_sites(happened, sites if clusters is None else None)
    if not terms.shape[1] and not group.any():
        return ChanceModel(offset, np.empty(0), start)
    linear = np.zeros(len(happened))
    for _ in range(_MOST_STEPS):
        chance = expit(offset + linear)
        weights = np.maximum(chance * (1 - chance), _LEAST_WEIGHT)
        fit = Ridge(terms, group, weights, clusters).fit(linear + (happened - chance) / weights)
        linear = fit.means[group] + terms @ fit.slopes
        if np.abs(expit(offset + linear) - chance).max() < _SETTLED:
            break
    return ChanceModel(offset + fit.means[group], fit.slopes, expit(offset + fit.left_out))


def _large_sites(happened: np.ndarray, sites: np.ndarray | None) -> np.ndarray:
    """A code for each large site, and one for all the rest."""
    if sites is None:
        return np.zeros(len(happened), np.intp)

    def is_large(codes: np.ndarray) -> np.ndarray:
        return np.minimum(np.bincount(codes, happened), np.bincount(codes, ~happened)) >= _OWN_INTERCEPT

    group = np.where(is_large(sites)[sites], sites + 1, 0)
    if not is_large(group)[0] and group.any():  # too few are left to stand alone
        group[group == 0] = np.bincount(group)[1:].argmax() + 1
    return np.unique(group, return_inverse=True)[1]
