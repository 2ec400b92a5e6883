"""Which columns of a table of subjects are features, and which only identify the subjects."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlhet.core.data.column_names import SUBJECT, words
from mlhet.core.data.design import Design, categories, encode
from mlhet.core.data.missing import MISSING_CODES, missing_code
from mlhet.core.errors import InputError, listing

MAX_CATEGORIES = 20
"""A text column with more is taken for names or free text, unless it is asked for by name."""

_ADORNED = re.compile(r"[^\w]{0,2}\d+([.,]\d+\W{0,2}| ?%|([.,]\d+)? [^\W\d]{1,5}\d?)")
_ANY_ID = re.compile(
    SUBJECT.pattern + r"|.*_id|id_.*|identifier|guid|uuid|fid|index|idx|fold|row(_?(names?|number))?"
)


@dataclass(frozen=True)
class LeftOut:
    reason: str
    names: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Columns:
    design: Design
    labels: Any
    sites: Any
    ids: Any
    """None if no column names the subjects."""
    label_name: str
    site_name: str
    id_name: str
    chosen: bool
    """Whether the user named the features; then none is taken for an identifier."""
    left_out: tuple[LeftOut, ...]
    notes: tuple[str, ...]


def names_an_id(name: str) -> bool:
    return bool(_ANY_ID.fullmatch(words(name)))


def columns_of(
    data: Any,
    label: Any,
    site: Any,
    id: Any,
    features: Collection[str] | None,
    exclude: Collection[str],
    categorical: Collection[str],
) -> Columns:
    """`label`, `site` and `id` are each a column's name or an array."""
    frame = _as_frame(data)
    roles = {"--label": label, "--site": site, "--id": id}
    taken = [role for role in roles.values() if isinstance(role, str)]
    if len(set(taken)) < len(taken):
        raise InputError("--label, --site and --id must name different columns.", "--site")
    # A column of the frame that is passed as a series must not stay behind as a feature.
    taken += [
        str(role.name)
        for role in roles.values()
        if hasattr(role, "equals") and str(role.name) in frame and role.equals(frame[str(role.name)])
    ]
    labels, sites, ids = (_role(frame, role, option) for option, role in roles.items())
    if labels is None or sites is None:
        raise InputError("Give each subject's label and site.", "--label" if labels is None else "--site")
    features, exclude, categorical = (
        _known(frame, names, option)
        for names, option in (
            (features, "--features"),
            (exclude, "--exclude"),
            (categorical, "--categorical"),
        )
    )
    skipped = {*taken, *exclude}
    categorical = [name for name in categorical if name not in exclude]
    names = [name for name in features or frame.columns if name not in skipped]

    identifiers, texts = [], []
    if not features:
        is_text = {name: dtype.kind not in "biuf" for name, dtype in frame.dtypes.items()}
        for name in names:
            if name in categorical:
                continue
            if names_an_id(name) and _could_identify(frame[name]):
                identifiers.append(name)
            elif is_text[name] and _is_free_text(frame[name]):
                texts.append(name)
    id_name = _name(id, "subject")
    if ids is None:
        candidates = (n for n in frame.columns if n not in skipped and n not in features)
        subjects = (n for n in candidates if SUBJECT.fullmatch(words(n)) and _could_identify(frame[n]))
        if found := next(subjects, None):
            ids, id_name = frame[found], found

    unused = {*identifiers, *texts}
    names = [name for name in names if name not in unused]
    if not names:
        raise InputError("No column is left to use as a feature.", "--features")
    design, notes = _without_missing_codes(encode(frame[names], categorical=categorical, option="--exclude"))
    return Columns(
        design=design,
        notes=notes,
        labels=labels,
        sites=sites,
        ids=ids,
        label_name=_name(label, "label"),
        site_name=_name(site, "site"),
        id_name=id_name,
        chosen=bool(features),
        left_out=(
            LeftOut("identifiers", tuple(identifiers)),
            LeftOut("text with too many categories", tuple(texts)),
        ),
    )


def _without_missing_codes(design: Design) -> tuple[Design, tuple[str, ...]]:
    """A −9999 far below all other values stands for a missing one, as in many consortia's tables."""
    lowest = np.fmin.reduce(design.values, initial=np.inf)
    coded = [j for j in np.flatnonzero(np.isin(lowest, MISSING_CODES)) if missing_code(design.values[:, j])]
    if not coded:
        return design, ()
    values = design.values.copy()
    for j in coded:
        values[values[:, j] == lowest[j], j] = np.nan
    names = listing((f"{lowest[j]:g} in {design.column_names[j]}" for j in coded), 6)
    return Design(values, design.variables), (f"Taken as codes for a missing value: {names}.",)


def counters(values: np.ndarray, rows: np.ndarray, site: np.ndarray) -> np.ndarray:
    """Which columns number the subjects: whole numbers that only rise within each site, or leave no gap.

    Such numbers often predict the label, since cases and controls are enrolled or listed in turn.
    """
    found = np.zeros(values.shape[1], dtype=bool)
    head = values[rows[:50]]
    order = np.argsort(site, kind="stable")
    same_site = np.diff(site[order]) == 0
    for j in np.flatnonzero((head == np.floor(head)).all(axis=0)):
        column = values[rows, j]
        gapless = np.ptp(column) == len(column) - 1 and len(np.unique(column)) == len(column)
        found[j] = gapless or (np.diff(column[order])[same_site] > 0).all()
    return found


def _could_identify(column: Any) -> bool:
    """Not so for a measurement, or for a yes-or-no column called `patient`."""
    whole = column.dtype.kind != "f" or (column.dropna() % 1 == 0).all()
    return whole and column.nunique() > 2


def _is_free_text(column: Any) -> bool:
    if column.infer_objects().dtype.kind in "biuf":
        return False
    codes, levels = categories(column)
    if len(levels) > MAX_CATEGORIES and 2 * sum(bool(_ADORNED.fullmatch(x)) for x in levels) > len(levels):
        raise InputError(
            f"Column {column.name} holds numbers written as text, such as {listing(levels[:1])}. "
            "Make them plain numbers, or name it in --exclude.",
            "--exclude",
        )
    return len(levels) > min(MAX_CATEGORIES, max(np.count_nonzero(codes >= 0) / 3, 2))


def _as_frame(data: Any) -> Any:
    import pandas as pd

    if not isinstance(data, pd.DataFrame | dict):
        if hasattr(data, "columns"):  # another library's frame
            data = {name: np.asarray(data[name]) for name in data.columns}
        else:
            design = encode(data)
            return pd.DataFrame(design.values, columns=design.column_names, copy=False)
    frame = pd.DataFrame(data, copy=False)
    frame = frame.set_axis([str(name) for name in frame.columns], axis=1)
    if frame.columns.has_duplicates:
        raise InputError(f"Columns share a name: {listing(frame.columns[frame.columns.duplicated()])}.")
    return frame


def _role(frame: Any, role: Any, option: str) -> Any:
    if isinstance(role, str):
        _known(frame, role, option)
        return frame[role]
    if role is not None and (not hasattr(role, "__len__") or len(role) != len(frame)):
        raise InputError(
            f"{option} must be a column's name, or one value for each of {len(frame):,} rows.", option
        )
    return role


def _known(frame: Any, names: Collection[str] | None, option: str) -> dict[str, None]:
    """The names in order and once each."""
    names = [names] if isinstance(names, str) else [] if names is None else list(map(str, names))
    if unknown := [name for name in names if name not in frame.columns]:
        raise InputError(
            f"{option} names columns that are not there: {listing(unknown)}. "
            f"The columns are {listing(frame.columns)}.",
            option,
        )
    return dict.fromkeys(names)


def _name(role: Any, default: str) -> str:
    return role if isinstance(role, str) else str(getattr(role, "name", None) or default)
