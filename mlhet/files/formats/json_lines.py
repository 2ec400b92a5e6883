"""JSON Lines: an object on each line, whose keys are the columns."""

import json
from collections.abc import Iterator
from contextlib import closing
from io import StringIO
from typing import IO, Any

import numpy as np

from mlhet.core.data.reading import Reading
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError
from mlhet.files.formats import limits
from mlhet.files.formats.arrays import table_of_columns
from mlhet.files.formats.part import Part
from mlhet.files.formats.stored import StoredColumn
from mlhet.files.formats.text import pieces_of


def read(stream: IO[bytes], source: str, reading: Reading, part: Part) -> Table:
    columns: dict[str, list[Any]] = {}
    unwanted: set[str] = set()
    numbers: list[int] = []
    notes = []
    for number, line in enumerate(_lines(stream, source), 1):
        if line.isspace() or line.startswith(("#", "//", "```")):
            continue
        try:
            cells = dict(_flattened(json.loads(line.rstrip(", \n")), ""))
        except (ValueError, AttributeError, RecursionError):
            if line.endswith("\n") or not numbers:
                raise InputError(
                    f"{source}, row {number}: JSON Lines needs one whole object on each line."
                ) from None
            notes.append(f"{source}, row {number}: left out, since the file ends within it.")
            break
        for name in cells:
            if name in columns or name in unwanted:
                continue
            if part.wants(name):
                limits.check_shape(source, len(numbers), len(columns) + 1)
                columns[name] = [None] * len(numbers)
            else:
                unwanted.add(name)
        for name, column in columns.items():
            column.append(cells.get(name))
        numbers.append(number)
        limits.check_shape(source, len(numbers), len(columns))
        if len(numbers) == part.rows:
            break
    stored = (StoredColumn(name, np.fromiter(cells, object, len(cells))) for name, cells in columns.items())
    return table_of_columns(source, stored, notes, rows=np.array(numbers))


def _lines(stream: IO[bytes], source: str) -> Iterator[str]:
    with closing(pieces_of(stream, source)) as pieces:
        for piece in pieces:
            yield from StringIO(piece)


def _flattened(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    """The keys of an object within an object are named `outer.inner`."""
    for key, value in record.items():
        if type(value) is dict:
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
