"""How classifiers carry from site to site. Every figure is scored within a site."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from mlhet.core.effects.measures.auc import auc_value
from mlhet.core.effects.ordered.ranks import placements
from mlhet.core.heterogeneity.options import Modelling
from mlhet.core.heterogeneity.sites.intake.subjects import SiteSubjects
from mlhet.core.heterogeneity.sites.models.learner import Learner, UnfittableError
from mlhet.core.work import Work, parallel_map

Sites = tuple[int, ...]

_CURVE_DRAWS = 6


@dataclass(frozen=True, eq=False)
class HeldOutTest:
    """One model at each site that it was not trained on; NaN at the others."""

    training: Sites
    auc: np.ndarray
    recentred: np.ndarray
    """Balanced accuracy with the threshold midway between the test site's class means."""


@dataclass(frozen=True, eq=False)
class SiteValidation:
    """Cross-validated figures, one for each site."""

    auc: np.ndarray
    balanced_accuracy: np.ndarray


@dataclass(frozen=True, eq=False)
class Transfer:
    tests: dict[Sites, HeldOutTest]
    """Of each site alone, of all sites but each, and of some sets in between."""
    own: SiteValidation
    """Each site's own model."""
    pooled: SiteValidation
    scores: np.ndarray
    """Each subject's, from the model of all the sites but the subject's own."""
    probabilities: np.ndarray | None
    """Of the positive class, from the same models, if they give any."""
    site_weights: np.ndarray | None
    """Sites by features: the weights of each site's own model, if it is linear."""

    @property
    def matrix(self) -> np.ndarray:
        """AUC by training site and test site."""
        matrix = np.array([self.tests[k,].auc for k in range(len(self.own.auc))])
        np.fill_diagonal(matrix, self.own.auc)
        return matrix


def all_but(site: int, count: int) -> Sites:
    return tuple(k for k in range(count) if k != site)


def rates(controls: np.ndarray, cases: np.ndarray, threshold: float) -> tuple[float, float]:
    """Sensitivity and specificity."""
    hits, rejections = np.count_nonzero(cases > threshold), np.count_nonzero(controls <= threshold)
    return hits / len(cases), rejections / len(controls)


def transfer_of(
    subjects: SiteSubjects, learner: Learner, modelling: Modelling, seed: int, jobs: int | None, work: Work
) -> Transfer:
    count, n_used, site_rows = len(subjects.sizes), int(subjects.sizes.sum()), subjects.site_rows
    folds, repeats = modelling.folds, modelling.repeats
    rng = np.random.default_rng(seed)
    trainings = _training_sets(count, len(subjects.site) > n_used, rng)
    dealt = [_deal(subjects.sizes, folds, rng) for _ in range(repeats)]
    scores, probabilities = np.full((2, len(subjects.site)), math.nan)
    pooled, own = np.full((2, repeats, n_used), math.nan)
    site_weights: dict[int, np.ndarray] = {}
    tests: dict[Sites, HeldOutTest] = {}

    def hold_out(fold: int, repeat: int, rows: np.ndarray, into: np.ndarray) -> None:
        held = dealt[repeat][rows] == fold
        if held.any():
            with suppress(UnfittableError):
                into[repeat, rows[held]] = learner.fit(rows[~held]).scores(learner.values, rows[held])
        work.advance(len(rows))

    def validate_site(rows: np.ndarray) -> None:
        for fold, repeat in product(range(folds), range(repeats)):
            hold_out(fold, repeat, rows, own)

    def scores_elsewhere(training: Sites, tested: list[int]) -> np.ndarray:
        """For each row, though only those of the `tested` sites are set."""
        if len(tested) <= 1:
            # The main test, whose scores are kept. With no site held out, it scores those that take no part.
            held = site_rows[tested[0]] if tested else np.arange(n_used, len(scores))
            model, found = learner.fit(training_rows(subjects, learner, held)), scores
            probabilities[held] = model.probabilities(learner.values, held)
        else:
            held = np.concatenate([site_rows[k] for k in tested])
            model, found = learner.fit(np.concatenate([site_rows[k] for k in training])), np.empty(n_used)
        found[held] = model.scores(learner.values, held)
        if len(training) == 1 and model.weights is not None:
            site_weights[training[0]] = model.weights
        return found

    def try_sites(training: Sites) -> None:
        tested = [k for k in range(count) if k not in training]
        auc, recentred = np.full((2, count), math.nan)
        try:
            found = scores_elsewhere(training, tested)
        except UnfittableError:
            # A user's model may need more subjects than a small site has. Only the main test must succeed.
            if len(tested) <= 1:
                raise
        else:
            for k in tested:
                at_site, n_controls = found[site_rows[k]], subjects.sizes[k, 0]
                controls, cases = at_site[:n_controls], at_site[n_controls:]
                auc[k] = auc_value(cases, controls)
                recentred[k] = sum(rates(controls, cases, (controls.mean() + cases.mean()) / 2)) / 2
        work.advance(int(subjects.sizes[list(training)].sum()))
        tests[training] = HeldOutTest(training, auc, recentred)

    tasks: list[Callable[[], None]] = [
        partial(hold_out, *at, np.arange(n_used), pooled) for at in product(range(folds), range(repeats))
    ]
    tasks += [partial(try_sites, training) for training in trainings]
    tasks += [partial(validate_site, rows) for rows in site_rows]
    # Progress counts rows, since a fit takes longer the more it has.
    trained = sum(int(subjects.sizes[list(training)].sum()) for training in trainings)
    work.start("Training and testing models", trained + 2 * folds * repeats * n_used)
    parallel_map(lambda task: task(), _from_both_ends(tasks), jobs=jobs, work=work)
    return Transfer(
        tests={training: tests[training] for training in trainings},
        own=_validated(own, dealt, subjects.sizes, folds),
        pooled=_validated(pooled, dealt, subjects.sizes, folds),
        scores=scores,
        probabilities=None if np.isnan(probabilities).all() else probabilities,
        site_weights=np.array([site_weights[k] for k in range(count)]) if site_weights else None,
    )


def _from_both_ends(tasks: list[Callable[[], None]]) -> list[Callable[[], None]]:
    """Large and small fits in turn. Small ones hold the GIL, so side by side they wait for each other."""
    return [task for pair in zip(tasks, reversed(tasks), strict=True) for task in pair][: len(tasks)]


def training_rows(subjects: SiteSubjects, learner: Learner, held: np.ndarray) -> np.ndarray:
    """All rows but those `held` out, of the sites that this learner can learn from."""
    usable = len(subjects.site) if learner.takes_any_site else int(subjects.sizes.sum())
    return np.setdiff1d(np.arange(usable), held, assume_unique=True)


def _deal(sizes: np.ndarray, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold. A site's classes start at the same fold, so that even a few of each meet."""
    return np.concatenate(
        [(rng.permutation(size) + site) % folds for site, pair in enumerate(sizes) for size in pair]
    )


def _training_sets(count: int, with_all: bool, rng: np.random.Generator) -> list[Sites]:
    """The largest first."""
    sets = [tuple(range(count))] * with_all + [all_but(k, count) for k in range(count)]
    # Windows on a ring of the sites use each site about equally often.
    ring = np.tile(rng.permutation(count), 2).tolist()
    starts = {i * count // _CURVE_DRAWS for i in range(_CURVE_DRAWS)}
    for size in (2**i for i in range(count.bit_length(), 0, -1) if 2**i < count - 1):
        sets += [tuple(sorted(ring[start : start + size])) for start in sorted(starts)]
    return list(dict.fromkeys(sets + [(k,) for k in range(count)]))


def _validated(
    scores: np.ndarray, dealt: Sequence[np.ndarray], sizes: np.ndarray, folds: int
) -> SiteValidation:
    """`scores` is repeats by rows. A site gets NaN if a model of one of its folds could not be fitted."""
    models = np.array(dealt) + folds * np.arange(len(dealt))[:, None]  # a number for each repeat's each fold
    is_case = np.repeat(np.tile([False, True], len(sizes)), sizes.ravel())
    auc, accuracy = np.full((2, len(sizes)), math.nan)
    for k, rows in enumerate(np.split(np.arange(len(is_case)), np.cumsum(sizes.sum(axis=1))[:-1])):
        at_site, cases = scores[:, rows].ravel(), np.tile(is_case[rows], len(dealt))
        if not np.isnan(at_site).any():
            auc[k] = _auc_within_models(at_site, cases, models[:, rows].ravel())
            accuracy[k] = sum(rates(at_site[~cases], at_site[cases], 0)) / 2
    return SiteValidation(auc, accuracy)


def _auc_within_models(scores: np.ndarray, is_case: np.ndarray, models: np.ndarray) -> float:
    """Over the pairs of a case and a control that the same model scored.

    Scores of different models do not share a scale: pooled, they take the AUC of shuffled labels
    below chance.
    """
    # Ordered by model and then by score, one ranking serves all the models. In it a case also beats
    # every control of the earlier models, and those wins are taken off again.
    ranks = np.unique(scores, return_inverse=True)[1]
    order = models * len(scores) + ranks
    cases, controls = (np.bincount(models[side], minlength=models.max() + 1) for side in (is_case, ~is_case))
    wins = placements(np.sort(order[is_case]), np.sort(order[~is_case])).sum()
    controls_before = np.cumsum(controls) - controls
    return float((wins - cases @ controls_before) / (cases @ controls))
