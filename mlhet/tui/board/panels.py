"""A block in a titled frame. Here are those with no rows to choose from: text and pictures."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from rich.cells import cell_len
from textual.strip import Strip

from mlhet.tui.board.arrangement import Extent
from mlhet.tui.state.wording import without_commands
from mlhet.tui.theme import ACCENT, MUTED
from mlhet.tui.widgets.frame import FRAME_ACROSS, FRAME_DOWN, frame
from mlhet.tui.widgets.lines import BLANK, line, strip_of
from mlhet.views.formats.terminal import Page, draw
from mlhet.views.formats.terminal.page import fold
from mlhet.views.report import Block, Curves, HeatMap, Histogram, Paragraph, Section

_LONGEST_PROSE = 110
_NARROWEST_TITLE = 20


class BoardPanel:
    """Sizes include the frame. `top` is the first line or row in sight, and `room` how many are."""

    aspect: float | None = None
    has_rows = False
    is_framed = True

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
        (least, ideal, stretches), more = self.body_down(width), len(self.title_lines(width)) - 1
        return Extent(least + more, ideal + more, stretches)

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

    def explanation(self, glossary: Mapping[str, str]) -> tuple[str, str] | None:
        return (self.title, glossary[self.title]) if self.title in glossary else None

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


class TextPanel(BoardPanel):
    """A paragraph beside other panels goes without a frame, which would take as many rows as its text."""

    block: Paragraph

    def __init__(self, block: Paragraph, page: Page) -> None:
        super().__init__(replace(block, text=without_commands(block.text)), page)
        self.is_framed = isinstance(block, Passage)

    def title_lines(self, width: int) -> list[str]:
        return super().title_lines(width) if self.is_framed else [""]

    def _wrapped(self, width: int) -> list[Strip]:
        page = replace(self.page, width=min(width, _LONGEST_PROSE))
        parts = self.block.text.split("\n")
        return [row for part in parts for row in list(map(strip_of, page.wrap(part))) or [BLANK]]

    def across(self) -> Extent:
        longest = max(map(cell_len, self.block.text.split("\n")))
        ideal = min(longest + -longest % 8, 60) + FRAME_ACROSS  # in steps, so that a new digit moves nothing
        return Extent(min(ideal, 32), ideal)

    def body_down(self, width: int) -> Extent:
        rows = len(self._wrapped(width - FRAME_ACROSS)) + FRAME_DOWN * self.is_framed or 1
        return Extent(min(rows, 9), rows)

    def inside(self, width: int, height: int, is_active: bool) -> list[Strip]:
        return self.in_sight(self._wrapped(width), height)

    def framed(self, width: int, height: int, is_active: bool) -> list[Strip]:
        if self.is_framed:
            return super().framed(width, height, is_active)
        rows = [*self.inside(max(width - FRAME_ACROSS, 1), height, is_active), *[BLANK] * height][:height]
        if rows and self.top + height < self.length:
            rows[-1] = line(rows[-1], (" ▾", MUTED))
        return [line(("▸ " if is_active and not at else "  ", ACCENT), row) for at, row in enumerate(rows)]


class PlotPanel(BoardPanel):
    """Curves or a histogram, which fill whatever room they get."""

    block: Curves | Histogram

    def __init__(self, block: Curves | Histogram, page: Page) -> None:
        super().__init__(block, page)
        self.aspect = 2.3 if isinstance(block, Curves) and block.square else 3.6
        self._drawn: dict[tuple[int, int], list[Strip]] = {}

    def across(self) -> Extent:
        is_square = isinstance(self.block, Curves) and self.block.square
        names = [series.name for series in getattr(self.block, "series", ())]
        legend = min(max(map(cell_len, names), default=0), 30) // 4 * 4 + 7 + FRAME_ACROSS
        return Extent(max(30, legend), 40, True) if is_square else Extent(max(34, legend), 52, True)

    def body_down(self, width: int) -> Extent:
        if isinstance(self.block, Histogram):
            return Extent(5 + 2 * len(self.block.groups), 6 + 4 * len(self.block.groups), True)
        names = [series.name for series in self.block.series if series.name]
        legend = -(-sum(cell_len(name) + 5 for name in names) // max(width - 2, 1))
        around = legend + len(self.block.under_axis) + bool(self.block.spread)
        return Extent(10 + around, 15 + around, True)

    def inside(self, width: int, height: int, is_active: bool) -> list[Strip]:
        if (width, height) not in self._drawn:
            page = Page(width, self.page.ascii_only, height, fill=True)
            self._drawn = {(width, height): list(map(strip_of, draw(replace(self.block, title=""), page)))}
        return self.in_sight(self._drawn[width, height], height)

    def explanation(self, glossary: Mapping[str, str]) -> tuple[str, str] | None:
        terms = self.title, getattr(self.block, "y_label", ""), self.block.x_label
        return next(((term, glossary[term]) for term in terms if term in glossary), None)


class HeatPanel(BoardPanel):
    block: HeatMap

    def __init__(self, block: HeatMap, page: Page) -> None:
        super().__init__(block, page)
        self._drawn: dict[int, list[Strip]] = {}

    def _at(self, width: int) -> list[Strip]:
        if width not in self._drawn:
            page = replace(self.page, width=width)
            self._drawn[width] = list(map(strip_of, draw(replace(self.block, title=""), page)))
        return self._drawn[width]

    def across(self) -> Extent:
        names = max(map(cell_len, self.block.rows)) + 3
        least = max(min(names, 8) + 4 * len(self.block.columns), 30) + FRAME_ACROSS
        return Extent(least, max(least, names + 5 * len(self.block.columns) + FRAME_ACROSS))

    def body_down(self, width: int) -> Extent:
        rows = len(self.block.rows) + 3 + FRAME_DOWN
        return Extent(min(rows, 12), rows)

    def inside(self, width: int, height: int, is_active: bool) -> list[Strip]:
        return self.in_sight(self._at(width), height)
