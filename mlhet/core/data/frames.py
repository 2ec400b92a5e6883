"""What a Python user holds, as a `Table`: frames, dicts, Series, lists and arrays, masked or not.

Other libraries' objects are recognised by their attributes, so that none has to be imported.
"""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from functools import lru_cache
from itertools import compress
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
from mlhet.core.data.parsing import DecimalMark
from mlhet.core.data.reading import Na
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError, listing
from mlhet.core.result import Account

_EXACT_IN_FLOAT = 2**53


def as_table(data: Any, na: Na = ()) -> Table:
    """An array's columns are named X1, X2 and so on. Series are aligned to the first of them."""
    if isinstance(data, Table):
        return with_declared_missing(data, na)
    is_pandas = hasattr(data, "iloc") and data.ndim == 2
    named, columns, unusable = named_values(_in_blocks(data) if is_pandas else data), {}, {}
    index = next((values.index for values in (data, *named.values()) if hasattr(values, "iloc")), None)
    for name, values in named.items():
        try:
            columns[name] = _aligned(values, name, index)
        except InputError as error:
            if isinstance(data, Mapping):
                raise
            unusable[name] = error.message  # a frame may hold much that is never used
    if not columns:
        raise InputError(next(iter(unusable.values()), "The table has no columns."))
    first, *others = columns.values()
    for column in others:
        _check_length(column, len(first), f"'{first.name}'", None)
    has_header = any(name != f"X{j}" for j, name in enumerate(named, 1))
    columns = dict(zip(columns, with_one_mark(list(columns.values())), strict=True))
    table = Table("", columns, first.origin, has_header, unusable=unusable, index=index)
    return with_declared_missing(table, na)


def _in_blocks(frame: Any) -> Any:
    """Taking floats out of a pandas frame one Series at a time would be most of a wide table's analysis."""
    if frame.columns.has_duplicates:
        return frame
    found: dict[Any, np.ndarray] = {}
    for dtype in np.dtype("f4"), np.dtype("f8"):
        block = frame.loc[:, (frame.dtypes == dtype).to_numpy()]
        found.update(zip(block.columns, np.asfortranarray(block.to_numpy()).T, strict=True))
    return {name: found[name] if name in found else frame[name] for name in frame.columns}


def with_one_mark(columns: list[Column]) -> list[Column]:
    """Fix the decimal mark as a point if some column stores fractions: the text 2,4 is then a
    list, not 2.4.
    """
    if all(stored := [isinstance(column.cells, np.ndarray) for column in columns]):
        return columns
    starts = (column.cells[:1000] for column in compress(columns, stored))
    if not any(values.dtype.kind == "f" and np.any(values > np.trunc(values)) for values in starts):
        return columns
    return [replace(column, decimal=DecimalMark(".", is_given=True)) for column in columns]


def column_for(table: Table, given: Any, option: str, name: str | None = None, *, usual: str = "") -> Column:
    """The column in a role. `given` is its name or a value for each row; else it has a `usual` name."""
    if given is None and usual:
        return table[table.guess(usual, option)]
    if isinstance(given, str):
        return table[table.find(given, option)]
    name = name_or(given, name or option[2:].replace("-", " "))
    column = _aligned(given, name, table.index)
    _check_length(column, table.n_rows, table.title if table.names[1:] else f"'{table.names[0]}'", option)
    return declared_missing(replace(column, origin=table.origin), table.na)


def name_or(values: Any, default: str) -> str:
    """The name of a Series."""
    name = getattr(values, "name", None)
    return default if name is None or name == "" else str(name)


def as_column(values: Any, name: str, labels: Mapping[float, str] | None = None, remark: str = "") -> Column:
    """`labels` name the numbers. `remark` goes above any result that uses the column."""
    found = _cells(values, name)
    if isinstance(found, np.ndarray) and found.dtype.kind == "m":
        found, remark = found / np.timedelta64(1, "D"), "; ".join(filter(None, [f"{name} in days", remark]))
    elif isinstance(found, np.ndarray) and _has_long_integers(found):
        found = arrow.as_text(found, ".")
    column = Column(name, found, _positions(len(found)), labels=labels or {})
    return replace(column, account=Account(understood=(remark,))) if remark else column


@lru_cache(1)
def _positions(n_rows: int) -> Origin:
    """One for all the columns of a table, of which there may be 50,000."""
    return Origin(("",), range(n_rows))


def named_values(data: Any, *, prefix: str = "X", alone: str = "X1") -> dict[str, Any]:
    """An array's columns are numbered after `prefix`; one column without a name is `alone`."""
    data = data.collect() if type(data).__name__ == "LazyFrame" else data
    if isinstance(data, list | tuple) and data and isinstance(data[0], Mapping):
        data = {name: [row.get(name) for row in data] for name in {k: 0 for row in data for k in row}}
    if isinstance(data, pa.Table | pa.RecordBatch):
        data = {name: data[name] for name in data.column_names}
    fields = getattr(getattr(data, "dtype", None), "names", None)  # of a record array
    if (names := data if isinstance(data, Mapping) else getattr(data, "columns", fields)) is not None:
        if repeated := [name for name, count in Counter(map(str, names)).items() if count > 1]:
            raise InputError(f"Columns share a name: {listing(repeated)}.")
        return {str(name): data[name] for name in names}
    if len(getattr(data, "shape", ())) == 1:
        return {name_or(data, alone): data}
    matrix = _array(data, "The table")
    if matrix.ndim not in (1, 2):
        found = f"{matrix.ndim} dimensions" if matrix.ndim else "a single value"
        raise InputError(f"Expected a table of rows and columns, not {found}.")
    columns = np.atleast_2d(matrix.T)
    return {f"{prefix}{j}" if len(columns) > 1 else alone: values for j, values in enumerate(columns, 1)}


def _has_long_integers(values: np.ndarray) -> bool:
    """Such ids would merge as floats, so they are kept as text."""
    return values.dtype in (np.int64, np.uint64) and (
        max(int(values.max(initial=0)), -int(values.min(initial=0))) > _EXACT_IN_FLOAT
    )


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
    if type(values) is np.ndarray and values.ndim == 1 and values.dtype in (np.float32, np.float64):
        return values
    if hasattr(values, "to_arrow") and not hasattr(values, "columns"):
        values = values.to_arrow()
    elif hasattr(values, "isna") and values.ndim == 1 and not isinstance(values.dtype, np.dtype):
        with suppress(pa.ArrowException, TypeError):  # sparse, or categories of several types
            values = pa.array(values, from_pandas=True)
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return _from_arrow(pa.chunked_array([values]) if isinstance(values, pa.Array) else values, name)
    array = _array(values, f"'{name}'")
    array = array[:, 0] if array.shape[1:] == (1,) else array
    if array.ndim != 1:
        found = f"an array of shape {array.shape}" if array.ndim else "a single value"
        raise InputError(f"'{name}' must be one column with a value for each row, not {found}.")
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    if array.dtype.kind == "f":
        array = np.ma.filled(array, np.nan)
        return array.astype(str).astype(float) if array.dtype == np.float16 else np.asarray(array)
    if array.dtype.kind in "biu" and not np.ma.is_masked(array):
        return np.asarray(array)
    if array.dtype.kind == "M" and not np.ma.is_masked(array):  # NumPy's dates go on past the year 9999
        text = arrow.text_of(np.datetime_as_string(array).tolist())
        text = pc.replace_substring_regex(text, r"^NaT$|(T00:00(:00)?)?\.0+$|T00:00(:00)?$", "")
        return pc.replace_substring(text, "T", " ")
    if array.dtype.kind in "mM":
        array = array.astype(f"{array.dtype.kind}8[us]")  # the finest unit that Python's own types hold
    return _from_objects(array.tolist(), name)


def _from_arrow(values: pa.ChunkedArray, name: str) -> np.ndarray | Text:
    kind, types = values.type, pa.types
    if types.is_dictionary(kind):
        return _from_arrow(values.cast(kind.value_type), name)
    if types.is_floating(kind):
        return _cells(values.to_numpy() if values.null_count else arrow.to_numpy(values), name)
    if (types.is_integer(kind) or types.is_boolean(kind)) and not values.null_count:
        return arrow.to_numpy(values)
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
        return re.sub(r"( 00:00:00)?([+-]\d\d:\d\d)?$", "", str(value))  # as the clock showed it there
    return "" if value is None else str(value)
