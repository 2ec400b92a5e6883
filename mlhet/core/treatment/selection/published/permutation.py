"""The null of the marker tests: a candidate that keeps its tie to the existing markers and no other.

The candidate is regressed linearly on the existing markers. Its residuals are permuted within cells
of patients and added back. The kernels here are meant to be called from a test's compiled loop.
"""

from typing import NamedTuple

import numpy as np

from mlhet.core.compiled import kernel


class MarkerCells(NamedTuple):
    """Cell c holds the patients `members[starts[c]:starts[c + 1]]`."""

    members: np.ndarray
    starts: np.ndarray


def split_candidate(existing: np.ndarray, candidate: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The fitted values and residuals of `candidate` (patients by columns) on `existing`."""
    fitted = np.broadcast_to(candidate.mean(axis=0), candidate.shape)
    if existing.shape[1]:
        centred = existing - existing.mean(axis=0)
        size = np.abs(centred).max(axis=0)
        centred /= np.where(size > 0, size, 1)
        slopes = np.linalg.lstsq(centred.T @ centred, centred.T @ (candidate - fitted), rcond=1e-12)[0]
        fitted = fitted + centred @ slopes
    return np.ascontiguousarray(fitted), candidate - fitted


def cells_of(cell: np.ndarray) -> MarkerCells:
    """Group patients by their value of `cell`."""
    members = np.argsort(cell, kind="stable")
    changes = np.flatnonzero(np.diff(cell[members])) + 1
    return MarkerCells(members, np.concatenate(([0], changes, [len(cell)])))


def random_state(rng: np.random.Generator) -> np.ndarray:
    """The state that `shuffle_within` advances."""
    return rng.integers(2**64, size=1, dtype=np.uint64)


@kernel()
def shuffle_within(members: np.ndarray, starts: np.ndarray, state: np.ndarray, donor: np.ndarray) -> None:
    """Draw a permutation within cells: patient i is to take the residual of patient `donor[i]`.

    An inside-out Fisher-Yates shuffle on SplitMix64 (Steele, Lea and Flood 2014).
    """
    counter = state[0]
    for cell in range(len(starts) - 1):
        first = starts[cell]
        for i in range(first, starts[cell + 1]):
            counter += np.uint64(0x9E3779B97F4A7C15)
            bits = (counter ^ (counter >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            j = first + np.int64(((bits >> np.uint64(32)) * np.uint64(i - first + 1)) >> np.uint64(32))
            donor[members[i]] = donor[members[j]]
            donor[members[j]] = members[i]
    state[0] = counter
