"""Rules and run folders as earlier releases wrote them. Never write these files again.

Each release's `results.json` has its own answers: `itr predict` on `patients.csv`, and `run report`.
The rules were fitted to the simulated sample trials.
"""

import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mlhet import InputError, load_rule, run_study, save_rule
from mlhet.core.studies import find_study

HERE = Path(__file__).parent
RULES, RUNS = (sorted(HERE.glob(f"*/{kind}/*")) for kind in ("rules", "runs"))


def release_and_name(path):
    return f"{path.parents[1].name}-{path.stem}"


def answer_at_the_time(path):
    return json.loads((path.parents[1] / "results.json").read_text())[path.parent.name][path.stem]


def test_every_stored_file_is_found():
    assert (len(RULES), len(RUNS)) == (10, 10)


@pytest.mark.parametrize("rule", RULES, ids=release_and_name)
def test_a_rule_gives_the_same_advice_also_once_saved_again(mlhet, rule):
    then = answer_at_the_time(rule)
    save_rule(load_rule(rule), "again.json")
    for path in (rule, "again.json"):
        now = mlhet("itr", "predict", path, HERE / "patients.csv", "--json").json
        assert (now["recommended"], now["outside_range"]) == (then["recommended"], then["outside_range"])
        np.testing.assert_allclose(now["scores"], then["scores"], rtol=1e-10)


@pytest.mark.parametrize("folder", RUNS, ids=release_and_name)
def test_a_run_gives_the_same_report(mlhet, folder):
    then, now = answer_at_the_time(folder), mlhet("run", "report", folder, "--json").json
    for measure, figures in then.pop("summary").items():
        assert now["summary"][measure] == pytest.approx(figures, rel=1e-12)
    assert {key: now[key] for key in then} == then


@pytest.mark.parametrize("folder", RUNS, ids=release_and_name)
def test_a_run_is_continued_only_by_the_algorithm_that_began_it(tmp_path, folder):
    """If this fails, a study's numbers have changed: raise its `version`."""
    then = answer_at_the_time(folder)
    run = partial(run_study, then["study"], then["parameters"], replicates=2)
    shutil.copytree(folder, tmp_path / "old")
    if find_study(then["study"]).version_for(then["parameters"]) != then["algorithm_version"]:
        with pytest.raises(InputError, match="version"):
            run(out=tmp_path / "old")
        return
    old, new = (pd.DataFrame(run(out=tmp_path / name).records()) for name in ("old", "new"))
    pd.testing.assert_frame_equal(old, new, rtol=1e-3)  # the solver's tolerance
