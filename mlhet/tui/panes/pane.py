"""What every pane has: a line of hints, a way through its parts, and requests to the app."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from textual.binding import Binding, BindingType
from textual.message import Message
from textual.widget import Widget

from mlhet.tui.shell import Shell, shell_of
from mlhet.tui.state.sitting import Sitting
from mlhet.tui.widgets.bars import HintLine
from mlhet.tui.widgets.lines import LineView

if TYPE_CHECKING:
    from mlhet.tui.state.finished import Finished
    from mlhet.tui.state.tables import OpenTable


@dataclass
class Visit(Message):
    """Go to a pane, and bring these along."""

    pane: str
    command: str = ""
    values: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    table: "OpenTable | None" = None
    finished: "Finished | None" = None
    """A result from the history."""


@dataclass
class OpenFiles(Message):
    """Read these files, and only if that works, go on with them."""

    paths: Sequence[str]
    pane: str = ""
    """By default, the one that suits them."""
    values: Mapping[str, Sequence[str]] = field(default_factory=dict)


@dataclass
class Progressed(Message):
    pane: str
    word: str
    """For the bar of panes. Empty when the job has ended."""


class Pane(Widget):
    NAME: ClassVar[str]
    ABOUT: ClassVar[str]
    """What the pane is for, in the help."""
    OPENS_FILES: ClassVar[bool] = False
    """Whether a file that is opened here stays here."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "step_focus(1)", show=False),
        Binding("shift+tab", "step_focus(-1)", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.hint = HintLine()
        self.message = ""

    @property
    def shell(self) -> Shell:
        return shell_of(self)

    @property
    def sitting(self) -> Sitting:
        return self.shell.sitting

    @property
    def is_in_front(self) -> bool:
        return self.display and self.screen.is_active

    def receive(self, visit: Visit) -> None:
        """Take what a visit brings. `enter` follows."""

    def take_unplaced(self, table: "OpenTable", is_insistent: bool) -> None:
        """A table goes along from Data, to a pane that has none; one that was just opened, to any."""

    def enter(self) -> None:
        """The pane has come into view."""
        raise NotImplementedError

    def enter_again(self) -> None:
        """Its key was pressed while it was in view."""

    def farewell(self) -> str:
        """What to say in the shell, once the app has closed and its jobs have stopped."""
        return ""

    # The focus

    def stops(self) -> list[Widget]:
        """What Tab goes through, in order."""
        return []

    def give_focus(self, widget: Widget) -> None:
        if self.display:
            self.screen.set_focus(widget)

    def action_step_focus(self, step: int) -> None:
        if stops := self.stops():
            at = stops.index(self.screen.focused) + step if self.screen.focused in stops else 0
            self.give_focus(stops[at % len(stops)])

    # The hint

    def say(self, message: str, *, unless_speaking: bool = False) -> None:
        """In place of the hint, until the next key."""
        if not (unless_speaking and self.message):
            self.message = message
            self.show_hint()

    def complain(self, problem: str) -> None:
        self.say(f"! {problem}")

    def withdraw(self, message: str) -> None:
        if self.message and self.message == message:
            self.say("")

    def show_hint(self) -> None:
        if self.message:
            self.hint.show_message(self.message)
        elif explanation := self.explanation():
            self.hint.show(explanation[1].partition("\n")[0], term=explanation[0])
        else:
            self.hint.show(self.usual_hint())

    def on_highlighted(self) -> None:
        self.show_hint()
        self.refresh_bindings()

    def on_descendant_focus(self) -> None:
        self.show_hint()

    def usual_hint(self) -> str:
        return ""

    def explanation(self) -> tuple[str, str] | None:
        """The name and the meaning of what is highlighted."""
        nodes = self.screen.focused.ancestors_with_self if self.screen.focused else ()
        return next((node.explanation() for node in nodes if isinstance(node, LineView)), None)

    def glossary(self) -> Mapping[str, str]:
        return {}

    def menu(self) -> Iterable[tuple[str, str, Callable[[], object]]]:
        """Title, help and action of what the menu offers here besides the keys."""
        return ()
