"""Random keys and resizes never crash the app, whenever its jobs end."""

import random
from pathlib import Path

import pytest

from mlhet.core.errors import Cancelled, InputError
from mlhet.tui.job import Job
from mlhet.tui.state import command_line

KEYS = [
    *(f"f{number}" for number in range(1, 10)),
    *("tab", "shift+tab", "up", "down", "left", "right", "enter", "escape") * 3,
    *("space", "delete", "backspace", "pagedown", "end", "home", "shift+left"),
    *(f"ctrl+{letter}" for letter in "aceggloprsty"),
    *"0123.-,exxo[]]sz/pujrtfnLSGAOM",
]


def _within_this_folder(path, inputs):
    if not path.resolve().is_relative_to(Path.cwd()):
        raise InputError("Random keys save nothing outside the test's folder.")


def _entries_within_this_folder(folder):
    return [] if folder else sorted(path.name for path in Path().glob("*.csv"))


@pytest.fixture
def waiting_jobs(session, monkeypatch):
    """Jobs get no thread, and end when the test says. So a seed gives the same run on any machine."""
    jobs, analyse = [], command_line.analyse

    def without_studies(name, arguments, work):
        if name.startswith("run "):  # which may take hours
            raise Cancelled
        return analyse(name, arguments, work)

    monkeypatch.setattr(Job, "_start", lambda job: jobs.append(job))
    monkeypatch.setattr(command_line, "analyse", without_studies)
    monkeypatch.setattr("mlhet.tui.type_ahead.TypeAhead.hold", lambda *_: None)  # keys overtake every job
    monkeypatch.setattr("mlhet.tui.app.MlhetApp.action_quit", lambda app: None)  # the menu can quit
    monkeypatch.setattr("mlhet.tui.dialogs.file_chooser._entries", _entries_within_this_folder)
    monkeypatch.setattr("mlhet.tui.dialogs.save.check_destination", _within_this_folder)
    return jobs


@pytest.mark.parametrize(
    "seed", [*range(3), *(pytest.param(n, marks=pytest.mark.slow) for n in range(3, 60))]
)
async def test_random_keys_and_resizes_never_crash_it(session, waiting_jobs, seed):
    async def end_jobs(chance):
        while waiting_jobs and rng.random() < chance:
            job = waiting_jobs.pop(rng.randrange(len(waiting_jobs)))
            if job._watch and rng.random() < 0.5:
                job._watch(job.work)
                await user.settle()
            job._run()
            assert "fault in mlhet" not in job.problem()
            await user.settle()

    rng = random.Random(seed)
    async with session(("scores.csv", "trial.csv", "sites.csv")[seed % 3]) as user:
        await end_jobs(1)
        for _ in range(150):
            if rng.random() < 0.06:
                await user.resize(rng.choice([1, 20, 80, 131, 200]), rng.choice([1, 5, 24, 50]))
            else:
                await user.press(rng.choice(KEYS))
            await end_jobs(0.6)
            assert len(user.strips) == user.app.size.height
        await end_jobs(1)
        assert user.app.is_running
