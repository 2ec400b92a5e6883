"""The one reader: any file of rows and columns, as a `Table`."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from mlhet.core.data.combining import joined, stacked
from mlhet.core.data.declared import with_declared_missing
from mlhet.core.data.filters import with_rows_where
from mlhet.core.data.names import listed
from mlhet.core.data.options import user_path
from mlhet.core.data.reading import Reading
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError
from mlhet.files.formats.opening import Needed, read_file
from mlhet.files.formats.part import Part

_MOST_KEPT = 4
_keeps_tables = False


def read_table(
    paths: Path | str | Sequence[Path | str],
    reading: Reading = Reading(),  # noqa: B008
    *,
    keep_blank: bool = False,
    needed: Needed | None = None,
) -> Table:
    """Read a file, or standard input for "-", and apply `--join`, `--na` and `--where` in that order.

    Several files become one table, whose column `file` holds their names. `keep_blank` takes a row of
    empty cells for a row. `needed` saves the memory of the other columns in a long file.
    """
    if len(reading.on) not in (bool(reading.join), len(reading.join)):
        problem = "Give --on once, or once for each --join: the column that matches the files' rows."
        raise InputError(problem if reading.join else "--on needs --join.", "--on")
    files = list(map(user_path, listed(paths)))
    layout = Reading(sheet=reading.sheet, decimal=reading.decimal, header=reading.header)
    needed = None if reading.join or reading.where or reading.na else needed
    tables = tuple(_file(path, layout, Part(keep_blank=keep_blank), needed) for path in files)
    others = tuple(_file(Path(path), replace(layout, sheet=None), Part(), None) for path in reading.join)
    titles = tuple(file_titles(files)) if files[1:] else ()
    prepare = _prepared_once if _keeps_tables else _prepared
    return prepare(tables, titles, others, tuple(reading.on), tuple(reading.na), tuple(reading.where))


def keep_tables(keeps: bool = True) -> None:
    """For a program that runs many commands: the last few tables stay in memory until their files change."""
    global _keeps_tables
    _keeps_tables = keeps
    if not keeps:
        _kept_file.cache_clear()
        _prepared_once.cache_clear()


def file_titles(paths: Sequence[Path]) -> list[str]:
    """A short name for each file: its own without the ending, else its folder's, else its whole path."""
    stems = [Path(re.sub(r"\.(gz|bz2|xz)$", "", path.name)).stem for path in paths]
    for titles in (stems, [path.parent.name for path in paths], list(map(str, paths))):
        if all(titles) and len({title.casefold() for title in titles}) == len(paths):
            return titles
    raise InputError("The same file is named twice.")


def _prepared(
    tables: tuple[Table, ...],
    titles: tuple[str, ...],
    others: tuple[Table, ...],
    on: tuple[str, ...],
    na: tuple[str, ...],
    where: tuple[str, ...],
) -> Table:
    table = stacked(tables, titles) if titles else tables[0]
    for other, key in zip(others, on * len(others), strict=False):
        table = joined(table, other, key)
    return with_rows_where(with_declared_missing(table, na), where)


_prepared_once = lru_cache(_MOST_KEPT)(_prepared)


def _file(path: Path, layout: Reading, part: Part, needed: Needed | None) -> Table:
    if _keeps_tables and os.path.isfile(path):  # noqa: PTH113, which fails on a name that is too long
        state = path.stat()
        return _kept_file(path, layout, part, (state.st_ino, state.st_size, state.st_mtime_ns))
    return read_file(path, layout, part, needed)


@lru_cache(_MOST_KEPT)
def _kept_file(path: Path, layout: Reading, part: Part, version: object) -> Table:
    return read_file(path, layout, part)
