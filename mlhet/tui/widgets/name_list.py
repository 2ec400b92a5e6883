"""A list of lines to pick from."""

from textual.widgets import OptionList


class NameList(OptionList):
    def __init__(self, *names: str, can_focus: bool = False) -> None:
        super().__init__(*names, compact=True, markup=False)
        self.can_focus = can_focus

    def action_page_up(self) -> None:
        self._turn_page(-1)

    def action_page_down(self) -> None:
        self._turn_page(1)

    def _turn_page(self, direction: int) -> None:
        """Textual's own paging crashes a list that has no room on the screen."""
        here = self.highlighted or 0
        aim = here + direction * self.size.height
        enabled = [index for index, option in enumerate(self.options) if not option.disabled]
        self.highlighted = min(enabled, key=lambda index: abs(index - aim), default=None)
