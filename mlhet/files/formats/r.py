"""R's .rds and .rda files. The objects are only parsed: nothing in them is run."""

import warnings
from collections.abc import Iterator
from datetime import datetime
from typing import IO, Any
from zoneinfo import ZoneInfo

import numpy as np
from rdata.conversion import convert_char
from rdata.parser import RObject, RObjectType

from mlhet.core.data.cells import spell
from mlhet.core.data.reading import Reading
from mlhet.core.data.table import ROW_NAMES, Table
from mlhet.core.errors import InputError, listing
from mlhet.files.formats import limits
from mlhet.files.formats.arrays import check_one_table, table_of_columns
from mlhet.files.formats.part import Part, choose, damage_reported
from mlhet.files.formats.r_parser import parse
from mlhet.files.formats.stored import StoredColumn

_VECTORS = (RObjectType.LGL, RObjectType.INT, RObjectType.REAL, RObjectType.STR)
_SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}
_UNREADABLE = "an R data file; it is damaged, or holds more than data. Save the table alone with saveRDS"


def read(stream: IO[bytes], source: str, reading: Reading, part: Part) -> Table:
    """The one data frame; else vectors of one length side by side, with at most one matrix."""
    limits.check(source, stream.seek(0, 2), limits.MAX_UNPACKED_BYTES, "unpacked bytes")
    stream.seek(0)
    with damage_reported(source, _UNREADABLE), warnings.catch_warnings(action="ignore"):
        parsed = parse(stream.read(), source)
        found = dict(_data_in(_RValue(parsed.object, parsed.extra.encoding or "utf-8"), ""))
        chosen = _chosen(source, found, reading.sheet)
        columns = [
            column for name in chosen for column in _table_columns(found[name], name, len(chosen) == 1)
        ]
    is_one_of_several = reading.sheet is None and len(chosen) < len(found)
    notes = [f'{source}: read "{listing(chosen)}", its only data frame.'] if is_one_of_several else []
    return table_of_columns(source, columns, notes)


class _RValue:
    """An object of the parser's tree, with its attributes by name.

    The library's own conversion stops at any function or model in a workspace, and drops value labels.
    """

    def __init__(self, node: RObject, encoding: str) -> None:
        self.node, self.encoding = node, encoding
        self.kind = node.info.type
        self.attributes = dict(self._pairs(node.attributes))
        self.classes = self.words("class")

    def words(self, attribute: str) -> list[Any]:
        return self.attributes[attribute].texts() if attribute in self.attributes else []

    def texts(self) -> list[Any]:
        if self.kind is RObjectType.STR:
            return [convert_char(cell, default_encoding=self.encoding) for cell in self.node.value]
        return list(map(spell, self.numbers())) if self.kind in _VECTORS else []

    def numbers(self) -> np.ndarray:
        values = np.ma.filled(self.node.value.astype(float), np.nan)
        return np.where(np.isnan(values), np.nan, values)  # R's own NA makes arithmetic warn

    def cells(self) -> np.ndarray:
        return np.array(self.texts(), dtype=object) if self.kind is RObjectType.STR else self.numbers()

    def members(self) -> list[tuple[str, "_RValue"]]:
        """The members of a list, or of the pair list that holds a workspace's objects."""
        if self.kind is not RObjectType.VEC:
            return list(self._pairs(self.node))
        names = self.words("names") or [""] * len(self.node.value)
        return [(n or "", _RValue(v, self.encoding)) for n, v in zip(names, self.node.value, strict=True)]

    def names_along(self, axis: int) -> "_RValue | None":
        """A matrix's names of rows, or of columns."""
        return self.attributes["dimnames"].members()[axis][1] if "dimnames" in self.attributes else None

    @property
    def shape(self) -> tuple[int, ...]:
        """A vector is one column."""
        if "dim" in self.attributes and len(sizes := self.attributes["dim"].numbers()) > 1:
            return tuple(map(int, sizes))
        if "data.frame" in self.classes:
            return self.members()[0][1].shape[0], len(self.node.value)
        return len(self.node.value), 1

    def _pairs(self, node: RObject | None) -> Iterator[tuple[str, "_RValue"]]:
        while node is not None and node.info.type is RObjectType.LIST:
            symbol = node.tag and (node.tag.referenced_object or node.tag)
            name = convert_char(symbol.value, default_encoding=self.encoding) if symbol else ""
            yield str(name), _RValue(node.value[0], self.encoding)
            node = node.value[1]


def _data_in(value: _RValue, name: str) -> Iterator[tuple[str, _RValue]]:
    """The data frames, matrices and vectors. Those in a plain list are named `list.member`."""
    if "data.frame" in value.classes or value.kind in _VECTORS:
        if len(value.node.value) >= (2 if value.kind in _VECTORS else 1):  # a single value is no column
            yield name, value
    elif not value.classes:
        for position, (own, member) in enumerate(value.members(), 1):
            yield from _data_in(member, f"{name}.{own or position}".removeprefix("."))


def _chosen(source: str, found: dict[str, _RValue], sheet: str | None) -> list[str]:
    found = {name: value for name, value in found.items() if name != "Random.seed"}
    if not found:
        raise InputError(f"{source} holds no data frame, matrix or vector. Save the table with saveRDS.")
    frames = [name for name, value in found.items() if "data.frame" in value.classes]
    if sheet is None and len(frames) > 1:
        raise InputError(
            f"{source} has several data frames. Name one with --sheet: {listing(frames)}.", "--sheet"
        )
    asked = [choose(source, "object", name, list(found)) for name in sheet.split(",")] if sheet else []
    chosen = asked or frames or list(found)
    check_one_table(source, {name: found[name].shape for name in chosen})
    return chosen


def _table_columns(value: _RValue, name: str, is_alone: bool) -> Iterator[StoredColumn]:
    """The columns of one R object. If it `is_alone`, and so is the whole table, its row names come too."""
    is_frame = "data.frame" in value.classes
    row_names = value.names_along(0) or value.attributes.get("row.names" if is_frame else "names")
    if is_alone and row_names and row_names.kind is RObjectType.STR:
        yield StoredColumn("", np.array(row_names.texts(), dtype=object))
        name = name or "value"
    elif is_alone and row_names and row_names.kind in _VECTORS:
        # R stores the default row names, 1 to n, as just NA and the number of rows.
        numbers = row_names.numbers()
        if not (np.isnan(numbers).any() or (numbers[0] in (0, 1) and np.all(np.diff(numbers) == 1))):
            yield StoredColumn(ROW_NAMES, numbers)
    yield from _columns(value, "" if is_frame or (is_alone and value.shape[1] > 1) else name)


def _columns(value: _RValue, name: str) -> Iterator[StoredColumn]:
    """A matrix within a data frame, such as a `Surv`, gives the columns `name_time` and `name_status`."""
    if "data.frame" in value.classes:
        for own, member in value.members():
            yield from _columns(member, "_".join(filter(None, [name, own])))
    elif value.kind not in _VECTORS:
        yield StoredColumn(name, None)
    elif value.shape[1] == 1:
        yield _vector(value, name)
    else:
        titles = names.texts() if (names := value.names_along(1)) else []
        for j, cells in enumerate(_vector(value, name).values.reshape(value.shape[1], -1)):
            own = titles[j] if titles else str(j + 1) * bool(name)
            yield StoredColumn("_".join(filter(None, [name, own])), cells)


def _vector(value: _RValue, name: str) -> StoredColumn:
    classes = value.classes
    if value.kind is RObjectType.LGL:
        return StoredColumn(name, value.node.value)
    if "integer64" in classes:
        return StoredColumn(name, np.ma.masked_equal(value.node.value.view(np.int64), -(2**63)))
    if "factor" in classes:
        levels = np.array([None, *value.words("levels")], dtype=object)
        return StoredColumn(name, levels[np.nan_to_num(value.numbers()).astype(int)])
    column = _with_labels(StoredColumn(name, value.cells()), value.attributes)
    if value.kind is RObjectType.STR:
        return column
    if "POSIXct" in classes:
        return column._replace(values=_clock_times(column.values, (value.words("tzone") or [""])[0]))
    if "difftime" in classes:
        return column.as_time(_SECONDS[(value.words("units") or ["secs"])[0]])
    return column.as_time(_SECONDS["days"], "1970-01-01") if "Date" in classes else column


def _clock_times(seconds: np.ndarray, zone: str) -> np.ndarray | None:
    """As R prints them: in the column's time zone, or else in this machine's. None if they cannot be."""
    try:
        place = ZoneInfo(zone) if zone else None
        return np.array([datetime.fromtimestamp(x, place) if np.isfinite(x) else None for x in seconds])
    except (KeyError, ValueError, OverflowError, OSError):
        return None


def _with_labels(column: StoredColumn, attributes: dict[str, _RValue]) -> StoredColumn:
    """The attributes are those of the haven package, which imports Stata and SPSS files."""
    if (coded := attributes.get("labels")) and coded.kind in _VECTORS:
        column = column._replace(labels=dict(zip(coded.cells(), coded.words("names"), strict=False)))
    declared = [(code, code) for code in attributes["na_values"].cells()] if "na_values" in attributes else []
    if "na_range" in attributes:
        declared.append(tuple(attributes["na_range"].cells()))
    return column.without(declared)
