"""From a path to a table: pipes, gzip, and the format, which is told by content and not by name."""

import gzip
import os
import stat
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import IO, cast

import numpy as np

from mlhet.core.data.reading import Reading
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError
from mlhet.files.formats import limits
from mlhet.files.formats.part import Part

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
def opened(path: Path, reading: Reading) -> Iterator[Callable[[Part], Table]]:
    """A function that reads a part of the file. It may be called more than once, even for a pipe."""
    source = "standard input" if str(path) == "-" else str(path)
    try:
        with ExitStack() as files:
            stream, size = _seekable(path, source, files)
            packed = stream if _start(stream).startswith(b"\x1f\x8b") else None
            if packed:
                stream = cast(IO[bytes], files.enter_context(gzip.GzipFile(fileobj=packed, mode="rb")))
            format = _format(source, _start(stream))
            if packed and format != "delimited":
                stream = _spooled(_pieces(stream, source, packed), source, files)

            def read(part: Part) -> Table:
                stream.seek(0)
                if format == "delimited" and part.rows is None and (packed or size > _PIECE):
                    _check_lines(_pieces(stream, source, packed), source)
                    stream.seek(0)
                return import_module(f"mlhet.files.formats.{format}").read(stream, source, reading, part)

            yield read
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
        stream = _spooled(_pieces(stream, source), source, files)
    size = stream.seek(0, os.SEEK_END)
    limits.check(source, size, limits.MAX_BYTES, "bytes")
    return stream, size


def _pieces(stream: IO[bytes], source: str, packed: IO[bytes] | None = None) -> Iterator[bytes]:
    while piece := stream.read(_PIECE):
        if packed:
            limits.check_unpacked(source, stream.tell(), packed.tell())
        yield piece


def _spooled(pieces: Iterator[bytes], source: str, files: ExitStack) -> IO[bytes]:
    """A copy that no other process can open, and that is gone when this one ends."""
    from tempfile import SpooledTemporaryFile

    copy = files.enter_context(SpooledTemporaryFile(_KEPT_IN_MEMORY))  # noqa: SIM115
    for piece in pieces:
        copy.write(piece)
        limits.check(source, copy.tell(), limits.MAX_UNPACKED_BYTES, "bytes from a pipe")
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


def _check_lines(pieces: Iterator[bytes], source: str) -> None:
    """Counting is much quicker than parsing, so a file past a limit is refused at once."""
    lines = unbroken = 0
    for piece in pieces:
        breaks = int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord("\n"))) or piece.count(b"\r")
        lines, unbroken = lines + breaks, 0 if breaks else unbroken + len(piece)
        limits.check_shape(source, lines - 1, 0)
        limits.check(source, unbroken, limits.MAX_LINE_BYTES, "bytes in a line")
