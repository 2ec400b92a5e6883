"""Patients in named groups: the sites of a trial, or the clusters that it randomised."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Grouping:
    column: str
    codes: np.ndarray
    """Each patient's group, as a position in `names`. Every group has a patient."""
    names: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.names)

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes)

    def rows(self, index: np.ndarray) -> "Grouping":
        """The groups are numbered afresh, in the order of their first patients."""
        present, first, codes = np.unique(self.codes[index], return_index=True, return_inverse=True)
        order = np.argsort(first)
        return Grouping(self.column, np.argsort(order)[codes], tuple(self.names[k] for k in present[order]))


def codes_of(grouping: Grouping | None) -> np.ndarray | None:
    return None if grouping is None else grouping.codes


def group_sums(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """From a row for each patient to a row for each group. `codes` run from 0, without gaps."""
    sizes = np.bincount(codes)
    if len(sizes) == 1:
        return values.sum(axis=0, keepdims=True)
    return np.add.reduceat(values[np.argsort(codes, kind="stable")], np.cumsum(sizes) - sizes)


def group_means(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return (group_sums(values, codes).T / np.bincount(codes)).T
