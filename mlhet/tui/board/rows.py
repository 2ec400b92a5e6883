"""Panels with a cursor on a row, which sort, filter and open. A forest plot is one; a table the other."""

import math
import operator
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

from rich.cells import cell_len
from textual.strip import Strip

from mlhet.core.data.options import as_number
from mlhet.core.result import Estimate
from mlhet.tui.board.layout import Extent
from mlhet.tui.board.panels import BoardPanel
from mlhet.tui.theme import CURSOR
from mlhet.tui.widgets.frame import FRAME_ACROSS, FRAME_DOWN
from mlhet.tui.widgets.lines import line, strip_of
from mlhet.views.formats.terminal import Page, draw
from mlhet.views.formats.terminal.forest import has_short_label
from mlhet.views.report import Cell, Forest, ReportTable, Section, StandsFor
from mlhet.views.text import cell_text, detail_text

_MOST_TERMS = 12
_MOST_ROWS_COMPARED = 2000
_FEWEST_ROWS_OF_A_FOREST = 3
_COMPARISONS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt, "=": operator.eq}


class RowView(NamedTuple):
    """Which rows are shown, and in what order."""

    sorted_by: int | None = None
    descending: bool = False
    filter: str = ""

    def order(self, table: ReportTable) -> Sequence[int]:
        order: Sequence[int] = range(len(table.rows))
        if self.filter:
            passes = _test(self.filter, table)
            order = [at for at, row in enumerate(table.rows) if passes(row)]
        if self.sorted_by is not None and self.sorted_by < len(table.columns):
            keys = {at: _key(table.rows[at][self.sorted_by]) for at in order}
            known = sorted(filter(keys.get, order), key=keys.__getitem__, reverse=self.descending)
            order = [*known, *(at for at in order if not keys[at])]  # blanks come last either way
        return order


def _number(cell: Cell) -> float:
    value = cell.value if isinstance(cell, Estimate) else cell
    return as_number(value.replace(",", "").rstrip("%") if isinstance(value, str) else value)


def _key(cell: Cell) -> tuple[tuple[int, float | str], ...]:
    """Numbers by size, and names with their digits by size too: S2 before S10. Empty for a blank."""
    if not math.isnan(number := _number(cell)):
        return ((0, number),)
    parts = re.findall(r"\d{1,18}|\D+", cell_text(cell).casefold()) if isinstance(cell, str | bool) else ()
    return tuple((0, int(part)) if part.isdecimal() else (1, part) for part in parts)


def _test(typed: str, table: ReportTable) -> Callable[[Sequence[Cell]], bool]:
    """A comparison such as `auc < 0.6`, by the start of a heading; else text to find in any cell."""
    wanted = typed.strip().casefold()
    found = re.fullmatch(r"(.+?)\s*(<=|>=|<|>|=)\s*(\S+)", wanted)
    if found and not math.isnan(as_number(found[3])):
        start, compare, limit = found[1], _COMPARISONS[found[2]], as_number(found[3])
        heads = [head.casefold() for head in table.columns]
        if named := [head for head in heads if head.startswith(start)]:
            column = heads.index(start if start in named else named[0])
            return lambda row: compare(_number(row[column]), limit)
    return lambda row: any(wanted in cell_text(cell, table.digits).casefold() for cell in row)


class RowsPanel(BoardPanel):
    has_rows = True

    def __init__(self, block: ReportTable | Forest, table: ReportTable, page: Page) -> None:
        super().__init__(block, page)
        self.table, self.view = table, RowView()
        self.order: Sequence[int] = range(len(table.rows))
        self.cursor = 0
        self.detail: Sequence[BoardPanel] = ()
        self.detailed: int | None = None
        """The row that `detail` is of. It may lag behind the cursor for a moment."""
        self.marked: Collection[int] = ()
        """Rows that differ in the result beside this one."""
        self._place_at_line: list[int | None] = []
        """For each line that was last drawn, its row's position in `order`. None for a heading."""

    @property
    def row(self) -> int | None:
        """The table's row that is under the cursor."""
        return self.order[self.cursor] if self.cursor < len(self.order) else None

    @property
    def has_detail(self) -> bool:
        return getattr(self.block, "opens", None) is not None

    @property
    def stands_for(self) -> StandsFor | None:
        return self.table.stands_for[self.row] if self.table.stands_for and self.row is not None else None

    def row_texts(self) -> list[str]:
        rows = self.table.rows[:_MOST_ROWS_COMPARED]
        return ["\t".join(cell_text(cell, self.table.digits) for cell in row) for row in rows]

    def row_in_words(self) -> str:
        """All its cells, to go with the detail, if its list has no room for some."""
        return ""

    def signs(self, is_active: bool) -> dict[int, str]:
        places = {line: at for line, at in enumerate(self._place_at_line) if at is not None}
        signs = {line: "▸" for line, at in places.items() if at == self.cursor and self.has_detail}
        return signs | {line: "*" for line, at in places.items() if self.order[at] in self.marked}

    def point_at(self, x: int, y: int) -> bool:
        place = self._place_at_line[y] if 0 <= y < len(self._place_at_line) else None
        before, self.cursor = self.cursor, self.cursor if place is None else place
        return place == before

    def show(self, view: RowView, order: Sequence[int]) -> None:
        self.view, self.order, self.cursor, self.top = view, order, 0, 0

    def shown_table(self) -> ReportTable:
        return replace(self.table, rows=[self.table.rows[at] for at in self.order])

    def take_over(self, earlier: Self) -> None:
        self.show(earlier.view, earlier.view.order(self.table))
        self.cursor, self.top = max(min(earlier.cursor, len(self.order) - 1), 0), earlier.top
        self.detail = earlier.detail
        if self.table.stands_for and earlier.cursor and earlier.stands_for not in (None, self.stands_for):
            places = {
                self.table.stands_for[row]: at for at, row in enumerate(self.order)
            }  # rows came or went
            self.cursor = places.get(earlier.stands_for, self.cursor)

    def move(self, steps: int) -> bool:
        before, self.cursor = self.cursor, max(min(self.cursor + steps, len(self.order) - 1), 0)
        return self.cursor != before

    def follow_cursor(self, room: int) -> None:
        self.room, self.length = max(room, 1), len(self.order)
        self.top = max(min(self.top, self.cursor, self.length - self.room), self.cursor - self.room + 1, 0)

    def terms(self) -> Iterable[str]:
        heads = [self.block.x_label] if isinstance(self.block, Forest) else self.table.columns
        names = (row[0] for row in self.table.rows[:_MOST_TERMS] if isinstance(row[0], str))
        return self.title, *heads, *names

    def explanation(self, glossary: Mapping[str, str]) -> tuple[str, str] | None:
        cells = () if self.row is None else self.table.rows[self.row]
        own = (cell for cell in cells if isinstance(cell, str) and cell in glossary)
        return next(((term, glossary[term]) for term in own), None) or super().explanation(glossary)

    def remark(self) -> str:
        parts = []
        if self.view.filter:
            parts.append(f"“{self.view.filter}”: {len(self.order):,} of {len(self.table.rows):,}")
        if self.view.sorted_by is not None and self.view.sorted_by < len(self.table.columns):
            by = self.table.columns[self.view.sorted_by] or "name"
            parts.append(f"by {by}, {'highest' if self.view.descending else 'lowest'} first")
        if self.room < self.length:
            parts.append(f"{self.top + 1:,}–{min(self.top + self.room, self.length):,} of {self.length:,}")
        return self.page.plain("; ".join(parts))


class ForestPanel(RowsPanel):
    """The summaries and the axis stay in sight while the rows scroll."""

    block: Forest

    def __init__(self, block: Forest, page: Page) -> None:
        table = block.as_table()
        super().__init__(block, replace(table, rows=table.rows[: len(block.rows)]), page)
        self._drawn: dict[int, list[Strip]] = {}
        columns = zip(*([cell_text(cell) for cell in row] for row in table.rows), strict=True)
        self._widths = [max(map(cell_len, cells)) + 2 for cells in columns] or [0]
        self._is_label_short = has_short_label(block, page)
        self._heads = [head * (head != block.x_label or self._is_label_short) for head in table.columns]
        self._cursor_line = ""

    def across(self) -> Extent:
        """Where it is narrow, it gives up its columns one by one, and then its intervals."""
        columns = sum(map(max, self._widths, (len(head) + 2 for head in self._heads)))
        return Extent(min(self._widths[0], 24) + 21 + FRAME_ACROSS, columns + 24 + FRAME_ACROSS)

    def row_in_words(self) -> str:
        cells = () if self.row is None else zip(self._heads[1:], self.table.rows[self.row][1:], strict=True)
        estimate = None if self.row is None else self.block.rows[self.row][1]
        digits = self.table.digits
        texts = [(head, cell_text(at, digits) if at is estimate else detail_text(at)) for head, at in cells]
        is_needed = any(text not in self._cursor_line for _, text in texts)
        return "; ".join(f"{head} {text}".strip() for head, text in texts if text and is_needed)

    def terms(self) -> Iterable[str]:
        headings = [name for at, name in self.block.headings.items() if at <= (self.row or 0)]
        return *headings[-1:], *super().terms()

    def _lines_below(self, width: int) -> int:
        """The summaries, the axis with its label, and the footnote."""
        page = replace(self.page, width=width)
        label = 0 if self._is_label_short else len(page.wrap(self.block.x_label))
        return len(self.block.summaries) + 1 + label + len(page.wrap(self.block.footnote))

    def body_down(self, width: int) -> Extent:
        around = FRAME_DOWN + self._lines_below(width - FRAME_ACROSS) + (len(self.table.columns) > 2)
        return Extent(around + min(len(self.block.rows), 5), around + min(len(self.block.rows), 40))

    def inside(self, width: int, height: int, is_active: bool) -> list[Strip]:
        page = Page(width, self.page.ascii_only, fill=True)
        if width not in self._drawn:
            self._drawn = {width: list(map(strip_of, draw(replace(self.block, title=""), page)))}
        drawn, count = self._drawn[width], len(self.block.rows)
        below = self._lines_below(width)
        above = len(drawn) - count - below
        for_a_few_rows = height - above - min(count, _FEWEST_ROWS_OF_A_FOREST)  # the footnote gives way
        self.follow_cursor(height - above - min(below, max(for_a_few_rows, len(self.block.summaries) + 1)))
        rows = [drawn[above + at] for at in self.order[self.top : self.top + self.room]]
        self._cursor_line = rows[self.cursor - self.top].text if rows else ""
        if is_active and rows:
            at, end = self.cursor - self.top, min(self._widths[0] - 1, width // 2)
            rows[at] = line(highlighted(rows[at].crop(0, end)), rows[at].crop(end))
        self._place_at_line = [*[None] * above, *range(self.top, self.top + len(rows))]
        return [*drawn[:above], *rows, *drawn[above + count :]]

    def opened(self) -> Section | None:
        return self.block.opens(self.row) if self.block.opens and self.row is not None else None


def highlighted(strip: Strip) -> Strip:
    return line((strip.text, CURSOR))
