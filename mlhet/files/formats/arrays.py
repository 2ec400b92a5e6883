"""Sheets from arrays, as the binary formats hold them."""

from collections.abc import Sequence

import numpy as np

from mlhet.core.data.reading import Reading
from mlhet.core.errors import InputError, listing
from mlhet.files.formats import limits
from mlhet.files.formats.grid import sheet_of_rows
from mlhet.files.formats.sheet import HEAD_ROWS, Block, Sheet, Words


def as_matrix(source: str, array: np.ndarray) -> np.ndarray:
    """Rows by columns. A vector is a column, whichever way it lies."""
    array = array.squeeze()
    if array.ndim > 2:
        raise InputError(f"{source} holds an array of shape {array.shape}; a vector or a matrix is needed.")
    matrix = array if array.ndim == 2 else array.reshape(array.size, 1)
    limits.check_shape(source, *matrix.shape)
    return matrix


def sheet_of_array(source: str, array: np.ndarray, reading: Reading, name: str = "") -> Sheet:
    """`name` serves if there is one column."""
    matrix = as_matrix(source, array)
    if matrix.dtype.kind == "U" and matrix.shape[1] > 1:
        rows = [(i, [cell.strip() for cell in row]) for i, row in enumerate(matrix.tolist(), 1)]
        return sheet_of_rows(source, [row for row in rows if any(row[1])], reading)
    return sheet_of_columns(
        source, [name] if matrix.shape[1] == 1 else [""] * matrix.shape[1], list(matrix.T)
    )


def sheet_of_columns(source: str, names: list[str], columns: Sequence[np.ndarray]) -> Sheet:
    n_rows = len(columns[0]) if columns else 0
    limits.check_shape(source, n_rows, len(columns))
    for position, column in enumerate(columns):
        if column.dtype.kind not in "biufUSM" or column.ndim != 1:
            name = listing([names[position] or position + 1])
            raise InputError(f"{source}: column {name} holds neither real numbers nor text.")

    def block(wanted: Sequence[int], rows: int) -> Block:
        result = Block(range(1, rows + 1), np.empty((len(wanted), rows)))
        for place, position in enumerate(wanted):
            put_column(result, place, columns[position][:rows])
        return result

    return Sheet(
        source,
        names,
        head=lambda: block(range(len(names)), min(n_rows, HEAD_ROWS)),
        blocks=lambda wanted: iter([block(wanted, n_rows)]),
    )


def put_column(block: Block, place: int, column: np.ndarray) -> None:
    kind = column.dtype.kind
    # Whole numbers too long for a float are ids, and stay apart as text.
    if kind in "bf" or (kind in "iu" and np.all(abs(column.astype(float)) < 1e15)):
        with np.errstate(all="ignore"):
            block.numbers[place] = column
    else:
        text = np.strings.decode(column, "utf-8", "replace") if kind == "S" else column.astype(str)
        block.texts[place] = Words.of(map(str.strip, text.tolist()))
