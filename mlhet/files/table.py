"""The former face of `files.tables`, for the loaders that have not moved to it."""

from typing import Any

import numpy as np

from mlhet.core.data.reading import Reading
from mlhet.core.data.table import ROW_NAMES as ROW_NAMES
from mlhet.files import tables


def read_table(path: Any, reading: Reading = Reading(), *, rows: Any = None, columns: Any = None) -> "Table":  # noqa: B008
    table = Table(tables.read_table(path, reading, rows=rows))
    if columns:
        columns(table)
    return table


class Table:
    def __init__(self, table: Any) -> None:
        self.t = table

    def __getattr__(self, name: str) -> Any:
        return getattr(self.t, name)

    def __contains__(self, name: str) -> bool:
        return name in self.t

    @property
    def notes(self) -> tuple[str, ...]:
        return sum(vars(self.t.account(self.t.names)).values(), ())

    def is_numeric(self, name: str) -> bool:
        return self.t[name].is_numeric

    def is_plain(self, name: str) -> bool:
        return isinstance(self.t[name].cells, np.ndarray)

    def levels(self, name: str) -> list[str]:
        return list(self.t[name].levels_as_written.names)

    def has_repeats(self, name: str) -> bool:
        return self.t[name].has_repeats

    def numbers(self, name: str, copy: bool = True) -> np.ndarray:
        return self.t[name].values.copy()

    def text(self, name: str, fold_case: bool = True) -> np.ndarray:
        levels = self.t[name].levels()
        return np.array([*levels.names, None], dtype=object)[levels.codes]

    def categories(self, name: str, fold_case: bool = True) -> Any:
        import pandas as pd

        return pd.Categorical(self.text(name))

    def column(self, name: str) -> Any:
        import pandas as pd

        return pd.Series(self.numbers(name) if self.is_numeric(name) else self.text(name), name=name)

    def frame(self, names: Any) -> Any:
        import pandas as pd

        return pd.DataFrame({name: self.column(name) for name in names})

    def preview(self, n: int, most_columns: int | None = None) -> list[list[str]]:
        return self.t.page(0, n, self.t.names[:most_columns])

    def where(self, row: int) -> str:
        return self.t.origin.place(row)
