"""Keys that arrive together, as they do over a slow connection, act as if typed one by one.

Textual sends each key to the widget that has the focus when the key arrives. So text typed after a Tab
would go to the field before it, and Ctrl+R would overtake the digits in front of it.
"""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any

from textual.app import App
from textual.events import Event, Key
from textual.message_pump import MessagePump
from textual.widgets import Input

_LONGEST_HOLD = 3
"""In seconds. After that a key goes ahead, so that nothing can lock the keyboard."""
_REPEATING = ("left", "right", "shift+left", "shift+right", "pageup", "pagedown")


class TypeAhead:
    def __init__(self, app: App[Any], deliver: Callable[[Event], Awaitable[None]]) -> None:
        self.app, self.deliver = app, deliver
        self._keys: deque[Event] = deque()
        self._last: Event | None = None
        self._holds: list[Callable[[], object]] = []
        self._task: asyncio.Task[None] | None = None

    @property
    def is_idle(self) -> bool:
        return self._task is None or self._task.done()

    def add(self, key: Event) -> None:
        self._keys.append(key)
        if self.is_idle:
            self._task = asyncio.create_task(self._deliver_all())

    def hold(self, is_busy: Callable[[], object]) -> None:
        """Keep the next keys, for a few seconds at most, for a screen that is about to appear."""
        self._holds.append(is_busy)

    async def _deliver_all(self) -> None:
        """Each key waits for the one before it. A key that is held down need not, and so costs less."""
        while self._keys and self.app.is_running:
            if self._last and not self._may_overlap(self._last, self._keys[0]):
                await self.settle()
            deadline = time.monotonic() + _LONGEST_HOLD
            while self._holds:
                is_busy = self._holds.pop()
                while is_busy() and time.monotonic() < deadline:
                    await asyncio.sleep(0.01)
                await self.settle()
            self._last = self._keys.popleft()
            self.app.call_later(self.deliver, self._last)

    def _may_overlap(self, key: Event, following: Event) -> bool:
        """Text in a field, and a held key that leaves the focus alone, must not lag behind the screen."""
        if not (isinstance(key, Key) and isinstance(following, Key)):
            return False
        is_text = key.is_printable and following.is_printable and isinstance(self.app.focused, Input)
        return is_text or key.key == following.key in _REPEATING

    async def settle(self) -> None:
        """Follow the key up from the focus to the app, until its messages are handled and drawn."""
        deadline = time.monotonic() + _LONGEST_HOLD
        while self.app.is_running and time.monotonic() < deadline:
            path = self._path()
            turns = [node.call_later for node in (self.app, *path)]
            for schedule in (*turns, self.app.call_after_refresh):
                await self._take_turn(schedule, path, deadline)
            if path == self._path() and not any(node.message_queue_size for node in path):
                return

    async def _take_turn(
        self, schedule: Callable[..., bool], path: list[MessagePump], deadline: float
    ) -> None:
        """A widget that is removed meanwhile never answers, but the focus has then left `path`."""
        answered = asyncio.get_running_loop().create_future()
        is_asked = schedule(lambda: answered.set_result(None))
        while is_asked and not answered.done() and path == self._path() and time.monotonic() < deadline:
            await asyncio.wait([answered], timeout=0.01)

    def _path(self) -> list[MessagePump]:
        if not (self.app.is_running and self.app.screen_stack):  # it is closing
            return []
        return list((self.app.focused or self.app.screen).ancestors_with_self)
