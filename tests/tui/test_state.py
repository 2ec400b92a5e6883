"""What is shown, saved and given as a command belong together, whatever is done in whatever order."""

import json
import threading
from pathlib import Path

import pytest
from textual.events import Paste

from mlhet.tui.panes import analysis


@pytest.fixture
def gate(monkeypatch):
    """Commands run only while this is set."""
    is_open, analyse = threading.Event(), analysis.analyse

    def held(name, arguments, work):
        outcome = analyse(name, arguments, work)
        is_open.wait(180)
        work.check()
        return outcome

    is_open.set()
    monkeypatch.setattr(analysis, "analyse", held)
    yield is_open
    is_open.set()


async def test_keys_that_come_together_act_in_order(session, mlhet):
    async with session() as user:
        await user.type(["f5", *"1.5", "tab", *"0.25", "ctrl+s", *"fast.json", "enter"])
    expected = mlhet("het", "predict", "--d", 1.5, "--f", 0.25, "--json").json
    assert json.loads(Path("fast.json").read_text()) == expected


async def test_a_file_opened_during_a_job_never_gets_the_old_result(session, gate):
    Path("other.csv").write_text(Path("sites.csv").read_text())
    async with session() as user:
        await user.app.start("Sites", {"FILE": ("sites.csv",)}, run=True)
        await user.settle()
        gate.clear()
        await user.send("ctrl+r", "ctrl+o", *"other", "enter")
        gate.set()
        await user.press("ctrl+g")
        assert "other.csv" in user.screen and "no finished result" in user.screen
        assert "f among these sites" not in user.screen


async def test_a_cancelled_change_leaves_no_result_for_the_threshold_keys(session, gate):
    async with session("scores.csv") as user:
        await user.go_to("--score")
        gate.clear()
        await user.send("enter", *"forest", "enter")
        await user.until(lambda: "Esc Cancel" in user.screen)
        await user.send("escape")
        gate.set()
        await user.press("escape", "right")
        assert user.app.pane.finished is None and "Cancelled" in user.screen and "0.8" not in user.screen


async def test_saving_during_a_change_waits_for_its_result(session, gate):
    async with session("scores.csv") as user:
        await user.go_to("--score")
        gate.clear()
        await user.send("enter", *"forest", "enter", "ctrl+s")
        gate.set()
        await user.settle()
        await user.type([*"out.json", "enter"])
    assert json.loads(Path("out.json").read_text())["results"][0]["score"] == "forest"


async def test_the_command_is_that_of_the_result_on_the_screen(session, gate):
    async with session() as user:
        await user.app.start("Sites", {"FILE": ("sites.csv",), "--seed": ("3",)}, run=True)
        await user.settle()
        await user.fill("--seed", "4")
        assert "for earlier settings" in user.screen and user.app.pane.view.has_class("-stale")
        gate.clear()
        await user.send("ctrl+r", "ctrl+l", "enter")
        assert user.app.clipboard.endswith("--seed 3")
        gate.set()


@pytest.mark.parametrize(("flag", "name"), [("FILE", "scores_test.csv"), ("--score", "forest")])
async def test_a_threshold_does_not_pass_to_other_scores(session, flag, name):
    async with session("scores.csv") as user:
        await user.press("shift+right")
        assert user.result.threshold_origin == "given"
        await user.choose(flag, name)
        assert user.result.threshold_origin != "given" and "Cleared" in user.screen


async def test_the_keys_do_not_force_one_threshold_on_scores_of_different_scales(session):
    rows = "".join(f"{i % 2},{i % 7 + i % 2 + 1},{100 * (i % 5 + i % 2 + 1)}\n" for i in range(40))
    Path("two.csv").write_text("label,small,large\n" + rows)
    async with session() as user:
        await user.app.start("Effect", {"FILE": ("two.csv",), "--score": ("small", "large")})
        await user.settle()
        await user.press("right")
        assert user.result.overall[1].threshold > 100 and "its own threshold" in user.screen


async def test_many_groups_follow_the_threshold_keys_and_can_be_read_to_the_end(session, mlhet):
    rows = "".join(f"{i % 2},{i * i % 37 + 5 * (i % 2) - 20},g{i // 10}\n" for i in range(600))
    Path("groups.csv").write_text("label,score,site\n" + rows)
    async with session() as user:
        await user.app.start("Effect", {"FILE": ("groups.csv",), "--by": ("site",)})
        await user.settle()
        start = user.result
        await user.type(["right"] * 3)
        assert user.result.threshold == start.stepped_threshold(3) != start.threshold
        await user.until(lambda: any("1 − specificity" in line.plain for line in user.app.pane.view.lines))
        await user.save("groups.json")
        arguments = user.app.pane.finished.command.arguments
    assert json.loads(Path("groups.json").read_text()) == mlhet("effect", *arguments, "--json").json


async def test_opening_a_table_for_one_pane_leaves_the_other_alone(session):
    async with session() as user:
        await user.app.start("Trial", {"FILE": ("trial.csv",), "--arm": ("arm",)})
        await user.press("f2")
        await user.open("sites.csv")
        await user.press("f6", "f2", "f7")
        assert user.app.values["sites"] == {"FILE": ("sites.csv",)}
        assert user.app.values["trial"] == {"FILE": ("trial.csv",), "--arm": ("arm",)}


async def test_an_error_takes_only_its_own_lines(session):
    async with session("scores.csv") as user:
        await user.press("f4")
        assert "nothing to compare" in user.screen and user.app.pane.form.size.height <= 5


@pytest.mark.parametrize("pasted", ["'{}' ", "{}\n", '"{}"'])
async def test_a_pasted_path_opens(session, pasted):
    path = Path("scores.csv").rename("my scores.csv").absolute()
    async with session() as user:
        for keys in (["ctrl+o"], []):
            await user.press("f2", *keys)
            user.app.post_message(Paste(pasted.format(path)))
            await user.send(*["enter"] * len(keys))
            await user.settle()
            assert "[F3 Effect]" in user.screen and user.result.source == str(path)
