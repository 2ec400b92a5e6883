import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from mlhet import InputError, explore_trial, nbi_test, select_markers
from mlhet.core.errors import in_python, worded
from mlhet.core.treatment.modifiers.background import Background
from mlhet.core.treatment.modifiers.shapes import shapes_of
from mlhet.core.treatment.selection.default.candidate import CandidateTest
from mlhet.core.treatment.selection.default.gain import held_out_advice
from mlhet.core.treatment.selection.findings import Evidence
from mlhet.core.treatment.selection.method import Settings
from mlhet.core.treatment.selection.methods import forward_method
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.work import Work
from mlhet.views import report_of
from mlhet.views.report import ReportTable


@pytest.mark.parametrize(
    "effect",
    [
        lambda x: np.where(x[:, 0] > 1.28, -0.7, 0.4),
        lambda x: np.where(np.abs(x[:, 0]) > 1, -0.5, 0.4),
        lambda x: np.where(np.abs(x[:, 0]) < 0.5, -0.5, 0.4),
    ],
    ids=["the top tenth", "both ends", "the middle"],
)
def test_harm_is_seen_wherever_it_lies(simulate, effect):
    assert nbi_test(*simulate(n=1_500, effect=effect)).significant == ("X1",)


def test_a_marker_and_its_logarithm_give_the_same_answer(simulate):
    x, arm, outcome = simulate(effect=lambda x: 0.4 * x[:, 0])
    plain, skewed = (nbi_test(each, arm, outcome).markers for each in (x, np.exp(3 * x)))
    assert [each.p_value for each in skewed] == [each.p_value for each in plain]
    assert skewed[0].passed


def test_the_size_of_the_effect_is_told_from_the_better_arm(simulate):
    result = nbi_test(*simulate(n=2_500, effect=lambda x: 0.7 + 0.5 * np.tanh(x[:, 0])))
    found = result.markers[0]
    assert found.p_modifier < 1e-12 < 0.5 <= found.p_interaction
    assert (found.modifies, result.significant) == (True, ())
    assert "size of the effect varies with X1, but no change of the better arm" in report_of(result).verdict


@pytest.mark.parametrize(
    ("effect", "useful"),
    [
        (lambda x: 0.3 + x[:, 0] + 0.15 * x[:, 1], True),
        (lambda x: (0.3 + x[:, 0]) * (1 + 0.8 * np.tanh(x[:, 1])), False),
        (lambda x: 0.8 * np.sign(x[:, 0]) + 0.4 * np.tanh(x[:, 1]), False),
        (lambda x: 1.2 + 0.4 * np.tanh(x[:, 0]) + 0.4 * np.tanh(x[:, 1]), False),
    ],
    ids=["shifts the border", "rescales", "adds to a jump", "adds to an arm that is always better"],
)
def test_a_modifier_passes_only_if_it_moves_the_existing_rule(simulate, effect, useful):
    found = nbi_test(*simulate(n=3_000, effect=effect), existing=[0], candidates=[1]).markers[0]
    assert found.p_modifier < 0.001
    assert found.passed == useful


def test_a_stand_in_adds_nothing_to_the_real_marker(simulate):
    x, arm, outcome = simulate(n=1_000, effect=lambda x: np.sign(x[:, 0] - 0.4))
    x[:, 1] = x[:, 0] + 0.6 * x[:, 1]
    assert "X2" in nbi_test(x, arm, outcome).significant
    assert select_markers(x, arm, outcome, value=False).selected == ("X1",)


def test_two_markers_that_help_only_together_are_added_together(simulate):
    result = select_markers(*simulate(n=600, effect=lambda x: 0.6 * np.sign(x[:, 0] * x[:, 2])), value=False)
    assert result.selected == ("X1", "X3")
    assert [(step.added, step.partner) for step in result.steps[:3]] == [
        (None, None),
        ("X1", "X3"),
        ("X3", "X1"),
    ]
    assert "help only together" in repr(result)


def test_many_weak_markers_show_in_the_rule_on_all_candidates(simulate):
    result = select_markers(*simulate(n=1_000, p=40, effect=lambda x: 0.055 * x.sum(axis=1)))
    gain, selected = (fit.held_out.doubly_robust.gain for fit in (result.all_candidates, result.fit))
    assert gain.low > 0
    assert gain.value > selected.value
    assert report_of(result).data["all_candidates"]["gain"] == gain


def test_neither_a_wild_outcome_nor_the_order_of_the_rows_changes_the_selection(simulate):
    x, arm, outcome = simulate(n=500, effect=lambda x: 0.45 * (x[:, 0] - x[:, 1]))
    outcome[7] = 60
    order = np.argsort(outcome)
    first, second = (select_markers(x[rows], arm[rows], outcome[rows], value=False) for rows in (..., order))
    assert set(first.selected) == {"X1", "X2"}
    assert [each.p_value for each in first.steps[-1].markers] == [
        each.p_value for each in second.steps[-1].markers
    ]


def test_a_marker_can_matter_by_being_missing(simulate):
    x, arm, outcome = simulate(n=600, effect=lambda x: np.where(x[:, 1] > 0.5, -0.5, 0.4))
    markers = pd.DataFrame({"lab": np.where(x[:, 1] > 0.5, np.nan, x[:, 0]), "other": x[:, 2]})
    assert select_markers(markers, arm, outcome, missing="impute", value=False).selected == ("lab",)


@pytest.mark.parametrize("arms", [3, 10])
def test_several_arms_under_any_names(arms):
    rng = np.random.default_rng(arms)
    x, given = rng.normal(size=(150 * arms, 3)), rng.integers(arms, size=150 * arms)
    # X1 decides between the two best arms. X2 only makes the worst arm worse.
    means = np.select([given == 0, given == 1, given == 2], [1 + x[:, 0], 1 - x[:, 0], np.tanh(x[:, 1]) - 1])
    outcome = rng.normal(means)
    first, second = (nbi_test(x, names[given], outcome) for names in (np.arange(arms), rng.permutation(arms)))
    assert first.significant == ("X1",)
    assert first.markers[1].modifies
    assert [each.p_value for each in first.markers] == [each.p_value for each in second.markers]


def test_a_cost_turns_a_modifier_into_a_marker_for_the_rule(simulate):
    data = simulate(n=800, effect=lambda x: 0.7 + 0.5 * np.tanh(x[:, 0]))
    assert nbi_test(*data).significant == ()
    assert nbi_test(*data, cost="1=1.4").significant == ("X1",)


def test_a_categorical_candidate_is_one_test_and_a_constant_is_none(simulate):
    x, arm, outcome = simulate(effect=lambda x: np.where(np.abs(x[:, 0]) < 0.6, 0.8, -0.8))
    frame = pd.DataFrame({"band": pd.cut(x[:, 0], [-9, -0.6, 0.6, 9], labels=list("abc")), "constant": 4.0})
    result = nbi_test(frame, arm, outcome)
    band, constant = result.markers
    assert (band.p_value, constant.p_value, constant.value_gain) == (0.001, 1, 0)
    assert "constant" in repr(result)


@pytest.mark.parametrize("seed", range(8))
def test_small_and_awkward_trials_give_a_report(seed):
    rng = np.random.default_rng(seed)
    arms = int(rng.integers(2, 4))
    n = arms * int(rng.integers(10, 30))
    table = pd.DataFrame(
        {
            "constant": np.ones(n),
            "mostly zero": rng.poisson(0.15, n),
            "many levels": rng.choice(list("abcdefgh"), n),
            "mostly missing": np.where(np.arange(n) < 4, rng.normal(size=n), np.nan),
            "plain": rng.normal(size=n),
        }
    )
    outcome, existing = rng.poisson(0.5 + 3 * (seed % 2), n) + (np.arange(n) < 3) * 2, table.columns[seed % 5]
    data = (table, np.arange(n) % arms, outcome)
    results = (
        explore_trial(*data, missing="impute"),
        select_markers(*data, existing=existing, missing="impute", value=False),
    )
    assert all(0 < each.p_value <= 1 for each in (*results[0].markers, *results[1].steps[0].markers))
    assert all("nan" not in repr(result).split() for result in results)


def test_the_gain_and_the_nbi_estimate_what_the_marker_is_worth(simulate):
    """Arm 1 is better by 2 for 60%, and worse by 1 for the rest."""
    found = nbi_test(*simulate(n=20_000, p=2, effect=lambda x: np.where(x[:, 0] > 0.2533, -0.5, 1))).markers[
        0
    ]
    assert (found.reallocated, found.value_gain, found.nbi) == pytest.approx((0.4, 0.4, 1), abs=0.06)
    assert found.n_gain + found.n_loss == pytest.approx(20_000 * found.reallocated)


def test_a_patients_new_advice_does_not_see_their_own_fold(simulate):
    trial = Trial.simulated(*simulate(effect=lambda x: 0.5 * x[:, 0]))
    test = CandidateTest(trial, Settings(splits=1), Work())
    background, terms = Background(trial, (), test.draws, Work()), shapes_of(trial.measured, 0).terms.terms()
    before, held_out = held_out_advice(background, terms, test.splits)[0], test.splits[0] == 0
    background.contrasts[:, held_out] *= -3
    after = held_out_advice(background, terms, test.splits)[0]
    assert_array_equal(after[held_out], before[held_out])
    assert (after != before).any()


@pytest.mark.parametrize("slope", [0, 0.15, 0.2, 0.25, 0.3, 0.6])
def test_the_folds_shortcuts_select_what_the_full_tests_do(simulate, slope):
    trial = Trial.simulated(*simulate(p=6, effect=lambda x: slope * (x[:, 0] - 0.8 * x[:, 3])))
    method, settings = forward_method("crossfit"), Settings(jobs=1)
    in_full = method.select_in_full(trial, settings, Work(), lambda rounds: None)
    assert method.select(trial, (), trial.candidates, settings, Work()).selected == in_full.selected


def test_in_a_fold_the_strongest_wins_where_it_passes_only_beside_the_others(simulate):
    method, settings, only_together = forward_method("crossfit"), Settings(fdr=0.3, jobs=1), 0
    for seed in range(6):
        x, arm, outcome = simulate(effect=lambda x: 0.12 * x[:, 0], seed=seed)
        trial = Trial.simulated(x[:, [0] * 20], arm, outcome)
        in_full = method.select_in_full(trial, settings, Work(), lambda rounds: None)
        assert method.select(trial, (), trial.candidates, settings, Work()).selected == in_full.selected
        only_together += bool(in_full.selected) and in_full.steps[0].markers[0].p_modifier > settings.fdr / 20
    assert only_together


def test_only_modifiers_count_in_the_second_stage():
    pairs = [(0.001, 0.02), (0.004, 0.3), *[(0.5, 0.6)] * 8]
    evidence = [Evidence(j, 0, p, np.zeros(1), p_modifier=first) for j, (first, p) in enumerate(pairs)]
    assert forward_method("crossfit").adjusted(evidence, 10, 0.05)[:3] == pytest.approx([0.04, 0.3, 0.6])


def test_a_row_opens_the_outcome_along_its_marker(simulate):
    report = report_of(select_markers(*simulate(), value=False))
    tables = [block for block in report.sections[0].blocks if isinstance(block, ReportTable)]
    for table in tables:
        assert [table.opens(k, 0).name for k in range(len(table.rows))] == [row[0] for row in table.rows]
    assert tables[1].opens(0, 0).blocks[0].title == f"The outcome by arm along {tables[1].rows[0][0]}"


@pytest.mark.parametrize(("learner", "kind"), [(None, "terms"), ("tree", "tree"), ("owl", "linear")])
def test_select_takes_any_learner(simulate, learner, kind):
    result = select_markers(*simulate(), learner=learner, value=False)
    assert (set(result.selected), result.rule.kernel) == ({"X1", "X2"}, kind)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("effect", "noise", "share"),
    [
        (lambda x: 0.4 * (x[:, 1] > 0), 0, 0.5),
        (lambda x: 0.6 * np.maximum(np.tanh(x[:, 1]), 0), 0, 0.5),
        (lambda x: 0.5 * x[:, 0], 0.8, 0.75),
    ],
    ids=["arms tie for half", "levels off at 0", "scales the noise at 3:1"],
)
def test_false_positives_are_rare(simulate, effect, noise, share):
    def rejects(seed):
        x, arm, outcome = simulate(n=300, p=3, effect=effect, seed=seed, share=share)
        outcome += noise * np.random.default_rng([seed, 1]).normal(0, np.exp(x[:, 1]))
        test = CandidateTest(Trial.simulated(x, arm, outcome), Settings(seed=seed, decide_only=True), Work())
        return test((0,), 1).p_value <= 0.05

    assert np.mean([rejects(seed) for seed in range(400)]) <= 0.075


@pytest.mark.parametrize(
    ("options", "option"),
    [
        ({"permutations": 9}, "--permutations"),
        ({"permutations": 10**9}, "--permutations"),
        ({"fdr": 0}, "--fdr"),
        ({"fdr": float("nan")}, "--fdr"),
        ({"splits": 0}, "--splits"),
        ({"kernel": "cubic"}, "--kernel"),
        ({"method": "sas"}, "--method"),
        ({"seed": -1}, "--seed"),
    ],
)
def test_bad_settings_name_their_option(simulate, options, option):
    with pytest.raises(InputError, match=worded(option, in_python)) as caught:
        nbi_test(*simulate(n=60), **options)
    assert caught.value.option == option


def test_among_many_candidates_a_step_tests_a_shortlist_and_adjusts_for_all(simulate):
    """X2 acts only in a window, and X3 only within a half of X1. And 35 others copy X1."""
    x, arm, outcome = simulate(
        n=1_000,
        p=80,
        effect=lambda x: x[:, 0] + 1.2 * (np.abs(x[:, 1] - 0.4) < 0.3) + 0.5 * x[:, 2] * np.sign(x[:, 0]),
    )
    x[:, 3:38] = x[:, :1] + 0.3 * x[:, 3:38]
    result = select_markers(x, arm, outcome, existing=[0], value=False)
    assert set(result.selected) == {"X2", "X3"}
    last = result.steps[-1]
    assert (len(last.markers), last.finished) == (30, True)
    best = min(last.markers, key=lambda each: each.p_modifier)
    assert best.p_adjusted >= min(best.p_modifier * 77 / 30, 1)
    assert "strongest 30 of 77" in repr(result)
