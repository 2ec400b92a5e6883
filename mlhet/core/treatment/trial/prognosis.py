"""What the markers say about a patient's outlook: the terms to predict it from, and a ridge regression."""

from typing import NamedTuple

import numpy as np

from mlhet.core.data.design import Design
from mlhet.core.treatment.trial.ranks import normal_scores

_PENALTIES = 10.0 ** np.arange(3, -3.6, -0.5)
"""Per patient, strongest first."""
_CURVE_SIZE = 0.5
"""Curves matter less often than lines, so they are scaled down, which shrinks them four times as hard."""


class OutlookTerms(NamedTuple):
    values: np.ndarray
    """Patients by terms, each of mean 0. The lines come first, with SD 1."""
    n_lines: int

    @property
    def lines(self) -> np.ndarray:
        return self.values[:, : self.n_lines]


def outlook_terms(markers: Design) -> OutlookTerms:
    """Lines: each column's normal score, and whether it is missing. Curves: the score's size and square."""
    z, missing = np.nan_to_num(normal_scores(markers.values), copy=False), markers.missing()
    graded = z[:, ((z > z.min(axis=0)) & (z < z.max(axis=0))).any(axis=0)]  # two values need no curve
    lines = _standardised(np.hstack([z, missing[:, missing.any(axis=0)]]))
    curves = _standardised(np.hstack([np.abs(graded), graded**2]))
    curves *= _CURVE_SIZE
    return OutlookTerms(np.hstack([lines, curves]), lines.shape[1])


def _standardised(terms: np.ndarray) -> np.ndarray:
    terms -= terms.mean(axis=0)
    sd = np.sqrt(np.einsum("ij,ij->j", terms, terms) / len(terms))
    terms /= np.where(sd > 1e-9, sd, np.inf)
    return terms


class RidgeFit(NamedTuple):
    means: np.ndarray
    """Each group's mean, adjusted to where every term is 0."""
    slopes: np.ndarray
    left_out: np.ndarray
    """Each patient's prediction by the regression fitted without them."""


class GroupedRidge:
    """A weighted ridge regression with a free mean for each group. One decomposition serves many outcomes."""

    def __init__(self, terms: np.ndarray, group: np.ndarray, weights: np.ndarray) -> None:
        self.terms, self.group, self.weights = terms, group, weights / weights.mean()
        totals = np.bincount(group, self.weights)
        self.share = self.weights / totals[group]
        self.centres = np.array([np.where(group == g, self.share, 0) @ terms for g in range(len(totals))])
        centred = terms - self.centres[group]
        centred *= np.sqrt(self.weights)[:, None]
        self.eigenvalues, self.basis = left_singular(centred)
        self.shrinkage = self.eigenvalues[:, None] / (self.eigenvalues[:, None] + len(terms) * _PENALTIES)
        self.unexplained = np.maximum(1 - self.share[:, None] - self.basis**2 @ self.shrinkage, 1e-9)

    def fit(self, outcome: np.ndarray) -> RidgeFit:
        """The penalty is the one with the least leave-one-out error."""
        means, root = np.bincount(self.group, self.share * outcome), np.sqrt(self.weights)
        target = (outcome - means[self.group]) * root
        projection = self.basis.T @ target
        errors = (target[:, None] - self.basis @ (self.shrinkage * projection[:, None])) / self.unexplained
        best = np.argmin(np.einsum("ij,ij->j", errors, errors))
        dual = self.basis @ (projection / (self.eigenvalues + len(outcome) * _PENALTIES[best]))
        slopes = self.terms.T @ (root * dual)  # `dual` sums to 0 in each group, so centring changes nothing
        return RidgeFit(means - self.centres @ slopes, slopes, outcome - errors[:, best] / root)


def left_singular(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Squared singular values and left vectors of standardised columns, through the smaller Gram matrix."""
    tall = matrix.shape[0] >= matrix.shape[1]
    eigenvalues, vectors = np.linalg.eigh(matrix.T @ matrix if tall else matrix @ matrix.T)
    kept = eigenvalues > 1e-10 * eigenvalues.max(initial=1)
    eigenvalues, vectors = eigenvalues[kept], vectors[:, kept]
    return eigenvalues, matrix @ (vectors / np.sqrt(eigenvalues)) if tall else vectors
