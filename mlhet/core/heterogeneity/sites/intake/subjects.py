"""A table of subjects made ready for analysis, with an account of all that was left out."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from mlhet.core.data.assumptions.features import check_features
from mlhet.core.data.design import Design, Variable
from mlhet.core.data.frames import as_column
from mlhet.core.data.names import Levels
from mlhet.core.data.table import Table
from mlhet.core.effects.measures.auc import auc_value
from mlhet.core.errors import InputError, listing
from mlhet.core.heterogeneity.options import SiteColumns
from mlhet.core.heterogeneity.sites.adjustment import LEAST_PER_CLASS, SiteRegression
from mlhet.core.heterogeneity.sites.intake.audit import LACKING, Audit, LeftOut, SiteAudit, not_used
from mlhet.core.heterogeneity.sites.intake.columns import SiteRoles, counters, roles_in
from mlhet.core.heterogeneity.sites.intake.repeats import check_copies, subjects_of_rows
from mlhet.core.result import Account

MAX_SITES = 200
MAX_WIDE = (12_000, 5_000)
"""Limits on subjects and features. A table may exceed one, but not both: that needs a huge square matrix."""

_COLUMNS_AT_A_TIME = 64
_SINGLE_PRECISION_FROM = 4_000_000
"""From this many cells on, use single precision. It halves time and memory, and keeps seven digits."""
_LEAKS = ("copies of the label", "row numbers")


@dataclass(frozen=True, eq=False)
class SiteSubjects:
    """Rows are sorted by site, and within a site the controls come first.

    The sites that take part come first. Those with too few of a class follow, to be scored only.
    """

    values: np.ndarray
    """Each feature scaled to run from 0 to 1, with NaN where missing."""
    origin: np.ndarray
    unit: np.ndarray
    """A feature as it was given is `origin + unit * values`."""
    variables: tuple[Variable, ...]
    """How the table's columns were encoded. `audit.features` names those of the encoding that are in use."""
    is_covariate: np.ndarray
    """For each column of `values`."""
    covariates: Design
    as_given: Design | None
    """For a user's own model: the features in their own units, and those too that f cannot use."""
    is_case: np.ndarray
    site: np.ndarray
    site_names: tuple[str, ...]
    sizes: np.ndarray
    """(controls, cases) of each site that takes part."""
    rows: np.ndarray
    """Each subject's position in the user's table."""
    ids: np.ndarray | None
    subject: np.ndarray | None
    """A number for each row's subject; None if no subject has two rows."""
    audit: Audit
    account: Account

    @cached_property
    def counts(self) -> np.ndarray:
        """As `sizes`, in subjects and not in rows."""
        if self.subject is None:
            return self.sizes
        cells = np.split(self.subject, np.cumsum(self.sizes))[:-1]
        return np.reshape([len(np.unique(cell)) for cell in cells], (-1, 2))

    @cached_property
    def weights(self) -> np.ndarray:
        """Each site's information about the difference between the classes."""
        return site_weights(self.counts)

    @cached_property
    def site_rows(self) -> list[np.ndarray]:
        """Of each site that takes part."""
        ends = np.cumsum(self.sizes.sum(axis=1))
        return np.split(np.arange(ends[-1]), ends[:-1])

    def one_row_each(self, usable: np.ndarray) -> np.ndarray:
        """Of the `usable` rows, one of each subject, by a draw that is the same every time."""
        if self.subject is None:
            return usable
        rows, chosen = np.random.default_rng(0).permutation(np.flatnonzero(usable)), np.zeros_like(usable)
        chosen[rows[np.unique(self.subject[rows], return_index=True)[1]]] = True
        return chosen

    def regressions(self, usable: np.ndarray) -> dict[int, tuple[np.ndarray, SiteRegression]]:
        """By site: the `usable` rows that have covariates, and their regression if there can be one.

        A site that lacks a covariate has none: unadjusted, it would seem to differ from the rest.
        """
        found = {}
        for k, rows in enumerate(self.site_rows):
            covariates = self.covariates.values[rows]
            kept = usable[rows] & ~np.isnan(covariates).any(axis=1)
            regression = SiteRegression.of(self.is_case[rows[kept]], covariates[kept])
            if regression.is_possible:
                found[k] = rows[kept], regression
        return found


def site_weights(sizes: np.ndarray) -> np.ndarray:
    return 1 / (1 / sizes).sum(axis=1)


def submatrix(values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """A copy in row order. `columns` are distinct and rising."""
    return values[rows] if len(columns) == values.shape[1] else values[rows].take(columns, axis=1)


def subjects_in(
    table: Table, columns: SiteColumns, *, as_given: bool = False, fewest_sites: int = 2
) -> SiteSubjects:
    """The one way in for files, frames and arrays. `as_given` also keeps the features for a user's model.

    With `fewest_sites` 1, a table without a column of sites is one site.
    """
    roles = roles_in(table, columns, needs_site=fewest_sites > 1)
    design, classes = roles.features, roles.classes
    sites = (roles.site or as_column(np.full(table.n_rows, "all"), "site")).groups()
    _check_size(design, sites)
    missing = design.missing()
    gaps = np.count_nonzero(missing, axis=1) / missing.shape[1]
    is_usable = gaps < 1
    # For each site, the rows of its controls and those of its cases.
    cells = [
        [rows[(is_usable & side)[rows]] for side in (classes.is_negative, classes.is_positive)]
        for rows in sites.members().values()
    ]
    sizes = np.array([list(map(len, site)) for site in cells]).reshape(-1, 2)
    enough = sizes.min(axis=1) >= LEAST_PER_CLASS
    if (count := np.count_nonzero(enough)) < fewest_sites:
        raise InputError(
            f"{'Two sites are' if fewest_sites > 1 else 'A site is'} needed with at least {LEAST_PER_CLASS} "
            f"subjects of each class. Of the {len(sizes):,} in '{sites.column}', {count} "
            f"{'has' if count else 'have'} that many.",
            "--site",
        )

    lacks = _lacking(missing, cells)
    bare = _bare_sites(lacks, enough)
    used, only_scored = np.flatnonzero(enough & ~bare), np.flatnonzero(~enough & ~bare)
    kept, left_out = _features(roles, np.any(lacks[used], axis=0), cells, used)
    covariates, unadjusted = roles.covariates, tuple[str, ...]()
    if not columns.covariates:
        covariates, unadjusted = _widely_known(covariates, _lacking(covariates.missing(), cells)[used])

    share = sizes[:, 1] / np.maximum(sizes.sum(axis=1), 1)
    audit = Audit(
        label=roles.label.name,
        site=sites.column,
        positive=classes.positive,
        negative=classes.negative,
        sites=tuple(
            SiteAudit(
                name=name,
                n_positive=int(sizes[k, 1]),
                n_negative=int(sizes[k, 0]),
                missing=float(gaps[np.concatenate(cells[k])].mean()) if sizes[k].any() else 0.0,
                lacks=tuple(compress(design.names, lacks[k])),
                left_out=_why_left_out(sizes[k], bare[k]),
            )
            for k, name in enumerate(sites.names)
        ),
        features=tuple(design.column_names[j] for j in kept),
        covariates=covariates.names,
        left_out=left_out,
        n_dropped=int(np.sum(classes.is_labelled | (roles.label.levels().codes < 0)) - sizes.sum()),
        site_auc=auc_value(np.repeat(share, sizes[:, 1]), np.repeat(share, sizes[:, 0])),
        indicators={
            name: each.name for each in design.variables if each.levels for name in each.column_names
        },
    )
    rows = np.concatenate([cell for k in (*used, *only_scored) for cell in cells[k]])
    if not roles.chosen:
        check_features(table.source, design, kept, roles.label.name, [cells[k] for k in used])
    values, origin, unit = _rescaled(design.values, rows, kept)
    sites = sites.only([*used, *only_scored, *np.flatnonzero(bare)])
    site, is_case = sites.codes[rows], classes.is_positive[rows]
    subject = None if roles.id is None else subjects_of_rows(roles.id.ids()[rows], values, site, is_case)
    check_copies(values if subject is None else values[np.unique(subject, return_index=True)[1]])
    is_covariate = np.repeat(np.isin(design.names, covariates.names), np.diff(design.starts))[kept]
    if is_covariate.all():
        raise InputError("Every feature that is left is a covariate. Give --covariates=none.", "--covariates")
    given = _without_leaks(design, left_out).rows(rows) if as_given else None
    said = Account(
        notes=(*audit.sentences(), *_on_given_features(given, left_out)),
        cautions=(*unadjusted, *audit.cautions()),
    )
    if roles.id is not None and subject is not None:
        said += Account(
            understood=(f"{subject.max() + 1:,} subjects ({roles.id.name}) in {len(rows):,} rows",)
        )
    return SiteSubjects(
        values=values,
        origin=origin,
        unit=unit,
        variables=design.variables,
        is_covariate=is_covariate,
        covariates=covariates.rows(rows),
        as_given=given,
        is_case=is_case,
        site=site,
        site_names=sites.names,
        sizes=sizes[used],
        rows=rows,
        ids=None if roles.id is None else np.array(roles.id.texts(rows), dtype=object),
        subject=subject,
        audit=audit,
        account=table.account([roles.label, roles.site, *design.names, *covariates.names]) + said,
    )


def _bare_sites(lacks: np.ndarray, enough: np.ndarray) -> np.ndarray:
    """The sites that lack most of the features which would be used without them."""

    def lack_most_of(features: np.ndarray) -> np.ndarray:
        return lacks[:, features].sum(axis=1) > features.sum() / 2

    bare = lack_most_of(lacks[enough].mean(axis=0) <= 0.5)
    if np.count_nonzero(enough & ~bare) < 2:
        return bare & ~enough
    return bare & lack_most_of(~lacks[enough & ~bare].any(axis=0))


def _widely_known(covariates: Design, lacks: np.ndarray) -> tuple[Design, tuple[str, ...]]:
    """The covariates that most sites have, and a caution for each other one.

    A covariate that the user did not ask for must not shut most sites out of f.
    """
    is_known = (~lacks).sum(axis=0) >= max(len(lacks) / 2, min(len(lacks), 2))
    cautions = tuple(
        f"Nothing is adjusted for {name}, which too few sites have for both classes. "
        "To use only the subjects who have it, name it with --covariates."
        for name, known in zip(covariates.names, is_known, strict=True)
        if not known
    )
    return covariates.select(np.flatnonzero(is_known).tolist()), cautions


def _on_given_features(given: Design | None, left_out: tuple[LeftOut, ...]) -> Iterator[str]:
    present = {*given.names, *given.column_names} if given else set()
    if names := [name for group in left_out for name in group.names if name in present]:
        yield f"The estimator still gets {listing(names, 6)}."


def _without_leaks(design: Design, left_out: tuple[LeftOut, ...]) -> Design:
    leaks = {name for group in left_out if group.reason in _LEAKS for name in group.names}
    return design.select(
        [j for j, each in enumerate(design.variables) if leaks.isdisjoint(each.column_names)]
    )


def _check_size(design: Design, sites: Levels) -> None:
    if len(design.values) > MAX_WIDE[0] and design.values.shape[1] > MAX_WIDE[1]:
        raise InputError(
            f"With more than {MAX_WIDE[0]:,} subjects the limit is {MAX_WIDE[1]:,} features, "
            f"and there are {design.values.shape[1]:,}.",
            "--features",
        )
    if (count := len(sites.names)) > MAX_SITES:
        raise InputError(f"'{sites.column}' holds {count:,} sites, and the limit is {MAX_SITES}.", "--site")


def _lacking(missing: np.ndarray, cells: list[list[np.ndarray]]) -> np.ndarray:
    """Sites by variables, whether the site mostly lacks it."""
    if not missing.any():
        return np.zeros((len(cells), missing.shape[1]), dtype=bool)
    absent = np.array([[missing[rows].sum(axis=0) for rows in site] for site in cells])
    sizes = np.array([[[len(rows)] for rows in site] for site in cells])
    # A score that only the patients have is lacking too, though half of the site has it.
    in_one_class = ((absent > 0.9 * sizes) & (sizes >= LEAST_PER_CLASS)).any(axis=1)
    return in_one_class | (absent.sum(axis=1) > sizes.sum(axis=1) / 2)


def _why_left_out(sizes: np.ndarray, bare: bool) -> str | None:
    if bare:
        return "it lacks most features"
    if sizes.min() == 0:
        return "it has one class" if sizes.any() else "it has no usable rows"
    return f"it has under {LEAST_PER_CLASS} subjects in a class" if sizes.min() < LEAST_PER_CLASS else None


def _features(
    roles: SiteRoles, lacked: np.ndarray, cells: list[list[np.ndarray]], used: np.ndarray
) -> tuple[np.ndarray, tuple[LeftOut, ...]]:
    """The columns of the design to keep, and the reasons for the rest. `used` are the sites that count."""
    design = roles.features
    # Only a column that is fixed in the first cell can be fixed in all, so the others are not read again.
    in_cells = [rows for k in used for rows in cells[k]]
    low, high = np.full((2, len(in_cells), design.values.shape[1]), np.nan)
    first = design.values[in_cells[0]]
    suspects = np.flatnonzero(np.fmin.reduce(first) == np.fmax.reduce(first))
    for cell, rows in enumerate(in_cells):
        part = design.values[np.ix_(rows, suspects)]
        low[cell, suspects], high[cell, suspects] = np.fmin.reduce(part), np.fmax.reduce(part)
    fixed_in_cells = (low == high).all(axis=0)
    fixed_in_sites = fixed_in_cells & (low[::2] == low[1::2]).all(axis=0)
    reasons = {
        "constant": fixed_in_sites & (low == low[0]).all(axis=0),
        "constant within each site": fixed_in_sites,
        "copies of the label": fixed_in_cells,
    }
    if not roles.chosen:
        reasons["row numbers"] = counters(design.values, [np.sort(np.concatenate(site)) for site in cells])
    names = roles.left_out | {LACKING: list(compress(design.names, lacked))}
    keep = ~np.repeat(lacked, np.diff(design.starts))
    for reason, applies in reasons.items():
        names[reason] = list(compress(design.column_names, keep & applies))
        keep &= ~applies
    left_out = tuple(LeftOut(reason, tuple(group)) for reason, group in names.items() if group)
    if not keep.any():
        raise InputError(f"No feature is left. {not_used(left_out)}", "--features")
    return np.flatnonzero(keep), left_out


def _rescaled(
    given: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A copy in row order that runs from 0 to 1, and each column's origin and unit.

    No result depends on those, and this keeps any feature from overflowing. A few columns at a time stay in
    the cache.
    """
    is_large = len(rows) * len(columns) > _SINGLE_PRECISION_FROM
    values = np.empty((len(rows), len(columns)), np.float32 if is_large else float)
    origin, unit = np.empty((2, len(columns)))
    for first in range(0, len(columns), _COLUMNS_AT_A_TIME):
        part = slice(first, first + _COLUMNS_AT_A_TIME)
        block = given.T[columns[part]].take(rows, axis=1).T
        origin[part] = np.fmin.reduce(block)
        block -= origin[part]
        unit[part] = np.fmax.reduce(block)
        block /= unit[part]
        values[:, part] = block
    return values, origin, unit
