"""The one rule for numbers that stand for a missing value, such as −999."""

import re
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from mlhet.core.data.cells import spell

_USUAL = re.compile(r"-9+(\.9+)?|99+(\.9+)?|-?(9{2,}[78]|8{3,}|7{3,})|-88|-77")
# These are more often real. Where they stand apart mlhet asks, and never decides.
_OCCASIONAL = re.compile(r"9|9[78]|88|77|-[178]|-9[78]")
_FEWEST_OCCASIONAL = 3
_TAIL = 15
# Chance leaves such gaps about once in e⁷ = 1,100 columns, and once in e⁵ = 150.
_SURPRISING, _SUSPICIOUS = 7, 5
_COMMON = 0.2
_FEW_ANSWERS = 5  # as of a label or a questionnaire's item


class Codes(NamedTuple):
    missing: tuple[float, ...] = ()
    doubtful: tuple[float, ...] = ()


def may_hold_codes(values: np.ndarray) -> bool:
    """A quick test: a code is always the lowest or the highest finite value."""
    ends = (np.fmin.reduce(values), np.fmax.reduce(values)) if len(values) else ()
    return any(np.isinf(value) or _is_code(value) for value in ends)


def find_codes(values: np.ndarray, counts: np.ndarray) -> Codes:
    """The codes among a column's different values, which are in order and occur `counts` times."""
    high = len(values) - len(list(takewhile(lambda value: value > 0 and _is_code(value), values[::-1])))
    low = len(list(takewhile(lambda value: _is_code(value) and not 0 < value < 99, values[:high])))
    is_real = np.zeros(len(values), dtype=bool)
    is_real[low:high] = True
    found: dict[str, list[float]] = {"missing": [], "doubtful": [], "real": []}
    # From the inside out: an age of 97 that proves real is then a neighbour of 98.
    for i in sorted([*range(low), *range(high, len(values))], key=lambda i: abs(values[i])):
        verdict = _judged(values[i], int(counts[i]), values[is_real], counts[is_real])
        found[verdict].append(float(values[i]))
        is_real[i] = verdict == "real"
    return Codes(tuple(found["missing"]), tuple(found["doubtful"]))


def codes_beyond(values: np.ndarray, low: float, high: float) -> Codes:
    """The codes among new rows, judged by the range of the real values and never by the other rows."""
    missing, doubtful = [], []
    for code in np.unique(values[(values < low) | (values > high)]).tolist():
        if _is_usual(code):
            is_apart = max(low - code, code - high) >= (high - low) / 2
            if _dwarfs(code, low, high) or (is_apart and code < 0):
                missing.append(code)
            elif is_apart:
                doubtful.append(code)
    return Codes(tuple(missing), tuple(doubtful))


def written(value: float) -> str:
    """A float32 999.9 has become 999.90002 on its way here."""
    return spell(np.float32(value) if abs(value) < 1e5 and float(np.float32(value)) == value else value)


def _is_usual(value: float) -> bool:
    return bool(_USUAL.fullmatch(written(value)))


def _is_code(value: float) -> bool:
    return _is_usual(value) or bool(_OCCASIONAL.fullmatch(spell(value)))


def _dwarfs(code: float, low: float, high: float) -> bool:
    """As 999 does ages, and −9 does values that are hardly ever negative."""
    return low >= code / 9 if code < 0 else max(-low, high) <= code / 9


def _judged(code: float, count: int, others: np.ndarray, counts: np.ndarray) -> str:
    is_usual = _is_usual(code)
    if len(others) == 0:
        return "missing" if is_usual and not 0 < code < 100 else "real"
    dwarfs = _dwarfs(code, others[0], others[-1])
    if is_usual and dwarfs and len(others) <= _FEW_ANSWERS:
        return "missing"
    if len(others) == 1:
        return "real"
    # So many rows at 99 may be a classifier's certainty in per cent, and so many at 9 the highest dose.
    is_common = 0 < code < 100 and count > _COMMON * (count + counts.sum())
    if is_usual:
        verdict = _by_gap(code, count, others, counts)
        if dwarfs and verdict != "missing":
            # A change score that runs from −1 to 40 may well reach −9.
            verdict = "doubtful" if others[0] < 0 < -code < others[-1] else "missing"
        return "doubtful" if verdict == "missing" and is_common else verdict
    if (is_common and code < 4 * others[-1]) or (count < _FEWEST_OCCASIONAL and not (dwarfs and code > 0)):
        return "real"
    return "real" if _by_gap(code, count, others, counts) == "real" else "doubtful"


@np.errstate(over="ignore", invalid="ignore")
def _by_gap(code: float, count: int, others: np.ndarray, counts: np.ndarray) -> str:
    """Whether the column's own tail could have reached the code."""
    is_within_scale = 0 < code < others[0] < 9 * code  # as 99 is below heights in cm, but not below years
    if is_below := code < others[0]:
        code, others, counts = -code, -others[::-1], counts[::-1]
    rows_from_top = np.cumsum(counts[::-1])
    median = others[-1 - rows_from_top.searchsorted(counts.sum() / 2)]
    gap, reach = code - others[-1], others[-1] - median

    def surprise(depth: int) -> float:
        """The gap over the mean excess of the last values, which says how far the next should lie."""
        tail = others[-depth:]
        if not gap > 2 * np.diff(tail).max():
            return 0
        # On the log scale, which allows for the long tails of laboratory values: Hill's (1975) estimator.
        scaled = np.log([*tail, code]) if tail[0] > 0 and not is_below else np.append(tail, code)
        return (scaled[-1] - scaled[-2]) / np.average(
            scaled[1:-1] - scaled[0], weights=counts[1 - len(tail) :]
        )

    of_all = count * surprise(_TAIL)
    if gap < reach:
        is_heap = of_all >= _SURPRISING and gap >= reach * max(0.2, 0.5 / count)
        return "doubtful" if is_heap and not is_within_scale else "real"
    # In a short column, or one with many ties, 15 different values reach far beyond the tail.
    of_one = surprise(max(4, 1 + int(rows_from_top.searchsorted(min(_TAIL, counts.sum() / 2)))))
    if max(of_all, of_one) >= _SURPRISING and not is_within_scale:
        return "missing"
    return "doubtful" if max(of_all, of_one) >= _SUSPICIOUS else "real"
