"""Where the rows of a table come from, so that a message can point at one."""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True, eq=False)
class Origin:
    sources: tuple[str, ...]
    """The files; one empty name for data from Python."""
    rows: range | np.ndarray
    """Each row's number in its file, as a spreadsheet shows it; in Python, its position from 0."""
    files: np.ndarray | None = None
    """Each row's position in `sources`, if there are several."""

    def place(self, row: int) -> str:
        source = self.sources[0 if self.files is None else self.files[row]]
        return f"{source}, row {self.rows[row]}" if source else f"Position {self.rows[row]}"

    def take(self, rows: np.ndarray) -> "Origin":
        numbers = self.rows.start + rows if isinstance(self.rows, range) else self.rows[rows]
        return replace(self, rows=numbers, files=None if self.files is None else self.files[rows])
