"""A table in a panel. Only the rows in sight are drawn, so it may have millions."""

from collections.abc import Mapping, Sequence
from itertools import chain, zip_longest
from typing import Self

from rich.cells import cell_len
from textual.strip import Strip

from mlhet.core.result import Estimate
from mlhet.tui.board.layout import Extent, share
from mlhet.tui.board.rows import RowsPanel, highlighted
from mlhet.tui.theme import MUTED
from mlhet.tui.widgets.frame import FRAME_ACROSS, FRAME_DOWN
from mlhet.tui.widgets.lines import BLANK, Part, fitted, line, part_at
from mlhet.views.formats.terminal.page import Page, fold
from mlhet.views.report import Cell, ReportTable, Section
from mlhet.views.text import cell_text, interval_text

_GAP = 2
_MEASURED_ROWS = 40
_NARROWEST_TEXT = 22
_NARROWEST_HEAD = 12
_WIDEST_FOR_A_TITLE = 60


class TablePanel(RowsPanel):
    """Numbers are never cut: long text wraps, and columns that do not fit are scrolled to."""

    def __init__(self, table: ReportTable, page: Page) -> None:
        super().__init__(table, table, page)
        self.heads = [page.plain(head) for head in table.columns]
        self.is_text = [True] * len(self.heads)
        self.value_widths, self.interval_widths = [0] * len(self.heads), [0] * len(self.heads)
        self._earlier_title = ""
        self._texts: dict[int, list[tuple[str, str]]] = {}
        self._measure(range(min(len(table.rows), _MEASURED_ROWS)))
        self._skipped = 0
        """Columns after the first that have been scrolled out of sight."""
        self._widths: dict[int, int] = {}

    def _measure(self, rows: Sequence[int]) -> None:
        """Columns widen as longer cells come into sight."""
        for at in rows:
            if at not in self._texts:
                cells = self.table.rows[at]
                self._texts[at] = texts = [self._value_and_interval(cell) for cell in cells]
                for column, (value, interval) in enumerate(texts):
                    self.is_text[column] &= isinstance(cells[column], str | None)
                    self.value_widths[column] = max(self.value_widths[column], cell_len(value))
                    self.interval_widths[column] = max(self.interval_widths[column], len(interval))

    def _value_and_interval(self, cell: Cell) -> tuple[str, str]:
        if not isinstance(cell, Estimate):
            return self.page.plain(cell_text(cell, self.table.digits)), ""
        interval = interval_text(cell, self.table.digits)
        return cell_text(cell.value, self.table.digits), interval and f" {interval}"

    def take_over(self, earlier: Self) -> None:
        super().take_over(earlier)
        if len(earlier.heads) == len(self.heads):
            self._skipped = earlier._skipped
            if earlier.heads == self.heads:  # so that a number that loses a digit moves nothing
                self._earlier_title = max(earlier.title, earlier._earlier_title, key=len)
                self.value_widths = list(map(max, self.value_widths, earlier.value_widths))
                self.interval_widths = list(map(max, self.interval_widths, earlier.interval_widths))

    # Sizes

    def _folded(self, text: str, width: int) -> list[str]:
        """Words wrap. One long name loses its middle, which leaves it easier to know than cut in two."""
        is_one_long_name = " " not in text and cell_len(text) > width
        return [self.page.clip(text, width)] if is_one_long_name else fold(text, width) or [""]

    def _extent(self, column: int) -> Extent:
        cells = self.value_widths[column] + self.interval_widths[column]
        word = min(max(map(cell_len, self.heads[column].split()), default=1), _NARROWEST_HEAD)
        least = max(min(cells, _NARROWEST_TEXT) if self.is_text[column] else cells, word)
        return Extent(least, max(cells, cell_len(self.heads[column]), least))

    def across(self) -> Extent:
        extents = list(map(self._extent, range(len(self.heads))))
        around = _GAP * (len(extents) - 1) + FRAME_ACROSS
        least = sum(each.least for each in extents) + around
        title = min(max(len(self.title), len(self._earlier_title)) + 6, _WIDEST_FOR_A_TITLE)
        return Extent(least, max(sum(each.ideal for each in extents) + around, title))

    def _column_widths(self, width: int) -> dict[int, int]:
        """Of the columns in sight. The first always is."""
        columns: list[int] = []
        for column in (0, *range(1 + self._skipped, len(self.heads))):
            needed = sum(self._extent(at).least + _GAP for at in (*columns, column)) - _GAP
            if len(columns) > 1 and needed > width:
                break
            columns.append(column)
        extents = list(map(self._extent, columns))
        roomy = [each._replace(ideal=each.ideal + _GAP) for each in extents]
        room = width - _GAP * (len(columns) - 1)
        widths = share(room, roomy if sum(each.ideal for each in roomy) <= room else extents)
        return dict(zip(columns, widths, strict=True))

    def body_down(self, width: int) -> Extent:
        widths = self._column_widths(width - FRAME_ACROSS)
        measured = min(len(self.table.rows), _MEASURED_ROWS)
        wrapping = [at for at, room in widths.items() if self.value_widths[at] > room]
        rows = sum(
            max([1, *(len(self._folded(self._texts[row][at][0], widths[at])) for at in wrapping)])
            for row in range(measured)
        )
        around = FRAME_DOWN + max(len(fold(self.heads[at], room)) for at, room in widths.items())
        return Extent(around + max(min(rows, 4), 1), around + max(rows, 1))

    # Drawing

    def _joined(self, cells: Mapping[int, list[Strip]]) -> list[Strip]:
        """The lines of one row, from each column's."""

        def padded(column: int, cell: Strip) -> list[Part]:
            space = " " * (self._widths[column] - cell.cell_length)
            parts: list[Part] = [cell, space] if self.is_text[column] else [space, cell]
            return [*parts, " " * _GAP]

        lines = zip_longest(*cells.values(), fillvalue=BLANK)
        return [line(*chain.from_iterable(map(padded, cells, parts))) for parts in lines]

    def _row_lines(self, row: int, is_current: bool, width: int) -> list[Strip]:
        cells = {}
        for column, room in self._widths.items():
            value, interval = self._texts[row][column]
            if self.is_text[column]:
                cells[column] = [line(part) for part in self._folded(value, room)]
            else:
                cells[column] = [line(value, (interval.ljust(self.interval_widths[column]), MUTED))]
        return [highlighted(fitted(each, width)) if is_current else each for each in self._joined(cells)]

    def inside(self, width: int, height: int, is_active: bool) -> list[Strip]:
        self._measure(self.order[max(self.cursor - height, 0) : self.cursor + height])
        self._widths = self._column_widths(width)
        heads = {
            at: [line((part, f"bold {MUTED}")) for part in fold(self.heads[at], room)]
            for at, room in self._widths.items()
        }
        lines = self._joined(heads)
        self.follow_cursor(height - len(lines))
        places = range(self.top, min(self.top + self.room, self.length))
        rows = {at: self._row_lines(self.order[at], is_active and at == self.cursor, width) for at in places}
        while sum(map(len, rows.values())) > height - len(lines) and len(rows) > 1:  # some have wrapped
            del rows[max(rows) if max(rows) > self.cursor else min(rows)]
        self.top, self.room = min(rows, default=0), len(rows) or 1
        self._place_at_line = [*[None] * len(lines), *(at for at, row in rows.items() for _ in row)]
        lines += [each for row in rows.values() for each in row] or [line(("No rows.", MUTED))]
        return lines

    def remark(self) -> str:
        further = len(self.heads) - 1 - max(self._widths, default=0)
        columns = "‹ " * bool(self._skipped) + (f"{further} more ›" if further else "")
        return "; ".join(filter(None, [super().remark(), columns.strip()]))

    # The cursor

    def can_move_sideways(self, step: int) -> bool:
        return self._skipped > 0 if step < 0 else 0 < max(self._widths, default=0) < len(self.heads) - 1

    def move_sideways(self, step: int) -> None:
        self._skipped += step

    def column_at(self, x: int) -> int | None:
        at = part_at(x, (line(" " * (room + _GAP)) for room in self._widths.values()))
        return None if at is None else list(self._widths)[at]

    def is_heading(self, y: int) -> bool:
        return 0 <= y < len(self._place_at_line) and self._place_at_line[y] is None

    def opened(self) -> Section | None:
        return self.table.opens(self.row, 0) if self.table.opens and self.row is not None else None
