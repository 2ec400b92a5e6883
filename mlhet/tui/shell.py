"""The app's dealings with the terminal and with Textual, and what every widget may ask of the app."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any, cast

from textual import events
from textual.app import App
from textual.dom import DOMNode
from textual.filter import LineFilter
from textual.widgets import Input

from mlhet.core.work import Work
from mlhet.tui.ascii import AsciiFilter
from mlhet.tui.job import Job
from mlhet.tui.state.sitting import Sitting
from mlhet.tui.theme import DARK, LIGHT, named_colours
from mlhet.tui.type_ahead import TypeAhead

_SECONDS_BETWEEN_STORES = 0.5


class Shell(App[None]):
    ENABLE_COMMAND_PALETTE = False  # the menu is a list like any other of the app's

    pane: Any
    """The one in view."""

    def __init__(self, *, ascii_only: bool) -> None:
        super().__init__()
        self.ascii_only = ascii_only
        self.sitting = Sitting()
        self.type_ahead = TypeAhead(self, self._deliver)
        self.fault: Exception | None = None
        self._is_store_due = False
        self._last_filters = [AsciiFilter()] if ascii_only else []
        self.animation_level = "none"
        self.ansi_theme_dark, self.ansi_theme_light = named_colours(DARK), named_colours(LIGHT)
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self.theme = (LIGHT if self.sitting.preferences.light else DARK).name

    def action_switch_theme(self) -> None:
        preferences = self.sitting.preferences
        preferences.light = not preferences.light
        self.theme = (LIGHT if preferences.light else DARK).name
        preferences.save()

    def store_history(self, soon: bool = False) -> None:
        """A slider's step has no time for the disk, so those of half a second are stored as one."""
        if not soon:
            self._is_store_due = False
            self.write_history(self.sitting.store)
        elif not self._is_store_due:
            self._is_store_due = True
            asyncio.get_running_loop().call_later(_SECONDS_BETWEEN_STORES, self.store_history)

    def write_history(self, act: Callable[[], object]) -> None:
        try:
            act()
        except OSError as error:
            self.pane.complain(f"The history cannot be written: {error.strerror}.")

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.type_ahead.add(event)
        else:
            await super().on_event(event)

    async def _deliver(self, key: events.Event) -> None:
        self.pane.withdraw(self.pane.message)
        await super().on_event(key)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if isinstance(event.widget, Input):
            event.widget.cursor_blink = False  # or an idle screen would be sent twice a second

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._last_filters]

    def _handle_exception(self, error: Exception) -> None:
        """Textual's crash screen prints local variables, which may be patients' data.

        It has no public way to turn that off. `test_a_crash_shows_no_variables` fails if this name goes.
        """
        self.fault = self.fault or error
        self.exit(return_code=1)


def shell_of(node: DOMNode) -> Shell:
    return cast(Shell, node.app)


def job_before_keys(owner: DOMNode, function: Callable[[Work], Any], then: Callable[[Job], object]) -> Job:
    """A job whose outcome the next keys are meant for, so they wait for it."""
    job = Job(owner, function, then)
    shell_of(owner).type_ahead.hold(job.is_running)
    return job
