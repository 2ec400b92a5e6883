"""Text to read: help, or a command to copy."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from mlhet.tui.widgets.bars import KeyBar
from mlhet.views.text import plain_lines


class TextDialog(ModalScreen[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,f1,q", "dismiss", "Close", key_display="Esc")]

    def __init__(self, sections: Sequence[tuple[str, str]], ascii_only: bool) -> None:
        """`sections` are headings with their text."""
        super().__init__()
        self.sections = [[plain_lines(part, ascii_only) for part in section] for section in sections]

    def compose(self) -> ComposeResult:
        parts = (Content.assemble((heading, "bold"), "\n", text) for heading, text in self.sections)
        yield VerticalScroll(Static(Content("\n\n").join(parts)), classes="dialog")
        yield KeyBar()


class CommandDialog(TextDialog):
    """Closes with True if the command is to be copied."""

    def __init__(self, command: str) -> None:
        super().__init__([("The same from the shell, in this folder", command)], ascii_only=False)

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,ctrl+y", "dismiss(True)", "Copy", key_display="Enter")
    ]
