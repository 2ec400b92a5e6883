"""One line to type."""

from textual.widget import Widget
from textual.widgets import Input, Static

from mlhet.tui.dialogs.dialog import Dialog


class Prompt(Dialog[str]):
    def __init__(self, question: str, help: str, text: str = "") -> None:
        super().__init__()
        self.question, self.help = question, help
        self.entry = Input(text, compact=True, select_on_focus=False)

    def body(self) -> Widget:
        return self.titled(self.question, [Static(self.content(self.help), classes="reason"), self.entry])

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.answer(event.value)
