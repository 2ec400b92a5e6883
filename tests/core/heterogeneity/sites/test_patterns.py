from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import block_diag, null_space
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit
from scipy.stats import chi2
from threadpoolctl import threadpool_limits

from mlhet import site_heterogeneity
from mlhet.core.heterogeneity.sites.patterns import measurement, mixed_model
from mlhet.views import report_of
from validation.heterogeneity import confounds, planted
from validation.heterogeneity.cohorts import tasks
from validation.heterogeneity.studies import Study, from_one_model, patterns, plain_study


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


def measured(table, **options):
    covariates = {name: column.to_numpy() for name, column in table.filter(like="z").items()}
    study = Study(
        table.filter(like="x").to_numpy(), table.label.to_numpy(), table.site.to_numpy(), covariates
    )
    return study.measured(**options)


def dense_model(table, shared_power, own_power):
    """The model as docs/methods/heterogeneity.md states it, with the covariance of all labels in full."""
    blocks, labels = [], []
    for _, site in table.groupby("site"):
        free = null_space(np.column_stack([np.ones(len(site)), site.filter(like="z")]).T).T
        blocks.append(free @ site.filter(like="x").to_numpy())
        labels.append((label := free @ site.label.to_numpy()) / np.sqrt(np.mean(label**2)))
    sds = np.sqrt(np.mean(np.vstack(blocks) ** 2, axis=0))
    z = np.vstack([each / sds * np.sqrt(len(each) / np.sum((each / sds) ** 2)) for each in blocks])
    n, t = len(z), np.concatenate(labels)
    squares, axes = np.linalg.eigh(z.T @ z)
    stretched = (z @ axes * (squares + 1) ** (-power / 2) for power in (shared_power, own_power))
    shared, own = (each @ each.T * n / np.sum(each**2) for each in stretched)
    same_site = block_diag(*(np.ones((len(each),) * 2) for each in blocks))
    within_classes = np.eye(n) - block_diag(*(np.outer(each, each) / len(each) for each in labels))

    def fit(share):
        """The least deviance where the shared weights have this share of the variance, and their parts."""
        parts = share * shared, (1 - share) * own * same_site
        values, vectors = np.linalg.eigh(sum(parts))

        def deviance(log_variance):
            spread = 1 + np.exp(log_variance) * values
            return np.log(spread).sum() + n * np.log(np.sum((t @ vectors) ** 2 / spread))

        best = minimize_scalar(deviance, bounds=(-10, 6.9))
        return best.fun, [np.exp(best.x) * part for part in parts]

    def f_of(share):
        parts = fit(share)[1]
        inverse = np.linalg.inv(np.eye(n) + sum(parts))
        means = [part @ inverse @ t / np.sqrt(t @ inverse @ t / n) for part in parts]
        of_shared, of_own = (
            mean @ within_classes @ mean + np.trace(within_classes @ (part - part @ inverse @ part))
            for mean, part in zip(means, parts, strict=True)
        )
        return of_shared / (of_shared + of_own)

    return lambda share: fit(share)[0], f_of


@pytest.mark.parametrize("covariates", [0, 1])
@pytest.mark.parametrize(("p", "d"), [(6, 2), (40, 3), (150, 5)], ids=["tall", "square", "wide"])
def test_f_its_interval_and_its_test_are_those_of_the_full_likelihood(
    consortium, monkeypatch, p, d, covariates
):
    monkeypatch.setattr(mixed_model, "MOST_STRENGTH", 1.0)
    table, rng = consortium(((8, 25), (22, 19), (15, 14), (20, 20)), p=p, d=d), np.random.default_rng(1)
    table.iloc[:, :p] += rng.normal(size=(len(table), 1))
    if covariates:
        table["z"] = 1.0 * (rng.normal(table.x0) > 0)
    found = measured(table).pattern
    shared = min(mixed_model.POWERS, key=lambda power: dense_model(table, power, power)[0](1))
    models = [dense_model(table, shared, power) for power in {shared, 0.5}]
    fits = [minimize_scalar(profile, bounds=(0, 1), options={"xatol": 1e-4}) for profile, _ in models]
    least, held = min(fit.fun for fit in fits), []
    for (profile, f_of), fit in zip(models, fits, strict=True):
        if fit.fun == least:
            assert found.f.value == pytest.approx(f_of(fit.x), abs=0.02)
        if fit.fun <= least + chi2.isf(0.05, 1):
            # The odds of the share are turned into those of f by the factor at its best value.
            shares = [x for x in expit(np.linspace(-8, 8, 161)) if profile(x) <= least + chi2.isf(0.05, 1)]
            held += list(expit(logit(shares) + logit(f_of(fit.x)) - logit(fit.x)))
    assert found.powers[0] == shared
    assert (found.f.low, found.f.high) == pytest.approx((min(held), max(held)), abs=0.04)
    gain = models[0][0](1) - least
    assert chi2.isf(min(2 * found.homogeneity_p, 1), 1) == pytest.approx(gain, rel=0.02, abs=0.05)


def test_a_dominant_factor_without_weight_does_not_raise_f():
    rng = np.random.default_rng(0)
    studies = (confounds.brains(rng, d=2.1, f=0.6, n=150, ageing=np.zeros_like) for _ in range(5))
    assert np.mean([study.measured().pattern.f.value for study in studies]) == pytest.approx(0.6, abs=0.07)


@pytest.mark.parametrize("f", [0.2, 0.6, 0.9])
def test_a_large_study_gives_the_cosine_of_its_patterns(consortium, f):
    assert measured(consortium(((1500, 1500),) * 6, p=60, f=f)).pattern.f.value == pytest.approx(f, abs=0.04)


def test_a_wide_table_that_separates_the_classes_is_not_sure_of_f():
    rng = np.random.default_rng(0)
    study = plain_study(rng, patterns(rng, 5000, 10, d=10, f=0.5), 50)
    study.values[:] += 0.5 * rng.normal(size=(1000, 1))
    assert study.measured().pattern.f.low < 0.5


def test_a_stronger_effect_at_some_sites_is_not_another_pattern():
    rng, site = np.random.default_rng(0), np.repeat(np.arange(6), 1500)
    x = rng.normal(size=(len(site), 20))
    found = from_one_model(rng, x, site, x[:, :10].sum(axis=1) * np.where(site % 2, 0.2, 0.6)).measured()
    assert found.pattern.f.high < 1 and found.pattern.homogeneity_p > 0.05


@pytest.mark.parametrize("strength", [0, -1])
def test_an_effect_that_is_absent_or_reversed_is_another_pattern(strength):
    rng, site = np.random.default_rng(0), np.repeat(np.arange(4), 1000)
    x = rng.normal(size=(len(site), 4))
    study = from_one_model(rng, x, site, x @ [1, 0.5, -0.5, 0] * np.where(site == 3, strength, 1))
    study.values[site == 3] *= 1.5
    assert study.measured().pattern.differs


def test_opposed_sites_share_nothing(consortium):
    table = consortium(((60, 60),) * 2, f=1)
    table["label"] = np.where(table.site == "s1", 1 - table.label, table.label)
    result = site_heterogeneity(table, "label", "site", repeats=1)
    assert result.f.value == 0 and result.f.high < 0.4 and result.kept.value < -0.7


@pytest.mark.parametrize(
    "name",
    [
        "Patients older by −1 to 1.2 SD, by site",
        "The same, and ageing speeds up",
        "The same, with 300 a class and 10 features",
        "Half of one site's features × 1000",
        "Case mixes and gains",
        "Case mixes, with 200 patients a site and 50 features",
    ],
)
def test_a_confound_is_not_taken_for_heterogeneity(name):
    rng = np.random.default_rng(0)
    found = [confounds.with_an_effect()[name](rng).measured().pattern for _ in range(10)]
    assert sum(each.differs for each in found) <= 2 and np.mean([each.f.value for each in found]) > 0.92


def test_without_the_covariates_an_age_gap_is_a_difference():
    study = confounds.brains(np.random.default_rng(0), gaps=2 * confounds.GAPS, n=300)
    assert replace(study, covariates={}).measured().pattern.differs and not study.measured().pattern.differs


def test_real_heterogeneity_survives_case_mix_and_gains():
    rng = np.random.default_rng(0)
    for design in confounds.with_case_mixes, lambda rng, f: confounds.with_gains(rng, f=f, d=2, n=200):
        found = [design(rng, f=0.6).measured().pattern for _ in range(5)]
        assert all(each.differs for each in found)
        assert np.mean([each.f.value for each in found]) == pytest.approx(0.6, abs=0.1)


@pytest.mark.parametrize("kind", ["fitted", "where features vary little"])
def test_one_model_on_real_brains_gives_an_f_near_1(reference_data, kind):
    draw, rng = planted.planting(tasks()["ABIDE, older half"], kind), np.random.default_rng(0)
    found = [draw(rng, 1).measured().pattern for _ in range(6)]
    # A mean of six has an error of 0.03. Comparing the sites' differences in means gives about 0.5 here.
    assert np.mean([each.f.value for each in found]) > 0.85 and sum(each.differs for each in found) <= 1


def test_harmonising_takes_each_features_gain_out_of_f(consortium):
    table = consortium(((200, 200),) * 4, f=1)
    changed = table.copy()
    changed.iloc[:, :12] *= np.random.default_rng(0).uniform(0.6, 1.7, (4, 12)).repeat(400, axis=0)
    clean, found = (measured(each, harmonise=True).pattern for each in (table, changed))
    assert vars(found.f) == pytest.approx(vars(clean.f))
    assert measured(changed).pattern.f.value < clean.f.value - 0.01
    assert site_heterogeneity(changed, "label", "site", harmonise=True).f.value == pytest.approx(
        clean.f.value
    )


@pytest.mark.parametrize("factor", [1000, 0.001])
def test_other_units_are_named_and_change_no_pattern(consortium, factor):
    table = consortium()
    changed = table.copy()
    changed.loc[table.site == "s1", ["x2", "x5"]] *= factor
    plain, found = (site_heterogeneity(each, "label", "site", repeats=1) for each in (table, changed))
    assert vars(found.f) == pytest.approx(vars(plain.f)) and not plain.cautions
    assert "At s1 the spread of x2, x5 is about 1,000 times" in found.cautions[0]


def test_a_category_that_is_rare_at_a_site_is_not_in_other_units(consortium):
    table = consortium(((300, 300),) * 3, p=4)
    table["x0"] = np.random.default_rng(0).random(len(table)) < np.where(table.site == "s1", 0.01, 0.5)
    assert not measured(table.astype({"x0": float})).other_scales


def test_a_table_too_large_for_f_is_sampled_and_says_so(consortium, monkeypatch):
    monkeypatch.setattr(measurement, "MOST_OPERATIONS", 6 * 200**3)
    found = measured(consortium(((20, 20), (80, 80), (80, 80)), p=400, d=6))
    assert 190 <= found.n_rows <= 200 and "drawn at random" in found.account.notes[0]


@pytest.mark.parametrize(
    ("f", "p", "words"),
    [
        ((0.7, 0.5, 0.9), 0.01, "The sites differ in pattern"),
        ((0.98, 0.97, 0.99), 1e-9, "nearly the same"),
        ((0.7, 0.5, 0.9), 0.3, "perhaps only in how strong"),
        ((0.8, 0.5, 1), 0.3, "No difference between the sites' patterns is evident"),
        ((np.nan, 0, 1), 0.01, "cannot tell"),
    ],
)
def test_the_verdict_follows_both_f_and_its_test(samples, f, p, words):
    result = site_heterogeneity(pd.read_csv(samples / "sites.csv"), repeats=1, folds=2)
    pattern = replace(result.measured.pattern, f=type(result.f)(*f), homogeneity_p=p)
    assert words in report_of(replace(result, measured=replace(result.measured, pattern=pattern))).verdict


@pytest.mark.slow
def test_the_documented_figures_for_a_planted_f(reference_data):
    rows = pd.DataFrame(list(planted.planted_table(100))[1:]).iloc[:, 2:].map(lambda x: float(x.strip("%")))
    alike, false_alarms, unlike, covered, _ = rows.to_numpy().T
    assert len(rows) == 16 and alike.min() >= 0.90 and false_alarms.max() <= 8
    assert np.abs(unlike - 0.6).max() <= 0.15 and covered.mean() >= 88


def test_a_long_table_in_single_precision_gives_the_test_of_double_precision(monkeypatch):
    """The features are nearly alike, and the signal lies where they differ, so rounding would tell."""
    rng, site = np.random.default_rng(0), np.repeat(np.arange(4), 10_000)
    own = rng.normal(size=(len(site), 10))
    x = rng.normal(size=(len(site), 1)) + 0.02 * own
    study = from_one_model(rng, x, site, own[:, 0] - own[:, 1] + 0.1 * own[:, 2] * (site == 0))
    double = study.measured().pattern
    monkeypatch.setattr("mlhet.core.heterogeneity.sites.intake.subjects._SINGLE_PRECISION_FROM", 0)
    single = study.measured().pattern
    assert single.homogeneity_p == pytest.approx(double.homogeneity_p, rel=0.01) and double.homogeneity_p < 1
    assert single.f.low == pytest.approx(double.f.low, abs=1e-4)
