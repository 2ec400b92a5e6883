"""Parquet files."""

from typing import IO

import pyarrow.parquet

from mlhet.core.data.frames import as_column
from mlhet.core.data.reading import Reading
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError
from mlhet.files.formats import limits
from mlhet.files.formats.part import Part, damage_reported


def read(stream: IO[bytes], source: str, reading: Reading, part: Part) -> Table:
    with damage_reported(source, "a parquet file; it is damaged or cut short"):
        file = pyarrow.parquet.ParquetFile(stream)
        names = [field.name for field in file.schema_arrow if not pyarrow.types.is_nested(field.type)]
        if not names or len(set(names)) < len(names):
            raise InputError(f"{source} needs columns of single values, each with a name of its own.")
        names = list(filter(part.wants, names))
        size = sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups))
        limits.check_shape(source, file.metadata.num_rows, 1 if part.rows else len(names))
        limits.check(source, size, limits.MAX_BYTES, "unpacked bytes")
        if part.rows and file.metadata.num_rows > part.rows:
            found = next(file.iter_batches(part.rows, columns=names, use_threads=False))
        else:
            found = file.read(names, use_threads=False)
    return Table.of(source, [as_column(found.column(name), name) for name in names])
