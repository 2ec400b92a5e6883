import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

from mlhet import site_heterogeneity
from mlhet.core.heterogeneity.sites.agreement import agreement_of
from mlhet.core.heterogeneity.sites.patterns import Cells, products_of
from mlhet.core.work import Work


def products(table):
    sizes = np.bincount(2 * pd.factorize(table.site)[0] + table.label).reshape(-1, 2)
    return products_of(Cells.of(table.filter(like="x").to_numpy(copy=True), sizes), Work())


def by_the_formulas(table):
    """The formulas of docs/methods/heterogeneity.md as they stand, with every matrix in full."""
    x, site = table.filter(like="x"), pd.factorize(table.site)[0]
    cell = 2 * site + table.label.to_numpy()
    means, n = x.groupby(cell).mean().to_numpy(), np.bincount(cell)[cell]
    (rows, p), in_site = x.shape, np.eye(site.max() + 1)[site]
    nu, a = rows - len(means), 1 / n**2
    r = x.to_numpy() - means[cell]
    sd = np.sqrt((r**2).sum(0) / nu)
    r, delta, v = r / sd, (means[1::2] - means[::2]) / sd, a @ in_site
    correlation, apart = r.T @ r / nu, ~np.eye(p, dtype=bool)
    e, fourth = (correlation[apart] ** 2).sum(), rows / nu**2 * ((r**2).T @ r**2)[apart].sum()
    shrinkage = np.clip((fourth - e) / (nu * e), max(0.05, p / (2 * (p + nu))), 1)
    metric, c = np.linalg.inv((1 - shrinkage) * correlation + shrinkage * np.eye(p)), (1 - shrinkage) / nu
    u = r * np.sqrt(n / (n - 1))[:, None]
    k = u @ metric @ u.T
    q = k.diagonal().copy()
    m = 1 / (1 - c * (a * q) @ in_site / v)
    t = m * ((a * q) @ in_site) / v
    k = np.where(cell[:, None] == cell, (k + (q[:, None] + q) / (2 * (n - 1))) * np.sqrt(n / (n - 1)), k)
    np.fill_diagonal(k, 0)
    tau = np.outer(m, m) ** 2 * (in_site.T @ (np.outer(a, a) * k**2) @ in_site)
    t_squared = m**2 * ((a * (np.bincount(cell, q)[cell] / n) ** 2) @ in_site) / v
    floor = v * (t + c * (tau / np.outer(v, v) @ in_site.mean(0)) / m + 2 * shrinkage * t_squared / (p * nu))
    z = m[site, None] * (u @ metric @ delta.T)
    spread = np.einsum("ik,i,ij,il->kjl", in_site, a, z, z)
    return delta @ metric @ delta.T, floor, tau, spread, delta @ metric


@pytest.mark.parametrize("p", [4, 30, 300], ids=["tall", "square", "wide"])
def test_fast_sums_equal_the_formulas(consortium, p):
    table = consortium(((3, 25), (12, 9), (20, 14)), p=p)
    table.iloc[:, :p] += np.random.default_rng(1).normal(size=(len(table), 1))
    found = products(table)
    fast = (found.raw, found.floor, found.tau, found.spread, found.metric.directions)
    for ours, expected in zip(fast, by_the_formulas(table), strict=True):
        np.testing.assert_allclose(ours, expected, rtol=1e-6, atol=1e-7)


def test_the_heart_table(reference_data):
    heart = pd.read_csv(reference_data / "sites/heart_4sites.csv")
    heart["restecg"] = heart.restecg.clip(upper=1)
    features = ["age", "sex", "trestbps", "thalach", "exang", "oldpeak", "cp", "restecg"]
    result = site_heterogeneity(heart, "disease", "site", features=features, categorical=["cp"])
    found = result.agreement
    # The shrunken metric depends a little on which category of cp has no indicator.
    assert found.f.value == pytest.approx(0.8413, abs=0.005)

    coded = heart[features].drop(columns="cp").assign(**{f"cp{k}": heart.cp == k for k in (2, 3, 4)})
    result = site_heterogeneity(coded, heart.disease, heart.site)
    found = result.agreement
    assert result.n_complete == 851
    assert (found.between, found.within, found.f.value) == pytest.approx((2.6901, 3.1977, 0.8413), abs=5e-5)
    assert found.strengths == pytest.approx([3.4177, 4.4068, 1.4227, 0.9141], abs=5e-5)
    # The interval also allows for the error in the metric, which [0.76, 0.93] does not.
    assert 0.745 < found.f.low < 0.76 and 0.93 < found.f.high < 0.94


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


@pytest.mark.slow
def test_the_documented_coverage_and_size():
    command = [sys.executable, "-m", "validation.heterogeneity", "f"]
    printed = subprocess.run(
        command, cwd=Path(__file__).parents[3], capture_output=True, text=True, check=True
    )
    rows = [line.split("|") for line in printed.stdout.splitlines() if "%" in line]
    assert len(rows) == 18
    assert all(float(row[3].strip(" %")) >= 92 and float(row[5].strip(" %")) <= 7.5 for row in rows)
