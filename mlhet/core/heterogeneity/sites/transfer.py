"""How classifiers carry from site to site. Every figure is scored within a site."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from mlhet.core.effects.measures.auc import auc_value
from mlhet.core.heterogeneity.sites.classifier import Classifier
from mlhet.core.heterogeneity.sites.subjects import Subjects
from mlhet.core.work import Work, parallel_map

Sites = tuple[int, ...]

_CURVE_DRAWS = 6


@dataclass(frozen=True, eq=False)
class Trial:
    """One model at each site that it was not trained on; NaN at the others."""

    training: Sites
    auc: np.ndarray
    recentred: np.ndarray
    """Balanced accuracy with the threshold midway between the test site's class means."""


@dataclass(frozen=True, eq=False)
class Validated:
    """Cross-validated figures, one for each site."""

    auc: np.ndarray
    balanced_accuracy: np.ndarray


@dataclass(frozen=True, eq=False)
class Transfer:
    trials: dict[Sites, Trial]
    """Of each site alone, of all sites but each, and of some sets in between."""
    own: Validated
    """Each site's own model."""
    pooled: Validated
    scores: np.ndarray
    """Each subject's, from the model of all the sites but the subject's own."""

    @property
    def matrix(self) -> np.ndarray:
        """AUC by training site and test site."""
        matrix = np.array([self.trials[k,].auc for k in range(len(self.own.auc))])
        np.fill_diagonal(matrix, self.own.auc)
        return matrix


def all_but(site: int, count: int) -> Sites:
    return tuple(k for k in range(count) if k != site)


def rates(controls: np.ndarray, cases: np.ndarray, threshold: float) -> tuple[float, float]:
    """Sensitivity and specificity."""
    hits, rejections = np.count_nonzero(cases > threshold), np.count_nonzero(controls <= threshold)
    return hits / len(cases), rejections / len(controls)


def transfer_of(
    subjects: Subjects,
    *,
    cost: float | None,
    folds: int,
    repeats: int,
    seed: int,
    jobs: int | None,
    work: Work,
) -> Transfer:
    count, n_used = len(subjects.sizes), int(subjects.sizes.sum())
    rng = np.random.default_rng(seed)
    classifier = Classifier(subjects, cost, work)
    trainings = _training_sets(count, len(subjects.site) > n_used, rng)
    dealt = [_deal(subjects.sizes, folds, rng) for _ in range(repeats)]
    site_rows = np.split(np.arange(n_used), np.cumsum(subjects.sizes.sum(axis=1))[:-1])
    scores = np.empty(len(subjects.site))
    pooled, own = np.empty((2, repeats, n_used))

    def hold_out(fold: int, repeat: int, rows: np.ndarray, into: np.ndarray) -> None:
        held = dealt[repeat][rows] == fold
        if held.any():
            into[repeat, rows[held]] = classifier.scores(classifier.fit(rows[~held]), rows[held])
        work.advance(len(rows))

    def validate_site(rows: np.ndarray) -> None:
        for fold, repeat in product(range(folds), range(repeats)):
            hold_out(fold, repeat, rows, own)

    def try_sites(training: Sites) -> Trial:
        inside = np.isin(subjects.site, training)
        model = classifier.fit(np.flatnonzero(inside))
        auc, recentred = np.full((2, count), math.nan)
        if len(training) == count:  # for the sites that take no part
            scores[n_used:] = classifier.scores(model, np.flatnonzero(~inside))
        else:
            outside = np.flatnonzero(~inside[:n_used])
            tested = np.empty(n_used)
            tested[outside] = classifier.scores(model, outside)
            cells = np.split(tested, np.cumsum(subjects.sizes)[:-1])
            for k in set(range(count)) - set(training):
                controls, cases = cells[2 * k : 2 * k + 2]
                auc[k] = auc_value(cases, controls)
                recentred[k] = sum(rates(controls, cases, (controls.mean() + cases.mean()) / 2)) / 2
            if len(training) == count - 1:
                scores[outside] = tested[outside]
        work.advance(int(inside.sum()))
        return Trial(training, auc, recentred)

    tasks: list[Callable[[], Any]] = [partial(try_sites, training) for training in trainings]
    tasks += [
        partial(hold_out, *at, np.arange(n_used), pooled) for at in product(range(folds), range(repeats))
    ]
    tasks += [partial(validate_site, rows) for rows in site_rows]
    # Progress counts rows, since a fit takes longer the more it has.
    trained = sum(int(subjects.sizes[list(training)].sum()) for training in trainings)
    work.start("Training and testing models", trained + 2 * folds * repeats * n_used)
    answers = parallel_map(lambda task: task(), tasks, jobs=jobs, work=work)
    return Transfer(
        trials=dict(zip(trainings, answers, strict=False)),
        own=_validated(own, dealt, subjects.sizes, folds),
        pooled=_validated(pooled, dealt, subjects.sizes, folds),
        scores=scores,
    )


def _deal(sizes: np.ndarray, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold. A site's classes start at the same fold, so that even a few of each meet."""
    return np.concatenate(
        [(rng.permutation(size) + site) % folds for site, pair in enumerate(sizes) for size in pair]
    )


def _training_sets(count: int, with_all: bool, rng: np.random.Generator) -> list[Sites]:
    """The largest first, so that no core is left with a long fit at the end."""
    sets = [tuple(range(count))] * with_all + [all_but(k, count) for k in range(count)]
    # Windows on a ring of the sites use each site about equally often.
    ring = np.tile(rng.permutation(count), 2).tolist()
    starts = {i * count // _CURVE_DRAWS for i in range(_CURVE_DRAWS)}
    for size in (2**i for i in range(count.bit_length(), 0, -1) if 2**i < count - 1):
        sets += [tuple(sorted(ring[start : start + size])) for start in sorted(starts)]
    return list(dict.fromkeys(sets + [(k,) for k in range(count)]))


def _validated(scores: np.ndarray, dealt: Sequence[np.ndarray], sizes: np.ndarray, folds: int) -> Validated:
    """Cases are ranked only against the controls of their own fold.

    Scores of different models do not share a scale: pooled, they take the AUC of shuffled labels
    below chance.
    """
    edges = np.cumsum(sizes)[:-1]
    model = np.array(dealt) + folds * np.arange(len(dealt))[:, None]
    # Ranks set far apart for each model let one ranking of a site do the work of one for each fold.
    ranks = np.unique(scores, return_inverse=True)[1].reshape(scores.shape)
    keys = np.split((model * scores.size + ranks).astype(float), edges, axis=1)
    counts = [
        np.bincount(cell.ravel(), minlength=folds * len(dealt)) for cell in np.split(model, edges, axis=1)
    ]
    cells = np.split(scores, edges, axis=1)
    auc, accuracy = np.empty((2, len(sizes)))
    for k in range(len(sizes)):
        controls, cases = counts[2 * k : 2 * k + 2]
        wins = auc_value(keys[2 * k + 1].ravel(), keys[2 * k].ravel()) * cases.sum() * controls.sum()
        auc[k] = (wins - cases @ (np.cumsum(controls) - controls)) / (cases @ controls)
        accuracy[k] = sum(rates(cells[2 * k].ravel(), cells[2 * k + 1].ravel(), 0)) / 2
    return Validated(np.clip(auc, 0, 1), accuracy)
