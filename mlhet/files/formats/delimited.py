"""Text tables, first version."""

import csv
import io
from collections.abc import Iterator, Sequence
from typing import BinaryIO

from charset_normalizer import from_bytes

from mlhet.files.formats.grid import Grid
from mlhet.files.formats.layout import find_layout
from mlhet.files.formats.sheet import Block, Sheet
from mlhet.files.reading import Reading


def open_delimited(stream: BinaryIO, source: str, reading: Reading) -> Sheet:
    text = str(from_bytes(stream.read(), cp_isolation=["utf_8", "utf_16", "cp1252"]).best() or "")
    separator = next((mark for mark in "\t;," if mark in text[:2000]), " ")
    lines = map(str.strip, io.StringIO(text, None)) if separator == " " else io.StringIO(text, None)
    parsed = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = [(i, [cell.strip() for cell in row]) for i, row in enumerate(parsed, 1) if any(row)]
    layout = find_layout(source, rows[:1000], reading, separator)
    grid = Grid(source, layout, separator)

    def blocks(wanted: Sequence[int]) -> Iterator[Block]:
        yield grid.block(rows, wanted, True)
        sheet.notes += grid.notes()

    sheet = Sheet(
        source, layout.names, lambda: grid.block(rows, range(grid.width), True), blocks, layout.decimal
    )
    return sheet
