"""The app: which panes there are, the ways between them, and the keys that work in all of them."""

import asyncio
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from functools import partial
from importlib import import_module

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.dom import DOMNode

from mlhet.tui.keys import keys
from mlhet.tui.pane import Pane
from mlhet.tui.panes.start import StartPane
from mlhet.tui.shell import Shell
from mlhet.tui.state.offer import Deed
from mlhet.tui.state.requests import OpenFiles, Visit
from mlhet.tui.widgets.bars import KeyBar, PaneBar

PANES = ("Start", "Data", "Effect", "Compare", "Calculator", "Sites", "Trial", "Runs", "History")
"""`Sites` is `SitesPane` in `panes/sites.py`. Each is imported and built when it is first asked for."""


class MlhetApp(Shell):
    TITLE = "mlhet"
    CSS_PATH = "mlhet.tcss"
    BINDINGS = keys(
        ("1", "show('Start')", "Go to the start screen", "Home: samples and recent work"),
        *((f"f{at},{at}", f"show({to!r})", f"Go to {to}", f"Or {at}") for at, to in enumerate(PANES[1:], 2)),
        ("escape", "back", "Go back", "Return to where you came from"),
        ("ctrl+o", "open", "Open a file", "Load or import a table"),
        ("ctrl+p", "menu", "Menu", "Every action, by name"),
        ("f1", "explain", "Help", "Explain what is highlighted"),
        ("ctrl+t", "switch_theme", "Light or dark", "Switch the theme, or colours"),
    ) + keys(("ctrl+q,f10", "quit", "Quit", "Exit. The history stays"), priority=True)

    def __init__(self, files: Sequence[str] = (), *, ascii_only: bool = False) -> None:
        super().__init__(ascii_only=ascii_only)
        self.pane: Pane = StartPane()
        self.panes = {"Start": self.pane}
        self._bar = PaneBar(PANES)
        self._first_files = files
        self._came_from: list[tuple[str, str]] = []
        """Panes with their commands, the latest last."""

    def compose(self) -> ComposeResult:
        yield from (self._bar, self.pane, KeyBar())

    def on_mount(self) -> None:
        if os.name == "posix" and threading.current_thread() is threading.main_thread():
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, partial(self.exit, return_code=130))
        self.pane.enter()
        if self._first_files:
            self.post_message(OpenFiles(self._first_files))

    # Between the panes

    async def action_back(self) -> None:
        """It never leaves a task that has a job, as that would end the job."""
        name, command = self._came_from[-1] if self._came_from else ("Start", "")
        if self.panes[name] is self.pane and self.pane.is_busy:
            self.pane.say("A job is running. Ctrl+C cancels it.")
        else:
            earlier = self._came_from[:-1]
            await self.on_visit(Visit(name, "" if self.panes[name].is_busy else command))
            self._came_from = earlier

    async def action_show(self, name: str) -> None:
        if name == self._bar.current:
            self.pane.enter_again()
        else:
            await self.on_visit(Visit(name))

    async def on_visit(self, visit: Visit) -> None:
        name, sitting, screen = visit.pane, self.sitting, self.screen_stack[0]
        if name not in PANES or (name == "Data" and not (visit.table or sitting.current)):
            name = "Start"
        origin = self.pane.NAME, self.pane.command_name
        with self.batch_update():
            screen.set_focus(None)
            if name not in self.panes:
                pane = getattr(import_module(f"mlhet.tui.panes.{name.lower()}"), f"{name}Pane")()
                self.panes[name] = pane
                await screen.mount(pane)
            self._bar.current, self.pane = name, self.panes[name]
            for pane in self.panes.values():
                pane.display = pane is self.pane
            goes_along = (sitting.is_unplaced or origin[0] == "Data") and not (visit.table or visit.finished)
            if sitting.current and goes_along:
                self.pane.take_unplaced(sitting.current, is_insistent=sitting.is_unplaced)
            self.pane.receive(visit)
            self.pane.enter()
            self._bar.redraw()
        moved = origin, (name, self.pane.command_name)
        self._came_from = [each for each in self._came_from if each not in moved]
        self._came_from += [origin] * (origin != moved[1])

    # Files

    def action_open(self) -> None:
        from mlhet.tui.dialogs.file_chooser import FileChooser

        self.push_screen(FileChooser("Open a table", many=True), self._open)

    def on_paste(self, event: events.Paste) -> None:
        """A path that is pasted outside a text field, or a file that is dropped on the terminal, opens."""
        from mlhet.tui.dialogs.file_chooser import as_path

        if len(self.screen_stack) == 1 and os.path.isfile(path := as_path(event.text)):  # noqa: PTH113
            self._open((path,))

    def _open(self, paths: tuple[str, ...] | None) -> None:
        if paths:
            self.pane.open_files(paths)

    def on_open_files(self, request: OpenFiles) -> None:
        from mlhet.tui.opening import open_files

        open_files(request, self.pane)

    # Help

    def action_explain(self) -> None:
        from mlhet.tui.dialogs.text import HelpDialog

        focus = self.pane.explanation()
        terms = [entry for entry in self.pane.glossary().items() if not focus or entry[0] != focus[0]]
        width = max(len(key.key_display or "") for _, key in self._keys_here())
        listed = (
            f"{key.key_display:{width}}  {key.description}. {key.tooltip}" for _, key in self._keys_here()
        )
        about = (self.pane.NAME, self.pane.ABOUT), ("Keys here; ^ is Ctrl", "\n".join(listed))
        self.push_screen(HelpDialog([*filter(None, [focus]), *about, *terms]))

    def _keys_here(self) -> list[tuple[DOMNode, Binding]]:
        """Those that have a tooltip, the pane's before the app's."""
        active = sorted(self.screen.active_bindings.values(), key=lambda each: each.node is self)
        return [*{key.description: (node, key) for node, key, *_ in active if key.tooltip}.values()]

    def menu(self) -> Iterator[Deed]:
        """Every key, and whatever else the pane offers."""
        from mlhet.tui.dialogs.forgetting import history_deeds

        for node, key in self._keys_here():
            run = partial(self.run_action, key.action, node)
            yield Deed(key.description, f"{key.tooltip} ({key.key_display})", run)
        for pane in dict.fromkeys([self.pane, self.panes["Start"]]):
            yield from pane.menu()
        yield from history_deeds(self, self.pane.enter)

    def action_menu(self) -> None:
        from mlhet.tui.dialogs.chooser import choose_deed

        choose_deed(self, "Every action", self.menu())
