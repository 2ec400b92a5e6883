from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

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
