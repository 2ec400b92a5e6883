"""A report on the screen. Only visible lines are rendered, and only changed ones are sent again."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from typing import ClassVar

from rich.segment import Segment
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from mlhet.views.formats.terminal import Page, draw_notes
from mlhet.views.formats.terminal.layout import lay_out
from mlhet.views.report import Block, Forest, Paragraph, Report, Table

_TALLEST_CHART = 28
_MOST_ROWS = 1000
_LINES_AT_ONCE = 200


class ReportView(ScrollView, can_focus=True):
    """Up and down move a cursor over the rows that the glossary explains, and scroll past them."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "step(-1)", show=False),
        Binding("down", "step(1)", show=False),
    ]

    def __init__(self, ascii_only: bool, glossary: Callable[[], Mapping[str, str]] = dict) -> None:
        super().__init__()
        self.ascii_only, self.glossary = ascii_only, glossary
        self.content: Report | str = ""
        self.lines: list[Text] = []
        self._terms: dict[int, str] = {}
        self._cursor = 0
        self._undrawn: Iterator[list[Text]] | None = None

    def show(self, content: Report | str) -> None:
        """Show a report, or a message in its place."""
        self.content = content
        self._draw()

    @property
    def term(self) -> str | None:
        return self._terms.get(self._cursor_line)

    @property
    def _cursor_line(self) -> int:
        return list(self._terms)[min(self._cursor, len(self._terms) - 1)] if self._terms else -1

    def on_resize(self) -> None:
        self._draw()

    def _draw(self) -> None:
        width, height = self.size.width - 2, self.size.height  # less the cursor's column and the scrollbar
        if width < 1:
            return
        before, cursor_before = self.lines, self._cursor_line
        self.lines, self._terms = [], {}
        self._undrawn = self._parts(Page(max(width, 20), self.ascii_only), height)
        self._draw_up_to(self.scroll_offset.y + height + _LINES_AT_ONCE)
        for row in range(self.scroll_offset.y, self.scroll_offset.y + height):
            if before[row : row + 1] != self.lines[row : row + 1]:
                self._refresh_change(
                    row, *(lines[row : row + 1] or [Text()] for lines in (before, self.lines))
                )
        if cursor_before != self._cursor_line:
            self._refresh_rows(cursor_before, self._cursor_line)

    def _parts(self, page: Page, height: int) -> Iterator[list[Text]]:
        content = self.content
        if isinstance(content, str):
            page = replace(page, width=min(page.width, 100))
            yield [line for part in content.split("\n") for line in page.wrap(part) or [Text()]]
            return
        head = page.wrap(content.understood, "italic")
        yield head
        page = replace(page, chart_height=min(max(height - len(head), 12), _TALLEST_CHART))
        blocks = (
            part for block in (*content.blocks(), Paragraph(content.verdict)) for part in _shortened(block)
        )
        yield from ([*band, Text()] for band in lay_out(blocks, page, height - len(head)))
        yield draw_notes(content, page)

    def _draw_up_to(self, count: int) -> None:
        """The rest of a long report is drawn between keys."""
        glossary = self.glossary() if isinstance(self.content, Report) else {}
        for part in self._undrawn or ():
            labels = enumerate((line.plain.split("  ")[0] for line in part), len(self.lines))
            self._terms |= {row: label for row, label in labels if label in glossary}
            self.lines += part
            if len(self.lines) >= count:
                self.set_timer(0.05, partial(self._draw_on, self._undrawn))
                break
        else:
            self._undrawn = None
        self.virtual_size = Size(0, len(self.lines))

    def _draw_on(self, undrawn: object) -> None:
        if undrawn is self._undrawn:
            self._draw_up_to(len(self.lines) + _LINES_AT_ONCE)

    def _refresh_change(self, row: int, before: list[Text], after: list[Text]) -> None:
        pairs = enumerate(zip_longest(before[0].plain, after[0].plain))
        changed = [column for column, (old, new) in pairs if old != new]
        if changed and all(line.cell_len == len(line) for line in (*before, *after)) and len(changed) < 30:
            self.refresh(Region(changed[0] + 1, row - self.scroll_offset.y, changed[-1] - changed[0] + 1, 1))
        else:
            self._refresh_rows(row)

    def _refresh_rows(self, *rows: int) -> None:
        for row in rows:
            self.refresh_line(row)

    def render_line(self, y: int) -> Strip:
        row = y + self.scroll_offset.y
        line = Text(" ")
        if row < len(self.lines):
            line.append(self.lines[row])
        if row == self._cursor_line and self.has_focus:
            line.plain = ">" + line.plain[1:]
            line.stylize("bold reverse", 0, 1 + len(self._terms[row]))
        segments = line.render(self.app.console)
        if self.app.no_color:  # Textual would turn them to greys, in which a red mark is all but black
            segments = Segment.remove_color(segments)
        strip = Strip(segments).apply_style(self.rich_style)
        return strip.adjust_cell_length(self.size.width, self.rich_style)

    def on_focus(self) -> None:
        self._refresh_rows(self._cursor_line)

    def on_blur(self) -> None:
        self._refresh_rows(self._cursor_line)

    def action_step(self, step: int) -> None:
        before, rows, top = self._cursor_line, list(self._terms), self.scroll_offset.y
        index = rows.index(before) + step if rows else -1
        if 0 <= index < len(rows) and top <= rows[index] < top + self.size.height:
            self._cursor = index
            self._refresh_rows(before, self._cursor_line)
        else:
            self.scroll_relative(y=step * 3, animate=False, immediate=True)


def _shortened(block: Block) -> Iterator[Block]:
    if isinstance(block, Table | Forest) and len(block.rows) > _MOST_ROWS:
        yield replace(block, rows=block.rows[:_MOST_ROWS])  # type: ignore[arg-type]
        yield Paragraph(f"These are the first {_MOST_ROWS:,} of {len(block.rows):,}. Ctrl+S saves them all.")
    else:
        yield block
