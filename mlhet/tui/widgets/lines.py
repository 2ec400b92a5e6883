"""Widgets that draw their own lines, and send the terminal only the cells that changed.

A slider's step has one frame for everything, which leaves no time to lay out the screen again.
"""

from collections.abc import Iterable
from itertools import accumulate, zip_longest
from typing import TypeAlias

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.color import Color
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from mlhet.tui.shell import shell_of
from mlhet.views.formats.terminal.page import Page

Part: TypeAlias = str | tuple[str, str] | Strip
"""Text, text with its style, or a finished piece of a line."""

BLANK = Strip([])
_console = Console()


def line(*parts: Part) -> Strip:
    segments: list[Segment] = []
    for part in parts:
        if isinstance(part, Strip):
            segments += part
        elif isinstance(part, tuple):
            segments.append(Segment(part[0], Style.parse(part[1]) if part[1] else None))
        elif part:
            segments.append(Segment(part))
    return Strip(segments)


def strip_of(text: Text) -> Strip:
    """Spans that follow one another, as a chart's do, need none of Rich's work to combine styles."""
    plain, parts, end = text.plain, list[Part](), 0
    for span in text.spans:
        if span.start < end or text.style:
            return Strip(list(text.render(_console)))
        parts += plain[end : span.start], (plain[span.start : span.end], str(span.style))
        end = span.end
    return line(*parts, (plain[end:], str(text.style)))


def fitted(strip: Strip, width: int) -> Strip:
    """Padded or cut to this width."""
    spare = width - strip.cell_length
    if spare == 0:
        return strip
    return Strip([*strip, Segment(" " * spare)], width) if spare > 0 else strip.crop(0, max(width, 0))


def shortened(text: str, width: int) -> str:
    return text if cell_len(text) <= width else set_cell_size(text, max(width - 1, 0)) + "…"[:width]


def part_at(column: int, parts: Iterable[Strip]) -> int | None:
    """Which of these pieces of a line was clicked."""
    edges = accumulate(part.cell_length for part in parts)
    return next((index for index, edge in enumerate(edges) if column < edge), None)


class Highlighted(Message):
    """Something else is under the cursor, so the hint and the keys on offer may differ."""


class LineView(Widget):
    ALLOW_SELECT = False

    lines: list[Strip] = []  # noqa: RUF012, as it is replaced and never changed
    is_dim = False
    _look: object = None
    _colours: tuple[Style, Color] | None = None
    _painted: dict[int, tuple[Strip, Strip]]

    def draw(self, width: int, height: int) -> list[Strip]:
        raise NotImplementedError

    def explanation(self) -> tuple[str, str] | None:
        """The name and the meaning of what is highlighted."""
        return None

    def announce(self) -> None:
        """As the sender, since a message stops at the widget whose handler caused it."""
        self.post_message(Highlighted().set_sender(self))

    def page(self, width: int) -> Page:
        return Page(width, shell_of(self).ascii_only, is_dark=self.app.current_theme.dark)

    def redraw(self) -> None:
        width, height = self.size
        if width and height:
            before, self.lines = self.lines, self.draw(width, height)[:height]
            pairs = enumerate(zip_longest(before, self.lines, fillvalue=BLANK))
            if changes := [_changed(row, old, new) for row, (old, new) in pairs if old != new]:
                self.refresh(*changes)

    def on_resize(self) -> None:
        self.redraw()

    def watch_has_focus(self, _has_focus: bool) -> None:
        """The focus is drawn, and not styled by a sheet, whose rules would all be matched again."""
        self.redraw()

    def dim(self, is_dim: bool) -> None:
        self.is_dim = is_dim
        self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        """Straight to the screen: it has no border or padding for Textual to work out at each frame."""
        look = self.app.theme, self.is_dim, self.region.width
        if look != self._look:
            self._look, self._painted = look, {}
        strips = []
        for y in crop.line_range:
            source = self.lines[y] if y < len(self.lines) else BLANK
            if y not in self._painted or self._painted[y][0] != source:
                self._painted[y] = source, self._paint(fitted(source, look[-1]))
            strips.append(self._painted[y][1].crop(crop.x, crop.right))
        return strips

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._look = self._colours = None

    def _paint(self, strip: Strip) -> Strip:
        if self._colours is None:
            self._colours = self.rich_style, self.background_colors[1]
        style, background = self._colours
        # With no colour, Textual would turn them to greys, in which a red mark is all but black.
        segments = Segment.remove_color(strip) if self.app.no_color else strip
        painted = list(Segment.apply_style(segments, style + Style(dim=True) if self.is_dim else style))
        for line_filter in self.get_line_filters():
            painted = line_filter.apply(painted, background)
        return Strip(painted, strip.cell_length)


def _changed(row: int, old: Strip, new: Strip) -> Region:
    def shared(first: Iterable[Segment], second: Iterable[Segment]) -> int:
        cells = 0
        for one, other in zip(first, second, strict=False):
            if one != other:
                break
            cells += one.cell_length
        return cells

    start, end = shared(old, new), max(old.cell_length, new.cell_length)
    if old.cell_length == new.cell_length:
        end -= shared(reversed(old), reversed(new))
    return Region(start, row, max(end - start, 1), 1)
