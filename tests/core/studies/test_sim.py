import numpy as np
import pytest
from sklearn.svm import SVC

from mlhet import run_study
from mlhet.core.studies.sim import Sim, draw, replicate
from mlhet.core.work import Work


def test_the_median_correlation_is_in_the_papers_range_for_any_jobs(tmp_path):
    one, three = (run_study("sim", replicates=140, jobs=jobs, out=tmp_path / str(jobs)) for jobs in (1, 3))
    assert 0.81 <= one.summary["correlation"].median <= 0.94
    assert (one.records(), one.summary) == (three.records(), three.summary)


@pytest.mark.parametrize("sim", [Sim(), Sim(cost=1), Sim(features=30, subsamples=3, per_class=40)])
def test_a_replicate_agrees_with_svc(sim):
    x, labels, _ = draw(sim, np.random.default_rng(1))
    cost = sim.cost or 1 / x.var(axis=0).sum()
    pooled, *parts = (
        SVC(kernel="linear", C=cost, tol=1e-6).fit(x[rows], labels[rows]).coef_[0]
        for rows in [slice(None), *np.split(np.arange(len(x)), sim.subsamples)]
    )
    [row] = replicate(sim, np.random.default_rng(1), Work())
    assert row["cost"] == pytest.approx(cost)
    assert row["correlation"] == pytest.approx(np.corrcoef(pooled, np.mean(parts, axis=0))[0, 1], abs=1e-3)


def test_the_data_have_the_papers_moments():
    sim = Sim(subsamples=1000, per_class=5, min_share=0.1)
    x, labels, discriminative = draw(sim, np.random.default_rng(0))
    patients, controls = x[labels > 0], x[labels < 0]
    assert discriminative == 20
    assert controls.var() == pytest.approx(2 * 0.75**2 + 0.25**2 + 0.05**2, rel=0.04)
    assert patients[:, :20].mean() == pytest.approx(0.8 * np.sqrt(2 / np.pi), abs=0.02)
    assert patients[:, 0].mean() < 0.15 < 1.5 < patients[:, 19].mean()
    assert (patients[:, 20:].mean(), controls.mean()) == pytest.approx((0, 0), abs=0.005)


def test_the_default_cost_makes_units_irrelevant():
    widths = ["effect_sd", "subsample_noise", "subsample_noise_sd", "feature_noise", "feature_noise_sd"]
    larger = Sim(**{name: 16 * getattr(Sim(), name) for name in widths})
    rows = [replicate(sim, np.random.default_rng(2), Work())[0] for sim in (Sim(), larger)]
    assert rows[0]["correlation"] == pytest.approx(rows[1]["correlation"])
