"""Designs in which the disease does the same at every site, or nothing, and something else differs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import product

import numpy as np
import pandas as pd

from mlhet.core.stats.logistic import fit_logistic
from validation.heterogeneity.cohorts import abide, impact
from validation.heterogeneity.studies import Random, Study, cells_of, from_one_model, patterns

Design = Callable[..., Study]

SITES = 6
GAPS = np.linspace(-1, 1.2, SITES)
"""How many SDs older than its controls each site's patients are."""
GAINS = np.geomspace(0.7, 1.4, SITES)[:, None]


def brains(
    rng: Random,
    *,
    d: float = 1.2,
    f: float = 1,
    n: int = 60,
    p: int = 40,
    gaps: np.ndarray | float = 0,
    ageing: Callable[[np.ndarray], np.ndarray] = lambda age: age,
    site_slopes: float = 0,
    more_men: float = 0,
) -> Study:
    """Noise of 0.7 with a common factor of 0.5, and a slope of about −0.5 for each SD of age."""
    site, label = cells_of(np.full((SITES, 2), n))
    age = rng.standard_normal(len(site)) + label * np.broadcast_to(gaps, SITES)[site]
    is_man = rng.random(len(site)) < 0.4 + more_men * label * site / (SITES - 1)
    slopes = rng.normal(-0.5, 0.15, p) + site_slopes * rng.standard_normal((SITES, p))
    values = 0.7 * rng.standard_normal((len(site), p)) + 0.5 * rng.standard_normal((len(site), 1))
    values += ageing(age)[:, None] * slopes[site] + np.outer(is_man, rng.normal(0.4, 0.4, p))
    values += label[:, None] * patterns(rng, p, SITES, d, f)[site] + rng.normal(0, 0.5, (SITES, p))[site]
    return Study(values, label, site, {"age": age, "sex": 1.0 * is_man})


def with_gains(rng: Random, *, by_feature: bool = False, **options: float) -> Study:
    study = brains(rng, **options)
    gains = rng.uniform(0.7, 1.4, (SITES, study.values.shape[1])) if by_feature else GAINS
    return replace(study, values=study.values * gains[study.site])


def with_units(rng: Random, *, factor: float = 1000, **options: float) -> Study:
    study = brains(rng, **options)
    study.values[study.site == 2, ::2] *= factor
    return study


def with_case_mixes(rng: Random, f: float = 1, n: int = 600, p: int = 8) -> Study:
    """Each site has `n` patients, with its own means, spreads and correlation of `p` predictors."""
    site = np.repeat(np.arange(SITES), n)
    shared = rng.uniform(0, 0.8, SITES)[site, None] * rng.standard_normal((len(site), 1))
    values = (rng.standard_normal((len(site), p)) + shared) * rng.uniform(0.5, 1.5, (SITES, p))[site]
    values += rng.normal(0, 0.3, (SITES, p))[site]
    logits = np.sum(values * patterns(rng, p, SITES, 1.3, f)[site], axis=1) - 0.7
    return from_one_model(rng, values, site, logits)


def with_case_mixes_and_units(rng: Random) -> Study:
    study = with_case_mixes(rng)
    study.values[study.site == 2, :3] *= 18
    return study


def with_case_mixes_and_gains(rng: Random) -> Study:
    study = with_case_mixes(rng)
    return replace(study, values=study.values * GAINS[study.site])


@cache
def _impact_model() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    table = impact()
    values = pd.get_dummies(table.drop(columns=["name", "type", "mort"]), drop_first=True)
    values = values[["age", *values.columns.drop("age")]].to_numpy(float)
    site = pd.factorize(table["name"])[0]
    design = np.hstack([values, np.eye(site.max() + 1)[site]])
    return values, site, design @ fit_logistic(design, table.mort.to_numpy(float)).coefficients


def impact_case_mixes(rng: Random) -> Study:
    """IMPACT's real patients, with outcomes drawn from one logistic model and each study's intercept."""
    values, site, logits = _impact_model()
    return replace(from_one_model(rng, values[:, 1:], site, logits), covariates={"age": values[:, 0]})


def older_healthy_brains(rng: Random) -> Study:
    """ABIDE's real controls at the sites with 25 or more. The older ones are more often called patients."""
    table = abide().query("asd == 0")
    table = table[table.groupby("site").site.transform("size") >= 25]
    age = table.groupby("site").age.transform(lambda age: (age - age.median()) / age.std()).to_numpy()
    study = from_one_model(rng, table.iloc[:, 5:].to_numpy(float), pd.factorize(table.site)[0], 1.2 * age)
    if pd.crosstab(study.site, study.label).to_numpy().min() < 5:
        return older_healthy_brains(rng)
    return replace(
        study, covariates={"age": table.age.to_numpy(), "sex": 1.0 * (table.sex == "M").to_numpy()}
    )


def _bent(age: np.ndarray) -> np.ndarray:
    return age + 0.4 * age**2


def with_an_effect() -> dict[str, Design]:
    designs: dict[str, Design] = {
        "No confound": brains,
        "Patients older by −1 to 1.2 SD, by site": partial(brains, gaps=GAPS),
        "The same, with 15 a class": partial(brains, gaps=GAPS, n=15, d=2),
        "The same, and ageing speeds up": partial(brains, gaps=GAPS, ageing=_bent),
        "The same, and each site has its own slopes": partial(brains, gaps=GAPS, site_slopes=0.2),
        "Up to 50 points more men among patients": partial(brains, more_men=0.5),
        "Gains of 0.7 to 1.4, by site": with_gains,
        "The same, with 300 a class and 10 features": partial(with_gains, n=300, p=10),
        "Gains of 0.7 to 1.4, by site and feature": partial(with_gains, by_feature=True),
        "Half of one site's features × 1000": with_units,
        "Half of one site's features × 2.54": partial(with_units, factor=2.54),
        "Simulated case mixes, one logistic model": with_case_mixes,
        "Case mixes, and three of one site's features × 18": with_case_mixes_and_units,
        "Case mixes and gains": with_case_mixes_and_gains,
    }
    for n, p in (200, 50), (100, 25), (40, 10), (80, 60), (80, 120):
        designs[f"Case mixes, with {n} patients a site and {p} features"] = partial(with_case_mixes, n=n, p=p)
    if impact() is not None:
        designs["IMPACT's case mixes, one logistic model"] = impact_case_mixes
    return designs


def with_no_effect() -> dict[str, Design]:
    designs: dict[str, Design] = {
        "Patients 1 SD older": partial(brains, d=0, gaps=1),
        "Patients 1 SD older, and ageing speeds up": partial(brains, d=0, gaps=1, ageing=_bent),
    }
    if abide() is not None:
        designs["ABIDE's controls, the older called patients"] = older_healthy_brains
    return designs


def confounds_table(replicates: int) -> Iterator[Sequence[object]]:
    yield "Design", "Mean f", 'Says "differ"', "Interval holds 1", "Some feature differs"
    for seed, (name, design) in enumerate((with_an_effect() | with_no_effect()).items()):
        rng, rows = np.random.default_rng(seed), []
        for _ in range(replicates):
            found = design(rng).measured()
            f, differs = found.pattern.f, any(feature.p_differs <= 0.05 for feature in found.features)
            rows.append((f.value, found.pattern.differs, f.high == 1, differs))
        mean_f, *shares = pd.DataFrame(rows, dtype=float).mean()
        yield name, "" if name in with_no_effect() else f"{mean_f:.2f}", *(f"{x:.1%}" for x in shares)


def power_table(replicates: int) -> Iterator[Sequence[object]]:
    """With 6 sites and 40 features. The effect size is the pattern's length over the noise's SD of 0.7."""
    yield "Subjects a class", "Effect size", "True f", "Mean f", "Interval holds it", 'Says "differ"'
    for seed, (d, (n, f)) in enumerate(product((1.2, 2.1), ((60, 0.8), (20, 0.6), (60, 0.6), (150, 0.8)))):
        rng = np.random.default_rng(seed)
        found = [
            brains(rng, d=d, f=f, n=n, ageing=np.zeros_like).measured().pattern for _ in range(replicates)
        ]
        rows = [(each.f.value, each.f.low <= f <= each.f.high, each.differs) for each in found]
        mean_f, covered, power = np.nanmean(rows, axis=0)
        yield n, f"{d / 0.7:.1f}", f, f"{mean_f:.2f}", f"{covered:.0%}", f"{power:.0%}"


def adjusted_auc_table(replicates: int) -> Iterator[Sequence[object]]:
    yield "Design", "AUC", "Covariates alone", "Adjusted", "Its interval holds 0.5", "Some feature is shared"
    for seed, (name, design) in enumerate(with_no_effect().items()):
        rng, rows = np.random.default_rng(seed), []
        for _ in range(replicates):
            found = design(rng).analysed(folds=2, repeats=1, jobs=1)
            aucs = found.new_site_auc, found.covariates_auc, found.adjusted_auc
            is_shared = any(feature.verdict == "shared" for feature in found.features)
            rows.append((*(auc.value for auc in aucs), aucs[2].low <= 0.5 <= aucs[2].high, is_shared))
        means = np.mean(rows, axis=0)
        yield name, *(f"{auc:.3f}" for auc in means[:3]), *(f"{share:.1%}" for share in means[3:])
