"""Tables that never cut a number: text wraps, and columns that do not fit go on in a table below."""

from itertools import zip_longest

from rich.cells import cell_len
from rich.text import Text

from mlhet.core.result import Estimate
from mlhet.views.formats.terminal.page import Page, fold
from mlhet.views.report import ReportTable
from mlhet.views.text import cell_text, interval_text

_GAP = 2
_NARROWEST_TEXT = 14


def draw_table(table: ReportTable, page: Page) -> list[Text]:
    count = len(table.columns)
    heads = [page.plain(name) for name in table.columns]
    columns = [_cells(table, column, page) for column in range(count)]
    is_text = [table.is_text(column) for column in range(count)]
    needed = [max(map(cell_len, cells), default=0) for cells in columns]
    wanted = [max(width, cell_len(head)) for width, head in zip(needed, heads, strict=True)]
    least = [
        max(
            min(width, _NARROWEST_TEXT) if text else width,
            min(max(map(cell_len, head.split()), default=0), _NARROWEST_TEXT),
        )
        for width, head, text in zip(needed, heads, is_text, strict=True)
    ]

    lines: list[Text] = []
    for part in _parts(least, page.width):
        widths = _widths([wanted[i] for i in part], [least[i] for i in part], page.width)
        left = [is_text[i] for i in part]
        if lines:
            lines.append(Text())
        if any(heads):
            lines += [Text(line, "bold") for line in _row([heads[i] for i in part], widths, left)]
        lines.append(Text(page.pick("─", "-") * (sum(widths) + _GAP * (len(part) - 1)), "dim"))
        for cells in zip(*(columns[i] for i in part), strict=True):
            lines += map(Text, _row(list(cells), widths, left))
    return lines


def _cells(table: ReportTable, column: int, page: Page) -> list[str]:
    """A column's text. Where it has intervals, the values line up before them."""
    cells = [row[column] for row in table.rows]
    if table.is_text(column):
        return [page.plain(cell_text(cell, table.digits)) for cell in cells]
    intervals = [interval_text(cell, table.digits) if isinstance(cell, Estimate) else "" for cell in cells]
    room = max(map(len, intervals), default=0)
    values = (cell_text(cell.value if isinstance(cell, Estimate) else cell, table.digits) for cell in cells)
    return [
        page.plain(value) + (f" {interval:<{room}}" if room and not isinstance(cell, str) else "")
        for cell, value, interval in zip(cells, values, intervals, strict=True)
    ]


def _parts(least: list[int], room: int) -> list[list[int]]:
    """Groups of columns that fit, each led by the first."""
    parts = [[0]]
    for column in range(1, len(least)):
        if len(parts[-1]) > 1 and sum(least[i] + _GAP for i in parts[-1]) + least[column] > room:
            parts.append([0])
        parts[-1].append(column)
    return parts


def _widths(wanted: list[int], least: list[int], room: int) -> list[int]:
    widths = [min(want, max(room, floor)) for want, floor in zip(wanted, least, strict=True)]
    for _ in range(sum(widths) + _GAP * (len(widths) - 1) - room):
        loosest = max(range(len(widths)), key=lambda i: widths[i] - least[i])
        if widths[loosest] > least[loosest]:
            widths[loosest] -= 1
    return widths


def _row(cells: list[str], widths: list[int], left: list[bool]) -> list[str]:
    def padded(text: str, width: int, to_left: bool) -> str:
        space = " " * (width - cell_len(text))
        return text + space if to_left else space + text

    folded = zip_longest(*map(fold, cells, widths), fillvalue="")
    return [(" " * _GAP).join(map(padded, parts, widths, left)).rstrip() for parts in folded] or [""]
