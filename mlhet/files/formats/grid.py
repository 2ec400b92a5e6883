"""Rows of text cells, from a delimited file or a workbook, made into blocks of columns."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import repeat
from math import isclose, isfinite
from typing import Any

import numpy as np

from mlhet.core.data.reading import Reading
from mlhet.core.errors import InputError
from mlhet.files.formats import cells
from mlhet.files.formats.layout import Layout, Row, filled_width, find_layout, is_comment
from mlhet.files.formats.sheet import HEAD_ROWS, Block, Sheet, Words

MOST_FOOTER_ROWS = 20
_TOTAL = re.compile(r"(grand )?totals?|summe|gesamt")
_STATISTICS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(["mean", "average", "mittelwert"], np.mean),
    **dict.fromkeys(["sd", "std", "stdev"], partial(np.std, ddof=1)),
    "sum": sum,
    "median": np.median,
    "min": min,
    "max": max,
    "count": len,
}


def sheet_of_rows(source: str, rows: list[Row], reading: Reading, notes: Sequence[str] = ()) -> Sheet:
    """A sheet from cells whose numbers a program has spelt, with the decimal mark of `reading`."""
    layout = find_layout(source, rows[:HEAD_ROWS], replace(reading, decimal=reading.decimal or "."))
    grid = Grid(source, layout)
    return Sheet(
        source,
        layout.names,
        head=lambda: grid.block(rows[:HEAD_ROWS], range(grid.width), is_last=len(rows) <= HEAD_ROWS),
        blocks=lambda wanted: iter([grid.block(rows, wanted, is_last=True)]),
        decimal=layout.decimal,
        notes=lambda: [*notes, *grid.notes()],
    )


class Grid:
    """Applies a layout to rows, and keeps account of those that are not data."""

    def __init__(self, source: str, layout: Layout, separator: str = "") -> None:
        self.source, self.layout, self.separator = source, layout, separator
        self.width = len(layout.names)
        self._events: dict[str, set[int]] = {}

    def block(self, rows: list[Row], wanted: Sequence[int], is_last: bool) -> Block:
        rows = [row for row in rows if self._is_data(*row)]
        if is_last:
            rows = self._without_footer(rows)
        full = [row if len(row) == self.width else self._fitted(number, row) for number, row in rows]
        columns = list(zip(*full, strict=True)) or [()] * self.width
        block = Block(np.array([number for number, _ in rows]), np.empty((len(wanted), len(rows))))
        for place, position in enumerate(wanted):
            if position not in self.layout.text_columns:
                try:
                    block.numbers[place] = list(
                        map(cells.plain_number, columns[position], repeat(self.layout.decimal))
                    )
                    continue
                except ValueError:
                    pass
            block.texts[place] = Words.of(columns[position])
        return block

    def record(self, event: str, row: int) -> None:
        self._events.setdefault(event, set()).add(row)

    def notes(self) -> list[str]:
        titles = self.layout.titles
        notes = (
            [f"{self.source}: skipped {titles} title row{'s' * (titles > 1)} above the data."]
            if titles
            else []
        )
        for event, rows in self._events.items():
            more = f" and {len(rows) - 1:,} more" if len(rows) > 1 else ""
            notes.append(f"{self.source}, row {min(rows)}{more}: {event}.")
        return notes

    def _is_data(self, number: int, row: list[str]) -> bool:
        layout = self.layout
        if number < layout.first_row:
            return False
        if is_comment(row) and not layout.hash_is_data:
            if (
                0 in layout.text_columns
                and len(row) == self.width > 1
                and re.match(r"\W\w", row[0])
                and any(map(cells.is_number, row))
            ):
                raise InputError(
                    f"{self.source}, row {number} starts with {row[0][0]}, so it may be a comment or data. "
                    "Delete the row or that mark."
                )
            self.record("skipped as a comment", number)
            return False
        if layout.header and row[: len(layout.header)] == layout.header:
            self.record("skipped as a repeat of the header", number)
            return False
        return True

    def _without_footer(self, rows: list[Row]) -> list[Row]:
        end = len(rows)
        while end > max(1, len(rows) - MOST_FOOTER_ROWS):
            if not self._is_footer(rows[end - 1][1], [row for _, row in rows[: end - 1]]):
                break
            end -= 1
            self.record("skipped as a footer", rows[end][0])
        return rows[:end]

    def _is_footer(self, row: list[str], above: list[list[str]]) -> bool:
        """Whether a last row is a remark or a summary, not a subject with missing values."""
        position, first = next((i, cell) for i, cell in enumerate(row) if cell)
        if cells.is_number(first) or cells.is_missing(first):
            return False
        column = [other[position] for other in above[: len(above) // 2 + 1][-200:] if position < len(other)]
        if first in column:
            return False
        word = first.rstrip(": ").lower()
        if _TOTAL.fullmatch(word):
            return True
        if word in _STATISTICS:
            # Among other names, such as those of features or authors, it has to prove itself.
            is_among_names = len(set(column)) == len(column) and not re.search(r"\d", "".join(column))
            return not (is_among_names and all(row[position:])) or self._sums_up(word, row, above)
        if self.width == 1 or any(map(cells.is_number, row[position + 1 :])):
            return self.separator == " " and len(row) != self.width and any(map(cells.is_number, column))
        is_remark = " " in first and not any(" " in cell for cell in column)
        among_numbers = 2 * sum(map(cells.is_number, column)) > len(column)
        is_bare = len(row) == 1 or (self.separator == " " and len(row) != self.width)
        return is_remark or among_numbers or is_bare

    def _sums_up(self, statistic: str, row: list[str], above: list[list[str]]) -> bool:
        data = [other for other in above if len(other) == len(row) and other[0].lower() not in _STATISTICS]
        stated, *values = (cells.number(other[-1], self.layout.decimal or ".") for other in [row, *data])
        known = [value for value in values if value is not None and isfinite(value)]
        return (
            stated is not None
            and len(known) > 1
            and isclose(stated, _STATISTICS[statistic](known), rel_tol=0.01)
        )

    def _fitted(self, number: int, row: list[str]) -> list[str]:
        layout, count = self.layout, filled_width(row)
        # A cell split in two pushes the rest along, perhaps into a last column that is mostly empty.
        is_pushed = len(row) > max(self.width, layout.usual_length) and count > layout.usual_width
        if count > self.width or self.separator == " " or (is_pushed and self.separator):
            advice = {
                " ": "Spaces separate cells here: write NA where one is empty, and quote text with spaces.",
                ",": "A cell that holds a comma, a decimal comma too, must be in quotes.",
            }.get(self.separator, "")
            raise InputError(
                f"{self.source}, row {number}: {len(row)} cell{'s' * (len(row) != 1)} in a table of "
                f"{self.width} column{'s' * (self.width != 1)}. {advice}".rstrip()
            )
        if len(row) < max(filled_width(layout.names), layout.usual_width) and self.separator:
            self.record("shorter than the others, so the last cells are taken as missing", number)
        return (row + [""] * self.width)[: self.width]
