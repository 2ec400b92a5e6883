"""What every pane has: a line of hints, and a way through its parts."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from textual.widget import Widget

from mlhet.core.errors import Wording
from mlhet.tui.job import Job
from mlhet.tui.keys import keys
from mlhet.tui.shell import Shell, job_before_keys, shell_of
from mlhet.tui.state.offer import Deed
from mlhet.tui.state.requests import OpenFiles, Visit
from mlhet.tui.state.sitting import Sitting
from mlhet.tui.state.wording import by_name
from mlhet.tui.widgets.bars import HintLine
from mlhet.tui.widgets.lines import LineView

if TYPE_CHECKING:
    from mlhet.tui.state.tables import OpenTable


class Pane(Widget):
    NAME: ClassVar[str]
    ABOUT: ClassVar[str]
    """What the pane is for, in the help."""
    command_name = ""
    """Of a pane that runs commands."""

    BINDINGS = keys(("ctrl+g", "next", "Next"), ("tab", "step_focus(1)"), ("shift+tab", "step_focus(-1)"))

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

    @property
    def is_busy(self) -> bool:
        return False

    def open_files(self, paths: Sequence[str]) -> None:
        """By default, in the pane that suits them."""
        self.app.post_message(OpenFiles(paths))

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

    def after(
        self, work: Callable[[], Any], then: Callable[[Any], object], wording: Wording = by_name
    ) -> None:
        """Off the screen's thread, while the keys wait. `then` takes the value, unless there is a problem."""

        def done(job: Job) -> None:
            if job.error:
                self.complain(job.problem(wording))
            elif self.is_in_front:
                then(job.value)

        job_before_keys(self, lambda _: work(), done)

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

    def next_steps(self) -> Sequence[Deed]:
        """The likeliest first."""
        return ()

    def action_next(self) -> None:
        from mlhet.tui.dialogs.chooser import choose_deed

        if steps := self.next_steps():
            choose_deed(self, "What next?", steps) if steps[1:] else steps[0].do()

    def menu(self) -> Iterable[Deed]:
        """What the menu offers here besides the keys."""
        return self.next_steps()
