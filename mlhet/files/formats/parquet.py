"""Parquet files, and the folders of them that Spark, Dask, Arrow and pandas write."""

from collections.abc import Mapping
from pathlib import Path
from typing import IO
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
from pyarrow.fs import FileSelector, LocalFileSystem
from pyarrow.parquet import ParquetFile

from mlhet.core.data import arrow
from mlhet.core.data.names import natural_order
from mlhet.core.data.reading import Reading
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError, listing
from mlhet.files.formats import limits
from mlhet.files.formats.arrays import table_of_columns
from mlhet.files.formats.part import Part, damage_reported
from mlhet.files.formats.stored import StoredColumn

_DAMAGED = "a parquet file; it is damaged or cut short"
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def read(stream: IO[bytes], source: str, reading: Reading, part: Part) -> Table:
    with damage_reported(source, _DAMAGED):
        file = ParquetFile(stream)
        _check_size(source, [file], part)
        return _table(source, _contents(file, part, {}))


def read_folder(folder: Path, source: str, part: Part) -> Table:
    """The files' rows, one after another. A subfolder named `site=north` gives its rows that column."""
    paths = _parts_of(folder, source)
    files = {}
    for path in paths:
        with damage_reported(str(path), _DAMAGED), ParquetFile(path) as file:
            files[path] = file  # closed, since there may be thousands; it keeps what it knows of itself
    names = [{*file.schema_arrow.names, *_partition(path, folder)} for path, file in files.items()]
    for path, own in zip(paths, names, strict=True):
        if odd := sorted(own ^ names[0]):
            raise InputError(
                f"The files in {source} are not parts of one table: of {paths[0].name} and {path.name}, only "
                f"one has {listing(odd, 4)}. Name one file."
            )
    _check_size(source, list(files.values()), part)
    pieces: list[pa.Table] = []
    for path in paths:
        with damage_reported(str(path), _DAMAGED), ParquetFile(path) as file:
            pieces.append(_contents(file, part, _partition(path, folder)))
        if part.rows and sum(map(len, pieces)) >= part.rows:
            break
    with damage_reported(source, "one table; a column has another type in some of its files"):
        return _table(source, pa.concat_tables(pieces, promote_options="permissive"))


def _parts_of(folder: Path, source: str) -> list[Path]:
    if (folder / "_delta_log").is_dir() or any(folder.glob("metadata/*.metadata.json")):
        raise InputError(
            f"{source} is a Delta or Iceberg table, whose files may hold deleted rows. Export it as Parquet."
        )
    paths: dict[Path, Path] = {}
    for found in LocalFileSystem().get_file_info(FileSelector(str(folder), recursive=True)):
        path = Path(found.path)
        # As in Arrow and Spark, a name that starts with _ or . is no part of the table.
        is_hidden = any(name[0] in "_." and "=" not in name for name in path.relative_to(folder).parts)
        if found.is_file and not is_hidden and _is_parquet(path):
            paths.setdefault(path.resolve(), path)  # a link to another part adds no rows
    if not paths:
        raise InputError(f"{source} is a folder, and holds no Parquet file. Name a file.")
    return sorted(paths.values(), key=lambda path: natural_order(str(path)))


def _is_parquet(path: Path) -> bool:
    """By its ending, so that a damaged file is not skipped; or by its first bytes, as Hive uses no ending."""
    with path.open("rb") as file:
        return path.suffix in (".parquet", ".parq", ".pq") or file.read(4) == b"PAR1"


def _partition(path: Path, folder: Path) -> dict[str, str]:
    pairs = (name.split("=", 1) for name in path.relative_to(folder).parts[:-1] if "=" in name)
    return {unquote(name): "" if value == _NO_VALUE else unquote(value) for name, value in pairs}


def _check_size(source: str, files: list[ParquetFile], part: Part) -> None:
    about = [file.metadata for file in files]
    width = 1 if part.rows else sum(map(part.wants, files[0].schema_arrow.names))
    limits.check_shape(source, sum(each.num_rows for each in about), width)
    size = sum(each.row_group(i).total_byte_size for each in about for i in range(each.num_row_groups))
    limits.check(source, size, limits.MAX_BYTES, "unpacked bytes")


def _contents(file: ParquetFile, part: Part, constants: Mapping[str, str]) -> pa.Table:
    schema = file.schema_arrow
    wanted = None if part.names is None else list(filter(part.wants, schema.names))
    if part.rows and file.metadata.num_rows > part.rows:
        found = pa.Table.from_batches([next(file.iter_batches(part.rows, columns=wanted, use_threads=False))])
    else:
        found = file.read(wanted, use_threads=False)
    # Of an index that counts in even steps, pandas stores only the name, the start and the step.
    for index in (schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and index["name"] is not None and str(index["name"]) not in schema.names:
            counted = range(index["start"], index["stop"], index["step"])
            if len(counted) == file.metadata.num_rows:
                values = counted.start + counted.step * np.arange(len(found))
                found = found.add_column(0, str(index["name"]), arrow.from_numpy(values))
    for name, value in constants.items():
        if name not in schema.names:
            found = found.append_column(name, pa.repeat(arrow.text_of([value])[0], len(found)))
    return found


def _table(source: str, found: pa.Table) -> Table:
    return table_of_columns(source, map(StoredColumn, found.column_names, found.columns))
