"""How large a table may be. The limits are far above real use: they stop a wrong file, not a study."""

from mlhet.core.errors import InputError

MAX_ROWS = 50_000_000
MAX_COLUMNS = 500_000
MAX_CELLS = 250_000_000
MAX_BYTES = 8 * 10**9
MAX_UNPACKED_BYTES = 2 * 10**9
# Tables pack by a factor of 3 to 30. Far more is refused early, unless the whole is small anyway.
MAX_PACKING, ANY_PACKING_BYTES = 200, 250 * 10**6
MAX_LINE_BYTES = 16_000_000
MAX_WORKBOOK_BYTES = 500 * 10**6
MAX_WORKBOOK_CELLS = 20_000_000


def check(source: str, amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise InputError(f"{source} is past the limit of {limit:,} {unit}.")


def check_unpacked(source: str, unpacked: int, packed: int) -> None:
    check(source, unpacked, MAX_UNPACKED_BYTES, "unpacked bytes")
    if unpacked > ANY_PACKING_BYTES:
        check(source, unpacked // packed, MAX_PACKING, "unpacked bytes for each packed one")


def check_shape(source: str, rows: int, columns: int) -> None:
    check(source, rows, MAX_ROWS, "rows")
    check(source, columns, MAX_COLUMNS, "columns")
    check(source, rows * columns, MAX_CELLS, "cells")
