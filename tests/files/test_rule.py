import json
from math import exp
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from mlhet import InputError, fit_rule, load_rule, save_rule

STORED = Path(__file__).with_name("rules")


def test_stored_version_1_rules_keep_their_meaning():
    linear, patients = load_rule(STORED / "linear_v1.json"), [[60, "never"], [60, "current"], [50, "never"]]
    assert linear.scores(patients) == pytest.approx([-1, 1, 0])
    assert linear.recommend(patients).tolist() == ["placebo", "drug", "placebo"]
    gaussian, patients = load_rule(STORED / "gaussian_v1.json"), [[50, 1], [70, 9]]
    assert gaussian.scores(patients) == pytest.approx([2 - exp(-2), 3 * exp(-2) - 2])
    assert gaussian.recommend(patients).tolist() == [10, 0]


@pytest.mark.parametrize("how", [{"kernel": "linear"}, {"kernel": "gaussian"}, {}, {"learner": "tree"}])
def test_a_saved_rule_gives_the_same_scores(samples, tmp_path, how):
    table = pd.read_csv(samples / "trial.csv")[:300].assign(constant=1.0)
    fit = fit_rule(table, "arm", "improvement", markers=["age", "smoker", "constant"], **how)
    save_rule(fit, tmp_path / "rule.json")
    assert_array_equal(load_rule(tmp_path / "rule.json").scores(table), fit.rule.scores(table))


def places(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(child, dict | list):
            yield from places(child)


@pytest.mark.parametrize("name", sorted(path.name for path in STORED.iterdir()))
def test_any_damaged_field_gives_a_clear_error_or_a_rule_that_works(tmp_path, name):
    document, path, refused = json.loads((STORED / name).read_text()), tmp_path / "rule.json", 0
    for node, key in list(places(document)):
        kept = node[key]
        for node[key] in (None, "x", [], {}, [[1]], float("nan"), 10**400):
            path.write_text(json.dumps(document))
            try:
                rule = load_rule(path)
            except InputError:
                refused += 1
            else:
                patient = {each.name: [each.levels[0] if each.levels else 50] for each in rule.variables}
                assert np.isfinite(rule.scores(patient)).all()
        node[key] = kept
    assert refused > 200


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"age,arm\n1,2\n", "not a saved rule"),
        (b"\xff\xfe\x00", "not a saved rule"),
        (b"[" * 100_000, "not a saved rule"),
        (b'{"format": "mlhet treatment rule", "format_version": 4}', "Upgrade mlhet"),
        (b'{"format": "mlhet treatment rule", "format_version": 1}', "no 'arm'"),
    ],
    ids=["table", "bytes", "nested", "newer", "empty"],
)
def test_other_files_are_refused(tmp_path, content, message):
    (tmp_path / "rule.json").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_rule(tmp_path / "rule.json")


def test_stored_version_2_rules_keep_their_meaning():
    patients = {"age": [50, 51, 70, None], "smoker": ["never", "former", "current", "never"]}
    terms, tree = load_rule(STORED / "terms_v2.json"), load_rule(STORED / "tree_v2.json")
    assert terms.scores(patients) == pytest.approx([3.0, 0.5, -1.5, 2.0])
    assert tree.recommend(patients).tolist() == ["drug", "placebo", "surgery", "drug"]
    assert (tree.labels.event, tree.labels.horizon, tree.labels.costs) == ("status=dead", 24, (0, 1, 2))


def test_stored_version_3_rules_keep_their_meaning():
    rule = load_rule(STORED / "risk_v3.json")
    patients = {"age": [50, 50, 70, 70], "smoker": ["never", "current", "never", "current"]}
    # The log odds are −3, −2, −1.5 and −0.5, so the risks are 4.7%, 11.9%, 18.2% and 37.8%.
    assert rule.scores(patients) == pytest.approx([-0.02, 0.01, 0.01, 0.06])


def written(tmp_path, text):
    (tmp_path / "rule.json").write_text(text, encoding="utf-8-sig")
    return load_rule(tmp_path / "rule.json")


@pytest.mark.parametrize(
    ("test", "arms"), [("above", "BBA"), ("at_least", "BAA"), ("below", "ABB"), ("at_most", "AAB")]
)
def test_a_cut_off_written_by_hand_treats_its_own_value_as_it_says(tmp_path, test, arms):
    rule = written(tmp_path, f'{{"marker": "age", "{test}": 65, "then": "A", "else": "B"}}')
    assert "".join(rule.recommend({"age": [64, 65, 66]})) == arms


def test_a_tree_written_by_hand_can_be_saved_again(tmp_path):
    stage = {"marker": "stage", "in": [3, 4], "not_in": [1, 2], "then": "B", "else": "C", "missing": "then"}
    rule = written(tmp_path, json.dumps({"marker": "crp", "is_missing": True, "then": "A", "else": stage}))
    save_rule(rule, tmp_path / "again.json")
    patients = {"crp": [None, 1, 1, 1], "stage": [1, 2, 3, None]}
    assert load_rule(tmp_path / "again.json").recommend(patients).tolist() == ["A", "C", "B", "B"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('"over": 65, "then": "A", "else": "B"', "the key 'over'"),
        ('"above": "65", "then": "A", "else": "B"', "must be a number"),
        ('"above": 1e999, "then": "A", "else": "B"', "must be a number"),
        ('"above": 40, "below": 65, "then": "A", "else": "B"', "just one of"),
        ('"above": 40, "above": 65, "then": "A", "else": "B"', "'above' twice"),
        ('"above": 65, "then": "A"', "needs 'then', 'else'"),
        ('"above": 65, "then": "A", "else": "A"', "two arms or more"),
        ('"above": 65, "then": "A", "else": null', "an arm's name"),
        ('"above": 65, "then": "A", "else": "B", "missing": "A"', "'missing' must be"),
        ('"in": ["old"], "then": "A", "else": "B"', "all the others under 'not_in'"),
        ('"in": ["old"], "not_in": ["old"], "then": "A", "else": "B"', "old both in"),
        ('"above": 65, "then": "A", "else": "B",', "line 1, column"),
    ],
)
def test_a_mistake_in_a_rule_written_by_hand_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        written(tmp_path, f'{{"marker": "age", {text}}}')
