"""What separates the cells of a line, and lines split there. A space stands for any run of blanks."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from mlhet.core.data import arrow, cells
from mlhet.core.data.arrow import Text
from mlhet.core.errors import InputError
from mlhet.files.formats import limits
from mlhet.files.formats.layout import JUDGED_ROWS, Row, is_marked

DECLARED = re.compile(r'\A"?sep=([^"\w\n])"?\W*?\n')
"""Excel's first line, which names the separator."""
_QUOTED = re.compile(r'"[^"]*"')
_FRAME = re.compile(r"\s*((```+|~~~+) ?\w*|\+([-=]+\+)+)\s*")
_WIDE = 200
_JUDGED_CHARACTERS = 4000


def is_blank(line: str) -> bool:
    """Whether a line is empty, a Markdown code fence, or the border of a printed table."""
    return not line.strip() or _FRAME.fullmatch(line) is not None


def find_separator(head: str, decimal: str | None) -> str:
    if declared := DECLARED.match(head):
        return declared[1]
    every = [line[:_JUDGED_CHARACTERS] for line in _QUOTED.sub("x", head).split("\n")[:-1] or [head]]
    plain = (line for line in every if not (is_blank(line) or is_marked([line.strip()])))
    lines = list(islice(plain, JUDGED_ROWS)) or every
    body = lines[len(lines) // 3 :]

    def splits(mark: str) -> bool:
        return 2 * sum(mark in line.strip(" ") for line in body) > len(body)

    def evenness(mark: str | None) -> int:
        return max(Counter(len(line.split(mark)) for line in lines).values())

    def numbers(mark: str | None) -> int:
        return sum(cells.is_number(cell.strip()) for line in body[:20] for cell in line.split(mark))

    marks = [mark for mark in "\t;|" if splits(mark)]
    if marks and marks[0] == "\t" and evenness(None) > evenness("\t") and _is_aligned(body):
        marks[:1] = [] if marks[1:] or splits(",") else [" "]
    if splits(",") and not _commas_are_in_numbers(lines, body, decimal):
        marks.append(",")
    if marks == [","] and evenness(None) > evenness(",") and numbers(None) > numbers(","):
        return " "  # the commas are within cells, as in the age group (19,39]
    if len(marks) > 1:
        # The true separator splits all lines alike. Commas within cells do not, as the header has none.
        return max(marks, key=lambda mark: (evenness(mark), numbers(mark)))
    if marks:
        return marks[0]
    is_spaced = 2 * sum(len(line.split()) > 1 for line in body) > len(body)
    return " " if is_spaced else next((mark for mark in "\t;," if mark in lines[0] and not splits(",")), " ")


def _is_aligned(lines: list[str]) -> bool:
    """Whether tabs can be treated like spaces, since no line has two words with only spaces between them."""
    return not any(re.search(r"[^\W\d] +[^\W\d]", line) for line in lines)


def _commas_are_in_numbers(lines: list[str], body: list[str], decimal: str | None) -> bool:
    """Whether the commas are decimal marks, as in "1 0,53". A line such as "1,53" could also be two cells."""
    with_commas = [word for line in body for word in line.split() if "," in word]
    if not all(cells.is_number(word) and not word.endswith(",") for word in with_commas):
        return False
    if "," in lines[0] and not any(map(cells.is_number, lines[0].split())):
        return False
    if decimal == "," or len(body[0].split()) > 1:
        return True
    has_one_name = len(lines[0].split()) == 1 and "," not in lines[0] and not cells.is_number(lines[0])
    return has_one_name or any(re.match(r"-0,|-?\d+,0\d", word) for word in with_commas)


def split_rows(source: str, piece: str, first_line: int, separator: str) -> Iterator[Row]:
    """The rows of any piece, each with the number of its first line. An empty line has no cells."""
    lines = [_prepared(line, separator) for line in piece.removesuffix("\n").split("\n")]
    reader, done = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    try:
        for record in reader:
            limits.check(source, len(record), limits.MAX_COLUMNS, "columns")
            if reader.line_num > done + 1 or (record and record[-1].endswith("\n")):
                # A cell spans lines. Two stray quotes would swallow the rows between them.
                list(csv.reader(lines[done : reader.line_num], reader.dialect, strict=True))
            is_empty_line = (len(record) < 2 or separator == " ") and is_blank(lines[done])
            yield first_line + done, [] if is_empty_line else list(map(str.strip, record))
            done = reader.line_num
    except csv.Error:
        raise InputError(
            f"{source}, row {first_line + done}: a quote is never closed, "
            f"or a cell is longer than {csv.field_size_limit():,} characters."
        ) from None


def _prepared(line: str, separator: str) -> str:
    line = line.replace("\t", " ").strip() if separator == " " else line
    # A quote in a comment must not open a cell.
    return (line.replace('"', "") if line.startswith("# ") and line.count('"') % 2 else line) + "\n"


def split_columns(piece: str, n_lines: int, separator: str, length: int) -> Text | None:
    """A fast `split_rows`, which gives one whole column after another.

    None if it cannot be used, as when a line is not empty and does not have `length` cells.
    """
    data = piece.encode()
    if separator == " ":
        data = data.replace(b"\t", b" ")
        while b"  " in data:
            data = data.replace(b"  ", b" ")
        data = data.replace(b"\n ", b"\n").replace(b" \n", b"\n").strip(b" ")
    elif b'"' in data and b' "' in data:  # Arrow sees no quote after a space
        return None
    if not separator.isascii() or (length == 1 and re.search(rb"```|~~~|\+[-=]", data)):
        return None
    # Arrow pays for each column, so a wide table goes to it as one long column.
    mark = separator.encode()
    is_wide = length > _WIDE and all(line.count(mark) == length - 1 for line in data.splitlines())
    names = ["all"] if is_wide else list(map(str, range(length)))
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data.replace(mark, b"\n") if is_wide else data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    found = arrow.end_to_end(table.columns)
    if len(found) != n_lines * length:
        return None
    if is_wide:
        by_column = np.arange(len(found), dtype=np.int32).reshape(-1, length).T.ravel()
        found = found.take(arrow.from_numpy(by_column))
    is_bare = piece.isascii() and not any(space in piece for space in " \t" if space != separator)
    return found if is_bare and separator != " " else pc.utf8_trim_whitespace(found)
