import numpy as np
import pytest

from mlhet.views.report import Curves, Series


def drawn(series, **options):
    return Curves("", "", "", [series], **options).series[0]


@pytest.mark.parametrize("n", [20, 200, 2000])
def test_a_roc_curve_loses_its_steps_but_not_its_area(n):
    rng = np.random.default_rng(n)
    label = np.arange(n) % 2 == 0
    ordered = label[np.argsort(-rng.normal(label))]
    x, y = (np.append(0, np.cumsum(side)) / (n / 2) for side in (~ordered, ordered))
    curve = drawn(Series("", x, y, band=(y - 0.1, y + 0.1), subjects=n))
    assert len(curve.x) == n // 5 + 1 and (curve.x[[0, -1]] == [0, 1]).all()
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(np.trapezoid(y, x), abs=1 / n)
    np.testing.assert_allclose(curve.band[1], curve.y + 0.1)
    np.testing.assert_array_equal(drawn(curve).x, curve.x)


def test_a_survival_curve_goes_through_points_of_the_true_one():
    times, left = np.append(0, np.sort(np.random.default_rng(0).exponential(size=40))), 1 - np.arange(41) / 50
    curve = drawn(Series("", times, left, "steps", subjects=40))
    assert (len(curve.x), curve.style) == (9, "line")
    before, after = (left[np.maximum(times.searchsorted(curve.x, side) - 1, 0)] for side in ("left", "right"))
    assert (curve.y <= before + 1e-12).all() and (curve.y >= after - 1e-12).all()


def test_a_curve_of_a_few_tied_values_is_left_as_it_is():
    series = Series("", [0, 0.2, 1], [0, 0.7, 1], subjects=100)
    assert drawn(series) is series


@pytest.mark.parametrize("n", [0, 4, 5, 9, 10, 333, 50_000])
def test_no_mark_of_a_scatter_stands_for_under_five(n):
    x, y = np.random.default_rng(0).normal(size=(2, n))
    marks = drawn(Series("", x, y, "points", subjects=n))
    assert sum(marks.counts) == (n if n >= 5 else 0) and all(count >= 5 for count in marks.counts)
    assert len(marks.x) <= 256 and not set(marks.x) & set(x)
    assert np.dot(marks.x, marks.counts) == pytest.approx(x.sum() if n >= 5 else 0)


def test_the_spread_of_a_few_subjects_is_no_rug():
    edges, counts = Curves("", "", "", [], spread=(np.linspace(0, 1, 41), np.ones(40, int))).spread
    assert counts.tolist() == [5] * 8 and edges.tolist() == pytest.approx(np.linspace(0, 1, 9))
