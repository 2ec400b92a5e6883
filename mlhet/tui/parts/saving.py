"""Taking a result away: saving it, copying it, and the command that gives it."""

from collections.abc import Callable, Sequence
from pathlib import Path

from mlhet.core.errors import listing
from mlhet.tui.dialogs.save import SaveDialog
from mlhet.tui.dialogs.text import CommandDialog
from mlhet.tui.pane import Pane
from mlhet.tui.state.command_line import CommandLine
from mlhet.tui.state.finished import Finished
from mlhet.tui.state.savings import Saving
from mlhet.views.formats import render

SAVING_KEYS = (
    ("ctrl+s", "save", "Save", "Export a report, a figure or a table"),
    ("ctrl+y", "copy", "Copy", "Copy the result to the clipboard"),
    ("ctrl+l", "command", "Command", "The line that reproduces this result"),
)
_Saved = Callable[[Saving, Path], object]


class Saver:
    def __init__(self, pane: Pane) -> None:
        self.pane = pane

    def save(
        self, name: str, savings: Sequence[Saving], saved: _Saved, then: Callable[[], object] = lambda: None
    ) -> None:
        """No file that a result of this sitting has read can be replaced."""

        def closed(written: tuple[Saving, Sequence[Path]] | None) -> None:
            if written:
                saving, paths = written
                self.pane.say(f"Saved {paths[0] if len(paths) == 1 else listing(paths, 3)}")
                saved(saving, paths[0])
                then()

        inputs = {Path(path) for kept in self.pane.sitting.history for path in kept.entry.stamps}
        self.pane.app.push_screen(SaveDialog(name.replace(" ", "-"), savings, [*inputs]), closed)

    def copy(self, result: Callable[[], Finished]) -> None:
        def text() -> str:
            return render(result().entry().report, "table", {}, self.pane.shell.ascii_only)

        self.pane.after(text, lambda text: self._copy(text, "Ctrl+S saves it to a file"))

    def show_command(self, command: CommandLine) -> None:
        def closed(wanted: bool | None) -> None:
            if wanted:
                self._copy(str(command), "select it with Shift and the mouse")

        self.pane.app.push_screen(CommandDialog(command.wrapped(min(self.pane.size.width, 100) - 3)), closed)

    def _copy(self, text: str, otherwise: str) -> None:
        self.pane.app.copy_to_clipboard(text)
        self.pane.say(f"Copied. If your terminal does not allow that, {otherwise}.")
