import math

import numpy as np
import pandas as pd
import pytest

from mlhet import InputError, compare_weights
from mlhet.core.errors import in_python, worded


def test_shared_specific_and_opposed_features():
    result = compare_weights([[1, 1, 1, 1, 0, 0], [5, 5, -5, 0, 5, 0]])
    assert result.cosine == pytest.approx(0.25) and result.angle == pytest.approx(75.5225, abs=1e-4)
    assert list(result.verdicts) == ["shared", "shared", "opposed", "specific", "specific", "minor"]
    assert result.contributions.sum() == pytest.approx(result.cosine)
    assert math.isnan(result.f) and "not f" in result.cautions[0]


def test_several_vectors_give_every_pair():
    vectors = np.random.default_rng(0).normal(size=(7, 30))
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    expected = (units @ units.T)[np.triu_indices(7, 1)]
    result = compare_weights(vectors * 1e200)
    assert [pair.cosine for pair in result.pairs] == pytest.approx(expected)
    assert result.cosine == pytest.approx(expected.mean()) and "Raw cosines" in repr(result)


def test_features_are_matched_by_name():
    first = pd.Series({"(Intercept)": 9, "a": 3, "b": 4, "c": 12})
    second = {"B ": 3, "A": 4, "(Intercept)": -9}
    assert compare_weights([first, second]).cosine == pytest.approx(24 / 25)
    assert compare_weights([first, second], unmatched="zero").cosine == pytest.approx(24 / 65)


@pytest.mark.parametrize("f", [0.3, 0.8])
def test_both_corrections_recover_f(f):
    rng, p, n, d = np.random.default_rng(0), 400, 100, 4
    patterns = np.pad(d * np.array([[1, 0], [f, math.sqrt(1 - f * f)]]), ((0, 0), (0, p - 2)))
    rows = []
    for _ in range(200):
        halves = patterns.repeat(2, axis=0) + rng.normal(0, math.sqrt(4 / n), (4, p))
        whole = compare_weights(halves[::2] + halves[1::2], d=d, per_class=n)
        rows.append((compare_weights(halves, halves=True).f, whole.f, whole.cosine))
    assert np.mean(rows, axis=0) == pytest.approx([f, f, f * 16 / 24], abs=0.015)


def test_halves_that_disagree_give_no_f():
    result = compare_weights(np.eye(4), halves=True)
    assert math.isnan(result.f) and "too noisy" in repr(result)


@pytest.mark.parametrize(
    ("weights", "options", "words"),
    [
        ([[1, 2]], {}, "From 2"),
        ([[1, 2], [1, 2, 3]], {}, "numbers of weights differ"),
        ([pd.Series([1, 2]), pd.Series([2, 1]).sort_values()], {}, "different orders"),
        ([[1, 2], {"a": 1, "b": 2}], {}, "different orders"),
        ([[1, 2], [0, 0]], {}, "vector 2 are 0"),
        ([[1, 2], [1, np.inf]], {}, "infinite"),
        ([[1, 2], ["a", "b"]], {}, "is not a number"),
        ([{"a": 1, "b": 2}, {"c": 1, "d": 2}], {}, "in common"),
        ([{"a": 1, "A": 2}, {"a": 1, "d": 2}], {}, "more than once"),
        ([[1, 2], [2, 1]], {"halves": True}, "two vectors for each"),
        ([[1, 2], [2, 1]], {"d": 2}, "--per-class"),
    ],
)
def test_refusals(weights, options, words):
    with pytest.raises(InputError, match=worded(words, in_python)):
        compare_weights(weights, **options)
