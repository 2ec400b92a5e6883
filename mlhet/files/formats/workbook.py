"""Workbooks: Excel's .xlsx and .xls, and OpenDocument's .ods."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from datetime import timedelta
from itertools import islice
from typing import IO, Any
from zipfile import ZipFile

import numpy as np
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from mlhet.core.data import arrow, cells
from mlhet.core.data.column import Column
from mlhet.core.data.names import Levels
from mlhet.core.data.reading import Reading
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError, listing
from mlhet.files.formats import limits
from mlhet.files.formats.footer import statistic_named
from mlhet.files.formats.grid import table_of_rows
from mlhet.files.formats.layout import Row
from mlhet.files.formats.part import Part, choose, damage_reported
from mlhet.files.formats.workbook_xml import Place, check_size, is_ods, ods_merged_ranges, uncomputed_cells

_UNCOMPUTED = "formula with no stored value"


def read(stream: IO[bytes], source: str, reading: Reading, part: Part) -> Table:
    with damage_reported(source, "a workbook; it is damaged, or has a password"):
        archive = ZipFile(stream) if stream.read(2) == b"PK" else None
        if archive:
            check_size(archive, source)
        limits.check(source, stream.seek(0, 2), limits.MAX_WORKBOOK_BYTES, "bytes in a workbook")
        stream.seek(0)
        book = CalamineWorkbook.from_filelike(stream)
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        if reading.sheet is None:
            names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        else:
            names = [choose(source, "sheet", reading.sheet, [sheet.name for sheet in sheets])]
        ods = archive if archive and is_ods(archive) else None
        read = {name: book.get_sheet_by_name(name, load_merged_cells=not ods) for name in names}
        filled = {name: sheet for name, sheet in read.items() if sheet.height}
        tables = [name for name in filled if _has_numbers(filled[name])] or list(filled)
        if not tables:
            raise InputError(f"{source} holds no rows of data.")
        if len(tables) > 1:
            raise InputError(
                f"{source} has several sheets. Name one with --sheet: {listing(tables)}.", "--sheet"
            )
        uncomputed = uncomputed_cells(archive, tables[0]) if archive else []
        merged = ods_merged_ranges(ods, tables[0]) if ods else filled[tables[0]].merged_cell_ranges
        rows = list(_rows(filled[tables[0]], reading.decimal or ".", uncomputed, merged))
    notes = [f'{source}: read the sheet "{tables[0]}", the only one with numbers.'] if len(filled) > 1 else []
    if any(timedelta in map(type, row) for row in islice(filled[tables[0]].iter_rows(), 1000)):
        notes.append(f"{source}: durations are in days.")
    while uncomputed and rows and _is_uncomputed_summary(rows[-1][1]):
        notes.append(f"{source}, row {rows.pop()[0]}: skipped as a summary, whose formulas have no values.")
    table = table_of_rows(source, rows, reading, part, notes)
    if not uncomputed:
        return table
    return replace(table, columns={name: _guarded(column) for name, column in table.columns.items()})


@dataclass(eq=False)
class _UncomputedColumn(Column):
    """It can be shown, but not used: its formulas would pass for missing values, or for a category."""

    is_numeric = True
    values_or_none = None

    @property
    def values(self) -> np.ndarray:
        self._check()
        return super().values

    def levels(self, known: object = ()) -> Levels:
        self._check()
        return super().levels(known)

    def ids(self) -> np.ndarray:
        self._check()
        return super().ids()

    def _check(self) -> None:
        if (rows := arrow.among(self.cells, [_UNCOMPUTED])).any():
            raise InputError(
                f'{self.origin.place(int(rows.argmax()))}, column "{listing([self.name])}": a {_UNCOMPUTED}. '
                "Open the workbook in Excel or LibreOffice, recalculate it, and save it."
            )


def _is_uncomputed_summary(row: list[str]) -> bool:
    """Such as "Mean", and then only formulas."""
    others = [cell for cell in row if cell and cell != _UNCOMPUTED]
    return _UNCOMPUTED in row and len(others) == 1 and bool(statistic_named(others[0]))


def _guarded(column: Column) -> Column:
    if isinstance(column.cells, np.ndarray) or not arrow.among(column.cells, [_UNCOMPUTED]).any():
        return column
    return _UncomputedColumn(**{each.name: getattr(column, each.name) for each in fields(column)})


def _has_numbers(sheet: CalamineSheet) -> bool:
    def is_number(cell: Any) -> bool:
        return isinstance(cell, float | int) or (isinstance(cell, str) and cells.is_number(cell))

    return sum(any(map(is_number, row)) for row in islice(sheet.iter_rows(), 1000)) > 1


def _rows(
    sheet: CalamineSheet, decimal: str, uncomputed: Sequence[Place], merged: Iterable[tuple[Place, Place]]
) -> Iterator[Row]:
    top, left = sheet.start or (0, 0)
    rows: list[list[Any]] = sheet.to_python()
    if uncomputed:  # they may lie outside the rectangle of the cells with values
        above, beside = zip(
            (top, left), (top + sheet.height - 1, left + sheet.width - 1), *uncomputed, strict=True
        )
        grid = np.full((max(above) - min(above) + 1, max(beside) - min(beside) + 1), "", dtype=object)
        grid[top - min(above) :, left - min(beside) :][: sheet.height, : sheet.width] = rows
        top, left = min(above), min(beside)
        grid[tuple((np.array(uncomputed) - (top, left)).T)] = _UNCOMPUTED
        rows = grid.tolist()
    for (first, column), (last, last_column) in merged:
        # A site or an arm merged down its rows holds for each of them.
        if column == last_column and first >= top and 0 <= column - left < len(rows[0]):
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    for number, row in enumerate(rows, top + 1):
        yield number, [_spelt(cell, decimal) for cell in row]


def _spelt(cell: object, decimal: str) -> str:
    cell = cell / timedelta(days=1) if type(cell) is timedelta else cell
    return cells.spell(cell).replace(".", decimal) if type(cell) is float else str(cell).strip()
