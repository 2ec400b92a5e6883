import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from mlhet.core.data.encoding import encode
from mlhet.core.data.frames import as_table
from mlhet.core.treatment.trial.intake import make_trial
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.treatment.trial.prognosis import outlook_terms
from mlhet.core.treatment.trial.ranks import mid_ranks


def psi(x, arm, outcome):
    return Trial.simulated(x, arm, outcome).learning_scores.by_arm @ [1, -1]


def test_ranks_average_ties_and_keep_gaps():
    values = np.random.default_rng(0).choice([1, 2, 5, np.nan], (50, 3))
    expected = (stats.rankdata(values, axis=0, nan_policy="omit") - 0.5) / (~np.isnan(values)).sum(axis=0)
    assert_allclose(mid_ranks(values), expected)


def test_one_wild_outcome_hardly_moves_the_scores_for_learning_but_counts_in_the_value(simulate):
    x, arm, outcome = simulate(effect=lambda x: 0.3 * x[:, 0])
    wild = np.where(np.arange(400) == 0, 600, outcome)
    assert np.abs(psi(x, arm, wild) - psi(x, arm, outcome))[1:].mean() < 0.06
    assert abs(psi(x, arm, wild)[0]) < 8
    before, after = (Trial.simulated(x, arm, each).value_scores.mean(axis=0) for each in (outcome, wild))
    assert np.abs(after - before).max() == pytest.approx(600 / np.sum(arm == arm[0]), rel=0.02)


def test_a_rare_nonzero_outcome_is_not_capped_away(simulate):
    x, arm, _ = simulate(n=3000)
    relapses = np.random.default_rng(1).poisson(0.06 * (arm * x[:, 0] > 0)) * 1.0
    uncapped = 2 * arm * relapses
    assert np.mean(psi(x, arm, relapses) * x[:, 0]) == pytest.approx(np.mean(uncapped * x[:, 0]), rel=0.1)


def test_a_curved_prognosis_is_taken_out_on_any_scale_of_the_marker(simulate):
    x, arm, outcome = simulate(effect=lambda x: 0.0)
    outcome += 2 * np.abs(x[:, 0])
    assert psi(x, arm, outcome).std() < 2.2
    assert_allclose(psi(np.exp(3 * x), arm, 7 + 100 * outcome), 100 * psi(x, arm, outcome), atol=1e-7)


def test_scores_give_each_of_several_arms_its_mean_in_any_group():
    rng = np.random.default_rng(0)
    x, arm = rng.normal(size=(30_000, 2)), rng.choice(3, 30_000, p=[0.2, 0.3, 0.5])
    trial = make_trial(x, arm, rng.normal(3 * x[:, 1] + arm * (x[:, 0] > 1)))
    arms, group = np.array(trial.labels.arms), trial.x([0])[:, 0] > 1
    for scores in (trial.value_scores, trial.learning_scores.by_arm):
        means = scores[group].mean(axis=0)
        assert_allclose(means - means.mean(), arms - 1, atol=0.08)


def test_of_too_many_levels_the_commonest_keep_their_terms():
    kinds = np.repeat(list("abcde"), [9, 7, 5, 3, 3])
    markers = encode(as_table({"kind": kinds, "age": np.arange(27.0)}))
    for most, kept in ((4, "bcde"), (3, "bc"), (1, "b")):
        terms = outlook_terms(markers, most)
        assert [markers.column_names[j] for j in terms.columns[: terms.n_lines]] == [
            *(f"kind={level}" for level in kept),
            "age",
        ]


def test_an_indicator_has_the_ranks_of_any_column_with_two_values():
    values = np.array([[0, 1, 0, 1], [0, 1, 1, np.nan], [0, 1, 0, 0.0]])
    assert_allclose(mid_ranks(values), mid_ranks(values + 5))
