"""From a path to a sheet: pipes, gzip, and the format, which is told by content and not by name."""

import gzip
import os
import stat
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import IO, cast

from mlhet.core.errors import InputError
from mlhet.files.formats import limits
from mlhet.files.formats.sheet import Sheet
from mlhet.files.reading import Reading

_FORMATS = {
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): "workbook",
    (b"PAR1\x15",): "parquet",
    (b"\x93NUMPY",): "npy",
    (b"MATLAB 5.0 MAT-file", b"# Created by Octave"): "matlab",
}
_OTHER_FILES = {
    (b"MATLAB 7.3 MAT-file", b"\x89HDF"): "an HDF5 or MATLAB v7.3 file. In MATLAB, save it with the -v7 flag",
    (b"Octave-1-",): "in Octave's binary format. Save it with the -v7 flag",
    (b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf"): "compressed, but not with gzip. Unpack it",
    (b"\x1f\x8b",): "compressed twice. Unpack it",
    (b"RDX2", b"RDX3", b"X\n\0\0"): "an R data file. Save the table with write.csv",
    (b"$FL2", b"$FL3", b"<stata_dta>", bytes(12) + b"\xc2\xea"): "from SPSS, Stata or SAS. Export it as CSV",
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): "a pickle, which can run code. Save it as CSV",
    (b"{\"", b"{\n", b"[{", b"[\n", b"<?xml", b"<html", b"<!DOCTYPE"): "JSON, XML or HTML. Save it as CSV",
}  # fmt: skip
_PIECE = 1 << 20
_KEPT_IN_MEMORY = 32 << 20


@contextmanager
def open_sheet(path: Path, reading: Reading, is_preview: bool) -> Iterator[Sheet]:
    source = "standard input" if str(path) == "-" else str(path)
    if reading.decimal not in (None, ".", ","):
        raise InputError(f'--decimal must be "." or ",", not "{reading.decimal}".', "--decimal")
    try:
        with ExitStack() as files:
            stream, size = _seekable(path, source, files)
            is_packed = _start(stream).startswith(b"\x1f\x8b")
            if is_packed:
                stream = cast(IO[bytes], files.enter_context(gzip.GzipFile(fileobj=stream, mode="rb")))
            format = _format(source, _start(stream))
            if format == "delimited":
                # Counting is much quicker than parsing, and tells how much memory the rows will need.
                must_count = not is_preview and (is_packed or size > _PIECE)
                lines = _measure(stream, source, is_packed) if must_count else 0
            elif is_packed:
                stream, lines = (
                    _spooled(stream, source, files, limits.MAX_UNPACKED_BYTES, "unpacked bytes"),
                    0,
                )
            else:
                lines = 0
            sheet = import_module(f"mlhet.files.formats.{format}").open_sheet(stream, source, reading)
            sheet.expected_rows = sheet.expected_rows or lines
            yield sheet
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{source} is a gzip file that is damaged or cut short.") from None
    except IsADirectoryError:
        raise InputError(f"{source} is a folder, not a file.") from None
    except FileNotFoundError:
        raise InputError(f"There is no file {source}.") from None
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror or error}.") from None
    except MemoryError:
        raise InputError(f"There is not enough memory to read {source}.") from None


def _seekable(path: Path, source: str, files: ExitStack) -> tuple[IO[bytes], int]:
    """The file, or a copy of what a pipe delivers, and its size."""
    if str(path) == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError('"-" stands for standard input, but nothing is piped in.')
        stream: IO[bytes] = sys.stdin.buffer
    elif "\0" in str(path):
        raise FileNotFoundError
    else:
        stream = files.enter_context(Path(os.path.expanduser(path)).open("rb"))  # noqa: PTH111, SIM115
    if str(path) == "-" or not stat.S_ISREG(os.fstat(stream.fileno()).st_mode):
        stream = _spooled(stream, source, files, limits.MAX_UNPACKED_BYTES, "bytes from a pipe")
    size = stream.seek(0, os.SEEK_END)
    limits.check(source, size, limits.MAX_BYTES, "bytes")
    return stream, size


def _spooled(stream: IO[bytes], source: str, files: ExitStack, limit: int, unit: str) -> IO[bytes]:
    """A copy that no other process can open, and that is gone when this one ends."""
    from tempfile import SpooledTemporaryFile

    copy = files.enter_context(SpooledTemporaryFile(_KEPT_IN_MEMORY))  # noqa: SIM115
    while piece := stream.read(_PIECE):
        copy.write(piece)
        limits.check(source, copy.tell(), limit, unit)
    copy.seek(0)
    return copy


def _start(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    start = stream.read(128)
    stream.seek(0)
    return start


def _format(source: str, start: bytes) -> str:
    if not start:
        raise InputError(f"{source} is empty.")
    for signatures, description in _OTHER_FILES.items():
        if start.startswith(signatures):
            raise InputError(f"{source} is {description}.")
    return next((name for signatures, name in _FORMATS.items() if start.startswith(signatures)), "delimited")


def _measure(stream: IO[bytes], source: str, is_packed: bool) -> int:
    """The number of lines, once it is known that the text is within the limits."""
    import numpy as np

    lines = size = unbroken = 0
    while piece := stream.read(_PIECE):
        breaks = int(np.count_nonzero(np.frombuffer(piece, np.uint8) == 10)) or piece.count(b"\r")
        lines, size, unbroken = lines + breaks, size + len(piece), 0 if breaks else unbroken + len(piece)
        limits.check_shape(source, lines - 1, 0)
        limits.check(source, unbroken, limits.MAX_LINE_BYTES, "bytes in a line")
        limits.check(source, size * is_packed, limits.MAX_UNPACKED_BYTES, "unpacked bytes")
    stream.seek(0)
    return lines
