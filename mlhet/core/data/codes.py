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
_SURPRISING = 7  # chance leaves such a gap about once in e⁷ = 1,100 columns


class Codes(NamedTuple):
    missing: tuple[float, ...] = ()
    doubtful: tuple[float, ...] = ()


def may_hold_codes(values: np.ndarray) -> bool:
    """A quick test: a code is always the lowest or the highest value."""
    return len(values) > 0 and (_is_code(np.fmin.reduce(values)) or _is_code(np.fmax.reduce(values)))


def find_codes(values: np.ndarray, counts: np.ndarray) -> Codes:
    """The codes among a column's different values, which are in order and occur `counts` times."""
    low = len(list(takewhile(lambda value: value < 0 and _is_code(value), values)))
    high = len(values) - len(list(takewhile(lambda value: value > 0 and _is_code(value), values[::-1])))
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
        if _USUAL.fullmatch(spell(code)):
            is_apart = max(low - code, code - high) >= (high - low) / 2
            if _dwarfs(code, low, high) or (is_apart and code < 0):
                missing.append(code)
            elif is_apart:
                doubtful.append(code)
    return Codes(tuple(missing), tuple(doubtful))


def _is_code(value: float) -> bool:
    return bool(_USUAL.fullmatch(text := spell(value)) or _OCCASIONAL.fullmatch(text))


def _dwarfs(code: float, low: float, high: float) -> bool:
    """As 999 does ages, and −9 does values that are hardly ever negative."""
    return low >= code / 9 if code < 0 else max(-low, high) <= code / 9


@np.errstate(over="ignore", invalid="ignore")
def _judged(code: float, count: int, others: np.ndarray, counts: np.ndarray) -> str:
    is_usual = bool(_USUAL.fullmatch(spell(code)))
    if len(others) == 0:
        return "missing" if is_usual and not 0 < code < 100 else "real"
    if is_usual and _dwarfs(code, others[0], others[-1]):
        return "missing"
    if len(others) < 2 or (not is_usual and count < _FEWEST_OCCASIONAL):
        return "real"
    # Mirrored if need be, so that the code lies above the others.
    median = np.sign(code) * others[np.cumsum(counts).searchsorted(counts.sum() / 2)]
    tail = others[-_TAIL:] if code > 0 else -others[:_TAIL][::-1]
    gap = abs(code) - tail[-1]
    if not gap > 2 * np.diff(tail).max() or gap < (tail[-1] - median) / 5:
        return "real"
    # The tail's mean excess says how far its next value should lie. On the log scale, which allows for
    # the long tails of laboratory values, that is Hill's (1975) estimator.
    scaled = np.append(tail, abs(code))
    scaled = np.log(scaled) if code > 0 and tail[0] > 0 else scaled
    if count * (scaled[-1] - scaled[-2]) < _SURPRISING * np.mean(scaled[1:-1] - scaled[0]):
        return "real"
    if is_usual and gap >= tail[-1] - median:
        return "missing"
    return "doubtful" if count * gap >= (tail[-1] - median) / 2 else "real"
