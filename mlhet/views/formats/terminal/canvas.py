"""Lines and marks on a grid of characters. A braille character holds two by four dots.

A chart is drawn again at every step of a slider, within one frame; plotting libraries take several.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from rich.text import Span, Text

Point = tuple[float, float]
Range = tuple[float, float]
Dot = tuple[int, int]
"""Its column and row among the dots, from the top left."""

_BLANK_BRAILLE = 0x2800
_BIT_OF_DOT = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))
"""By row and column within a character, as Unicode numbers them."""


class _Scale(NamedTuple):
    """From points to dots."""

    columns: int
    rows: int
    x_range: Range
    y_range: Range

    def row_of(self, y: float) -> int:
        return round(self._position((self.x_range[0], y))[1]) // 4

    def dots_at(self, points: Iterable[Point]) -> list[Dot]:
        """The dot of each point that is on the canvas."""
        return [(round(x), round(y)) for x, y in map(self._position, points) if self._holds(x, y)]

    def dots_along(self, points: tuple[Point, ...]) -> list[Dot]:
        """The dots of a line through the points, in order and each once."""
        corners = [corner for corner, _ in groupby(map(self._rounded, points))]
        dots = [dot for dot in corners[:1] if self._holds(*dot)]
        for start, end in pairwise(corners):
            dots += self._dots_between(start, end)
        return dots

    def _position(self, point: Point) -> Point:
        (left, right), (bottom, top) = self.x_range, self.y_range
        return (
            (point[0] - left) / (right - left) * (2 * self.columns - 1),
            (top - point[1]) / (top - bottom) * (4 * self.rows - 1),
        )

    def _rounded(self, point: Point) -> Dot:
        x, y = self._position(point)
        return round(x), round(y)

    def _holds(self, x: float, y: float) -> bool:
        return -0.5 < x < 2 * self.columns - 0.5 and -0.5 < y < 4 * self.rows - 0.5

    def _dots_between(self, start: Dot, end: Dot) -> list[Dot]:
        """Without the start. Either end may lie far off the canvas, so only the steps on it are taken."""
        across, down = end[0] - start[0], end[1] - start[1]
        origin, length, size = (
            (start[0], across, 2 * self.columns)
            if abs(across) > abs(down)
            else (start[1], down, 4 * self.rows)
        )
        first, last = (-origin, size - origin) if length > 0 else (origin - size, origin)
        steps = abs(length)
        dots = (
            (start[0] + round(across * step / steps), start[1] + round(down * step / steps))
            for step in range(max(first, 1), min(last, steps) + 1)
        )
        return [dot for dot in dots if self._holds(*dot)]


_remembered_dots = lru_cache(32)(_Scale.dots_along)
"""A slider's step mostly moves a point along curves that stay where they are."""


class Canvas:
    def __init__(self, columns: int, rows: int, x_range: Range, y_range: Range) -> None:
        self.columns, self.rows = columns, rows
        self._scale = _Scale(columns, rows, x_range, y_range)
        self.row_of, self.dots_at = self._scale.row_of, self._scale.dots_at
        self._characters = [[" "] * columns for _ in range(rows)]
        self._styles = [[""] * columns for _ in range(rows)]

    def dots_along(self, points: Iterable[Point]) -> list[Dot]:
        return list(_remembered_dots(self._scale, tuple(points)))

    def draw(self, dots: Iterable[Dot], style: str, mark: str = "") -> None:
        """In braille, or with a mark that takes its whole character."""
        for x, y in dots:
            characters, column = self._characters[y // 4], x // 2
            if not mark:
                before = ord(characters[column])
                bits = before if before & ~0xFF == _BLANK_BRAILLE else _BLANK_BRAILLE
                characters[column] = chr(bits | _BIT_OF_DOT[y % 4][x % 2])
            else:
                characters[column] = mark
            self._styles[y // 4][column] = style

    def lines(self) -> Iterator[Text]:
        for characters, styles in zip(self._characters, self._styles, strict=True):
            spans, start = [], 0
            for style, run in groupby(styles):
                end = start + len(list(run))
                if style:
                    spans.append(Span(start, end, style))
                start = end
            yield Text("".join(characters), spans=spans)
