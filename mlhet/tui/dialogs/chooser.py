"""A list to choose from, over a pane."""

from mlhet.tui.dialogs.dialog import Dialog
from mlhet.tui.state.offer import Offer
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
