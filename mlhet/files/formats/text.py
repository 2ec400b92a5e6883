"""A text file as pieces of whole lines."""

import io
from collections.abc import Generator
from typing import IO

import numpy as np
from charset_normalizer import from_bytes

from mlhet.core.errors import InputError
from mlhet.files.formats import limits

# In characters. Each piece costs a little for each column, so a wide table gets longer pieces.
PIECE, _LONGEST_PIECE, _LINES_IN_PIECE = 1 << 20, 1 << 24, 500
_ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252"]
# Padding, a byte-order mark where files were joined, and the end-of-file mark of DOS.
_NOISE = "\0\ufeff\x1a"
_LONGEST_CELL_IN_LINES = 200


def count_lines(stream: IO[bytes]) -> int:
    """Counting is much quicker than parsing, so a file past a limit is refused at once."""
    lines = 0
    while piece := stream.read(PIECE):
        lines += int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord("\n"))) or piece.count(b"\r")
    return lines


def pieces_of(stream: IO[bytes], source: str) -> Generator[str, None, None]:
    """Whatever the encoding and the line ends, lines end in a newline. No piece ends within quotes."""
    # Whole lines, so that no character is cut in two. In UTF-16 the line end itself has two bytes.
    stream.seek(0)
    sample = stream.read(1 << 20) + stream.readline(limits.MAX_LINE_BYTES)
    sample = sample.removesuffix(b"\n") if len(sample) % 2 else sample
    # The library rates an encoding by how much the text looks like prose, which a table does not.
    # `chunk_size=0` turns that off: it takes the first encoding that fits every byte, UTF-8 before cp1252.
    if (match := from_bytes(sample, steps=1, chunk_size=0, cp_isolation=_ENCODINGS).best()) is None:
        raise InputError(f"{source} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8.")
    size = min(max(PIECE, _LINES_IN_PIECE * len(sample) // (1 + sample.count(b"\n"))), _LONGEST_PIECE)
    stream.seek(0)
    text, piece = io.TextIOWrapper(stream, match.encoding.replace("ascii", "utf_8")), "\n"
    try:
        # Once a line has been cut short, what a job appends next is the rest of it, not a new row.
        while piece.endswith("\n") and (piece := _whole_lines(text, size, source)):
            is_noisy = any(character in piece for character in _NOISE)
            yield piece.translate(dict.fromkeys(map(ord, _NOISE))) if is_noisy else piece
    except UnicodeError:
        cause = f"{source} starts as {text.encoding} text, but further down it is not."
        raise InputError(f"{cause} Save it as UTF-8.") from None
    finally:
        text.detach()  # which leaves the stream open


def _whole_lines(text: IO[str], size: int, source: str) -> str:
    parts = [text.read(size)]
    is_quoted = '"' in parts[0] and parts[0].count('"') % 2
    while len(parts) == 1 or (is_quoted and len(parts) < _LONGEST_CELL_IN_LINES and parts[-1].endswith("\n")):
        parts.append(text.readline(limits.MAX_LINE_BYTES + 1))
        limits.check(source, len(parts[-1]), limits.MAX_LINE_BYTES, "bytes in a line")
        is_quoted ^= parts[-1].count('"') % 2
    return "".join(parts)
