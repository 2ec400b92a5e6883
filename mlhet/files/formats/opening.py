"""From a path to a table: folders, pipes and compression."""

import os
import re
import stat
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from gzip import BadGzipFile
from importlib import import_module
from lzma import LZMAError
from pathlib import Path
from typing import IO

import numpy as np

from mlhet.core.data.reading import Reading
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError
from mlhet.files.formats import limits
from mlhet.files.formats.detection import format_of, start_of_stream
from mlhet.files.formats.part import Part

_COMPRESSIONS = {rb"\x1f\x8b": "gzip", rb"BZh[1-9]1AY": "bz2", rb"\xfd7zXZ": "lzma"}
"""The standard library's module for each."""
_PIECE = 1 << 20
_KEPT_IN_MEMORY = 32 << 20


@contextmanager
def opened(path: Path, reading: Reading) -> Iterator[Callable[[Part], Table]]:
    """A function that reads a part of the file. It may be called more than once, even for a pipe."""
    source = "standard input" if str(path) == "-" else str(path)
    try:
        with ExitStack() as files:
            if str(path) != "-" and os.path.isdir(folder := os.path.expanduser(path)):  # noqa: PTH111, PTH112
                yield partial(import_module("mlhet.files.formats.parquet").read_folder, Path(folder), source)
                return
            stream, size = _seekable(path, source, files)
            start = start_of_stream(stream)
            compression = next(
                (name for magic, name in _COMPRESSIONS.items() if re.match(magic, start)), None
            )
            packed = stream if compression else None
            if compression:
                stream = files.enter_context(import_module(compression).open(packed))
            # An archive is told by its last bytes, which must not be unpacked before the limits are checked.
            is_text = (
                not start_of_stream(stream).startswith(b"PK") and format_of(stream, source) == "delimited"
            )
            if packed and not is_text:
                stream.seek(0)
                stream = _spooled(_pieces(stream, source, packed), source, files)
            format = format_of(stream, source)

            def read(part: Part) -> Table:
                stream.seek(0)
                if format == "delimited" and part.rows is None and (packed or size > _PIECE):
                    lines = _count_lines(_pieces(stream, source, packed), source)
                    if stream.tell() > limits.MAX_CELLS:  # a cell takes at least a byte
                        limits.check_shape(source, lines - 1, len(read(replace(part, rows=1)).names))
                    stream.seek(0)
                return import_module(f"mlhet.files.formats.{format}").read(stream, source, reading, part)

            yield read
    except (EOFError, zlib.error, BadGzipFile, LZMAError):
        raise InputError(f"{source} is a compressed file that is damaged or cut short.") from None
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


def _count_lines(pieces: Iterator[bytes], source: str) -> int:
    """Counting is much quicker than parsing, so a file past a limit is refused at once."""
    lines = unbroken = 0
    for piece in pieces:
        breaks = int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord("\n"))) or piece.count(b"\r")
        lines, unbroken = lines + breaks, 0 if breaks else unbroken + len(piece)
        limits.check_shape(source, lines - 1, 0)
        limits.check(source, unbroken, limits.MAX_LINE_BYTES, "bytes in a line")
    return lines
