"""What the analysis needs of any classifier."""

from typing import Protocol

import numpy as np

from mlhet.core.errors import InputError
from mlhet.core.heterogeneity.sites.intake.subjects import SiteSubjects, site_weights


class UnfittableError(InputError):
    """A model could not be fitted on some rows."""


class Scorer(Protocol):
    """A fitted model. It scores some `rows` of a matrix that has a row for each subject."""

    @property
    def weights(self) -> np.ndarray | None:
        """Of a linear model, for the features in the matrix's own units."""

    def scores(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Above 0 is a case."""

    def probabilities(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """NaN if the model gives none."""


class Learner(Protocol):
    """Fits any rows of one matrix, and uses no other row's label. Threads can share it."""

    values: np.ndarray
    takes_any_site: bool
    """Whether it also learns from the sites that have too few of a class to take part."""

    def fit(self, rows: np.ndarray, *, roughly: bool = False) -> Scorer:
        """`roughly` allows the features' scales to be taken from all rows, which is quicker."""


def cells_and_balance(subjects: SiteSubjects, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's cell, and its weight, with a mean of 1.

    The classes weigh the same within each site, so that nothing is gained by recognising a site.
    """
    site = subjects.site[rows]
    site = (np.cumsum(np.bincount(site) > 0) - 1)[site]  # numbered without gaps
    cell = 2 * site + subjects.is_case[rows]
    sizes = np.bincount(cell)
    shares = site_weights(sizes.reshape(-1, 2))[site] / sizes[cell]
    return cell, shares / shares.mean()
