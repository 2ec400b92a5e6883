"""Stata, SPSS and SAS files, with their value labels and declared missing values."""

import re
from pathlib import Path
from typing import IO

from mlhet.core.data.reading import Reading
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError
from mlhet.files.formats.arrays import table_of_columns
from mlhet.files.formats.detection import STATISTICS_FILES, start_of_stream
from mlhet.files.formats.isolated import isolated
from mlhet.files.formats.part import Part, damage_reported
from mlhet.files.formats.statistics_columns import stored_columns

_MAKERS = {
    "dta": "a Stata",
    "sav": "an SPSS",
    "por": "an SPSS",
    "sas7bdat": "a SAS",
    "xport": "a SAS transport",
}
_CARD = 80
"""A SAS transport file is made of records of this many bytes."""


def read(stream: IO[bytes], source: str, reading: Reading, part: Part) -> Table:
    start = start_of_stream(stream)
    kind = next(kind for kind, signature in STATISTICS_FILES.items() if re.match(signature, start, re.DOTALL))
    catalogue = _catalogue_beside(Path(source)) if kind == "sas7bdat" else None
    with damage_reported(source, f"{_MAKERS[kind]} file; it is damaged or cut short"):
        if kind == "xport":
            _check_transport(stream, source)
        columns, notes = isolated(stored_columns, stream, source, kind, part, catalogue)
    return table_of_columns(source, columns, notes)


def _catalogue_beside(path: Path) -> Path | None:
    """SAS keeps value labels in a file of their own."""
    names = path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")
    return next((name for name in names if name.is_file()), None) if path.is_file() else None


def _check_transport(stream: IO[bytes], source: str) -> None:
    """The format does not count its rows, so ReadStat would take a second table for more rows."""
    tables = 0
    while piece := stream.read(_CARD << 14):
        tables += piece.count(b"HEADER RECORD*******MEMB")
    if stream.tell() % _CARD:
        raise EOFError
    if tables > 1:
        raise InputError(
            f"{source} holds {tables} tables. Export the one that you need to a file of its own."
        )
