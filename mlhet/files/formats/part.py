"""What the readers share: the part of a table that is asked for, and how they report a problem."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from mlhet.core.data.cells import tidy
from mlhet.core.errors import InputError, listing


@dataclass(frozen=True)
class Part:
    """`rows` and `names` only save time and memory: a reader may return more."""

    rows: int | None = None
    """How many rows are wanted, from the top. None for all."""
    names: Collection[str] | None = None
    keep_blank: bool = False
    """Whether to keep a row of empty cells, as is needed where each row gets an answer."""
    may_be_paired: bool = False
    """Whether to keep such rows if the file has one column, since it may be paired by row with another file.
    """

    def wants(self, name: str) -> bool:
        return self.names is None or tidy(name) in self.names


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
