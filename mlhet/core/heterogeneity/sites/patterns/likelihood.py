"""The likelihood of the mixed model behind f, as a function of its two variances.

At site k the label is t = Z·(β + b_k) + e. The weights β are shared by all sites, and b_k are the site's own.
Both are normal, with `shared` and `own` times the variance of the noise e. A *deviance* is −2 × the log
likelihood, with the variance of e at its best value.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import cholesky, lapack, solve_triangular

from mlhet.core.stats.normal import Z95
from mlhet.core.stats.whitening import left_singular
from mlhet.core.work import Work

SHARED = np.append(0, np.geomspace(1e-5, 1e7, 120))
"""The values of `shared` that are searched first. A dominant direction without weight can make it huge."""
_MOST_OWN = 100.0
"""There the noise is 1% of what a site's own weights explain, and f has all but reached its limit."""
LIKELY = Z95**2
"""A deviance within this much of the least belongs to the 95% profile interval."""

_FINE = np.linspace(0, 1, 120)
_CUBIC = np.linalg.inv(np.vander(np.arange(4.0)))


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
    for_shared: np.ndarray | float = 1.0
    """The sites' own weights multiply the features, and the shared ones the features times this."""

    @classmethod
    def of(
        cls, features: Sequence[np.ndarray], labels: Sequence[np.ndarray], freedom: np.ndarray
    ) -> "SiteRows":
        turns = [left_singular(each)[1].T for each in features]
        return cls(
            np.vstack([turn @ each for turn, each in zip(turns, features, strict=True)]),
            np.concatenate([turn @ each for turn, each in zip(turns, labels, strict=True)]),
            np.repeat(np.arange(len(turns)), list(map(len, turns))),
            freedom,
        )

    @cached_property
    def squares(self) -> np.ndarray:
        """Of each row: the eigenvalues of its site's ZᵀZ."""
        return np.einsum("ij,ij->i", self.features, self.features)

    def by_site(self, values: np.ndarray) -> list[np.ndarray]:
        return np.split(values, np.searchsorted(self.site, np.arange(1, len(self.freedom))))

    def with_spreads(self, shared: np.ndarray, own: np.ndarray) -> "SiteRows":
        """For weights whose SDs differ from column to column, by these factors."""
        rows = self
        if np.ptp(own):
            rows = SiteRows.of(self.by_site(self.features * own), self.by_site(self.label), self.freedom)
        return replace(rows, for_shared=shared / own)

    def with_sites_times(self, factors: np.ndarray) -> "SiteRows":
        return replace(self, features=self.features * factors[self.site, None])

    def at(self, own: float) -> "Slice":
        """The sites' own weights only add `own × squares` to the variance of each row's noise."""
        precision = 1 / (1 + own * self.squares)
        products = self._products(precision)
        products[-1, -1] += self.freedom.sum() - self.label @ self.label
        return Slice.of(products, -np.log(precision).sum(), self.freedom.sum())

    def _products(self, precision: np.ndarray) -> np.ndarray:
        """[[M, u], [uᵀ, q]] of `Slice`, from these rows alone."""
        joined, root = np.empty((len(self.label), self.features.shape[1] + 1)), np.sqrt(precision)
        np.multiply(self.features, root[:, None], out=joined[:, :-1])
        joined[:, :-1] *= self.for_shared
        joined[:, -1] = self.label * root
        return joined.T @ joined

    def realised(self, shared: float, own: float) -> tuple[float, float]:
        """The variances, within the classes, of the shared and the own scores: over `shared` and `own`.

        Those two are averages over all the weights that might have been. A dominant direction of the features
        can make up most of such an average though its actual weight is 0. These are the means given the
        labels (Schreck et al. 2019).
        """
        shared, own, total = max(shared, 1e-9), max(own, 1e-9), self.freedom.sum()
        precision = 1 / (1 + own * self.squares)
        root = cholesky(self._products(precision)[:-1, :-1] + np.eye(self.features.shape[1]) / shared).T
        turned = solve_triangular(root, (self.features * self.for_shared).T, lower=True, overwrite_b=True)
        fitted = turned @ (precision * self.label) @ turned
        rest, to_own = self.label - fitted, 1 - precision
        noise = (total - self.label @ self.label + precision * self.label @ rest) / total
        # Sites by rows: each site's label, with length 1. What lies along it is between the classes.
        labels = (
            (self.site == np.arange(len(self.freedom))[:, None]) * self.label / self.freedom[:, None] ** 0.5
        )

        def within_classes(scores: np.ndarray) -> float:
            return float(np.linalg.norm(scores) ** 2 - np.sum((labels @ scores) ** 2))

        # Each is the square of the scores' mean, plus their variance.
        of_shared = within_classes(fitted) / noise + within_classes(turned.T)
        turned *= to_own
        of_own = within_classes(to_own * rest) / noise + within_classes(turned.T)
        of_own += to_own @ (1 - np.sum(labels**2, axis=0))
        return of_shared / total / shared, of_own / total / own


@dataclass(frozen=True, eq=False)
class Slice:
    """The deviance for any `shared`, at one value of `own`.

    With M = ZᵀZ, u = Zᵀt and q = tᵀt, weighted by the rows' precisions, it is
    constant + log|I + shared·M| + N·log(q − shared·uᵀ(I + shared·M)⁻¹u).
    """

    diagonal: np.ndarray
    beside: np.ndarray
    """Of [[M, u], [uᵀ, q]], with the features turned so that this is tridiagonal."""
    constant: float
    freedom: int

    @classmethod
    def of(cls, products: np.ndarray, constant: float, freedom: int) -> "Slice":
        # On the upper triangle, LAPACK never turns the last coordinate, which is the label.
        _, diagonal, beside, *_ = lapack.dsytrd(products.T, lwork=64 * len(products), overwrite_a=True)
        return cls(diagonal, beside, constant, freedom)

    def __call__(self, shared: np.ndarray) -> np.ndarray:
        """In [[I + s·M, √s·u], [√s·uᵀ, q]] the last pivot is the residual, and the others give |I + s·M|."""
        diagonal, beside = 1 + np.outer(shared, self.diagonal), np.outer(shared, np.append(self.beside, 0))
        diagonal[:, -1], beside[:, -2] = self.diagonal[-1], np.sqrt(shared) * self.beside[-1]
        # One long matrix holds a block for each value.
        pivots = lapack.dpttrf(diagonal.ravel(), beside.ravel()[:-1])[0].reshape(diagonal.shape)
        logs = np.log(pivots)
        return self.constant + logs[:, :-1].sum(axis=1) + self.freedom * logs[:, -1]


class Surface:
    """The deviance on a fine grid of both variances, which covers their 95% region.

    A slice costs a decomposition, so there are only a few, at `own` = 0, 1, 3, 7, ... standard errors until
    the deviance has risen past the region. Between them it follows a cubic.
    """

    def __init__(self, rows: SiteRows, work: Work, without_own: Slice | None = None) -> None:
        step = math.sqrt(2 / (rows.squares @ rows.squares))
        self.without_own = without_own or rows.at(0)
        slices, coarse = [self.without_own], [self.without_own(SHARED)]
        while len(slices) < 4 or (
            coarse[-1].min() < np.min(coarse) + 1.2 * LIKELY and step * 2 ** len(slices) < _MOST_OWN
        ):
            work.check()
            slices.append(rows.at(step * (2 ** len(slices) - 1)))
            coarse.append(slices[-1](SHARED))

        places = _FINE * (len(slices) - 1)
        deviance = _between(np.array(coarse), places)
        is_likely = deviance <= deviance.min() + LIKELY
        places = _finer(places, is_likely.any(axis=1))
        shared = step * np.expm1(_finer(np.log1p(SHARED / step), is_likely.any(axis=0)))
        exact = np.array([each(shared) for each in slices])
        self.shared, self.own = np.meshgrid(shared, step * (2**places - 1))
        self.deviance = _between(exact, places)
        self.least = float(self.deviance.min())
        self.least_without_own = float(slices[0](_finer(SHARED, coarse[0] == coarse[0].min())).min())


def _between(nodes: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Rows at fractional `places`, each from the cubic through the four nearest rows of `nodes`."""
    first = np.clip(places.astype(int) - 1, 0, len(nodes) - 4)
    weights = np.zeros((len(places), len(nodes)))
    np.put_along_axis(weights, first[:, None] + np.arange(4), np.vander(places - first, 4) @ _CUBIC, axis=1)
    return weights @ nodes


def _finer(grid: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """An even grid from the point before the first `wanted` one to the point after the last."""
    first, last = np.flatnonzero(wanted)[[0, -1]]
    low, high = grid[max(first - 1, 0)], grid[min(last + 1, len(grid) - 1)]
    return low + (high - low) * _FINE
