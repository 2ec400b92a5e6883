import gc
import shutil
import threading
from contextlib import asynccontextmanager

import pytest

from benchmarks.user import PATIENCE, User
from mlhet.files.tables import keep_tables
from mlhet.tui.app import MlhetApp
from mlhet.tui.job import stop_all
from mlhet.tui.state import command_line

TRIAL = {
    "FILE": ("trial.csv",),
    "--arm": ("arm",),
    "--outcome": ("improvement",),
    "--lower-is-better": ("no",),
    "--markers": ("age", "crp"),
}
SITES = {"FILE": ("sites.csv",), "--repeats": ("1",), "--seed": ("3",)}
_TIME_LIMITS = dict.fromkeys(
    (
        "type_ahead._LONGEST_HOLD",
        "job._SECONDS_BETWEEN_LOOKS",
        "parts.runner._WITHIN_A_FRAME",
        "panes.table._SECONDS_BETWEEN_POLLS",
        "dialogs.file_chooser._LONGEST_SEARCH",
    ),
    PATIENCE,
)
"""None is ever reached, so the app takes the same path on a machine of any speed."""


@pytest.fixture
def session(tmp_path, monkeypatch, samples):
    """`async with session("scores.csv") as user`, in a folder that holds the samples."""
    shutil.copytree(samples, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NO_COLOR", raising=False)
    for name in ("HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / ".home"))
    for name, seconds in _TIME_LIMITS.items():
        monkeypatch.setattr(f"mlhet.tui.{name}", seconds)
    # Nobody sees the frames of a headless app, and `user.screen` paints the screen that a test reads.
    monkeypatch.setattr("textual._compositor.Compositor.render_update", lambda *_, **__: None)
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000)  # as the command does

    @asynccontextmanager
    async def start(*files, size=(80, 24), **options):
        app = MlhetApp(files, **options)
        async with app.run_test(size=size) as pilot:
            user = User(pilot)
            await user.settle()
            yield user
        assert stop_all(PATIENCE)
        if app.fault:
            raise app.fault

    yield start
    gc.set_threshold(*thresholds)
    keep_tables(False)


@pytest.fixture
def slow_jobs(session, monkeypatch):
    """The other path: jobs report their progress almost at once, and a slider's step gets a thread."""
    monkeypatch.setattr("mlhet.tui.job._SECONDS_BETWEEN_LOOKS", 0.02)
    monkeypatch.setattr("mlhet.tui.parts.runner._WITHIN_A_FRAME", 0)


@pytest.fixture
def gate(monkeypatch, slow_jobs):
    """Commands end only while this is set."""
    is_open, analyse = threading.Event(), command_line.analyse

    def held(name, arguments, work):
        outcome = analyse(name, arguments, work)
        while not is_open.wait(0.01):
            work.check()
        return outcome

    is_open.set()
    monkeypatch.setattr(command_line, "analyse", held)
    yield is_open
    is_open.set()
