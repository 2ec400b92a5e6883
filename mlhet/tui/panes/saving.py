"""A pane with a result to take away. Saving, copying and the command all refer to the one on the screen."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import ClassVar

from textual.binding import Binding, BindingType

from mlhet.commands.command import paths_among
from mlhet.core.errors import listing
from mlhet.tui.dialogs.save import SaveDialog
from mlhet.tui.dialogs.text import CommandDialog
from mlhet.tui.job import Job
from mlhet.tui.panes.pane import Pane
from mlhet.tui.state.command_line import CommandLine
from mlhet.tui.state.finished import Finished
from mlhet.tui.state.savings import Saving, savings_of
from mlhet.views.formats import render

NOTHING_YET = "There is no finished result yet."


class SavingPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "ctrl+s",
            "save",
            "Save",
            key_display="^s",
            tooltip="Save the result as a table, a figure or a page",
        ),
        Binding("ctrl+y", "copy", "Copy", key_display="^y", tooltip="Copy the result to the clipboard"),
        Binding("ctrl+l", "command", "Command", key_display="^l", tooltip="Show the command for this result"),
    ]

    finished: Finished | None = None
    taken_away: Finished | None = None
    """The last result that was saved or copied, which the history must not lose to a slider's step."""

    def with_result(self, act: Callable[[Finished], object]) -> None:
        if self.finished:
            self.taken_away = self.finished
            act(self.finished)
        else:
            self.say(NOTHING_YET)

    def savings(self, finished: Finished) -> list[Saving]:
        return savings_of(finished, self.shell.ascii_only)

    def action_save(self) -> None:
        self.with_result(lambda finished: self.save(finished.command.name, self.savings(finished)))

    def save(self, name: str, savings: Sequence[Saving], then: Callable[[], object] = lambda: None) -> None:
        def closed(written: tuple[Saving, Sequence[Path]] | None) -> None:
            if written:
                self.saved(*written)
                then()
                self.say(f"Saved {written[1][0] if len(written[1]) == 1 else listing(written[1], 3)}")

        options = (value for kept in self.sitting.history for value in kept.finished.outcome.options.values())
        self.app.push_screen(
            SaveDialog(name.replace(" ", "-"), savings, [*set(paths_among(options))]), closed
        )

    def saved(self, saving: Saving, paths: Sequence[Path]) -> None:
        """For a pane that has a use for the file."""

    def action_copy(self) -> None:
        def write_out(finished: Finished) -> None:
            Job(
                self,
                lambda work: render(finished.entry().report, "table", {}, self.shell.ascii_only),
                written,
            )

        def written(job: Job) -> None:
            if job.error:
                self.complain(job.problem())
            else:
                self._copy(job.value, "Ctrl+S saves it to a file")

        self.with_result(write_out)

    def action_command(self) -> None:
        self.with_result(lambda finished: self.show_command(finished.command))

    def show_command(self, command: CommandLine) -> None:
        def closed(wanted: bool | None) -> None:
            if wanted:
                self._copy(str(command), "select it with Shift and the mouse")

        self.app.push_screen(CommandDialog(command.wrapped(min(self.size.width, 100) - 3)), closed)

    def _copy(self, text: str, otherwise: str) -> None:
        self.app.copy_to_clipboard(text)
        self.say(f"Copied. If your terminal does not allow that, {otherwise}.")
