"""Tables from arrays, as the binary formats hold them."""

from collections.abc import Sequence

import numpy as np

from mlhet.core.data.frames import as_column
from mlhet.core.data.reading import Reading
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError, listing
from mlhet.files.formats import limits
from mlhet.files.formats.grid import table_of_rows
from mlhet.files.formats.part import Part


def as_matrix(source: str, array: np.ndarray) -> np.ndarray:
    """Rows by columns. A vector is a column, whichever way it lies."""
    array = array.squeeze()
    if array.ndim > 2:
        raise InputError(f"{source} holds an array of shape {array.shape}; a vector or a matrix is needed.")
    matrix = array if array.ndim == 2 else array.reshape(array.size, 1)
    limits.check_shape(source, *matrix.shape)
    return matrix


def table_of_array(source: str, array: np.ndarray, reading: Reading, name: str = "") -> Table:
    """`name` serves if there is one column."""
    matrix = as_matrix(source, array)
    if matrix.dtype.kind == "U" and matrix.shape[1] > 1:
        rows = [(i, [cell.strip() for cell in row]) for i, row in enumerate(matrix.tolist(), 1)]
        return table_of_rows(source, rows, reading, Part())
    return table_of_columns(
        source, [name] if matrix.shape[1] == 1 else [""] * matrix.shape[1], list(matrix.T)
    )


def table_of_columns(source: str, names: list[str], columns: Sequence[np.ndarray]) -> Table:
    limits.check_shape(source, len(columns[0]) if columns else 0, len(columns))
    for position, column in enumerate(columns):
        if column.dtype.kind not in "biufUSMm" or column.ndim != 1:
            name = listing([names[position] or position + 1])
            raise InputError(f"{source}: column {name} holds neither real numbers nor text.")
    return Table.of(source, [as_column(column, name) for name, column in zip(names, columns, strict=True)])
