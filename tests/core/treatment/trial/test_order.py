import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from mlhet.core.treatment.trial.intake import make_trial

OUTCOMES = {
    "number": {"outcome": "y"},
    "two values": {"outcome": "well", "good": 1},
    "censored": {"outcome": "weeks", "event": "well"},
}


def table(seed):
    """Full of ties: the arms are equally large, and many patients are alike."""
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "arm": rng.permutation(list("abc") * 40),
            "grade": rng.choice([1, 2, 3, np.nan], 120),
            "sex": rng.permutation(["f", "m"] * 60),
            "lab": rng.poisson(3, 120),
            "y": rng.normal(size=120).round(),
            "well": rng.integers(2, size=120),
            "weeks": rng.integers(1, 9, 120),
        }
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("options", OUTCOMES.values(), ids=OUTCOMES)
def test_the_order_of_rows_and_markers_and_the_arms_names_change_nothing(options, seed):
    data, renaming = table(seed), {"a": "z", "b": "10", "c": "m"}
    other = data.sort_values(["y", "arm"]).assign(
        arm=lambda t: t.arm.map(renaming), lab=lambda t: np.exp(t.lab)
    )
    first = make_trial(data, "arm", markers=["grade", "sex", "lab"], missing="impute", **options)
    second = make_trial(other, "arm", markers=["lab", "sex", "grade"], missing="impute", **options)
    assert second.labels.arms == tuple(renaming[arm] for arm in first.labels.arms)
    assert_array_equal(second.given, first.given)
    assert second.benefit == pytest.approx(first.benefit, abs=1e-9)
    assert_array_equal(second.measured.values[:, [2, 1]], first.measured.values[:, :2])


def test_the_files_own_order_stays_within_reach():
    data = table(0)
    trial = make_trial(data, "arm", "y", markers="lab")
    assert_array_equal(trial.benefit, data.y[trial.source_rows])
    restored = trial.as_given()
    assert restored.labels.arms == tuple(data.arm.unique())
    assert_array_equal(np.array(restored.labels.arms)[restored.given], data.arm)


def test_a_rows_place_says_nothing_of_its_outcome():
    rng = np.random.default_rng(0)
    trial = make_trial(rng.normal(size=2000), rng.integers(2, size=2000), np.arange(2000.0))
    assert abs(np.corrcoef(np.arange(2000), trial.benefit)[0, 1]) < 0.08
