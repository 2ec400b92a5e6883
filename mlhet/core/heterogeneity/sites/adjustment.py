"""The regression on class and covariates within one site, which takes the covariates out of a comparison.

Each site has slopes of its own. With shared slopes, their error would look like a difference between sites.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mlhet.core.stats.splines import natural_spline, quantile_knots
from mlhet.core.stats.standardising import standardised
from mlhet.core.stats.whitening import orthonormal

LEAST_PER_CLASS = 3

_LEAST_FREEDOM = 3
_LEAST_OVERLAP = 0.01
"""The covariates must leave at least this share of the class's variance unexplained."""
_SUBJECTS_PER_BEND = 30
_MOST_BENDS = 4
_CONTINUOUS_FROM = 5
"""A covariate with at least this many distinct values is taken as continuous."""


@dataclass(frozen=True, eq=False)
class SiteRegression:
    """The same regression serves every feature, and a model's scores."""

    is_case: np.ndarray
    terms: np.ndarray
    """Orthonormal columns that span the covariates' terms, each with a mean of 0."""

    @classmethod
    def of(cls, is_case: np.ndarray, covariates: np.ndarray) -> "SiteRegression":
        """`covariates` is subjects by columns, without missing values."""
        straight = standardised(covariates)
        if not straight.any():
            return cls(is_case, np.empty((len(is_case), 0)))
        # Age and the like have curved effects, and a curve that is not removed would pass for disease.
        continuous = [column for column in straight.T if len(np.unique(column)) >= _CONTINUOUS_FROM]
        bends = min(len(is_case) // (_SUBJECTS_PER_BEND * max(len(continuous), 1)), _MOST_BENDS)
        curved = [_curved_terms(column, bends) for column in continuous if bends]
        return cls(is_case, orthonormal(np.column_stack([straight, *curved])))

    @cached_property
    def free_class(self) -> np.ndarray:
        """The class, less what the intercept and the covariates predict of it."""
        centred = self.is_case - self.is_case.mean()
        return centred - self.terms @ (centred @ self.terms)

    @cached_property
    def information(self) -> float:
        """w = 1/v. Without covariates it is 1 / (1/cases + 1/controls)."""
        return float(self.free_class @ self.free_class)

    @property
    def inflation(self) -> float:
        """How many times the covariates raise the variance of the class's coefficient."""
        return float(self.is_case.var()) * len(self.is_case) / self.information

    @property
    def freedom(self) -> int:
        return len(self.is_case) - 2 - self.terms.shape[1]

    @property
    def is_possible(self) -> bool:
        """False with too few subjects, or where the covariates tell the classes apart."""
        cases = int(self.is_case.sum())
        if min(cases, len(self.is_case) - cases) < LEAST_PER_CLASS or self.freedom < _LEAST_FREEDOM:
            return False
        return self.information > 0 and self.inflation < 1 / _LEAST_OVERLAP

    @cached_property
    def contrast(self) -> np.ndarray:
        """a: the class's coefficient is a·x. Without covariates, a is 1/cases or −1/controls."""
        return self.free_class / self.information

    @cached_property
    def basis(self) -> np.ndarray:
        """Orthonormal columns that span the whole regression, so that basis·basisᵀ is its hat matrix."""
        intercept = np.full(len(self.is_case), len(self.is_case) ** -0.5)
        return np.column_stack([intercept, self.terms, self.free_class / np.sqrt(self.information)])

    @cached_property
    def unfitted(self) -> np.ndarray:
        """1 − h, for the leverage h: the share of each subject's variance that stays in the residual."""
        return np.maximum(1 - np.sum(self.basis**2, axis=1), 1e-6)

    def covariates_part(self, values: np.ndarray) -> np.ndarray:
        """What the covariates add to each column of `values`, given the class.

        Slopes fitted without the class would take part of the disease out with them.
        """
        return self.terms @ (self.terms.T @ (values - np.outer(self.is_case, self.contrast @ values)))


def _curved_terms(column: np.ndarray, count: int) -> np.ndarray:
    """The square, and then the bends of a natural cubic spline, which follow any other smooth shape."""
    bends = natural_spline(column, quantile_knots(column, count + 1))[:, 1:]
    return standardised(np.column_stack([column**2, bends]))
