import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlhet import InputError, plan_study, predict_accuracy, site_heterogeneity
from mlhet.core.heterogeneity.model.pilot import LearningPoint, Pilot
from mlhet.core.heterogeneity.options import LEAST_PLANNED
from mlhet.core.result import Estimate
from mlhet.core.stats.scales import auc_of_d
from mlhet.views import report_of
from validation.heterogeneity import planner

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


def pilot_on(effect, crowding=0.0):
    points = [LearningPoint(k, n, auc_of_d(effect(k * n))) for k in (1, 2, 4) for n in (10, 20, 40)]
    last = points[-1].auc
    return Pilot(tuple(points), Estimate(last, last - 0.03, last + 0.03), Estimate(1, 0.8, 1), crowding)


def test_a_plan_continues_the_pilots_curve():
    def effect(size):
        return 2 - 3 * size**-0.25

    pilot = pilot_on(effect)
    assert vars(plan_study(pilot, sites=4).planned.auc) == pytest.approx(vars(pilot.auc))
    larger = plan_study(pilot, sites=16, per_class=80).planned.auc
    assert larger.value == pytest.approx(auc_of_d(effect(16 * 80)))
    assert larger.high - larger.low > 0.06
    plan = plan_study(pilot, target=0.75)  # d = 1.349, which 451 subjects a class give
    assert (plan.sites, plan.per_class_needed[4].value) == (12, 113)
    assert "are a guess" in plan_study(pilot, sites=100).cautions[0] and not plan.cautions


def test_a_falling_curve_is_taken_as_level():
    pilot = pilot_on(lambda size: 1 + size**-0.25)
    assert plan_study(pilot, sites=50).planned.auc.value == pytest.approx(pilot.auc.value)
    assert plan_study(pilot, target=0.8).sites is None


def test_a_learning_curve_is_what_models_of_those_sizes_reach(consortium):
    table = consortium(((80, 80),) * 6, p=60, d=2, f=1)
    result = site_heterogeneity(table, "label", "site")
    for point in result.pilot.learning_curve:
        sizes = {"n_features": 60, "per_class": point.per_class, "subtypes": point.sites}
        expected = auc_of_d(predict_accuracy(d=2, f=1, **sizes).finite.d_test)
        assert point.auc == pytest.approx(expected, abs=0.04)
    assert result.pilot.learning_curve[-1] == LearningPoint(5, 80, pytest.approx(result.new_site_auc.value))


@pytest.mark.parametrize(("f", "least", "most"), [(0.5, 0.03, 0.15), (1, 0, 0.01)])
def test_where_sites_differ_many_small_ones_beat_a_few_large_ones(consortium, f, least, most):
    pilot = site_heterogeneity(consortium(((60, 60),) * 5, p=30, f=f), "label", "site")
    few, many = (plan_study(pilot, sites=k, per_class=800 // k).planned.auc.value for k in (2, 40))
    assert least <= many - few + 1e-12 <= most


def test_a_plan_passes_on_what_is_wrong_with_its_pilot(consortium):
    table = consortium(((80, 80),) * 5, d=1, f=0.8)
    aged = table.assign(age=np.random.default_rng(1).normal(2 * table.label))
    assert "is partly due to age" in plan_study(site_heterogeneity(aged, "label", "site")).cautions[-1]
    weak = plan_study(site_heterogeneity(consortium(d=0), "label", "site"), target=0.7)
    assert weak.sites is None and "as a floor" in weak.cautions[0]


def test_assumed_values_do_not_go_with_a_pilot():
    with pytest.raises(InputError, match="does not go with a pilot"):
        plan_study(pilot_on(math.log), f=0.5)


@pytest.mark.slow
def test_plans_come_true_where_half_of_the_pattern_is_shared():
    rows = [row for row in planner.simulated_pilots_table(100) if row[0] == 0.5]
    assert len(rows) == 5 and all(abs(float(row[6])) <= 3 for row in rows)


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
