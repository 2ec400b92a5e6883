"""Cells of text, from a delimited file or a workbook, as a table. A row that could be data is data."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from mlhet.core.data import arrow
from mlhet.core.data.arrow import Text
from mlhet.core.data.column import Column
from mlhet.core.data.origin import Origin
from mlhet.core.data.parsing import plain_numbers
from mlhet.core.data.reading import Reading
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError
from mlhet.files.formats import footer, limits
from mlhet.files.formats.layout import Layout, Row, filled_width, find_layout, is_marked
from mlhet.files.formats.part import Part
from mlhet.files.formats.transposed import table_of_lines

_SPLITTING_ADVICE = {
    " ": " Spaces separate cells here: write NA where one is empty, and quote text with spaces.",
    ",": " A cell that holds a comma, a decimal comma too, must be in quotes.",
}


class Block(NamedTuple):
    """Consecutive rows of the wanted columns."""

    rows: np.ndarray
    """Their numbers in the file."""
    columns: Iterable[np.ndarray | Text]


def table_of_rows(
    source: str, rows: list[Row], reading: Reading, part: Part | None = None, notes: Sequence[str] = ()
) -> Table:
    """A table from cells whose numbers a program has spelt, with the decimal mark of `reading`."""
    part = replace(part or Part(), names=None)
    if reading.transpose:
        return table_of_lines(source, rows, reading, notes=notes)
    layout = find_layout(source, [row for row in rows if any(row[1])], reading, "", part.keep_blank)
    limits.check_shape(source, len(rows), len(layout.names))
    grid = Grid(source, layout, part)
    return grid.table([grid.last_block([row for row in rows if row[0] >= layout.first_row])], notes)


class Grid:
    """Applies a layout to rows, and keeps account of those that are not data."""

    def __init__(self, source: str, layout: Layout, part: Part) -> None:
        self.source, self.layout, self.body, self.part = source, layout, layout.body, part
        self.width = len(layout.names)
        self.keeps_blank = part.keep_blank or (part.may_be_paired and self.body.width == 1)
        self.wanted = [j for j, name in enumerate(layout.names) if part.wants(name)]
        self.claims: dict[int, list[str]] = {}
        """The last rows that call themselves a total, a mean or the like, by their numbers."""
        self._events: dict[str, set[int]] = {}
        # Neighbouring measurements become numbers in one call, which a wide table needs.
        runs = groupby(range(self.width), lambda j: (part.wants(layout.names[j]), layout.measured[j]))
        self._runs = [list(run) for (is_wanted, _), run in runs if is_wanted]

    def record(self, event: str, row: int) -> None:
        self._events.setdefault(event, set()).add(row)

    def last_block(self, rows: list[Row]) -> Block:
        """Remarks at the end are left out. Rows that claim to be summaries are checked by `table`."""
        last = [row for row in rows if any(row[1])][-footer.MOST_FOOTER_ROWS :]
        end = max((number for number, row in rows if row), default=0) + 1
        for number, row in reversed(last):
            if self.body.is_comment(row):
                self.record("skipped as a comment", number)
            elif footer.claims_to_sum_up(row, self.body, last):
                self.claims[number] = row
            elif number > self.layout.first_row and footer.is_remark(row, self.body):
                self.record("skipped as a footer", number)
            else:
                break
            end = number
        return self.block_of_rows(row for row in rows if row[0] < end or row[0] in self.claims)

    def block_of_rows(self, rows: Iterable[Row]) -> Block:
        kept = {number: self._fitted(number, row) for number, row in rows if self._is_data(number, row)}
        text = arrow.text_of(chain.from_iterable(zip(*kept.values(), strict=True)))
        return self.block_of_columns(np.array(list(kept), dtype=np.int32), text)

    def block_of_columns(self, numbers: np.ndarray, text: Text) -> Block:
        """`text` holds one whole column after another."""
        is_filled = arrow.to_numpy(pc.binary_length(text)).reshape(self.width, len(numbers)).any(axis=0)
        if not (self.keeps_blank or is_filled.all()):
            numbers, text = numbers[is_filled], text.filter(arrow.from_numpy(np.tile(is_filled, self.width)))
        return Block(numbers, chain(*(self._columns(text, run, len(numbers)) for run in self._runs)))

    def table(self, blocks: list[Block], notes: Sequence[str] = ()) -> Table:
        numbers = np.concatenate([block.rows for block in blocks])
        is_unbroken = len(numbers) and numbers[-1] - numbers[0] == len(numbers) - 1
        origin = Origin((self.source,), range(numbers[0], numbers[-1] + 1) if is_unbroken else numbers)
        columns = [
            Column(self.layout.names[j], self._joined(parts), origin, self.layout.decimal)
            for j, *parts in zip(self.wanted, *(block.columns for block in blocks), strict=True)
        ]
        if self.claims:
            top = np.flatnonzero(numbers < min(self.claims))
            above = [column.take(top).values_or_none for column in columns]
            summaries = [number for number in self.claims if self._is_summary(number, above)]
            origin = origin.take(rows := np.flatnonzero(~np.isin(numbers, summaries)))
            columns = [column.take(rows, origin) for column in columns]
        table = Table.of(self.source, columns, notes=[*notes, *self._notes()], rows=origin.rows)
        return replace(table, titles=self.layout.titles)

    def _columns(self, text: Text, run: list[int], n_rows: int) -> Iterable[np.ndarray | Text]:
        """Some neighbouring columns: as numbers, to save memory, if they are plain measurements; else as
        text.
        """
        is_measured, cells = self.layout.measured[run[0]], text[run[0] * n_rows : (run[-1] + 1) * n_rows]
        if is_measured and (values := plain_numbers(cells, self.layout.decimal.mark)) is not None:
            return values.reshape(len(run), n_rows)
        if is_measured and len(run) > 1:
            return [column for j in run for column in self._columns(text, [j], n_rows)]
        return [text[j * n_rows : (j + 1) * n_rows] for j in run]

    def _joined(self, parts: list[np.ndarray | Text]) -> np.ndarray | Text:
        if all(isinstance(part, np.ndarray) for part in parts):
            return np.concatenate(parts)
        return arrow.end_to_end(arrow.as_text(part, self.layout.decimal.mark or ".") for part in parts)

    def _is_summary(self, number: int, above: list[np.ndarray | None]) -> bool:
        if footer.sums_up(self.claims[number], above, self.layout.decimal.mark or "."):
            self.record("skipped as a summary of the rows above", number)
            return True
        self.record("read as data, since its numbers do not sum up the rows above", number)
        return False

    def _notes(self) -> list[str]:
        notes = []
        if titles := len(self.layout.titles):
            notes.append(f"{self.source}: skipped {titles} title row{'s' * (titles > 1)} above the data.")
        for event, rows in sorted(self._events.items(), key=lambda item: min(item[1])):
            more = f" and {len(rows) - 1:,} more" if len(rows) > 1 else ""
            notes.append(f"{self.source}, row {min(rows)}{more}: {event}.")
        return notes

    def _is_data(self, number: int, row: list[str]) -> bool:
        if not row:
            return self.width == 1  # there, an empty line is a row with an empty cell
        if (header := self.layout.header) and row[: len(header)] == header:
            self.record("skipped as a repeat of the header", number)
            return False
        if self.body.is_comment(row):
            self.record("skipped as a comment", number)
            return False
        if is_marked(row):
            self.record(f"read as data, since it fits the table, though it starts with {row[0][0]}", number)
        return True

    def _fitted(self, number: int, row: list[str]) -> list[str]:
        if len(row) == self.width:
            return row
        body, count = self.body, filled_width(row)
        # A cell split in two pushes the rest along, perhaps into a last column that is mostly empty.
        is_pushed = len(row) > max(self.width, body.length) and count > body.width
        if count > self.width or (count and body.separator == " ") or (is_pushed and body.separator):
            raise InputError(
                f"{self.source}, row {number}: {len(row)} cell{'s' * (len(row) != 1)} in a table of "
                f"{self.width} column{'s' * (self.width != 1)}.{_SPLITTING_ADVICE.get(body.separator, '')}"
            )
        if count and len(row) < max(filled_width(self.layout.names), body.width) and body.separator:
            self.record("shorter than the others, so the last cells are taken as missing", number)
        return (row + [""] * self.width)[: self.width]
