"""Parquet files."""

from collections.abc import Iterator, Sequence
from typing import IO, Any

import numpy as np

from mlhet.core.data.reading import Reading
from mlhet.core.errors import InputError, require_extra
from mlhet.files.formats import limits
from mlhet.files.formats.arrays import put_column
from mlhet.files.formats.sheet import HEAD_ROWS, Block, Sheet, Words, damage_reported

_DAMAGED = "a parquet file; it is damaged or cut short"
_BATCH_ROWS = 1 << 18


def open_sheet(stream: IO[bytes], source: str, reading: Reading) -> Sheet:
    arrow = require_extra("pyarrow", "parquet", "Reading a parquet file")
    parquet = require_extra("pyarrow.parquet", "parquet", "Reading a parquet file")
    with damage_reported(source, _DAMAGED):
        file = parquet.ParquetFile(stream)
        names = [field.name for field in file.schema_arrow if not arrow.types.is_nested(field.type)]
        size = sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups))
    limits.check_shape(source, file.metadata.num_rows, 1)
    limits.check(source, size, limits.MAX_BYTES, "unpacked bytes")
    if not names or len(set(names)) < len(names):
        raise InputError(f"{source} needs columns of single values, each with a name of its own.")

    def blocks(wanted: Sequence[int], batch_rows: int = _BATCH_ROWS) -> Iterator[Block]:
        first, chosen = 1, [names[position] for position in wanted]
        with damage_reported(source, _DAMAGED):
            for batch in file.iter_batches(batch_rows, columns=chosen, use_threads=False):
                block = Block(range(first, first + len(batch)), np.empty((len(chosen), len(batch))))
                for place, name in enumerate(chosen):
                    _put(arrow, block, place, batch.column(name))
                first += len(batch)
                yield block

    def head() -> Block:
        return next(blocks(range(len(names)), HEAD_ROWS), Block((), np.empty((len(names), 0))))

    return Sheet(source, names, head, blocks, expected_rows=file.metadata.num_rows)


def _put(arrow: Any, block: Block, place: int, column: Any) -> None:
    types = arrow.types
    if types.is_decimal(column.type) or types.is_boolean(column.type):
        column = column.cast(arrow.string() if types.is_decimal(column.type) else arrow.int8()).cast(
            arrow.float64()
        )
    if types.is_floating(column.type) or types.is_integer(column.type):
        values = column.to_numpy(zero_copy_only=False)
        if types.is_floating(column.type) or not np.any(abs(values) >= 1e15):
            put_column(block, place, values)
            return
    coded = column.cast(arrow.string()).fill_null("").dictionary_encode()
    block.texts[place] = Words(
        coded.indices.to_numpy(), [word.strip() for word in coded.dictionary.to_pylist()]
    )
