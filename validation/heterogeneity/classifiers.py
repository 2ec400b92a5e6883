"""The AUC at a new site: its mean's interval, and the range for one more site."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from scipy.special import ndtr

import mlhet
from mlhet.core.effects.measures.pooling import pool_aucs
from mlhet.core.heterogeneity.sites.intake.subjects import SiteSubjects
from mlhet.core.heterogeneity.sites.models.discriminant import DiscriminantLearner
from mlhet.core.heterogeneity.sites.models.new_site import held_out_aucs, mean_auc
from mlhet.core.work import Work
from validation.heterogeneity.cohorts import abide
from validation.heterogeneity.studies import Random, Study, drawn_patterns, patterns, plain_study


def default_model(study: Study) -> tuple[SiteSubjects, DiscriminantLearner]:
    """On features in their own units. The study's rows are sorted by site and class."""
    subjects = study.subjects()
    return subjects, DiscriminantLearner(subjects, study.values, None, Work())


def true_auc(weights: np.ndarray, effect: np.ndarray) -> float:
    return float(ndtr(weights @ effect / np.linalg.norm(weights) / np.sqrt(2)))


def auc_table(replicates: int) -> Iterator[Sequence[object]]:
    """The interval should hold the AUC that the fitted models would have with unlimited test subjects."""
    yield "Data", "True AUC", "New-site AUC", "Coverage"
    rng = np.random.default_rng(0)

    def summary(name: str, results: list[tuple[float, mlhet.Estimate]]) -> Sequence[object]:
        true, found, covered = np.mean(
            [(true, auc.value, auc.low <= true <= auc.high) for true, auc in results], axis=0
        )
        return name, f"{true:.3f}", f"{found:.3f}", f"{covered:.1%}"

    for (sites, n), d in product(((2, 15), (5, 30)), (0, 1, 2.5)):
        results = []
        for _ in range(2 * replicates):
            effects = patterns(rng, 30, sites, d, 0.6)
            study = plain_study(rng, effects, n)
            subjects, model = default_model(study)
            true = [
                true_auc(model.fit(np.flatnonzero(study.site != k)).weights, effects[k]) for k in range(sites)
            ]
            aucs = held_out_aucs(subjects, model, 1, Work())
            results.append((np.mean(true), mean_auc(subjects, aucs, subjects.weights)))
        yield summary(f"{sites} sites of {n} a class, d = {d}", results)
    if (table := abide()) is not None:
        results = []
        for _ in range(replicates // 2):
            shuffled = table.assign(asd=table.groupby("site").asd.transform(rng.permutation))
            found = mlhet.site_heterogeneity(shuffled, "asd", "site", folds=2, repeats=1, jobs=1)
            results.append((0.5, found.new_site_auc))
        yield summary("ABIDE, labels shuffled within site", results)


def _sites_of(kind: str, rng: Random, count: int) -> np.ndarray:
    effects = drawn_patterns(rng, 20, count, 1.5, 1 if kind == "identical" else 0.6)
    return effects * rng.lognormal(0, 0.3, (count, 1)) if kind == "patterns and strengths differ" else effects


def range_table(replicates: int) -> Iterator[Sequence[object]]:
    """The range should hold the true AUC, at one more site, of the model that is trained on all the sites."""
    sizes = (5, 20), (5, 100), (8, 50), (15, 30)
    yield "Sites", *(f"{sites} sites of {n} a class" for sites, n in sizes)
    rng = np.random.default_rng(0)
    for kind in "identical", "patterns differ", "patterns and strengths differ":
        shares = []
        for sites, n in sizes:
            covered = []
            for _ in range(replicates):
                effects, new = np.split(_sites_of(kind, rng, sites + 50), [sites])
                subjects, model = default_model(plain_study(rng, effects, n))
                reach = pool_aucs((auc, n, n) for auc in held_out_aucs(subjects, model, 1, Work())).prediction
                weights = model.fit(np.arange(len(subjects.site))).weights
                covered += [reach.low <= true_auc(weights, effect) <= reach.high for effect in new]
            shares.append(f"{np.mean(covered):.1%}")
        yield kind, *shares
