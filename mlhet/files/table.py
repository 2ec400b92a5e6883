"""The one reader: any file of rows and columns, as a `Table`."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mlhet.core.data.reading import Reading
from mlhet.core.errors import InputError, listing
from mlhet.files.formats import cells, limits
from mlhet.files.formats.column import Column
from mlhet.files.formats.opening import open_sheet
from mlhet.files.formats.sheet import Block, Run, Sheet, Words

if TYPE_CHECKING:
    import pandas as pd

ROW_NAMES = "row name"
"""The name of a first column that has none, as R and pandas write row names."""

# What pandas and readr call a column without a name, and then write back.
_UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)?|\.\.\.\d+|__index_level_\d+__")


def read_table(
    path: Path | str,
    reading: Reading = Reading(),  # noqa: B008
    *,
    rows: int | None = None,
    columns: "Callable[[Table], Iterable[str]] | None" = None,
) -> "Table":
    """Read a file, or standard input for "-".

    `rows` stops after that many, for a preview. `columns` is shown a table of the first rows and
    names the columns to read, which saves the time and memory of the others.
    """
    with open_sheet(Path(path), reading, is_preview=rows is not None) as sheet:
        names = _distinct(sheet.names)
        wanted: Sequence[int] = range(len(names))
        if columns is not None:
            head = sheet.head()
            chosen = set(columns(Table(sheet, reading, wanted, [head], len(head.rows))))
            wanted = [position for position, name in enumerate(names) if name in chosen]
        limits.check_shape(sheet.source, 0 if rows else sheet.expected_rows - 1, len(wanted))
        return Table(sheet, reading, wanted, sheet.blocks(wanted), rows)


class Table:
    """Named columns, each given as numbers or as categories on request.

    Left out are unnamed columns that are empty or that only number the rows.
    """

    def __init__(
        self,
        sheet: Sheet,
        reading: Reading,
        wanted: Sequence[int],
        blocks: Iterable[Block],
        rows: int | None = None,
    ) -> None:
        self.source = sheet.source
        self.has_header = any(sheet.names)
        self._numbers, self._runs, self._rows = _joined(sheet, blocks, len(wanted), rows)
        self.n_rows: int = self._numbers.shape[1]
        if not self.n_rows:
            raise InputError(f"{self.source} holds no rows of data.")
        self._notes = dict.fromkeys(sheet.notes())
        self._decimal = sheet.decimal, reading.decimal is not None
        self._columns: dict[str, Column] = {}

        names = _distinct(sheet.names)
        self._places = {names[position]: place for place, position in enumerate(wanted)}
        self._matches: dict[str, list[str]] = {}
        for position in wanted:
            name, written = names[position], sheet.names[position]
            if _UNNAMED.fullmatch(written) and self._is_filler(name, written, position):
                del self._places[name]
                continue
            for key in {_key(name), _key(written) or str(position + 1)}:
                self._matches.setdefault(key, []).append(name)
        self.names: list[str] = list(self._places)
        if not self.names:
            raise InputError(f"{self.source} holds no rows of data.")

    def __contains__(self, name: str) -> bool:
        return name in self._places

    @property
    def notes(self) -> tuple[str, ...]:
        """What was skipped or merged. Reading a column may add one, so take them last."""
        return tuple(self._notes)

    def find(self, name: str, option: str | None = None) -> str:
        """The column that a user means by `name`, regardless of case and outer spaces."""
        if name in self._places:
            return name
        matches = self._matches.get(_key(name), [])
        if len(matches) == 1:
            return matches[0]
        asked = f'"{listing([name])}"' + (f" ({option})" if option else "")
        if matches:
            raise InputError(
                f"{self.source} has {len(matches)} columns named {asked}. Choose from: {listing(matches)}.",
                option,
            )
        close = get_close_matches(_key(name), list(self._matches)[:2000], n=1, cutoff=0.75)
        hint = f' Did you mean "{listing(self._matches[close[0]][:1])}"?' if close else ""
        raise InputError(
            f"{self.source} has no column {asked}.{hint} Its columns: {listing(self.names)}.", option
        )

    def find_all(self, words: str | Iterable[str] | None, option: str | None = None) -> list[str]:
        """The columns meant by names or by lists such as "a,b", in order and once each.

        A column's own name wins over splitting at its commas. Otherwise * stands for any text.
        """
        found = []
        for entry in [words] if isinstance(words, str) else words or ():
            for word in [entry] if self._knows(entry) else filter(None, map(str.strip, entry.split(","))):
                is_pattern = "*" in word and not self._knows(word)
                found += self._matching(word, option) if is_pattern else [self.find(word, option)]
        return list(dict.fromkeys(found))

    def is_numeric(self, name: str) -> bool:
        """Whether `column` takes it for numbers."""
        try:
            return self._column(name).is_numeric and not self._is_index(name)
        except InputError as error:
            if error.option != "--decimal":
                raise
            return True

    def is_plain(self, name: str) -> bool:
        """Whether a column is numbers whose spelling cannot matter, as it may in the id 007."""
        return not self._column(name).runs

    def levels(self, name: str) -> list[str]:
        """The distinct names in a column."""
        return self._column(name).categories()[0].words

    def has_repeats(self, name: str) -> bool:
        """Whether any value of a column occurs twice."""
        return self._column(name).has_repeats()

    def numbers(self, name: str, *, copy: bool = True) -> np.ndarray:
        """A column as float64, NaN where missing. Text is an error."""
        return self._column(name).numbers(copy)

    def text(self, name: str, *, fold_case: bool = True) -> np.ndarray:
        """A column as names, None where missing: for sites, arms and ids, where 12 and 12b are both fine."""
        found = self._names_in(name, fold_case)
        return np.array([*found.words, None], dtype=object)[found.codes]

    def categories(self, name: str, *, fold_case: bool = True) -> "pd.Categorical":
        """The same as `text`, in less memory."""
        import pandas as pd

        found = self._names_in(name, fold_case)
        return pd.Categorical.from_codes(found.codes, pd.Index(found.words, dtype=object), validate=False)

    def column(self, name: str) -> "pd.Series":
        """Numbers if the column is numeric, where a stray word is an error; else `text`."""
        import pandas as pd

        if self.is_numeric(name):
            return pd.Series(self.numbers(name), name=name, copy=False)
        return pd.Series(self.text(name), name=name, dtype=object)

    def frame(self, names: Iterable[str]) -> "pd.DataFrame":
        """Several columns, each as `column` gives it."""
        import pandas as pd

        names = list(dict.fromkeys(names))
        numeric = [name for name in names if self.is_numeric(name)]
        values = np.empty((len(numeric), self.n_rows))
        for place, name in enumerate(numeric):
            values[place] = self.numbers(name, copy=False)
        frame = pd.DataFrame(values.T, columns=numeric, copy=False)
        if len(numeric) == len(names):
            return frame
        text = pd.DataFrame({name: self.column(name) for name in names if not self.is_numeric(name)})
        return pd.concat([frame, text], axis=1)[names]

    def preview(self, n: int, most_columns: int | None = None) -> list[list[str]]:
        """The first rows as text."""
        columns = [self._column(name) for name in self.names[:most_columns]]
        return [[column.text(row) for column in columns] for row in range(min(n, self.n_rows))]

    def where(self, row_index: int) -> str:
        """The file and the row, counted as an editor or a spreadsheet does, for a message."""
        return _where(self.source, self._rows, row_index)

    def _knows(self, name: str) -> bool:
        return name in self._places or _key(name) in self._matches

    def _matching(self, pattern: str, option: str | None) -> list[str]:
        literal = re.sub(r"[?[]", r"[\g<0>]", _key(pattern))
        if matches := [name for name in self.names if fnmatchcase(_key(name), literal)]:
            return matches
        asked = listing([pattern]) + (f" ({option})" if option else "")
        raise InputError(f"No column of {self.source} matches {asked}.", option)

    def _names_in(self, name: str, fold_case: bool) -> Words:
        found, replaced = self._column(name).categories(fold_case)
        if replaced:
            note = f'In "{name}", these are taken as other spellings of a name there: {listing(replaced, 4)}.'
            self._notes[note] = None
        return found

    def _column(self, name: str) -> Column:
        name = self.find(name)
        if name not in self._columns:
            self._columns[name] = self._new_column(name)
        return self._columns[name]

    def _new_column(self, name: str) -> Column:
        # The column must not refer to the table: a cycle would keep the numbers in memory.
        place, source, rows = self._places[name], self.source, self._rows
        runs = self._runs.get(place, [])
        return Column(name, self._numbers[place], runs, *self._decimal, lambda row: _where(source, rows, row))

    def _is_index(self, name: str) -> bool:
        return name == ROW_NAMES and self.is_plain(name) and _is_whole(self._column(name).plain)

    def _is_filler(self, name: str, written: str, position: int) -> bool:
        place = self._places[name]
        if place in self._runs:
            return False
        values = self._numbers[place]
        if self.has_header and (position == 0 or written) and _is_whole(values):
            # Row numbers that are shuffled or have gaps say which row is which, as for the largest weights.
            names_rows = np.any(np.diff(values) != 1) and len(np.unique(values)) == len(values)
            return bool(written) or not names_rows
        return bool(np.isnan(values[0]) and np.isnan(values).all())


def _is_whole(values: np.ndarray) -> bool:
    return bool(np.all(values == np.floor(values)))


def _where(source: str, blocks: list[Sequence[int] | np.ndarray], index: int) -> str:
    for rows in blocks:
        if index < len(rows):
            return f"{source}, row {rows[index]}"
        index -= len(rows)
    raise IndexError(index)


def _joined(
    sheet: Sheet, blocks: Iterable[Block], width: int, most: int | None
) -> tuple[np.ndarray, dict[int, list[tuple[int, Run]]], list[Sequence[int] | np.ndarray]]:
    """The blocks' numbers as one matrix, each column's runs of text, and the rows' numbers."""
    # Memory that is never written costs nothing, as for a column of text.
    numbers = np.empty((width, 0 if most is not None else sheet.expected_rows + 1))
    runs: dict[int, list[tuple[int, Run]]] = {}
    rows, start = [], 0
    for block in blocks:
        n = len(block.rows) if most is None else min(len(block.rows), most - start)
        limits.check_shape(sheet.source, start + n, width)
        if start + n > numbers.shape[1]:
            numbers, filled = np.empty((width, 2 * start + n)), numbers[:, :start]
            numbers[:, :start] = filled
        is_plain = np.ones((width, 1), dtype=bool)
        for place, text in block.texts.items() if n else ():
            kept = text if n == len(text) else Words.of(text.words[code] for code in text.codes[:n])
            runs.setdefault(place, []).append((start, kept))
            is_plain[place] = False
        np.copyto(numbers[:, start : start + n], block.numbers[:, :n], where=is_plain)
        rows.append(block.rows)
        start += n
        if start == most:
            break
    return numbers[:, :start], runs, rows


def _distinct(written: list[str]) -> list[str]:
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
