import math

import pytest
from pytest import approx
from scipy import stats

from mlhet import InputError, convert
from mlhet.core.errors import in_python, worded

FIGURES = {"d": 1.2, "accuracy": stats.norm.cdf(0.6), "auc": stats.norm.cdf(1.2 / math.sqrt(2))}


@pytest.mark.parametrize("given", FIGURES)
def test_any_figure_gives_the_others(given):
    result = convert(**{given: FIGURES[given]}, n=100)
    assert {key: getattr(result, key) for key in FIGURES} == approx(FIGURES)
    assert (result.intervals["d"].low, result.intervals["d"].high) == approx((0.72, 1.66), abs=0.08)


def test_a_perfect_accuracy_has_a_finite_lower_limit():
    result = convert(accuracy=1, n=40)
    assert result.d == math.inf and result.notes
    assert result.intervals["accuracy"].low == approx(40 / (40 + 1.959964**2))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "exactly one"),
        ({"d": 1, "auc": 0.7}, "exactly one"),
        ({"accuracy": 80}, "give 0.8"),
        ({"auc": math.nan}, "--auc"),
        ({"d": math.inf}, "--d"),
        ({"d": 1, "n": 1}, "--n"),
    ],
)
def test_bad_input(given, message):
    with pytest.raises(InputError, match=worded(message, in_python)):
        convert(**given)
