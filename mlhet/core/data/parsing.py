"""A column of text as numbers."""

import re
from collections import Counter
from contextlib import suppress
from math import nan
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlhet.core.data import arrow, cells
from mlhet.core.data.arrow import Text

_TRUTH = {"true": 1.0, "false": 0.0, "wahr": 1.0, "falsch": 0.0}
# A number with a sign or a unit beside it: 72 kg, $5, (0.25), <0.25, 0.25**
_ADORNED = re.compile(r"(\W{0,2})\d[\d.,]*((?:[^\d_]|(?<=[a-z])\d)*)")
_NO_VALUE = cells.MISSING | cells.DASHES


class DecimalMark(NamedTuple):
    mark: str | None = "."
    """The decimal mark of the file as a whole; None if its first rows leave it open."""
    is_given: bool = False
    """Whether the user named it. If not, a column may prove to have the other."""
    beside_points: bool = False
    """Whether some column plainly has decimal points. Then 2,4 in another may be a list of two numbers."""


class Parsed(NamedTuple):
    values: np.ndarray
    is_numeric: bool = True
    """Whether the column is meant as numbers, though it may hold a stray word."""
    strays: frozenset[str] = frozenset()
    """The words that have no value."""
    ambiguous: frozenset[str] = frozenset()
    """The cells, such as 1,234, whose value is unknown until the user names the decimal mark."""
    is_plain: bool = False
    """Whether each cell is missing or a bare number: no % sign, and no separator of thousands."""


def plain_numbers(text: Text, mark: str | None) -> np.ndarray | None:
    """The values, if every cell is a bare number or missing. A word near the top is found at once."""
    if len(text) > 1000 and plain_numbers(text[:200], mark) is None:
        return None
    if mark != "." and pc.any(pc.match_substring(text, ".")).as_py():
        return None
    if mark == ",":
        text = pc.replace_substring(text, ",", ".")
    with suppress(pa.ArrowInvalid):
        return arrow.to_numpy(text.cast(pa.float64()))
    with suppress(pa.ArrowInvalid):
        return arrow.to_numpy(arrow.replaced(text, arrow.among(text, _NO_VALUE), "nan").cast(pa.float64()))
    return None


def parse(text: Text, decimal: DecimalMark) -> Parsed:
    if (values := plain_numbers(text, decimal.mark)) is not None:
        # Whole numbers too long for a float are ids.
        is_long = len(values) > 0 and np.fmax.reduce(values) >= 1e15
        return Parsed(values, not (is_long and pc.all(pc.utf8_is_digit(text[:1000])).as_py()), is_plain=True)
    codes, distinct = arrow.distinct(text)
    words = distinct.to_pylist()
    written = [word for word in words if not cells.is_missing(word)]
    meaning, ambiguous = _meanings(written, decimal)
    known = np.array([meaning.get(word, nan) for word in words], dtype=float)
    strays = frozenset(word for word in written if meaning[word] is None)
    if written and all(word.lower() in _TRUTH for word in written):
        return Parsed(np.array([_TRUTH.get(word.lower(), nan) for word in words])[codes], False)
    counts = dict(zip(words, np.bincount(codes).tolist(), strict=True))
    return Parsed(known[codes], _is_numeric(counts, written, strays), strays, ambiguous)


def _meanings(written: list[str], decimal: DecimalMark) -> tuple[dict[str, float | None], frozenset[str]]:
    proven = set(cells.proven_marks(written))
    mark = decimal.mark if decimal.is_given or not proven else "," if proven == {","} else None
    mark = "." if proven == {"."} else mark  # unlike 2,4, the cell 2.4 cannot be a list
    grouping = "." if mark == "," else ","
    if not decimal.is_given and not proven and all(grouping in word for word in written):
        mark = None  # if all cells are like 2.589 and 2.701, the point is unlikely to group thousands
    meaning, ambiguous = {}, set()
    for word in written:
        # If this column writes 0,5 while the rest of the file writes 0.5, then 1.234 here is in doubt.
        is_sure = mark is not None and (decimal.mark in (None, mark) or mark in word)
        readings = {cells.number(word, each) for each in (mark if mark and is_sure else ".,")} - {None}
        if len(readings) > 1 or (decimal.beside_points and cells.proven_marks([word]) == [","]):
            ambiguous.add(word)
        meaning[word] = readings.pop() if readings else None
    # Beside 85%, a bare 85 may mean either 85% or 85.
    if any(value and "%" not in word for word, value in meaning.items()):
        meaning |= {word: None for word in written if "%" in word}
    return meaning, frozenset(ambiguous)


def _is_numeric(counts: dict[str, int], written: list[str], strays: frozenset[str]) -> bool:
    """Whether a column with some words is meant as numbers.

    Doses of 10, 20 and "placebo" are names. Ages with one typo "4O", levels with many "<LOD", and weights
    such as "72 kg" are numbers.
    """
    adornments = Counter(found.groups() for found in map(_ADORNED.fullmatch, strays) if found)
    if len(written) - len(strays) + max(adornments.values(), default=0) > cells.FEW_LEVELS:
        return True
    n_numbers = sum(counts[word] for word in written if word not in strays)
    names = strays | {word for word in counts if word.lower() == "none"}
    if not n_numbers:
        return all(word in cells.MISSING for word in counts)
    return not names or (bool(strays) and 9 * sum(counts[word] for word in names) < n_numbers)
