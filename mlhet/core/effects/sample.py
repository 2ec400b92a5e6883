"""What the effect sizes are computed from: the labels and scores of one file, or of arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from mlhet.core.data.classes import Classes
from mlhet.core.data.column import Column
from mlhet.core.data.study import Study
from mlhet.core.effects.groups import are_several_sites
from mlhet.core.effects.ordered.ranks import SortedScores, sort_scores, sort_study
from mlhet.core.errors import InputError
from mlhet.core.result import Account


@dataclass(frozen=True, eq=False, kw_only=True)
class ScoreSample:
    source: str
    """The file's name; empty for arrays."""
    row_numbers: range | np.ndarray
    label_name: str
    classes: Classes
    """A row that lacks its label, or its subject where subjects are given, is in neither class.

    With a follow-up time they are the cases and the controls at the horizon.
    """
    classes_by_score: Mapping[str, Classes] = field(default_factory=dict)
    """With three or more classes, each column's own class against the rest. See `of_score`."""
    is_lost: np.ndarray | None = None
    """With a follow-up time, the rows that were censored before the horizon. They are in neither class."""
    scores: dict[str, np.ndarray]
    """Each score column as float64, with NaN where a score is missing."""
    study: Study
    by: Column | None
    reference: str | None = None
    """The group that fixed groups are compared with. None where the groups are a sample, such as sites."""
    is_cut: bool = False
    """Whether the groups are ranges of a measurement, and not values that the table holds."""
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

    @property
    def subjects(self) -> np.ndarray | None:
        """A code for each row's subject; None if no subject has two rows."""
        return self.study.unit

    @cached_property
    def is_used(self) -> np.ndarray:
        """The rows that count wherever they have a score."""
        return self.classes.is_labelled if self.is_lost is None else self.classes.is_labelled | self.is_lost

    @cached_property
    def is_censored_by_site(self) -> bool:
        """Whether each site has its own curve of censoring. All share one if some site ends too early."""
        return self.study.site is not None and self.study.take(self.is_used).every_site_reaches_horizon

    @cached_property
    def groups(self) -> dict[str, np.ndarray]:
        """Each group's name and rows. Rows without a group are in none."""
        return {} if self.by is None else self.by.groups().members()

    @cached_property
    def groups_share_subjects(self) -> bool:
        if self.subjects is None or not self.groups:
            return False
        labelled = self.is_used
        present = [np.unique(self.subjects[rows[labelled[rows]]]) for rows in self.groups.values()]
        return bool(np.bincount(np.concatenate(present), minlength=1).max() > 1)

    @cached_property
    def by_likely_sites(self) -> "ScoreSample | None":
        """A figure for all rows can hide what happens within sites, so they are looked at unasked."""
        return (
            replace(self, by=self.likely_sites, likely_sites=None)
            if are_several_sites(self.likely_sites)
            else None
        )

    def of_score(self, score: str) -> "ScoreSample":
        """The sample with the two classes that this column should tell apart."""
        return replace(self, classes=self.classes_by_score[score]) if self.classes_by_score else self

    def with_account(self, account: Account) -> "ScoreSample":
        return replace(self, account=self.account + account)

    def take(self, rows: np.ndarray) -> "ScoreSample":
        """The rows at these positions, which may repeat."""

        def taken(classes: Classes) -> Classes:
            return replace(
                classes, is_positive=classes.is_positive[rows], is_negative=classes.is_negative[rows]
            )

        by, id, names, sites = (
            None if each is None else each.take(rows)
            for each in (self.by, self.id, self.names, self.likely_sites)
        )
        return replace(
            self,
            row_numbers=np.asarray(self.row_numbers)[rows],
            classes=taken(self.classes),
            classes_by_score={name: taken(each) for name, each in self.classes_by_score.items()},
            is_lost=None if self.is_lost is None else self.is_lost[rows],
            scores={name: values[rows] for name, values in self.scores.items()},
            study=self.study.take(rows),
            by=by,
            id=id,
            names=names,
            likely_sites=sites,
        )

    def sorted(self, score: str) -> SortedScores:
        """One column's scores in order. Each class must have some."""
        scores = self.sorted_among(score, slice(None))
        for values, name in zip(scores.classes, (self.classes.positive, self.classes.negative), strict=True):
            if len(values) == 0:
                cause = f"No complete row of class {name} has a value in '{score}'; both classes are needed."
                raise InputError(self.placed(cause))
        return scores

    def sorted_among(self, score: str, rows: np.ndarray | slice) -> SortedScores:
        scores, study = self.scores[score], self.study
        masks = self.classes.is_positive, self.classes.is_negative
        if not study.is_plain:
            return sort_study(scores, (*masks, self.is_lost), study, rows)
        subjects = None if self.subjects is None else self.subjects[rows]
        return sort_scores(scores[rows], masks[0][rows], masks[1][rows], subjects)

    def placed(self, message: str) -> str:
        return f"{self.source}: {message}" if self.source else message

    def identify(self, rows: np.ndarray) -> dict[str, list[int] | list[str]]:
        """Columns by which a user can find these rows in the file."""
        columns = (self.id or self.names, self.by, self.likely_sites)
        texts = {column.name: column.texts(rows) for column in columns if column is not None}
        return {"Row": [int(self.row_numbers[row]) for row in rows], **texts}
