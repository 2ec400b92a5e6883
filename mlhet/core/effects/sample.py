"""What the effect sizes are computed from: the labels and scores of one file, or of arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mlhet.core.data import arrow
from mlhet.core.data.classes import Classes, split_classes
from mlhet.core.data.column import Column
from mlhet.core.data.frames import as_table, column_for, first_index, name_or
from mlhet.core.data.origin import Origin
from mlhet.core.data.reading import Na
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError
from mlhet.core.result import Account

MAX_GROUPS = 10_000

SITE_WORDS = r"site|cent(?:re|er)|hospital|clinic(?!al)|scanner|cohort|study|institut"
"""A column of groups with one of these in its name holds sites."""

Scores: TypeAlias = ArrayLike | Mapping[str, ArrayLike]
"""One column; or several, as a data frame, a dict or a 2-D array."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ScoreSample:
    source: str
    """The file's name; empty for arrays."""
    origin: Origin
    label_name: str
    classes: Classes
    scores: dict[str, np.ndarray]
    """Each score column as float64, with NaN where a score is missing."""
    groups: Column | None = None
    subjects: Column | None = None
    """Rows that share a value here count as one subject."""
    names: Column | None = None
    """Who each row is, even if no subject has two."""
    likely_sites: Column | None = None
    """Without `groups`, the one column that is named like a site."""
    account: Account = Account()  # noqa: RUF009

    @property
    def by_name(self) -> str | None:
        return None if self.groups is None else self.groups.name

    @property
    def id_name(self) -> str | None:
        return None if self.subjects is None else self.subjects.name

    def placed(self, message: str) -> str:
        return f"{self.source}: {message}" if self.source else message

    def identify(self, rows: np.ndarray) -> dict[str, list[int] | list[str]]:
        """Columns by which a user can find these rows in the file."""
        columns = (self.names, self.groups, self.likely_sites)
        texts = {column.name: column.texts(rows) for column in columns if column is not None}
        return {"Row": np.asarray(self.origin.take(rows).rows).tolist(), **texts}


def sample_of(
    labels: ArrayLike,
    scores: Scores,
    *,
    positive: object = None,
    negative: object = None,
    by: ArrayLike | None = None,
    id: ArrayLike | None = None,
    na: Na = (),
    source: str = "",
    only_ranks: bool = False,
) -> ScoreSample:
    """A sample from the arguments of the Python API. `only_ranks` says that no threshold will be set."""
    given = {"--label": (labels, "labels"), "--by": (by, "group"), "--id": (id, "id")}
    table = as_table(scores, prefix="score ", alone="score", index=first_index([labels]))
    if table.unusable:
        raise InputError(next(iter(table.unusable.values())), "--score")
    if table.index is None:
        table = replace(table, index=first_index([by, id]))
    score_names, roles = table.names, {}
    for option, (values, default) in given.items():
        if isinstance(values, str) or (values is None and option == "--label"):
            raise InputError(f"'{default}' must be a column with a value for each row, not a single value.")
        if values is not None:
            roles[option] = column_for(table, values, option, name_or(values, default))
    # A role may share its name with a score, so it has a key of its own as well.
    table = replace(
        table, source=source, columns={**{c.name: c for c in roles.values()}, **table.columns, **roles}
    )
    table, classes = classes_in(as_table(table, na), "--label", positive, negative)
    return sample_of_columns(
        table,
        table["--label"],
        classes,
        [table[name] for name in score_names],
        groups=table.columns.get("--by"),
        subjects=table.columns.get("--id"),
        only_ranks=only_ranks,
    )


def sample_of_columns(
    table: Table,
    label: Column,
    classes: Classes,
    scores: Sequence[Column],
    *,
    groups: Column | None,
    subjects: Column | None,
    only_ranks: bool = False,
) -> ScoreSample:
    values = {column.name: column.numbers() if only_ranks else _as_printed(column) for column in scores}
    if groups is not None:
        _check_groups(table, groups)
    return ScoreSample(
        source=table.source,
        origin=table.origin,
        label_name=label.name,
        classes=classes,
        scores=values,
        groups=groups,
        subjects=subjects,
        names=subjects,
        account=table.account([label, *scores, groups, subjects]) + classes.account,
    )


def classes_in(table: Table, label: str, positive: object, negative: object) -> tuple[Table, Classes]:
    """The table without the rows of any third class, and the two classes."""
    with table.naming_the_file():
        classes = split_classes(table[label], positive, negative)
    if classes.is_other is None:
        return table, classes
    return table.take(~classes.is_other), classes.among(~classes.is_other)


def _as_printed(column: Column) -> np.ndarray:
    """A float32 0.7 is a little less than 0.7, and would fall on the wrong side of that threshold."""
    values = column.numbers()
    if isinstance(column.cells, np.ndarray) and column.cells.dtype == np.float16:
        distinct, position = np.unique(values, return_inverse=True)
        return distinct.astype(np.float16).astype(str).astype(float)[position]
    if not column.is_single:
        return values
    return arrow.to_numpy(arrow.from_numpy(values.astype(np.float32)).cast("string").cast("float64"))


def _check_groups(table: Table, groups: Column) -> None:
    if not groups.has_at_most(MAX_GROUPS):
        problem = f"has over {MAX_GROUPS:,} different values: too many to be groups"
    elif not groups.levels().names:
        problem = "has no values to group by"
    else:
        return
    raise InputError(table.placed(f"'{groups.name}' {problem}."), "--by")
