"""Each subject's right calls at a threshold, kept up as the threshold moves."""

import numpy as np

FOUND, CLEARED, POSITIVES, NEGATIVES = range(4)
"""A subject's counts: its positive and its negative rows that are called rightly, and all of each."""


def products_of(counts: np.ndarray) -> np.ndarray:
    """The sums over subjects of every two counts' product, which is all that the rates' variances need."""
    return np.einsum("ij,ik->jk", counts, counts, dtype=np.float64)


class Tally:
    """A move costs as much as the rows that it passes. The sums are whole numbers, so no error builds up."""

    def __init__(
        self, positive: np.ndarray, negative: np.ndarray, rows: tuple[np.ndarray, np.ndarray]
    ) -> None:
        """The subject of each positive and each negative score, in order; and each subject's rows."""
        self._subjects, self._rows = (positive, negative), rows
        # A call takes the last state out while it changes it, so another thread never sees it half done.
        self._last: list[tuple[tuple[int, int], np.ndarray, np.ndarray]] = []

    def products(self, missed: int, rejected: int) -> np.ndarray:
        """`products_of` the counts when so many of the lowest positives and negatives are called negative."""
        try:
            before, counts, products = self._last.pop()
        except IndexError:
            before, counts, products = self._all_called_positive()
        for side, start, end in zip((FOUND, CLEARED), before, (missed, rejected), strict=True):
            among = self._subjects[side][min(start, end) : max(start, end)]
            passed, change = np.unique(among.astype(np.int32), return_counts=True)
            if (end > start) == (side == FOUND):
                change = -change
            cross = np.einsum("i,ij->j", change, counts.take(passed, axis=0))
            products[side] += cross
            products[:, side] += cross
            products[side, side] += change @ change
            np.add.at(counts[:, side], passed, change.astype(counts.dtype))
        answer = products.copy()
        self._last.append(((missed, rejected), counts, products))
        return answer

    def _all_called_positive(self) -> tuple[tuple[int, int], np.ndarray, np.ndarray]:
        counts = np.zeros((len(self._rows[0]), 4), dtype=np.int32)
        counts[:, FOUND] = counts[:, POSITIVES] = self._rows[0]
        counts[:, NEGATIVES] = self._rows[1]
        return (0, 0), counts, products_of(counts)
