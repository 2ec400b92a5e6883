"""A block in a titled frame. Here are what all panels share, and the panel of text."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

from rich.cells import cell_len
from textual.strip import Strip

from mlhet.tui.board.arrangement import Extent, Stretch
from mlhet.tui.state.wording import without_commands
from mlhet.tui.theme import ACCENT, MUTED
from mlhet.tui.widgets.frame import FRAME_ACROSS, FRAME_DOWN, frame
from mlhet.tui.widgets.lines import BLANK, line
from mlhet.views.formats.terminal import Page
from mlhet.views.formats.terminal.page import fold
from mlhet.views.report import Block, Paragraph, Section
from mlhet.views.text import plain

_LONGEST_PROSE = 120
_NARROWEST_TITLE = 20


class BoardPanel:
    """Sizes include the frame. `top` is the first line or row in sight, and `room` how many are."""

    aspect: float | None = None
    has_rows = False
    is_framed = True
    worth = 0.1

    def __init__(self, block: Block, page: Page) -> None:
        self.block, self.page = block, page
        self.title = getattr(block, "title", "")
        self.top, self.room, self.length = 0, 1, 0

    def across(self) -> Extent:
        raise NotImplementedError

    def body_down(self, width: int) -> Extent:
        """With a title of one line."""
        raise NotImplementedError

    def down(self, width: int) -> Extent:
        body, more = self.body_down(width), len(self.title_lines(width)) - 1
        return Extent(body.least + more, body.ideal + more, body.stretch)

    def title_lines(self, width: int) -> list[str]:
        """What the frame has no room for goes on below it."""
        return fold(self.page.plain(self.title), max(width - 6, _NARROWEST_TITLE)) or [""]

    def inside(self, width: int, height: int, is_active: bool) -> list[Strip]:
        raise NotImplementedError

    def shape(self) -> object:
        """Panels of the same shapes get the same places."""
        return type(self), self.across(), self.down(self.across().ideal)

    def take_over(self, earlier: Self) -> None:
        """Stay where the user was in the panel that this one replaces."""
        self.top = earlier.top

    def move(self, steps: int) -> bool:
        """Down, or up. False at the end."""
        before, self.top = self.top, max(min(self.top + steps, self.length - self.room), 0)
        return self.top != before

    def can_move_sideways(self, step: int) -> bool:
        return False

    def point_at(self, x: int, y: int) -> bool:
        """Put the cursor where the mouse is, and say whether it was there already."""
        return False

    def opened(self) -> Section | None:
        """What lies behind the row under the cursor."""
        return None

    def enlarged(self) -> Section:
        return Section(self.title, lambda: [self.block])

    def terms(self) -> Iterable[str]:
        """What a glossary may explain of it, the most telling first."""
        return [self.title]

    def explanation(self, glossary: Mapping[str, str]) -> tuple[str, str] | None:
        return next(((term, glossary[term]) for term in self.terms() if term in glossary), None)

    def remark(self) -> str:
        """For the foot of the frame."""
        return "▴" * (self.top > 0) + "▾ more" * (self.top + self.room < self.length)

    def framed(self, width: int, height: int, is_active: bool) -> list[Strip]:
        title, *rest = self.title_lines(width)
        across, down = max(width - FRAME_ACROSS, 1), max(height - FRAME_DOWN - len(rest), 1)
        rows = [line(" ", (part, f"bold {ACCENT}" if is_active else "bold")) for part in rest]
        rows += self.inside(across, down, is_active)
        return frame(rows, width, height, title, self.remark(), is_active)

    def in_sight(self, rows: list[Strip], height: int) -> list[Strip]:
        self.length, self.room = len(rows), height
        self.top = max(min(self.top, self.length - height), 0)
        return rows[self.top : self.top + height]


@dataclass(frozen=True)
class Passage(Paragraph):
    """Text that stands by itself, and so has a title and a frame."""

    title: str = ""


@lru_cache(256)
def _lines_of(text: str, width: int, ascii_only: bool) -> list[str]:
    """Each width is asked for many times while a layout is sought, and again at each step of a slider."""
    return [row for part in text.split("\n") for row in fold(plain(part, ascii_only), width) or [""]]


class TextPanel(BoardPanel):
    """A paragraph beside other panels goes without a frame, which would take as many rows as its text."""

    block: Paragraph
    worth = -0.25

    def __init__(self, block: Paragraph, page: Page) -> None:
        super().__init__(replace(block, text=without_commands(block.text)), page)
        self.is_framed = isinstance(block, Passage)

    def title_lines(self, width: int) -> list[str]:
        return super().title_lines(width) if self.is_framed else [""]

    def _wrapped(self, width: int) -> list[str]:
        return _lines_of(self.block.text, min(width, _LONGEST_PROSE), self.page.ascii_only)

    def across(self) -> Extent:
        longest = max(map(cell_len, self.block.text.split("\n")))
        ideal = min(longest + -longest % 8, 60) + FRAME_ACROSS  # in steps, so that a new digit moves nothing
        return Extent(min(ideal, 32), ideal)

    def body_down(self, width: int) -> Extent:
        rows = len(self._wrapped(width - FRAME_ACROSS))
        if self.is_framed:
            return Extent(min(rows, 4) + FRAME_DOWN, rows + FRAME_DOWN)
        return Extent(min(rows, 9), rows, Stretch.NEVER)

    def inside(self, width: int, height: int, is_active: bool) -> list[Strip]:
        return self.in_sight(list(map(line, self._wrapped(width))), height)

    def framed(self, width: int, height: int, is_active: bool) -> list[Strip]:
        if self.is_framed:
            return super().framed(width, height, is_active)
        rows = [*self.inside(max(width - FRAME_ACROSS, 1), height, is_active), *[BLANK] * height][:height]
        if rows and self.top + height < self.length:
            rows[-1] = line(rows[-1], (" ▾", MUTED))
        return [line(("▸ " if is_active and not at else "  ", ACCENT), row) for at, row in enumerate(rows)]
