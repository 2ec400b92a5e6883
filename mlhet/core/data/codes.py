"""The one rule for numbers that stand for a missing value, such as −999."""

from itertools import takewhile
from typing import Literal

import numpy as np

from mlhet.core.data.cells import spell

_NINES = ["9" * length for length in range(1, 16)]
_WRITTEN = [
    *(nines + decimals for nines in _NINES[1:] for decimals in ("", ".9", ".99", ".999", ".9999")),
    *(nines + last for nines in _NINES[1:9] for last in "78"),
    *(digit * length for digit in "78" for length in range(3, 10)),
]
_USUAL = {*_WRITTEN, *(f"-{code}" for code in [*_WRITTEN, "9", "9.9", "9.99", "9.999", "77", "88"])}
# These are more often real. Where they stand apart mlhet asks, and never decides.
_OCCASIONAL = {
    *map(str, (9, 77, 88, 97, 98, -1, -7, -8, -97, -98, -999.25, -32768, -32767, 32767, 65535)),
    *(str(-(10**power)) for power in range(3, 16)),
}
_USUAL_VALUES = np.unique([kind(code) for code in _USUAL for kind in (float, np.float32)])
_HEAP = 3  # this many rows at one far value are no accident
_TAIL = 15
# Chance leaves such gaps about once in e⁷ = 1,100 columns, and once in e⁵ = 150.
_SURPRISING, _SUSPICIOUS = 7, 5
_COMMON = 0.2
_OUT_OF_REACH = 20  # a code this many times the size of all other values, as 99 among z-scores
_FEW_ANSWERS = 5  # the most values that a label or a questionnaire's item has

Verdict = Literal["missing", "doubtful", "real"]


def find_codes(values: np.ndarray, counts: np.ndarray | None = None) -> dict[float, Verdict]:
    """The numbers in a column that may be codes. Each value occurs once, or else `counts` times."""
    ends = (np.fmin.reduce(values), np.fmax.reduce(values)) if len(values) else (0, 0)
    usual = _usual_among(values) if ends[0] <= -9 or ends[1] >= 99 else []
    if not (usual or any(np.isinf(value) or is_code(value) for value in ends)):
        return {}
    is_finite = np.isfinite(values)
    if counts is None:
        values, counts = np.unique(values[is_finite], return_counts=True)
    else:
        values, position = np.unique(values[is_finite], return_inverse=True)
        counts = np.bincount(position, counts[is_finite])
    high = len(values) - len(list(takewhile(lambda value: value > 0 and is_code(value), values[::-1])))
    low = len(list(takewhile(lambda value: is_code(value) and not 0 < value < 99, values[:high])))
    is_real = np.zeros(len(values), dtype=bool)
    is_real[low:high] = True
    found = {}
    # Judge the values nearest to 0 first: once an age of 97 proves real, 98 has a close neighbour.
    for i in sorted([*range(low), *range(high, len(values))], key=lambda i: abs(values[i])):
        found[float(values[i])] = _judged(values[i], counts[i], values[is_real], counts[is_real])
        is_real[i] = found[values[i]] == "real"
    for i in values.searchsorted(usual):
        others = is_real & (values != values[i])
        if is_real[i] and _is_hidden_by_slips(values[i], counts[i], values[others], counts[others]):
            found[float(values[i])] = "doubtful"
    return found


def codes_beyond(values: np.ndarray, low: float, high: float) -> dict[float, Verdict]:
    """The codes among new rows, judged by the range of the real values and never by the other rows."""
    found: dict[float, Verdict] = {}
    for code in _usual_among(values[(values < low) | (values > high)]):
        if _dwarfs(code, low, high):
            found[code] = "missing" if code < 0 else "doubtful"  # a new patient may really have 999
        elif max(low - code, code - high) >= (high - low) / 2:
            found[code] = "doubtful"
    return found


def written(value: float) -> str:
    """A float32 999.9 has become 999.90002 on its way here."""
    return spell(np.float32(value) if abs(value) < 1e5 and float(np.float32(value)) == value else value)


_ALL_VALUES = {
    *(each for each in _USUAL_VALUES.tolist() if written(each) in _USUAL),
    *map(float, _OCCASIONAL),
}


def is_code(value: float) -> bool:
    """Whether this number is one of those that people use for a missing value."""
    return value in _ALL_VALUES


def _usual_among(values: np.ndarray) -> list[float]:
    nearest = _USUAL_VALUES.take(_USUAL_VALUES.searchsorted(values), mode="clip")
    return [code for code in np.unique(values[values == nearest]).tolist() if written(code) in _USUAL]


def _is_hidden_by_slips(code: float, count: int, others: np.ndarray, counts: np.ndarray) -> bool:
    """Whether the code would stand apart without a few outliers, as when one 1230 hides fifteen 999s."""
    if code < 0:
        others, counts = others[::-1], counts[::-1]
    rows_from_end = np.cumsum(counts[::-1])[::-1]
    is_kept = rows_from_end > min(max(1, count // 2), counts.sum() / _TAIL)
    others, counts = (each[is_kept][:: -1 if code < 0 else 1] for each in (others, counts))
    if not len(others) or abs(code) < np.max(np.sign(code) * others):
        return False
    stands_out = count >= _HEAP or _dwarfs(code, others[0], others[-1])
    return stands_out and _judged(code, count, others, counts) != "real"


def _dwarfs(code: float, low: float, high: float) -> bool:
    """Whether the code is far out of scale: 999 among ages, or −9 among values of −1 and up."""
    return low >= code / 9 if code < 0 else max(-low, high) <= code / 9


def _judged(code: float, count: int, others: np.ndarray, counts: np.ndarray) -> Verdict:
    is_usual, is_small = written(code) in _USUAL, 0 < code < 100
    if len(others) == 0:
        return "missing" if is_usual and not is_small else "real"
    dwarfs, are_whole = _dwarfs(code, others[0], others[-1]), not np.any(others % 1)
    if is_usual and dwarfs and len(others) <= _FEW_ANSWERS and are_whole:
        return "missing"
    # A small code that is common may be real: 99 as a classifier's certainty in per cent, 9 as the top dose.
    is_common = is_small and count > _COMMON * (count + counts.sum())
    verdict = _by_gap(code, count, others, counts)
    if not is_usual:
        stands_out = count >= _HEAP or (dwarfs and (code > 0 or counts.sum() >= _TAIL))
        is_data = not stands_out or (is_common and code < 4 * others[-1])
        return "real" if is_data or verdict == "real" else "doubtful"
    is_out_of_reach = verdict == "missing" and code > _OUT_OF_REACH * max(-others[0], others[-1])
    # A real outlier may well land on 99, or on −9 in a change score; hardly on 999, and not three times.
    may_be_outlier = count < _HEAP and (is_small or (-10 < code < others[0] < 0 and are_whole))
    if dwarfs or verdict == "missing":
        return "doubtful" if is_common or (may_be_outlier and not is_out_of_reach) else "missing"
    return verdict


@np.errstate(over="ignore", invalid="ignore")
def _by_gap(code: float, count: int, others: np.ndarray, counts: np.ndarray) -> Verdict:
    """Judge a code by its gap from the other values: could the tail of their distribution reach that far?"""
    # Such as 99 among heights in cm, but not among calendar years.
    is_within_scale = 0 < code < others[0] < 9 * code
    if is_below := code < others[0]:
        code, others, counts = -code, -others[::-1], counts[::-1]
    rows_from_top = np.cumsum(counts[::-1])
    median = others[-1 - rows_from_top.searchsorted(counts.sum() / 2)]
    gap, reach = code - others[-1], others[-1] - median
    tail = others[-max(4, 1 + rows_from_top.searchsorted(min(_TAIL, counts.sum() / 2))) :]
    if len(tail) < 2:
        return "real"
    # The mean excess of the last values says how far the next should lie. The log scale allows for the long
    # tails of laboratory values: Hill's (1975) estimator.
    scaled = np.log([*tail, code]) if tail[0] > 0 and not is_below else np.append(tail, code)
    excess = np.average(scaled[1:-1] - scaled[0], weights=counts[1 - len(tail) :])
    surprise = (scaled[-1] - scaled[-2]) / excess * (count if count >= _HEAP else 1)
    if gap >= reach and gap > 2 * np.diff(tail).max() and surprise >= _SUSPICIOUS:
        return "missing" if surprise >= _SURPRISING and not is_within_scale else "doubtful"
    is_heap = count >= _HEAP and gap >= reach / 3 and gap > 2 * np.median(np.diff(tail))
    return "doubtful" if is_heap and not is_within_scale else "real"
