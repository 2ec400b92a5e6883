"""Arrays and data frames as a numeric matrix whose columns have names.

A *variable* is one of the user's columns. A numeric variable is one column of the matrix, and a
categorical one is a block of indicators. A missing value is NaN in every column of its block.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from mlhet.core.errors import InputError, listing

MAX_LEVELS = 100
MAX_INDICATORS = 100_000_000

_GENOTYPE = re.compile(r"(([a-z])\W?\2)+", re.IGNORECASE)


@dataclass(frozen=True)
class Variable:
    """How one of the user's columns is encoded: all that must be stored to encode new rows."""

    name: str
    levels: tuple[str, ...] | None = None
    """The categories, commonest first, or None for a number. The first has no indicator."""
    span: tuple[float, float] | None = field(default=None, compare=False)
    """A number's lowest and highest value. They tell a new row's missing code from a real value."""
    codes: tuple[float, ...] = field(default=(), compare=False)
    """The numbers, such as −999, that stood for a missing value."""

    @property
    def column_names(self) -> tuple[str, ...]:
        if self.levels is None or len(self.levels) < 2:
            return (self.name,)
        return tuple(f"{self.name}={level}" for level in self.levels[1:])


@dataclass(frozen=True, eq=False)
class Design:
    values: np.ndarray
    """Rows by columns, float64. It may be the caller's own array: do not write to it."""
    variables: tuple[Variable, ...]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables)

    @cached_property
    def column_names(self) -> tuple[str, ...]:
        return tuple(name for variable in self.variables for name in variable.column_names)

    @cached_property
    def starts(self) -> np.ndarray:
        """Variable j has the columns from `starts[j]` up to `starts[j + 1]`."""
        return np.cumsum([0, *(len(variable.column_names) for variable in self.variables)])

    def columns(self, variables: Iterable[int]) -> np.ndarray:
        """The positions in `values` of these variables' columns."""
        return np.array([c for j in variables for c in range(self.starts[j], self.starts[j + 1])], np.intp)

    def missing(self) -> np.ndarray:
        """Rows by variables: true where the value is missing."""
        return np.isnan(self.values)[:, self.starts[:-1]]

    def rows(self, index: np.ndarray) -> "Design":
        return Design(self.values[index], self.variables)

    def select(self, variables: Sequence[int]) -> "Design":
        return Design(self.values[:, self.columns(variables)], tuple(self.variables[j] for j in variables))


def encode(
    data: Any,
    *,
    categorical: Collection[str] = (),
    columns: Sequence[int] | None = None,
    rows: np.ndarray | None = None,
    option: str | None = None,
) -> Design:
    """Encode a data frame or an array, whose columns are named X1, X2 and so on.

    Text is categorical, and so are the columns named in `categorical`. `columns` and `rows` pick a part
    of the data by position. Errors cite `option`.
    """
    data, names = _named(data, option)
    if columns is not None:
        data, names = getattr(data, "iloc", data)[:, list(columns)], [names[j] for j in columns]
    if rows is not None:
        data = getattr(data, "iloc", data)[rows]
    if unknown := [name for name in categorical if name not in names]:
        raise InputError(
            f"--categorical names columns that are not in use: {listing(unknown)}.", "--categorical"
        )
    if isinstance(data, np.ndarray) and not categorical:
        return _finite(Design(data, tuple(map(Variable, names))), option)
    variables, blocks, indicators = [], [], 0
    for j, name in enumerate(names):
        column = _column(data, j)
        if name in categorical or not is_numeric(column):
            codes, levels = categories(column)
            if len(levels) > MAX_LEVELS:
                raise InputError(
                    f"Column {name} has {len(levels):,} categories, and the limit is {MAX_LEVELS}. "
                    "If it identifies rows or holds free text, leave it out.",
                    option,
                )
            indicators += len(codes) * (len(levels) - 1)
            if indicators > MAX_INDICATORS:
                raise InputError(
                    f"The categorical columns up to {name} need over {MAX_INDICATORS:,} indicator values, "
                    "which is the limit. Leave some out, or merge their categories.",
                    option,
                )
            # By frequency, so that neither the levels' names nor the rows' order picks the reference.
            order = np.argsort(-np.bincount(codes[codes >= 0], minlength=len(levels)), kind="stable")
            variables.append(Variable(name, tuple(levels[k] for k in order)))
            blocks.append(_indicators(codes, np.argsort(order), len(levels)))
        else:
            variables.append(Variable(name))
            blocks.append(as_numbers(column, f"Column {name}", option))
    return _finite(Design(np.column_stack(blocks), tuple(variables)), option)


def encode_as(variables: Sequence[Variable], data: Any, *, option: str | None = None) -> Design:
    """Encode new rows as `variables` were, finding each by its name.

    An array's names are X1, X2 and so on. If some variable is not among them, the array must hold just
    the variables, in their order.
    """
    is_frame = hasattr(data, "columns")
    data, names = _named(data, option)
    if not is_frame and not {variable.name for variable in variables} <= set(names):
        if len(names) != len(variables):
            wanted = listing(variable.name for variable in variables)
            raise InputError(f"Expected {len(variables)} columns ({wanted}), not {len(names)}.", option)
        names = [variable.name for variable in variables]
    if absent := [variable.name for variable in variables if variable.name not in names]:
        raise InputError(f"These columns are needed and absent: {listing(absent)}.", option)
    blocks = [np.empty((len(data), 0))]
    for variable in variables:
        column = _column(data, names.index(variable.name))
        if variable.levels is None:
            blocks.append(as_numbers(column, f"Column {variable.name}", option))
            continue
        codes, levels = categories(column)
        known = {level_key(level): k for k, level in enumerate(variable.levels)}
        if unseen := [level for level in levels if level_key(level) not in known]:
            raise InputError(
                f"Column {variable.name} has categories that were not in the training data: "
                f"{listing(unseen, 5)}. The known ones are {listing(variable.levels)}.",
                option,
            )
        positions = np.array([known[level_key(level)] for level in levels], np.intp)
        blocks.append(_indicators(codes, positions, len(variable.levels)))
    return _finite(Design(np.column_stack(blocks), tuple(variables)), option)


def names_and_length(data: Any) -> tuple[list[str], int]:
    """The names that `encode` gives the columns, and the number of rows."""
    data, names = _named(data, None)
    return names, len(data)


def categories(column: Any) -> tuple[np.ndarray, list[str]]:
    """Each value's code, −1 if it is missing, and the categories' names in order of first appearance."""
    values = np.asarray(column)
    if values.dtype.kind in "biuf":
        _, first, codes = np.unique(values, return_index=True, return_inverse=True)
        distinct, codes = values[np.sort(first)], np.argsort(np.argsort(first))[codes]
    else:
        import pandas as pd

        codes, distinct = pd.factorize(np.asarray(column, dtype=object))
    names: dict[str, tuple[int, str]] = {}
    merged = np.full(len(distinct) + 1, -1)
    for k, value in enumerate(distinct):
        if name := level_name(value):
            merged[k] = names.setdefault(level_key(name), (len(names), name))[0]
    return merged[codes], [name for _, name in names.values()]


def level_name(value: Any) -> str:
    """A category as text, with 1.0 written as 1; empty if the value is missing."""
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else str(int(value)) if value.is_integer() else str(value)
    return " ".join(str(value).split())


def level_key(value: Any) -> str:
    """What spellings of one category share. Case is ignored, except in genotypes such as Aa."""
    name = unicodedata.normalize("NFKC", level_name(value)).removesuffix(".")
    return name if _GENOTYPE.fullmatch(name) else name.casefold()


def as_numbers(column: Any, what: str, option: str | None = None) -> np.ndarray:
    """Float64, with NaN for missing values. `what` begins the error's sentence."""
    try:
        if hasattr(column, "iloc"):
            return column.to_numpy(dtype=float, na_value=np.nan)
        return np.asarray(column, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{what} must hold numbers, and holds text.", option) from None


def _named(data: Any, option: str | None) -> tuple[Any, list[str]]:
    """The data and its names: a float array if all is numeric, else a pandas frame."""
    if hasattr(data, "to_frame"):
        data = data.to_frame()
    if hasattr(data, "columns"):
        names = [str(name) for name in data.columns]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise InputError(f"Columns share a name: {listing(repeated)}.", option)
        if hasattr(data, "iloc"):
            numeric = all(dtype.kind in "biuf" for dtype in data.dtypes)
            return (as_numbers(data, "The table") if numeric else data), names
    else:
        names = []
    try:
        array = np.asarray(data)
    except ValueError:
        raise InputError("The table's rows differ in length.", option) from None
    if array.ndim not in (1, 2):
        raise InputError(f"Expected a table of rows and columns, not {array.ndim} dimensions.", option)
    if array.dtype.kind not in "biuf":
        array = np.asarray(data, dtype=object)  # keeps a list's numbers from becoming text
    array = array[:, None] if array.ndim == 1 else array
    names = names or [f"X{j + 1}" for j in range(array.shape[1])]
    if array.dtype.kind in "biuf":
        return np.asarray(array, dtype=float), names
    import pandas as pd

    return pd.DataFrame(array), names


def _column(data: Any, j: int) -> Any:
    return data[:, j] if isinstance(data, np.ndarray) else data.iloc[:, j]


def is_numeric(column: Any) -> bool:
    if column.dtype.kind in "biuf":
        return True
    from pandas.api.types import infer_dtype

    return infer_dtype(column) in (
        "integer",
        "floating",
        "mixed-integer-float",
        "decimal",
        "boolean",
        "empty",
    )


def _indicators(codes: np.ndarray, positions: np.ndarray, n_levels: int) -> np.ndarray:
    """A variable with one category keeps one column of zeros, which can still be missing."""
    level = np.append(positions, -1)[codes]
    block = (level[:, None] == np.arange(1, max(n_levels, 2))).astype(float)
    block[level < 0] = np.nan
    return block


def _finite(design: Design, option: str | None) -> Design:
    infinite = np.flatnonzero(np.isinf(design.values).any(axis=0))
    if len(infinite):
        names = listing(design.column_names[c] for c in infinite)
        raise InputError(f"These columns hold infinite values: {names}.", option)
    return design
