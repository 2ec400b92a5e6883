"""Text tables. The first and last lines are read one by one; the many between them, in bulk."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import IO

import numpy as np

from mlhet.core.data.reading import Reading
from mlhet.core.work import allowed_cores
from mlhet.files.formats import cells
from mlhet.files.formats.grid import Grid
from mlhet.files.formats.layout import Row, find_layout, is_comment
from mlhet.files.formats.separators import find_separator, is_blank, split_rows
from mlhet.files.formats.sheet import Block, Sheet
from mlhet.files.formats.text import Text

# In characters. Importing pandas takes longer than reading one piece without it.
HEAD, PIECE, TAIL = 1 << 16, 1 << 20, 1 << 14
_FEWEST_HEAD_ROWS, _LARGEST_HEAD = 60, 1 << 22
_MOST_THREADS = 4
# C's stdio, which R and MATLAB write through, sends a file to disk in multiples of this.
_BUFFER_BYTES = 4096


def open_sheet(stream: IO[bytes], source: str, reading: Reading) -> Sheet:
    file = _File(Text(stream, source), reading)
    layout = file.grid.layout
    return Sheet(source, layout.names, file.head, file.blocks, layout.decimal, file.grid.notes)


class _File:
    def __init__(self, text: Text, reading: Reading) -> None:
        self.text, self.source = text, text.source
        head = text.piece(HEAD)
        while not text.has_ended and len(head) < _LARGEST_HEAD and _data_lines(head) < _FEWEST_HEAD_ROWS:
            head += text.piece(len(head))
        # The footer is told from the rows above it, so the last piece must not be tiny.
        self._ahead = text.piece(TAIL)
        if text.has_ended:
            head, self._ahead = head + self._ahead, ""
        self.separator = find_separator(head, reading.decimal)
        self._next_line = 1 + head.count("\n")
        self._line_length = len(head) // self._next_line

        rows = split_rows(self.source, head, 1, self.separator)
        if rows and rows[0][1][0].startswith("sep="):
            del rows[0]
        cut = None if self._ahead else self._take_cut_line(head, rows)
        self.grid = Grid(self.source, find_layout(self.source, rows, reading, self.separator), self.separator)
        self._head_rows = rows
        self._note_cut(cut)

    def head(self) -> Block:
        return self.grid.block(self._head_rows, range(self.grid.width), is_last=not self._ahead)

    def blocks(self, wanted: Sequence[int]) -> Iterator[Block]:
        head = self.grid.block(self._head_rows, wanted, is_last=not self._ahead)
        yield head
        if not self._ahead:
            return
        line = self._next_line
        for piece, block in self._tried_in_bulk(self._middle(), wanted, head):
            if block is None:
                yield self.grid.block(
                    split_rows(self.source, piece, line, self.separator), wanted, is_last=False
                )
                line += piece.count("\n")
            elif isinstance(block.rows, range):
                yield replace(block, rows=range(line, line + len(block.rows)))
                line += len(block.rows)
            else:
                yield replace(block, rows=np.add(block.rows, line))
                line += piece.count("\n")
        rows = split_rows(self.source, self._ahead, line, self.separator)
        self._note_cut(self._take_cut_line(self._ahead, rows))
        yield self.grid.block(rows, wanted, is_last=True)

    def _middle(self) -> Iterator[str]:
        """The pieces after the head. The file's last lines stay behind in `_ahead`."""
        for piece in self.text.pieces(PIECE):
            piece = self._ahead + piece
            cut = piece.rfind("\n", 0, max(0, len(piece) - max(TAIL, 3 * self._line_length))) + 1
            while cut and piece.count('"', cut) % 2 and len(piece) - cut < 4 * TAIL:
                cut = piece.rfind("\n", 0, cut - 1) + 1
            self._ahead = piece[cut:]
            if cut:
                yield piece[:cut]

    def _tried_in_bulk(
        self, pieces: Iterator[str], wanted: Sequence[int], head: Block
    ) -> Iterator[tuple[str, Block | None]]:
        first = list(islice(pieces, 2))
        if len(first) < 2:
            yield from ((piece, None) for piece in first)
            return
        from concurrent.futures import Future, ThreadPoolExecutor

        from mlhet.files.formats.bulk import Bulk

        bulk = Bulk(self.grid.layout, self.separator, wanted, head)
        threads = min(allowed_cores(), _MOST_THREADS)
        pending: deque[tuple[str, Future[Block | None]]] = deque()
        with ThreadPoolExecutor(threads) as pool:
            for piece in chain(first, pieces):
                pending.append((piece, pool.submit(bulk.block, piece)))
                if len(pending) > threads:
                    piece, future = pending.popleft()
                    yield piece, future.result()
            yield from ((piece, future.result()) for piece, future in pending)

    def _take_cut_line(self, last_piece: str, rows: list[Row]) -> int | None:
        """Remove a last row that a running job has half written, and give its number."""
        if len(rows) < 3 or is_blank(last_piece[last_piece.rfind("\n") + 1 :]):
            return None
        last, above = rows[-1][1], [row for _, row in rows[1:-1][-200:]]
        is_at_flush = self.text.bytes_read % _BUFFER_BYTES == 0
        may_go_on = any(len(row[-1]) > len(last[-1]) for row in above)
        if is_comment(last) or not ((is_at_flush and may_go_on) or _looks_cut(last, above)):
            return None
        return rows.pop()[0]

    def _note_cut(self, row: int | None) -> None:
        if row is not None:
            self.grid.record("left out, as it has no line end and seems only partly written", row)


def _data_lines(text: str) -> int:
    return text.count("\n") - text.count("\n#")


def _looks_cut(last: list[str], above: list[list[str]]) -> bool:
    """Whether a row without a line end stops short. Editors also save complete rows that way."""
    if len(last) < min(map(len, above)):
        return True
    cell = last[-1]
    column = [row[len(last) - 1] for row in above if len(row) == len(last)]
    if not column or cell in column:
        return False
    if not cell:
        return len(column) >= 10
    if not all(cells.is_number(other) or cells.is_missing(other) for other in column):
        return len(set(column)) < len(column) / 2 and any(other.startswith(cell) for other in column)
    if not cells.is_number(cell):
        return cells.is_number(cell + "0") or cell in ("N", "n", "Na")
    # A program writes every number to the same precision.
    lengths = {len(other.lstrip("+-")) for other in column if not cells.is_missing(other)}
    if len(column) < 10 or not lengths or min(lengths) < 5:
        return False
    return len(cell.lstrip("+-")) < min(lengths) - (0 if len(lengths) == 1 else 2)
