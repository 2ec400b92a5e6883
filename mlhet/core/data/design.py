"""A numeric matrix whose columns have names.

A *variable* is one of the user's columns. A numeric variable is one column of the matrix, and a
categorical one is a block of indicators. A missing value is NaN in every column of its block.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class Variable:
    """How one of the user's columns is encoded: all that must be stored to encode new rows."""

    name: str
    levels: tuple[str, ...] | None = None
    """The categories, as a rule the commonest first, or None for a number. The first has no indicator."""
    span: tuple[float, float] | None = field(default=None, compare=False)
    """A number's lowest and highest value. They tell a new row's missing code from a real value."""
    codes: tuple[float, ...] = field(default=(), compare=False)
    """The numbers, such as −999, that stood for a missing value."""
    percent: bool = field(default=False, compare=False)
    """Whether the numbers were written with a % sign, so that 55% became 0.55."""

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
        missing = np.isnan(self.values)
        return missing if len(self.variables) == missing.shape[1] else missing[:, self.starts[:-1]]

    def rows(self, index: np.ndarray) -> "Design":
        return Design(self.values[index], self.variables)

    def select(self, variables: Sequence[int]) -> "Design":
        return Design(self.values[:, self.columns(variables)], tuple(self.variables[j] for j in variables))
