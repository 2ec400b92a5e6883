"""From a path to a sheet."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mlhet.core.errors import InputError
from mlhet.files.formats.delimited import open_delimited
from mlhet.files.formats.sheet import Sheet
from mlhet.files.reading import Reading


@contextmanager
def open_sheet(path: Path, reading: Reading, rows: int | None) -> Iterator[Sheet]:
    try:
        with path.open("rb") as stream:
            yield open_delimited(stream, str(path), reading)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
