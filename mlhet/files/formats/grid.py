"""Cells of text, from a delimited file or a workbook, as a table. A row that could be data is data."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlhet.core.data import arrow, cells
from mlhet.core.data.arrow import Text
from mlhet.core.data.column import Column
from mlhet.core.data.origin import Origin
from mlhet.core.data.parsing import DecimalMark, plain_numbers
from mlhet.core.data.reading import Reading
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError
from mlhet.files.formats import footer, limits
from mlhet.files.formats.layout import Layout, Row, filled_width, find_layout, is_marked
from mlhet.files.formats.part import Part

_HEAD_ROWS = 1000


class Block(NamedTuple):
    """Consecutive rows of the wanted columns. Text holds one whole column after another."""

    rows: np.ndarray
    """Their numbers in the file."""
    measured: np.ndarray | Text
    """Columns by rows; or text, if some cell is not a plain number."""
    others: Text


def table_of_rows(
    source: str, rows: list[Row], reading: Reading, part: Part, notes: Sequence[str] = ()
) -> Table:
    """A table from cells whose numbers a program has spelt, with the decimal mark of `reading`."""
    filled = [row for row in rows if any(row[1])]
    layout = find_layout(source, filled[:_HEAD_ROWS], replace(reading, decimal=reading.decimal or "."))
    grid = Grid(source, layout, reading, part)
    return grid.table([grid.last_block([row for row in rows if row[0] >= layout.first_row])], notes)


def _kept(text: Text, columns: np.ndarray, rows: np.ndarray) -> Text:
    if rows.all() and text.num_chunks == len(columns) and len(text.chunk(0)) == len(rows):
        return pa.chunked_array(compress(text.chunks, columns), text.type)  # which copies nothing
    return text.filter(arrow.from_numpy(np.outer(columns, rows).ravel()))


class Grid:
    """Applies a layout to rows, and keeps account of those that are not data."""

    def __init__(
        self, source: str, layout: Layout, reading: Reading, part: Part, separator: str = ""
    ) -> None:
        self.source, self.layout, self.part, self.separator = source, layout, part, separator
        self.decimal = DecimalMark(layout.decimal, reading.decimal is not None)
        self.width = len(layout.names)
        self.wanted = [i for i, name in enumerate(layout.names) if part.wants(name)]
        self._is_wanted = np.isin(np.arange(self.width), self.wanted)
        self._is_measured = np.array(layout.measured, dtype=bool)
        self._events: dict[str, set[int]] = {}
        self._claims: list[tuple[str, Row]] = []

    def record(self, event: str, row: int) -> None:
        self._events.setdefault(event, set()).add(row)

    def block_of_rows(self, rows: list[Row]) -> Block:
        body, is_blank_line_a_row = self.layout.body, self.width == 1
        full = [
            (number, self._fitted(number, row))
            for number, row in rows
            if (row or is_blank_line_a_row)
            and not (len(row) != body.length and any(row) and self._is_skipped(number, row))
        ]
        flat = arrow.text_of(row[j] for j in range(self.width) for _, row in full)
        return self.block_of_columns(np.array([number for number, _ in full], dtype=np.int32), flat)

    def last_block(self, rows: list[Row]) -> Block:
        """Remarks at the end are left out. Rows that claim to be summaries are checked by `table`."""
        body, end = self.layout.body, len(rows)
        last = [i for i in range(len(rows)) if any(rows[i][1])][-footer.MOST_FOOTER_ROWS :]
        skipped = set()
        for i in reversed(last):
            number, row = rows[i]
            if body.is_comment(row, self.separator):
                continue
            if (word := footer.statistic_in(row, body, [rows[k][1] for k in last])) and any(
                map(cells.is_number, row)
            ):
                self._claims.append((word, rows[i]))
            elif number > self.layout.first_row and footer.is_remark(row, body, self.separator):
                self.record("skipped as a footer", number)
                skipped.add(i)
            else:
                break
            end = i
        while end and not rows[end - 1][1]:
            end -= 1
        return self.block_of_rows(
            [row for i, row in enumerate(rows) if i < end or (any(row[1]) and i not in skipped)]
        )

    def block_of_columns(self, numbers: np.ndarray, text: Text) -> Block:
        """Every row passes here. Only those that start like a comment or like the header are looked at."""
        n, header = len(numbers), self.layout.header
        lengths = arrow.to_numpy(pc.binary_length(text)).reshape(self.width, n)
        starts = arrow.first_bytes(text[:n])
        is_suspect = (starts == ord("#")) | (starts == ord("%")) | (starts == ord("/"))
        if header and (alike := np.flatnonzero(lengths[len(header) - 1] == len(header[-1].encode()))).size:
            is_suspect[alike] |= arrow.among(
                text.take(arrow.from_numpy(alike + n * (len(header) - 1))), header[-1:]
            )
        is_kept = np.logical_or(lengths.any(axis=0), self.part.keep_blank)
        if len(suspects := np.flatnonzero(is_suspect)):
            flat = text.take(
                arrow.from_numpy((suspects[:, None] + n * np.arange(self.width)).ravel())
            ).to_pylist()
            for k, i in enumerate(suspects):
                is_kept[i] = not self._is_skipped(
                    int(numbers[i]), flat[k * self.width : (k + 1) * self.width]
                )
        measured, others = (
            _kept(text, self._is_wanted & columns, is_kept)
            for columns in (self._is_measured, ~self._is_measured)
        )
        values = plain_numbers(measured, self.decimal.mark)
        shape = np.count_nonzero(self._is_wanted & self._is_measured), np.count_nonzero(is_kept)
        return Block(numbers[is_kept], measured if values is None else values.reshape(shape), others)

    def table(self, blocks: Iterable[Block], notes: Sequence[str] = ()) -> Table:
        read, n_rows = [], 0
        for block in blocks:
            read.append(block)
            n_rows += len(block.rows)
            limits.check_shape(self.source, n_rows, len(self.wanted))
            if n_rows >= (self.part.rows or np.inf) + footer.MOST_FOOTER_ROWS:
                break
        numbers = np.concatenate([block.rows for block in read])
        is_unbroken = n_rows and numbers[-1] - numbers[0] == n_rows - 1
        origin = Origin((self.source,), range(numbers[0], numbers[-1] + 1) if is_unbroken else numbers)
        found = self._columns(read)
        columns = [Column(self.layout.names[j], found[j], origin, self.decimal) for j in self.wanted]
        if summaries := self._summaries(columns, numbers):
            rows = np.flatnonzero(~np.isin(numbers, summaries))
            origin = origin.take(rows)
            columns = [column.take(rows, origin) for column in columns]
        return Table.of(self.source, columns, notes=[*notes, *self._notes()], rows=origin.rows)

    def _summaries(self, columns: list[Column], numbers: np.ndarray) -> list[int]:
        """The last rows whose every number is the statistic that they name."""
        found = []
        if not self._claims:
            return []
        top = np.arange(numbers.searchsorted(self._claims[-1][1][0]))
        above = {j: c.take(top).values_or_none for j, c in zip(self.wanted, columns, strict=True)}
        for word, (number, row) in self._claims:
            checks = [
                values is not None and footer.is_statistic(word, row[j], self.decimal.mark or ".", values)
                for j, values in above.items()
                if j < len(row) and cells.is_number(row[j])
            ]
            if all(checks):
                self.record("skipped as a summary of the rows above", number)
                found.append(number)
            else:
                self.record(f"read as data, since its numbers are not the {word} of the rows above", number)
        return found

    def _columns(self, blocks: list[Block]) -> dict[int, np.ndarray | Text]:
        measured = [j for j in self.wanted if self.layout.measured[j]]
        others = [j for j in self.wanted if not self.layout.measured[j]]

        def part(found: np.ndarray | Text, k: int, n: int) -> Text:
            if isinstance(found, np.ndarray):
                return pc.replace_substring(arrow.as_text(found[k]), ".", self.decimal.mark or ".")
            return found[k * n : (k + 1) * n]

        columns: dict[int, np.ndarray | Text] = {
            j: arrow.end_to_end(part(b.others, k, len(b.rows)) for b in blocks) for k, j in enumerate(others)
        }
        for k, j in enumerate(measured):
            numbers = [
                b.measured[k]
                if isinstance(b.measured, np.ndarray)
                else plain_numbers(part(b.measured, k, len(b.rows)), self.decimal.mark)
                for b in blocks
            ]
            if len(plain := [values for values in numbers if values is not None]) == len(blocks):
                columns[j] = np.concatenate(plain)
            else:
                columns[j] = arrow.end_to_end(part(b.measured, k, len(b.rows)) for b in blocks)
        return columns

    def _notes(self) -> list[str]:
        titles = self.layout.titles
        notes = [f"{self.source}: skipped {titles} title row{'s' * (titles > 1)} above the data."] * (
            titles > 0
        )
        for event, rows in sorted(self._events.items(), key=lambda item: min(item[1])):
            more = f" and {len(rows) - 1:,} more" if len(rows) > 1 else ""
            notes.append(f"{self.source}, row {min(rows)}{more}: {event}.")
        return notes

    def _is_skipped(self, number: int, row: list[str]) -> bool:
        header = self.layout.header
        if header and row[: len(header)] == header:
            self.record("skipped as a repeat of the header", number)
        elif self.layout.body.is_comment(row, self.separator):
            self.record("skipped as a comment", number)
        else:
            if is_marked(row):
                self.record(
                    f"read as data, since it fits the table, though it starts with {row[0][0]}", number
                )
            return False
        return True

    def _fitted(self, number: int, row: list[str]) -> list[str]:
        if len(row) == self.width:
            return row
        body, count = self.layout.body, filled_width(row)
        # A cell split in two pushes the rest along, perhaps into a last column that is mostly empty.
        is_pushed = len(row) > max(self.width, body.length) and count > body.width
        if count > self.width or (count and self.separator == " ") or (is_pushed and self.separator):
            advice = {
                " ": "Spaces separate cells here: write NA where one is empty, and quote text with spaces.",
                ",": "A cell that holds a comma, a decimal comma too, must be in quotes.",
            }.get(self.separator, "")
            raise InputError(
                f"{self.source}, row {number}: {len(row)} cell{'s' * (len(row) != 1)} in a table of "
                f"{self.width} column{'s' * (self.width != 1)}. {advice}".rstrip()
            )
        if count and len(row) < max(filled_width(self.layout.names), body.width) and self.separator:
            self.record("shorter than the others, so the last cells are taken as missing", number)
        return (row + [""] * self.width)[: self.width]
