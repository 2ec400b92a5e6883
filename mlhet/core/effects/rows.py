"""What each row of a sample is: its class, its subject and its group."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mlhet.core.data.classes import Classes
from mlhet.core.effects.ordered.ranks import SortedScores, sort_scores
from mlhet.core.effects.sample import ScoreSample
from mlhet.core.errors import InputError

MOST_UNASKED_SITES = 1000


@dataclass(frozen=True, eq=False)
class Rows:
    """A row that lacks its label, or its subject where subjects are given, is in neither class."""

    sample: ScoreSample
    classes: Classes
    subjects: np.ndarray | None
    """A code for each row's subject; None if no subject has two rows."""
    n_without_subject: int = 0

    @classmethod
    def of(cls, sample: ScoreSample) -> "Rows":
        classes = sample.classes
        if sample.subjects is None:
            return cls(sample, classes, None)
        subjects = sample.subjects.ids()
        known = subjects >= 0
        classes = replace(
            classes, is_positive=classes.is_positive & known, is_negative=classes.is_negative & known
        )
        repeated = np.bincount(subjects[classes.is_labelled], minlength=1).max() > 1
        return cls(sample, classes, subjects if repeated else None, int(np.count_nonzero(~known)))

    def sorted(self, score: str) -> SortedScores:
        """One column's scores in order. Each class must have some."""
        scores = self.sorted_among(score, slice(None))
        for values, label in zip(scores.classes, (self.classes.positive, self.classes.negative), strict=True):
            if len(values) == 0:
                problem = (
                    f"No complete row of class {label} has a value in '{score}'; both classes are needed."
                )
                raise InputError(self.sample.placed(problem))
        return scores

    def sorted_among(self, score: str, rows: np.ndarray | slice) -> SortedScores:
        subjects = None if self.subjects is None else self.subjects[rows]
        scores = self.sample.scores[score][rows]
        return sort_scores(scores, self.classes.is_positive[rows], self.classes.is_negative[rows], subjects)

    @cached_property
    def groups(self) -> dict[str, np.ndarray]:
        """Each group's name and rows. Rows without a group are in none."""
        if self.sample.groups is None:
            return {}
        return self.sample.groups.levels().members()

    @cached_property
    def by_likely_sites(self) -> "Rows | None":
        """A figure for all rows can hide what happens within sites, so they are looked at unasked."""
        sites = self.sample.likely_sites
        if sites is None or sites.has_at_most(1) or not sites.has_at_most(MOST_UNASKED_SITES):
            return None
        return replace(self, sample=replace(self.sample, groups=sites, likely_sites=None))

    @cached_property
    def groups_share_subjects(self) -> bool:
        if self.subjects is None or not self.groups:
            return False
        labelled = self.classes.is_labelled
        present = [np.unique(self.subjects[rows[labelled[rows]]]) for rows in self.groups.values()]
        return bool(np.bincount(np.concatenate(present), minlength=1).max() > 1)
