"""Which of a table's columns are a trial's markers, and their values as a design."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mlhet.core.data.column import Column
from mlhet.core.data.design import Design, Variable
from mlhet.core.data.encoding import columns_like, encode, encode_as
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError, listing

MAX_PATIENTS = 1_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 20_000_000


@dataclass(frozen=True, eq=False)
class MarkerColumns:
    table: Table
    known: Sequence[Variable]
    """The markers of a saved rule. They come first, and are encoded as the rule has them."""
    names: list[str]
    """Of all the columns, in order."""
    n_existing: int
    categorical: list[str]
    option: str
    """What errors call the list."""

    @classmethod
    def among(
        cls,
        table: Table,
        known: Sequence[Variable],
        existing: list[str],
        added: list[str],
        categorical: list[str],
        option: str,
    ) -> Self:
        of_rule = [column.name for column in columns_like(known, table, "RULE")]
        added, categorical = ([name for name in each if name not in of_rule] for each in (added, categorical))
        return cls(
            table, known, of_rule + existing + added, len(of_rule) + len(existing), categorical, option
        )

    def refuse_other_roles(self, roles: Sequence[Column]) -> None:
        uses = Counter([*(self.table[name] for name in self.names), *roles])
        if twice := [column.name for column, count in uses.items() if count > 1]:
            raise InputError(
                f"Each column can have one role, and these are named twice: {listing(twice)}.",
                self.option if twice[0] in self.names else "--outcome",
            )

    def design(self, rows: np.ndarray) -> Design:
        _check_size(len(rows), len(self.names), self.option)  # before any is read
        others = self.names[len(self.known) :]
        design = encode(self.table, others, categorical=self.categorical, rows=rows, option=self.option)
        if self.known:
            first = encode_as(self.known, self.table, option="RULE").rows(rows)
            design = Design(np.hstack([first.values, design.values]), first.variables + design.variables)
        _check_size(len(rows), design.values.shape[1], self.option)
        return design


def _check_size(patients: int, columns: int, option: str) -> None:
    if patients > MAX_PATIENTS or columns > MAX_COLUMNS or patients * columns > MAX_CELLS:
        raise InputError(
            f"{patients:,} patients by {columns:,} marker columns is past the limit of {MAX_PATIENTS:,} "
            f"patients, {MAX_COLUMNS:,} columns and {MAX_CELLS:,} values in all.",
            option,
        )
