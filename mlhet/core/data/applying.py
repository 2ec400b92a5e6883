"""New subjects for a saved rule or model. Every row keeps its place, and is read as it would be alone."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mlhet.core.data.design import Design, Variable
from mlhet.core.data.encoding import columns_like, encode_as
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError, listing
from mlhet.core.result import Account


@dataclass(frozen=True, eq=False)
class NewRows:
    design: Design
    """With NaN where a value is missing."""
    unanswered: np.ndarray
    """True for the rows that are to get no answer."""
    account: Account
    """How the columns were read."""

    def gaps(self, names: Collection[str], *, answered: bool) -> str:
        """The missing values of these variables, as "age (2), crp (1)", in the answered or
        unanswered rows.
        """
        return count_gaps(self.design.rows(self.unanswered != answered), names)


def read_new_rows(
    table: Table,
    variables: Sequence[Variable],
    missing: Literal["error", "drop", "impute"],
    *,
    ways_out: str,
    may_lack: Collection[str] = (),
) -> NewRows:
    """Encode new rows as `variables` were, and mark those that get no answer. The caller imputes.

    An unknown category is an error. If `missing` is "error", so is a missing value in any variable but those
    in `may_lack`, and `ways_out` ends that message. A blank row is never answered.
    """
    design, account = encode_as(variables, table), table.account(columns_like(variables, table))
    absent = design.missing()
    if missing == "drop":
        return NewRows(design, np.any(absent, axis=1), account)
    if missing == "impute":
        return NewRows(design, _blank_in_file(table, absent), account)
    rows = NewRows(design, _empty(table, absent), account)
    if counts := rows.gaps(set(design.names) - set(may_lack), answered=True):
        raise gaps_error(counts, account, ways_out)
    return rows


def count_gaps(design: Design, names: Collection[str]) -> str:
    counts = zip(design.names, design.missing().sum(axis=0), strict=True)
    return listing(f"{name[:28]} ({count:,})" for name, count in counts if count and name in names)


def gaps_error(counts: str, account: Account, ways_out: str) -> InputError:
    """`account` may say which codes were read as missing."""
    readings = "".join(f" ({each})" for each in account.understood if "missing" in each)
    return InputError(f"Values are missing in {counts}{readings}. {ways_out}", "--missing")


def _empty(table: Table, absent: np.ndarray) -> np.ndarray:
    """The rows in which all variables are missing. With only one variable, all other cells must be too."""
    empty = np.asarray(absent.all(axis=1))
    if absent.shape[1] < 2 and empty.any():
        columns = table.take(empty).columns.values()
        empty[empty] = np.all([column.is_missing() for column in columns], axis=0) & (len(columns) > 1)
    return empty


def _blank_in_file(table: Table, absent: np.ndarray) -> np.ndarray:
    """A file's row of empty cells has no subject to impute for."""
    blank = np.zeros(len(absent), bool)
    if table.source:
        rows = np.flatnonzero(absent.all(axis=1))
        cells = zip(*(column.texts(rows) for column in table.columns.values()), strict=True)
        blank[rows] = [len(row) > 1 and not any(row) for row in cells]
    return blank
