"""What is shown, saved and given as a command belong together, and a mistake costs no work."""

import json
from pathlib import Path

import pytest
from textual.events import Paste

from tests.tui.conftest import SITES, TRIAL


async def test_a_mistyped_file_name_wipes_nothing(session):
    async with session() as user:
        await user.start("Trial", TRIAL)
        before = user.app.pane.finished
        await user.open("nope.csv")
        assert "nope.csv" in user.screen and "Nothing matches" in user.screen
        await user.press("escape")
        assert user.app.pane.finished is before and user.app.pane.is_current()


async def test_a_mistyped_file_name_stays_to_be_corrected(session):
    async with session() as user:
        await user.open("late.csvv")
        Path("late.csv").write_text("label,score\n0,0.1\n0,0.6\n1,0.5\n1,0.9\n")
        await user.press("backspace", "enter")
        assert "AUC 0.75" in user.screen


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "bad.csv"),
        ("label,score\n1,2\n1,3\n", "one"),
        ("label,score\n1,2\n0,1\n1,3\n0,x\n", "row 5"),
    ],
)
async def test_bad_input_is_a_message_and_the_app_carries_on(session, content, message):
    Path("bad.csv").write_text(content)
    async with session() as user:
        await user.press("f3")
        await user.open("bad.csv")
        assert message in user.screen and "fault" not in user.screen
        await user.open("scores.csv")
        assert "bad.csv" not in user.screen and user.result.n_positive > 100


async def test_a_column_that_cannot_be_a_score_is_marked_and_asked_for_again(session):
    async with session("scores.csv", size=(140, 35)) as user:
        before = user.app.pane.finished
        await user.choose("--score", "site")
        assert "!Scores" in user.screen and user.app.pane.asker.entry.has_focus
        assert user.app.pane.finished is before and user.app.pane.view.banner.is_stale
        await user.answer("forest")
        assert user.result.score == "forest" and "!Scores" not in user.screen


async def test_a_list_of_subjects_may_become_empty_as_the_threshold_moves(session):
    Path("few.csv").write_text("label,score\n0,1\n1,2\n0,3\n1,4\n0,0.5\n1,5\n")
    async with session("few.csv") as user:
        await user.press("enter", "shift+left")
        assert user.result.sensitivity.value == 1 and "› Missed" in user.screen


@pytest.mark.parametrize("is_event_given", [False, True])
async def test_a_marker_that_turns_out_to_be_the_event_is_no_dead_end(session, is_event_given):
    values = TRIAL | {"FILE": ("survival.csv",), "--outcome": ("months",), "--markers": ("age", "status")}
    async with session() as user:
        await user.start("Trial", values | ({"--event": ("status=dead",)} if is_event_given else {}))
        await user.answer("age" if is_event_given else "status=dead")
        assert user.app.pane.finished.command.values["--markers"] == ("age",)


async def test_a_table_cannot_lose_its_file(session):
    async with session("scores.csv") as user:
        await user.press("ctrl+e", "delete", "right", "f2")
        assert user.app.panes["Effect"].is_current() and "260 rows" in user.screen


async def test_a_slider_says_in_its_own_words_what_it_takes(session):
    async with session() as user:
        await user.type(["f5", "+"])
        assert not user.app.pane.view.banner.problem
        await user.press("enter")
        assert "“Effect at one site (d)” must be a number" in user.screen and "--" not in user.screen
        assert "69% at a new site" in user.screen and user.app.pane.view.board.is_dim
        await user.type("3")
        assert "77% at a new site" in user.screen and not user.app.pane.view.board.is_dim


async def test_the_name_typed_last_counts_and_three_curves_get_room(session):
    async with session("scores.csv", size=(120, 35)) as user:
        await user.press("f4")
        assert "Which score should be compared with score?" in user.screen
        await user.type([*"fo", "tab", *"cl", "enter"])
        assert user.app.pane.finished.command.values["--score"] == ("score", "forest", "clinical")
        board = user.app.pane.view.board
        (roc,) = (at for at, panel in enumerate(board.level.panels) if panel.title.startswith("ROC"))
        assert board.places[roc].width >= 36 and board.places[roc].height >= 14


async def test_a_fitted_threshold_shows_its_cross_validated_accuracy(session):
    async with session() as user:
        await user.start("Effect", {"FILE": ("scores.csv",), "--threshold": ("youden",)})
        pinned = " ".join(line.text for line in user.app.pane.view.banner.lines)
        assert "ross-validated" in pinned


@pytest.mark.parametrize("jobs", ["session", "slow_jobs"])
async def test_keys_that_come_together_act_in_order(session, mlhet, request, jobs):
    request.getfixturevalue(jobs)
    async with session() as user:
        await user.type(["f5", *"1.5", "tab", *"0.25", "ctrl+s", *"fast.json", "enter"])
    expected = mlhet("het", "predict", "--d", 1.5, "--f", 0.25, "--json").json
    assert json.loads(Path("fast.json").read_text()) == expected


async def test_a_file_opened_during_a_job_never_gets_the_old_result(session, gate):
    Path("other.csv").write_text(Path("scores_test.csv").read_text())
    async with session("scores.csv") as user:
        gate.clear()
        await user.send("ctrl+r", "ctrl+o", *"other", "enter", "ctrl+y")
        assert "A strong classifier" not in user.screen
        gate.set()
        await user.settle()
        assert user.result.source == "other.csv" and "other.csv" in user.app.clipboard


async def test_saving_during_a_change_waits_for_its_result(session, gate):
    async with session("scores.csv") as user:
        await user.go_to("--score")
        gate.clear()
        await user.send(*"forest", "enter", "ctrl+s")
        gate.set()
        await user.settle()
        await user.type([*"out.json", "enter"])
    assert json.loads(Path("out.json").read_text())["results"][0]["score"] == "forest"


async def test_the_command_is_that_of_the_result_on_the_screen_and_a_job_shows_everywhere(session, gate):
    async with session() as user:
        await user.start("Sites", SITES)
        await user.fill("--seed", "4")
        assert "for earlier settings" in user.screen and user.app.pane.view.board.is_dim
        gate.clear()
        await user.send("ctrl+r", "ctrl+l", "enter")
        assert "--seed 3" in user.app.clipboard
        await user.send("f9")
        await user.until(lambda: any(sign in user.screen.splitlines()[0] for sign in "%…"))
        await user.send("f6")
        await user.press("ctrl+c")
        assert "Cancelled" in user.screen and "%" not in user.screen.splitlines()[0]
        assert user.app.pane.finished.command.values["--seed"] == ("3",)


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
        await user.start("Effect", {"FILE": ("two.csv",), "--score": ("small", "large")})
        await user.press("right")
        assert user.result.overall[1].threshold > 100 and "its own threshold" in user.screen


async def test_no_step_of_the_threshold_is_lost_among_many_groups(session, slow_jobs):
    rows = "".join(f"{i % 2},{i * i % 37 + 5 * (i % 2) - 20},g{i // 10}\n" for i in range(600))
    Path("groups.csv").write_text("label,score,site\n" + rows)
    async with session() as user:
        await user.start("Effect", {"FILE": ("groups.csv",), "--by": ("site",)})
        start = user.result
        await user.type(["right"] * 3)
        assert user.result.threshold == start.stepped_threshold(3) != start.threshold


async def test_opening_a_table_for_one_pane_leaves_the_other_alone(session):
    async with session() as user:
        await user.start("Trial", TRIAL)
        await user.press("f2")
        await user.open("scores_test.csv")
        await user.press("f3", "f2", "f7")
        assert user.app.pane.finished.command.values == TRIAL
        assert user.app.panes["Effect"].finished.command.values == {"FILE": ("scores_test.csv",)}


async def test_saving_asks_before_it_replaces_and_never_replaces_the_input(session):
    original = Path("scores.csv").read_bytes()
    Path("old.md").write_text("notes")
    async with session("scores.csv") as user:
        await user.save("scores.csv")
        await user.press("enter", "escape")
        await user.save("old.md")
        assert "Enter again replaces it" in user.screen and Path("old.md").read_text() == "notes"
        await user.press("enter")
        assert "Replace it all the same?" in user.screen and Path("old.md").read_text() == "notes"
        await user.press("down", "enter")
        await user.save("table.xlsx")
        assert "Saved table.xlsx.html" in user.screen
        await user.type(["ctrl+s", "down", "down", *"mine", "enter"])
        assert "Saved mine.csv" in user.screen
    assert Path("scores.csv").read_bytes() == original and "| AUC |" in Path("old.md").read_text()


@pytest.mark.parametrize("pasted", ["'{}' ", "{}\n"])
async def test_a_pasted_path_opens(session, pasted):
    path = Path("scores.csv").rename("my scores.csv").absolute()
    for keys in (["ctrl+o"], []):
        async with session() as user:
            await user.press(*keys)
            user.app.post_message(Paste(pasted.format(path)))
            await user.type(["enter"] * len(keys))
            assert user.result.source == str(path)


async def test_a_refused_filter_comes_back_to_be_mended(session):
    async with session("trial.csv") as user:
        await user.type(["/", "ctrl+u", *"age>=650", "enter"])
        assert "Keep the rows where" in user.screen and "! " in user.screen
        await user.type(["backspace", "enter"])
        assert "filter: age>=65 " in user.screen


async def test_the_questions_go_on_after_an_earlier_answer_is_mended(session):
    async with session() as user:
        await user.start("Trial", {"FILE": ("trial.csv",), "--arm": ("sex",), "--outcome": ("improvement",)})
        assert "Which columns hold the markers?" in user.screen
        await user.choose("--arm", "arm")
        await user.press("escape")
        assert "Which columns hold the markers?" in user.screen


async def test_a_column_named_like_its_role_is_offered_first(session):
    rows = "".join(f"{at + 20},{at % 2},{at % 4}\n" for at in range(40))
    Path("four.csv").write_text("arm_length,treat,arms\n" + rows)
    async with session() as user:
        await user.start("Trial", {"FILE": ("four.csv",)})
        assert user.app.pane.asker.listed == ["arms", "treat", "arm_length"]
        await user.type(["f2", "/", "ctrl+u", *"arm_length=20", "enter"])
        assert "1 row · 3 columns" in user.screen


async def test_a_question_under_a_long_verdict_shows_its_answers(session):
    async with session() as user:
        await user.start("Trial", TRIAL)
        await user.choose("--outcome", "sex")
        await user.press("ctrl+r")
        assert user.screen.count("rows of sex") == 2 and "go through the result" not in user.screen
