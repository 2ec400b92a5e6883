"""f from weight vectors."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

import mlhet
from validation.heterogeneity.studies import patterns


def weights_table(replicates: int) -> Iterator[Sequence[object]]:
    """Two sites with d = 3 and mean-difference weights: the mean of each estimate, and its SD."""
    yield "Features, n a class", "True f", "Raw cosine", "From halves", "From d and n"
    rng = np.random.default_rng(0)
    for (p, n), f in product(((50, 100), (200, 50)), (0.5, 1)):
        rows = []
        for _ in range(replicates):
            halves = patterns(rng, p, 2, 3, f).repeat(2, axis=0) + rng.normal(0, np.sqrt(4 / n), (4, p))
            whole = mlhet.compare_weights(halves[::2] + halves[1::2], d=3, per_class=n)
            rows.append((whole.cosine, mlhet.compare_weights(halves, halves=True).f, whole.f))
        yield f"{p}, {n}", f, *(f"{np.nanmean(x):.2f} ± {np.nanstd(x):.2f}" for x in np.transpose(rows))
