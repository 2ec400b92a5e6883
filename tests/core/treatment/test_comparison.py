import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

from mlhet.core.data.encoding import encode
from mlhet.core.data.frames import as_table
from mlhet.core.errors import InputError
from mlhet.core.treatment.selection.method import Settings
from mlhet.core.treatment.selection.rivals import l1_owl, owl, risk_rfe, sas
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.work import Work


def awkward_trial(n=600):
    """Markers 0 and 1 (a category) set the rule. 2 is noise, 3 is constant, 4 repeats 2, and 5 is noise."""
    rng = np.random.default_rng(0)
    x, group, arm = rng.random((n, 3)), rng.choice(list("abc"), n), np.tile([1.0, -1.0], n // 2)
    frame = pd.DataFrame(dict(enumerate([x[:, 0], group, x[:, 1], np.ones(n), 2 * x[:, 1], x[:, 2]])))
    benefit = arm * (8 * x[:, 0] - 5.5 + 5 * (group == "b")) + rng.normal(size=n)
    return replace(Trial.simulated(encode(as_table(frame)), arm, benefit), chances=np.full((n, 2), 0.5))


@pytest.mark.parametrize(("design", "other"), [("actg175_1v2", 2), ("actg175_1v3", 3)])
def test_sas_gives_itrselects_answer(reference_data, design, other):
    expected = json.loads((reference_data / "trials/actg175_sas_expected.json").read_text())[design]
    data = pd.read_csv(reference_data / "trials/actg175.csv").query(f"arms in (1, {other})")
    names = expected["covariates"]
    trial = Trial.simulated(data[names], np.where(data.arms == 1, 1, -1), data.cd420.to_numpy(float))

    path = sas.advantage_path(trial, [], range(12), Work())
    assert [names[marker] for marker in path.order] == expected["order"]
    assert path.advantages == pytest.approx(expected["advantage_mean_step0_first"], rel=1e-9)
    selected = sas.Sas().select(trial, [], range(12), Settings(), Work()).selected
    assert len(selected) == expected["bic_size"]
    rule = np.zeros(13)
    rule[[0, *(marker + 1 for marker in selected)]] = sas.coefficients(trial, selected)
    assert rule == pytest.approx(expected["final_coef_intercept_first"], rel=1e-9)


@pytest.mark.parametrize("existing", [[], [5]])
def test_sas_advantages_are_those_of_refitting_from_scratch(existing):
    trial = awkward_trial()

    def difference(markers):
        slopes = sas.coefficients(trial, markers)
        return slopes[0] + trial.x(markers) @ slopes[1:]

    path = sas.advantage_path(trial, existing, range(5), Work())
    assert set(path.order[:2]) == {0, 1} and 3 not in path.order and not {2, 4} <= set(path.order)
    for step in range(1, len(path.order) + 1):
        old, new = (difference([*existing, *path.order[:size]]) for size in (step - 1, step))
        assert path.advantages[step] == pytest.approx(np.mean(np.abs(new) * ((old > 0) != (new > 0))))


def test_the_two_stopping_rules_of_sas():
    path = sas.Path((4, 2, 7, 1), np.array([0.1, 0.9, 0.004, 0.001, 0.003]), patients=800)
    assert (path.size_by_bic(), path.size_by_share()) == (1, 4)


@pytest.mark.parametrize("size", [2, 3, 6])
def test_the_change_point_is_where_the_risk_turns_up(size):
    sizes = np.arange(11)
    below = np.maximum(size - sizes, 0)
    assert risk_rfe.change_point(1 - 0.001 * sizes + 0.02 * below + 0.01 * below**2) == size


def test_l1_fit_reaches_the_optimum_of_the_primal_programme():
    rng = np.random.default_rng(0)
    x, cost, penalty = rng.random((80, 4)), rng.exponential(size=80), np.array([0, 1, 2, 50.0])
    y = np.sign(x @ [2, -3, 1, 1] - 0.5 + 0.5 * rng.normal(size=80))
    rows = y[:, None] * np.c_[x, np.ones(80)]
    primal = linprog(np.r_[penalty, 0, penalty, 0, cost], -np.c_[rows, -rows, np.eye(80)], -np.ones(80))
    w, b = l1_owl.fit_l1(x, y, cost, penalty)
    assert penalty @ np.abs(w) + cost @ np.maximum(1 - y * (x @ w + b), 0) == pytest.approx(primal.fun)
    assert w[3] == 0 != w[0]


@pytest.mark.parametrize(
    ("method", "kernel"),
    [
        (sas.Sas(), "linear"),
        (risk_rfe.RiskRfe(), "linear"),
        (risk_rfe.RiskRfe(), "gaussian"),
        (l1_owl.L1Owl(), "linear"),
    ],
)
def test_the_true_markers_come_first_in_any_units(method, kernel):
    trial, settings = awkward_trial(300), Settings(kernel=kernel)
    choice = method.select(trial, [5], range(5), settings, Work())
    assert set(choice.selected[:2]) == {0, 1} and 5 not in choice.scores

    rescaled = replace(trial, measured=replace(trial.markers, values=trial.markers.values * 2.0**20 - 7))
    assert method.select(rescaled, [5], range(5), settings, Work()).selected[:2] == choice.selected[:2]


@pytest.mark.parametrize(
    ("method", "kept"),
    [(sas.Sas(), ()), (l1_owl.L1Owl(), ()), (risk_rfe.RiskRfe(), (3,)), (owl.PlainOwl(), (3,))],
)
def test_a_lone_constant_candidate(method, kept):
    assert method.select(awkward_trial(), [0], [3], Settings(), Work()).selected == kept


def test_l1_owl_refuses_the_gaussian_kernel():
    with pytest.raises(InputError, match="linear"):
        l1_owl.L1Owl().select(awkward_trial(), [], [0], Settings(kernel="gaussian"), Work())


def test_risk_rfe_ranks_every_one_of_many_candidates():
    rng = np.random.default_rng(0)
    x, arm = rng.random((2000, 40)), np.tile([1.0, -1.0], 1000)
    trial = Trial.simulated(x, arm, 8 * arm * (x[:, 7] - x[:, 33]) + rng.normal(size=2000))
    choice = risk_rfe.RiskRfe().select(trial, [], range(40), Settings(), Work())
    assert set(choice.selected[:2]) == {7, 33} and sorted(choice.scores) == list(range(40))
    assert min(choice.scores.values()) > -1e-5
