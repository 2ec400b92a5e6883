"""Last rows that are not data: remarks, and summaries of the rows above."""

import re
from functools import partial
from typing import Any

import numpy as np

from mlhet.core.data import cells
from mlhet.files.formats.layout import Body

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


def names_a_statistic(cell: str) -> bool:
    return cell.rstrip(": ").lower().removeprefix("grand ") in _BY_WORD


def statistic_in(row: list[str], body: Body) -> str | None:
    """The word, such as "mean", by which a row claims to be a summary. An arm called so is no claim."""
    position, first = next((i, cell) for i, cell in enumerate(row) if cell)
    word = first.rstrip(": ").lower().removeprefix("grand ")
    is_level = position < len(body.values) and body.values[position][first] > 1
    return word if word in _BY_WORD and not is_level else None


def is_statistic(word: str, cell: str, mark: str, above: np.ndarray) -> bool:
    """Whether a cell is that statistic of the values above it, to the digits that it shows."""
    stated, above = cells.number(cell, mark), above[np.isfinite(above)]
    if stated is None or len(above) < 2:
        return False
    digits = re.fullmatch(rf"[^eE]*[{mark}](\d+)( ?%)?", cell)
    # A whole number is hardly a rounded one: a label of 1 is not the mean 0.52.
    slack = 0.51 * 10.0 ** -(len(digits[1]) + 2 * bool(digits[2])) if digits else 0
    slack = max(slack, min(0.5, abs(stated) / 100) if not digits else 0, abs(stated) * 1e-9)
    return any(abs(stated - statistic(above)) <= slack for statistic in _BY_WORD[word])


def is_remark(row: list[str], body: Body, separator: str) -> bool:
    """Whether a last row is words that have no place in the table, and not a subject with gaps."""
    filled = [(i, cell) for i, cell in enumerate(row) if cell]
    position, first = filled[0]
    if body.width == 1 or not re.search(r"[^\W\d]{2}|[*=]", first + " ".join(row[1:]) * (separator == " ")):
        return False
    if separator == " " and len(row) != body.width:
        return not (cells.is_number(first) or body.is_like(position, first))
    if any(cells.is_number(cell) or cell in cells.MISSING or body.is_like(i, cell) for i, cell in filled):
        return False
    others = [cell for seen in body.values[position : position + 1] for cell in seen if cell != first]
    is_among_phrases = 2 * sum(" " in cell for cell in others) > len(others) and ":" not in first
    return body.votes(row)[0] > 0 or (_SENTENCE.fullmatch(first) is not None and not is_among_phrases)
