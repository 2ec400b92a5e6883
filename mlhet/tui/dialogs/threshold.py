"""Setting the threshold: as a number, or by what it should achieve."""

from collections.abc import Callable

from textual.dom import DOMNode

from mlhet.tui.dialogs.chooser import choose_one
from mlhet.tui.dialogs.reading import ask_for_value
from mlhet.tui.state.command_line import Values
from mlhet.tui.state.offer import Offer
from mlhet.tui.state.setup import Setup

_AIMS = {"For a sensitivity of…": "--sensitivity", "For a specificity of…": "--specificity"}
_RULES = {"Youden's: the best balance of the two": ("youden",), "The default": ()}


def ask_for_threshold(asker: DOMNode, setup: Setup, then: Callable[[Values], object]) -> None:
    def chosen(name: str) -> None:
        if aim := setup.setting(_AIMS.get(name)):
            ask_for_value(asker, aim, f"{aim.option.help} Such as 90, or 0.9.", then)
        else:
            then(dict.fromkeys(_AIMS.values(), ()) | {"--threshold": _RULES.get(name, (name,))})

    reason = "Choose a rule, or type the threshold itself."
    choose_one(asker, Offer("Which threshold?", [*_AIMS, *_RULES], reason=reason, takes_text=True), chosen)
