"""f and the features' agreement, on complete rows.

Nothing is imputed here: imputed values are alike within a site, and so pass for heterogeneity.
"""

from dataclasses import dataclass

import numpy as np

from mlhet.core.errors import InputError, listing
from mlhet.core.heterogeneity.sites.agreement import Agreement, agreement_of
from mlhet.core.heterogeneity.sites.features import FeatureAgreement, compare_features
from mlhet.core.heterogeneity.sites.patterns import Cells, products_of
from mlhet.core.heterogeneity.sites.subjects import LEAST_PER_CLASS, Subjects, submatrix
from mlhet.core.work import Work

_SUSPICIOUS_D = 3.0


@dataclass(frozen=True, eq=False)
class Measured:
    agreement: Agreement
    features: tuple[FeatureAgreement, ...]
    sites: tuple[str, ...]
    n_rows: int
    notes: tuple[str, ...]


def measure(subjects: Subjects, work: Work) -> Measured:
    n_used = int(subjects.sizes.sum())
    missing = np.isnan(subjects.values[:n_used])
    columns = _columns_that_keep_half(missing)
    complete = ~missing[:, columns].any(axis=1)
    site = subjects.site[:n_used]
    cell = 2 * site + subjects.is_case[:n_used]
    sizes = np.bincount(cell[complete], minlength=subjects.sizes.size).reshape(-1, 2)
    enough = sizes.min(axis=1) >= LEAST_PER_CLASS
    rows = np.flatnonzero(complete & enough[site])
    if np.count_nonzero(enough) < 2:
        raise InputError(
            f"Under two sites have {LEAST_PER_CLASS} complete rows of each class. "
            "Leave out the features with the most missing values.",
            "--exclude",
        )
    cells = Cells.of(submatrix(subjects.values, rows, columns), sizes[enough])
    if not cells.varying.any():
        raise InputError("No feature varies within the classes among the complete rows.", "--features")

    all_sites = np.array(subjects.site_names[: len(sizes)], dtype=object)
    sites = tuple(all_sites[enough])
    names = [subjects.audit.features[j] for j in columns[cells.varying]]
    features = compare_features(cells, names, sites)

    notes = []
    if missing.any():
        fewer = len(names) < missing.shape[1]
        notes.append(
            f"f uses the {len(rows):,} of {n_used:,} rows that are complete"
            + (f" in the {len(names):,} most complete features" if fewer else "")
            + ". The classifiers use all rows, with their training means for missing values."
        )
    if not enough.all():
        notes.append(f"Sites with too few complete rows to take part in f: {listing(all_sites[~enough])}.")
    if strong := [feature.name for feature in features if abs(feature.d) > _SUSPICIOUS_D]:
        notes.append(
            f"These features each almost tell the label alone: {listing(strong, 6)}. "
            "Leave out any that is derived from it, with --exclude."
        )
    return Measured(agreement_of(products_of(cells, work)), features, sites, len(rows), tuple(notes))


def _columns_that_keep_half(missing: np.ndarray) -> np.ndarray:
    """As many of the most complete columns as leave half of the rows complete: usually all.

    A few gaps in each of many features would otherwise leave no complete row.
    """
    order = np.argsort(missing.sum(axis=0), kind="stable")
    first_gap = np.where(missing.any(axis=1), missing[:, order].argmax(axis=1), len(order))
    return np.sort(order[: max(np.sort(first_gap)[len(first_gap) // 2], 1)])
