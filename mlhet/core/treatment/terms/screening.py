"""Where there are too many markers to try every pair: the most promising ones.

`contrasts` are by patients, and have mean 0 and variance 1.
"""

from itertools import combinations

import numpy as np

from mlhet.core.treatment.terms.dictionary import Pairs, TermBlock


def promising_pairs(alone: TermBlock, contrasts: np.ndarray, most: int) -> Pairs:
    """All pairs, or the `most` with the best evidence for each marker alone and for their lines' product.

    The product finds a pair of which neither marker shows anything alone.
    """
    count, patients = len(alone.markers), contrasts.shape[1]
    if count * (count - 1) // 2 <= most:
        return list(combinations(range(count), 2))
    lines, owners = alone.written_out(alone.lines), alone.places[0][alone.lines]
    products = sum(((lines * contrast) @ lines.T) ** 2 for contrast in contrasts) / patients
    together = np.zeros((count, count))
    np.maximum.at(together, (owners[:, None], owners), products)

    # A marker's evidence is capped, or the strongest marker would be in every pair.
    capped = np.minimum(_evidence(alone, contrasts), len(contrasts) + 4 * np.log(count) + 4)
    first, second = np.triu_indices(count, 1)
    promise = together[first, second] + (capped[first] + capped[second]) / 2
    best = _highest(promise, most)
    return list(zip(first[best].tolist(), second[best].tolist(), strict=True))


def promising_markers(alone: TermBlock, contrasts: np.ndarray, most: int) -> list[int]:
    """Up to `most`: half by their own evidence, and half from the most promising pairs."""
    best = _highest(_evidence(alone, contrasts), most // 2)
    return np.union1d(best, promising_pairs(alone, contrasts, most // 4)).tolist()


def _highest(values: np.ndarray, count: int) -> np.ndarray:
    """Their positions, the highest first. Only they are sorted, since 1,000 markers make 499,500 pairs."""
    high = np.flatnonzero(values >= np.partition(values, -count)[-count])
    return high[np.argsort(-values[high], kind="stable")[:count]]


def _evidence(alone: TermBlock, contrasts: np.ndarray) -> np.ndarray:
    """Each marker's largest χ² among its own terms."""
    evidence = np.full(len(alone.markers), -np.inf)
    np.maximum.at(evidence, alone.places[0], (alone.sums(contrasts) ** 2).sum(axis=0) / contrasts.shape[1])
    return evidence
