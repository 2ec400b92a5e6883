import json
import shlex
import time
from pathlib import Path

import pytest

from mlhet.commands.catalog import members_of
from mlhet.core.work import Work
from mlhet.tui.panes.files import SAMPLES

TRIAL = {"FILE": ("trial.csv",), "--arm": ("arm",), "--outcome": ("improvement",)}


@pytest.mark.parametrize(
    ("pane", "values"),
    [
        (
            "Effect",
            {"FILE": ("scores.csv", "scores_test.csv"), "--ci": ("delong",), "--partial": ("0.8", "1")},
        ),
        ("Compare", {"FILE": ("scores.csv",), "--score": ("score", "forest")}),
        ("Calculator", {"--d": ("2",), "--f": ("-0.2",), "--subtypes": ("2",)}),
        ("Calculator", {"TASK": ("estimate",), "FILE": ("weights_north.csv", "weights_south.csv")}),
        ("Sites", {"FILE": ("sites.csv",), "--exclude": ("age", "sex"), "--seed": ("3",)}),
        (
            "Trial",
            {**TRIAL, "TASK": ("test",), "--candidates": ("crp", "sex"), "--lower-is-better": ("yes",)},
        ),
        ("Runs", {"--replicates": ("6",), "--features": ("40",)}),
    ],
)
async def test_the_command_shown_gives_the_same_result(session, mlhet, pane, values):
    async with session() as user:
        await user.app.start(pane, values, run=True)
        await user.settle()
        if pane == "Effect":
            await user.press("left")
        await user.save("app.json")
        await user.press("ctrl+l")
        assert "mlhet " in user.screen
        await user.press("enter")
        program, *arguments = shlex.split(user.app.clipboard)
    if pane == "Runs":
        Path("mlhet-runs").rename("earlier")  # or the command would only read the app's replicates
    assert program == "mlhet"
    assert mlhet(*arguments, "--json").json == json.loads(Path("app.json").read_text())


@pytest.mark.parametrize("index", range(len(SAMPLES)))
async def test_each_sample_opens_on_its_answer(session, index):
    async with session() as user:
        await user.press(*["down"] * index, "enter")
        assert f" {SAMPLES[index].pane}]" in user.screen
        assert user.app.pane.finished and user.app.pane.view.has_focus


async def test_columns_and_the_positive_class_are_chosen_beside_a_preview(session):
    rows = "".join(f"{1 + i % 2},{i % 7 + i % 2},{i * i % 11}\n" for i in range(40))
    Path("odd.csv").write_text("kind,first,second\n" + rows)
    async with session("odd.csv") as user:
        assert "[F2 Files]" in user.screen and "second" in user.screen
        await user.choose("--label", "kind")
        await user.choose("--score", "first")
        await user.press("ctrl+r")
        assert "!positive" in user.screen
        await user.choose("--positive", "2")
        assert (user.result.positive, user.result.score) == ("2", "first") and user.result.auc.value > 0.5


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "bad.csv"),
        ("", "bad.csv"),
        ("label,score\n1,2\n1,3\n", "one"),
        ("label,score\n1,2\n0,1\n1,3\n0,x\n", "row 5"),
    ],
)
async def test_bad_input_is_a_message_and_the_app_carries_on(session, content, message):
    if content is not None:
        Path("bad.csv").write_text(content)
    async with session("bad.csv") as user:
        assert "\n! " in user.screen and message in user.screen and "fault" not in user.screen
        await user.open("scores.csv")
        assert "\n! " not in user.screen and user.result.n_positive > 100


async def test_the_table_follows_a_file_that_grows(session):
    Path("live.csv").write_text("label,score\n0,1\n1,3\n0,2\n1,4\n")
    async with session("live.csv") as user:
        assert user.result.auc.value == 1
        with Path("live.csv").open("a") as file:
            file.write("1,0\n1,0\n")
        await user.until(lambda: user.app.pane.finished and user.result.auc.value == 0.5)


async def test_grouping_gives_a_forest_plot(session):
    async with session("scores.csv") as user:
        await user.choose("--by", "site")
        assert "Pooled" in user.screen and "◆" in user.screen


async def test_the_calculator_follows_typing_and_takes_d_from_the_file(session):
    async with session("scores.csv") as user:
        d = user.result.d_ml_auc.value
        await user.press("f5")
        assert "69.1% at a new site" in user.screen
        await user.fill("--f", "7")
        lines = user.screen.splitlines()
        assert lines[next(i for i, line in enumerate(lines) if "!f" in line) + 1].startswith("! ")
        assert "69.1%" not in user.screen
        await user.fill("--f", "1")
        assert "84.1% at a new site" in user.screen
        await user.press("ctrl+g")
        assert f"d = {d:.4g}, f = 1" in user.screen


async def test_a_run_grows_is_cancelled_and_is_resumed_from_the_list(session, mlhet):
    async with session() as user:
        await user.press("f8")
        assert len(user.app.pane.form.field("TASK").setting.choices) == len(members_of("run"))
        await user.fill("--replicates", "100000")
        await user.send("ctrl+r")
        await user.until(lambda: "/100,000" in user.screen and "paper's lowest" in user.screen)
        await user.press("escape")
        assert "Cancelled" in user.screen
    stored = mlhet("run", "report", next(Path("mlhet-runs").iterdir()), "--json").json["replicates"]
    async with session() as user:
        await user.press("f8", "ctrl+o")
        assert f"unfinished{stored:>7}/100000" in user.screen
        await user.press("enter")
        await user.fill("--replicates", str(stored + 3))
        await user.press("ctrl+r")
        resumed = user.app.pane.finished.report.data["summary"]["correlation"]
    unbroken = mlhet("run", "sim", "--replicates", stored + 3, "--out", "unbroken", "--json").json
    assert (resumed if isinstance(resumed, dict) else vars(resumed)) == unbroken["summary"]["correlation"]


@pytest.mark.parametrize("task", ["test", "select"])
async def test_markers_appear_as_they_are_tested_and_a_cancelled_job_is_no_result(session, monkeypatch, task):
    advance = Work.advance

    def stall(work, steps=1):
        advance(work, steps)
        while work.total == 3 and work.done:
            time.sleep(0.01)
            work.check()

    monkeypatch.setattr(Work, "advance", stall)
    values = {**TRIAL, "TASK": (task,), "--candidates": ("crp", "age", "bmi"), "--jobs": ("1",)}
    async with session() as user:
        await user.app.start("Trial", values, run=True)
        await user.until(lambda: all(part in user.screen for part in ("Esc Cancel", "░", "Value gain")))
        await user.press("ctrl+c", "tab")
        assert "Cancelled" in user.screen and user.app.pane.finished is None
