"""How much noisier a sum over patients is, where whole clusters were randomised.

For a term t and a correlation ρ within clusters, the variance is 1 − ρ + ρ·Σ (a cluster's sum of t)² / Σ t²
times that of independent patients (Moulton 1986). It is largest for a term that is constant within clusters.
"""

import numpy as np

from mlhet.core.treatment.terms.dictionary import Dictionary

_MOST_GROUPS = 32
"""More clusters are merged into so many. For terms of mean 0, that keeps the sum of squares on average."""
_AT_ONCE = 8


class ClusterNoise:
    """The design effects that it gives are at least 1, and just 1 without clusters."""

    def __init__(self, contrasts: np.ndarray, clusters: np.ndarray | None) -> None:
        """`contrasts` are by patients, with mean 0 and variance 1. `clusters` are codes from 0."""
        self.clusters = np.arange(contrasts.shape[1]) if clusters is None else clusters
        sizes, self.correlation = np.bincount(self.clusters), 0.0
        if (pairs := len(contrasts) * sizes @ (sizes - 1)) > 0:
            products = np.sum(self._cluster_sums(contrasts) ** 2) - contrasts.size
            self.correlation = float(np.clip(products / pairs, 0, 1))

    def of_terms(self, terms: Dictionary) -> np.ndarray:
        squares, group = np.zeros(len(terms)), self.clusters % _MOST_GROUPS
        for first in range(0, group.max() + 1, _AT_ONCE) if self.correlation else ():
            members = group == np.arange(first, first + _AT_ONCE)[:, None]
            squares += np.sum(terms.sums(members.astype(float)) ** 2, axis=0)
        return self._design_effects(squares / len(group))

    def of_values(self, values: np.ndarray) -> np.ndarray:
        """Of terms that are written out, by patients."""
        return self._design_effects(
            np.sum(self._cluster_sums(values) ** 2, axis=1) / np.sum(values**2, axis=1)
        )

    def _cluster_sums(self, values: np.ndarray) -> np.ndarray:
        return np.array([np.bincount(self.clusters, row) for row in values], ndmin=2)

    def _design_effects(self, ratios: np.ndarray) -> np.ndarray:
        return np.maximum(1 + self.correlation * (ratios - 1), 1)
