"""Subjects with several rows. Split between training and test, they would pass for signal."""

import numpy as np

from mlhet.core.errors import InputError
from mlhet.core.stats.standardising import standardised

_FIRST_COLUMNS = 64
_COPIES_ALLOWED = 0.02
_LEAST_DISTINCT = 30
_MOST_COMPARED = 2_000
"""The most features to compare. More would add nothing to the evidence that two rows are alike."""
_EVIDENTLY_ALIKE = 3.0
"""The z-score from which rows count as more alike than chance."""


def subjects_of_rows(
    ids: np.ndarray, values: np.ndarray, site: np.ndarray, is_case: np.ndarray
) -> np.ndarray | None:
    """A number for each row's subject, or None if no subject has two rows. An id of −1 is missing.

    Numbering may start again at each site, and in each class. So an id at two sites, or in both classes, is
    one subject only if such rows are more alike than other rows are. If they are not, nothing can leak.
    """
    subject = np.where(ids < 0, ids.max() + 1 + np.arange(len(ids)), ids)
    for part in site, is_case:
        order = np.lexsort((part, subject))
        spans = np.flatnonzero((np.diff(subject[order]) == 0) & (np.diff(1 * part[order]) != 0))
        if len(spans) and not _are_alike(values, 2 * site + is_case, order[spans], order[spans + 1]):
            subject = subject * (part.max() + 1) + part
    distinct, subject = np.unique(subject, return_inverse=True)
    return subject if len(distinct) < len(subject) else None


def _are_alike(values: np.ndarray, cell: np.ndarray, first: np.ndarray, second: np.ndarray) -> bool:
    """Whether the `first` rows go with the `second`, once each site's and class's mean is taken out."""
    cells = np.split(values[:, :: 1 + values.shape[1] // _MOST_COMPARED], np.flatnonzero(np.diff(cell)) + 1)
    residuals = np.vstack([standardised(each) for each in cells])
    strangers = np.random.default_rng(0).permutation(len(residuals))
    chance = np.einsum("ij,ij->i", residuals, residuals[strangers])[strangers != np.arange(len(strangers))]
    alike = np.einsum("ij,ij->", residuals[first], residuals[second])
    return bool(alike > _EVIDENTLY_ALIKE * np.sqrt(len(first) * np.mean(chance**2)))


def check_copies(values: np.ndarray) -> None:
    """Refuse rows that are copies of others.

    Rows can also agree by chance, but hardly so if either half of the features alone tells them apart.
    """

    def distinct(part: np.ndarray) -> int:
        return len({row.tobytes() for row in part})

    most = (1 - _COPIES_ALLOWED) * len(values)
    if values.shape[1] < 4 or distinct(values[:, :_FIRST_COLUMNS]) >= most:
        return
    count = distinct(values)
    if _LEAST_DISTINCT <= count < most and distinct(values[:, ::2]) == distinct(values[:, 1::2]) == count:
        raise InputError(
            f"In {len(values) - count:,} of the rows, every feature is a copy of another row's, as after a "
            "faulty merge or oversampling. Copies would pass for signal: keep one row for each subject, "
            "or name the subjects with --id."
        )
