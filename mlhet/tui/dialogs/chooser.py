"""A list to choose from, over a pane."""

from collections.abc import Callable, Iterable

from textual.dom import DOMNode

from mlhet.tui.dialogs.dialog import Dialog
from mlhet.tui.state.offer import Deed, Offer
from mlhet.tui.widgets.choice_list import ChoiceList


class Chooser(Dialog[tuple[str, ...]]):
    def __init__(self, offer: Offer | ChoiceList) -> None:
        super().__init__()
        self.choices = offer if isinstance(offer, ChoiceList) else ChoiceList(offer)
        if isinstance(offer, Offer):  # no taller than its list
            self.choices.styles.max_height = min(self.choices.rows_needed(70), 30)

    def body(self) -> ChoiceList:
        return self.choices

    def on_choice_list_answered(self, event: ChoiceList.Answered) -> None:
        self.answer(event.names)


def choose_one(asker: DOMNode, offer: Offer, then: Callable[[str], object]) -> None:
    """`then` is not called if the list is closed with Esc."""

    def closed(names: tuple[str, ...] | None) -> None:
        if names:
            then(names[0])

    asker.app.push_screen(Chooser(offer), closed)


def choose_deed(asker: DOMNode, question: str, deeds: Iterable[Deed]) -> None:
    by_title = {deed.title: deed for deed in deeds}
    offer = Offer(question, list(by_title), {title: deed.about for title, deed in by_title.items()})
    choose_one(asker, offer, lambda title: asker.call_later(by_title[title].do))
