"""Reports as lines of styled text, for the command and the app alike."""

import textwrap
from collections.abc import Iterator

from rich.text import Text

from mlhet.views.formats.terminal.bars import draw_forest, draw_heat_map, draw_histogram
from mlhet.views.formats.terminal.curves import draw_curves
from mlhet.views.formats.terminal.page import Page
from mlhet.views.formats.terminal.table import draw_table
from mlhet.views.report import Block, Curves, Forest, Histogram, Paragraph, Report, Table
from mlhet.views.text import terminal_needs_ascii

__all__ = ["Page", "draw", "draw_notes", "draw_report", "to_text"]


def draw(block: Block, page: Page) -> list[Text]:
    if isinstance(block, Paragraph):
        return page.wrap(block.text, "bold" if block.lead else "")
    if isinstance(block, Table):
        body = draw_table(block, page)
    elif isinstance(block, Curves):
        body = draw_curves(block, page)
    elif isinstance(block, Histogram):
        body = draw_histogram(block, page)
    elif isinstance(block, Forest):
        body = draw_forest(block, page)
    else:
        body = draw_heat_map(block, page)
    return page.wrap(block.title, "bold") + body


def draw_notes(report: Report, page: Page) -> list[Text]:
    width = max(page.width, 10)
    notes = (
        textwrap.wrap(f"Note: {page.plain(note)}", width, subsequent_indent="  ") for note in report.notes
    )
    return [Text(line) for note in notes for line in note]


def draw_report(report: Report, page: Page) -> Iterator[Text]:
    yield from page.wrap(report.understood, "italic")
    for lines in (*(draw(block, page) for block in report.blocks()), draw_notes(report, page)):
        if lines:
            yield Text()
            yield from lines


def to_text(report: Report, ascii_only: bool | None = None) -> str:
    page = Page(100, terminal_needs_ascii() if ascii_only is None else ascii_only)
    return "\n".join(line.plain.rstrip() for line in draw_report(report, page))
