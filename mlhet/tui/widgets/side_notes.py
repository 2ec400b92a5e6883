"""Under the settings of a wide screen: what is highlighted, explained in full, and the result's notes."""

from collections.abc import Sequence

from textual.strip import Strip

from mlhet.tui.theme import MUTED
from mlhet.tui.widgets.frame import FRAME_ACROSS, FRAME_DOWN, frame
from mlhet.tui.widgets.lines import BLANK, LineView, line


class SideNotes(LineView):
    passages: Sequence[tuple[str, str]] = ()
    """Headings with their text."""

    def show(self, passages: Sequence[tuple[str, str]]) -> None:
        if passages != self.passages:
            self.passages = passages
            self.redraw()

    def draw(self, width: int, height: int) -> list[Strip]:
        page, rows = self.page(width - FRAME_ACROSS), list[Strip]()
        for heading, text in self.passages:
            if len(rows) < height:
                rows += [line((row.plain, "bold")) for row in page.wrap(heading)]
                rows += [line((row.plain, MUTED)) for part in text.split("\n") for row in page.wrap(part)]
                rows.append(BLANK)
        is_cut = len(rows) - 1 > height - FRAME_DOWN
        return (
            frame(rows, width, height, "In words", "more: F1, and Notes" * is_cut, False)
            if height > 4
            else []
        )
