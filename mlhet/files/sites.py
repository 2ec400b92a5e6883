"""A multi-site table: a row for each subject, with a site, a label and features."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mlhet.core.data.reading import Reading
from mlhet.core.errors import InputError, listing
from mlhet.core.heterogeneity.sites.columns import names_an_id
from mlhet.core.heterogeneity.sites.subjects import Subjects, prepare_subjects
from mlhet.files.table import Table, read_table

_USUAL_NAMES = {
    "--label": re.compile(r"label|y|y_true|class|diagnosis|dx", re.I),
    "--site": re.compile(r"(site|cent(er|re)|hospital|cohort)([\W_]?(id|name))?", re.I),
}


def load_sites(
    path: Path,
    reading: Reading,
    *,
    label: str | None = None,
    site: str | None = None,
    features: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    categorical: Sequence[str] | None = None,
    positive: str | None = None,
    id: str | None = None,
) -> Subjects:
    """The lists hold names, patterns such as `lh_*`, or several of them with commas between."""
    table = read_table(path, reading)
    label, site = _role(table, label, "--label"), _role(table, site, "--site")
    id = id and table.find(id, "--id")
    chosen = dict.fromkeys(table.find_all(features, "--features"))
    skipped = set(table.find_all(exclude, "--exclude"))
    codes = [name for name in table.find_all(categorical, "--categorical") if name not in skipped]

    roles = [label, site, *([id] if id else [])]
    others = [name for name in table.names if name not in roles and name not in skipped]
    wanted = [name for name in chosen or others if name not in roles and name not in skipped]
    if chosen and not wanted:
        raise InputError("No column is left to use as a feature.", "--features")
    # Read as names, so that 12 and 12b may share a column.
    ids = [
        name for name in others if name not in chosen and names_an_id(name) and not _is_measured(table, name)
    ]
    as_names = dict.fromkeys([*roles, *ids, *codes])
    frame = table.frame(name for name in wanted if name not in as_names)
    included = {*wanted, *as_names}
    for name in sorted(as_names, key=table.names.index):
        before = sum(other in included for other in table.names[: table.names.index(name)])
        frame.insert(before, name, table.categories(name, fold_case=name not in [id, *ids]))

    subjects = prepare_subjects(
        frame, label, site, features=wanted if chosen else None, categorical=codes, positive=positive, id=id
    )
    return replace(subjects, notes=(*table.notes, *subjects.notes))


def _role(table: Table, given: str | None, option: str) -> str:
    if given is not None:
        return table.find(given, option)
    usual = [name for name in table.names if _USUAL_NAMES[option].fullmatch(name)]
    if len(usual) != 1:
        raise InputError(
            f"Say which column of {table.source} holds the {option[2:]}, with {option}: "
            f"{listing(usual or table.names)}.",
            option,
        )
    return usual[0]


def _is_measured(table: Table, name: str) -> bool:
    try:
        return bool((table.numbers(name) % 1 > 0).any())
    except InputError:
        return False
