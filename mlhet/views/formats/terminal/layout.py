"""Blocks side by side where there is room for them, as on the app's screen."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest

from rich.text import Text

from mlhet.views.formats.terminal import Page, draw
from mlhet.views.report import Block, Curves, Forest, Histogram, Paragraph

_GAP = 2
_LONGEST_PROSE = 110
_LOWEST_CHART = 10


def lay_out(blocks: Iterable[Block], page: Page, screen_height: int = 0) -> Iterator[list[Text]]:
    """Bands of lines, to be set a blank line apart. Each is drawn only when it is asked for.

    A chart is lowered if it then ends within the first `screen_height` lines.
    """
    band: list[Text] | None = None
    used, left = page.width, screen_height
    for block in blocks:
        room, below = page.width - used - _GAP, left if band is None else left - len(band) - 1
        if isinstance(block, Paragraph):
            lines, room = draw(block, replace(page, width=min(page.width, _LONGEST_PROSE))), -1
        else:
            is_beside = 0 < _least_width(block, page) <= room
            height = left if is_beside else below
            height = min(height, page.chart_height) if height >= _LOWEST_CHART else page.chart_height
            lines = draw(block, Page(room if is_beside else page.width, page.ascii_only, height))
        if band is not None and _width(lines) <= room:
            used += _GAP if _width(lines) + _GAP > room else 2 * _GAP
            band = [_joined(*pair, used) for pair in zip_longest(band, lines, fillvalue=Text())]
        else:
            if band is not None:
                yield band
            band, left = lines, below
        used = page.width if isinstance(block, Paragraph) else _width(band)
    if band is not None:
        yield band


def _least_width(block: Block, page: Page) -> int:
    """How far a chart may shrink to sit beside its neighbour. Tables do not shrink."""
    if isinstance(block, Curves):
        return max(26, page.width // 5) if block.square else 56
    return 48 if isinstance(block, Histogram) else 70 if isinstance(block, Forest) else 0


def _width(lines: list[Text]) -> int:
    return max((line.cell_len for line in lines), default=0)


def _joined(left: Text, right: Text, column: int) -> Text:
    return Text.assemble(left, " " * (column - left.cell_len), right)
