"""The app: which panes there are, the keys that work in all of them, and what it remembers."""

import asyncio
import os
import signal
import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import ClassVar

from textual import events
from textual.app import App, ComposeResult, SystemCommand
from textual.binding import Binding, BindingType
from textual.filter import LineFilter
from textual.screen import Screen
from textual.widgets import Input

from mlhet.files.preferences import Preferences
from mlhet.tui.ascii import AsciiFilter
from mlhet.tui.command_line import Values
from mlhet.tui.panes.files import FilesPane
from mlhet.tui.panes.pane import Pane
from mlhet.tui.type_ahead import TypeAhead
from mlhet.tui.widgets.bars import KeyBar, PaneBar

PANES = {
    "Files": "scores",
    "Effect": "scores",
    "Compare": "scores",
    "Calculator": "calculator",
    "Sites": "sites",
    "Trial": "trial",
    "Runs": "runs",
}
"""Each pane with the set of values that it uses. `Sites` is `SitesPane` in `panes/sites.py`."""

_KEYS = """\
F2 to F8     The panes; outside a text field, also 2 to 8
Tab, Up/Down Next and previous field; Esc goes to the result and back
Enter        List a field's choices; in a text field, run
Left/Right   Step through fixed choices; Delete restores the default
Ctrl+O       Open a file
Ctrl+R       Run; Esc or Ctrl+C cancels
Ctrl+S       Save the result; Ctrl+Y copies it
Ctrl+L       The command line that reproduces it
Ctrl+P       Every action, by name
Ctrl+T       Light or dark
Ctrl+Q, F10  Quit"""


class MlhetApp(App[None]):
    TITLE = "mlhet"
    CSS_PATH = "mlhet.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (130, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        *(
            Binding(f"f{key},{key}", f"show({name!r})", f"Go to {name}", show=False, tooltip=f"F{key}")
            for key, name in enumerate(PANES, 2)
        ),
        Binding("ctrl+o", "open", "Open", key_display="^o", tooltip="Open a file"),
        Binding("ctrl+p", "command_palette", "Menu", key_display="^p"),
        Binding("f1", "explain", "Help", key_display="F1", tooltip="Explain what has the focus"),
        Binding("ctrl+t", "switch_theme", "Light or dark", show=False, tooltip="Switch the theme"),
        Binding("ctrl+q,f10", "quit", "Quit", key_display="^q", priority=True, tooltip="Runs can be resumed"),
    ]

    def __init__(self, files: Sequence[str] = (), *, ascii_only: bool = False) -> None:
        super().__init__()
        self.ascii_only = ascii_only
        self.fault: Exception | None = None
        self.preferences = Preferences.load()
        self.values: dict[str, Values] = defaultdict(dict)
        self.files = FilesPane(self.values["scores"])
        self.panes: dict[str, Pane] = {"Files": self.files}
        self._bar = PaneBar([(name, f"F{key}") for key, name in enumerate(PANES, 2)])
        self.type_ahead = TypeAhead(self, super().on_event)
        self._first_files = files
        self._last_filters = [AsciiFilter()] if ascii_only else []
        self.animation_level = "none"
        if self.preferences.light:
            self.theme = "textual-light"

    def compose(self) -> ComposeResult:
        yield from (self._bar, self.files, KeyBar())

    async def on_mount(self) -> None:
        if os.name == "posix" and threading.current_thread() is threading.main_thread():
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, partial(self.exit, return_code=130))
        await self.action_show("Files")
        if self._first_files:
            self.files.open(self._first_files)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.type_ahead.add(event)
        else:
            await super().on_event(event)

    @property
    def pane(self) -> Pane:
        return self.panes[self._bar.current]

    async def action_show(self, name: str) -> None:
        """A pane is imported and built when it is first asked for."""
        self._pass_on_table(name)
        with self.batch_update():
            self.screen_stack[0].set_focus(None)
            if name not in self.panes:
                module = import_module(f"mlhet.tui.panes.{name.lower()}")
                self.panes[name] = getattr(module, f"{name}Pane")(self.values[PANES[name]])
                await self.screen_stack[0].mount(self.panes[name])
            self._bar.current = name
            for pane in self.panes.values():
                pane.display = pane is self.pane
            self.pane.enter()

    def _pass_on_table(self, name: str) -> None:
        """A table that Files could not place goes to Sites or Trial, if the user goes straight there or
        that pane has no file to lose."""
        table, is_new = self.files.unplaced, self.files.is_just_opened
        if table and name in ("Sites", "Trial") and (is_new or not self.values[PANES[name]].get("FILE")):
            self.replace_values(name, {"FILE": (table,)})
        self.files.is_just_opened &= name == "Files"

    def replace_values(self, name: str, values: Values) -> None:
        shared = self.values[PANES[name]]
        shared.clear()
        shared.update(values)
        for pane in self.panes.values():
            if pane.values is shared:
                pane.reset()

    async def start(self, name: str, values: Values, *, run: bool = False) -> None:
        """Go to a pane with these values in place of its own."""
        self.files.is_just_opened = False
        self.replace_values(name, values)
        await self.action_show(name)
        if run:
            await self.pane.run_action("run")

    def remember(self, names: Sequence[str]) -> None:
        paths = (path for path in map(Path, names) if not path.is_relative_to(self.files.sample_folder))
        self.preferences.remember(list(filter(os.path.isfile, paths)))

    def action_open(self) -> None:
        from mlhet.tui.dialogs.file_chooser import FileChooser

        self.push_screen(FileChooser("Open a table", many=True), self._open)

    async def on_paste(self, event: events.Paste) -> None:
        """A path that is pasted outside a text field, or a file that is dropped on the terminal, opens."""
        from mlhet.tui.dialogs.file_chooser import as_path

        if len(self.screen_stack) == 1 and os.path.isfile(path := as_path(event.text)):  # noqa: PTH113
            await self._open((path,))

    async def _open(self, paths: tuple[str, ...] | None) -> None:
        if paths and (values := self.pane.values_for(paths)):
            await self.start(self._bar.current, values)
        elif paths:
            await self.action_show("Files")
            self.files.open(paths)

    def action_explain(self) -> None:
        from mlhet.tui.dialogs.text import TextDialog

        focus = self.pane.in_focus()
        measures = [entry for entry in self.pane.glossary().items() if entry != focus]
        sections = [*([focus] if focus else []), (self._bar.current, self.pane.ABOUT), *measures]
        self.push_screen(TextDialog([*sections, ("Keys", _KEYS)], self.ascii_only))

    def action_switch_theme(self) -> None:
        self.preferences.light = not self.preferences.light
        self.theme = "textual-light" if self.preferences.light else "textual-dark"
        self.preferences.save()

    def get_system_commands(self, screen: Screen) -> Iterable[SystemCommand]:
        """Every key that has a tooltip, and whatever else the pane offers."""
        bound = {
            binding.action: (node, binding)
            for node in (self.pane, self)
            for _, binding in node._bindings
            if binding.tooltip and node.check_action(binding.action, ())
        }
        for node, binding in bound.values():
            yield SystemCommand(
                binding.description, binding.tooltip, partial(self.run_action, binding.action, node)
            )
        for pane in dict.fromkeys([self.pane, self.files]):
            yield from (SystemCommand(*entry) for entry in pane.menu())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "command_palette" or len(self.screen_stack) == 1

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if isinstance(event.widget, Input):
            event.widget.cursor_blink = False  # or an idle screen would be sent twice a second

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._last_filters]

    def _fatal_error(self) -> None:
        """Textual's crash screen prints local variables, which may be patients' data."""
        self.fault = self._exception
        self._close_messages_no_wait()

    def panic(self, *renderables: object) -> None:
        self._return_code = 1
        self._fatal_error()
