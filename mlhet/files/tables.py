"""The one reader: any file of rows and columns, as a `Table`."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from mlhet.core.data.combining import is_by_row, joined, side_by_side, stacked
from mlhet.core.data.declared import with_declared_missing
from mlhet.core.data.filters import with_rows_where
from mlhet.core.data.names import listed
from mlhet.core.data.options import user_path
from mlhet.core.data.reading import Reading
from mlhet.core.data.records import with_a_row_for_each_record
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError, flag_of
from mlhet.files.formats.opening import Needed, read_file
from mlhet.files.formats.part import Part

Paths = Path | str | Sequence[Path | str]

_MOST_KEPT = 4
_keeps_tables = False


def read_table(
    paths: Paths,
    reading: Reading = Reading(),  # noqa: B008
    *,
    keep_blank: bool = False,
    needed: Needed | None = None,
) -> Table:
    """Read a file, or standard input for "-", and apply `--join`, `--na`, `--record` and `--where` in order.

    Several files become one table, whose column `file` holds their names. `keep_blank` keeps rows whose cells
    are all empty. `needed` picks the columns that may be used, so that a long file's other columns take no
    memory.
    """
    return _read(paths, reading, Part(keep_blank=keep_blank), needed, is_stacked=True)[0]


def read_each(paths: Paths, reading: Reading, needed: Needed | None = None) -> list[Table]:
    """A table for each file; or one table, paired by row, if each file holds a single column."""
    return _read(paths, reading, Part(may_be_paired=len(listed(paths)) > 1), needed, is_stacked=False)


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


def _read(paths: Paths, reading: Reading, part: Part, needed: Needed | None, is_stacked: bool) -> list[Table]:
    files = list(map(user_path, listed(paths)))
    joins = list(
        zip(reading.join, _for_each_join(reading, "on"), _for_each_join(reading, "join_sheet"), strict=True)
    )
    if reading.join and not reading.on:
        raise InputError("Give --on: the column that matches the files' rows, or --on=row.", "--on")
    layout = Reading(sheet=reading.sheet, decimal=reading.decimal, header=reading.header)
    needed = None if joins or reading.where or reading.na or reading.record or reading.transpose else needed
    by_row = any(map(is_by_row, reading.on))
    own = replace(layout, transpose=reading.transpose), replace(part, keep_blank=part.keep_blank or by_row)
    tables = tuple(_file(path, *own, needed) for path in files)
    others = tuple((_joined_file(*join, layout, files), str(join[1])) for join in joins)

    titles: tuple[str, ...] = ()
    if is_stacked and files[1:]:
        titles = tuple(file_titles(files))
    elif files[1:] and (single := [table for table in tables if len(table.names) == 1]):
        if len(single) < len(tables):
            advice = "To put it beside another file's columns, give it as --join=FILE with --on=row."
            raise InputError(f"{single[0].source} has one column. {advice}", "--join")
        tables = (side_by_side(tables, file_titles(files)),)
    prepare = _prepared_once if _keeps_tables else _prepared
    drops_blank = not part.keep_blank and (by_row or len(tables) < len(files))
    return prepare(
        tables, titles, others, tuple(reading.na), reading.record, tuple(reading.where), drops_blank
    )


def _for_each_join(reading: Reading, option: str) -> list[str | None]:
    given, flag = list(getattr(reading, option)), flag_of(option)
    if given and not reading.join:
        raise InputError(f"{flag} needs --join.", flag)
    if len(given) not in (0, 1, len(reading.join)):
        raise InputError(f"Give {flag} once, or once for each --join.", flag)
    return ((given or [None]) * len(reading.join))[: len(reading.join)]


def _joined_file(path: Path, on: str | None, sheet: str | None, layout: Reading, own: list[Path]) -> Table:
    """Read a file of `--join`. Without a `sheet`, try that of `--sheet` first, unless it is the main file."""
    part = Part(keep_blank=is_by_row(str(on)))
    for each in [sheet] if sheet or path in own else dict.fromkeys([layout.sheet, None]):
        try:
            return _file(path, replace(layout, sheet=each), part, None)
        except InputError as error:
            if error.option != "--sheet":
                raise
            message = error.message
    raise InputError(message.replace("--sheet", "--join-sheet"), "--join-sheet")


def _prepared(
    tables: tuple[Table, ...],
    titles: tuple[str, ...],
    others: tuple[tuple[Table, str], ...],
    na: tuple[str, ...],
    record: str | None,
    where: tuple[str, ...],
    drops_blank: bool,
) -> list[Table]:
    whole = []
    for table in [stacked(tables, titles)] if titles else tables:
        for other, key in others:
            table = joined(table, other, key)
        table = table.without_blank_rows() if drops_blank else table
        whole.append(with_a_row_for_each_record(with_declared_missing(table, na), record, where))
    return [with_rows_where(table, where, whole) for table in whole]


_prepared_once = lru_cache(_MOST_KEPT)(_prepared)


def _file(path: Path, layout: Reading, part: Part, needed: Needed | None) -> Table:
    if _keeps_tables and os.path.isfile(path):  # noqa: PTH113, which fails on a name that is too long
        state = path.stat()
        return _kept_file(path, layout, part, (state.st_ino, state.st_size, state.st_mtime_ns))
    return read_file(path, layout, part, needed)


@lru_cache(_MOST_KEPT)
def _kept_file(path: Path, layout: Reading, part: Part, version: object) -> Table:
    return read_file(path, layout, part)
