"""A last pass over everything drawn, Textual's own borders and scrollbars too, for ASCII terminals."""

from functools import cache

from rich.cells import cell_len
from rich.segment import Segment
from textual.color import Color
from textual.filter import LineFilter

from mlhet.views.text import plain

_LIKE = {
    "-": "─▔▁",
    "=": "━",
    "|": "│┃▏▕▎▊",
    "+": "┌┐└┘╭╮╰╯├┤",
    " ": "▂▃▄▅▆▇▉▋▌▍▐▀",
    "~": "…",
    "^": "▴↑",
    "v": "▾↓",
    "<": "‹←",
    ">": "›▸→",
    "2": "²",
    "O": "●",
    "o": "○",
    "#": "█",
}
_STAND_INS = {character: stand_in for stand_in, characters in _LIKE.items() for character in characters}


@cache
def _stand_in(character: str) -> str:
    """As wide as the character, so that nothing moves."""
    spelled = _STAND_INS.get(character) or plain(character, ascii_only=True)
    return (spelled if len(spelled) == 1 else "?") * cell_len(character)


class AsciiFilter(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [
            segment
            if segment.text.isascii()
            else segment._replace(text="".join(map(_stand_in, segment.text)))
            for segment in segments
        ]
