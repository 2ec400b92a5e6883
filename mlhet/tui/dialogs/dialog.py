"""What every dialog has: a titled frame over the dimmed pane, its keys below, and Esc."""

from collections.abc import Iterable
from typing import TypeVar

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget

from mlhet.tui.keys import keys
from mlhet.tui.shell import shell_of
from mlhet.tui.widgets.bars import KeyBar
from mlhet.views.text import plain_lines

Answer = TypeVar("Answer")


class Dialog(ModalScreen[Answer | None]):
    BINDINGS = keys(("escape", "dismiss", "Close"))

    def body(self) -> Widget:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        yield from (self.body().add_class("dialog"), KeyBar())

    def content(self, text: str) -> Content:
        """Never markup: it may hold a file's own words."""
        return Content(plain_lines(text, shell_of(self).ascii_only))

    def titled(self, title: str, parts: Iterable[Widget]) -> Widget:
        box = Vertical(*parts)
        box.border_title = self.content(title)
        return box

    def answer(self, answer: Answer) -> None:
        if self.is_active:  # and not already closed by the key before
            self.dismiss(answer)
