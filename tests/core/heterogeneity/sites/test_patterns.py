from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from threadpoolctl import threadpool_limits

from mlhet import site_heterogeneity
from mlhet.core.heterogeneity.sites.adjustment import SiteRegression
from mlhet.core.heterogeneity.sites.patterns.agreement import agreement_of
from mlhet.core.heterogeneity.sites.patterns.case_mix import compare_site_weights
from mlhet.core.heterogeneity.sites.patterns.cells import SiteCells
from mlhet.core.heterogeneity.sites.patterns.comparison import compare_patterns
from mlhet.core.heterogeneity.sites.patterns.metric import Correlations
from mlhet.core.heterogeneity.sites.patterns.noise import products_of
from mlhet.core.heterogeneity.sites.patterns.products import contrasts
from mlhet.core.work import Work
from validation.heterogeneity import confounds, coverage


def cells_of(table):
    regressions = [
        SiteRegression.of(site.label.to_numpy() == 1, site.filter(like="z").to_numpy())
        for _, site in table.groupby("site")
    ]
    return SiteCells.of(table.filter(like="x").to_numpy(copy=True), regressions)


def products(table):
    cells = cells_of(table)
    correlations = Correlations.of(cells, Work())
    return products_of(
        cells, correlations, max(correlations.shrinkage, 0.05), np.zeros(len(cells.sizes)), Work()
    )


def by_the_formulas(table):
    """The formulas of docs/methods/heterogeneity.md as they stand, with every matrix in full."""
    x, site = table.filter(like="x").to_numpy(), pd.factorize(table.site)[0]
    (rows, p), in_site = x.shape, np.eye(site.max() + 1)[site]
    cell = 2 * site + table.label.to_numpy()
    terms = [table.label, np.ones(rows), *table.filter(like="z").to_numpy().T]
    design = np.hstack([in_site * np.asarray(term)[:, None] for term in terms])
    coefficients = np.linalg.pinv(design)
    hat, by_site = design @ coefficients, coefficients[: in_site.shape[1]]
    nu, a2, r = rows - design.shape[1], by_site.sum(0) ** 2, x - hat @ x
    sd = np.sqrt((r**2).sum(0) / nu)
    r, delta, v = r / sd, by_site @ x / sd, a2 @ in_site
    correlation, apart = r.T @ r / nu, ~np.eye(p, dtype=bool)
    e, fourth = (correlation[apart] ** 2).sum(), rows / nu**2 * ((r**2).T @ r**2)[apart].sum()
    shrinkage = np.clip((fourth - e) / (nu * e), max(0.05, p / (2 * (p + nu))), 1)
    metric, c = np.linalg.inv((1 - shrinkage) * correlation + shrinkage * np.eye(p)), (1 - shrinkage) / nu
    root = np.sqrt(1 - hat.diagonal())
    u = r / root[:, None]
    k = u @ metric @ u.T
    q = k.diagonal().copy()
    mean_q = (a2 * q) @ in_site / v
    m = 1 / (1 - c * mean_q)
    k += hat / np.outer(root, root) * (q[:, None] + q) / 2
    np.fill_diagonal(k, 0)
    different = 1 - (np.bincount(cell, a2**2) / np.bincount(cell, a2) ** 2)[cell]
    squares = np.outer(a2, a2) * k**2 / np.where(cell[:, None] == cell, different, 1)
    tau = np.outer(m, m) ** 2 * (in_site.T @ squares @ in_site)
    big_q = (a2 * (np.bincount(cell, a2 * q) / np.bincount(cell, a2))[cell] ** 2) @ in_site / v
    big_t = tau / np.outer(v, v) @ in_site.mean(0)
    floor = v * (m * mean_q + c * big_t / m + 2 * shrinkage * m**2 * big_q / (p * nu))
    z = m[site, None] * (u @ metric @ delta.T)
    spread = np.einsum("ik,i,ij,il->kjl", in_site, a2, z, z)
    y, lengths = delta @ metric, np.sum(r @ metric * r, axis=1)
    each_product = (1 - shrinkage) * np.einsum("ij,ik->ijk", r @ y.T, r @ y.T)
    each_product += shrinkage * np.einsum("ia,ja,ka->ijk", r**2, y, y)
    each_product -= np.multiply.outer(lengths / lengths.sum(), each_product.sum(0))
    return delta @ metric @ delta.T, floor, tau, spread, each_product / nu


@pytest.mark.parametrize("covariates", [0, 2])
@pytest.mark.parametrize("p", [4, 30, 300], ids=["tall", "square", "wide"])
def test_fast_sums_equal_the_formulas(consortium, monkeypatch, p, covariates):
    monkeypatch.setattr("mlhet.core.heterogeneity.sites.patterns.noise.BLOCK_CELLS", 1)
    table, rng = consortium(((3, 25), (12, 9), (15, 14)), p=p), np.random.default_rng(1)
    table.iloc[:, :p] += rng.normal(size=(len(table), 1))
    for j in range(covariates):
        table[f"z{j}"] = rng.normal(table.label + table.x0)
    found = products(table)
    *formulas, influences = by_the_formulas(table)
    for ours, expected in zip((found.raw, found.floor, found.tau, found.spread), formulas, strict=True):
        np.testing.assert_allclose(ours, expected, rtol=1e-6, atol=1e-7)
    f, in_a_known_metric = np.array([0.4]), replace(found, metric_error=None)
    for site in None, 0, 2:
        of_pairs, of_sites = contrasts(found.weights, site)
        expected = np.sum(np.tensordot(influences, of_pairs - f * of_sites) ** 2)
        assert found.variances(f, site) - in_a_known_metric.variances(f, site) == pytest.approx(
            expected, 1e-5
        )


def test_the_heart_table(reference_data):
    heart = pd.read_csv(reference_data / "sites/heart_4sites.csv")
    heart["restecg"] = heart.restecg.clip(upper=1)
    features = ["age", "sex", "trestbps", "thalach", "exang", "oldpeak", "restecg"]
    coded = heart[features].assign(**{f"cp{k}": heart.cp == k for k in (2, 3, 4)})
    result = site_heterogeneity(coded, heart.disease, heart.site, covariates="none", repeats=1)
    found = result.measured.comparison.ways["means"]
    assert result.n_complete == 851
    assert (found.between, found.within, found.f.value) == pytest.approx((2.6901, 3.1977, 0.8413), abs=5e-5)
    assert found.strengths == pytest.approx([3.4177, 4.4068, 1.4227, 0.9141], abs=5e-5)
    # The interval also allows for the error in the metric, which [0.76, 0.93] does not.
    assert 0.745 < found.f.low < 0.76 and 0.93 < found.f.high < 0.94


@pytest.mark.slow
@pytest.mark.parametrize(("f", "n", "p"), [(0, 10, 8), (0.5, 25, 60), (1, 10, 40)])
def test_interval_and_test_hold_their_level(consortium, f, n, p):
    with threadpool_limits(1):
        found = [agreement_of(products(consortium(((n, n),) * 3, p, 3, f, seed))) for seed in range(400)]
    assert np.mean([a.f.low <= f <= a.f.high for a in found]) >= 0.92
    assert np.mean([a.between for a in found]) / np.mean([a.within for a in found]) == pytest.approx(
        f, abs=0.03
    )
    rejected = np.mean([a.homogeneity_p < 0.05 for a in found])
    assert rejected <= 0.075 if f == 1 else rejected > 0.9


def test_a_stronger_site_lowers_f_but_not_the_angle(consortium):
    table, noise = (consortium(((2000, 2000),) * 2, p=5, d=d, f=1) for d in (1, 0))
    second = table.site == "s1"
    table.loc[second, "x0":"x4"] += (table.filter(like="x") - noise.filter(like="x"))[second]
    found = agreement_of(products(table))
    assert found.f.value == pytest.approx(0.8, abs=0.04)
    assert found.mean_cosine > 0.99 and found.strengths == pytest.approx([1, 4], rel=0.15)


def test_opposed_sites_have_a_negative_f(consortium):
    table = consortium(((60, 60),) * 2, f=1)
    table["label"] = np.where(table.site == "s1", 1 - table.label, table.label)
    result = site_heterogeneity(table, "label", "site", repeats=1)
    assert result.f.low == -1 and result.f.high < -0.7 and result.new_site_auc.high < 0.3


@pytest.mark.parametrize(
    "name",
    [
        "Patients older by −1 to 1.2 SD, by site",
        "The same, and ageing speeds up",
        "The same, with 300 a class and 10 features",
        "Half of one site's features × 1000",
        "Simulated case mixes, one logistic model",
    ],
)
def test_a_confound_is_not_taken_for_heterogeneity(name):
    rng = np.random.default_rng(0)
    with threadpool_limits(1):
        studies = [confounds.with_an_effect()[name](rng) for _ in range(10)]
        plain, adjusted = ([s.compared(adjusted=on).agreement for s in studies] for on in (False, True))
    assert sum(found.homogeneity_p < 0.05 for found in plain) >= 6
    assert sum(found.homogeneity_p < 0.05 for found in adjusted) <= 2
    assert np.mean([found.f.value for found in adjusted]) > 0.95


def test_the_units_that_case_mix_blurs_leave_no_difference_in_weights():
    rng, site = np.random.default_rng(0), np.repeat(np.arange(3), 2000)
    x, at_site = rng.normal(size=(len(site), 4)), site == 2
    x[at_site, 0] *= 2  # a wider mix of patients
    study = confounds.from_one_model(rng, x, site, x @ [1, 0.5, -0.5, 0])
    study.values[at_site, 0] *= 18
    found = study.compared()
    assert found.units[2, 0] > 25 and found.agreement.homogeneity_p > 0.01
    study.values[at_site, 1:] *= -1
    assert study.compared().agreement.homogeneity_p < 1e-6


def test_gains_on_top_of_case_mix_are_no_difference_in_pattern():
    rng = np.random.default_rng(0)
    found = [confounds.with_case_mixes_and_gains(rng).compared().agreement for _ in range(10)]
    assert np.median([each.homogeneity_p for each in found]) > 0.1
    assert np.mean([each.f.value for each in found]) > 0.98


@pytest.mark.parametrize("strength", [0, -1])
def test_a_gain_does_not_explain_an_effect_that_is_absent_or_reversed(strength):
    rng, site = np.random.default_rng(0), np.repeat(np.arange(4), 1000)
    x = rng.normal(size=(len(site), 4))
    study = confounds.from_one_model(rng, x, site, x @ [1, 0.5, -0.5, 0] * np.where(site == 3, strength, 1))
    study.values[site == 3] *= 1.5
    assert study.compared().agreement.homogeneity_p < 1e-6


@pytest.mark.parametrize(("n", "p"), [(120, 40), (80, 60)])
def test_case_mix_at_small_sites_is_no_difference_in_weights(n, p):
    rng = np.random.default_rng(0)
    with threadpool_limits(1):
        found = [confounds.with_case_mixes(rng, n=n, p=p).compared() for _ in range(20)]
    by_weights = [each.ways["weights"].homogeneity_p for each in found if "weights" in each.ways]
    assert len(by_weights) >= 8 and np.median(by_weights) > 0.2
    assert sum(each.agreement.homogeneity_p < 0.05 for each in found) <= 3


def test_case_mix_that_cannot_be_allowed_for_is_named():
    study = confounds.with_case_mixes(np.random.default_rng(0), f=0, n=100, p=130)
    result = site_heterogeneity(study.values, study.label, study.site, folds=2, repeats=1, model="lda")
    assert "another mix of patients" in " ".join(result.cautions)


def test_real_heterogeneity_survives_case_mix_and_gains():
    rng = np.random.default_rng(0)
    for design in confounds.with_case_mixes, lambda rng, f: confounds.with_gains(rng, f=f, d=2):
        found = [design(rng, f=0.6).compared().agreement for _ in range(5)]
        assert all(each.homogeneity_p < 0.001 for each in found)
        assert np.mean([each.f.value for each in found]) == pytest.approx(0.6, abs=0.08)


def test_a_site_that_is_only_noisier_has_the_same_pattern(consortium):
    table = consortium(((400, 400),) * 3, p=6, f=1)
    noisy = table.site == "s1"
    table.loc[noisy, "x0":"x5"] += np.random.default_rng(1).normal(0, 1.5, (800, 6))
    found = compare_patterns(cells_of(table), Work())
    assert found.ways["scaled means"].homogeneity_p < 1e-6 and found.agreement.homogeneity_p > 0.05


def test_the_test_of_weights_is_the_likelihood_ratio_test_in_large_samples():
    from scipy.stats import chi2
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import log_loss

    rng, site = np.random.default_rng(0), np.repeat(np.arange(3), 4000)
    x = rng.normal(size=(len(site), 3)) * np.array([0.6, 1, 1.5])[site, None]
    label = 1 * (rng.random(len(site)) < expit(x @ [1, -0.5, 0] + 0.15 * x[:, 2] * (site == 1) - 0.3 * site))
    in_site = np.eye(3)[site]

    def deviance(design):
        fitted = LogisticRegression(C=1e9, fit_intercept=False, tol=1e-9).fit(design, label)
        return 2 * log_loss(label, fitted.predict_proba(design), normalize=False)

    apart = np.hstack([in_site, *(x * in_site[:, [k]] for k in range(3))])
    expected = deviance(np.hstack([in_site, x])) - deviance(apart)
    table = pd.DataFrame(x).add_prefix("x").assign(site=site, label=label).sort_values(["site", "label"])
    agreement, q = compare_site_weights(cells_of(table), np.zeros((3, 3), bool), Work())
    assert chi2.isf(agreement.homogeneity_p, 6) == pytest.approx(expected, rel=0.03) and q.argmax() == 2


def test_weights_give_the_f_of_means_where_covariances_are_equal(consortium):
    cells = cells_of(consortium(((1500, 1500),) * 3, p=6, d=3, f=0.5))
    agreement, _ = compare_site_weights(cells, np.zeros((3, 6), bool), Work())
    assert agreement.f.value == pytest.approx(0.5, abs=0.04)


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
    assert (compare_patterns(cells_of(table.astype({"x0": float})), Work()).units == 1).all()


@pytest.mark.slow
def test_the_documented_coverage_and_size():
    with threadpool_limits(1):
        rows = [row for row in list(coverage.f_table(200))[1:] if row[2]]
    assert len(rows) >= 18
    assert all(float(row[2].strip("%")) >= 92 and float(row[5].strip("%")) <= 7.5 for row in rows)
