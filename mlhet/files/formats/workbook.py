"""Excel workbooks."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import IO, Any

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from mlhet.core.data import cells
from mlhet.core.data.reading import Reading
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError, listing
from mlhet.files.formats import limits
from mlhet.files.formats.grid import table_of_rows
from mlhet.files.formats.layout import Row
from mlhet.files.formats.part import Part, choose, damage_reported

# A cell that is only formatted closes its own tag, and takes no room.
_FILLED_CELL = re.compile(rb"""r=["']([A-Za-z]{1,9})(\d{1,12})["'][^<>/]*>""")


def read(stream: IO[bytes], source: str, reading: Reading, part: Part) -> Table:
    with damage_reported(source, "a workbook; it is damaged, or has a password"):
        _check_size(stream, source)
        stream.seek(0)
        book = CalamineWorkbook.from_filelike(stream)
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        if reading.sheet is None:
            names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        else:
            names = [choose(source, "sheet", reading.sheet, [sheet.name for sheet in sheets])]
        filled = _filled(book, names)
        tables = [name for name in filled if _has_numbers(filled[name])] or list(filled)
        if not tables:
            raise InputError(f"{source} holds no rows of data.")
        if len(tables) > 1:
            raise InputError(
                f"{source} has several sheets. Name one with --sheet: {listing(tables)}.", "--sheet"
            )
        rows = list(_rows(filled[tables[0]], reading.decimal or "."))
    notes = [f'{source}: read the sheet "{tables[0]}", the only one with numbers.'] if len(filled) > 1 else []
    return table_of_rows(source, rows, reading, part, notes)


def _filled(book: CalamineWorkbook, names: Sequence[str]) -> dict[str, CalamineSheet]:
    sheets = {name: book.get_sheet_by_name(name, load_merged_cells=True) for name in names}
    return {name: sheet for name, sheet in sheets.items() if sheet.height}


def _has_numbers(sheet: CalamineSheet) -> bool:
    def is_number(cell: Any) -> bool:
        return isinstance(cell, float | int) or (isinstance(cell, str) and cells.is_number(cell))

    return sum(any(map(is_number, row)) for row in islice(sheet.iter_rows(), 1000)) > 1


def _rows(sheet: CalamineSheet, decimal: str) -> Iterator[Row]:
    top, left = sheet.start or (0, 0)
    rows: list[list[Any]] = sheet.to_python()
    for (first, column), (last, last_column) in sheet.merged_cell_ranges:
        # A site or an arm merged down its rows holds for each of them.
        if column == last_column and first >= top and 0 <= column - left < sheet.width:
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    for number, row in enumerate(rows, top + 1):
        spelt = [cells.spell(c).replace(".", decimal) if type(c) is float else str(c).strip() for c in row]
        yield number, spelt


def _check_size(stream: IO[bytes], source: str) -> None:
    """calamine holds the whole rectangle around a sheet's cells, and aborts if it cannot."""
    if stream.read(2) != b"PK":
        limits.check(source, stream.seek(0, 2), limits.MAX_WORKBOOK_BYTES, "bytes in a workbook")
        return
    with zipfile.ZipFile(stream) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(
                f"{source} is a zip archive, but no .xlsx workbook. Save the table as .xlsx or CSV."
            )
        size = sum(member.file_size for member in archive.infolist())
        limits.check(source, size, limits.MAX_WORKBOOK_BYTES, "unpacked bytes in a workbook")
        area = 0
        for member in archive.infolist():
            with archive.open(member) as xml:
                area += _area(xml)
            limits.check(source, area, limits.MAX_WORKBOOK_CELLS, "cells in a workbook, empty ones included")


def _area(part: IO[bytes]) -> int:
    """The rows times the columns up to the last cell that has a value."""
    height = width = 0
    rest = b""
    while piece := part.read(1 << 22):
        found = _FILLED_CELL.findall(rest + piece)
        rest = piece[-200:]
        if found:
            letters, rows = zip(*found, strict=True)
            height = max(height, *map(int, set(rows)))
            width = max(width, *(_column_number(name.upper()) for name in set(letters)))
    return height * width


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
