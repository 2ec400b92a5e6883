import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from mlhet import InputError, fit_rule
from mlhet.core.data.assumptions.stop import Stop
from mlhet.core.treatment.rules.value import arm_values, fixed_values
from mlhet.core.treatment.trial.intake import make_trial


def two_trials(name="trial"):
    """The second has lower scores, and gave the drug to three in four. The drug does nothing."""
    rng = np.random.default_rng(0)
    second = np.arange(1600) >= 800
    arm = np.where(rng.random(1600) < np.where(second, 0.75, 0.5), "drug", "placebo")
    site = np.where(second, "B", "A")
    return pd.DataFrame({name: site, "arm": arm, "y": rng.normal(-3 * second), "flat": 0})


def made(table, markers="flat", **options):
    return make_trial(table, "arm", "y", markers=markers, **options)


def test_arms_are_compared_within_sites():
    table = two_trials()
    trial, stratified = made(table), table.groupby(["arm", "trial"]).y.mean().unstack().mean(axis=1)
    values = arm_values(trial)
    assert_allclose([each.value for each in values.everyone], stratified[list(trial.labels.arms)], atol=1e-3)
    assert values.arms_differ_p > 0.05 and arm_values(made(table, site="none")).arms_differ_p < 1e-6
    assert trial.learning_scores.residual.std() < 1.05  # the site's effect is no longer noise
    assert np.abs(trial.learning_scores.prognosis).max() < 0.05


def test_a_marker_that_predicts_the_arm_only_through_the_site_passes_the_check():
    table = two_trials()
    table["age"] = np.random.default_rng(1).normal(5.0 * (table.trial == "B"))
    assert made(table, "age").conduct.estimated is None
    assert made(table, "age", site="none").conduct.estimated is not None


@pytest.mark.parametrize(
    "name, is_site",
    [
        ("Centre", True),
        ("SITEID", True),
        ("study_no", True),
        ("schoolidk", True),
        ("hospital", False),
        ("tumour_site", False),
    ],
)
def test_a_column_is_the_site_only_if_plainly_named_so(name, is_site):
    assert (made(two_trials(name)).sites is not None) == is_site
    assert made(two_trials(name), site=name).sites.column == name


def test_a_site_without_an_arm_is_left_out_only_where_the_sites_allocated_differently():
    table = two_trials()
    table.loc[table.index[table.arm == "drug"][:3], "trial"] = "C"
    trial = made(table)
    assert len(trial) == 1597 and "Left out 3 patients in trial C" in trial.account.cautions[0]
    assert len(made(table[table.trial != "B"])) == 800


def test_patients_whose_site_is_missing_stay():
    table = two_trials()
    table.loc[:99, "trial"] = None
    assert sorted(made(table).sites.sizes) == [100, 700, 800]


def test_an_arm_that_is_constant_within_groups_stops(wards):
    table = wards()
    with pytest.raises(Stop, match='"ward" always share their arm') as caught:
        made(table, "age")
    assert caught.value.option == "--cluster"
    assert made(table, "age", cluster="none").clusters is None
    with pytest.raises(InputError, match="whole sites were randomised"):
        made(table, "age", cluster="none", site="ward")
    with pytest.raises(InputError, match="has 3 clusters"):
        made(wards(count=6), "age", cluster="ward")


def test_columns_that_only_restate_the_arm_are_no_clusters():
    table = two_trials()
    dose = np.where(table.arm == "drug", np.arange(1600) % 4 + 1, 0)
    assert made(table.assign(code=table.arm == "drug", dose=dose, kit=np.arange(1600))).clusters is None


def test_with_equal_clusters_the_interval_is_a_little_wider_than_the_t_test_of_their_means(wards):
    table = wards().assign(flat=0)
    trial, means = made(table, cluster="ward"), table.groupby(["arm", "ward"]).y.mean()
    found = trial.mean(trial.value_scores @ [1, -1])
    expected = stats.ttest_ind(*(means[arm] for arm in trial.labels.arms)).confidence_interval()
    assert found.value == pytest.approx(np.mean(expected))
    assert 1 < (found.high - found.low) / (expected.high - expected.low) < 1.2
    assert (found.high - found.value) / found.se == pytest.approx(stats.t.ppf(0.975, 22))
    assert arm_values(trial).arms_differ_p == pytest.approx(2 * stats.t.sf(abs(found.value) / found.se, 22))


def test_a_rule_s_gain_takes_t_on_the_clusters_too(wards):
    trial = made(wards(count=8), "age", cluster="ward")
    gain = fixed_values(trial, (trial.measured.values[:, 0] > 0) * 1).doubly_robust.gain
    assert (gain.high - gain.value) / gain.se == pytest.approx(stats.t.ppf(0.975, 6))


@pytest.mark.parametrize("count", [12, 44])
def test_a_cluster_s_outcomes_do_not_reach_its_own_prediction(wards, count):
    table = wards(count=count, size=10)
    moved = table.assign(y=table.y + 0.5 * (table.ward == "W0"))

    def residual(each):
        trial = made(each, ["age", "beds"], cluster="ward").as_given()
        return (trial.learning_scores.residual + trial.learning_scores.taken_off)[:10].mean()

    assert residual(moved) - residual(table) == pytest.approx(0.5, abs=0.02)


def test_a_rule_never_sees_the_cluster_that_it_is_judged_on(wards, held_out_advice):
    class Memory:
        """Advises arm 1 for any ward that it was trained on."""

        markers = ()

        def __init__(self, training):
            self.seen = training.measured.values[:, 0]

        def choose(self, markers):
            return np.isin(markers.values[:, 0], self.seen) * 1

    assert not held_out_advice(made(wards(), "beds", cluster="ward"), Memory).any()


def test_a_patient_may_be_the_cluster():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(60), 2)
    y = rng.normal(5 * rng.normal(size=60)[patient] + np.arange(120) % 2)
    table = pd.DataFrame({"patient": patient, "arm": ["untreated", "laser"] * 60, "y": y, "flat": 0})
    assert arm_values(made(table, cluster="patient")).arms_differ_p < 0.001


def at_sites(slopes, size=150):
    """At each site the drug's effect is its own slope times x. The marker `place` tells the sites apart."""
    rng = np.random.default_rng(0)
    site = np.repeat(np.arange(len(slopes)), size)
    x, drug = rng.normal(size=len(site)), rng.integers(2, size=len(site))
    return pd.DataFrame(
        {"site": site, "x": x, "drug": drug, "y": rng.normal(drug * np.array(slopes)[site] * x)}
    )


def test_a_rule_that_holds_everywhere_has_its_gain_at_held_out_sites():
    fit = fit_rule(at_sites([1.5] * 8), "drug", "y", markers="x")
    pooled, new, each = fit.at_sites.pooled, fit.at_sites.new_site, fit.at_sites.each
    assert 0 < new.low < pooled.low < 1.5 * stats.norm.pdf(0) < pooled.high < new.high
    assert pooled.value == pytest.approx(np.mean([one.gain.value for one in each]))
    assert sorted((one.site, one.patients) for one in each) == [(str(k), 150) for k in range(8)]


def test_a_rule_that_only_recognises_its_sites_has_no_gain_at_a_new_one():
    table = at_sites([0] * 10).assign(place=lambda t: [f"P{k}" for k in t.site])
    table["y"] += table.drug * np.where(table.site % 2, 1.5, -1.5)
    fit = fit_rule(table, "drug", "y", markers="place")
    assert fit.held_out.doubly_robust.gain.low > 0.4
    assert fit.at_sites.pooled.low < 0
    assert "No gain is shown for a new site" in " ".join(repr(fit).split())


def test_a_small_site_counts_but_its_own_gain_is_not_shown():
    table = at_sites([1.5] * 4)
    table.loc[:4, "site"] = 9
    assert {one.site for one in fit_rule(table, "drug", "y", markers="x").at_sites.each} == set("0123")
