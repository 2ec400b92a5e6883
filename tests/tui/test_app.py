import random
import subprocess
from pathlib import Path

import pytest

from mlhet.core.studies import all_studies
from mlhet.tui.app import PANES
from mlhet.tui.command_line import CommandLine
from mlhet.tui.job import Job, stop_all

AWKWARD = ["[/x]", "dose[mg]", "=1+1", "a|b", "\x1b[31mred"]


async def test_f1_explains_the_measure_under_the_cursor(session):
    async with session("scores.csv") as user:
        await user.press("down", "down", "f1")
        assert user.screen.splitlines()[1].strip() == "Specificity" and "TN / (TN + FP)" in user.screen


@pytest.mark.parametrize("study", all_studies())
async def test_f1_explains_every_measure_of_a_study(session, study):
    async with session() as user:
        await user.app.start("Runs", {"TASK": (study,), "--replicates": ("1",), "--n": ("100",)}, run=True)
        await user.settle()
        assert set(user.result.findings.labels.values()) & set(user.app.pane.glossary()) >= {
            user.result.findings.labels[name] for name in user.result.summary
        }
        await user.press("f1")
        assert "MC error" in user.screen


async def test_the_palette_reaches_every_key_that_the_footer_shows(session):
    async with session("scores.csv") as user:
        for key, name in enumerate(PANES, 2):
            await user.press(f"f{key}")
            assert f"[F{key} {name}]" in user.screen and user.screen.rstrip().endswith("Quit")
            titles = {command.title for command in user.app.get_system_commands(user.app.screen)}
            assert {key.description for key in user.app.query_one("KeyBar").bindings} - {"Menu"} <= titles
        await user.press("ctrl+p")
        await user.type("Go to Calc")
        await user.until(lambda: "Go to Calculator" in user.screen and "Go to Files" not in user.screen)
        await user.press("enter")
        await user.until(lambda: "[F5 Calculator]" in user.screen)


async def test_the_theme_and_recent_files_are_remembered(session):
    async with session("scores_test.csv") as user:
        await user.press("ctrl+t")
    async with session() as user:
        assert user.app.theme == "textual-light" and "scores_test.csv" in user.screen


async def test_saving_asks_before_it_replaces_and_never_replaces_the_input(session):
    original = Path("scores.csv").read_bytes()
    Path("old.md").write_text("notes")
    async with session("scores.csv") as user:
        await user.save("scores.csv")
        await user.press("enter", "escape")
        await user.save("old.md")
        assert "Enter again replaces it" in user.screen and Path("old.md").read_text() == "notes"
        await user.press("enter")
        await user.save("table.xlsx")
        assert "Saved table.xlsx.csv" in user.screen
        await user.pilot.click("KeyBar", offset=(user.screen.splitlines()[-1].index("Copy"), 0))
        await user.settle()
        assert "Balanced acc." in user.app.clipboard
    assert Path("scores.csv").read_bytes() == original and "| AUC |" in Path("old.md").read_text()


async def test_names_from_files_stay_text(session):
    async with session() as user:
        for name in AWKWARD:
            shown, file = name.replace("\x1b", "\\x1b"), f"[b]{name.replace('/', '')}.csv"
            rows = "".join(f"{(name, 'other')[i % 2]},{i % 7 - i % 2},{name}{i % 3}\n" for i in range(60))
            Path(file).write_text(f"label,{name},site\n{rows}")
            values = {"FILE": (file,), "--label": ("label",), "--score": (name,), "--positive": (name,)}
            await user.app.start("Effect", {**values, "--by": ("site",)})
            await user.settle()
            screens = [user.screen]
            await user.go_to("--score")
            for keys in (["enter"], ["escape", "f1"], ["escape", "f2"]):
                await user.press(*keys)
                screens.append(user.screen)
            for screen in screens:
                assert shown in screen and "\x1b" not in screen


async def test_without_colour_the_threshold_is_as_bright_as_the_text(session, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with session("scores.csv") as user:
        segments = [segment for strip in user.app.screen._compositor.render_strips() for segment in strip]
        assert len({each.style.color for each in segments if "●" in each.text or "0.831" in each.text}) == 1


async def test_a_broken_link_hides_no_other_file(session):
    Path("loop").symlink_to("loop")
    async with session() as user:
        await user.open("scores_t")
        assert user.result.source == "scores_test.csv"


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
        for key in ("f3", "f1", "escape", "ctrl+s", "escape", "f2", "f5", "ctrl+p", "escape", "ctrl+o"):
            await user.press(key)
            assert user.screen.isascii(), user.screen


KEYS = [
    *(f"f{number}" for number in range(1, 9)),
    *("tab", "shift+tab", "up", "down", "left", "right", "enter", "escape") * 3,
    *("space", "delete", "backspace", "pagedown", "end", "home", "shift+left"),
    *(f"ctrl+{letter}" for letter in "acgloprsty"),
    *"0123.-,ex[",
]


@pytest.mark.parametrize(
    "seed", [*range(3), *(pytest.param(n, marks=pytest.mark.slow) for n in range(3, 30))]
)
async def test_random_keys_and_resizes_never_crash_it(session, monkeypatch, seed):
    rng, faults, ended = random.Random(seed), [], Job._run

    def run(job, *arguments):
        ended(job, *arguments)
        faults.extend([job.problem] * ("fault in mlhet" in job.problem))

    monkeypatch.setattr(Job, "_run", run)
    monkeypatch.setattr("mlhet.tui.app.MlhetApp.exit", lambda *_, **__: None)  # the palette can quit
    monkeypatch.setattr("mlhet.tui.dialogs.save.check_destination", _within_this_folder)
    async with session("scores.csv") as user:
        for _ in range(200):
            if rng.random() < 0.06:
                await user.pilot.resize_terminal(
                    rng.choice([1, 20, 80, 131, 200]), rng.choice([1, 5, 24, 50])
                )
            else:
                await user.send(rng.choice(KEYS))
        assert stop_all(120) and user.app.is_running
    assert not faults


def _within_this_folder(path, inputs):
    assert path.resolve().is_relative_to(Path.cwd())


@pytest.mark.parametrize("keys", [[], ["ctrl+o"], ["ctrl+p"]])
async def test_paging_a_list_that_has_no_room(session, keys):
    async with session(size=(1, 1)) as user:
        await user.press(*keys, "pagedown", "pageup")
        assert user.app.is_running
