"""Choosing one or several names from a list that typing narrows."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len, set_cell_size
from textual import events
from textual.app import ComposeResult
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input, OptionList, Static

from mlhet.tui.keys import keys
from mlhet.tui.shell import shell_of
from mlhet.tui.state.offer import Offer
from mlhet.tui.widgets.name_list import NameList
from mlhet.views.text import plain, plain_lines

_MOST_SHOWN = 300
_WIDEST_NAMES = 56


class _Search(Input):
    """It leaves Enter and Ctrl+A to the list, and Ctrl+E to the pane."""

    leaves_digits = False
    """Whether a digit, typed first, still goes to another pane."""

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("home", "end", "submit")

    def check_consume_key(self, key: str, character: str | None) -> bool:
        is_left = self.leaves_digits and not self.value and key.isdecimal()
        return not is_left and super().check_consume_key(key, character)

    def on_key(self, event: events.Key) -> None:
        if event.is_printable and not self.check_consume_key(event.key, event.character):
            event.prevent_default()


class ChoiceList(Widget):
    BINDINGS = keys(
        ("enter", "accept", "Choose"),
        ("tab", "mark", "Mark several"),
        ("ctrl+a", "mark_all", "Mark all listed"),
        ("up", "move('cursor_up')"),
        ("down", "move('cursor_down')"),
        ("pageup", "move('page_up')"),
        ("pagedown", "move('page_down')"),
    )
    PROMPT = "Type to narrow the list"

    @dataclass
    class Answered(Message):
        names: tuple[str, ...]

    def __init__(self, offer: Offer, start: str = "") -> None:
        super().__init__()
        self.offer, self.listed, self._start = offer, list[str](), start
        self.reason = Static(classes="reason")
        self.entry = _Search(placeholder=self.PROMPT, compact=True, select_on_focus=False)
        self.list = NameList()

    def compose(self) -> ComposeResult:
        yield from (self.reason, self.entry, self.list)

    def on_mount(self) -> None:
        self.ask(self.offer)

    def ask(self, offer: Offer) -> None:
        self.offer, self.marked = offer, dict.fromkeys(offer.chosen)
        self._has_marked = self._has_typed_since = False
        self.border_title = Content(self._plain(offer.question))
        self.reason.update(Content(plain_lines(offer.reason, shell_of(self).ascii_only)))
        self.reason.display = bool(offer.reason)
        self.list.set_class(any(cell_len(name) > _WIDEST_NAMES for name in offer.names), "-sentences")
        self.entry.value, self.entry.cursor_position = self._start, len(self._start)
        self.entry.placeholder = "Type it" if offer.takes_text and not offer.names else self.PROMPT
        self.entry.leaves_digits = not (offer.takes_text or self.screen.is_modal)
        self.narrow()
        self.refresh_bindings()

    def rows_needed(self, width: int) -> int:
        return len(self.offer.names) + 3 + (len(self.offer.reason) // width + 2 if self.offer.reason else 0)

    def _plain(self, text: str) -> str:
        return plain(text, shell_of(self).ascii_only)

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        self._follow_entry()

    def _follow_entry(self) -> None:
        if self._narrowed_by != self.entry.value:
            self._has_typed_since = bool(self.entry.value)
            self.narrow()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.offer.many or not action.startswith("mark")

    def matching(self, typed: str) -> list[str]:
        """The names that hold every word typed, the best match first; then those whose details do."""

        def has_all(text: str) -> bool:
            return all(word in text.casefold() for word in wanted.split())

        wanted, offer = typed.strip().casefold(), self.offer
        details = {} if offer.takes_text or offer.many else offer.details
        found = [name for name in offer.names if has_all(f"{name} {details.get(name, '')}")]

        def likeness(name: str) -> tuple[bool, ...]:
            return name.casefold() == wanted, name.casefold().startswith(wanted), has_all(name)

        return sorted(found, key=likeness, reverse=True)

    @property
    def typed(self) -> str:
        return self.entry.value

    def label(self, name: str) -> str:
        return name

    def narrow(self) -> None:
        self._narrowed_by = self.entry.value
        self.listed = self.matching(self.typed)
        shown = self.listed[:_MOST_SHOWN]
        likely = (at for at, name in enumerate(shown) if (name in self.marked) != self.offer.adds)
        self._draw(0 if self.entry.value else next(likely, 0))

    def _draw(self, highlighted: int) -> None:
        marks = ("[ ] ", "[x] ") if self.offer.many else ("  ", "● ")
        labels = {name: self._plain(self.label(name)) for name in self.listed[:_MOST_SHOWN]}
        width = min(max(map(cell_len, labels.values()), default=0), _WIDEST_NAMES)
        self.list.set_options(
            Content.assemble(
                marks[name in self.marked] + set_cell_size(label, max(width, cell_len(label))),
                ("   " + self._plain(self.offer.details.get(name, "")), "dim"),
            )
            for name, label in labels.items()
        )
        self.list.highlighted = min(highlighted, len(labels) - 1) if labels else None
        parts = [f"{len(self.marked):,} marked"] if self.offer.many and self.marked else []
        if len(labels) < len(self.listed):
            parts.append(f"the first {len(labels)} of {len(self.listed):,}")
        nothing = "Enter takes what you type." if self.offer.takes_text else "Nothing matches."
        self.border_subtitle = "; ".join(parts) if labels else nothing

    @property
    def highlighted(self) -> str | None:
        self._follow_entry()
        return None if self.list.highlighted is None else self.listed[self.list.highlighted]

    def action_move(self, action: str) -> None:
        self._follow_entry()
        getattr(self.list, f"action_{action}")()

    def action_mark(self) -> None:
        if (name := self.highlighted) is not None:
            self.toggle([name])
            self.list.highlighted = min((self.list.highlighted or 0) + 1, self.list.option_count - 1)

    def action_mark_all(self) -> None:
        self._follow_entry()
        self.toggle(self.listed)

    def toggle(self, names: Sequence[str]) -> None:
        self._has_marked, self._has_typed_since = True, False
        if all(name in self.marked for name in names):
            for name in names:
                del self.marked[name]
        else:
            self.marked |= dict.fromkeys(names)
        self._draw(self.list.highlighted or 0)
        self.entry.select_all()

    def action_accept(self) -> None:
        """A name that was typed after the last mark counts too: Enter is how one ends a list."""
        name = self.highlighted or self.typed * self.offer.takes_text
        if self._has_marked or (len(self.marked) > 1 and not self.entry.value):
            last = [name] if name and self._has_typed_since else []
            self.post_message(self.Answered(tuple(dict.fromkeys([*self.marked, *last]))))
        elif name:
            earlier = self.marked if self.offer.adds else ()
            self.post_message(self.Answered(tuple(dict.fromkeys([*earlier, name]))))

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        (self.action_mark if self.offer.many and self._has_marked else self.action_accept)()
