"""A pane with a result to take away. Saving, copying and the command all refer to the one on the screen."""

from collections.abc import Callable
from pathlib import Path
from typing import ClassVar, NamedTuple

from textual.binding import Binding, BindingType

from mlhet.commands.command import Outcome, paths_among
from mlhet.tui.command_line import CommandLine
from mlhet.tui.dialogs.save import SaveDialog, Saving, savings_of
from mlhet.tui.dialogs.text import CommandDialog
from mlhet.tui.job import Job
from mlhet.tui.panes.pane import Pane
from mlhet.views.formats import render
from mlhet.views.report import Report


class Finished(NamedTuple):
    """A result, with the command that reproduces it."""

    command: CommandLine
    outcome: Outcome
    report: Report
    on_screen: Report


class ResultPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+s", "save", "Save", key_display="^s", tooltip="Save the result as a table or a figure"),
        Binding("ctrl+y", "copy", "Copy", key_display="^y", tooltip="Copy the result to the clipboard"),
        Binding("ctrl+l", "command", "Command", key_display="^l", tooltip="Show the command for this result"),
    ]

    finished: Finished | None = None

    def with_result(self, act: Callable[[Finished], object]) -> None:
        if self.finished:
            act(self.finished)
        else:
            self.say("There is no finished result yet.")

    def savings(self, finished: Finished) -> list[Saving]:
        return savings_of(finished.report, finished.outcome.options, self.mlhet.ascii_only)

    def action_save(self) -> None:
        def ask(finished: Finished) -> None:
            inputs = list(paths_among(finished.outcome.options.values()))
            stem = finished.command.name.replace(" ", "-")
            self.app.push_screen(SaveDialog(stem, self.savings(finished), inputs), saved)

        def saved(path: Path | None) -> None:
            if path:
                self.say(f"Saved {path}")

        self.with_result(ask)

    def action_copy(self) -> None:
        def write_out(finished: Finished) -> None:
            Job(self, lambda work: render(finished.report, "table", {}, self.mlhet.ascii_only), written)

        def written(job: Job) -> None:
            if job.error:
                self.say(job.problem)
            else:
                self._copy(job.value, "Ctrl+S saves it to a file")

        self.with_result(write_out)

    def action_command(self) -> None:
        self.with_result(lambda finished: self.show_command(finished.command))

    def show_command(self, command: CommandLine) -> None:
        def closed(wanted: bool | None) -> None:
            if wanted:
                self._copy(str(command), "select it with Shift and the mouse")

        self.app.push_screen(CommandDialog(command.wrapped(min(self.size.width, 110) - 3)), closed)

    def _copy(self, text: str, otherwise: str) -> None:
        self.app.copy_to_clipboard(text)
        self.say(f"Copied. If your terminal does not allow that, {otherwise}.")
