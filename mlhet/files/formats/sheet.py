"""What every format gives: named columns, held as numbers where they plainly are, else as text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mlhet.core.errors import InputError, listing

HEAD_ROWS = 1000


@dataclass(frozen=True)
class Words:
    """A run of text cells: cell i is `words[codes[i]]`."""

    codes: np.ndarray
    words: list[str]

    def __len__(self) -> int:
        return len(self.codes)

    @classmethod
    def of(cls, cells: Iterable[str]) -> "Words":
        seen: dict[str, int] = {}
        codes = np.array([seen.setdefault(cell, len(seen)) for cell in cells], dtype=np.int32)
        return cls(codes, list(seen))


@dataclass(frozen=True)
class Spellings:
    """A run of mostly different cells, such as ids, in UTF-8. They become `Words` only if asked."""

    cells: np.ndarray

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def _words(self) -> Words:
        return Words.of(cell.decode().strip() for cell in self.cells.tolist())

    @property
    def codes(self) -> np.ndarray:
        return self._words.codes

    @property
    def words(self) -> list[str]:
        return self._words.words


Run = Words | Spellings


@dataclass(frozen=True)
class Block:
    """Consecutive rows of the wanted columns."""

    rows: Sequence[int] | np.ndarray
    """Their numbers in the file, from 1."""
    numbers: np.ndarray
    """Columns by rows. What it holds for a column in `texts` means nothing."""
    texts: dict[int, Run] = field(default_factory=dict)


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
    notes: Callable[[], list[str]] = list
    """What has been skipped so far."""
    expected_rows: int = 0
    """About how many rows there are, if that is known and may be many."""


def choose(source: str, kind: str, wanted: str, names: list[str]) -> str:
    """The sheet or variable that --sheet names. A struct's field may go without the struct's name."""
    key = wanted.strip().casefold()
    matches = [name for name in names if key in (name.strip().casefold(), name.casefold().rpartition(".")[2])]
    if wanted in names:
        return wanted
    if len(matches) == 1:
        return matches[0]
    raise InputError(
        f'{source} has no {kind} "{listing([wanted])}". Choose from: {listing(names)}.', "--sheet"
    )


@contextmanager
def damage_reported(source: str, description: str) -> Iterator[None]:
    """Libraries meet a damaged file with any exception, and those in Rust with a panic."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        raise InputError(f"Cannot read {source} as {description}.") from None
