"""The real process on a pseudo-terminal: what the pilot cannot show."""

import os
import shutil
import signal
import sys
import termios

import pytest

from benchmarks.terminal import Terminal

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")

TUI = [sys.executable, "-m", "mlhet", "tui"]
LEAVES_ALTERNATE_SCREEN = b"\x1b[?1049l"


def test_stray_bytes_idleness_and_a_sane_terminal_after_quitting(tmp_path):
    with Terminal(TUI, tmp_path) as terminal:
        terminal.until(b"Samples")
        terminal.send(b"\xff\xe9\x1b[M\xc8\xc8\xc8" + b"\x1b[15~")  # then F5
        terminal.until(b"69%")
        terminal.send(b"\x0f")  # Ctrl+O, where a text field has the focus
        terminal.until(b"Open a table")
        terminal.until_quiet(1.2)  # which a blinking cursor, or a clock, would never allow
        terminal.send(b"\x11")
        assert LEAVES_ALTERNATE_SCREEN in terminal.until_exit() and terminal.process.returncode == 0
        assert termios.tcgetattr(terminal.screen)[3] & termios.ECHO


def test_work_comes_back_after_the_app_was_killed(tmp_path, samples):
    shutil.copy(samples / "scores.csv", tmp_path)
    with Terminal([*TUI, "scores.csv"], tmp_path) as terminal:
        terminal.until(b"specificity")
        terminal.send(b"t0.37\r")
        terminal.until(b"Undo")
        terminal.until_quiet(1)
        terminal.process.kill()
    with Terminal(TUI, tmp_path) as terminal:
        terminal.until(b"Last done in this folder")
        terminal.send(b"\r")
        assert b"threshold of 0.37" in terminal.until(b"threshold of 0.37")


def test_an_ascii_locale_and_no_color(tmp_path, samples):
    shutil.copy(samples / "scores.csv", tmp_path)
    with Terminal([*TUI, "scores.csv"], tmp_path, {"LC_ALL": "C", "NO_COLOR": "1"}) as terminal:
        shown = terminal.until(b"specificity")
        terminal.send(b"\x11")
        assert (shown + terminal.until_exit()).isascii()


@pytest.mark.parametrize("ending", ["hang-up", "SIGTERM", "quit"])
def test_a_run_outlives_its_terminal(tmp_path, mlhet, ending):
    with Terminal(TUI, tmp_path) as terminal:
        terminal.until(b"Samples")
        terminal.send(b"\x1b[19~")  # F8
        terminal.until(b"Which study?")
        terminal.send(b"\r99999\r")
        terminal.until(b"lowest")
        if ending == "hang-up":
            terminal.hang_up()
        else:
            terminal.process.send_signal(signal.SIGTERM) if ending == "SIGTERM" else terminal.send(b"\x11")
            farewell = terminal.until_exit()
            assert b"of 99,999 replicates are stored in mlhet-runs/sim-" in farewell
            assert b"To resume: mlhet" in farewell
        assert terminal.process.wait(600) == (0 if ending == "quit" else 130)
    stored = mlhet("run", "report", next((tmp_path / "mlhet-runs").iterdir()), "--json").json["replicates"]
    resumed = mlhet("run", "sim", "--replicates", stored + 2, "--json").json
    unbroken = mlhet("run", "sim", "--replicates", stored + 2, "--out", "unbroken", "--json").json
    assert stored > 0 and resumed["summary"] == unbroken["summary"]


@pytest.mark.parametrize(
    "place", ["MlhetApp.action_explain", "MlhetApp.on_mount", "HelpDialog.body", "HelpDialog.on_mount"]
)
def test_a_crash_shows_no_variables_and_exits_with_1(tmp_path, place):
    """It fails if Textual renames `_handle_exception`, or gets another way to its own crash screen."""
    crashing = f"""
from mlhet import cli
from mlhet.tui.app import MlhetApp
from mlhet.tui.dialogs.text import HelpDialog
def crash(app):
    patient = "x" * 3 + "-secret"
    raise KeyError("no such key")
{place} = crash
raise SystemExit(cli.run(["tui"]))
"""
    with Terminal([sys.executable, "-c", crashing], tmp_path) as terminal:
        if place != "MlhetApp.on_mount":
            terminal.until(b"Samples")
            terminal.send(b"\x1bOP")  # F1
        printed = terminal.until_exit()
        assert terminal.process.returncode == 1 and b"KeyError" in printed
        assert b"xxx-secret" not in printed and b"fault in mlhet" in printed
