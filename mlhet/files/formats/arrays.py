"""Tables from arrays, as the binary formats hold them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from mlhet.core.data.cells import any_number, is_number
from mlhet.core.data.column import Column
from mlhet.core.data.frames import as_column, with_one_mark
from mlhet.core.data.names import name_of
from mlhet.core.data.reading import Reading
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError, listing
from mlhet.files.formats import limits
from mlhet.files.formats.grid import table_of_rows
from mlhet.files.formats.part import choose
from mlhet.files.formats.stored import StoredColumn


def table_of_columns(
    source: str,
    stored: Iterable[StoredColumn],
    notes: Iterable[str] = (),
    unusable: Mapping[str, str] | None = None,
    rows: np.ndarray | None = None,
) -> Table:
    """A column that holds neither numbers nor text is an error only for whoever asks for it."""
    columns, unusable = [], dict(unusable or {})
    for position, each in enumerate(stored, 1):
        try:
            columns.append(_column(each))
        except (ValueError, TypeError, OverflowError, NotImplementedError):
            name = each.name or f"column {position}"
            unusable[name] = f'"{listing([name])}" does not hold one real number or word in each row.'
            continue
        limits.check_shape(source, len(columns[-1]), len(columns))
    if unusable and not columns:
        raise InputError(f"{source}: {next(iter(unusable.values()))}")
    if len(set(map(len, columns))) > 1:
        raise InputError(f"{source} is damaged: its columns differ in length.")
    if unusable:
        notes = [*notes, f"{source}: these columns cannot be read, and are left out: {listing(unusable)}."]
    return Table.of(source, with_one_mark(columns), notes=notes, unusable=unusable, rows=rows)


def _column(stored: StoredColumn) -> Column:
    name, values, labels = stored.name, stored.values, _distinct(stored.labels or {})
    if isinstance(values, np.ndarray) and values.dtype.kind == "V":
        raise TypeError
    # If the labels are themselves numbers, as where the codes 0 to 4 are labelled 6 to 10, use the labels:
    # they are the numbers that the user knows.
    hidden = [code for code, label in labels.items() if is_number(label) and any_number(label) != code]
    if labels and (values.dtype == object or np.isin(values, hidden).any()):
        values, labels = np.array([labels.get(cell, cell) for cell in values], dtype=object), {}
    return as_column(values, name, labels, stored.remark)


def _distinct(labels: Mapping[Any, str]) -> dict[Any, str]:
    """Value labels made unique. If 1 and 2 are both "Other", they become "Other (1)" and "Other (2)"."""
    labels = {code: label.strip() for code, label in labels.items() if label.strip()}
    uses = Counter(labels.values())
    return {code: text if uses[text] == 1 else f"{text} ({name_of(code)})" for code, text in labels.items()}


def table_of_array(source: str, array: np.ndarray, reading: Reading, name: str = "") -> Table:
    """`name` serves if there is one column."""
    if array.dtype.names:
        return table_of_columns(source, (StoredColumn(key, array.ravel()[key]) for key in array.dtype.names))
    matrix = _as_matrix(source, array)
    if matrix.dtype.kind == "U" and matrix.shape[1] > 1:
        rows = [(i, [cell.strip() for cell in row]) for i, row in enumerate(matrix.tolist(), 1)]
        return table_of_rows(source, rows, reading)
    return table_of_columns(source, (StoredColumn(name * (matrix.shape[1] == 1), each) for each in matrix.T))


def table_of_variables(
    source: str,
    variables: Mapping[str, np.ndarray],
    reading: Reading,
    unusable: Mapping[str, str] | None = None,
) -> Table:
    """A file's variables, side by side. They must be equally long, and at most one may be a matrix."""
    if reading.sheet is not None:
        names = [
            choose(source, "variable", name, [*variables, *(unusable or ())])
            for name in reading.sheet.split(",")
        ]
        for name in names:
            if unusable and name in unusable:
                raise InputError(f"{source}: {unusable[name]}", "--sheet")
        variables, unusable = {name: variables[name] for name in names}, None
    if len(variables) == 1 and not unusable:
        ((name, array),) = variables.items()
        return table_of_array(source, array, reading, name)

    flat = {name: array for name, array in variables.items() if array.squeeze().ndim < 3}
    matrices = {name: _as_matrix(source, array) for name, array in flat.items()}
    check_one_table(source, {name: matrices.get(name, array).shape for name, array in variables.items()})
    columns = (
        StoredColumn(name + (f"_{j + 1}" if matrix.shape[1] > 1 else ""), values)
        for name, matrix in zip(short_names(matrices), matrices.values(), strict=True)
        for j, values in enumerate(matrix.T)
    )
    return table_of_columns(source, columns, unusable=unusable)


def check_one_table(source: str, shapes: Mapping[str, tuple[int, ...]]) -> None:
    wide = [shape for shape in shapes.values() if shape[1] > 1]
    if (
        len({shape[0] for shape in shapes.values()}) > 1
        or len(wide) > 1
        or any(shape[2:] for shape in shapes.values())
    ):
        sizes = (f"{name} ({'x'.join(map(str, shape))})" for name, shape in shapes.items())
        raise InputError(
            f"The variables of {source} do not make one table. Name one with --sheet, or several of "
            f"one length as --sheet=A,B: {listing(sizes)}.",
            "--sheet",
        )


def short_names(names: Iterable[str]) -> list[str]:
    """A struct's field goes without the struct's name, unless another variable has that name too."""
    short = {name: name.rpartition(".")[2] for name in names}
    uses = Counter(short.values())
    return [own if uses[own] == 1 else name for name, own in short.items()]


def _as_matrix(source: str, array: np.ndarray) -> np.ndarray:
    """Rows by columns. A vector is a column, whichever way it lies."""
    array = array.squeeze()
    if array.ndim > 2:
        raise InputError(f"{source} holds an array of shape {array.shape}; a vector or a matrix is needed.")
    matrix = array if array.ndim == 2 else array.reshape(array.size, 1)
    limits.check_shape(source, *matrix.shape)
    return matrix
