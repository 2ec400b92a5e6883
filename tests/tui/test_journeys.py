"""Whole jobs by keyboard, each within its number of keys. The names of files are not counted."""

import csv
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from mlhet.core.errors import Cancelled
from mlhet.core.work import Work
from mlhet.runs.runner import run_study

sizes = pytest.mark.parametrize("size", [(80, 24), (200, 50)])


def rows_of(name):
    return list(csv.DictReader(Path(name).read_text().splitlines()))


async def test_asah_to_a_saved_table_and_figure_and_to_its_misclassified(session, mlhet, reference_data):
    shutil.copy(reference_data / "scores/aSAH.csv", ".")
    async with session() as user:
        await user.open("aSAH.csv")
        await user.press("enter", "enter")
        assert "Which is the case: Good (72) or Poor (41)?" in user.screen
        await user.press("down", "enter")
        assert "Which columns hold the scores?" in user.screen
        await user.press("down", "enter", "ctrl+s", "down", "down", "enter", "ctrl+s", "down", "enter")
        assert user.keys <= 20 and "Saved effect.png" in user.screen

        user.keys = 0
        await user.press("right", "enter")
        threshold, listed = user.result.threshold, user.app.pane.view.board.panel.shown_table().rows
        assert user.keys <= 5 and "Missed" in user.screen
    poor = [float(row["s100b"]) for row in rows_of("aSAH.csv") if row["outcome"] == "Poor"]
    assert all({"Poor", rows_of("aSAH.csv")[row[0] - 2]["age"]} <= set(row) for row in listed)
    assert len(listed) == sum(score < threshold for score in poor) > 0
    direct = mlhet("effect", "aSAH.csv", "--score", "s100b", "--positive", "Poor", "--format", "csv")
    assert Path("effect.csv").read_text() == direct.out
    assert Path("effect.png").read_bytes().startswith(b"\x89PNG")


@sizes
async def test_the_counts_and_their_subjects_follow_the_threshold(session, size):
    patients = {
        row["subject"]: float(row["score"]) for row in rows_of("scores.csv") if row["diagnosis"] == "patient"
    }
    async with session("scores.csv", size=size) as user:
        await user.press("shift+right", "right")
        missed = sum(score < user.result.threshold for score in patients.values())
        assert user.result.threshold > 0 and re.search(rf"patient +{124 - missed} +{missed} ", user.screen)
        await user.press("enter", "shift+right")
        await user.save("missed.csv")
        await user.press("ctrl+s", "up", "enter")
        threshold = user.result.threshold
    listed = {name for row in rows_of("effect-rows.csv") for name in row.values() if name in patients}
    assert listed == {name for name, score in patients.items() if score < threshold}
    assert float(rows_of("missed.csv")[0]["threshold"]) == threshold


@sizes
async def test_the_effect_of_f_and_of_the_sites_with_arrows_only(session, mlhet, size):
    async with session(size=size) as user:
        await user.press("up", "up", "right")
        assert "69% at a new site" in user.screen
        await user.press("down", "right", "right")
        by_f = user.app.pane.view.board.level.panels[0].block
        await user.press("down", "right", "right")
        by_sites = user.app.pane.view.board.level.panels[0].block
        shown = user.app.pane.finished.report.data["accuracy_test"]

    def direct(f, sites):
        return mlhet("het", "predict", "--d", 2, "--f", f, "--subtypes", sites, "--json").json[
            "accuracy_test"
        ]

    assert (by_f.x_label, by_sites.x_label) == ("Shared pattern (f)", "Training sites")
    assert shown == direct(0.54, 3)
    assert by_f.series[1].y[5] == direct(by_f.series[1].x[5], 1)
    assert by_sites.series[1].y[9] == direct(0.54, 10)


async def test_abide_to_its_worst_site_and_on_to_a_plan(session, reference_data):
    shutil.copy(reference_data / "sites/abide1_freesurfer6.csv", "abide.csv")
    async with session() as user:
        await user.open("abide.csv")
        await user.press("f6")
        await user.answer("asd")
        panel = user.app.pane.view.board.panel
        worst = min(panel.block.rows, key=lambda row: row[1].value)[0]
        await user.type(["s", *"auc", "enter", "enter"])
        assert f"› {worst}" in user.screen and "specificity" in user.screen
        await user.press("ctrl+g", "enter")
        assert user.app.pane.finished.command.name == "het plan" and "at a new site" in user.screen
        assert user.keys <= 25


@sizes
async def test_a_trial_to_its_modifiers_a_saved_rule_and_named_recommendations(session, mlhet, size):
    async with session(size=size) as user:
        await user.open("trial.csv")
        await user.press("f7")
        assert "Which column holds the arm?" in user.screen
        await user.press("enter")
        await user.answer("imp")
        await user.answer("age", "crp", "bmi")
        await user.press("enter")
        assert re.search(r"varies with (age|crp)", user.app.pane.finished.report.verdict)
        await user.press("ctrl+g", "ctrl+g", "enter", "enter", "enter")
        await user.type([*"new_patients.csv", "enter"])
        assert user.keys - len("new_patients.csv") <= 45
        assert rows_of("new_patients.csv")[0]["patient"] in user.screen
        in_app = list(user.app.pane.finished.report.data["recommended"])
    assert (
        in_app
        == mlhet("itr", "predict", "itr-fit-rule.json", "new_patients.csv", "--json").json["recommended"]
    )
    assert set(in_app) == {"standard", "biologic"}


@pytest.mark.parametrize("keys", [["ctrl+r"], ["up", "enter"]])
async def test_a_run_is_resumed_after_a_restart(session, mlhet, keys):
    class Interrupted(Work):
        def advance(self, steps=1):
            self.cancelled = self.done >= 2
            super().advance(steps)

    with pytest.raises(Cancelled):
        run_study("sim", {"features": 40}, replicates=40, jobs=1, work=Interrupted())
    async with session() as user:
        assert re.search(r"Resume \d+ of 40", user.screen)
        await user.press(*keys)
        await user.save("resumed.json")
    unbroken = mlhet("run", "sim", "--features", 40, "--replicates", 40, "--out", "unbroken", "--json").json
    assert json.loads(Path("resumed.json").read_text())["summary"] == unbroken["summary"]


async def test_a_censored_trial_with_three_arms_and_a_cost_to_a_confirmed_rule(session, mlhet):
    rng = np.random.default_rng(0)
    for name in ("first.csv", "second.csv"):
        arm, age = rng.integers(0, 3, 600), rng.integers(30, 80, 600)
        time, end = rng.exponential(np.where((arm == 1) == (age > 55), 9, 3)), rng.uniform(4, 20, 600)
        rows = zip(
            np.array(list("ABC"))[arm], np.minimum(time, end).round(2), 1 * (time < end), age, strict=True
        )
        Path(name).write_text("arm,time,cens,age\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))
    async with session("first.csv") as user:
        await user.type(["A", "right", "O", "right", "right", "M", "f7"])
        await user.answer("higher")
        assert "Which value of cens marks the event?" in user.screen and "not censored" in user.screen
        assert "VALUE" not in user.screen
        await user.answer("cens=1")
        assert "Survival" in user.app.pane.view.tabs.names
        await user.press("ctrl+g")
        await user.fill("--cost", "B=0.1")
        await user.press("enter", "ctrl+g", "down", "enter", "enter")
        await user.open("second.csv")
        answers = {"arm": "arm", "outcome": "time", "event": "cens=1"}
        while user.app.pane.asker.display:
            await user.answer(answers[user.app.pane.asker.offer.question.split()[-1][:-1]])
        assert user.app.pane.finished.command.name == "itr evaluate"
        gain = user.app.pane.finished.report.data["gain"]
    assert gain.low > 0 and '"costs"' in Path("itr-fit-rule.json").read_text()


@pytest.mark.parametrize(("answer", "arm"), [("lower", "drug"), ("higher", "placebo")])
async def test_no_rule_is_given_until_it_is_said_which_way_is_better(session, answer, arm):
    rng = np.random.default_rng(0)
    treated, age = rng.integers(0, 2, 200), rng.integers(30, 80, 200)
    pain = rng.normal(6 - 2 * treated).round(1)
    rows = zip(np.array(["placebo", "drug"])[treated], pain, age, pain > 5, strict=True)
    Path("pain.csv").write_text(
        "arm,pain,age,bad\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)
    )
    values = {"FILE": ("pain.csv",), "--arm": ("arm",), "--outcome": ("pain",), "--markers": ("age",)}
    async with session() as user:
        await user.start("Trial", values)
        await user.press("ctrl+r")
        assert "a higher or a lower pain?" in user.screen and not user.app.pane.finished
        await user.answer(answer)
        await user.press("ctrl+g")
        assert f"{arm} is better" in user.app.pane.finished.report.verdict

        await user.choose("--outcome", "bad")
        await user.press("ctrl+r")
        assert user.app.pane.asker.listed == ["False", "True"]
        await user.choose("--outcome", "pain")
        await user.press("ctrl+r")
        assert "a higher or a lower pain?" in user.screen
