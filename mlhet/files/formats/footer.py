"""Last rows that are not data: remarks, and summaries of the rows above."""

import re
from functools import partial
from typing import Any

import numpy as np

from mlhet.core.data import cells
from mlhet.files.formats.layout import Body, Row

MOST_FOOTER_ROWS = 20

_STATISTICS: dict[str, list[Any]] = {
    # A row of totals often has the sum of the counts beside the mean of the rates.
    "total totals overall gesamt": [np.sum, np.size, np.mean],
    "mean average avg mittelwert": [np.mean],
    "sd std stdev": [np.std, partial(np.std, ddof=1)],
    "sum summe": [np.sum],
    "count n": [np.size],
    "min minimum": [np.min],
    "max maximum": [np.max],
    "median": [np.median],
}
_BY_WORD = {word: statistics for words, statistics in _STATISTICS.items() for word in words.split()}
_SENTENCE = re.compile(r".*[:(*=].*|\S+( \S+){2,}")


def statistic_named(cell: str) -> str | None:
    word = cell.rstrip(": ").lower().removeprefix("grand ")
    return word if word in _BY_WORD else None


def claims_to_sum_up(row: list[str], body: Body, last_rows: list[Row]) -> bool:
    """Whether a row of numbers starts with a word such as "mean", unless other rows start with it too."""
    position, first = next((i, cell) for i, cell in enumerate(row) if cell)
    above = body.values[position][first] if position < len(body.values) else 0
    # The word may be the name of an arm. In a sorted file, that arm may occur only in the last rows, which
    # `body` has not seen.
    nearby = sum(other[position : position + 1] == [first] for _, other in last_rows)
    return bool(statistic_named(first)) and max(above, nearby) < 2 and any(map(cells.is_number, row))


def sums_up(row: list[str], above: list[np.ndarray | None], mark: str) -> bool:
    """Whether every number in such a row is the statistic that it names, of its column above."""
    word = str(statistic_named(next(filter(None, row))))
    stated = ((cell, values) for cell, values in zip(row, above, strict=False) if cells.is_number(cell))
    return all(values is not None and _is_statistic(word, cell, mark, values) for cell, values in stated)


def _is_statistic(word: str, cell: str, mark: str, above: np.ndarray) -> bool:
    """Whether a cell is that statistic of the values above it, to the digits that it shows."""
    stated, above = cells.number(cell, mark), above[np.isfinite(above)]
    if stated is None or len(above) < 2:
        return False
    digits = re.fullmatch(rf"[^eE]*[{mark}](\d+)( ?%)?", cell)
    # Allow for rounding to the decimals shown. A whole number gets at most 1%, or a label of 1 would pass for
    # the rounded mean 0.52.
    slack = 0.51 * 10.0 ** -(len(digits[1]) + 2 * bool(digits[2])) if digits else 0
    slack = max(slack, min(0.5, abs(stated) / 100) if not digits else 0, abs(stated) * 1e-9)
    return any(abs(stated - statistic(above)) <= slack for statistic in _BY_WORD[word])


def is_remark(row: list[str], body: Body) -> bool:
    """Whether one of the last rows is a note below the table, and not a subject with missing values."""
    filled = [(i, cell) for i, cell in enumerate(row) if cell]
    position, first = filled[0]
    is_spaced = body.separator == " "
    if body.width == 1 or not re.search(r"[^\W\d]{2}|[*=]", first + " ".join(row[1:]) * is_spaced):
        return False
    if is_spaced and len(row) != body.width:
        return not (cells.is_number(first) or body.is_like(position, first))
    if any(cells.is_number(cell) or cells.is_missing(cell) or body.is_like(i, cell) for i, cell in filled):
        return False
    others = [cell for seen in body.values[position : position + 1] for cell in seen if cell != first]
    is_among_phrases = 2 * sum(" " in cell for cell in others) > len(others) and ":" not in first
    is_name = first.istitle() and not re.search("[:(*=]", first)  # such as Mary Ann Smith
    return body.votes(row)[0] > 0 or bool(_SENTENCE.fullmatch(first) and not (is_among_phrases or is_name))
