"""How the AUC at a held-out site grows with the sites and the subjects in training."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import product

import numpy as np

from mlhet.core.heterogeneity.model.pilot import LearningPoint
from mlhet.core.heterogeneity.sites.intake.subjects import SiteSubjects, site_weights
from mlhet.core.heterogeneity.sites.models.learner import Learner, UnfittableError
from mlhet.core.heterogeneity.sites.models.testing import aucs_by_site, fit_apart
from mlhet.core.heterogeneity.sites.models.transfer import Transfer

SHARES = (0.25, 0.5, 1.0)
"""The shares of each training site's subjects that the models are trained on."""


class LearningCurve:
    """Models of one, half and all but one of the sites, each with `SHARES` of their subjects.

    Its arrays are filled by running `tasks`. `Transfer` has the models of one whole site, and of all but one.
    """

    def __init__(
        self, subjects: SiteSubjects, learner: Learner, draws: int, rng: np.random.Generator
    ) -> None:
        self._subjects, self._learner = subjects, learner
        count, self._rows = len(subjects.sizes), np.arange(subjects.sizes.sum())
        self._designs = list(product(sorted({1, count // 2, count - 1}), SHARES))
        # Training sites are runs of neighbours in a shuffled circle, so each site is used about equally
        # often.
        self._ring = np.tile(rng.permutation(count), 2)
        self._starts = sorted({draw * count // draws for draw in range(draws)})
        units = self._rows if subjects.subject is None else subjects.subject[self._rows]
        luck = rng.random((len(self._starts), units.max() + 1))[:, units]
        self._cell = (2 * subjects.site + subjects.is_case)[self._rows]
        self._places = [_places_in_cells(each, self._cell) for each in luck]
        self._aucs = np.full((len(self._designs), len(self._starts), count), math.nan)
        self._information = np.zeros(self._aucs.shape[:2])

    @property
    def tasks(self) -> list[Callable[[], None]]:
        known = (1, 1.0), (len(self._subjects.sizes) - 1, 1.0)
        unknown = [at for at, design in enumerate(self._designs) if design not in known]
        return [partial(self._train, at) for at in reversed(unknown)]

    def points(self, transfer: Transfer, held_out: np.ndarray) -> Iterator[LearningPoint]:
        """`held_out` is each site's AUC under the model of all the others.

        Some sites are easier than others. So a point is the mean of `held_out`, less how far its models fall
        short of that at the sites where they were tested.
        """
        weights = self._subjects.weights
        for (sites, share), aucs, information in zip(
            self._designs, self._aucs, self._information, strict=True
        ):
            if (sites, share) == (len(weights) - 1, 1.0):
                aucs, information = (
                    np.where(np.eye(len(weights)), held_out, math.nan),
                    weights.sum() - weights,
                )
            elif (sites, share) == (1, 1.0):
                aucs, information = transfer.alone, weights
            if (tests := weights * ~np.isnan(aucs)).any():
                shortfall = np.sum(tests * np.nan_to_num(held_out - aucs)) / tests.sum()
                per_class = 2 * np.average(information, weights=tests.sum(axis=1)) / sites
                auc = np.average(held_out, weights=weights) - shortfall
                yield LearningPoint(sites, float(per_class), float(np.clip(auc, 0, 1)))

    def _train(self, at: int) -> None:
        subjects, (count, share) = self._subjects, self._designs[at]
        sizes = np.maximum(np.round(share * subjects.counts), 2)
        wanted = sizes.ravel()[self._cell]
        for draw, start in enumerate(self._starts):
            sites = np.sort(self._ring[start : start + count])
            trains = np.isin(self._cell // 2, sites)
            training, tested = self._rows[trains & (self._places[draw] < wanted)], self._rows[~trains]
            with suppress(UnfittableError):
                model = fit_apart(subjects, self._learner, training, tested, roughly=True)
                self._aucs[at, draw] = aucs_by_site(
                    subjects, tested, model.scores(self._learner.values, tested)
                )
                self._information[at, draw] = site_weights(sizes[sites]).sum()


def _places_in_cells(luck: np.ndarray, cell: np.ndarray) -> np.ndarray:
    """From 0: where each row's subject stands in its cell, in the order of `luck`, a draw per subject."""
    order = np.lexsort((luck, cell))
    passed, places = np.cumsum(np.diff(luck[order], prepend=0) != 0), np.empty(len(luck), int)
    places[order] = passed - passed[np.searchsorted(cell[order], cell[order])]
    return places
