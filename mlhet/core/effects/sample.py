"""What the effect sizes are computed from: the labels and scores of one file, or of arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mlhet.core.data.classes import Classes, classes_in
from mlhet.core.data.column import Column
from mlhet.core.data.frames import as_table, name_or, named_values
from mlhet.core.data.reading import Na
from mlhet.core.data.table import Table
from mlhet.core.effects.ordered.ranks import SortedScores, sort_scores
from mlhet.core.errors import InputError
from mlhet.core.result import Account

MAX_GROUPS = 10_000
MOST_UNASKED_SITES = 1000

SITE_WORDS = r"site|cent(?:re|er)|hospital|clinic(?!al)|scanner|cohort|study|institut"
"""A column of groups with one of these in its name holds sites."""

Scores: TypeAlias = ArrayLike | Mapping[str, ArrayLike]
"""One column; or several, as a data frame, a dict or a 2-D array."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ScoreSample:
    source: str
    """The file's name; empty for arrays."""
    row_numbers: range | np.ndarray
    label_name: str
    classes: Classes
    """A row that lacks its label, or its subject where subjects are given, is in neither class."""
    scores: dict[str, np.ndarray]
    """Each score column as float64, with NaN where a score is missing."""
    by: Column | None
    id: Column | None
    """Rows that share a value here count as one subject."""
    account: Account
    names: Column | None = None
    """Who each row is, even if no subject has two."""
    likely_sites: Column | None = None
    """Without `by`, the one column that is named like a site."""

    @property
    def by_name(self) -> str | None:
        return None if self.by is None else self.by.name

    @property
    def id_name(self) -> str | None:
        return None if self.id is None else self.id.name

    @cached_property
    def subjects(self) -> np.ndarray | None:
        """A code for each row's subject; None if no subject has two rows."""
        if self.id is None or np.bincount(self.id.ids()[self.classes.is_labelled], minlength=1).max() < 2:
            return None
        return self.id.ids()

    @cached_property
    def groups(self) -> dict[str, np.ndarray]:
        """Each group's name and rows. Rows without a group are in none."""
        return {} if self.by is None else self.by.levels().members()

    @cached_property
    def groups_share_subjects(self) -> bool:
        if self.subjects is None or not self.groups:
            return False
        labelled = self.classes.is_labelled
        present = [np.unique(self.subjects[rows[labelled[rows]]]) for rows in self.groups.values()]
        return bool(np.bincount(np.concatenate(present), minlength=1).max() > 1)

    @cached_property
    def by_likely_sites(self) -> "ScoreSample | None":
        """A figure for all rows can hide what happens within sites, so they are looked at unasked."""
        sites = self.likely_sites
        if sites is None or sites.has_at_most(1) or not sites.has_at_most(MOST_UNASKED_SITES):
            return None
        return replace(self, by=sites, likely_sites=None)

    def sorted(self, score: str) -> SortedScores:
        """One column's scores in order. Each class must have some."""
        scores = self.sorted_among(score, slice(None))
        for values, name in zip(scores.classes, (self.classes.positive, self.classes.negative), strict=True):
            if len(values) == 0:
                cause = f"No complete row of class {name} has a value in '{score}'; both classes are needed."
                raise InputError(self.placed(cause))
        return scores

    def sorted_among(self, score: str, rows: np.ndarray | slice) -> SortedScores:
        subjects = None if self.subjects is None else self.subjects[rows]
        scores = self.scores[score][rows]
        return sort_scores(scores, self.classes.is_positive[rows], self.classes.is_negative[rows], subjects)

    def placed(self, message: str) -> str:
        return f"{self.source}: {message}" if self.source else message

    def identify(self, rows: np.ndarray) -> dict[str, list[int] | list[str]]:
        """Columns by which a user can find these rows in the file."""
        columns = (self.id or self.names, self.by, self.likely_sites)
        texts = {column.name: column.texts(rows) for column in columns if column is not None}
        return {"Row": [int(self.row_numbers[row]) for row in rows], **texts}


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
    columns = named_values(scores, prefix="score ", alone="score")
    score_names, names = list(columns), {}
    for role, values in {"labels": labels, "group": by, "id": id}.items():
        if values is not None or role == "labels":
            names[role] = role if name_or(values, role) in columns else name_or(values, role)
            columns[names[role]] = values
    label = names["labels"]
    # The labels come first, so that the other Series are aligned to them.
    table = replace(as_table({label: labels} | columns, na), source=source)
    table, classes = classes_in(table, label, positive, negative)
    return sample_in(table, label, classes, score_names, names.get("group"), names.get("id"), only_ranks)


def sample_in(
    table: Table,
    label: str,
    classes: Classes,
    scores: Sequence[str],
    by: str | None,
    id: str | None,
    only_ranks: bool = False,
) -> ScoreSample:
    values = {name: table[name].numbers() if only_ranks else table[name].as_printed() for name in scores}
    notes = []
    if by and not table[by].has_at_most(MAX_GROUPS):
        raise table.error(f"'{by}' has over {MAX_GROUPS:,} different values: too many to be groups.", "--by")
    if by and not table[by].levels().names:
        raise table.error(f"'{by}' has no values to group by.", "--by")
    if id and not (known := table[id].ids() >= 0).all():
        notes.append(f"Rows with no value in '{id}' ({np.count_nonzero(~known):,}) are left out.")
        is_positive, is_negative = classes.is_positive & known, classes.is_negative & known
        classes = replace(classes, is_positive=is_positive, is_negative=is_negative)
    return ScoreSample(
        source=table.source,
        row_numbers=table.origin.rows,
        label_name=label,
        classes=classes,
        scores=values,
        by=table[by] if by else None,
        id=table[id] if id else None,
        account=table.account([label, *scores, by, id]) + Account(notes=tuple(notes)),
    )
