"""From a path to a table: folders, pipes and compression."""

import os
import re
import stat
import sys
import zlib
from collections.abc import Callable, Collection
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from gzip import BadGzipFile
from importlib import import_module
from lzma import LZMAError
from pathlib import Path
from typing import IO

from mlhet.core.data.reading import Reading
from mlhet.core.data.records import is_redcap
from mlhet.core.data.table import ROW_NAMES, Table
from mlhet.core.errors import InputError
from mlhet.files.formats import limits
from mlhet.files.formats.detection import COMPRESSIONS, format_of, start_of_stream
from mlhet.files.formats.part import Part
from mlhet.files.formats.transposed import transposed

Needed = Callable[[Table], Collection[str]]
"""Given the first rows of a table, names the columns that may be used."""

_HEAD_ROWS, _LARGE_FILE, _KEPT_IN_MEMORY = 1000, 8 << 20, 32 << 20


def read_file(path: Path, reading: Reading, part: Part, needed: Needed | None = None) -> Table:
    """Read one file. `needed` picks the columns that may be used, so that the others take no memory."""
    source = "standard input" if str(path) == "-" else str(path)
    try:
        with ExitStack() as files:
            if str(path) != "-" and path.is_dir():
                read = partial(import_module("mlhet.files.formats.parquet").read_folder, path, source)
            else:
                stream = _seekable(path, source, files)
                needed = needed if stream.seek(0, os.SEEK_END) > _LARGE_FILE else None
                read = partial(_read_stream, stream, source, reading)
            head = read(Part(_HEAD_ROWS)) if needed else None
            names = set(needed(head)) if needed and head and head.names[1:] and not is_redcap(head) else set()
            # A name that mlhet made up, such as "column 3", depends on the columns beside it.
            if names and not any(re.search(rf"^({ROW_NAMES}|column \d+)$| \(\d+\)$", name) for name in names):
                part = replace(part, names=names)
            table = read(part)
            is_turned = table.source != source  # text files and workbooks are transposed as they are read
            return transposed(table, reading) if reading.transpose and not is_turned else table
    except (EOFError, zlib.error, BadGzipFile, LZMAError):
        raise InputError(f"{source} is a compressed file that is damaged or cut short.") from None
    except FileNotFoundError:
        raise InputError(f"There is no file {source}.") from None
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror or error}.") from None
    except MemoryError:
        raise InputError(f"There is not enough memory to read {source}.") from None


def _read_stream(stream: IO[bytes], source: str, reading: Reading, part: Part) -> Table:
    reader = import_module(f"mlhet.files.formats.{format_of(stream, source)}")
    stream.seek(0)
    return reader.read(stream, source, reading, part)


def _seekable(path: Path, source: str, files: ExitStack) -> IO[bytes]:
    """The file; or a copy of what a pipe delivers, or of what it holds if it is compressed."""
    if str(path) == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError('"-" stands for standard input, but nothing is piped in.')
        stream: IO[bytes] = sys.stdin.buffer
    elif "\0" in str(path):
        raise FileNotFoundError
    else:
        stream = files.enter_context(path.open("rb"))
    if str(path) == "-" or not stat.S_ISREG(os.fstat(stream.fileno()).st_mode):
        stream = _copied(stream, source, files)
    limits.check(source, stream.seek(0, os.SEEK_END), limits.MAX_BYTES, "bytes")
    for signature, module in COMPRESSIONS.items():
        if re.match(signature, start_of_stream(stream)):
            return _copied(files.enter_context(import_module(module).open(stream)), source, files, stream)
    return stream


def _copied(stream: IO[bytes], source: str, files: ExitStack, packed: IO[bytes] | None = None) -> IO[bytes]:
    """A copy that no other process can open, and that is gone when this one ends."""
    from tempfile import SpooledTemporaryFile

    copy = files.enter_context(SpooledTemporaryFile(_KEPT_IN_MEMORY))  # noqa: SIM115
    while copy.write(stream.read(1 << 20)):
        if packed:
            limits.check_unpacked(source, copy.tell(), packed.tell())
        limits.check(source, copy.tell(), limits.MAX_UNPACKED_BYTES, "bytes from a pipe")
    return copy
