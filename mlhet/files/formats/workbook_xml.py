"""What must be known of a zipped workbook beyond what calamine tells: sizes, empty formulas, merged cells."""

import re
from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import Element, iterparse, parse
from zipfile import ZipFile

from mlhet.files.formats import limits

Place = tuple[int, int]
"""A cell's row and column, from 0."""

# A cell that is only formatted closes its own tag, and takes no room.
_FILLED_CELL = re.compile(rb"""r=["']([A-Za-z]{1,9})(\d{1,12})["'][^<>/]*>""")
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


def check_size(archive: ZipFile, source: str) -> None:
    """calamine holds the whole rectangle around a sheet's cells, and aborts if it cannot."""
    size = sum(member.file_size for member in archive.infolist())
    limits.check(source, size, limits.MAX_WORKBOOK_BYTES, "unpacked bytes in a workbook")
    area = 0
    for each in (
        _ods_areas(archive) if is_ods(archive) else (_xlsx_area(archive, n) for n in archive.namelist())
    ):
        area += each
        limits.check(source, area, limits.MAX_WORKBOOK_CELLS, "cells in a workbook, empty ones included")


def uncomputed_cells(archive: ZipFile, sheet: str) -> list[Place]:
    """The formulas that no spreadsheet program has computed, as in a file that a script wrote."""
    if is_ods(archive):
        return [
            first for name, first, _, cell in _ods_cells(archive) if name == sheet and not _has_value(cell)
        ]
    book = parse(archive.open("xl/workbook.xml"))
    entry = next(each for each in book.iterfind(".//{*}sheet") if each.get("name") == sheet)
    key = next(value for name, value in entry.items() if name.endswith("}id"))
    links = parse(archive.open("xl/_rels/workbook.xml.rels")).iterfind("{*}Relationship")
    target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
    path = target[1:] if target.startswith("/") else f"xl/{target}"
    if not any(map(_FORMULA.search, _pieces(archive, path))):
        return []
    stored = dict(_xlsx_formulas(archive.open(path)))
    # XlsxWriter stores 0 for every formula, and asks for them to be computed when the file is opened.
    is_placeholder = set(stored.values()) == {"0"} and book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
    return [place for place, value in stored.items() if value is None or is_placeholder]


def ods_merged_ranges(archive: ZipFile, sheet: str) -> Iterator[tuple[Place, Place]]:
    """The first and last cell of each, as calamine gives them for Excel's formats."""
    for name, (row, column), _, cell in _ods_cells(archive):
        rows, columns = (int(cell.get(f"{_TABLE}number-{way}-spanned", 1)) for way in ("rows", "columns"))
        if name == sheet and rows > 1:
            yield (row, column), (row + rows - 1, column + columns - 1)


def is_ods(archive: ZipFile) -> bool:
    return "xl/workbook.xml" not in archive.namelist()


def _pieces(archive: ZipFile, name: str) -> Iterator[bytes]:
    """They overlap, so that no tag is only seen cut in two."""
    rest = b""
    with archive.open(name) as file:
        while piece := file.read(1 << 22):
            yield rest + piece
            rest = piece[-200:]


def _xlsx_area(archive: ZipFile, name: str) -> int:
    """The rows times the columns up to the last cell that has a value."""
    height = width = 0
    for found in filter(None, map(_FILLED_CELL.findall, _pieces(archive, name))):
        letters, rows = zip(*found, strict=True)
        height = max(height, *map(int, set(rows)))
        width = max(width, *(_column_number(each) for each in set(letters)))
    return height * width


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters.upper())))


def _xlsx_formulas(sheet: IO[bytes]) -> Iterator[tuple[Place, str | None]]:
    """Each formula's stored value. Empty text is a value, as of `IF(A1>0, A1, "")`."""
    for _, row in iterparse(sheet):
        if row.tag.endswith("}row"):
            for cell in row:
                place = re.fullmatch(rb"([A-Za-z]+)(\d+)", cell.get("r", "").encode())
                if place and cell.find("{*}f") is not None:
                    value = cell.findtext("{*}v")
                    is_stored = value or (value == "" and cell.get("t") == "str")
                    yield (int(place[2]) - 1, _column_number(place[1]) - 1), value if is_stored else None
            row.clear()


def _ods_areas(archive: ZipFile) -> Iterator[int]:
    """By how much each cell enlarges its sheet's rectangle."""
    sizes: dict[str, Place] = {}
    for sheet, _, (row, column), _ in _ods_cells(archive):
        height, width = sizes.get(sheet, (0, 0))
        sizes[sheet] = max(height, row + 1), max(width, column + 1)
        yield sizes[sheet][0] * sizes[sheet][1] - height * width


def _ods_cells(archive: ZipFile) -> Iterator[tuple[str, Place, Place, Element]]:
    """For each run of filled cells: its sheet, its first and last cell, and its element."""
    sheet, row = "", 0
    for event, element in iterparse(archive.open("content.xml"), ("start", "end")):
        if event == "start" and element.tag == f"{_TABLE}table":
            sheet, row = element.get(f"{_TABLE}name", ""), 0
        elif event == "end" and element.tag == f"{_TABLE}table-row":
            rows, column = int(element.get(f"{_TABLE}number-rows-repeated", 1)), 0
            for cell in element:
                columns = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                if _has_value(cell) or f"{_TABLE}formula" in cell.attrib:
                    yield sheet, (row, column), (row + rows - 1, column + columns - 1), cell
                column += columns
            row += rows
            element.clear()


def _has_value(cell: Element) -> bool:
    return _VALUE_TYPE in cell.attrib or len(cell) > 0
