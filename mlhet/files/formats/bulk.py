"""The quick way through a piece of text in which every line is a plain row. It gives what `Grid` gives."""

import io
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from mlhet.files.formats import cells
from mlhet.files.formats.layout import Layout
from mlhet.files.formats.sheet import Block, Run, Spellings, Words

_NOT_A_ROW = re.compile(rb'\n[ \t"]*(?!#N/A)(?:[#%]|//)')


class Bulk:
    def __init__(self, layout: Layout, separator: str, wanted: Sequence[int], head: Block) -> None:
        """`head` holds the first rows of the wanted columns."""
        self.layout, self.separator, self.wanted = layout, separator, list(wanted)
        self.width = len(layout.names)
        self.text_types = {
            position: _text_type(head.texts[place])
            for place, position in enumerate(wanted)
            if position in layout.text_columns
        }
        self._other_bytes = bytes(set(range(256)) - set(f'{separator}"\n'.encode()))

    def block(self, piece: str) -> Block | None:
        """The rows, numbered from 0; None if any line needs a closer look."""
        data = piece.encode()
        if self.layout.decimal is None or not self.separator.isascii() or _has_odd_lines(piece, data):
            return None
        n_rows = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
        if self.separator != " " and not self._has_even_lines(data, n_rows):
            return None
        try:
            frame = self._parsed(data)
        except (ValueError, IndexError, OverflowError):
            return None
        if len(frame) != n_rows or (self.separator == " " and not self._is_full(frame)):
            return None

        block = Block(range(n_rows), np.empty((len(self.wanted), n_rows)))
        numeric = [place for place, position in enumerate(self.wanted) if position not in self.text_types]
        values = frame[[self.wanted[place] for place in numeric]].to_numpy(dtype=float).T
        block.numbers[numeric] = values
        if np.isnan(values).all(axis=0).any() and self._has_empty_row(data):
            return None
        for place, position in enumerate(self.wanted):
            if position in self.text_types:
                if (text := _text(frame[position])) is None:
                    return None
                block.texts[place] = text
        names = [name for name in self.layout.header if name]
        return None if not numeric and names and all(name in piece for name in names) else block

    def _parsed(self, data: bytes) -> pd.DataFrame:
        is_spaced = self.separator == " "
        read = range(self.width) if is_spaced else self.wanted
        types = (
            dict.fromkeys(read, np.dtype("S1"))
            | dict.fromkeys(self.wanted, np.dtype(float))
            | self.text_types
        )
        # Between spaces no cell is empty, so one that pandas adds to a short row must not pass.
        missing = cells.MISSING - {""} if is_spaced else cells.MISSING
        return pd.read_csv(
            io.BytesIO(data),
            sep=r"\s+" if is_spaced else self.separator,
            header=None,
            index_col=False,
            usecols=None if len(read) == self.width else read,
            dtype=types,
            decimal=self.layout.decimal,
            na_values=missing,
            keep_default_na=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
        )

    def _has_even_lines(self, data: bytes, n_rows: int) -> bool:
        """pandas would pad a short row, and with `usecols` cut a long one, in silence."""
        marks = data.translate(None, self._other_bytes)
        if b'"' in marks:
            marks = marks.replace(b'""', b"")
            if b'"' in marks:
                marks = re.sub(rb'"[^"\n]*"', b"", marks)
        line = marks[: marks.find(b"\n") + 1]
        extra = len(line) - self.width
        if extra not in (0, 1) or b'"' in line or marks != line * n_rows:
            return False
        return not extra or data.count(f"{self.separator}\n".encode()) == n_rows

    def _is_full(self, frame: pd.DataFrame) -> bool:
        last = frame.iloc[:, -1]
        empty = b"" if last.dtype.kind == "S" else ""
        return frame.shape[1] == self.width and (
            last.dtype.kind == "f" or not np.any(last.to_numpy() == empty)
        )

    def _has_empty_row(self, data: bytes) -> bool:
        return re.search(rb'\n[ \t"%s]*\n' % re.escape(self.separator.encode()), b"\n" + data) is not None


def _has_odd_lines(piece: str, data: bytes) -> bool:
    if b"\0" in data or b"\x1a" in data or "\ufeff" in piece:
        return True
    return any(mark in data for mark in (b"#", b"%", b"/")) and _NOT_A_ROW.search(b"\n" + data) is not None


def _text_type(first: Run) -> str | np.dtype:
    """Categories where names repeat. Ids stay bytes: millions of Python strings cost seconds."""
    if 2 * len(first.words) <= len(first.codes) or len(first.codes) < 100:
        return "category"
    longest = max(len(word.encode()) for word in first.words)
    return np.dtype(f"S{(longest + 12) // 8 * 8}")


def _text(column: pd.Series) -> Run | None:
    if column.dtype.kind == "S":
        spelt = np.ascontiguousarray(column.to_numpy())
        may_be_cut = spelt.view(np.uint8)[spelt.itemsize - 1 :: spelt.itemsize].any()
        return None if may_be_cut else Spellings(spelt)
    codes = column.array.codes
    words = [word.strip() for word in column.array.categories.tolist()]
    return (
        Words(np.where(codes < 0, len(words), codes), [*words, ""])
        if codes.min() < 0
        else Words(codes, words)
    )
