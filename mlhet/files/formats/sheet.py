"""What every format gives: named columns, held as numbers where they plainly are, else as text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from mlhet.files.formats import limits


@dataclass(frozen=True)
class Words:
    """A run of text cells: cell i is `words[codes[i]]`."""

    codes: np.ndarray
    words: list[str]

    @classmethod
    def of(cls, cells: Iterable[str]) -> "Words":
        seen: dict[str, int] = {}
        codes = np.array([seen.setdefault(cell, len(seen)) for cell in cells], dtype=np.int32)
        return cls(codes, list(seen))


@dataclass(frozen=True)
class Block:
    """Consecutive rows of the wanted columns."""

    rows: Sequence[int]
    """Their numbers in the file, from 1."""
    numbers: np.ndarray
    """Columns by rows. What it holds for a column in `texts` means nothing."""
    texts: dict[int, Words] = field(default_factory=dict)


@dataclass
class Sheet:
    """An open table, whose first rows have been seen and whose body can be read once."""

    source: str
    names: list[str]
    """As the header has them, so perhaps empty or repeated; all empty if there is no header."""
    head: Callable[[], Block]
    """The first rows of every column."""
    blocks: Callable[[Sequence[int]], Iterator[Block]]
    """All rows of the columns at these positions."""
    decimal: str | None = "."
    """None if the first rows leave it open."""
    notes: list[str] = field(default_factory=list)


def sheet_of_columns(source: str, names: list[str], columns: np.ndarray | Sequence[np.ndarray]) -> Sheet:
    """A sheet from typed columns of one length."""
    n_rows = len(columns[0]) if len(columns) else 0
    limits.check_shape(source, n_rows, len(columns))

    def block(wanted: Sequence[int], rows: int) -> Block:
        result = Block(range(1, rows + 1), np.empty((len(wanted), rows)))
        for place, position in enumerate(wanted):
            column = columns[position][:rows]
            if column.dtype.kind in "fb" or (column.dtype.kind in "iu" and np.all(abs(column) < 10**15)):
                result.numbers[place] = column
            else:
                result.texts[place] = Words.of(cell.strip() for cell in column.astype(str).tolist())
        return result

    return Sheet(
        source,
        names,
        head=lambda: block(range(len(names)), min(n_rows, 1000)),
        blocks=lambda wanted: iter([block(wanted, n_rows)]),
    )
