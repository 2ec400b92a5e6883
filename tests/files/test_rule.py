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


@pytest.mark.parametrize("kernel", ["linear", "gaussian"])
def test_a_saved_rule_gives_the_same_scores(samples, tmp_path, kernel):
    table = pd.read_csv(samples / "trial.csv").assign(constant=1.0)
    fit = fit_rule(table, "arm", "improvement", markers=["age", "smoker", "constant"], kernel=kernel)
    save_rule(fit, tmp_path / "rule.json")
    assert_array_equal(load_rule(tmp_path / "rule.json").scores(table), fit.rule.scores(table))


def places(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(child, dict | list):
            yield from places(child)


@pytest.mark.parametrize("name", ["linear_v1.json", "gaussian_v1.json"])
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
                patient = [[50 if each.levels is None else each.levels[0] for each in rule.variables]]
                assert np.isfinite(rule.scores(patient)).all()
        node[key] = kept
    assert refused > 200


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"age,arm\n1,2\n", "not a saved rule"),
        (b"\xff\xfe\x00", "not a saved rule"),
        (b"[" * 100_000, "not a saved rule"),
        (b'{"format": "mlhet treatment rule", "format_version": 2}', "Upgrade mlhet"),
        (b'{"format": "mlhet treatment rule", "format_version": 1}', "no 'markers'"),
    ],
    ids=["table", "bytes", "nested", "newer", "empty"],
)
def test_other_files_are_refused(tmp_path, content, message):
    (tmp_path / "rule.json").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_rule(tmp_path / "rule.json")
