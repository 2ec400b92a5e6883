"""Text to read: help, or a command to copy."""

from collections.abc import Sequence

from textual.containers import VerticalScroll
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from mlhet.tui.dialogs.dialog import Dialog
from mlhet.tui.keys import keys


class HelpDialog(Dialog[None]):
    BINDINGS = keys(("f1,q", "dismiss"))

    def __init__(self, sections: Sequence[tuple[str, str]]) -> None:
        """`sections` are headings with their text."""
        super().__init__()
        self.sections = sections

    def body(self) -> Widget:
        parts = (
            Content.assemble(self.content(heading).stylize("bold $primary"), "\n", self.content(text))
            for heading, text in self.sections
        )
        box = VerticalScroll(Static(Content("\n\n").join(parts)))
        box.border_title = "Help"
        return box


class CommandDialog(Dialog[bool]):
    """Closes with True if the command is to be copied."""

    BINDINGS = keys(("enter,ctrl+y", "dismiss(True)", "Copy"))

    def __init__(self, command: str) -> None:
        super().__init__()
        self.command = command

    def body(self) -> Widget:
        box = VerticalScroll(Static(Content(self.command)))
        box.border_title = "The same from the shell, in this folder"
        return box
