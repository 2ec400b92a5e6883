"""The likelihood of the mixed model behind f, as a function of its two variances.

At site k the label is t = Z·(β + b_k) + e. The weights β are shared by all sites, and b_k are the site's own.
Both are normal, with `shared` and `own` times the variance of the noise e. A *deviance* is −2 × the log
likelihood, with the variance of e at its best value.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy.linalg.lapack import dpttrf

from mlhet.core.stats.lapack import tridiagonal, whitened_rows
from mlhet.core.stats.whitening import left_singular

Site: TypeAlias = tuple[np.ndarray, np.ndarray]
"""One site's Z and t."""


def turned(features: np.ndarray, label: np.ndarray) -> Site:
    """The same site in orthogonal rows, of which there are no more than features."""
    turn = left_singular(features)[1].T
    return turn @ features, turn @ label


@dataclass(frozen=True, eq=False)
class SiteRows:
    """Each site's rows of Z and t, turned so that its rows are orthogonal. That changes no likelihood."""

    features: np.ndarray
    label: np.ndarray
    site: np.ndarray
    freedom: np.ndarray
    """Each site's degrees of freedom. They equal its label's sum of squares, of which `label` holds only
    part.
    """
    for_shared: np.ndarray
    """The sites' own weights multiply the features, and the shared ones the features times this."""

    @classmethod
    def of(
        cls, sites: Sequence[Site], freedom: np.ndarray, shared: np.ndarray, own: np.ndarray
    ) -> "SiteRows":
        """For weights whose SDs differ from column to column, by these factors."""
        features, labels = zip(*(turned(z * own, t) for z, t in sites), strict=True)
        site = np.repeat(np.arange(len(sites)), list(map(len, labels)))
        return cls(np.vstack(features), np.concatenate(labels), site, freedom, shared / own)

    @cached_property
    def squares(self) -> np.ndarray:
        """Of each row: the eigenvalues of its site's ZᵀZ."""
        return np.einsum("ij,ij->i", self.features, self.features)

    def by_site(self, values: np.ndarray) -> list[np.ndarray]:
        return np.split(values, np.searchsorted(self.site, np.arange(1, len(self.freedom))))

    def with_sites_times(self, factors: np.ndarray) -> "SiteRows":
        return replace(self, features=self.features * factors[self.site, None])

    @property
    def outside(self) -> float:
        """The labels' sum of squares in the directions that no feature reaches."""
        return max(float(self.freedom.sum() - self.label @ self.label), 0.0)

    def without_shared(self, own: np.ndarray) -> np.ndarray:
        """The deviances where no weight is shared. They need no decomposition."""
        spread = 1 + np.outer(own, self.squares)
        residuals = self.outside + (1 / spread) @ self.label**2
        return np.log(spread).sum(axis=1) + self.freedom.sum() * np.log(residuals)

    def at(self, own: float) -> "Slice":
        """The sites' own weights only add `own × squares` to the variance of each row's noise."""
        precision = 1 / (1 + own * self.squares)
        is_wide = len(self.label) <= self.features.shape[1]
        products = self._by_rows(precision) if is_wide else self._by_features(precision)
        products[-1, -1] += self.outside
        return Slice(*tridiagonal(products), is_wide, -np.log(precision).sum(), self.freedom.sum())

    def _by_features(self, precision: np.ndarray) -> np.ndarray:
        """[[ZᵀZ, Zᵀt], [tᵀZ, tᵀt]], with each row weighted by its precision."""
        joined, root = np.empty((len(self.label), self.features.shape[1] + 1)), np.sqrt(precision)
        np.multiply(self.features, root[:, None], out=joined[:, :-1])
        joined[:, :-1] *= self.for_shared
        joined[:, -1] = self.label * root
        return joined.T @ joined

    def _by_rows(self, precision: np.ndarray) -> np.ndarray:
        """[[ZZᵀ, t], [tᵀ, 0]], weighted likewise. One product of matrices serves every value of `own`."""
        joined, root = np.zeros((len(self.label) + 1,) * 2), np.sqrt(precision)
        np.multiply(self._gram, root[:, None], out=joined[:-1, :-1])
        joined[:-1, :-1] *= root
        joined[-1, :-1] = joined[:-1, -1] = self.label * root
        return joined

    @cached_property
    def _gram(self) -> np.ndarray:
        features = self.features * self.for_shared
        return features @ features.T

    def realised(self, shared: float, own: float) -> tuple[float, float]:
        """The variances, within the classes, of the shared and the own scores: over `shared` and `own`.

        Those two are averages over all the weights that might have been. A dominant direction of the features
        can make up most of such an average though its actual weight is 0. These are the means given the
        labels (Schreck et al. 2019).
        """
        shared, own, total = max(shared, 1e-9), max(own, 1e-9), self.freedom.sum()
        precision = 1 / (1 + own * self.squares)
        information = self._by_features(precision)[:-1, :-1] + np.eye(self.features.shape[1]) / shared
        white = whitened_rows(information, self.features * self.for_shared).T
        fitted = white @ (precision * self.label) @ white
        rest, to_own = self.label - fitted, 1 - precision
        noise = (self.outside + precision * self.label @ rest) / total
        # Sites by rows: each site's label, with length 1. What lies along it is between the classes.
        labels = (
            (self.site == np.arange(len(self.freedom))[:, None]) * self.label / self.freedom[:, None] ** 0.5
        )

        def within_classes(scores: np.ndarray) -> float:
            return float(np.linalg.norm(scores) ** 2 - np.sum((labels @ scores) ** 2))

        # Each is the square of the scores' mean, plus their variance.
        of_shared = within_classes(fitted) / noise + within_classes(white.T)
        white *= to_own
        of_own = within_classes(to_own * rest) / noise + within_classes(white.T)
        of_own += to_own @ (1 - np.sum(labels**2, axis=0))
        return of_shared / total / shared, of_own / total / own


@dataclass(frozen=True, eq=False)
class Slice:
    """The deviance for any `shared`, s, at one value of `own`.

    With the rows weighted by their precisions it is constant + log|I + s·M| + N·log(residual), where

    - by features, M = ZᵀZ and the residual is tᵀt − s·(Zᵀt)ᵀ(I + s·M)⁻¹(Zᵀt);
    - by rows, M = ZZᵀ and the residual is tᵀ(I + s·M)⁻¹t.
    """

    diagonal: np.ndarray
    beside: np.ndarray
    """Of M with the label as a last row and column, turned so that it is tridiagonal."""
    is_by_rows: bool
    constant: float
    freedom: int

    def __call__(self, shared: np.ndarray) -> np.ndarray:
        """The pivots of I + s·M multiply to its determinant, and the label meets only the last of them."""
        diagonal = 1 + np.outer(shared, self.diagonal[:-1])
        beside = np.outer(shared, np.append(self.beside[:-1], 0))
        # One long matrix holds a block for each value.
        pivots = dpttrf(diagonal.ravel(), beside.ravel()[:-1])[0].reshape(diagonal.shape)
        quadratic = self.beside[-1] ** 2 / pivots[:, -1]
        residual = self.diagonal[-1] + (quadratic if self.is_by_rows else -shared * quadratic)
        return self.constant + np.log(pivots).sum(axis=1) + self.freedom * np.log(residual)
