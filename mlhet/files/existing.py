"""What a file that is about to be replaced holds: a user's data, or an earlier result."""

import csv
import math
import re
from collections import Counter
from pathlib import Path

from mlhet.core.data.options import as_number

_START_BYTES = 1 << 18
_LINES = 200
_DOCUMENTS = (b"\x89PNG", b"%PDF", b"<?xml", b"<!doctype", b"<!DOCTYPE", b"{\n")
"""How figures, pages, JSON results and saved rules begin."""

_RESULT_COLUMNS = (
    {"accuracy", "auc", "d"},
    {"subtypes", "d", "accuracy"},
    {"recommended", "outside_range"},
    {"feature", "verdict", "contribution"},
    {"feature", "verdict", "p_differs"},
    {"accuracy_recentred", "accuracy_frozen"},
    {"p_value", "p_adjusted", "name"},
    {"measure", "published_mean"},
    {"replicate", "correlation", "discriminative"},
    {"replicate", "d_single", "d_cross"},
    {"replicate", "tdr", "mcc"},
    {"replicate", "x3_nbi"},
    {"name", "selected", "score"},
    {"accuracy", "expected", "f_subtypes"},
    {"n_observed_expected", "n_slope"},
)
"""What tells the CSV results that have no estimate, whose three columns tell all the others."""

_VARYING = re.compile(rb'(?<=^subject,site,label,score),.*|(?<=,)"?(?:weight|d) .*')
"""The end of a header that depends on the data: held-out scores' covariates, or a column for each site."""


def start_of(path: Path) -> bytes:
    """Nothing for a pipe, which can be read only once, or for a file that cannot be read."""
    try:
        if path.is_file():
            with path.open("rb") as file:
                return file.read(_START_BYTES)
    except OSError:
        pass
    return b""


def is_never_a_result(start: bytes) -> bool:
    """A binary file that is no figure, or JSON records."""
    return not start.startswith(_DOCUMENTS) and (b"\0" in start or start.startswith((b'{"', b"[{", b"[\n")))


def is_result_table(columns: list[str]) -> bool:
    names = set(columns)
    has_estimate = any({f"{name}_low", f"{name}_high"} <= names for name in names)
    return has_estimate or any(telling <= names for telling in _RESULT_COLUMNS)


def has_same_header(old: bytes, new: bytes) -> bool:
    first, second = (_VARYING.sub(b"", text.partition(b"\n")[0].strip()) for text in (old, new))
    return first == second


def columns_of(start: bytes) -> list[str]:
    """The first row of a text table, or nothing for any other file.

    The readers cannot tell this: they find a table wherever they can, even within a report.
    """
    if start.startswith(_DOCUMENTS):
        return []
    lines = start.decode("utf-8-sig", "replace").splitlines()[:_LINES]
    lines = [line[:100_000] for line in lines if line.strip() and not line.startswith(("#", "%"))]
    for separator in ",;\t|":
        rows = [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=separator)]
        # A report's aligned text and its Markdown tables have commas and bars too.
        fitting = [row for row in rows if len(row) > 1 and not _is_typeset(row, separator)]
        width = Counter(map(len, fitting)).most_common(1)[0][0] if fitting else 0
        fitting = [row for row in fitting if len(row) == width]
        if len(fitting) > len(rows) / 2 and _has_numbers(fitting[1:]):
            return fitting[0]
    # Any sentence splits at its spaces, so here every row must fit.
    rows = [line.split() for line in lines]
    body = rows[1:-1] or rows[1:]  # the last may be cut
    return rows[0] if len(set(map(len, body))) == 1 and len(rows) > 2 and _has_numbers(body) else []


def _is_typeset(row: list[str], separator: str) -> bool:
    is_markdown = row[0].startswith("|") or (separator == "|" and not row[0])
    return is_markdown or any(re.search(r"\S  +\S| \[[-\d.]+$", cell) for cell in row)


def _has_numbers(rows: list[list[str]]) -> bool:
    return any(math.isfinite(as_number(cell.replace(",", "."))) for row in rows for cell in row)
