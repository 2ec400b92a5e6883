"""Taking a result away: saving it, copying it, and the command that gives it."""

from collections.abc import Callable, Sequence
from pathlib import Path

from textual.binding import Binding

from mlhet.core.errors import listing
from mlhet.tui.dialogs.save import SaveDialog
from mlhet.tui.dialogs.text import CommandDialog
from mlhet.tui.job import Job
from mlhet.tui.pane import Pane
from mlhet.tui.state.command_line import CommandLine
from mlhet.tui.state.finished import Finished
from mlhet.tui.state.savings import Saving
from mlhet.views.formats import render

SAVING_KEYS = (
    Binding("ctrl+s", "save", "Save", key_display="^s", tooltip="Export a report, a figure or a table"),
    Binding("ctrl+y", "copy", "Copy", key_display="^y", tooltip="Copy the result to the clipboard"),
    Binding("ctrl+l", "command", "Command", key_display="^l", tooltip="The line that reproduces this result"),
)


class Saver:
    def __init__(self, pane: Pane) -> None:
        self.pane = pane

    def save(
        self, name: str, savings: Sequence[Saving], then: Callable[[Saving, Path], object] | None = None
    ) -> None:
        """No file that a result of this sitting has read can be replaced."""

        def closed(written: tuple[Saving, Sequence[Path]] | None) -> None:
            if written:
                saving, paths = written
                self.pane.say(f"Saved {paths[0] if len(paths) == 1 else listing(paths, 3)}")
                if then:
                    then(saving, paths[0])

        inputs = {Path(path) for kept in self.pane.sitting.history for path in kept.entry.stamps}
        self.pane.app.push_screen(SaveDialog(name.replace(" ", "-"), savings, [*inputs]), closed)

    def copy(self, result: Callable[[], Finished]) -> None:
        def written(job: Job) -> None:
            if job.error:
                self.pane.complain(job.problem())
            else:
                self._copy(job.value, "Ctrl+S saves it to a file")

        ascii_only = self.pane.shell.ascii_only
        Job(self.pane, lambda work: render(result().entry().report, "table", {}, ascii_only), written)

    def show_command(self, command: CommandLine) -> None:
        def closed(wanted: bool | None) -> None:
            if wanted:
                self._copy(str(command), "select it with Shift and the mouse")

        self.pane.app.push_screen(CommandDialog(command.wrapped(min(self.pane.size.width, 100) - 3)), closed)

    def _copy(self, text: str, otherwise: str) -> None:
        self.pane.app.copy_to_clipboard(text)
        self.pane.say(f"Copied. If your terminal does not allow that, {otherwise}.")
