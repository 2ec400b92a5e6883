"""What a Python user holds, as a `Table`: frames, dicts, Series, lists and arrays, masked or not.

Other libraries' objects are recognised by their attributes, so that none has to be imported.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlhet.core.data import arrow, cells
from mlhet.core.data.arrow import Text
from mlhet.core.data.column import Column
from mlhet.core.data.declared import declared_missing, with_declared_missing
from mlhet.core.data.origin import Origin
from mlhet.core.data.reading import Na
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError, listing
from mlhet.core.result import Account

_EXACT_IN_FLOAT = 2**53


def as_table(data: Any, na: Na = (), *, prefix: str = "X", alone: str = "X1", index: Any = None) -> Table:
    """An array's columns are named X1, X2 and so on, by `prefix`; one column without a name is `alone`.

    Series are aligned to `index`, or else to the first of them.
    """
    if isinstance(data, Table):
        return with_declared_missing(data, na)
    data = data.collect() if type(data).__name__ == "LazyFrame" else data
    pairs = _named_values(data, prefix, alone)
    if repeated := [name for name, count in Counter(name for name, _ in pairs).items() if count > 1]:
        raise InputError(f"Columns share a name: {listing(repeated)}.")
    index = first_index(values for _, values in pairs) if index is None else index
    columns, unusable = {}, {}
    for name, values in pairs:
        try:
            columns[name] = _aligned(values, name, index)
        except InputError as error:
            if isinstance(data, Mapping) or len(pairs) == 1:
                raise
            unusable[name] = error.message
    if not columns:
        raise InputError(next(iter(unusable.values()), "The table has no columns."))
    first, *others = columns.values()
    for column in others:
        _check_length(column, len(first), f"'{first.name}'", None)
    table = Table("", columns, first.origin, _has_names(data), unusable=unusable, index=index)
    return with_declared_missing(table, na)


def column_for(table: Table, given: Any, option: str, name: str | None = None) -> Column:
    """The column in a role. `given` is its name, or a value for each of the table's rows."""
    if isinstance(given, str):
        return table[table.find(given, option)]
    name = name_or(given, name or option[2:].replace("-", " "))
    column = _aligned(given, name, table.index)
    _check_length(column, table.n_rows, table.title if table.names[1:] else f"'{table.names[0]}'", option)
    return declared_missing(replace(column, origin=table.origin), table.na)


def first_index(columns: Iterable[Any]) -> Any:
    return next((values.index for values in columns if hasattr(values, "iloc")), None)


def name_or(values: Any, default: str) -> str:
    """The name of a Series."""
    name = getattr(values, "name", None)
    return default if name is None or name == "" else str(name)


def as_column(values: Any, name: str, labels: Mapping[float, str] | None = None, remark: str = "") -> Column:
    """`labels` name the numbers. `remark` goes above any result that uses the column."""
    found = _cells(values, name)
    if isinstance(found, np.ndarray) and found.dtype.kind == "m":
        found, remark = found / np.timedelta64(1, "D"), remark or f"{name} in days"
    account = Account(understood=(remark,) if remark else ())
    return Column(name, found, Origin(("",), range(len(found))), labels=labels or {}, account=account)


def _has_names(data: Any) -> bool:
    is_record = bool(getattr(getattr(data, "dtype", None), "names", None))
    return isinstance(data, Mapping) or hasattr(data, "columns") or is_record or bool(name_or(data, ""))


def _named_values(data: Any, prefix: str, alone: str) -> list[tuple[str, Any]]:
    if isinstance(data, Mapping) or (hasattr(data, "iloc") and hasattr(data, "columns")):
        return [(str(name), values) for name, values in data.items()]
    if hasattr(data, "columns"):
        return [(name, data[name]) for name in getattr(data, "column_names", None) or data.columns]
    if names := getattr(getattr(data, "dtype", None), "names", None):
        return [(name, data[name]) for name in names]
    if isinstance(data, list | tuple) and data and isinstance(data[0], Mapping):
        return [(str(name), [row.get(name) for row in data]) for name in {k: 0 for row in data for k in row}]
    if len(getattr(data, "shape", ())) == 1:
        return [(name_or(data, alone), data)]
    matrix = _array(data, "The table")
    if matrix.ndim not in (1, 2):
        found = f"{matrix.ndim} dimensions" if matrix.ndim else "a single value"
        raise InputError(f"Expected a table of rows and columns, not {found}.")
    columns = np.atleast_2d(matrix.T)
    return [(f"{prefix}{j}" if len(columns) > 1 else alone, values) for j, values in enumerate(columns, 1)]


def _aligned(values: Any, name: str, index: Any) -> Column:
    """A Series whose index holds the same labels in another order is put in the order of `index`."""
    own = values.index if hasattr(values, "iloc") else None
    if own is None or index is None or len(own) != len(index) or own.equals(index):
        return as_column(values, name)
    if not (own.isin(index).all() and index.isin(own).all()):
        return as_column(values, name)
    if not (own.is_unique and index.is_unique):
        raise InputError(
            f"The index of '{name}' is in another order than the rest, and has repeats, so the rows "
            "cannot be matched. Put them in one order, or pass arrays."
        )
    return as_column(values.reindex(index), name, remark=f"{name} matched to the other rows by its index")


def _check_length(column: Column, n_rows: int, other: str, option: str | None) -> None:
    if len(column) != n_rows:
        raise InputError(
            f"There are {n_rows:,} rows in {other} but {len(column):,} in '{column.name}'.", option
        )


def _array(values: Any, what: str) -> np.ndarray:
    if hasattr(values, "toarray"):
        values = values.toarray()
    try:
        array = values if isinstance(values, np.ma.MaskedArray) else np.asarray(values)
    except ValueError:
        raise InputError(f"{what} has rows that differ in length.") from None
    # NumPy would turn the numbers in a list of words into words.
    is_mixed = array.dtype.kind == "U" and not isinstance(values, np.ndarray)
    return np.asarray(values, dtype=object) if is_mixed else array


def _cells(values: Any, name: str) -> np.ndarray | Text:
    if hasattr(values, "to_arrow") and not hasattr(values, "columns"):
        values = values.to_arrow()
    elif hasattr(values, "isna") and values.ndim == 1 and not isinstance(values.dtype, np.dtype):
        try:
            values = pa.array(values, from_pandas=True)
        except (pa.ArrowException, TypeError):  # sparse, or categories of several types
            values = np.asarray(values, dtype=object)
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return _from_arrow(pa.chunked_array([values]) if isinstance(values, pa.Array) else values, name)
    array = _array(values, f"'{name}'")
    array = array[:, 0] if array.shape[1:] == (1,) else array
    if array.ndim != 1:
        found = f"an array of shape {array.shape}" if array.ndim else "a single value"
        raise InputError(f"'{name}' must be one column with a value for each row, not {found}.")
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    if array.dtype.kind in "biuf" and not np.ma.is_masked(array):
        return np.asarray(array)
    if array.dtype.kind == "f":
        return np.ma.filled(array, np.nan)
    if array.dtype.kind in "mM":
        array = array.astype(f"{array.dtype.kind}8[us]")  # the finest unit that Python's own types hold
    return _from_objects(array.tolist(), name)


def _from_arrow(values: pa.ChunkedArray, name: str) -> np.ndarray | Text:
    kind, types = values.type, pa.types
    if types.is_dictionary(kind):
        return _from_arrow(values.cast(kind.value_type), name)
    if types.is_floating(kind) or types.is_integer(kind) or types.is_boolean(kind):
        if not values.null_count:
            return arrow.to_numpy(values)
        if types.is_floating(kind):
            return values.to_numpy()
    if types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        text = pc.utf8_trim_whitespace(values.cast(pa.string()))
        return arrow.replaced(text, arrow.to_numpy(text.is_null()), "")
    return _from_objects(values.to_pylist(), name)


def _from_objects(objects: list[Any], name: str) -> np.ndarray | Text:
    objects = [None if type(x).__name__ in ("NAType", "NaTType", "MaskedConstant") else x for x in objects]
    kinds = set(map(type, objects)) - {type(None)}
    are_numbers = bool not in kinds and all(issubclass(kind, Real | Decimal) for kind in kinds)
    # Whole numbers too long for a float are ids, and stay apart as text.
    if are_numbers and not any(isinstance(x, int) and abs(x) > _EXACT_IN_FLOAT for x in objects):
        return np.array(objects, dtype=float)
    if all(issubclass(kind, timedelta) for kind in kinds) and kinds:
        return np.array(objects, dtype="m8[us]")
    if any(issubclass(kind, complex | list | tuple | dict | set | np.ndarray) for kind in kinds):
        raise InputError(f"'{name}' must hold one real number or word in each row.")
    return arrow.text_of(map(_spelt, objects))


def _spelt(value: object) -> str:
    if isinstance(value, float | np.floating):
        return cells.spell(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, date):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value)
