"""The planner's forecast beside trained models, and the limits of a pilot's ceiling."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import ndtr

import mlhet
from mlhet.core.heterogeneity.model import equations
from mlhet.core.stats.scales import accuracy_of_d
from validation.heterogeneity.classifiers import svm_on
from validation.heterogeneity.studies import (
    abide,
    abide_residuals,
    drawn_patterns,
    patterns,
    plain_study,
    square_root,
)

DESIGNS = (2, 0.5, 100, 50, 4), (2, 0.9, 200, 25, 2), (1, 0.7, 20, 100, 8), (3, 1, 30, 20, 3)
"""d, f, features, subjects a class, and sites."""


def planner_table(replicates: int) -> Iterator[Sequence[object]]:
    yield "d, f, features, n, sites", "Ideal", "Forecast", "Mean difference", "SVM"
    rng = np.random.default_rng(0)
    for d, f, p, n, sites in DESIGNS:
        forecast = mlhet.predict_accuracy(d=d, f=f, subtypes=sites, n_features=p, per_class=n)
        rows = []
        for _ in range(replicates):
            *effects, new = patterns(rng, p, sites + 1, d, f)
            study = plain_study(rng, np.array(effects), n)
            fitted = (
                (2 * study.label - 1) @ study.values,
                svm_on(study)[1].fit(np.arange(len(study.site))).weights,
            )
            rows.append([ndtr(weights @ new / np.linalg.norm(weights) / 2) for weights in fitted])
        figures = (forecast.accuracy_test, forecast.finite.accuracy_test, *np.mean(rows, axis=0))
        yield f"{d}, {f}, {p}, {n}, {sites}", *(f"{x:.3f}" for x in figures)


def _ceiling_row(name: str, studies: Iterator, ceiling: float) -> Sequence[object]:
    """The target is two points under the true ceiling, so it is wrong to call it out of reach."""
    rows = []
    for study in studies:
        pilot = mlhet.site_heterogeneity(study.values, study.label, study.site, folds=2, repeats=1, jobs=1)
        if not np.isnan(pilot.d):
            found = mlhet.plan_study(pilot).ceiling
            rows.append(
                (found.low, found.high, found.low <= ceiling <= found.high, found.high < ceiling - 0.02)
            )
    limits = " to ".join(f"{limit:.3f}" for limit in np.median(rows, axis=0)[:2])
    return name, len(rows), f"{ceiling:.3f}", limits, *(f"{share:.1%}" for share in np.mean(rows, axis=0)[2:])


def ceiling_table(replicates: int) -> Iterator[Sequence[object]]:
    yield "Pilot", "Plans", "True ceiling", "Median limits", "Limits hold", "Wrongly out of reach"
    rng = np.random.default_rng(0)
    for d, f, p, n, sites in DESIGNS:
        studies = (plain_study(rng, drawn_patterns(rng, p, sites, d, f), n) for _ in range(replicates))
        name = f"Independent; d, f, features, n, sites: {d}, {f}, {p}, {n}, {sites}"
        yield _ceiling_row(name, studies, accuracy_of_d(equations.d_ceiling(d, f)))
    if (table := abide()) is None:
        return
    correlation = abide_residuals(table).filter(like="thickness").corr().to_numpy()
    thinner = -0.5 * np.isin(np.arange(len(correlation)), rng.choice(len(correlation), 10, replace=False))
    ceiling = accuracy_of_d(np.sqrt(thinner @ np.linalg.solve(correlation, thinner)))
    root = square_root(correlation)
    for sites, n in (3, 40), (6, 40):
        studies = (plain_study(rng, np.tile(thinner, (sites, 1)), n, root) for _ in range(replicates))
        yield _ceiling_row(f"ABIDE's correlations; {sites} sites of {n} a class", studies, ceiling)
