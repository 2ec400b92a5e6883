"""Drives the app by keys alone, and reads what is on its screen. For its tests and its pictures."""

import asyncio
import time

from textual.events import Key, Resize
from textual.geometry import Size
from textual.keys import _character_to_key
from textual.strip import Strip

from mlhet.tui.job import any_running
from mlhet.tui.state.requests import OpenFiles, Visit

PATIENCE = 600
"""In seconds. Only a test that has failed waits so long, though a first run on a slow machine compiles."""


def _can_go_on():
    """Whether a task could go on at once. asyncio has no public way to ask."""
    return bool(asyncio.get_running_loop()._ready)


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app
        self.keys = 0
        """How many have been pressed, the names of files aside."""

    async def until(self, holds):
        """`holds` is asked only when the app has done all that it can without waiting for a job."""
        deadline, pause = time.monotonic() + PATIENCE, 0.001
        while _can_go_on() or self._draw_frame() or not holds() or _can_go_on():  # a job may just have ended
            if self.app.fault:
                raise self.app.fault
            assert time.monotonic() < deadline and self.app.is_running, self.screen
            await asyncio.sleep(0 if _can_go_on() else (pause := min(1.2 * pause, 0.05)))
        if self.app.fault:
            raise self.app.fault

    def _draw_frame(self):
        """At once, if one is due, where Textual's pilot would guess at a pause. Says whether one was."""
        self.app._check_resize()
        due = [screen for screen in self.app.screen_stack if screen._update_timer._active.is_set()]
        for screen in due:
            screen._on_timer_update()
        return bool(due)

    async def settle(self):
        """Until no key, job or message is left."""
        await self.until(lambda: self.app.type_ahead.is_idle and not any_running())

    async def send(self, *keys):
        """All at once, and without waiting for the jobs that they start."""
        self.keys += len(keys)
        for key in keys:
            is_character = len(key) == 1
            self.app.post_message(Key(_character_to_key(key), key) if is_character else Key(key, None))
        await self.until(lambda: self.app.type_ahead.is_idle)

    async def resize(self, width, height):
        self.app._driver._size = size = Size(width, height)
        await self._post(Resize(size, size))

    async def press(self, *keys):
        for key in keys:
            await self.send(key)
            await self.settle()

    async def type(self, text):
        await self.send(*text)
        await self.settle()

    async def start(self, pane, values, command=""):
        """Go to a pane with these settings, as a sample or a recent file does."""
        if pane == "Calculator" or "FILE" not in values:
            await self._post(Visit(pane, command, values))
        else:
            await self._post(OpenFiles(values["FILE"], pane, values, command))

    async def _post(self, message):
        self.app.post_message(message)
        await self.settle()

    async def go_to(self, flag):
        """By the menu, which also lists a field's choices where it has some."""
        label = self.app.pane.setup.setting(flag).option.label
        await self.type(["ctrl+p", *f"Setting: {label}", "enter"])

    async def go_to_tab(self, name):
        """By the shorter way round."""
        tabs = self.app.pane.view.tabs
        ahead = (tabs.names.index(name) - tabs.current) % len(tabs.names)
        await self.press(*min("]" * ahead, "[" * (len(tabs.names) - ahead), key=len))

    async def fill(self, flag, text):
        await self.go_to(flag)
        await self.type(["ctrl+e", "ctrl+u", *text])

    async def choose(self, flag, *names):
        await self.go_to(flag)
        await self.answer(*names)

    async def answer(self, *names):
        keys = [key for name in names for key in (*name, "tab")]
        await self.type([*keys[:-1], "enter"])

    async def open(self, name):
        await self.type(["ctrl+o", *str(name), "enter"])
        self.keys -= len(str(name))

    async def save(self, name):
        await self.type(["ctrl+s", *name, "enter"])
        self.keys -= len(name)

    @property
    def strips(self) -> list[Strip]:
        return self.app.screen._compositor.render_strips()

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.strips)

    @property
    def result(self):
        return self.app.pane.finished.outcome.result
