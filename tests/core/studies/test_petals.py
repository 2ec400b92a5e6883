import numpy as np
import pytest

from mlhet import run_study
from mlhet.core.studies.petals import Petals, patterns

SETTINGS = [
    {"f": 0.5, "subtypes": 4, "overlap": 2},
    {"f": 0.0, "subtypes": 2, "overlap": 1},
    {"f": 1.0, "subtypes": 1, "overlap": 1},
    {"f": 0.3, "subtypes": 3, "opposed": True},
    {"f": -0.6, "subtypes": 1, "opposed": True},
]


def means(result):
    return {name: summary.mean for name, summary in result.summary.items()}


@pytest.mark.parametrize("setting", SETTINGS)
def test_patterns_have_length_d_and_cosine_f(setting):
    rows = patterns(Petals(d=3, **setting))
    expected = np.where(np.eye(len(rows)), 9, 9 * setting["f"])
    np.testing.assert_allclose(rows @ rows.T, expected, atol=1e-12)


def test_two_opposed_petals_are_the_same_features_with_opposite_signs():
    first, second = patterns(Petals(f=0, subtypes=1, opposed=True))
    np.testing.assert_allclose(abs(first), abs(second))
    assert set(np.sign(first * second)) == {-1, 1}


@pytest.mark.parametrize("setting", SETTINGS)
def test_trained_models_follow_the_planner(tmp_path, setting):
    result = run_study("petals", setting, classifier="mean-difference", out=tmp_path)
    assert means(result) == pytest.approx(result.findings.beside["Planner"], abs=0.03)


def test_models_trained_on_many_subjects_give_the_equations_and_the_exact_accuracy(tmp_path):
    setting = {"d": 4, "f": 0, "subtypes": 2, "overlap": 1, "features": 4, "per_class": 300}
    result = run_study("petals", setting, classifier="mean-difference", replicates=100, out=tmp_path)
    expected = {"d_single": 4, "d_cross": 0, "d_train": 2.828, "d_test": 1.414}
    assert means(result) == pytest.approx({**expected, "accuracy_test": 0.6858}, abs=0.025)
    assert result.findings.beside["Paper"] == pytest.approx({**expected, "accuracy_test": 0.7602}, abs=1e-3)


def test_an_svm_of_tiny_cost_is_the_mean_difference_classifier(tmp_path):
    svm = run_study("petals", cost=1e-6, replicates=3, out=tmp_path / "svm")
    plain = run_study("petals", classifier="mean-difference", replicates=3, out=tmp_path / "plain")
    assert means(svm) == pytest.approx(means(plain))
