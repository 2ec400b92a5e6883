import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlhet import InputError, accuracy_curve, estimate_f, predict_accuracy
from mlhet.core.effects.compare import carryover


@pytest.mark.parametrize(
    ("d", "f", "subtypes", "overlap", "d_test", "paper", "recentred", "frozen"),
    [
        (2, 0.5, 1, 0, 1.000, 0.6915, 0.6915, 0.6707),
        (2, 0.5, 2, 2, 1.732, 0.8068, 0.8068, 0.8068),
        (2, 0.5, 4, 2, 1.423, 0.7616, 0.7602, 0.7596),
        (4, 0, 2, 1, 1.414, 0.7602, 0.6858, 0.7107),
    ],
)
def test_known_values(d, f, subtypes, overlap, d_test, paper, recentred, frozen):
    ideal = predict_accuracy(d=d, f=f, subtypes=subtypes, overlap=overlap).ideal
    assert ideal.d_test == pytest.approx(d_test, abs=5e-4)
    accuracies = (ideal.accuracy_test, ideal.recentred.accuracy, ideal.frozen.accuracy)
    assert accuracies == pytest.approx((paper, recentred, frozen), abs=5e-5)


def equally_similar(count, f, d):
    """Patterns of length d with cosine f, which may be negative."""
    values, vectors = np.linalg.eigh(f + (1 - f) * np.eye(count))
    return d * vectors * np.sqrt(np.maximum(values, 0))


@pytest.mark.parametrize(
    ("d", "f", "subtypes", "overlap", "reliability"),
    [
        (2, 0.5, 1, 0, 1),
        (3, 0.2, 4, 1, 1),
        (4, 0, 2, 1, 1),
        (2, -0.6, 1, 0, 1),
        (3, -0.2, 3, 2, 1),
        (2, 0.4, 2, 1, 0.7),
    ],
)
def test_against_simulated_subjects(d, f, subtypes, overlap, reliability):
    rng, n = np.random.default_rng(0), 240_000
    patterns = equally_similar(2 * subtypes - overlap, f, d)
    trained, tested = patterns[:subtypes], patterns[subtypes - overlap :]
    weights = trained.mean(axis=0) / np.linalg.norm(trained.mean(axis=0))
    controls, own, cases = (
        (rng.normal(size=(n, len(patterns))) + np.resize(means, (n, len(patterns)))) @ weights
        for means in (0.0, trained, tested)
    )
    scores = np.r_[controls, cases]
    labels = np.where(rng.random(2 * n) < reliability, np.arange(2 * n) >= n, rng.random(2 * n) < 0.5)

    ideal = predict_accuracy(d=d, f=f, subtypes=subtypes, overlap=overlap, reliability=reliability).ideal
    assert (ideal.d_train, ideal.d_test) == pytest.approx((own.mean(), cases.mean()), abs=0.01)
    for rates, threshold in (ideal.frozen, own.mean() / 2), (ideal.recentred, cases.mean() / 2):
        assert rates.sensitivity == pytest.approx(np.mean(scores[labels] > threshold), abs=0.004)
        assert rates.specificity == pytest.approx(np.mean(scores[~labels] <= threshold), abs=0.004)


@pytest.mark.parametrize(
    ("f", "subtypes", "p", "n"), [(0.5, 4, 100, 50), (0.9, 1, 300, 25), (0.3, 8, 50, 10)]
)
def test_finite_sample_against_learned_weights(f, subtypes, p, n):
    rng = np.random.default_rng(0)
    patterns = np.pad(equally_similar(subtypes + 1, f, 2), ((0, 0), (0, p - subtypes - 1)))
    errors = rng.normal(0, math.sqrt(2 / n), (1500, subtypes, p))
    weights = (patterns[:-1] + errors).mean(axis=1)
    effects = (weights / np.linalg.norm(weights, axis=1, keepdims=True) @ patterns.T).mean(axis=0)
    finite = predict_accuracy(d=2, f=f, subtypes=subtypes, n_features=p, per_class=n).finite
    assert (finite.d_train, finite.d_test) == pytest.approx((effects[:-1].mean(), effects[-1]), abs=0.02)


@settings(derandomize=True)
@given(st.floats(0.01, 1), st.floats(1, 50), st.floats(0, 0.9))
def test_f_is_recovered_from_its_own_accuracies(f, subtypes, seen):
    model = {"subtypes": subtypes, "overlap": seen * subtypes}
    forward = predict_accuracy(d=2, f=f, **model)
    back = estimate_f(train_accuracy=forward.accuracy_train, test_accuracy=forward.accuracy_test, **model)
    assert back.f == pytest.approx(f, abs=1e-8)
    assert f > 1 - 1e-8 or back.d == pytest.approx(2)


def test_the_ratio_is_f_only_for_one_site():
    assert carryover.f_from_ratio(0.8) == 0.8
    assert carryover.f_from_ratio(0.8, 4) == pytest.approx(0.5)
    assert [carryover.f_from_ratio(r, 4) for r in (-math.inf, 4 / 3, math.inf)] == [
        -1 / 3,
        math.inf,
        math.inf,
    ]


def test_interval_from_two_accuracies_covers():
    rng = np.random.default_rng(0)
    true = predict_accuracy(d=2, f=0.5, subtypes=2)
    draws = rng.binomial(150, [true.accuracy_train, true.accuracy_test], (2000, 2)) / 150
    found = [
        estimate_f(train_accuracy=a, test_accuracy=b, subtypes=2, n_train=150, n_test=150) for a, b in draws
    ]
    assert 0.935 < np.mean([e.f_low <= 0.5 <= e.f_high for e in found]) < 0.97


def test_a_better_test_accuracy_has_no_angle():
    result = estimate_f(train_accuracy=0.7, test_accuracy=0.8)
    assert result.f > 1 and math.isnan(result.angle) and "no angle" in result.cautions[-1]


def test_subtypes_that_cancel_give_chance():
    assert predict_accuracy(d=2, f=-1, subtypes=2, overlap=2).accuracy_test == 0.5


@pytest.mark.parametrize(
    ("changes", "option"),
    [
        ({"f": 1.1}, "--f"),
        ({"f": math.nan}, "--f"),
        ({"f": -0.4, "subtypes": 2}, "--f"),
        ({"d": -1}, "--d"),
        ({"d": math.inf}, "--d"),
        ({"subtypes": 0.5}, "--subtypes"),
        ({"overlap": 2}, "--overlap"),
        ({"n_features": 10}, "--per-class"),
        ({"reliability": 2}, "--reliability"),
    ],
)
def test_impossible_models_are_refused(changes, option):
    with pytest.raises(InputError) as error:
        predict_accuracy(**{"d": 2, "f": 0.5, **changes})
    assert error.value.option == option


def test_the_curve_of_figure_1():
    points = {point.n: point.accuracy for point in accuracy_curve().points}
    expected = [0.8413, 0.8413, 0.7602, 0.6915, 0.6382]
    assert [points[n] for n in (20, 50, 100, 200, 400)] == pytest.approx(expected, abs=5e-5)


def test_studies_as_fractions_or_percentages():
    model = predict_accuracy(d=2, f=0.5, subtypes=4)
    for unit in 1, 100:
        accuracies = [unit * model.accuracy_train, unit * 0.9, None]
        curve = accuracy_curve([200, 400, 30], accuracies, [unit * model.accuracy_test, None, None], f=0.5)
        first, second = curve.studies
        assert (first.z, first.f, first.f_subtypes) == pytest.approx((0, 0.8, 0.5), abs=1e-9)
        assert second.side == 1 and "left out" in curve.notes[0]
    with pytest.raises(InputError, match="study 3"):
        accuracy_curve([50, 60, 70], [80, 75, 0.8])


def test_the_calculator_does_not_import_numpy():
    code = (
        "import sys, mlhet; from mlhet.views import report_of\n"
        "for r in (mlhet.predict_accuracy(d=2, f=.5), mlhet.accuracy_curve(),"
        " mlhet.plan_study(d=2, f=.5, n_features=9, per_class=9)): list(report_of(r).blocks())\n"
        "sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
