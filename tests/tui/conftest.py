import asyncio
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
        deadline = time.monotonic() + 180  # a first run compiles
        while not holds():
            assert time.monotonic() < deadline and self.app.is_running, self.screen
            await asyncio.sleep(0.01)

    async def settle(self):
        for _ in range(2):
            await self.until(lambda: not any_running() and not getattr(self.app.pane, "job", None))
            await self.pilot.pause(0.02)
        if any_running():
            await self.settle()

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.settle()

    async def type(self, text):
        await self.pilot.press(*text)
        await self.settle()

    async def go_to(self, flag):
        for _ in range(40):
            if getattr(self.app.focused, "name", None) == flag:
                return
            await self.pilot.press("tab")
        raise AssertionError(f"Tab does not reach {flag}:\n{self.screen}")

    async def fill(self, flag, text):
        await self.go_to(flag)
        await self.press("ctrl+e", "ctrl+u")
        await self.type(text)

    async def choose(self, flag, *names):
        await self.go_to(flag)
        await self.press("enter")
        for name in names:
            await self.type(name)
            if len(names) > 1:
                await self.press("tab")
        await self.press("enter")

    async def open(self, name):
        await self.press("ctrl+o")
        await self.type(name)
        await self.press("enter")

    async def save(self, name):
        await self.press("ctrl+s", "ctrl+e", "ctrl+u")
        await self.type(name)
        await self.press("enter")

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
    # The pilot waits after each key for the process to be idle, which it is not while a job runs.
    monkeypatch.setattr("textual.app.wait_for_idle", lambda *_: asyncio.sleep(0.002))

    @asynccontextmanager
    async def start(*files, size=(80, 24), **options):
        async with MlhetApp(files, **options).run_test(size=size) as pilot:
            user = User(pilot)
            await user.settle()
            yield user
        assert stop_all(120)

    return start
