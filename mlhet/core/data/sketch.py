"""Whether new rows include those that a rule or model was fitted on, told without keeping any of them.

A hash of each row would let anyone confirm a guess at one subject's values, and so find them by trying. A
count sketch (Charikar, Chen and Farach-Colton 2002) does not: each row adds +1 or −1 to one of a few sums,
which other rows share. One row's trace is smaller than the noise from the others, and yet many rows that
were there all agree with their sums too often for chance.
"""

import math
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, Self

import numpy as np

from mlhet.core.data.fields import numbers, require

_ROWS_PER_SUM = 2
"""More would hide a row better, and need a larger overlap to show."""
_FEWEST_SUMS, _MOST_SUMS = 10, 20_000
_EVIDENT = 3.3
"""The z-score that counts as evidence of shared rows: a one-sided p of 0.0005."""
_BY_CHANCE = 1e-3
_MOST_ALIKE = 0.1


@dataclass(frozen=True, eq=False)
class Sketch:
    checksum: str | None
    """A hash of all the rows together. None if another sample could well consist of the very same rows."""
    sums: np.ndarray
    """The count sketch of the rows that occur once. A repeated row does not identify a subject."""
    twins: int
    """How many rows occur just twice, which tells how often two subjects are alike by chance."""

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        """`values` is rows by columns. Neither the rows' order nor a number's eighth digit matters."""
        keys, counts = _distinct(values)
        once = keys[counts == 1]
        size = min(len(once) // _ROWS_PER_SUM, _MOST_SUMS)
        sums = np.bincount(*_traces(once, size), size) if size >= _FEWEST_SUMS else np.empty(0)
        # The chance that another sample has the very same rows. For each distinct row, two samples agree on
        # its count with a chance of about 1/√(4π·count).
        log_chance = -np.log(4 * np.pi * np.sort(counts)[:-1]).sum() / 2
        checksum = _checksum(keys, counts) if log_chance < math.log(_BY_CHANCE) else None
        return cls(checksum, sums.astype(np.int64), int(np.count_nonzero(counts == 2)))

    def recognises(self, values: np.ndarray) -> bool:
        """Whether these are the same rows, or clearly overlap them. That takes about 5·√n shared rows out of
        n.
        """
        keys, counts = _distinct(values)
        if self.checksum == _checksum(keys, counts):
            return True
        once, twins = keys[counts == 1], int(np.count_nonzero(counts == 2))
        if not (len(self.sums) and len(once)):
            return False
        places, signs = _traces(once, len(self.sums))
        # By Cauchy and Schwarz, two samples are expected to share no more single rows than this by chance.
        by_chance = 2 * math.sqrt(self.twins * twins)
        variance = len(once) * np.mean(self.sums**2) + by_chance + self.twins + twins
        return bool(signs @ self.sums[places] - by_chance > _EVIDENT * math.sqrt(variance))

    def fields(self) -> dict[str, Any]:
        return {"checksum": self.checksum, "twins": self.twins, "sums": self.sums.tolist()}

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        sums, twins = numbers(fields, "sums", len(fields["sums"])), int(numbers(fields, "twins"))
        require(isinstance(fields["checksum"], str | None), "checksum")
        require(twins >= 0, "twins")
        require(bool(np.all(np.abs(sums) < 2**20)), "sums")
        return cls(fields["checksum"], sums.astype(np.int64), twins)


def tells_rows_apart(values: np.ndarray) -> bool:
    """Whether these columns are enough for a sketch. With fewer, it can know only the very same rows."""
    return bool(np.count_nonzero(_distinct(values)[1] == 1) >= (1 - _MOST_ALIKE) * len(values))


def _distinct(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The hash of each different row, and how often it occurs. Saved sketches depend on every step here."""
    keys = np.zeros(len(values), np.uint64)
    for column in values.T:
        # Two readers of one file can differ in a number's last bit, and in the bits of NaN and of 0.
        single = np.where(np.isnan(column), np.inf, column.clip(-1e30, 1e30)).astype(np.float32)
        keys = _mixed(keys ^ (single + np.float32(0)).view(np.uint32).astype(np.uint64))
    return np.unique(keys, return_counts=True)


def _mixed(keys: np.ndarray) -> np.ndarray:
    """SplitMix64 (Steele, Lea and Flood 2014)."""
    keys = keys + np.uint64(0x9E3779B97F4A7C15)
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> np.uint64(31))


def _traces(keys: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """For each row, which of the sums it goes into, and whether it adds +1 or −1."""
    return ((keys >> np.uint64(1)) % np.uint64(size)).astype(np.intp), 1.0 - 2.0 * (keys & np.uint64(1))


def _checksum(keys: np.ndarray, counts: np.ndarray) -> str:
    return sha256(keys.astype("<u8").tobytes() + counts.astype("<i8").tobytes()).hexdigest()[:16]
