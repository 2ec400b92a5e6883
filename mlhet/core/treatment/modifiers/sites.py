"""Scores in a trial with sites, whose effects may differ for reasons that no marker records.

A marker that is merely higher at the sites with the larger effects is no modifier. So patients are compared
with others of their own site (Fisher et al. 2017). What is the same for all of a site's patients, such as
its size, can only be compared between sites, and then each site counts once.
"""

import numpy as np
from scipy.sparse import csr_array

from mlhet.core.stats.whitening import left_singular
from mlhet.core.treatment.modifiers.nulls import Resampler, Scores
from mlhet.core.treatment.modifiers.regression import unexplained
from mlhet.core.treatment.trial.grouping import Grouping


class BySite:
    """`basis` is for all else that a term gets no credit for."""

    def __init__(self, sites: Grouping, basis: np.ndarray, within: Resampler, between: Resampler) -> None:
        self._codes, self._within, self._between = sites.codes, within, between
        self._means = csr_array((1 / sites.sizes[sites.codes], (sites.codes, np.arange(len(basis)))))
        self._basis = left_singular(self._centred(basis), size=1.0)[1]

    def _centred(self, columns: np.ndarray) -> np.ndarray:
        return columns - (self._means.astype(columns.dtype) @ columns)[self._codes]

    def squares(self, terms: np.ndarray) -> Scores:
        centred = unexplained(self._basis, self._centred(terms))
        within, of_sites = self._within.squares(centred), ~centred.any(axis=0)
        if not of_sites.any():
            return within
        between = self._between.squares(terms * of_sites)  # so each term scores 0 in one of the two
        return Scores(
            within.observed + between.observed, lambda batch: within.null(batch) + between.null(batch)
        )
