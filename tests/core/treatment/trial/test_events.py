import numpy as np
import pytest
from numpy.testing import assert_array_equal

from mlhet import InputError
from mlhet.core.treatment.trial.intake import make_trial


def made(table, outcome="time", **options):
    return make_trial(table, "arm", outcome, markers="x1", **options).as_given()


@pytest.mark.parametrize(
    ("event", "no", "yes"),
    [
        ("died", 0, 1),
        ("died", False, True),
        ("died", "No", "Yes"),
        ("status=2", 1, 2),
        ("status=dead", "Alive", "Dead"),
        ("CNSR=0", 1, 0),
        ("cens=1", 0, 1),
    ],
)
def test_every_coding_of_the_event_gives_the_same_trial(censored, event, no, yes):
    table = censored()
    coded = table.drop(columns="died").assign(**{event.split("=")[0]: np.where(table.died, yes, no)})
    assert_array_equal(made(coded, event=event).follow_up.event, table.died)
    assert_array_equal(made(coded, event=event).benefit, made(table, event=table.died.to_numpy()).benefit)


def test_several_values_can_be_the_event(censored):
    table = censored().assign(
        status=lambda t: np.where(t.died, np.where(t.x2 > 0, "death", "relapse"), "none")
    )
    both = made(table, event="status=relapse,death")
    assert (both.labels.event, both.account.cautions) == ("status=death,relapse", ())
    assert_array_equal(both.follow_up.event, table.died)


@pytest.mark.parametrize(
    ("change", "options", "option", "named"),
    [
        (lambda t: t.assign(time=t.time - 0.01), {}, "--outcome", "negative"),
        (lambda t: t.assign(time="long"), {}, "--outcome", "as a number"),
        (lambda t: t.assign(time=(t.time > 1) * 1), {}, "--outcome", "only 0 and 1"),
        (lambda t: t.assign(died=t.died + 1), {}, "--event", "values 1, 2"),
        (lambda t: t.assign(died=np.where(t.index == 3, 2, t.died)), {}, "--event", "values 0, 1, 2"),
        (lambda t: t.assign(censored=t.died), {"event": "censored"}, "--event", "could mean"),
        (lambda t: t.assign(alive=1 - t.died), {"event": "alive"}, "--event", "could mean"),
        (lambda t: t.assign(died=t.died.where(t.died == 1)), {"missing": "drop"}, "--event", "or missing"),
        (lambda t: t.assign(time=t.time.where(t.died == 1)), {"missing": "drop"}, "--outcome", "last seen"),
        (lambda t: t.assign(died=t.died.where(t.index > 2)), {}, "--missing", r"died \(3\)"),
        (lambda t: t.assign(died=t.died * (t.index < 12)), {}, "--event", "too few events"),
        (lambda t: t.assign(x1=t.died), {}, "--markers", "just a copy of the outcome"),
        (lambda t: t, {"event": "died=yes"}, "--event", "0, 1"),
        (lambda t: t, {"horizon": 0.002}, "--horizon", "too few events"),
        (lambda t: t, {"horizon": 365}, "--horizon", "follow-up in arm . ends"),
        (lambda t: t, {"horizon": -1}, "--horizon", "above 0"),
        (lambda t: t, {"scale": "hazard"}, "--scale", "mean, survival"),
        (lambda t: t, {"good": 1}, "--good", "not for a censored"),
        (lambda t: t, {"event": "none", "horizon": 1}, "--event", "is for a censored"),
    ],
)
def test_a_refusal_names_the_cause_and_the_option(censored, change, options, option, named):
    with pytest.raises(InputError, match=named) as caught:
        made(change(censored()), **{"event": "died", **options})
    assert caught.value.option == option


def test_a_horizon_that_few_reach_is_pointed_out(censored):
    table = censored()
    assert (
        "Few patients reach"
        in made(table, event="died", horizon=table.groupby("arm").time.max().min()).account.cautions[0]
    )


@pytest.mark.parametrize(
    ("time", "event"),
    [
        ("time", "status"),
        ("days", "cens"),
        ("AVAL", "CNSR"),
        ("OS.time", "OS"),
        ("rfstime", "status"),
        ("futime", "fustat"),
        ("PFS (months)", "PFS event"),
        ("FollowUpYears", "Vital Status"),
        ("y", "censored"),
    ],
)
def test_a_time_with_an_event_column_is_not_taken_at_face_value(censored, time, event):
    table = censored().rename(columns={"time": time, "died": event})
    with pytest.raises(InputError, match="look like a censored time") as caught:
        made(table, time)
    assert caught.value.option == "--event"
    assert made(table, time, event="none").follow_up is None


def test_an_event_whenever_it_came_is_refused_but_one_by_a_time_that_all_reached_is_not(censored):
    table = censored()
    with pytest.raises(InputError, match="look like a censored time"):
        made(table, "died", good=0)
    assert made(table.assign(died=(table.time < 1) * 1), "died", good=0).labels.good == "0"


@pytest.mark.parametrize(
    ("names", "outcome"),
    [
        ({"died": "smoking_status"}, "time"),
        ({"died": "adverse_event"}, "time"),
        ({"died": "cens", "x2": "cd4"}, "cd4"),
        ({"time": "score"}, "score"),
    ],
)
def test_other_outcomes_beside_such_columns_are_left_alone(censored, names, outcome):
    assert made(censored().assign(x2=lambda t: t.x2 + 9).rename(columns=names), outcome).follow_up is None


@pytest.mark.parametrize("spelling", ["dead.", "daed", "died"])
def test_a_misspelt_event_is_not_counted_as_censored(censored, spelling):
    table = censored().assign(status=lambda t: np.where(t.died, "dead", "alive"))
    table.loc[table.died.idxmax(), "status"] = spelling
    with pytest.raises(InputError, match="misspelling of"):
        made(table, event="status=dead")
    assert_array_equal(made(table, event=f"status=dead,{spelling}").follow_up.event, table.died)
