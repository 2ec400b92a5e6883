"""A list of plain lines to pick from."""

from textual.widgets import OptionList


class NameList(OptionList):
    def __init__(self, *names: str, can_focus: bool = False) -> None:
        super().__init__(*names, compact=True, markup=False)
        self.can_focus = can_focus

    def _move_page(self, direction: int) -> None:
        if self.scrollable_content_region.area:  # Textual raises a KeyError in a terminal too small for it
            super()._move_page(direction)  # type: ignore[arg-type]
