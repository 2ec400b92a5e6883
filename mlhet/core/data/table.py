"""The one table that files, frames and arrays all become, and the one way to find its columns."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from mlhet.core.data import cells
from mlhet.core.data.column import Column
from mlhet.core.data.column_names import words
from mlhet.core.data.names import split_lists
from mlhet.core.data.origin import Origin
from mlhet.core.errors import InputError, listing
from mlhet.core.result import Account

ROW_NAMES = "row name"
"""The name of a first column that has none, as R and pandas write row names."""

# What pandas and readr call a column without a name, and then write back.
_UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)?|\.\.\.\d+|__index_level_\d+__")
_MOST_PHRASES = 3


@dataclass(frozen=True, eq=False)
class Table:
    source: str
    """The file's name; empty for data from Python."""
    columns: Mapping[str, Column]
    origin: Origin
    has_header: bool = True
    history: Account = Account()  # noqa: RUF009
    """What was done to the table as a whole. `account` adds what was done to its columns."""
    unusable: Mapping[str, str] = field(default_factory=dict)
    """The columns that hold neither numbers nor text, each with a sentence for whoever asks for it."""
    index: Any = None
    """A pandas frame's index, to which other Series are aligned."""
    na: tuple[tuple[str | None, str], ...] = ()
    """The values that the user has declared missing, each after its column, or None for all columns."""
    titles: tuple[str, ...] = ()
    """The first cells of the rows that were skipped above the data."""

    @classmethod
    def of(
        cls,
        source: str,
        columns: Sequence[Column],
        *,
        notes: Iterable[str] = (),
        unusable: Mapping[str, str] | None = None,
        rows: range | np.ndarray | None = None,
    ) -> "Table":
        """A file's table. Names may be empty or repeated. `rows` are the rows' numbers, if not 1, 2..."""
        n_rows = max(map(len, columns), default=0)
        origin = Origin((source,), range(1, n_rows + 1) if rows is None else rows)
        has_header = any(column.name for column in columns)
        named = {
            name: replace(column, name=name, origin=origin)
            for name, column in zip(distinct_names([c.name for c in columns]), columns, strict=True)
            if not _is_filler(column, is_index=name == ROW_NAMES or bool(column.name))
        }
        if not (named and n_rows):
            raise InputError(f"{source} holds no rows of data.")
        return cls(source, named, origin, has_header, Account(notes=tuple(notes)), unusable or {})

    @cached_property
    def names(self) -> list[str]:
        return list(self.columns)

    @property
    def n_rows(self) -> int:
        return len(self.origin.rows)

    @property
    def title(self) -> str:
        return self.source or "the table"

    def __contains__(self, name: object) -> bool:
        return name in self.columns

    def __getitem__(self, name: str) -> Column:
        return self.columns[name if name in self.columns else self.find(name)]

    def find(self, name: str | int, option: str | None = None) -> str:
        """The column that a user means: by name, whatever its case, or in Python by position from 0."""
        if isinstance(name, Integral) and not isinstance(name, bool) and 0 <= name < len(self.names):
            return self.names[name]
        name = str(name)
        matches = [name] if name in self.columns else self._by_key.get(_key(name), [])
        if len(matches) == 1:
            return matches[0]
        title = self.source or "The table"
        asked = f'"{listing([name])}"' + (f" ({option})" if option else "")
        if matches:
            raise InputError(
                f"{title} has {len(matches)} columns named {asked}. Choose from: {listing(matches)}.", option
            )
        for other, reason in self.unusable.items():
            if _key(other) == _key(name):
                raise self.error(reason, option)
        if self._names_a_row(name):
            advice = "If each subject has a column, give --transpose."
            raise InputError(
                f"{title} has no column {asked}, but a row of that name. {advice}", "--transpose"
            )
        close = get_close_matches(_key(name), list(self._by_key)[:2000], n=1, cutoff=0.75)
        hint = f' Did you mean "{listing(self._by_key[close[0]][:1])}"?' if close else ""
        raise InputError(f"{title} has no column {asked}.{hint} Its columns: {listing(self.names)}.", option)

    def find_all(self, given: Iterable[str | int] | str | int | None, option: str | None = None) -> list[str]:
        """The columns meant by names, by lists such as "a,b" or by patterns such as "lh_*", once each."""
        found = []
        for word in split_lists(given, self.knows):
            is_pattern = "*" in str(word) and not self.knows(word)
            found += self._matching(word, option) if is_pattern else [self.find(word, option)]
        return list(dict.fromkeys(found))

    def knows(self, name: str) -> bool:
        return name in self.columns or _key(name) in self._by_key

    def named(self, pattern: re.Pattern[str] | str, among: Iterable[str] | None = None) -> list[str]:
        """The columns whose `words` match a pattern."""
        matches, known = re.compile(pattern).fullmatch, self._words
        names = self.names if among is None else among
        return [name for name in names if matches(known.get(name) or words(name))]

    def guess(self, pattern: str, option: str, among: Iterable[str] | None = None) -> str:
        """The one column with a usual name for a role. Else the user is asked."""
        if len(found := self.named(pattern, among)) != 1:
            raise self.ask(f"the {option[2:].replace('-', ' ')}", option, found)
        return found[0]

    def ask(self, what: str, option: str, choices: Sequence[str] = (), cause: str = "") -> InputError:
        question = f"Which column of {self.title} holds {what}?"
        advice = f"Name it with {option}: {listing(choices or self.names)}."
        if self.source and self.n_rows == 1:
            advice += " It has only one row: if that lists the subjects, give --transpose."
        return InputError(f"{cause} {question} {advice}".lstrip(), option)

    def error(self, cause: str, option: str | None = None) -> InputError:
        """An error that names the file."""
        return InputError(cause if self.source in cause else f"{self.source}: {cause}", option)

    @contextmanager
    def naming_the_file(self) -> Iterator[None]:
        """For a step whose errors know only a column."""
        try:
            yield
        except InputError as error:
            raise self.error(error.message, error.option) from None

    def take(self, rows: np.ndarray) -> "Table":
        """The rows at these positions, or those that a mask marks."""
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        origin = self.origin.take(rows)
        columns = {name: column.take(rows, origin) for name, column in self.columns.items()}
        index = None if self.index is None else self.index[rows]
        return replace(self, columns=columns, origin=origin, index=index)

    def without_blank_rows(self, only_last: bool = False) -> "Table":
        """`only_last` takes those that a spreadsheet leaves below its data, and so moves no other row."""
        is_blank = np.logical_and.reduce([column.is_blank for column in self.columns.values()])
        if only_last:
            is_blank = np.logical_and.accumulate(is_blank[::-1])[::-1]
        return self.take(~is_blank) if is_blank.any() else self

    def account(self, used: Iterable[Column | str | None] = ()) -> Account:
        """What was done to the table and to the columns in use. Ask once they have been read."""
        columns = [self[each] if isinstance(each, str) else each for each in used if each is not None]
        parts = (_briefly([getattr(c.account, part) for c in columns]) for part in vars(self.history))
        return self.history + Account(*parts)

    @cached_property
    def _words(self) -> dict[str, str]:
        """Kept, since a wide table's names are searched for one role after another."""
        return {name: words(name) for name in self.names}

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        """Plain "age" stands for "age (1)" and "age (2)", "3" for "column 3", and "label" for "% label"."""
        found: dict[str, list[str]] = {}
        for name in self.names:
            found.setdefault(_key(name), []).append(name)
        exact = set(found)
        for name in self.names:
            short = "1" if name == ROW_NAMES else _key(re.sub(r" \(\d+\)$|^column (?=\d+$)|^% ?", "", name))
            if short not in exact:
                found.setdefault(short, []).append(name)
        return found

    def _names_a_row(self, name: str) -> bool:
        first = self.columns[self.names[0]]
        is_named = bool(self.source) and not isinstance(first.cells, np.ndarray) and len(self.names) > 2
        starts = [*self.titles, *first.texts(slice(100_000))] if is_named else []
        return list(map(_key, starts)).count(_key(name)) == 1

    def _matching(self, pattern: str, option: str | None) -> list[str]:
        literal = re.sub(r"[?[]", r"[\g<0>]", _key(pattern))
        if matches := [name for name in self.names if fnmatchcase(_key(name), literal)]:
            return matches
        asked = listing([pattern]) + (f" ({option})" if option else "")
        raise InputError(f"No column of {self.title} matches {asked}.", option)


def refuse_two_roles(columns: Iterable[Column], option: str) -> None:
    if twice := listing(column.name for column, count in Counter(columns).items() if count > 1):
        raise InputError(f"Each column can have one role, and these are named twice: {twice}.", option)


def distinct_names(written: Sequence[str]) -> list[str]:
    """A name for each column: "column 3" where it has none, "age (1)" and "age (2)" where repeated."""
    names = [cells.tidy(name) or f"column {i}" for i, name in enumerate(written, 1)]
    if any(written) and not written[0]:
        names[0] = ROW_NAMES
    counts, used = Counter(names), Counter[str]()
    for position, name in enumerate(names):
        while counts[name] > 1 and names[position] in counts:
            used[name] += 1
            names[position] = f"{name} ({used[name]})"
    return names


def _key(name: str) -> str:
    return cells.tidy(name).casefold()


def _is_filler(column: Column, is_index: bool) -> bool:
    """Whether a column has no name of its own, and is empty or only numbers the rows."""
    if not _UNNAMED.fullmatch(column.name):
        return False
    if not is_index:
        return not any(column.texts(slice(1))) and not any(column.texts())
    if (values := column.values_or_none) is None:
        return False
    # Row numbers that are shuffled or have gaps say which row is which, as for the largest weights.
    only_counts = np.all(np.diff(values) == 1) or column.has_repeats
    return bool(np.isnan(values).all() or (np.all(values % 1 == 0) and (column.name or only_counts)))


def _briefly(remarks: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    """A thousand features with the same code must not give a thousand phrases."""
    every = tuple(dict.fromkeys(remark for group in remarks for remark in group))
    if len(every) <= _MOST_PHRASES + 1:
        return every
    more = f"the like in {len(every) - _MOST_PHRASES:,} more columns"
    return (*every[:_MOST_PHRASES], f"{more.capitalize()}." if every[0].endswith(".") else more)
