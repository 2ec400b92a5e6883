"""A table of subjects made ready for analysis, with an account of all that was left out."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlhet.core.data.design import Design
from mlhet.core.data.labels import encode, split_labels
from mlhet.core.effects.measures.auc import auc_value
from mlhet.core.errors import InputError, listing
from mlhet.core.heterogeneity.sites.columns import Columns, LeftOut, columns_of, counters

LEAST_PER_CLASS = 3
MAX_SITES = 200
MAX_WIDE = (12_000, 1_200)
"""Subjects and features: a table may pass either, but not both, which would need a huge Gram matrix."""

_COLUMNS_AT_A_TIME = 64
_COPIES_ALLOWED = 0.02
_LEAST_DISTINCT = 30


@dataclass(frozen=True)
class SiteAudit:
    name: str
    n_positive: int
    n_negative: int
    missing: float
    """The share of this site's values that are missing, before any feature is left out."""
    lacks: tuple[str, ...]
    """The features that it mostly lacks."""
    left_out: str | None
    """Why the site takes no part, or None if it does."""


@dataclass(frozen=True)
class Audit:
    label: str
    site: str
    positive: str
    negative: str
    sites: tuple[SiteAudit, ...]
    features: tuple[str, ...]
    left_out: tuple[LeftOut, ...]
    n_dropped: int
    """Rows without a label, a site or any feature."""
    site_auc: float
    """How well the label is told by the share of cases at the subject's site."""


@dataclass(frozen=True, eq=False)
class Subjects:
    """Rows are sorted by site, and within a site the controls come first.

    The sites that take part come first. Those with too few of a class follow, to be scored only.
    """

    values: np.ndarray
    """Each feature scaled to run from 0 to 1, with NaN where missing."""
    is_case: np.ndarray
    site: np.ndarray
    site_names: tuple[str, ...]
    sizes: np.ndarray
    """(controls, cases) of each site that takes part."""
    rows: np.ndarray
    """Each subject's position in the user's table."""
    ids: np.ndarray | None
    audit: Audit
    notes: tuple[str, ...]

    @property
    def weights(self) -> np.ndarray:
        """Each site's information about the difference between the classes."""
        return site_weights(self.sizes)


def site_weights(sizes: np.ndarray) -> np.ndarray:
    return 1 / (1 / sizes).sum(axis=1)


def submatrix(values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """A copy in row order. A few columns at a time stay in the cache, whichever order `values` has."""
    copy = np.empty((len(rows), len(columns)))
    for first in range(0, len(columns), _COLUMNS_AT_A_TIME):
        part = slice(first, first + _COLUMNS_AT_A_TIME)
        copy[:, part] = values[:, columns[part]][rows]
    return copy


def prepare_subjects(
    data: Any,
    label: Any,
    site: Any,
    *,
    features: Collection[str] | None = None,
    exclude: Collection[str] = (),
    categorical: Collection[str] = (),
    positive: object = None,
    id: Any = None,
) -> Subjects:
    """See `site_heterogeneity`."""
    columns = columns_of(data, label, site, id, features, exclude, categorical)
    design = columns.design
    if len(design.values) > MAX_WIDE[0] and design.values.shape[1] > MAX_WIDE[1]:
        raise InputError(
            f"With more than {MAX_WIDE[0]:,} subjects the limit is {MAX_WIDE[1]:,} features, "
            f"and there are {design.values.shape[1]:,}.",
            "--features",
        )
    classes = split_labels(columns.labels, positive, name=columns.label_name)
    codes, spelled = encode(columns.sites, name=columns.site_name)
    names, missing = list(spelled.values()), design.missing()
    rows = np.flatnonzero(classes.is_labelled & (codes >= 0) & ~missing.all(axis=1))
    cell = 2 * codes[rows].astype(np.intp) + classes.is_positive[rows]
    sizes = np.bincount(cell, minlength=2 * len(names)).reshape(-1, 2)
    enough = sizes.min(axis=1) >= LEAST_PER_CLASS
    _check_sites(names, enough, columns.site_name)
    ids = _subject_ids(columns, rows, cell)

    lacks, missing_share = _lacking(missing[rows], cell, sizes)
    common = lacks[enough].mean(axis=0) <= 0.5
    bare = lacks[:, common].sum(axis=1) > common.sum() / 2
    if np.count_nonzero(enough & ~bare) < 2:
        bare &= ~enough
    used = enough & ~bare
    lacked = lacks[used].any(axis=0)

    rank = np.argsort(np.argsort(~used + bare.astype(int), kind="stable"))
    order = np.argsort(2 * rank[cell // 2] + cell % 2, kind="stable")[: sizes[~bare].sum()]
    kept, left_out = _features(columns, lacked, rows, cell, rows[order][: sizes[used].sum()], sizes[used])

    share = sizes[:, 1] / np.maximum(sizes.sum(axis=1), 1)
    audit = Audit(
        label=columns.label_name,
        site=columns.site_name,
        positive=classes.positive,
        negative=classes.negative,
        sites=tuple(
            SiteAudit(
                name=name,
                n_positive=int(sizes[k, 1]),
                n_negative=int(sizes[k, 0]),
                missing=float(missing_share[k]),
                lacks=tuple(design.names[j] for j in np.flatnonzero(lacks[k])),
                left_out=_why_left_out(sizes[k], bare[k]),
            )
            for k, name in enumerate(names)
        ),
        features=tuple(design.column_names[j] for j in kept),
        left_out=left_out,
        n_dropped=len(codes) - len(rows),
        site_auc=auc_value(np.repeat(share, sizes[:, 1]), np.repeat(share, sizes[:, 0])),
    )
    values = _rescaled(submatrix(design.values, rows[order], kept))
    _check_copies(values)
    return Subjects(
        values=values,
        is_case=cell[order] % 2 == 1,
        site=rank[cell[order] // 2],
        site_names=tuple(names[k] for k in np.argsort(rank)),
        sizes=sizes[used],
        rows=rows[order],
        ids=None if ids is None else ids[order],
        audit=audit,
        notes=(*columns.notes, *_notes(audit)),
    )


def _check_sites(names: list[str], enough: np.ndarray, column: str) -> None:
    count = np.count_nonzero(enough)
    if count < 2:
        raise InputError(
            f"Two sites with at least {LEAST_PER_CLASS} subjects of each class are needed. "
            f"Of the {len(names):,} in '{column}', {count} {'has' if count else 'have'} that many.",
            "--site",
        )
    if len(names) > MAX_SITES:
        raise InputError(f"'{column}' holds {len(names):,} sites, and the limit is {MAX_SITES}.", "--site")


def _subject_ids(columns: Columns, rows: np.ndarray, cell: np.ndarray) -> np.ndarray | None:
    """Numbering may start again at each site and in each class, so only a repeat within a cell counts."""
    if columns.ids is None:
        return None
    codes, spelled = encode(columns.ids, name=columns.id_name, exact=True)
    codes = codes[rows].astype(np.intp)
    named = (cell * len(spelled) + codes)[codes >= 0]
    if repeats := len(named) - len(np.unique(named)):
        raise InputError(
            f"In {repeats:,} of the rows, '{columns.id_name}' repeats a subject of the same site. Repeated "
            "measurements would pass for signal: keep one row for each subject. If the column does not "
            "identify subjects, name it in --exclude.",
            "--exclude",
        )
    return np.array([*spelled.values(), ""], dtype=object)[codes]


def _check_copies(values: np.ndarray) -> None:
    """Where either half of the features tells the subjects apart, rows do not agree in all by chance."""

    def distinct(part: np.ndarray) -> int:
        return len({row.tobytes() for row in part})

    most = (1 - _COPIES_ALLOWED) * len(values)
    if values.shape[1] < 4 or distinct(values[:, :_COLUMNS_AT_A_TIME]) >= most:
        return
    count = distinct(values)
    if _LEAST_DISTINCT <= count < most and distinct(values[:, ::2]) == distinct(values[:, 1::2]) == count:
        raise InputError(
            f"In {len(values) - count:,} of the rows, every feature is a copy of another row's, as after a "
            "faulty merge or oversampling. Copies would pass for signal: keep one row for each subject."
        )


def _lacking(missing: np.ndarray, cell: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sites by variables, whether the site mostly lacks it; and each site's share of missing values."""
    absent = np.array([missing[cell == c].sum(axis=0) for c in range(sizes.size)]).reshape(len(sizes), 2, -1)
    totals = sizes.sum(axis=1, keepdims=True)
    # A score that only the patients have is lacking too, though half of the site has it.
    in_one_class = ((absent > 0.9 * sizes[:, :, None]) & (sizes[:, :, None] >= LEAST_PER_CLASS)).any(axis=1)
    share = absent.sum(axis=1) / np.maximum(totals, 1)
    return (share > 0.5) | in_one_class, share.mean(axis=1)


def _why_left_out(sizes: np.ndarray, bare: bool) -> str | None:
    if bare:
        return "it lacks most features"
    if sizes.min() == 0:
        return "it has one class" if sizes.any() else "it has no usable rows"
    return f"it has under {LEAST_PER_CLASS} of a class" if sizes.min() < LEAST_PER_CLASS else None


def _features(
    columns: Columns,
    lacked: np.ndarray,
    rows: np.ndarray,
    cell: np.ndarray,
    used: np.ndarray,
    sizes: np.ndarray,
) -> tuple[np.ndarray, tuple[LeftOut, ...]]:
    """The columns of the design to keep, and the reasons for the rest. `used` is sorted by cell."""
    design = columns.design
    cells = np.split(used, np.cumsum(sizes)[:-1])
    low, high = np.array([_extremes(design, members) for members in cells]).transpose(1, 0, 2)
    if len(huge := np.flatnonzero((np.fmax(-low, high) > 1e300).any(axis=0))):
        names = listing(design.column_names[j] for j in huge)
        raise InputError(
            f"These columns hold values beyond ±1e300, which cannot be measurements: {names}.", "--exclude"
        )
    fixed_in_cells = (low == high).all(axis=0)
    fixed_in_sites = fixed_in_cells & (low[::2] == low[1::2]).all(axis=0)
    reasons = {
        "constant": fixed_in_sites & (low == low[0]).all(axis=0),
        "constant within each site": fixed_in_sites,
        "copies of the label": fixed_in_cells,
        "row numbers": np.zeros_like(fixed_in_cells)
        if columns.chosen
        else counters(design.values, rows, cell // 2),
    }
    left_out = [*columns.left_out]
    left_out.append(
        LeftOut("mostly missing at a site", tuple(design.names[j] for j in np.flatnonzero(lacked)))
    )
    keep = ~np.repeat(lacked, np.diff(design.starts))
    for reason, applies in reasons.items():
        left_out.append(
            LeftOut(reason, tuple(design.column_names[j] for j in np.flatnonzero(keep & applies)))
        )
        keep &= ~applies
    left_out = [group for group in left_out if group.names]
    if not keep.any():
        raise InputError(f"No feature is left. {_left_out_sentence(left_out)}", "--features")
    return np.flatnonzero(keep), tuple(left_out)


def _extremes(design: Design, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values = design.values[rows]
    return np.fmin.reduce(values), np.fmax.reduce(values)


def _rescaled(values: np.ndarray) -> np.ndarray:
    """No result depends on a feature's origin or unit, and this keeps any of them from overflowing."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    values -= low
    values /= high - low
    return values


def _left_out_sentence(groups: Collection[LeftOut]) -> str:
    def names(group: LeftOut) -> str:
        return listing(group.names, 6) + (f" {len(group.names):,} in all" if len(group.names) > 6 else "")

    return "Not used as features: " + "; ".join(f"{names(g)} ({g.reason})" for g in groups) + "."


def _notes(audit: Audit) -> tuple[str, ...]:
    notes = [_left_out_sentence(audit.left_out)] if audit.left_out else []
    if audit.n_dropped:
        notes.append(f"Rows left out for having no label, no site or no feature: {audit.n_dropped:,}.")
    for reason in dict.fromkeys(site.left_out for site in audit.sites if site.left_out):
        sites = listing(site.name for site in audit.sites if site.left_out == reason)
        notes.append(f"A site takes no part if {reason}: {sites}.")
    return tuple(notes)
