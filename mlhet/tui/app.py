"""The app: which panes there are, the ways between them, and the keys that work in all of them."""

import asyncio
import os
import signal
import threading
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from mlhet.tui.panes.pane import OpenFiles, Pane, Progressed, Visit
from mlhet.tui.panes.start import StartPane
from mlhet.tui.shell import Shell
from mlhet.tui.widgets.bars import KeyBar, PaneBar

PANES = ("Start", "Data", "Effect", "Compare", "Calculator", "Sites", "Trial", "Runs", "History")
"""`Sites` is `SitesPane` in `panes/sites.py`. Each is imported and built when it is first asked for."""

_KEYS = """\
F2 to F9     The panes; again, a pane's next task
1 to 9       The start screen and the panes, outside a text field
[ and ]      The tabs
Up, Down     Through rows, panels and sliders
Tab          To the next table or field
Enter        Open a row, or list a field's choices
s, /, z      Sort or filter a table; enlarge a panel
Esc          Back; to the settings and back; cancel a job
Left, Right  Move a slider, with Shift by ten steps
Delete       Restore a default
Ctrl+O       Open a file
Ctrl+R       Run
Ctrl+S       Save the result; Ctrl+Y copies it
Ctrl+L       The command line that reproduces it
Ctrl+P       Every action, by name
Ctrl+T       Light or dark
Ctrl+Q, F10  Quit"""


class MlhetApp(Shell):
    TITLE = "mlhet"
    CSS_PATH = "mlhet.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "1", "show('Start')", "Go to the start screen", show=False, tooltip="Samples and recent files"
        ),
        *(
            Binding(f"f{key},{key}", f"show({name!r})", f"Go to {name}", show=False, tooltip=f"F{key}")
            for key, name in enumerate(PANES[1:], 2)
        ),
        Binding("ctrl+o", "open", "Open", key_display="^o", tooltip="Open a file"),
        Binding("ctrl+p", "menu", "Menu", key_display="^p"),
        Binding("f1", "explain", "Help", key_display="F1", tooltip="Explain what is highlighted"),
        Binding("ctrl+t", "switch_theme", "Light or dark", show=False, tooltip="Switch the theme"),
        Binding("ctrl+q,f10", "quit", "Quit", key_display="^q", priority=True, tooltip="Runs can be resumed"),
    ]

    def __init__(self, files: Sequence[str] = (), *, ascii_only: bool = False) -> None:
        super().__init__(ascii_only=ascii_only)
        self.panes: dict[str, Pane] = {"Start": StartPane()}
        self._bar = PaneBar(PANES)
        self._first_files = files

    @property
    def pane(self) -> Pane:
        return self.panes[self._bar.current]

    def compose(self) -> ComposeResult:
        yield from (self._bar, self.pane, KeyBar())

    def on_mount(self) -> None:
        if os.name == "posix" and threading.current_thread() is threading.main_thread():
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, partial(self.exit, return_code=130))
        self.pane.enter()
        if self._first_files:
            self.post_message(OpenFiles(self._first_files))

    def before_key(self) -> None:
        self.pane.withdraw(self.pane.message)

    # Between the panes

    async def action_show(self, name: str) -> None:
        if name == self._bar.current:
            self.pane.enter_again()
        else:
            await self.on_visit(Visit(name))

    async def on_visit(self, visit: Visit) -> None:
        name, sitting, screen = visit.pane, self.sitting, self.screen_stack[0]
        if name not in PANES or (name == "Data" and not (visit.table or sitting.current)):
            name = "Start"
        with self.batch_update():
            screen.set_focus(None)
            if name not in self.panes:
                pane = getattr(import_module(f"mlhet.tui.panes.{name.lower()}"), f"{name}Pane")()
                self.panes[name] = pane
                await screen.mount(pane)
            is_from_data, self._bar.current = self._bar.current == "Data", name
            for pane in self.panes.values():
                pane.display = pane is self.pane
            if (
                sitting.current
                and (sitting.is_unplaced or is_from_data)
                and not (visit.table or visit.finished)
            ):
                self.pane.take_unplaced(sitting.current, is_insistent=sitting.is_unplaced)
            self.pane.receive(visit)
            self.pane.enter()
            self._bar.redraw()

    def on_progressed(self, event: Progressed) -> None:
        self._bar.progress = {
            name: word for name, word in (self._bar.progress | {event.pane: event.word}).items() if word
        }
        self._bar.redraw()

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
            self.on_open_files(OpenFiles(paths, self.pane.NAME if self.pane.OPENS_FILES else ""))

    def on_open_files(self, request: OpenFiles) -> None:
        from mlhet.tui.opening import open_files

        open_files(request, self.pane)

    # Help

    def action_explain(self) -> None:
        from mlhet.tui.dialogs.text import HelpDialog

        focus = self.pane.explanation()
        terms = [entry for entry in self.pane.glossary().items() if not focus or entry[0] != focus[0]]
        first = [focus] if focus else []
        self.push_screen(HelpDialog([*first, (self.pane.NAME, self.pane.ABOUT), ("Keys", _KEYS), *terms]))

    def menu(self) -> dict[str, tuple[str, Callable[[], object]]]:
        """Every key that has a tooltip and works here, and whatever else the pane offers."""
        entries: dict[str, tuple[str, Callable[[], object]]] = {}
        active = self.screen.active_bindings.values()
        for node, binding, *_ in sorted(active, key=lambda each: (each.node is self, each.binding.priority)):
            if binding.tooltip:
                help = (
                    f"{binding.tooltip} ({binding.key_display or binding.key})"
                    if node is not self or binding.show
                    else binding.tooltip
                )
                entries.setdefault(
                    binding.description, (help, partial(self.run_action, binding.action, node))
                )
        for pane in dict.fromkeys([self.pane, self.panes["Start"]]):
            entries |= {title: (help, action) for title, help, action in pane.menu()}
        return entries

    def action_menu(self) -> None:
        from mlhet.tui.dialogs.chooser import choose_one
        from mlhet.tui.state.offer import Offer

        entries = self.menu()
        offer = Offer("Every action", list(entries), {title: help for title, (help, _) in entries.items()})
        choose_one(self, offer, lambda title: self.call_later(entries[title][1]))
