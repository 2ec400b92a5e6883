"""Blocks side by side where there is room for them, as on the app's screen."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import zip_longest

from rich.text import Text

from mlhet.views.formats.terminal import Page, draw
from mlhet.views.report import Block, Curves, Forest, Histogram, Paragraph

_GAP = 2
_LONGEST_PROSE = 110
_LOWEST_CHART = 10


def lay_out(blocks: Iterable[Block], page: Page, screen_height: int = 0) -> list[Text]:
    """A chart is lowered if it then ends within the first `screen_height` lines."""
    bands: list[list[Text]] = []
    used = page.width
    for block in blocks:
        if isinstance(block, Paragraph):
            bands.append(draw(block, replace(page, width=min(page.width, _LONGEST_PROSE))))
            used = page.width
            continue
        room = page.width - used - _GAP
        is_beside = 0 < _least_width(block, page) <= room
        left = screen_height - sum(len(band) + 1 for band in (bands[:-1] if is_beside else bands))
        height = min(left, page.chart_height) if left >= _LOWEST_CHART else page.chart_height
        lines = draw(block, Page(room if is_beside else page.width, page.ascii_only, height))
        if _width(lines) <= room:
            used += _GAP if _width(lines) + _GAP > room else 2 * _GAP
            bands[-1] = [_joined(*pair, used) for pair in zip_longest(bands[-1], lines, fillvalue=Text())]
        else:
            bands.append(lines)
        used = _width(bands[-1])
    return [line for band in bands for line in (Text(), *band)][1:]


def _least_width(block: Block, page: Page) -> int:
    """How far a chart may shrink to sit beside its neighbour. Tables do not shrink."""
    if isinstance(block, Curves):
        return max(26, page.width // 5) if block.square else 56
    return 48 if isinstance(block, Histogram) else 70 if isinstance(block, Forest) else 0


def _width(lines: list[Text]) -> int:
    return max((line.cell_len for line in lines), default=0)


def _joined(left: Text, right: Text, column: int) -> Text:
    return Text.assemble(left, " " * (column - left.cell_len), right)
