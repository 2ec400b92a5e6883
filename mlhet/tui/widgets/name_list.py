"""A list of plain lines to pick from."""

from contextlib import suppress
from typing import Literal

from textual.widgets import OptionList

_textual_move_page = OptionList._move_page


def _move_page(self: OptionList, direction: Literal[-1, 1]) -> None:
    with suppress(KeyError):
        _textual_move_page(self, direction)


# Page Up or Down crashes a list that has no room on the screen. The command palette has one too.
OptionList._move_page = _move_page  # type: ignore[method-assign]


class NameList(OptionList):
    def __init__(self, *names: str, can_focus: bool = False) -> None:
        super().__init__(*names, compact=True, markup=False)
        self.can_focus = can_focus
