"""A rule knows the patients that it was fitted on, and holds none of them."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from mlhet import OutcomeWeightedLearner, evaluate_rule, fit_rule, load_rule, save_rule

MARKERS = ["m0", "m1", "m2", "m3"]


def trial(seed, n=300, digits=2):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(n, 4)).round(digits), columns=MARKERS)
    arm = rng.choice(["a", "b"], n)
    y = rng.normal(np.where(arm == "a", 1, -1) * np.sign(table.m0))
    return table.assign(sex=rng.choice(["f", "m"], n), arm=arm, y=y, other=y + rng.normal(size=n))


def saved(fit, tmp_path):
    save_rule(fit, tmp_path / "rule.json")
    return tmp_path / "rule.json"


def as_format_2(path, table):
    document, x = json.loads(path.read_text()), table[MARKERS]
    ranges = {"typical": x.median().tolist(), "lowest": x.min().tolist(), "highest": x.max().tolist()}
    del document["sketches"]
    path.write_text(json.dumps(document | {"format_version": 2, "columns": {"names": MARKERS, **ranges}}))


@pytest.mark.parametrize("version", [2, 3])
def test_a_trial_that_shares_patients_with_the_rules_own_confirms_nothing(tmp_path, version):
    own = trial(0)
    path = saved(fit_rule(own, "arm", "y", markers=MARKERS, kernel="linear"), tmp_path)
    if version == 2:
        as_format_2(path, own)
    rule = load_rule(path)
    for table in (own, own[own.m0 > -2], own[20:], pd.concat([trial(1), own], ignore_index=True)):
        for outcome in ("y", "other"):
            result = evaluate_rule(rule, table, "arm", outcome)
            assert (result.gain.low > 0, result.confirmed) == (True, False)
    assert all(evaluate_rule(rule, trial(seed), "arm", "y").confirmed for seed in range(1, 30))


def test_with_few_kinds_of_marker_the_outcomes_tell(tmp_path):
    own = trial(0, digits=0)
    rule = load_rule(saved(fit_rule(own, "arm", "y", markers=["m0", "sex"]), tmp_path))
    assert evaluate_rule(rule, own[100:], "arm", "y").is_own_trial
    assert evaluate_rule(rule, own, "arm", "other").is_own_trial
    assert not evaluate_rule(rule, trial(1, digits=0), "arm", "y").is_own_trial


@pytest.mark.parametrize(
    "learn",
    [
        lambda t: fit_rule(t, "arm", "y", markers=MARKERS),
        lambda t: fit_rule(t, "arm", "y", markers=MARKERS, learner="tree"),
        lambda t: fit_rule(t, "arm", "y", markers=MARKERS, kernel="gaussian"),
        lambda t: OutcomeWeightedLearner(kernel="gaussian").fit(t[MARKERS], t.y, arm=t.arm).rule_,
    ],
    ids=["terms", "tree", "gaussian", "estimator"],
)
def test_no_patients_value_is_in_a_saved_rule_as_a_number_or_in_words(tmp_path, learn):
    table = trial(0, 201, digits=14)
    text, x = saved(learn(table), tmp_path).read_text(), table[MARKERS].to_numpy()
    numbers = np.array(re.findall(r"-?\d+\.\d+(?:e-?\d+)?", text), float)
    values = np.concatenate([x, (x - x.mean(axis=0)) / x.std(axis=0)]).ravel()
    assert np.mean(np.abs(values[:, None] - numbers).min(axis=1) < 1e-7) < 0.002
    assert not np.any(np.abs(x.ravel()[:, None] - numbers) < 1e-10)
