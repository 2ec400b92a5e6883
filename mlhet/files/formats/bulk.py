"""The quick way through a piece of text in which every line is a plain row. It gives what `Grid` gives."""

import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mlhet.files.formats import cells
from mlhet.files.formats.layout import Layout
from mlhet.files.formats.sheet import Block, Run, Spellings, Words

_COMMENT = re.compile(rb'\n[ \t"]*(?!#N/A)(?:[#%]|//)')
_NEWLINE = ord("\n")
MOST_FRAME_COLUMNS = 100


class _Irregular(ValueError):
    """Some line needs a closer look."""


class Bulk:
    def __init__(self, layout: Layout, separator: str, wanted: Sequence[int], head: Block) -> None:
        """`head` holds the first rows of the wanted columns."""
        self.layout, self.separator = layout, separator
        self.width = len(layout.names)
        self.wanted = np.array(wanted, dtype=int)
        self.texts = {place: column for place, column in enumerate(wanted) if column in layout.text_columns}
        self._text_types = {column: _text_type(head.texts[place]) for place, column in self.texts.items()}
        self._measured = set(layout.measured_columns)
        if len(wanted) <= MOST_FRAME_COLUMNS:
            plain = (
                (column, head.numbers[place])
                for place, column in enumerate(wanted)
                if place not in head.texts
            )
            self._measured.update(column for column, values in plain if _is_measurement(values))
        # Once it has freed a large block, glibc keeps smaller ones for reuse (mallopt(3), the dynamic
        # mmap threshold). Otherwise each piece faults in fresh pages, a fifth of the whole time.
        np.empty(31 << 20, dtype=np.uint8)
        self._other_bytes = bytes(set(range(256)) - set(f'{separator}"\n'.encode()))

    def block(self, piece: str) -> Block | None:
        """The rows, numbered from 0; None if any line is not a plain row."""
        block = self._block(piece)
        if block is None and ("\n\n" in piece or piece.startswith("\n")):
            # Python's csv module puts an empty line after every row on Windows.
            lines = piece.split("\n")
            if piece.strip() and (block := self._block("\n".join(filter(None, lines)) + "\n")):
                return replace(block, rows=[i for i, line in enumerate(lines) if line])
        return block

    def _block(self, piece: str) -> Block | None:
        data = piece.encode()
        if self.layout.decimal is None or not self.separator.isascii() or _has_odd_lines(piece, data):
            return None
        try:
            is_wide = len(self.wanted) > MOST_FRAME_COLUMNS
            block = self._stacked(data) if is_wide else self._framed(data, self._text_types)
        except (ValueError, IndexError, OverflowError):
            return None
        # An empty row is missing in every column, and a repeat of the header is no number in any.
        numeric = next((place for place in range(len(self.wanted)) if place not in block.texts), None)
        if numeric is None and self.layout.header and all(name in piece for name in self.layout.header):
            return None
        if numeric is None or np.isnan(block.numbers[numeric]).any():
            empty_row = rb'\n[ \t"%s]*\n' % re.escape(self.separator.encode())
            return None if re.search(empty_row, b"\n" + data) else block
        return block

    def _framed(self, data: bytes, text_types: dict[int, str]) -> Block:
        types = dict.fromkeys(self.wanted.tolist(), "float64") | text_types
        if self.separator == " ":
            n_rows = int(np.count_nonzero(np.frombuffer(data, np.uint8) == _NEWLINE))
            # No cell is empty here, so one that pandas adds to a short row must not pass as missing.
            types = dict.fromkeys(range(self.width), "S1") | types
            frame = self._parsed(data, sep=r"\s+", dtype=types, na_values=self._missing(types, but={""}))
            last = frame.iloc[:, -1].to_numpy()
            if frame.shape[1] != self.width or (last.dtype.kind != "f" and not last.astype(bool).all()):
                raise _Irregular
        else:
            n_rows, _ = self._shape(data)
            frame = self._parsed(
                data, sep=self.separator, dtype=types, usecols=list(types), na_values=self._missing(types)
            )
        if len(frame) != n_rows:
            raise _Irregular
        # pandas turns categories such as 007 and TRUE into numbers, and their spelling is lost.
        coded = (column for column, kind in text_types.items() if kind == "category")
        if respelt := [column for column in coded if frame[column].array.categories.dtype.kind != "O"]:
            return self._framed(data, text_types | dict.fromkeys(respelt, "object"))
        block = Block(range(n_rows), np.empty((len(self.wanted), n_rows)))
        for place, column in enumerate(self.wanted.tolist()):
            if place in self.texts:
                block.texts[place] = _text(frame[column])
            else:
                block.numbers[place] = frame[column].to_numpy()
        return block

    def _stacked(self, data: bytes) -> Block:
        """pandas pays for every column of a frame, so a wide table goes to it as one long column."""
        if self.separator == " ":
            data = b"\n".join(b" ".join(line.split()) for line in data.split(b"\n"))
        n_rows, width = self._shape(data)
        stack = bytearray(data.replace(self.separator.encode(), b"\n"))
        edges = np.append(0, np.flatnonzero(np.frombuffer(stack, np.uint8) == _NEWLINE) + 1)
        if len(edges) != n_rows * width + 1:  # a separator within quotes
            raise _Irregular
        texts = {}
        for column in self.layout.text_columns | self.layout.measured_columns:
            spans = list(
                zip(edges[column:-1:width].tolist(), edges[column + 1 :: width].tolist(), strict=True)
            )
            texts[column] = Words.of(_unquoted(data[start : stop - 1].decode()) for start, stop in spans)
            for start, stop in spans:
                stack[start : stop - 1] = b"0" * (stop - 1 - start)
        values = self._parsed(stack, sep="\x1f", names=[0], dtype="float64", na_values=cells.MISSING)[
            0
        ].to_numpy()
        numbers = values.reshape(n_rows, width).T[self.wanted]
        places = np.flatnonzero(np.isin(self.wanted, list(texts))).tolist()
        return Block(range(n_rows), numbers, {place: texts[self.wanted[place]] for place in places})

    def _missing(self, columns: Iterable[int], but: Iterable[str] = ()) -> dict[int, frozenset[str]]:
        usual = cells.MISSING.difference(but)
        wider = usual | cells.NO_NUMBER | {word.capitalize() for word in cells.NO_NUMBER}
        return {column: wider if column in self._measured else usual for column in columns}

    def _parsed(self, data: bytes | bytearray, **options: Any) -> pd.DataFrame:
        return pd.read_csv(
            io.BytesIO(data),
            **options,
            keep_default_na=False,
            header=None,
            index_col=False,
            decimal=self.layout.decimal,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
        )

    def _shape(self, data: bytes) -> tuple[int, int]:
        """The lines, and the cells in each. pandas would pad a short line, or cut a long one, in silence."""
        marks = data.translate(None, self._other_bytes)
        line = marks[: marks.find(b"\n") + 1]
        if b'"' in marks:
            is_even = marks == line * (len(marks) // len(line))
            copies, marks = (len(marks) // len(line), line) if is_even else (1, marks)
            marks = re.sub(rb'"[^"\n]*"', b"", marks.replace(b'""', b"")) * copies
            line = marks[: marks.find(b"\n") + 1]
        n_rows, extra = len(marks) // len(line), len(line) - self.width
        if b'"' in line or marks != line * n_rows or extra not in (0, 1):
            raise _Irregular
        if extra and len(line) != self.layout.usual_length:
            raise _Irregular
        if extra and data.count(f"{self.separator}\n".encode()) != n_rows:
            raise _Irregular
        return n_rows, len(line)


def _is_measurement(values: np.ndarray) -> bool:
    """Whether these first values make a None further down a missing value, and no category."""
    return len(np.unique(values[values > np.floor(values)])) > cells.FEW_LEVELS


def _has_odd_lines(piece: str, data: bytes) -> bool:
    if any(mark in data for mark in b"\0\x1a\x1f") or "\ufeff" in piece:
        return True
    return any(mark in data for mark in b"#%/") and _COMMENT.search(b"\n" + data) is not None


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    return cell[1:-1].replace('""', '"').strip() if cell.startswith('"') else cell


def _text_type(first: Run) -> str:
    """Categories where names repeat. Ids stay bytes: millions of Python strings cost seconds."""
    if 2 * len(first.words) <= len(first) or len(first) < 100:
        return "category"
    longest = max(len(word.encode()) for word in first.words)
    return f"S{(longest + 12) // 8 * 8}"


def _text(column: pd.Series) -> Run:
    if column.dtype.kind == "S":
        spelt = np.ascontiguousarray(column.to_numpy())
        if spelt.view(np.uint8)[spelt.itemsize - 1 :: spelt.itemsize].any():  # perhaps cut off
            raise _Irregular
        return Spellings(spelt)
    is_coded = isinstance(column.dtype, pd.CategoricalDtype)
    codes, found = (column.array.codes, column.array.categories) if is_coded else column.factorize()
    words = [word.strip() for word in found.tolist()]
    if codes.min() < 0:
        return Words(np.where(codes < 0, len(words), codes), [*words, ""])
    return Words(codes, words)
