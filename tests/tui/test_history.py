"""The app remembers its work from one sitting to the next, and never a row of the data."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from mlhet.files import history

STORE = Path(".home/mlhet/history")
JOINED = {
    "FILE": ("scores.csv",),
    "--join": ("extra.csv",),
    "--on": ("subject",),
    "--where": ("scanner != b",),
    "--score": ("forest",),
    "--sensitivity": ("0.9",),
}


@pytest.fixture
def joined(session):
    names = [line.split(",")[0] for line in Path("scores.csv").read_text().splitlines()[1:]]
    rows = "".join(f"{name},{'abc'[at % 3]}\n" for at, name in enumerate(names))
    Path("extra.csv").write_text("subject,scanner\n" + rows)
    return JOINED


def stored():
    return "".join(path.read_text() for path in Path(".home").rglob("*.json"))


async def test_the_last_work_comes_back_whole_with_one_key(session, joined):
    async with session() as user:
        await user.start("Effect", joined)
        before = user.app.pane.finished
    async with session() as user:
        assert "scores.csv + extra.csv" in user.screen and before.report.verdict[:20] in user.screen
        await user.press("enter")
        after = user.app.pane.finished
        assert after.command == before.command and after.report.data == before.report.data
        assert not user.app.pane.view.banner.moved
    assert len(list(history.stored_entries())) == 1


async def test_a_recent_file_keeps_its_join_and_filter_in_another_folder(session, joined, monkeypatch):
    async with session() as user:
        await user.start("Effect", joined)
        auc = user.result.auc
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    async with session() as user:
        assert "Last done" not in user.screen
        await user.press("up", "enter")
        assert user.result.auc == auc


async def test_a_changed_file_is_computed_again_and_shown_against_the_old_verdict(session):
    Path("live.csv").write_text("label,score\n0,1\n1,3\n0,2\n1,4\n")
    async with session("live.csv") as user:
        old = user.app.pane.finished.report.verdict
    with Path("live.csv").open("a") as file:
        file.write("1,0\n1,0\n")
    async with session() as user:
        await user.press("enter")
        moved = user.app.pane.view.banner.moved
        assert user.result.auc.value == 0.5 and moved.startswith("live.csv changed") and moved.endswith(old)


async def test_an_entry_runs_on_another_file_and_entries_save_as_a_script_that_runs(session, mlhet):
    async with session() as user:
        await user.start("Effect", {"FILE": ("scores.csv",), "--where": ("score>-1",)})
    async with session() as user:
        await user.type(["f9", "f", *"scores_test.csv", "enter"])
        assert str(user.app.pane.finished.command) == "mlhet effect scores_test.csv --where 'score>-1'"
        assert "On scores_test.csv: AUC 0." in user.screen
        await user.press("f9", "space", "space")
        await user.save("again.sh")
    Path("bin").mkdir()
    Path("bin/mlhet").write_text('#!/bin/sh\nprintf "%s|" "$@"\n')
    Path("bin/mlhet").chmod(0o700)
    path = f"{Path('bin').absolute()}{os.pathsep}{os.environ['PATH']}"
    printed = subprocess.check_output([Path("again.sh").absolute()], env={"PATH": path}, cwd="bin", text=True)
    assert printed == "effect|scores.csv|--where|score>-1|effect|scores_test.csv|--where|score>-1|"


async def test_two_results_side_by_side_say_and_mark_what_differs(session):
    async with session("scores.csv", size=(160, 44)) as user:
        await user.press("shift+right", "f9", "space")
        left, right = (side.view.board.level.panels for side in user.app.pane.sides)
        marked = {left[1].table.rows[row][0] for row in left[1].marked}
        assert "Sensitivity" in marked and "AUC" not in marked and left[1].marked == right[1].marked
        assert "AUC stays 0.83; Threshold default (was 0.071)" in user.screen
        assert user.screen.count("Effect  scores.csv, threshold 0.071") == 1


async def test_nothing_stored_holds_a_subjects_id_or_value_or_advice(session, mlhet):
    mlhet("itr", "fit", "trial.csv", "--arm=arm", "--outcome=improvement", "--markers=age", "--save=r.json")
    mlhet("het", "fit", "sites.csv", "--where=site=north", "--save=m.json")
    for name in ("new_patients.csv", "sites.csv"):
        head, *rows = Path(name).read_text().splitlines()
        Path(f"one_{name}").write_text(f"{head}\n{next(row for row in rows if 'north' not in row)}\n")
    async with session("scores.csv") as user:
        await user.press("enter")
        await user.start("Trial", {"FILE": ("one_new_patients.csv",), "RULE": ("r.json",)}, "itr predict")
        applying = {"FILE": ("one_sites.csv",), "MODEL": ("m.json",), "--label": ("none",)}
        await user.start("Sites", applying, "het apply")
    assert [bool(entry.verdict) for entry in history.stored_entries()] == [False, False, True]
    cells = {cell for line in Path("scores.csv").read_text().splitlines()[1:] for cell in line.split(",")}
    words = set(json.dumps(stored()).replace("\\", " ").replace('"', " ").replace(",", " ").split())
    assert not {cell for cell in cells & words if "." in cell} and "sub-" not in stored()
    if sys.platform != "win32":
        assert {path.stat().st_mode & 0o077 for path in (STORE, *STORE.iterdir())} == {0}


async def test_the_history_is_turned_off_and_cleared(session):
    async with session("scores.csv") as user:
        await user.type(["ctrl+p", *"history off", "enter"])
        await user.open("scores_test.csv")
        assert "scores.csv" in stored() and "scores_test.csv" not in stored()
        await user.type(["ctrl+p", *"forget", "enter", "enter"])
        assert "scores.csv" in stored()
        await user.type(["ctrl+p", *"forget", "enter", "down", "enter"])
        assert "scores" not in stored() and not history.is_on()


async def test_two_apps_lose_nothing_and_a_damaged_or_newer_entry_is_left_alone(session):
    async with session("scores.csv") as user:
        (first,) = history.stored_entries()
        replace(first, values={"FILE": ("other.csv",)}).store()  # as a second app would, at the same instant
        (name,) = STORE.glob(f"*{first.identity}.json")
        odd = {"damaged": "{", "newer": name.read_text().replace('"version": 1', '"version": 2')}
        for word, text in odd.items():
            name.with_name(name.name[:-21] + f"{word}.json").write_text(text)
        await user.press("right", "f9")
        user.app.store_history()
        assert "other.csv" in user.screen
    assert len(list(history.stored_entries())) == 3 and len(list(STORE.iterdir())) == 5
