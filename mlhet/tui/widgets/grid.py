"""A whole table, drawn only where it is in sight, under each column's role and summary."""

from collections.abc import Mapping
from itertools import accumulate

import numpy as np
from rich.cells import cell_len
from textual import events
from textual.strip import Strip

from mlhet.core.data.summary import ColumnSummary, summarise
from mlhet.core.data.table import Table
from mlhet.tui.job import Job
from mlhet.tui.keys import keys
from mlhet.tui.state.columns import BINS, described
from mlhet.tui.theme import ACCENT, CAUTION, CURSOR, FAINT, MUTED
from mlhet.tui.widgets.distributions import glance
from mlhet.tui.widgets.frame import FRAME_ACROSS, FRAME_DOWN, frame
from mlhet.tui.widgets.lines import LineView, line, shortened

_HEAD_ROWS = 4
_NARROWEST, _WIDEST = 10, 28
_MEASURED_ROWS = 50
_GAP = 2
_NARROWEST_GLIMPSE = 4
_TO_THE_END = 10**12


def _glimpse(cell: tuple[str, str], width: int) -> tuple[str, str]:
    """Of the column at the edge. What is cut says so, or 1250 would read as 12."""
    text, style = cell
    return shortened(text.strip(), width), style


class DataGrid(LineView, can_focus=True):
    """Textual's DataTable takes seconds for 20,000 rows, as it measures every cell."""

    BINDINGS = keys(
        ("up", "move(-1, 0)"),
        ("down", "move(1, 0)"),
        ("left", "move(0, -1)"),
        ("right", "move(0, 1)"),
        ("shift+left", "move(0, -10)"),
        ("shift+right", "move(0, 10)"),
        ("pageup", "turn(-1)"),
        ("pagedown", "turn(1)"),
        ("home", f"move(-{_TO_THE_END}, 0)"),
        ("end", f"move({_TO_THE_END}, 0)"),
    )

    def __init__(self) -> None:
        super().__init__()
        self.table: Table | None = None
        self.title = ""
        self.roles: Mapping[str, str] = {}
        """By column. One that was guessed ends in a question mark."""
        self.row = self.column = self._top = self._left = 0
        self._summaries: dict[str, ColumnSummary] = {}
        self._summarising: Job | None = None
        self._widths: dict[str, int] = {}
        self._in_sight: list[str] = []
        self._order: np.ndarray | None = None

    def show(self, table: Table) -> None:
        if table is not self.table:
            name, self.table = self.column_name, table
            self.column = table.names.index(name) if name in table else 0
            self.row, self._summaries, self._widths, self._summarising, self._order = 0, {}, {}, None, None
        self.action_move(0, 0)

    def reorder(self, table: Table, order: np.ndarray) -> None:
        if table is self.table:
            self._order, self.row = order, 0
            self.action_move(0, 0)

    @property
    def column_name(self) -> str:
        return self.table.names[self.column] if self.table else ""

    @property
    def summary(self) -> ColumnSummary | None:
        return self._summaries.get(self.column_name)

    @property
    def cell(self) -> str:
        return "".join(self._texts(self.column_name, self.row, self.row + 1)) if self.table else ""

    def explanation(self) -> tuple[str, str] | None:
        return (self.column_name, described(self.summary)) if self.summary else None

    def _texts(self, name: str, start: int, stop: int) -> list[str]:
        assert self.table
        rows = slice(start, stop) if self._order is None else self._order[start:stop]
        return list(map(self.page(0).plain, self.table.columns[name].texts(rows)))

    def _width(self, name: str) -> int:
        if name not in self._widths:
            longest = max(map(cell_len, (self.page(0).plain(name), *self._texts(name, 0, _MEASURED_ROWS))))
            self._widths[name] = min(max(longest, _NARROWEST), _WIDEST)
        return self._widths[name]

    def _columns_from(self, left: int, room: int) -> list[str]:
        assert self.table
        names = self.table.names[left : left + room // _NARROWEST + 1]
        edges = accumulate(self._width(name) + _GAP for name in names)
        return [name for name, edge in zip(names, edges, strict=True) if edge - _GAP <= room] or names[:1]

    def draw(self, width: int, height: int) -> list[Strip]:
        if not self.table:
            return frame([], width, height, self.page(0).plain(self.title), "", self.has_focus)
        count, room = self.table.n_rows, max(height - FRAME_DOWN - _HEAD_ROWS, 1)
        self._top = max(min(self._top, self.row, count - room), self.row - room + 1, 0)
        across = width - FRAME_ACROSS
        self._left = max(min(self._left, self.column), self.column - across // _NARROWEST)
        while self._left + len(self._columns_from(self._left, across)) <= self.column:
            self._left += 1
        self._in_sight = self._columns_from(self._left, across)
        after = self.table.names[self._left + len(self._in_sight) :][:1]
        self._summarise([*self._in_sight, *after])
        columns = [self._column_cells(name, room) for name in self._in_sight]
        left_over = across - sum(self._width(name) + _GAP for name in self._in_sight)
        if after and left_over >= _NARROWEST_GLIMPSE:
            columns.append([_glimpse(cell, left_over) for cell in self._column_cells(after[0], room)])
            self._in_sight += after
        rows = [
            line(*(part for cell in cells for part in (cell, " " * _GAP)))
            for cells in zip(*columns, strict=True)
        ]
        place = f"row {min(self.row + 1, count):,} of {count:,}, "
        place += f"column {self.column + 1:,} of {len(self.table.names):,}"
        return frame(rows, width, height, self.page(0).plain(self.title), place, self.has_focus)

    def _column_cells(self, name: str, room: int) -> list[tuple[str, str]]:
        assert self.table
        texts, summary = self._texts(name, self._top, self._top + room), self._summaries.get(name)
        is_current = name == self.column_name and self.can_focus
        is_numeric = summary is not None and summary.is_numeric
        if is_numeric:  # a number is never cut
            self._widths[name] = max([self._width(name), *map(len, texts)])
        width, role = self._width(name), self.roles.get(name, "")

        def cell(text: str, style: str) -> tuple[str, str]:
            text = shortened(text, width)
            space = " " * (width - cell_len(text))
            return (space + text if is_numeric else text + space), style

        kind, picture, missing = glance(summary, self.table.n_rows, self.page(width)) if summary else [""] * 3
        head = [
            cell(self.page(0).plain(name), CURSOR if is_current else "bold"),
            cell(role or kind, MUTED if not role else ACCENT if role.endswith("?") else f"bold {ACCENT}"),
            cell(picture, "cyan"),
            cell(missing, CAUTION) if missing else ("─" * width, ACCENT if is_current else FAINT),
        ]
        here = self.row - self._top if is_current else -1
        return head + [cell(text, "reverse" if at == here else "") for at, text in enumerate(texts)]

    def _summarise(self, names: list[str]) -> None:
        """A column is read through only when it comes into sight."""

        def summarised(job: Job) -> None:
            if job is self._summarising:
                self._summarising = None
                self._summaries |= zip(lacking, job.result(), strict=True)
                self.action_move(0, 0)

        table, lacking = self.table, [name for name in names if name not in self._summaries]
        if table and lacking and not self._summarising:
            columns = [table.columns[name] for name in lacking]
            self._summarising = Job(self, lambda _: [summarise(each, BINS) for each in columns], summarised)

    def action_move(self, rows: int, columns: int) -> None:
        if self.table:
            self.row = max(min(self.row + rows, self.table.n_rows - 1), 0)
            self.column = max(min(self.column + columns, len(self.table.names) - 1), 0)
        self.redraw()
        if columns or not rows:
            self.announce()

    def action_turn(self, pages: int) -> None:
        rows = pages * max(self.size.height - FRAME_DOWN - _HEAD_ROWS, 1)
        self._top += rows
        self.action_move(rows, 0)

    def on_click(self, event: events.Click) -> None:
        edges = accumulate(self._width(name) + _GAP for name in self._in_sight)
        if (at := next((at for at, edge in enumerate(edges) if event.x - 2 < edge), None)) is not None:
            row = event.y - 1 - _HEAD_ROWS
            self.action_move(self._top + row - self.row if row >= 0 else 0, self._left + at - self.column)

    def on_mouse_scroll_down(self) -> None:
        self.action_move(3, 0)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-3, 0)
