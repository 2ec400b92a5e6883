"""Reports as lines of styled text, for the command and the app alike."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from rich.text import Text

from mlhet.views.formats.terminal.curves import draw_curves
from mlhet.views.formats.terminal.forest import draw_forest
from mlhet.views.formats.terminal.heat_map import draw_heat_map
from mlhet.views.formats.terminal.histogram import draw_histogram
from mlhet.views.formats.terminal.page import Page
from mlhet.views.formats.terminal.table import draw_table
from mlhet.views.report import Block, Curves, Forest, HeatMap, Histogram, Paragraph, Report, ReportTable
from mlhet.views.text import terminal_needs_ascii

__all__ = ["Page", "draw", "draw_report", "to_text"]

_KINDS: dict[type, Callable[[Any, Page], list[Text]]] = {
    ReportTable: draw_table,
    Curves: draw_curves,
    Histogram: draw_histogram,
    Forest: draw_forest,
    HeatMap: draw_heat_map,
}


def draw(block: Block, page: Page) -> list[Text]:
    if isinstance(block, Paragraph):
        return page.wrap(block.text)
    shown = block.printed() if isinstance(block, ReportTable) else block
    return page.wrap(shown.title, "bold") + _KINDS[type(shown)](shown, page)


def _remarks(word: str, remarks: Sequence[str], page: Page, style: str = "") -> list[Text]:
    width = max(page.width, 10)
    wrapped = (
        textwrap.wrap(f"{word}: {page.plain(each)}", width, subsequent_indent="  ", break_on_hyphens=False)
        for each in remarks
    )
    return [Text(line, style) for lines in wrapped for line in lines]


def _parts(report: Report, page: Page) -> Iterator[list[Text]]:
    yield page.wrap(report.verdict, "bold") + _remarks("Caution", report.cautions, page, "yellow")
    for section in report.sections:
        if len(report.sections) > 1 and section.blocks:
            rule = page.pick("━", "=")
            heading = f"{rule * 2} {page.plain(section.name)} ".ljust(page.width, rule)
            yield [Text(page.clip(heading, page.width), "dim")]
        yield from (draw(block, page) for block in section.blocks)
    yield _remarks("Note", report.notes, page)


def draw_report(report: Report, page: Page) -> Iterator[Text]:
    yield from page.wrap(report.understood, "italic")
    for lines in filter(None, _parts(report.brief(), page)):
        yield Text()
        yield from lines


def to_text(report: Report, ascii_only: bool | None = None) -> str:
    page = Page(100, terminal_needs_ascii() if ascii_only is None else ascii_only)
    return "\n".join(line.plain.rstrip() for line in draw_report(report, page))
