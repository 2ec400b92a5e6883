"""The questions that a table of labels and scores raises, and those that it must not."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from mlhet.core.data.assumptions.stop import Stop
from mlhet.core.data.frames import as_table
from mlhet.core.effects.loading import load_scores, needed_columns
from mlhet.core.effects.options import ScoreColumns


def question(columns, label="label", **options):
    """The options of the first answer; None if nothing is asked."""
    try:
        load_scores(as_table(columns), ScoreColumns(label=label, positive="1", score=["risk"], **options))
    except Stop as stop:
        return dict(stop.answers[0].options)
    return None


def ordinary(n=400, seed=0):
    random = np.random.default_rng(seed)
    risk = expit(random.normal(-0.7, 1.2, n))
    return {"label": (random.random(n) < risk).astype(int), "risk": risk}, random


def followed(n=600, seed=0):
    """Steady rates of events and of loss, so that the cases' times are hardly the shorter."""
    random = np.random.default_rng(seed)
    risk = random.normal(size=n)
    event, lost = random.exponential(np.exp(-risk)), random.exponential(1, n)
    return (event < lost).astype(int), np.minimum(event, lost), risk


@pytest.mark.parametrize(
    ("label", "time"),
    [
        ("OS_STATUS", "OS_MONTHS"),
        ("status", "time"),
        ("E", "T"),
        ("label", "duration"),
        ("stroke", "time"),
        ("stroke", "FollowUpYears"),
        ("dementia", "days_to_dementia"),
        ("Status", "Survival_in_days"),
        ("CNSR", "AVAL"),
    ],
)
def test_a_follow_up_time_is_asked_about_until_it_is_answered(label, time):
    event, times, risk = followed()
    columns = {label: event, time: times, "risk": risk}
    assert question(columns, label) == {"--time": time, "--horizon": None}
    assert question(columns, label, time="none") is question(columns, label, time=time, horizon=1) is None


def test_complete_follow_up_is_not():
    event, times, risk = followed()
    assert question({"dead": event, "time": np.where(event, times, 99), "risk": risk}, "dead") is None


@pytest.mark.parametrize(("label", "time"), [("death", "dtime"), ("recur", "rtime")])
def test_each_event_is_offered_its_own_time(label, time):
    (death, dtime, risk), (recur, rtime, _) = followed(), followed(seed=1)
    columns = {"rtime": rtime, "recur": recur, "dtime": dtime, "death": death, "risk": risk}
    assert question(columns, label)["--time"] == time


@pytest.mark.parametrize("label", ["HER2_STATUS", "responder", "sex"])
def test_the_time_of_another_event_is_not_asked_about(label):
    (event, times, _), (columns, _) = followed(400, seed=1), ordinary()
    columns |= {label: columns.pop("label"), "OS_MONTHS": times, "OS_STATUS": event}
    assert question(columns, label) is None


ORDINARY = {
    "weight": lambda random, y: random.normal(78, 14, len(y)).round(1),
    "Weight": lambda random, y: random.normal(170, 30, len(y)).round(),
    "wt": lambda random, y: (random.normal(3.3, 0.5, len(y)) * 2).round() / 2,
    "birth_weight": lambda random, y: random.normal(3300 - 500 * y, 500).round(),
    "pack_years": lambda random, y: random.exponential(10 + 10 * y),
    "education_years": lambda random, y: random.normal(14 - 3 * y, 3).round(),
    "reaction_time": lambda random, y: random.normal(500 - 80 * y, 80),
    "runtime": lambda random, y: random.exponential(1, len(y)),
    "weeks": lambda random, y: random.normal(39 - 3 * y, 2).round(1),
    "time": lambda random, y: np.sort(random.random(len(y))),
    "months": lambda random, y: random.choice([0, 6, 12, 18, 24], len(y)),
    "age_years": lambda random, y: random.uniform(1, 90, len(y)),
    "count": lambda random, y: random.poisson(250, len(y)),
    "n": lambda random, y: 1 + random.poisson(3, len(y)),
    "fold": lambda random, y: np.arange(len(y)) % 5,
    "index": lambda random, y: np.arange(len(y)),
    "model": lambda random, y: random.choice(["Prisma", "Skyra"], len(y)),
    "site": lambda random, y: random.integers(0, 20, len(y)),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_column_raises_no_question(name):
    for seed, n in enumerate([40, 100, 400, 2000]):
        columns, random = ordinary(n, seed)
        assert question(columns | {name: ORDINARY[name](random, columns["label"])}) is None


@pytest.mark.parametrize(
    ("name", "weights"),
    [
        ("sampling_weight", lambda y, u: 1 + 9 * u),
        ("WTMEC2YR", lambda y, u: 1e4 * u),
        ("ipw", lambda y, u: 1 / u),
        ("weight", lambda y, u: np.where(y, 1, 20)),
        ("weight", lambda y, u: u / u.mean()),
        ("pw", lambda y, u: np.where(u < 0.5, 44.21, 20.36)),
    ],
)
def test_sampling_weights_are_asked_about_until_they_are_answered(name, weights):
    columns, random = ordinary()
    columns[name] = weights(columns["label"], random.random(400))
    assert question(columns) == {"--sample-weight": name}
    assert question(columns, sample_weight="none") is question(columns, sample_weight=name) is None


@pytest.mark.parametrize("name", ["n", "Freq", "weight"])
def test_a_table_of_frequencies_is_asked_about(name):
    columns = {"label": [0] * 4 + [1] * 4, "risk": [1, 2, 3, 4] * 2, name: [33, 6, 6, 11, 3, 2, 9, 40]}
    assert question(columns) == {"--count": name}
    assert question(columns, count="none") is question(columns, count=name) is None


def stacked(noises, n=120, seed=0):
    columns, random = ordinary(n, seed)
    risks = [columns["risk"] + noise * random.normal(size=n) for noise in noises]
    copies = {"k": np.arange(len(noises)).repeat(n), "rowIndex": np.tile(np.arange(n), len(noises))}
    return {"label": np.tile(columns["label"], len(noises)), "risk": np.concatenate(risks), **copies}


@pytest.mark.parametrize("has_index", [True, False])
def test_stacked_models_are_judged_apart(has_index):
    columns = stacked([0.01, 0.3, 5], n=300)
    if not has_index:
        del columns["rowIndex"]
    assert question(columns) == {"--by": "k"}
    assert question(columns, by="k") is question(columns, id="none") is None


@pytest.mark.parametrize("seed", range(10))
def test_copies_of_one_model_are_not_taken_for_several(seed):
    columns = stacked([0.5] * 10, n=60, seed=seed)
    assert question(columns) is None  # rowIndex is taken as the subject
    columns["_mi_id"] = columns.pop("rowIndex")
    assert question(columns) == {"--id": "_mi_id"}
    del columns["_mi_id"]
    assert question(columns) == {"--where": "k=0"}


def test_a_column_that_the_label_recodes_is_not_one_of_subjects():
    month = np.arange(240) % 12
    assert question(ordinary(240)[0] | {"label": (month < 3).astype(int), "month": month}) is None


def test_the_answers_in_a_message_give_the_right_result(mlhet, tmp_path):
    frame = pd.DataFrame(stacked([0.01, 0.3, 5], n=300))
    frame.to_csv(tmp_path / "tunings.csv", index=False)
    command = ["effect", "tunings.csv", "--label", "label", "--score", "risk", "--json"]
    stopped = mlhet(*command)
    assert stopped.status and "--by k." in stopped.err and not stopped.out
    aucs = [row["auc"]["value"] for row in mlhet(*command, "--by", "k").json["results"]]
    assert aucs == approx([roc_auc_score(rows.label, rows.risk) for _, rows in frame.groupby("k")])


@pytest.mark.parametrize("command", ["effect", "calibration", "compare"])
def test_each_command_asks(mlhet, tmp_path, command):
    event, times, risk = followed()
    frame = pd.DataFrame({"dead": event, "time": times, "a": expit(risk), "b": expit(risk + times)})
    frame.to_csv(tmp_path / "cohort.csv", index=False)
    assert "--time time --horizon" in mlhet(command, "cohort.csv", "--label", "dead", "--score", "a,b").err


@pytest.mark.parametrize("kind", ["another event", "a count of lesions", "weights"])
def test_a_long_file_keeps_the_columns_that_decide_the_question(kind):
    (event, times, _), (columns, random) = followed(400, seed=1), ordinary()
    columns |= {
        "another event": {"OS_MONTHS": times, "OS_STATUS": event},
        "a count of lesions": {"count": random.poisson(3, 400), "volume": random.random(400)},
        "weights": {"ipw": 1 + random.random(400), "volume": random.random(400)},
    }[kind]
    kept = needed_columns(as_table(columns), ScoreColumns(label="label", score=["risk"]))
    expected = {"--sample-weight": "ipw"} if kind == "weights" else None
    assert question({name: columns[name] for name in kept}) == question(columns) == expected


@pytest.mark.parametrize("order", ["k", "rowIndex"])
def test_a_long_file_keeps_the_column_of_models_in_either_order(order):
    frame = pd.DataFrame(stacked([0.01, 0.3, 5], n=300)).sort_values(order)
    kept = needed_columns(as_table(frame[:100]), ScoreColumns(label="label", score=["risk"]))
    assert question(frame[kept]) == {"--by": "k"}
