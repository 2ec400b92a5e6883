import json
import subprocess
from pathlib import Path

import pytest

from mlhet.tui.app import PANES
from mlhet.tui.state.command_line import CommandLine

AWKWARD = ["[/x]", "dose[mg]", "=1+1", "a|b", "\x1b[31mred"]


async def test_the_hint_and_f1_explain_the_measure_under_the_cursor(session):
    async with session("scores.csv") as user:
        await user.press("tab", "end", *["up"] * 4)
        assert user.screen.splitlines()[-2].startswith(" Specificity: ")
        await user.press("f1")
        assert "Specificity" in user.screen.splitlines()[1]


async def test_the_menu_reaches_every_key_of_the_footer_and_digits_change_the_pane(session):
    async with session("scores.csv") as user:
        for key, name in enumerate(PANES[1:], 2):
            await user.press(f"f{key}")
            assert f"{name}]" in user.screen.splitlines()[0]
            footer = user.app.query_one("KeyBar").keys
            keys = {key.description for key in footer if key.key.startswith("ctrl") and key.key != "ctrl+g"}
            assert keys - {"Menu", "Mark all listed"} <= {each.title for each in user.app.menu()}
        await user.press("3", "ctrl+p")
        await user.type([*"go to calc", "enter"])
        assert user.app.pane.NAME == "Calculator"


async def test_the_mouse_reaches_panes_tabs_rows_and_keys(session):
    async def click(text):
        row, line = next((row, line) for row, line in enumerate(user.screen.splitlines()) if text in line)
        await user.pilot.click(offset=(line.index(text), row))
        await user.settle()

    async with session("scores.csv", size=(180, 30)) as user:
        await click("Effect sizes")
        await click("Summary")
        await click("103  ")
        await click("103  ")
        assert "Summary › " in user.screen and "of 33" in user.screen
        await click("Copy")
        assert "AUC" in user.app.clipboard
        await click("Data")
        assert user.app.pane.NAME == "Data"


@pytest.mark.parametrize("score", ["score", "forest"])
async def test_the_preferences_of_earlier_releases_are_read_and_the_theme_is_kept(session, score):
    path = str(Path("scores.csv").absolute())
    recent = path if score == "score" else {"path": path, "pane": "Effect", "roles": {"--score": [score]}}
    Path(".home/mlhet").mkdir(parents=True)
    Path(".home/mlhet/app.json").write_text(json.dumps({"light": True, "recent": [recent]}))
    async with session() as user:
        await user.press("up", "enter")
        assert not user.app.current_theme.dark
        assert (user.result.source, user.result.score) == ("scores.csv", score)
        await user.press("ctrl+t")
    async with session() as user:
        assert user.app.current_theme.dark


@pytest.mark.parametrize("name", AWKWARD)
async def test_names_from_files_stay_text(session, name):
    shown, file = name.replace("\x1b", "\\x1b"), f"[b]{name.replace('/', '')}.csv"
    rows = "".join(f"{(name, 'other')[i % 2]},{i % 7 - i % 2},{name}{i % 3}\n" for i in range(60))
    Path(file).write_text(f"label,{name},site\n{rows}")
    async with session() as user:
        values = {"FILE": (file,), "--label": ("label",), "--score": (name,), "--positive": (name,)}
        await user.start("Effect", {**values, "--by": ("site",)})
        screens = [user.screen]
        await user.go_to("--score")
        for keys in ([], ["escape", "f1"], ["escape", "f2"], ["right", "r"], ["escape", "f9"], ["1"]):
            await user.type(keys)
            screens.append(user.screen)
    for screen in screens:
        assert shown in screen and "\x1b" not in screen


async def test_without_colour_the_threshold_is_as_bright_as_the_text_and_the_focus_shows(
    session, monkeypatch
):
    monkeypatch.setenv("NO_COLOR", "1")
    async with session("scores.csv") as user:
        segments = [segment for strip in user.strips for segment in strip]
        assert len({each.style.color for each in segments if "●" in each.text or "0.831" in each.text}) == 1
        assert "╭▸ At a threshold" in user.screen and any(
            each.style.reverse for each in segments if "95" in each.text
        )


async def test_the_finder_looks_in_subfolders_and_a_broken_link_hides_nothing(session):
    Path("loop").symlink_to("loop")
    Path("round").symlink_to(".")
    Path("study/wave 2").mkdir(parents=True)
    Path("scores_test.csv").rename("study/wave 2/held.csv")
    async with session() as user:
        await user.open("wave held")
        assert user.result.source == "study/wave 2/held.csv"


async def test_a_file_named_dash_is_not_the_keyboard(session):
    Path("scores.csv").rename("-")
    async with session("-") as user:
        assert user.result.n_positive > 100


@pytest.mark.parametrize("word", [*AWKWARD, "a b", "$(echo x)", "it's", "a\nb", "é\x07", "!!", "*"])
def test_the_command_line_survives_a_shell(word):
    command = CommandLine.of("effect", {"FILE": ["scores.csv"], "--positive": [word]})
    assert str(command).isprintable()
    for line in (str(command), command.wrapped(20)):
        printed = subprocess.check_output(["bash", "-c", f'mlhet() {{ printf %s "$4"; }}; {line}'])
        assert printed.decode() == word


async def test_an_ascii_terminal_gets_only_ascii(session):
    async with session("scores.csv", ascii_only=True) as user:
        for key in "right f1 escape ctrl+s escape ] ] escape f2 1 f5 f6 f9 ctrl+p escape ctrl+o".split():  # noqa: SIM905
            await user.press(key)
            assert user.screen.isascii() and "??" not in user.screen and "\\u" not in user.screen, user.screen


async def test_an_ascii_footer_names_the_arrow_keys(session):
    async with session("scores.csv", ascii_only=True) as user:
        await user.press("f5")
        assert "Left/Right Move" in user.screen


@pytest.mark.parametrize("keys", [[], ["ctrl+o"], ["ctrl+p"]])
async def test_paging_a_list_that_has_no_room(session, keys):
    async with session(size=(1, 1)) as user:
        await user.press(*keys, "pagedown", "pageup")
        assert user.app.is_running
