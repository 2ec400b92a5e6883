"""Text tables, read in pieces of whole lines."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from itertools import chain
from typing import IO

import numpy as np

from mlhet.core.data import arrow
from mlhet.core.data.reading import Reading
from mlhet.core.data.table import Table
from mlhet.core.work import allowed_cores
from mlhet.files.formats.footer import MOST_FOOTER_ROWS
from mlhet.files.formats.grid import Block, Grid
from mlhet.files.formats.layout import Row, find_layout
from mlhet.files.formats.part import Part
from mlhet.files.formats.separators import find_separator, split_columns, split_rows
from mlhet.files.formats.text import TextFile

# In characters. Each piece costs a little for each column, so a wide table gets longer pieces.
HEAD, PIECE, _LONGEST_PIECE = 1 << 13, 1 << 20, 1 << 24
_FEWEST_HEAD_ROWS, _LARGEST_HEAD = 170, 1 << 21
_MOST_THREADS = 4


def read(stream: IO[bytes], source: str, reading: Reading, part: Part) -> Table:
    with closing(TextFile(stream, source)) as file:
        head = file.piece(HEAD)
        while not file.has_ended and len(head) < _LARGEST_HEAD and _data_lines(head) < _FEWEST_HEAD_ROWS:
            head += file.piece(len(head))
        separator = find_separator(head, reading.decimal)
        rows = [row for row in split_rows(source, head, 1, separator) if any(row[1])]
        declares_separator = bool(rows) and rows[0][1][0].startswith("sep=")
        layout = find_layout(source, rows[declares_separator:], reading, separator)
        grid = Grid(source, layout, reading, part, separator)

        first = max(layout.first_row, 1 + declares_separator)
        size = min(max(PIECE, 500 * len(head) // (1 + head.count("\n"))), _LONGEST_PIECE)
        pieces = chain(head.split("\n", first - 1)[first - 1 :], file.pieces(size))
        with closing(_blocks(grid, pieces, first)) as blocks:
            return grid.table(blocks)


def _data_lines(text: str) -> int:
    return text.count("\n") - text.count("\n#")


def _blocks(grid: Grid, pieces: Iterator[str], line: int) -> Generator[Block, None, None]:
    """The last lines of each piece are held back, since they may be the file's footer."""
    threads, held = min(allowed_cores(), _MOST_THREADS), ""
    pending: deque[Future[Block]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for piece in pieces:
            piece, held = _before_last_lines(held + piece)
            if n_lines := piece.count("\n"):
                pending.append(pool.submit(_block, grid, piece, line, n_lines))
                line += n_lines
            if len(pending) > threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
    rows = split_rows(grid.source, held, line, grid.separator)
    if not held.endswith("\n") and _is_cut(rows[-1], grid):
        grid.record("left out, as it has no line end and lacks cells", rows.pop()[0])
    yield grid.last_block(rows)


def _block(grid: Grid, piece: str, line: int, n_lines: int) -> Block:
    # Split by column, an empty line cannot be told from a row of empty cells.
    if not (grid.part.keep_blank and "\n\n" in "\n" + piece):
        found = split_columns(piece, n_lines, grid.separator, grid.layout.body.length)
        size = n_lines * grid.width
        # A cell past the last name must be empty, as it is after a closing comma.
        if found is not None and len(found) >= size and arrow.among(found[size:], [""]).all():
            return grid.block_of_columns(np.arange(line, line + n_lines, dtype=np.int32), found[:size])
    return grid.block_of_rows(split_rows(grid.source, piece, line, grid.separator))


def _before_last_lines(piece: str) -> tuple[str, str]:
    """The piece, cut between rows. Empty lines at the end do not count."""
    cut, count = len(piece.rstrip(",;\t| \n")), 0
    while cut and (count < 2 * MOST_FOOTER_ROWS or (piece.count('"', cut) % 2 and count < 400)):
        cut, count = piece.rfind("\n", 0, cut - 1) + 1, count + 1
    return piece[:cut], piece[cut:]


def _is_cut(last: Row, grid: Grid) -> bool:
    """Whether a job that is still running has written only part of the last row."""
    body, row = grid.layout.body, last[1]
    return any(row) and len(row) < min(body.length, grid.width) and not body.is_comment(row, grid.separator)
