"""Where there are too many pairs of markers to try them all: the most promising ones."""

from itertools import combinations

import numpy as np

from mlhet.core.treatment.terms.dictionary import Pairs, TermBlock
from mlhet.core.treatment.terms.families import Family


def promising_pairs(alone: TermBlock, contrasts: np.ndarray, most: int) -> Pairs:
    """All pairs, or the `most` with the best evidence for each marker alone and for their lines' product.

    `contrasts` are by patients, and have mean 0 and variance 1. The product finds a pair of which neither
    marker shows anything alone.
    """
    count, patients = len(alone.markers), contrasts.shape[1]
    if count * (count - 1) // 2 <= most:
        return list(combinations(range(count), 2))
    evidence = np.full(count, -np.inf)
    np.maximum.at(evidence, alone.places[0], (alone.sums(contrasts) ** 2).sum(axis=0) / patients)

    are_lines = np.flatnonzero(alone.family == Family.LINE)
    lines, owners = alone.written_out(are_lines), alone.places[0][are_lines]
    products = sum(((lines * contrast) @ lines.T) ** 2 for contrast in contrasts) / patients
    together = np.zeros((count, count))
    np.maximum.at(together, (owners[:, None], owners), products)

    # A marker's evidence is capped, or the strongest marker would be in every pair.
    capped = np.minimum(evidence, len(contrasts) + 4 * np.log(count) + 4)
    first, second = np.triu_indices(count, 1)
    promise = together[first, second] + (capped[first] + capped[second]) / 2
    best = np.argsort(-promise, kind="stable")[:most]
    return list(zip(first[best].tolist(), second[best].tolist(), strict=True))
