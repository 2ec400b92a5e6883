"""What a file that is about to be replaced holds, judged only by the marks that mlhet puts in its own files.

A CSV table has no place for a mark. It counts as an earlier result only if its header is the same as that of
the table which would replace it.
"""

import io
import re
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Literal

from mlhet.core.signature import SIGNATURE, is_signed

Kind = Literal["report", "figure", "treatment rule", "site model", "table"]

_END_BYTES = 1 << 20
"""Every mark is near the start or the end of its file."""

_MARKS: dict[bytes, Kind] = {
    rb'\{\s*"format": "mlhet treatment rule"': "treatment rule",
    rb'\{\s*"format": "mlhet site model"': "site model",
    rb'\{(?=.*\n  "understood": ")(?=.*\n  "verdict": ").*\n  "version": "[^"]+",\n  "options": ': "report",
    rb'<!DOCTYPE html>.*<meta name="generator" content="mlhet ': "report",
    rb"\x89PNG.*Software\0mlhet ": "figure",
    rb"%PDF.*/Creator \(mlhet ": "figure",
    rb"<\?xml.*<dc:title>mlhet ": "figure",
}


def marked_kind(file: BinaryIO) -> Kind | None:
    """The kind of file that its mark shows. None for a CSV table, and for whatever mlhet did not write."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    ends = file.read(_END_BYTES)
    file.seek(max(size - _END_BYTES, len(ends)))
    ends += file.read()
    if SIGNATURE.search(ends):
        file.seek(0)
        return "report" if is_signed(file.read()) else None
    return next((kind for mark, kind in _MARKS.items() if re.match(mark, ends, re.DOTALL)), None)


def kind_at(path: Path) -> Kind | None:
    """`marked_kind` for a path. None for a pipe, which can be read only once, and for an unreadable file."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return marked_kind(file)
    return None


def header(file: BinaryIO) -> bytes:
    file.seek(0)
    return file.readline(_END_BYTES)
