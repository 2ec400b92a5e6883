"""Text tables, read in pieces of whole lines."""

import re
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from typing import IO

import numpy as np

from mlhet.core.data import arrow
from mlhet.core.data.reading import Reading
from mlhet.core.data.table import Table
from mlhet.core.work import allowed_cores
from mlhet.files.formats import limits
from mlhet.files.formats.footer import MOST_FOOTER_ROWS
from mlhet.files.formats.grid import Block, Grid
from mlhet.files.formats.layout import JUDGED_ROWS, Row, find_layout
from mlhet.files.formats.part import Part
from mlhet.files.formats.separators import DECLARED, find_separator, split_columns, split_rows
from mlhet.files.formats.text import count_lines, pieces_of
from mlhet.files.formats.transposed import table_of_lines

_MOST_THREADS = 4


def read(stream: IO[bytes], source: str, reading: Reading, part: Part) -> Table:
    n_lines = 0 if part.rows else count_lines(stream)
    with closing(pieces_of(stream, source)) as pieces:
        head = next(pieces, "")
        separator = find_separator(head, reading.decimal)
        head = DECLARED.sub("\n", head)
        if reading.transpose:
            return table_of_lines(source, _rows(source, chain([head], pieces), separator), reading, separator)
        n_judged = JUDGED_ROWS + head.count("\n#")
        top = list(islice((row for row in split_rows(source, head, 1, separator) if any(row[1])), n_judged))
        layout = find_layout(source, top, reading, separator, part.keep_blank)
        grid = Grid(source, layout, part)
        limits.check_shape(source, n_lines - 1, len(grid.wanted))
        below_header = head.split("\n", layout.first_row - 1)[-1]
        with closing(_blocks(grid, chain([below_header], pieces))) as every:
            blocks = list(islice(every, 1 if part.rows else None))
    # A row is a summary only if it sums up every column, so read them all.
    if grid.claims and part.names is not None:
        stream.seek(0)
        return read(stream, source, reading, replace(part, names=None))
    return grid.table(blocks)


def _rows(source: str, pieces: Iterator[str], separator: str) -> Iterator[Row]:
    line = 1
    for piece in pieces:
        yield from split_rows(source, piece, line, separator)
        line += piece.count("\n")


def _blocks(grid: Grid, pieces: Iterator[str]) -> Generator[Block, None, None]:
    """The last lines of each piece are held back, since they may be the file's footer."""
    threads, line, held = min(allowed_cores(), _MOST_THREADS), grid.layout.first_row, ""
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
    rows, body = list(split_rows(grid.source, held, line, grid.body.separator)), grid.body
    # A job that is still running may have written only part of the last row.
    is_short = any(last := rows[-1][1]) and len(last) < min(body.length, grid.width)
    if is_short and not held.endswith("\n") and not body.is_comment(last):
        grid.record("left out, as it has no line end and lacks cells", rows.pop()[0])
    yield grid.last_block(rows)


def _block(grid: Grid, piece: str, line: int, n_lines: int) -> Block:
    """Arrow splits a piece whose lines are all plain rows. Any other piece is looked at row by row."""
    body, size = grid.body, n_lines * grid.width
    found = split_columns(piece, n_lines, body.separator, body.length) if _is_plain(grid, piece) else None
    # A cell past the last name must be empty, as it is after a closing comma.
    if found is not None and len(found) >= size and arrow.among(found[size:], [""]).all():
        return grid.block_of_columns(np.arange(line, line + n_lines, dtype=np.int32), found[:size])
    return grid.block_of_rows(split_rows(grid.source, piece, line, body.separator))


def _is_plain(grid: Grid, piece: str) -> bool:
    """Whether every line is an ordinary row: no comment, no repeated header, no empty line that matters."""
    if any(mark in piece for mark in "#%/") and re.search(r'\n[ \t"]*(#|%|//)', "\n" + piece):
        return False
    names = re.findall(r"\w+", " ".join(grid.layout.header[:20]))
    if grid.layout.header and all(name in piece for name in names) and re.search(r"\W+".join(names), piece):
        return False
    return not (grid.keeps_blank and "\n\n" in "\n" + piece)


def _before_last_lines(piece: str) -> tuple[str, str]:
    """Split the piece in two, so that the second part has all the last rows that could be a footer."""
    cut, count = len(piece.rstrip(",;\t| \n")), 0
    while cut and (count < 2 * MOST_FOOTER_ROWS or (piece.count('"', cut) % 2 and count < 400)):
        cut, count = piece.rfind("\n", 0, cut - 1) + 1, count + 1
    return piece[:cut], piece[cut:]
