import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlhet import InputError, plan_study, predict_accuracy, site_heterogeneity
from mlhet.core.heterogeneity.options import LEAST_PLANNED
from mlhet.core.stats.scales import accuracy_of_d
from mlhet.views import report_of
from validation.heterogeneity.studies import plain_study, square_root

STUDY = {"d": 2, "f": 0.5, "n_features": 100, "per_class": 50}


def test_known_values():
    finite = predict_accuracy(**STUDY, subtypes=4).finite
    assert (finite.d_train, finite.d_test) == pytest.approx((1.3363, 1.0690), abs=5e-5)
    assert [plan_study(**STUDY, target=target).sites for target in (0.7, 0.75, 0.8)] == [4, 31, None]
    assert plan_study(**STUDY).ceiling.value == pytest.approx(0.7602, abs=5e-5)


@settings(derandomize=True)
@given(
    st.floats(0.5, 4), st.floats(0.05, 1), st.integers(1, 5000), st.integers(2, 500), st.floats(0.05, 0.95)
)
def test_needs_are_the_least_that_reach_the_target(d, f, p, n, share):
    def accuracy(sites, per_class):
        return predict_accuracy(
            d=d, f=f, subtypes=sites, n_features=p, per_class=per_class
        ).finite.accuracy_test

    study = {"d": d, "f": f, "n_features": p, "per_class": n}
    target = 0.5 + share * (plan_study(**study).ceiling.value - 0.5)
    plan = plan_study(**study, target=target)
    assert accuracy(plan.sites, n) >= target - 1e-9
    assert plan.sites == 1 or accuracy(plan.sites - 1, n) < target
    for sites, need in plan.per_class_needed.items():
        if math.isinf(need.value):
            assert accuracy(sites, 1e9) < target
        else:
            assert need.value >= LEAST_PLANNED and accuracy(sites, need.value) >= target - 1e-9
            assert need.value == LEAST_PLANNED or accuracy(sites, need.value - 1) < target


@pytest.mark.parametrize("f", [0, -0.5])
def test_nothing_shared_is_out_of_reach(f):
    plan = plan_study(**{**STUDY, "f": f}, target=0.55)
    assert plan.sites is None and plan.ceiling.value == 0.5


def test_limits_of_f_are_carried_through():
    plan = plan_study(**STUDY, f_low=0.3, f_high=0.8, target=0.72)
    low, high = (plan_study(**{**STUDY, "f": f}, target=0.72) for f in (0.3, 0.8))
    assert (plan.ceiling.low, plan.ceiling.high) == (low.ceiling.value, high.ceiling.value)
    assert (plan.sites_needed.low, plan.sites_needed.high, low.sites) == (high.sites, math.inf, None)
    only_limits = plan_study(**{**STUDY, "f": None}, f_low=0.3, f_high=0.8, target=0.72, sites=3)
    assert math.isnan(only_limits.ceiling.value) and only_limits.ceiling.high == plan.ceiling.high
    assert "72% at a new site may or may not be within reach" in report_of(only_limits).verdict


def test_out_of_reach_needs_the_upper_limit():
    def verdict(f_high):
        return report_of(plan_study(**STUDY, f_low=0.3, f_high=f_high, target=0.8)).verdict

    assert "is out of reach" in verdict(0.6) and "out of reach" not in verdict(0.9)


@pytest.mark.parametrize(("name", "value"), [("d", 3), ("d", 0.5), ("f", 0.9), ("f", 0.1)])
def test_a_value_moved_past_its_limits_widens_them(name, value):
    limits = {"f_low": 0.3, "f_high": 0.7, "d_low": 1.5, "d_high": 2.5}
    plan = plan_study(**{**STUDY, name: value}, **limits)
    assert value in (getattr(plan, name).low, getattr(plan, name).high) and "widened" in plan.cautions[0]
    assert plan.ceiling.low <= plan.ceiling.value <= plan.ceiling.high
    assert not plan_study(**STUDY, **limits).cautions


def test_a_pilot_gives_the_parameters_that_made_it(consortium):
    result = site_heterogeneity(consortium(((150, 150),) * 5, p=40, d=2, f=0.6), "label", "site", repeats=1)
    pilot = result.pilot
    assert (result.d, pilot.n_features, pilot.subtypes, pilot.per_class) == pytest.approx(
        (2, 40, 5, 150), rel=0.06
    )
    plan = plan_study(result, target=0.7)
    assert plan.ceiling.low < plan_study(**{**STUDY, "f": 0.6}).ceiling.value < plan.ceiling.high
    assert plan.grid == plan_study(**pilot.options, target=0.7).grid
    assumed = plan_study(result, f=0.9, per_class=20)
    assert (assumed.f.value, assumed.per_class, assumed.d.value) == (0.9, 20, pilot.d)
    assert math.isnan(assumed.ceiling.low)


def test_a_pilots_limits_are_for_the_population_of_sites(consortium):
    result = site_heterogeneity(consortium(((100, 100),) * 3, p=30), "label", "site", repeats=1)
    assert plan_study(result).f == result.agreement.f_population


def test_the_ceiling_allows_for_what_shrinkage_hides():
    """The classes differ in a direction in which the correlated features hardly vary."""
    rng, held = np.random.default_rng(0), []
    covariance = 0.9 + 0.1 * np.eye(60)
    pattern = 0.3 * np.repeat([1, -1, 0], [3, 3, 54])
    ceiling = accuracy_of_d(math.sqrt(pattern @ np.linalg.solve(covariance, pattern)))
    for _ in range(10):
        study = plain_study(rng, np.tile(pattern, (3, 1)), 40, square_root(covariance))
        pilot = site_heterogeneity(study.values, study.label, study.site, folds=2, repeats=1)
        held.append(plan_study(pilot).ceiling.high >= ceiling)
    assert sum(held) >= 9


def test_a_pilot_with_more_features_than_subjects_leaves_the_ceiling_open(consortium):
    plan = plan_study(
        site_heterogeneity(consortium(((20, 20),) * 3, p=150, d=3), "label", "site", repeats=1), target=0.99
    )
    assert plan.ceiling.high == 1 and "or more" in report_of(plan).verdict
    assert "out of reach" not in report_of(plan).verdict


@pytest.mark.parametrize("age_gap", [0, 2])
def test_a_plan_does_not_contradict_the_pilots_own_models(consortium, age_gap):
    table = consortium(((80, 80),) * 5, d=1, f=0.8)
    table["age"] = np.random.default_rng(1).normal(age_gap * table.label)
    result = site_heterogeneity(table, "label", "site", repeats=1)
    last = result.pilot.learning_curve[-1]
    plan = plan_study(result, target=last.accuracy - 1e-6)
    assert plan.sites <= last.sites and plan.ceiling.value >= last.accuracy
    assert last.forecast_accuracy == pytest.approx(last.accuracy, abs=0.035)
    assert any("owes part to age" in caution for caution in plan.cautions) == bool(age_gap)


def test_a_plan_says_where_the_pilots_own_models_missed_the_target(consortium):
    pilot = site_heterogeneity(consortium(((80, 80),) * 4, d=2, f=1), "label", "site", repeats=1).pilot
    first, *rest = pilot.learning_curve
    target = min(point.accuracy for point in rest) - 0.05

    def cautions(accuracy, **options):
        changed = replace(pilot, learning_curve=(replace(first, accuracy=accuracy), *rest))
        plan = plan_study(changed, target=target, **options)
        assert plan.sites == first.sites == 1
        return " ".join(plan.cautions)

    assert "reached only 60.0%. Plan for at least 2 sites." in cautions(0.6)
    assert not cautions(target + 0.01) and not cautions(0.6, per_class=500)


def test_a_pilot_without_signal_needs_an_assumed_d(consortium):
    result = site_heterogeneity(consortium(d=0), "label", "site", repeats=1)
    with pytest.raises(InputError, match="no evident difference"):
        plan_study(result, target=0.7)
    assert plan_study(result, d=2, f=0.5, target=0.6).sites == 1


@pytest.mark.parametrize(
    ("changes", "option"),
    [
        ({"target": 70}, "--target"),
        ({"target": 0.5}, "--target"),
        ({"f": None}, "--f"),
        ({"f_low": 0.7, "f_high": 0.6}, "--f-low"),
        ({"f_high": 0.7}, "--f-low"),
        ({"per_class": 0}, "--per-class"),
        ({"sites": 0}, "--sites"),
    ],
)
def test_bad_parameters_are_refused(changes, option):
    with pytest.raises(InputError) as error:
        plan_study(**{**STUDY, **changes})
    assert error.value.option == option
