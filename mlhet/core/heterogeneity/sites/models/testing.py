"""Training on some rows and testing on others. Every AUC is scored within a site."""

import numpy as np

from mlhet.core.effects.ordered.auc import auc_of_sorted
from mlhet.core.effects.ordered.ranks import sort_scores
from mlhet.core.heterogeneity.sites.intake.subjects import SiteSubjects
from mlhet.core.heterogeneity.sites.models.learner import Learner, Scorer, UnfittableError
from mlhet.core.result import Estimate
from mlhet.core.stats.folds import deal_folds


class Halves:
    """Two models, for subjects with rows on both sides of a split. Each scores those that it has not seen."""

    weights = None

    def __init__(self, models: list[Scorer], half: np.ndarray) -> None:
        self._models, self._half = models, half

    def scores(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return np.choose(self._half[rows], [model.scores(values, rows) for model in self._models])

    def probabilities(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return np.choose(self._half[rows], [model.probabilities(values, rows) for model in self._models])


def fit_apart(
    subjects: SiteSubjects, learner: Learner, training: np.ndarray, tested: np.ndarray, roughly: bool = False
) -> Scorer:
    """A model of the `training` rows that has not seen the subject of any `tested` row which it scores."""
    subject = subjects.subject
    if subject is None or not (is_shared := np.isin(subject[training], subject[tested])).any():
        return learner.fit(training, roughly=roughly)
    shared, half_of = training[is_shared], np.zeros(subject.max() + 1, int)
    cell = 2 * subjects.site[shared] + subjects.is_case[shared]
    half_of[subject[shared]] = deal_folds(cell, 2, np.random.default_rng(0), subject[shared])
    half = half_of[subject]
    parts = (training[~(is_shared & (half[training] == unseen))] for unseen in (0, 1))
    return Halves(
        [learner.fit(with_both_classes(subjects, learner, rows), roughly=roughly) for rows in parts], half
    )


def training_rows(subjects: SiteSubjects, learner: Learner, held: np.ndarray) -> np.ndarray:
    """All rows but those `held` out, of the sites that this learner can learn from."""
    usable = len(subjects.site) if learner.takes_any_site else int(subjects.sizes.sum())
    return np.setdiff1d(np.arange(usable), held, assume_unique=True)


def with_both_classes(subjects: SiteSubjects, learner: Learner, rows: np.ndarray) -> np.ndarray:
    """A split by subjects can leave a small site with one class, from which our own models cannot learn."""
    if learner.takes_any_site or subjects.subject is None:
        return rows
    counts = np.bincount(2 * subjects.site[rows] + subjects.is_case[rows], minlength=subjects.sizes.size)
    has_both = counts[::2] * counts[1::2] > 0
    if not has_both.any():
        raise UnfittableError(
            "Too few subjects are left to train on once those tested are set apart.", "--id"
        )
    return rows[has_both[subjects.site[rows]]]


def auc_at(subjects: SiteSubjects, rows: np.ndarray, scores: np.ndarray) -> Estimate:
    """Of the `scores` of some rows, with an interval that takes a subject's rows together."""
    is_case, subject = subjects.is_case[rows], None if subjects.subject is None else subjects.subject[rows]
    return auc_of_sorted(sort_scores(scores, is_case, ~is_case, subject))


def wins_within(
    scores: np.ndarray, is_case: np.ndarray, group: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each of `count` groups: in how many pairs the case beats the control, and how many there are.

    Their ratio is the group's AUC. One sort serves all groups.
    """
    order = np.argsort(scores)
    order = order[np.argsort(group[order].astype(np.int32), kind="stable")]
    scores, is_case, group = scores[order], is_case[order], group[order]
    starts = np.flatnonzero(np.append(True, (scores[1:] != scores[:-1]) | (group[1:] != group[:-1])))
    tied_cases, tied_controls = (np.add.reduceat(side, starts, dtype=int) for side in (is_case, ~is_case))
    cases, controls, wins = (
        np.bincount(group[starts], each, count)
        for each in (tied_cases, tied_controls, tied_cases * (np.cumsum(tied_controls) - tied_controls / 2))
    )
    # In this order a case also beats every control of the earlier groups.
    return wins - cases * (np.cumsum(controls) - controls), cases * controls


def aucs_by_site(subjects: SiteSubjects, rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """NaN for a site that has none of these rows."""
    wins, pairs = wins_within(scores, subjects.is_case[rows], subjects.site[rows], len(subjects.sizes))
    return wins / np.where(pairs > 0, pairs, np.nan)
