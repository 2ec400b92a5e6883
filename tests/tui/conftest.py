import asyncio
import gc
import shutil
import time
from contextlib import asynccontextmanager

import pytest

from mlhet.tui.app import MlhetApp
from mlhet.tui.job import any_running, stop_all


class User:
    """Drives the app by keys alone, and reads what is on its screen."""

    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    async def until(self, holds):
        deadline, pause = time.monotonic() + 180, 0.002  # a first run compiles
        while not holds():
            assert time.monotonic() < deadline and self.app.is_running, self.screen
            await asyncio.sleep(pause := min(1.3 * pause, 0.1))

    async def settle(self):
        """Until no key, job or message is left."""
        for _ in range(2):
            await self.until(lambda: self.app.type_ahead.is_idle and not self._is_working())
            await self.app.type_ahead.settle()
        if self._is_working():
            await self.settle()

    def _is_working(self):
        return any_running() or getattr(self.app.pane, "job", None)

    async def send(self, *keys):
        """All at once, and without waiting for the jobs that they start."""
        for key in keys:
            self.app.simulate_key(key)
        await self.app.type_ahead.settle()
        await self.until(lambda: self.app.type_ahead.is_idle)

    async def press(self, *keys):
        for key in keys:
            await self.send(key)
            await self.settle()

    async def type(self, text):
        await self.send(*text)
        await self.settle()

    async def go_to(self, flag):
        for _ in range(40):
            if getattr(self.app.focused, "name", None) == flag:
                return
            await self.send("tab")
        raise AssertionError(f"Tab does not reach {flag}:\n{self.screen}")

    async def fill(self, flag, text):
        await self.go_to(flag)
        await self.type(["ctrl+e", "ctrl+u", *text])

    async def choose(self, flag, *names):
        await self.go_to(flag)
        marks = ["tab"] * (len(names) > 1)
        await self.press("enter")
        await self.type([*(key for name in names for key in (*name, *marks)), "enter"])

    async def open(self, name):
        await self.type(["ctrl+o", *name, "enter"])

    async def save(self, name):
        await self.type(["ctrl+s", "ctrl+e", "ctrl+u", *name, "enter"])

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def result(self):
        return self.app.pane.finished.outcome.result


@pytest.fixture
def session(tmp_path, monkeypatch, samples):
    """`async with session("scores.csv") as user`, in a folder that holds the samples."""
    shutil.copytree(samples, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NO_COLOR", raising=False)
    for name in ("HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.setattr("mlhet.tui.type_ahead._LONGEST_HOLD", 180)  # however busy the machine is
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000)  # as the command does

    @asynccontextmanager
    async def start(*files, size=(80, 24), **options):
        async with MlhetApp(files, **options).run_test(size=size) as pilot:
            user = User(pilot)
            await user.settle()
            yield user
        assert stop_all(120)

    yield start
    gc.set_threshold(*thresholds)
