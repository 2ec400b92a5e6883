"""Each design of a study can be analysed from the screen alone, and gives what its command gives."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.tui.conftest import SITES, TRIAL


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def line_of(user):
    assert user.app.pane.is_current(), user.screen
    return str(user.app.pane.finished.command)


async def test_two_plain_files_give_a_roc(session):
    Path("run").mkdir()
    Path("run/labels.txt").write_text("0\n0\n1\n1\n0\n1\n")
    Path("run/values.txt").write_text("0.1\n0.6\n0.5\n0.9\n0.2\n0.7\n")
    async with session() as user:
        await user.open("labels.txt")
        assert "Which file has the other?" in user.screen and "values.txt" in user.screen
        await user.answer("values.txt")
        assert user.result.auc.value == pytest.approx(8 / 9) and "ROC" in user.screen
        assert user.keys - len("values.txt") <= 8


async def test_a_censored_outcome_is_asked_about_and_judged_at_a_horizon(session, rng):
    risk = rng.uniform(0.1, 0.9, 400)
    event, end = rng.exponential(-5 / np.log1p(-risk)), rng.uniform(0, 9, 400)
    table = {"pid": range(400), "time": np.minimum(event, end), "event": 1 * (event < end), "risk_5y": risk}
    pd.DataFrame(table).to_csv("cohort.csv", index=False)
    async with session("cohort.csv") as user:
        assert "Is the outcome censored?" in user.screen
        await user.type(["enter", "5", "enter"])
        assert line_of(user) == "mlhet effect cohort.csv --time time --horizon 5"
        await user.press("ctrl+g")
        assert line_of(user) == "mlhet calibration cohort.csv --time time --horizon 5"


@pytest.mark.parametrize(("column", "flag"), [("sampling_weight", "--sample-weight"), ("count", "--count")])
async def test_weights_and_counts_are_asked_about(session, column, flag):
    rows = "".join(f"{at % 2},{at // 2 + 2 * (at % 2)},{2 + at * 7 % 9}\n" for at in range(20))
    Path("rows.csv").write_text(f"label,score,{column}\n{rows}")
    async with session("rows.csv") as user:
        assert column in user.screen and not user.app.pane.finished
        await user.press("enter")
        assert line_of(user) == f"mlhet effect rows.csv {flag} {column}"


async def test_a_clustered_trial_is_asked_about(session, rng):
    ward = np.repeat(np.arange(20), 12)
    table = {"ward": [f"W{at}" for at in ward], "arm": np.array(["usual", "new"])[ward % 2]}
    table |= {"score": rng.normal(size=20)[ward] + rng.normal(size=240), "age": rng.integers(30, 80, 240)}
    pd.DataFrame(table).to_csv("wards.csv", index=False)
    async with session("wards.csv") as user:
        assert user.app.pane.NAME == "Data"
        await user.press("f7", "enter")
        for answer in ("score", "age", "higher"):
            await user.answer(answer)
        assert "What was randomised?" in user.screen
        await user.press("enter")
        assert "--cluster ward" in line_of(user)


async def test_the_rest_of_a_design_is_under_more_settings_and_no_first_screen_has_grown(session):
    async def first_screen():
        await user.press("ctrl+e")
        return [field.setting.flag for field in user.app.pane.form.fields[:-1]]

    async with session("scores.csv") as user:
        assert len(await first_screen()) == 8
        await user.start("Sites", SITES)
        assert len(await first_screen()) == 9 + 2  # and the two that were set
        await user.start("Trial", TRIAL)
        assert len(await first_screen()) == 10
        await user.type(["up", "enter", *"control", "enter", *"standard", "enter"])
        await user.type(["down", "enter", *"cut-p", "enter", *"age=50,65", "enter"])
        assert line_of(user).endswith("--control standard --cuts age=50,65") and "age > 65" in user.screen


async def test_a_file_with_its_subjects_in_columns_is_transposed(session):
    pd.read_csv("scores.csv")[["subject", "diagnosis", "score"]].T.to_csv("wide.csv", header=False)
    async with session() as user:
        await user.start("Data", {"FILE": ("wide.csv",)})
        await user.type(["ctrl+e", *"subjects in", "enter", *"yes", "enter"])
        assert "260 rows · 3 columns" in user.screen
        await user.press("f3")
        assert line_of(user).endswith("--transpose") and round(user.result.auc.value, 3) == 0.831


async def test_a_label_that_is_a_row_leads_to_the_question_whether_to_transpose(session):
    pd.read_csv("sites.csv").iloc[:, :9].T.to_csv("wide.csv", header=False)
    async with session() as user:
        await user.start("Sites", {"FILE": ("wide.csv",), "--repeats": ("1",)})
        assert "Or type its row's name" in user.screen
        await user.answer("diagnosis")
        assert "Subjects in columns?" in user.screen and user.app.pane.asker.highlighted == "no"
        await user.answer("yes")
        assert "--transpose" in line_of(user)


async def test_a_model_is_saved_applied_to_the_site_left_out_and_its_result_pooled(session, mlhet):
    mlhet("effect", "scores_test.csv", "--output", "theirs.json")
    async with session() as user:
        await user.start("Sites", SITES)
        await user.press("x", "ctrl+g", "down", "enter", "ctrl+g", "enter", "down", "enter")
        _, *arguments = shlex.split(line_of(user))
        assert arguments[:4] == ["het", "apply", "het-fit-model.json", "sites.csv"]
        assert user.result.auc.value > 0.6 and "site=" in arguments[-1]
        await user.save("ours-result.json")
        await user.type(["ctrl+g", "enter", *"ours", "tab", *"theirs", "enter"])
        assert line_of(user) == "mlhet het pool ours-result.json theirs.json"
    sent = json.loads(Path("ours-result.json").read_text())
    assert sent == mlhet(*arguments, "--no-rows", "--json").json and "scores" not in sent


async def test_a_plan_from_a_pilot_does_not_analyse_it_again(session, mlhet, monkeypatch):
    async with session() as user:
        await user.start("Sites", SITES)
        with monkeypatch.context() as patch:
            patch.setattr("mlhet.tui.state.command_line.analyse", None)
            await user.press("ctrl+g", "enter", "right", "down", "right")
        await user.save("plan.json")
        _, *arguments = shlex.split(line_of(user))
        await user.press("ctrl+g")
        assert "sites.csv" not in line_of(user) and "--target 0.71" in line_of(user)
    assert "--per-class" in arguments
    assert json.loads(Path("plan.json").read_text()) == mlhet(*arguments, "--json").json
