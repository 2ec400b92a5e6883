"""The planner's forecasts beside what trained models then reached."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import ndtr

import mlhet
from mlhet.core.stats.scales import auc_of_d
from validation.heterogeneity.classifiers import default_model, true_auc
from validation.heterogeneity.cohorts import tasks
from validation.heterogeneity.studies import Random, drawn_patterns, patterns, plain_study

DESIGNS = (2, 0.5, 100, 50, 4), (2, 0.9, 200, 25, 2), (1, 0.7, 20, 100, 8), (3, 1, 30, 20, 3)
"""d, f, features, subjects a class, and sites."""
PILOT_SITES = 5


def equations_table(replicates: int) -> Iterator[Sequence[object]]:
    """Accuracy at a new site, as forecast without a pilot."""
    yield "d, f, features, n, sites", "Ideal", "Forecast", "Mean difference", "lda"
    rng = np.random.default_rng(0)
    for d, f, p, n, sites in DESIGNS:
        forecast = mlhet.predict_accuracy(d=d, f=f, subtypes=sites, n_features=p, per_class=n)
        rows = []
        for _ in range(replicates):
            *effects, new = patterns(rng, p, sites + 1, d, f)
            study = plain_study(rng, np.array(effects), n)
            lda = default_model(study)[1].fit(np.arange(len(study.site)))
            fitted = (2 * study.label - 1) @ study.values, lda.weights
            rows.append([ndtr(weights @ new / np.linalg.norm(weights) / 2) for weights in fitted])
        figures = (forecast.accuracy_test, forecast.finite.accuracy_test, *np.mean(rows, axis=0))
        yield f"{d}, {f}, {p}, {n}, {sites}", *(f"{x:.3f}" for x in figures)


_HEADINGS = "Reached", "Error of no change", "Error of the plan", "Its bias", "Limits hold", "Their width"


def _summary(rows: list[tuple[float, float, mlhet.Estimate]]) -> Iterator[str]:
    """Each row is the AUC that was reached, the pilot's, and the forecast. Errors are in AUC points."""
    reached, pilot, plan, low, high = 100 * np.array([(a, b, c.value, c.low, c.high) for a, b, c in rows]).T
    yield f"{reached.mean() / 100:.3f}"
    yield from (f"{np.abs(each - reached).mean():.1f}" for each in (pilot, plan))
    yield f"{np.mean(plan - reached):+.1f}"
    yield f"{np.mean((low <= reached) & (reached <= high)):.0%}"
    yield f"{np.median(high - low):.0f}"


def pilots_table(replicates: int) -> Iterator[Sequence[object]]:
    """Five real sites plan for all of their cohort's sites but one, and are judged at the other sites."""
    yield "Cohort and label", *_HEADINGS
    for seed, (name, study) in enumerate(tasks().items()):
        if len(sites := np.unique(study.site)) < 2 * PILOT_SITES:
            continue
        rng, rows, whole = np.random.default_rng(seed), [], study.analysed(folds=2, repeats=1)
        size = whole.pilot.learning_curve[-1]
        for _ in range(replicates):
            chosen = rng.choice(sites, PILOT_SITES, replace=False)
            pilot = study.only(np.isin(study.site, chosen)).analysed(folds=2, jobs=1)
            others = [site for site in whole.sites if int(site.name) not in chosen]
            reached = np.average(
                [site.auc.value for site in others], weights=[site.weight for site in others]
            )
            plan = mlhet.plan_study(pilot, sites=size.sites, per_class=round(size.per_class))
            rows.append((reached, pilot.new_site_auc.value, plan.planned.auc))
        yield name, *_summary(rows)


def _reached(rng: Random, f: float, sites: int, n: int) -> float:
    """The mean true AUC at 200 new sites, over 10 studies of this size."""
    aucs = []
    for _ in range(10):
        effects, new = np.split(drawn_patterns(rng, 50, sites + 200, 2, f), [sites])
        study = plain_study(rng, effects, n)
        weights = default_model(study)[1].fit(np.arange(len(study.site))).weights
        aucs += [true_auc(weights, effect) for effect in new]
    return float(np.mean(aucs))


def simulated_pilots_table(replicates: int) -> Iterator[Sequence[object]]:
    """Pilots of five sites of 40 a class, with d = 2 and 50 features. Sites matter beyond their subjects."""
    yield "f", "Sites planned", "Subjects a class", *_HEADINGS
    for seed, f in enumerate((0.5, 1)):
        rng = np.random.default_rng(seed)
        studies = (
            plain_study(rng, drawn_patterns(rng, 50, PILOT_SITES, 2, f), 40) for _ in range(replicates)
        )
        pilots = [study.analysed(folds=2, jobs=1).pilot for study in studies]
        for sites, n in (2, 400), (4, 200), (40, 20), (80, 10), (80, 40):
            reached = _reached(rng, f, sites, n)
            rows = [(reached, each.auc.value, each.effect(sites, n).through(auc_of_d)) for each in pilots]
            yield f, sites, n, *_summary(rows)
