from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from mlhet import nbi_test
from mlhet.core.treatment.modifiers.background import Background
from mlhet.core.treatment.modifiers.nulls import Draws
from mlhet.core.treatment.modifiers.regression import left_out
from mlhet.core.treatment.modifiers.resampling import Effort
from mlhet.core.treatment.modifiers.reversal import reversal_p
from mlhet.core.treatment.modifiers.shapes import shapes_of
from mlhet.core.treatment.modifiers.shift import Border, borders_of, shift_p
from mlhet.core.treatment.trial.grouping import Grouping
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.work import Work
from mlhet.views import report_of


def against_the_first(x, arm, outcome):
    trial = Trial.simulated(x, arm, outcome)
    return Background(trial, (0,), Draws(trial, 0), Work()), shapes_of(trial.measured, 1)


@pytest.mark.parametrize(
    ("effect", "shifts"),
    [
        (lambda x: x[:, 0] + 0.3 * np.sign(x[:, 1]), True),
        (lambda x: x[:, 0] + 0.8 * np.maximum(x[:, 0], 0) * np.sign(x[:, 1]), False),
        (lambda x: x[:, 0] + 0.8 * np.abs(x[:, 0]) * np.tanh(x[:, 1]), False),
        (lambda x: 2 * np.maximum(x[:, 0], 0) + 0.6 * (x[:, 1] > 0), False),
        (lambda x: 1.5 * np.maximum(x[:, 0] + x[:, 1], 0), False),
    ],
    ids=["adds", "scales one side", "acts away from the border", "adds to a floor", "the sum has a floor"],
)
def test_a_shift_must_be_there_at_a_border_that_the_effect_crosses(simulate, effect, shifts):
    background, shapes = against_the_first(*simulate(n=3_000, p=3, effect=effect))
    difference = background.scores[:, 0] - background.scores[:, 1]
    border = Border(np.ones(3_000, bool), difference, background.basis, np.linalg.qr(background.smooth)[0])
    p = shift_p(background, border, shapes.terms, Effort(999))
    assert p < 1e-6 if shifts else p > 0.01


@pytest.mark.parametrize(
    ("recorded", "effect", "borders"),
    [
        (lambda x: x, lambda x: x[:, 0], 1),
        (lambda x: x, lambda x: np.sign(x[:, 0]), 0),
        (np.sign, lambda x: np.where(x[:, 0] > 0, 2, -0.2), 0),
    ],
    ids=["a line", "a jump", "two values, of which one is a close call"],
)
def test_only_a_smooth_effect_has_a_border(simulate, recorded, effect, borders):
    x, arm, outcome = simulate(n=1_000, p=3, effect=effect)
    assert len(borders_of(against_the_first(recorded(x), arm, outcome)[0])) == borders


def test_the_scan_finds_the_close_calls_that_a_trend_overturns(simulate):
    data = simulate(n=1_500, p=3, effect=lambda x: x[:, 0] + 0.6 * x[:, 1])
    assert reversal_p(*against_the_first(*data), Effort(999)) < 1e-4


def test_a_marker_can_overturn_the_advice_of_a_two_valued_one(simulate):
    x, arm, outcome = simulate(n=800, p=3, effect=lambda x: 0.3 * np.sign(x[:, 0]) + 0.5 * x[:, 1])
    x[:, 0] = x[:, 0] > 0
    assert nbi_test(x, arm, outcome, existing=[0]).significant == ("X2",)


@pytest.mark.parametrize("units", [np.arange(60), np.arange(60) % 10], ids=["patients", "clusters"])
def test_left_out_predictions_are_those_of_refitting_without_each_unit(simulate, units):
    rng, trial = np.random.default_rng(0), Trial.simulated(*simulate(n=60))
    if units.max() < 59:
        trial = replace(trial, clusters=Grouping("ward", units, tuple("abcdefghij")))
    columns, values = rng.normal(size=(60, 3)), rng.normal(size=(60, 2))
    refitted = [
        row @ np.linalg.lstsq(columns[units != unit], values[units != unit])[0]
        for row, unit in zip(columns, units, strict=True)
    ]
    assert_allclose(left_out(np.hstack([columns, columns]), values, trial), refitted)


def test_the_scan_must_refute_the_existing_rule_and_not_only_each_arm(simulate):
    """X2 scales the effect of X1, so that each arm is plainly better for some, and X1's rule is right."""
    data = simulate(n=800, p=3, effect=lambda x: x[:, 0] * (1 + 0.8 * np.tanh(x[:, 1])))
    assert reversal_p(*against_the_first(*data), Effort(999)) > 0.05


@pytest.mark.parametrize("seed", range(4))
def test_the_shift_has_half_of_the_level(simulate, seed):
    """For a two-valued candidate it is a regression's test, with the rescaling as a further term."""
    x, arm, outcome = simulate(n=1_000, p=3, effect=lambda x: x[:, 0] + 0.05 * np.sign(x[:, 1]), seed=seed)
    x[:, 1] = np.sign(x[:, 1])
    background, shapes = against_the_first(x, arm, outcome)
    (border,) = borders_of(background)
    solver = np.linalg.pinv(columns := np.column_stack([x[:, 1], x[:, 1] * x[:, 0], border.basis]))
    slopes = solver @ border.difference
    z = slopes[0] / np.linalg.norm(solver[0] * (border.difference - columns @ slopes))
    assert shift_p(background, border, shapes.terms, Effort(999, 999)) > 1.5 * 2 * stats.norm.sf(abs(z))


def test_the_scan_has_half_of_the_level_at_a_border(simulate):
    """The top fifth of X2 mildly reverses the rule, which is no shift."""

    def found(seed):
        data = simulate(n=500, p=3, effect=lambda x: x[:, 0] * np.where(x[:, 1] > 0.84, -0.35, 1), seed=seed)
        return nbi_test(*data, existing=[0], candidates=[1]).markers[0]

    decided_by_the_scan = [
        each
        for each in map(found, range(6))
        if each.value_gain > 0 and max(each.p_modifier, 0.001) < each.p_interaction < each.p_shift / 2
    ]
    assert decided_by_the_scan
    assert [each.p_value for each in decided_by_the_scan] == [
        2 * e.p_interaction for e in decided_by_the_scan
    ]


def test_a_shift_alone_is_not_said_to_change_the_better_arm(simulate):
    result = nbi_test(
        *simulate(n=3_000, effect=lambda x: 0.3 + x[:, 0] + 0.12 * x[:, 1]), existing=[0], candidates=[1]
    )
    found, report = result.markers[0], report_of(result)
    assert found.p_shift < 0.05 < found.p_interaction
    assert (found.passed, report.data["markers"][0]["changes_arm"]) == (True, False)
    assert "no change of the better arm was shown" in report.verdict
