"""A block in a titled frame. Here are what all panels share, and the panel of text."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

from textual.strip import Strip

from mlhet.tui.board.layout import Extent
from mlhet.tui.state.wording import without_commands
from mlhet.tui.theme import ACCENT, MUTED
from mlhet.tui.widgets.frame import FRAME_ACROSS, FRAME_DOWN, frame
from mlhet.tui.widgets.lines import BLANK, line
from mlhet.views.formats.terminal import Page
from mlhet.views.formats.terminal.page import fold
from mlhet.views.report import Block, Paragraph, Section

_LONGEST_PROSE = 120
_NARROWEST_TITLE = 20


class BoardPanel:
    """Sizes include the frame. `top` is the first line or row in sight, and `room` how many are."""

    is_picture = has_rows = False
    is_framed = True
    caption = ""
    """Lines at the foot of a detail panel."""

    def __init__(self, block: Block, page: Page) -> None:
        self.block, self.page = block, page
        self.title = getattr(block, "title", "")
        self.top, self.room, self.length = 0, 1, 0

    @property
    def has_detail(self) -> bool:
        """Whether what lies behind the row under its cursor can be shown beside it."""
        return False

    def across(self) -> Extent:
        raise NotImplementedError

    def body_down(self, width: int) -> Extent:
        """With a title of one line."""
        raise NotImplementedError

    def down(self, width: int) -> Extent:
        body, more = self.body_down(width), len(self.title_lines(width)) - 1 + len(self._caption_lines(width))
        return Extent(body.least + more, body.ideal + more)

    def _caption_lines(self, width: int) -> list[Strip]:
        return list(map(line, fold(self.page.plain(self.caption), width - FRAME_ACROSS)))

    def title_lines(self, width: int) -> list[str]:
        """What the frame has no room for goes on below it."""
        return fold(self.page.plain(self.title), max(width - 6, _NARROWEST_TITLE)) or [""]

    def inside(self, width: int, height: int, is_active: bool) -> list[Strip]:
        raise NotImplementedError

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
        caption = getattr(self.block, "caption", "")
        known = ((term, glossary[term]) for term in self.terms() if term in glossary)
        return next(known, ("This panel", caption) if caption else None)

    def remark(self) -> str:
        """For the foot of the frame."""
        return "▴" * (self.top > 0) + "▾ more" * (self.top + self.room < self.length)

    def framed(self, width: int, height: int, is_active: bool) -> list[Strip]:
        title, *rest = self.title_lines(width)
        caption = self._caption_lines(width)
        down = max(height - FRAME_DOWN - len(rest) - len(caption), 1)
        rows = [line(" ", (part, f"bold {ACCENT}" if is_active else "bold")) for part in rest]
        rows += self.inside(max(width - FRAME_ACROSS, 1), down, is_active)
        signs = {len(rest) + at: sign for at, sign in self.signs(is_active).items()}
        return frame(rows + caption, width, height, title, self.remark(), is_active, signs)

    def signs(self, is_active: bool) -> dict[int, str]:
        """For the margins of the lines that were last drawn."""
        return {}

    def in_sight(self, rows: list[Strip], height: int) -> list[Strip]:
        self.length, self.room = len(rows), height
        self.top = max(min(self.top, self.length - height), 0)
        return rows[self.top : self.top + height]


@dataclass(frozen=True)
class Passage(Paragraph):
    """Text that stands by itself, and so has a title and a frame."""

    title: str = ""


class TextPanel(BoardPanel):
    """A paragraph beside other panels goes without a frame, which would take as many rows as its text."""

    block: Paragraph

    def __init__(self, block: Paragraph, page: Page) -> None:
        super().__init__(replace(block, text=without_commands(block.text)), page)
        self.is_framed = isinstance(block, Passage)

    def title_lines(self, width: int) -> list[str]:
        return super().title_lines(width) if self.is_framed else [""]

    def _wrapped(self, width: int) -> list[str]:
        parts = map(self.page.plain, self.block.text.split("\n"))
        return [row for part in parts for row in fold(part, min(width, _LONGEST_PROSE)) or [""]]

    def across(self) -> Extent:
        return Extent(32, 60)

    def body_down(self, width: int) -> Extent:
        rows = len(self._wrapped(width - FRAME_ACROSS))
        if self.is_framed:
            return Extent(min(rows, 4) + FRAME_DOWN, rows + FRAME_DOWN)
        return Extent(min(rows, 9), rows)

    def inside(self, width: int, height: int, is_active: bool) -> list[Strip]:
        return self.in_sight(list(map(line, self._wrapped(width))), height)

    def framed(self, width: int, height: int, is_active: bool) -> list[Strip]:
        if self.is_framed:
            return super().framed(width, height, is_active)
        rows = [*self.inside(max(width - FRAME_ACROSS, 1), height, is_active), *[BLANK] * height][:height]
        if rows and self.top + height < self.length:
            rows[-1] = line(rows[-1], (" ▾", MUTED))
        return [line(("▸ " if is_active and not at else "  ", ACCENT), row) for at, row in enumerate(rows)]
