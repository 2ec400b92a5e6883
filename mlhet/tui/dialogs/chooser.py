"""Choosing one or several names from a list that typing narrows."""

from collections.abc import Sequence
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from mlhet.tui.widgets.bars import KeyBar
from mlhet.tui.widgets.name_list import NameList
from mlhet.views.text import plain

_MOST_SHOWN = 300


class Chooser(ModalScreen[tuple[str, ...] | None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "accept", "Choose", key_display="Enter", priority=True),
        Binding("tab", "mark", "Mark several", key_display="Tab", priority=True),
        Binding("ctrl+a", "mark_all", "Mark all listed", key_display="^a", priority=True),
        Binding("escape", "dismiss", "Cancel", key_display="Esc"),
        Binding("up", "move('cursor_up')", show=False),
        Binding("down", "move('cursor_down')", show=False),
        Binding("pageup", "move('page_up')", show=False),
        Binding("pagedown", "move('page_down')", show=False),
    ]
    PROMPT = "Type to narrow the list"

    def __init__(self, title: str, names: Sequence[str], chosen: Sequence[str] = (), *, many: bool = False):
        super().__init__()
        self.names, self.many = names, many
        self.marked = dict.fromkeys(chosen)
        self._has_marked = False
        self._narrowed_by = ""
        self.listed: list[str] = []
        self.heading = Static(Content(plain(title)), classes="heading")
        self.entry = Input(placeholder=self.PROMPT, compact=True, select_on_focus=False)
        self.list = NameList()
        self.count = Static(classes="hint")

    def compose(self) -> ComposeResult:
        yield Vertical(self.heading, self.entry, self.list, self.count, classes="dialog")
        yield KeyBar()

    def on_mount(self) -> None:
        self._narrow()

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        self._follow_entry()

    def _follow_entry(self) -> None:
        if self._narrowed_by != self.entry.value:
            self._narrow()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.many or not action.startswith("mark")

    def matching(self, typed: str) -> list[str]:
        """The best match first."""
        wanted = typed.strip().casefold()
        found = [name for name in self.names if wanted in name.casefold()]
        return sorted(
            found, key=lambda name: (name.casefold() != wanted, not name.casefold().startswith(wanted))
        )

    @property
    def typed(self) -> str:
        return self.entry.value

    def label(self, name: str) -> str:
        return name

    def _narrow(self) -> None:
        self._narrowed_by = self.entry.value
        self.listed = self.matching(self.typed)
        shown = self.listed[:_MOST_SHOWN]
        marked = (index for index, name in enumerate(shown) if name in self.marked and not self.entry.value)
        self._draw(next(marked, 0))

    def _draw(self, highlighted: int) -> None:
        marks = ("[ ] ", "[x] ") if self.many else ("  ", "* ")
        shown = self.listed[:_MOST_SHOWN]
        self.list.set_options(Content(marks[name in self.marked] + plain(self.label(name))) for name in shown)
        self.list.highlighted = min(highlighted, len(shown) - 1) if shown else None
        parts = [f"{len(self.marked):,} marked"] if self.many and self.marked else []
        if len(shown) < len(self.listed):
            parts.append(f"the first {len(shown)} of {len(self.listed):,} are listed")
        self.count.update("; ".join(parts) if shown else "Nothing matches. Enter takes what you typed.")

    @property
    def highlighted(self) -> str | None:
        self._follow_entry()
        return None if self.list.highlighted is None else self.listed[self.list.highlighted]

    def action_move(self, action: str) -> None:
        getattr(self.list, f"action_{action}")()

    def action_mark(self) -> None:
        if (name := self.highlighted) is not None:
            self._toggle([name])
            self._draw((self.list.highlighted or 0) + 1)
            self.entry.select_all()

    def action_mark_all(self) -> None:
        self.mark_all(self.listed)

    def mark_all(self, names: Sequence[str]) -> None:
        self._toggle(names)
        self._draw(self.list.highlighted or 0)

    def _toggle(self, names: Sequence[str]) -> None:
        self._has_marked = True
        if all(name in self.marked for name in names):
            for name in names:
                del self.marked[name]
        else:
            self.marked |= dict.fromkeys(names)

    def action_accept(self) -> None:
        name = self.highlighted or self.typed
        if self._has_marked or (len(self.marked) > 1 and not self.entry.value):
            self.dismiss(tuple(self.marked))
        else:
            self.dismiss((name,) if name else None)

    def on_option_list_option_selected(self, event: events.Event) -> None:
        event.stop()
        (self.action_mark if self.many and self._has_marked else self.action_accept)()
