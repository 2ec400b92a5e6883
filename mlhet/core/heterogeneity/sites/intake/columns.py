"""Which columns of a table of subjects are features, which are covariates, and which are neither."""

from dataclasses import dataclass

import numpy as np

from mlhet.core.data.classes import Classes, split_classes
from mlhet.core.data.column import Column
from mlhet.core.data.column_names import SUBJECT
from mlhet.core.data.combining import FILE
from mlhet.core.data.design import Design
from mlhet.core.data.encoding import encode
from mlhet.core.data.frames import column_for
from mlhet.core.data.names import listed
from mlhet.core.data.table import Table, refuse_two_roles
from mlhet.core.errors import InputError, listing
from mlhet.core.heterogeneity.options import NO_COVARIATES, SiteColumns

MAX_CATEGORIES = 20
"""A text column with more is taken for names or free text, unless it is asked for by name."""
MAX_COVARIATE_COLUMNS = 50

_USUAL_SITE = r"(site|cent(er|re)|hospital|cohort)(_?(id|name))?"
_USUAL_LABEL = r"label|y|y_true|class|diagnosis|dx"
_USUAL_COVARIATE = (
    r"((subject|patient|participant|interview|baseline|scan|pt)_?)?(age|sex|gender)"
    r"(_((in_)?(years?|yrs?|y|months)|(at_)?(scan|baseline|visit|birth)))?|(is_)?(fe)?male"
)
_ANY_ID = SUBJECT.pattern + r"|.*_id|id_.*|identifier|guid|uuid|fid|index|idx|fold|row(_?(names?|number))?"


@dataclass(frozen=True, eq=False)
class SiteRoles:
    label: Column
    classes: Classes
    site: Column | None
    """None for a table of one site."""
    id: Column | None
    features: Design
    covariates: Design
    """A covariate may be among the features too: a model uses it, and f is adjusted for it."""
    chosen: bool
    """Whether the user named the features; then none is taken for an identifier."""
    left_out: dict[str, list[str]]


def roles_in(table: Table, given: SiteColumns, needs_site: bool = True) -> SiteRoles:
    """From Python, the label, the site and the id may also be arrays."""
    label = column_for(table, given.label, "--label", usual=_USUAL_LABEL)
    # Of several files, the names are the sites unless a column holds those. They are never a feature.
    files = [] if table.origin.files is None else [FILE]
    given_site = FILE if files and not (given.site or table.named(_USUAL_SITE)) else given.site
    has_site = needs_site or given_site is not None or table.named(_USUAL_SITE)
    site = column_for(table, given_site, "--site", usual=_USUAL_SITE) if has_site else None
    id = None if given.id is None else column_for(table, given.id, "--id", "subject")
    # A frame's own column that is passed as a Series must not stay behind as a feature.
    taken = [role.name for role in (label, site, id) if role is not None and _is_in(table, role)]
    refuse_two_roles([table[name] for name in taken], "--site")
    with table.naming_the_file():
        classes = split_classes(label, given.positive, given.negative)
    skipped = {*taken, *files, *table.find_all(given.exclude, "--exclude")}
    chosen = table.find_all(given.features, "--features")
    codes = table.find_all(given.categorical, "--categorical")
    covariates = _covariates(table, given, taken)
    names = [name for name in chosen or table.names if name not in skipped]

    unasked = [] if chosen else [name for name in names if name not in codes]
    identifiers = [name for name in table.named(_ANY_ID, unasked) if _could_identify(table[name])]
    texts = [name for name in unasked if name not in identifiers and _is_free_text(table[name])]
    unused = {*identifiers, *texts}
    names = [name for name in names if name not in unused]
    if not names:
        raise InputError("No column is left to use as a feature.", "--features")
    if id is None:
        candidates = (table[name] for name in table.named(SUBJECT) if name not in {*skipped, *chosen})
        id = next(filter(_could_identify, candidates), None)
    if not listed(given.covariates):
        only_features = set(names) <= set(covariates)
        covariates = [] if only_features else [name for name in covariates if name not in texts]
    return SiteRoles(
        label=label,
        classes=classes,
        site=site,
        id=id,
        features=encode(table, names, categorical=codes, option="--exclude", by_frequency=False),
        covariates=_encoded_covariates(table, covariates, codes),
        chosen=bool(chosen),
        left_out={"identifiers": identifiers, "text with too many categories": texts},
    )


def counters(values: np.ndarray, sites: list[np.ndarray]) -> np.ndarray:
    """Which columns number the subjects: whole numbers that only rise within each site, or leave no gap.

    Such numbers often predict the label, since cases and controls are enrolled or listed in turn.
    """
    rows, found = np.concatenate(sites), np.zeros(values.shape[1], dtype=bool)
    first = values[rows[:50]]
    for j in np.flatnonzero((first == first.round()).all(axis=0)):
        is_gapless = np.all(np.diff(np.sort(values[rows, j])) == 1)
        found[j] = is_gapless or all(np.all(np.diff(values[site, j]) > 0) for site in sites)
    return found


def _is_in(table: Table, role: Column) -> bool:
    own = table.columns.get(role.name)
    return own is role or (own is not None and np.array_equal(own.ids(), role.ids()))


def _covariates(table: Table, given: SiteColumns, taken: list[str]) -> list[str]:
    # An empty list says none in Python; a form that was left blank says nothing.
    if given.covariates is None or (table.source and not given.covariates):
        return [name for name in table.named(_USUAL_COVARIATE) if name not in taken]
    if [str(word).casefold() for word in listed(given.covariates)] == [NO_COVARIATES]:
        return []
    names = table.find_all(given.covariates, "--covariates")
    if clash := [name for name in names if name in taken]:
        raise InputError(
            f"The label, the site and the id cannot be covariates: {listing(clash)}.", "--covariates"
        )
    return names


def _encoded_covariates(table: Table, names: list[str], codes: list[str]) -> Design:
    try:
        design = encode(table, names, categorical=codes, option="--covariates")
    except InputError as error:
        advice = (
            f"It is used as a covariate; name others with --covariates, or give --covariates={NO_COVARIATES}."
        )
        raise InputError(f"{error.message} {advice}", error.option) from None
    if design.values.shape[1] > MAX_COVARIATE_COLUMNS:
        raise InputError(
            f"The covariates make {design.values.shape[1]:,} columns, and the limit is "
            f"{MAX_COVARIATE_COLUMNS}.",
            "--covariates",
        )
    return design


def _could_identify(column: Column) -> bool:
    """Whether it could hold ids. A measurement cannot, nor can a yes-or-no column called `patient`."""
    return (column.values_or_none is None or column.is_whole) and not column.has_at_most(2)


def _is_free_text(column: Column) -> bool:
    if column.is_numeric:
        return False
    levels = column.levels_as_written
    return len(levels.names) > min(MAX_CATEGORIES, max(levels.counts.sum() / 3, 2))
