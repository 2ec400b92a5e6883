"""How classifiers carry from site to site: the hundreds of fits, and what they scored."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import product

import numpy as np

from mlhet.core.heterogeneity.sites.intake.subjects import SiteSubjects
from mlhet.core.heterogeneity.sites.models.learner import Learner, Scorer, UnfittableError
from mlhet.core.heterogeneity.sites.models.testing import (
    aucs_by_site,
    fit_apart,
    training_rows,
    wins_within,
    with_both_classes,
)
from mlhet.core.heterogeneity.sites.models.threshold import rates
from mlhet.core.stats.folds import deal_folds

_NO_ROWS = np.empty(0, int)


class Transfer:
    """Its arrays are filled by running `tasks`, in any order and on any threads.

    A user's model may need more subjects than a small site has. Its figures there stay NaN.
    """

    def __init__(
        self, subjects: SiteSubjects, learner: Learner, folds: int, repeats: int, rng: np.random.Generator
    ) -> None:
        self._subjects, self._learner, self._folds = subjects, learner, folds
        count, self._rows = len(subjects.sizes), np.arange(subjects.sizes.sum())
        cell = (2 * subjects.site + subjects.is_case)[self._rows]
        subject = None if subjects.subject is None else subjects.subject[self._rows]
        self._fold = np.array([_dealt(cell, subject, folds, rng) for _ in range(repeats)])

        self.scores, self.probabilities = np.full((2, len(subjects.site)), math.nan)
        """Each row's, from the model of all the sites but its own."""
        self.alone = np.full((count, count), math.nan)
        """AUC by training site and test site."""
        self.site_weights: dict[int, np.ndarray] = {}
        """Of each site's own model, if it is linear."""
        self.pooled_scores, self.own_scores = np.full((2, repeats, len(self._rows)), math.nan)
        """Cross-validated: from the model of all sites, and from the model of the row's own site."""
        self._folds_elsewhere = np.full((count, folds, count), math.nan)

    @property
    def tasks(self) -> list[Callable[[], None]]:
        """The longest first."""
        sites, only_scored = self._subjects.site_rows, np.arange(len(self._rows), len(self.scores))
        return [
            *(partial(self._hold_out, rows) for rows in [*sites, only_scored] if len(rows)),
            *self.pooling_tasks,
            *(partial(self._train_at, k) for k in range(len(sites))),
        ]

    @property
    def pooling_tasks(self) -> list[Callable[[], None]]:
        """Those that fill `pooled_scores`. One site is enough for them."""
        return [partial(self._pool, *at) for at in product(range(len(self._fold)), range(self._folds))]

    @property
    def elsewhere(self) -> np.ndarray:
        """AUC by training site and test site, as in `alone`, but from the cross-validation's models.

        Those were trained on as many subjects as the models that gave the AUC at home, so the two can be
        compared.
        """
        counts = np.sum(~np.isnan(self._folds_elsewhere), axis=1)
        return np.nansum(self._folds_elsewhere, axis=1) / np.where(counts > 0, counts, np.nan)

    def validated(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each site's AUC and balanced accuracy, from `pooled_scores` or `own_scores`.

        A case is ranked only against controls that the same model scored. Scores of different models do not
        share a scale: pooled, they take the AUC of shuffled labels below chance.
        """
        auc, accuracy = np.full((2, len(self.alone)), math.nan)
        models = self._fold + self._folds * np.arange(len(self._fold))[:, None]
        for k, rows in enumerate(self._subjects.site_rows):
            found, is_case = scores[:, rows].ravel(), np.tile(self._subjects.is_case[rows], len(scores))
            wins, pairs = wins_within(found, is_case, models[:, rows].ravel(), self._folds * len(scores))
            if pairs.any() and not np.isnan(found).any():
                auc[k], accuracy[k] = (
                    wins.sum() / pairs.sum(),
                    np.mean(rates(found[~is_case], found[is_case], 0)),
                )
        return auc, accuracy

    def _hold_out(self, held: np.ndarray) -> None:
        learner = self._learner
        model = fit_apart(self._subjects, learner, training_rows(self._subjects, learner, held), held)
        self.scores[held] = model.scores(learner.values, held)
        self.probabilities[held] = model.probabilities(learner.values, held)

    def _pool(self, repeat: int, fold: int) -> None:
        self._validate(self._rows, repeat, fold, self.pooled_scores)

    def _train_at(self, k: int) -> None:
        subjects, learner, rows = self._subjects, self._learner, self._subjects.site_rows[k]
        others = np.delete(self._rows, rows)
        with suppress(UnfittableError):
            whole = fit_apart(subjects, learner, rows, others)
            self.alone[k] = self._aucs(whole, others)
            weights = whole.weights if subjects.subject is None else learner.fit(rows).weights
            if weights is not None:
                self.site_weights[k] = weights
        for fold in range(self._folds):
            if model := self._validate(rows, 0, fold, self.own_scores, apart_from=others):
                self._folds_elsewhere[k, fold] = self._aucs(model, others)
            for repeat in range(1, len(self._fold)):
                self._validate(rows, repeat, fold, self.own_scores)

    def _validate(
        self, rows: np.ndarray, repeat: int, fold: int, into: np.ndarray, apart_from: np.ndarray = _NO_ROWS
    ) -> Scorer | None:
        """Score one fold of `rows`, and return the model. It has not seen the subjects of `apart_from`
        either.
        """
        subjects, learner, is_held = self._subjects, self._learner, self._fold[repeat, rows] == fold
        if is_held.any():
            with suppress(UnfittableError):
                training = with_both_classes(subjects, learner, rows[~is_held])
                model = fit_apart(subjects, learner, training, apart_from, roughly=True)
                into[repeat, rows[is_held]] = model.scores(learner.values, rows[is_held])
                return model
        return None

    def _aucs(self, model: Scorer, rows: np.ndarray) -> np.ndarray:
        with suppress(UnfittableError):
            return aucs_by_site(self._subjects, rows, model.scores(self._learner.values, rows))
        return np.full(len(self.alone), math.nan)


def _dealt(cell: np.ndarray, subject: np.ndarray | None, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold.

    A site's two classes start at the same fold, so that a small site's folds have both.
    """
    fold = deal_folds(cell, folds, rng, subject)
    if subject is None:
        sizes = np.bincount(cell)
        fold = (fold - (np.cumsum(sizes) - sizes)[cell] + cell // 2) % folds
    return fold
