import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mlhet import InputError
from mlhet.core.treatment.trial.intake import make_trial


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "arm": ["None", "drug", "drug"] * 40,
            "dose": [0, 10, 20] * 40,
            "y": rng.normal(size=120),
            "died": rng.integers(2, size=120),
            "status": rng.choice(["well", "ill"], 120),
            "age": np.arange(120.0),
            "gappy": np.where(np.arange(120) < 7, np.nan, np.arange(120.0) ** 2),
            "site": [[None, "b", "b", "b", "a", "c"][(k + k // 6) % 6] for k in range(120)],
            "chance": np.tile([0.6, 0.7], 60),
            "twin": [0, 5, 5] * 40,
        }
    )


def made(table, arm="arm", outcome="y", markers="age", **options):
    return make_trial(table, arm, outcome, markers=markers, **options).as_given()


def test_the_first_arm_to_appear_is_plus_one_and_shares_are_the_propensity(table):
    trial = made(table, site="none")
    assert trial.labels.arms == ("None", "drug")
    assert_array_equal(trial.arm[:3], [1, -1, -1])
    assert_allclose(trial.propensity[:2], [1 / 3, 2 / 3])


def test_two_arms_out_of_several(table):
    trial = made(table, "dose", arms=["+20.0", 10.0])
    assert (trial.labels.arms, len(trial)) == ((10, 20), 80)
    assert trial.account.notes == ("Left out 40 patients in other arms.",)


def test_a_propensity_is_that_of_the_treated_arm(table):
    assert_allclose(made(table, propensity="chance", treated="DRUG").propensity[:3], [0.4, 0.7, 0.6])


def test_outcomes_are_turned_so_that_higher_is_better(table):
    assert_array_equal(made(table, lower_is_better=True).benefit, -table.y)
    assert_array_equal(made(table, outcome="died", good="0").benefit, 1 - table.died)
    assert_array_equal(made(table, outcome="died", lower_is_better=True).benefit, 1 - table.died)
    assert_array_equal(made(table, outcome="status", good="Well").benefit, table.status == "well")


def test_missing_values_are_dropped_or_imputed_and_said(table):
    dropped = made(table, markers=["gappy", "site"], missing="drop")
    lost = table.arm[table.isna().any(axis=1)].value_counts()
    (caution,) = dropped.account.cautions
    assert caution.startswith("Left out 26 patients with missing values: gappy (7), site (20). By arm: ")
    assert len(lost) == 2 and all(f"{arm} ({count})" in caution for arm, count in lost.items())
    assert_array_equal(dropped.benefit, table.dropna().y)

    table.loc[119, "y"] = np.nan
    imputed = made(table, markers=["gappy", "site"], missing="impute")
    assert len(imputed) == 119
    assert_array_equal(imputed.markers.values[0], [table.gappy[:119].median(), 0, 0])
    assert imputed.markers.variables[1].levels[0] == "b"


@pytest.mark.parametrize("missing", ["drop", "impute"])
def test_missing_value_codes_give_what_blanks_give(table, missing):
    coded = table.assign(gappy=table.gappy.fillna(-999))
    coded.loc[0, "gappy"], coded.loc[50, "died"], table.loc[50, "died"] = -99, -9, np.nan
    options = {"outcome": "died", "good": 0, "markers": ["age", "gappy"]}
    with pytest.raises(InputError, match=r"gappy \(7\) .-9 in died .* -99, -999 in gappy"):
        made(coded, **options)
    found, expected = (made(each, missing=missing, **options) for each in (coded, table))
    assert_array_equal(found.markers.values, expected.markers.values)
    assert_array_equal(found.benefit, expected.benefit)


def test_a_code_among_its_neighbours_is_a_number(table):
    trial = made(table.assign(age=table.age - 9, y=table.age % 20 - 9))
    assert (trial.markers.values.min(), trial.benefit.min(), trial.account.notes) == (-9, -9, ())


def test_a_category_that_only_the_patients_left_out_have_is_unknown(table):
    table.loc[(table.site == "c") & (table.dose < 20), "site"] = "b"
    trial = made(table, "dose", markers="site", arms=[0, 10], missing="drop")
    assert trial.markers.variables[0].levels == ("b", "a")


@pytest.mark.parametrize(
    ("options", "option", "named"),
    [
        ({"arm": "dose", "arms": [0, 5]}, "--arms", "dose"),
        ({"arm": "dose", "arms": [0, 0]}, "--arms", "dose"),
        ({"arm": ["a"] * 120}, "--arm", "one arm"),
        ({"arm": ["a"] * 115 + ["b"] * 5}, "--arm", "5 patients"),
        ({"arm": ["a", "b"]}, "--arm", "but 2"),
        ({"outcome": "died"}, "--good", "died"),
        ({"outcome": "died", "good": 2}, "--good", "died"),
        ({"outcome": "died", "good": 1, "lower_is_better": True}, "--good", "died"),
        ({"outcome": "status", "lower_is_better": True}, "--good", "status"),
        ({"good": 1}, "--good", "y"),
        ({"outcome": "site", "missing": "drop"}, "--outcome", "site"),
        ({"outcome": np.ones(120)}, "--outcome", "every patient"),
        ({"outcome": np.r_[np.inf, np.arange(119)]}, "--outcome", "infinite"),
        ({"markers": "gappy"}, "--missing", r"gappy \(7\)"),
        ({"markers": None}, "--markers", "before randomisation"),
        ({"markers": []}, "--markers", "at least one"),
        ({"markers": "height"}, "--markers", "height"),
        ({"markers": 10}, "--markers", 'no column "10"'),
        ({"markers": ["age", "y"]}, "--markers", "twice: y"),
        ({"markers": "twin"}, "--markers", "twin is just a copy of the arm"),
        ({"arm": "dose", "markers": "twin"}, "--markers", "twin is just a copy of the arm"),
        ({"arm": list(range(12)) * 10}, "--arms", "from 2 to 10"),
        ({"arm": ["a", "b"] * 59 + ["a", "bb"]}, "--arms", "bb of arm has 1 patient "),
        ({"cost": "drug"}, "--cost", "ARM=X"),
        ({"cost": "pill=1"}, "--cost", "pill"),
        ({"cost": "drug=much"}, "--cost", "a number"),
        ({"cost": "drug=1,drug=2"}, "--cost", "twice"),
        ({"cost": "drug=5", "outcome": "died", "good": 0}, "--cost", "five points"),
        ({"arm": "dose", "propensity": "chance", "treated": 0}, "--propensity", "each arm"),
        ({"propensity": "chance"}, "--treated", "chance"),
        ({"propensity": "chance", "treated": "None"}, "--treated", "does not fit"),
        ({"propensity": "died", "treated": "drug"}, "--propensity", "strictly between"),
    ],
)
def test_a_refusal_names_the_cause_and_the_option(table, options, option, named):
    with pytest.raises(InputError, match=named) as caught:
        made(table, **options)
    assert caught.value.option == option


def test_too_many_markers_are_refused():
    with pytest.raises(InputError, match="past the limit"):
        make_trial(np.zeros((30, 2001)), [0, 1] * 15, np.arange(30))


def test_constant_and_wild_columns_are_pointed_out(table):
    table.loc[0, "age"] = table.loc[1, "y"] = 87_654
    constant, wild = made(
        table.assign(flat=1, rare=table.index == 5), markers=["age", "flat", "rare"]
    ).account.notes
    assert constant.endswith("no use: flat.")
    assert "in: age, y." in wild


def test_a_stray_category_is_pointed_out(table):
    table.loc[0, "status"] = "wlel"
    assert made(table, markers="status").account.notes[0].endswith("misspelt: status=wlel.")


def test_a_missing_marker_stays_a_state_of_its_own(table):
    trial = made(table, markers="gappy", missing="impute")
    assert_array_equal(trial.measured.missing()[:, 0], table.gappy.isna())
    assert "gappy (7)" in trial.account.notes[0]


def test_a_mask_is_a_missing_value(table):
    masked = np.ma.array(table[["age"]].to_numpy(), mask=np.arange(120) < 3)
    with pytest.raises(InputError, match=r"X1 \(3\)"):
        make_trial(masked, table.arm, table.y)
    outcome = np.ma.array(table.y, mask=np.arange(120) > 115)
    assert len(make_trial(masked, table.arm, outcome, missing="drop")) == 113


def test_a_series_in_another_order_is_matched_by_its_index(table):
    trial = make_trial(table[["age"]], table.arm, table.y[::-1])
    assert_array_equal(trial.benefit, table.y[trial.source_rows])


def test_arms_keep_the_type_that_the_data_gave_them(table):
    for arm in ([False, True] * 60, ["0", "1"] * 60, [0.5, 2.5] * 60):
        assert repr(made(table, arm).labels.arms) == repr(tuple(arm[:2]))


def test_a_cost_is_taken_off_its_arm_whichever_way_the_outcome_runs(table):
    for cost in ("10=0.5,20=2", ["10=0.5", "20=2"], {10: 0.5, 20.0: 2}):
        trial = made(table, "dose", cost=cost, lower_is_better=True)
        assert trial.labels.costs == (0, 0.5, 2)
        assert_allclose(trial.benefit, -table.y - table.dose.map({0: 0, 10: 0.5, 20: 2}))


def test_each_of_several_arms_can_have_its_own_propensity(table):
    table = table.assign(none=np.tile([0.3, 0.4], 60), low=np.tile([0.4, 0.3], 60))
    columns = {0: "none", 10: "low", 20: 0.3}
    assert_allclose(made(table, "dose", propensity=columns).propensity[:3], [0.3, 0.3, 0.3])
    two = made(table, "dose", propensity="0=none,10=low,20=chance", arms=[0, 10])
    assert_allclose(two.chances[0], [3 / 7, 4 / 7])


def test_a_patient_who_repeats_is_refused_with_or_without_naming_the_id(table):
    table["SubjectID"] = [f"s{k}" for k in [*range(119), 7]]
    for options in ({}, {"id": "SubjectID"}):
        with pytest.raises(InputError, match=r"Position 119: SubjectID s7 repeats") as caught:
            made(table, **options)
        assert caught.value.option == "--id"
    assert len(made(table, id="none")) == 120
    assert made(table[:119], id="SubjectID").ids[5] == "s5"


def test_a_kind_of_patient_is_not_an_id(table):
    assert len(made(table.assign(patient=["in", "out"] * 60))) == 120


def test_methods_for_two_arms_refuse_more_by_name(table):
    with pytest.raises(InputError, match=r"OWL compares two arms, and dose has 3 \(0, 10, 20\)"):
        made(table, "dose").require_two_arms("OWL")


def test_a_misspelt_keyword_is_not_ignored(table):
    with pytest.raises(TypeError, match="horizn"):
        made(table, horizn=3)


def test_an_arm_that_is_asked_for_is_never_a_missing_code(table):
    assert made(table, ["NA", "drug"] * 60, arms="NA,drug").labels.arms == ("NA", "drug")
