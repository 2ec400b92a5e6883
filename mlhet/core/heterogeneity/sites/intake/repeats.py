"""Subjects who are in the table twice. They would pass for signal, so they are refused."""

import numpy as np

from mlhet.core.data.column import Column
from mlhet.core.errors import InputError

_FIRST_COLUMNS = 64
_COPIES_ALLOWED = 0.02
_LEAST_DISTINCT = 30


def check_ids(column: Column, cells: list[np.ndarray]) -> None:
    """Numbering may start again at each site and in each class, so only a repeat within a cell counts."""
    if repeats := column.count_repeats(cells):
        raise InputError(
            f"In {repeats:,} of the rows, '{column.name}' repeats a subject of the same site. Repeated "
            "measurements would pass for signal: keep one row for each subject. If the column does not "
            "identify subjects, name it in --exclude.",
            "--exclude",
        )


def check_copies(values: np.ndarray) -> None:
    """Where either half of the features tells the subjects apart, rows do not agree in all by chance."""

    def distinct(part: np.ndarray) -> int:
        return len({row.tobytes() for row in part})

    most = (1 - _COPIES_ALLOWED) * len(values)
    if values.shape[1] < 4 or distinct(values[:, :_FIRST_COLUMNS]) >= most:
        return
    count = distinct(values)
    if _LEAST_DISTINCT <= count < most and distinct(values[:, ::2]) == distinct(values[:, 1::2]) == count:
        raise InputError(
            f"In {len(values) - count:,} of the rows, every feature is a copy of another row's, as after a "
            "faulty merge or oversampling. Copies would pass for signal: keep one row for each subject."
        )
