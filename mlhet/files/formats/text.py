"""A text file as pieces of whole lines."""

import io
from collections.abc import Iterator
from typing import IO

from charset_normalizer import from_bytes

from mlhet.core.errors import InputError
from mlhet.files.formats import limits

_ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252"]
_HEAD_BYTES = 1 << 20
# Padding, a byte-order mark where files were joined, and the end-of-file mark of DOS.
_NOISE = "\0\ufeff\x1a"
_LONGEST_CELL_IN_LINES = 200


class TextFile:
    """Whatever the encoding and the line ends, pieces are `str` and their lines end in a newline."""

    def __init__(self, stream: IO[bytes], source: str) -> None:
        self.source = source
        # Whole lines, so that no character is cut in two. In UTF-16 the line end itself has two bytes.
        sample = stream.read(_HEAD_BYTES) + stream.readline(limits.MAX_LINE_BYTES)
        sample = sample.removesuffix(b"\n") if len(sample) % 2 else sample
        # The library rates a sample by how much it looks like prose, which a table does not. With no
        # sample it takes the first encoding that fits every byte, and it tries UTF-8 before cp1252.
        match = from_bytes(sample, steps=1, chunk_size=0, cp_isolation=_ENCODINGS).best()
        if match is None:
            raise InputError(f"{source} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8.")
        stream.seek(0)
        self._text = io.TextIOWrapper(stream, match.encoding.replace("ascii", "utf_8"))
        self.has_ended = False

    def piece(self, characters: int) -> str:
        """About this much text, to the end of a line that is not within quotes. Empty at the end."""
        # Once a line has been cut short, what a job appends next is the rest of it, not a new row.
        if self.has_ended:
            return ""
        parts = [self._read(characters)]
        is_quoted = '"' in parts[0] and parts[0].count('"') % 2
        while is_quoted and len(parts) < _LONGEST_CELL_IN_LINES and parts[-1].endswith("\n"):
            parts.append(self._read(0))
            is_quoted ^= parts[-1].count('"') % 2
        self.has_ended = len(parts[0]) < characters or not parts[-1].endswith("\n")
        piece = "".join(parts)
        return piece.translate(dict.fromkeys(map(ord, _NOISE))) if any(c in piece for c in _NOISE) else piece

    def pieces(self, characters: int) -> Iterator[str]:
        while piece := self.piece(characters):
            yield piece

    def close(self) -> None:
        """The stream stays open."""
        self._text.detach()

    def _read(self, characters: int) -> str:
        try:
            text = self._text.read(characters)
            rest = self._text.readline(limits.MAX_LINE_BYTES + 1) if len(text) == characters else ""
        except UnicodeError:
            raise InputError(
                f"{self.source} starts as {self._text.encoding} text, but further down it is not. "
                "Save it as UTF-8."
            ) from None
        limits.check(self.source, len(rest), limits.MAX_LINE_BYTES, "bytes in a line")
        return text + rest
