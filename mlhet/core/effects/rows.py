"""What each row of a sample is: its class, its subject and its group."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mlhet.core.data.labels import Classes, as_column, encode, split_labels
from mlhet.core.effects.measures.ranks import SortedScores, sort_scores
from mlhet.core.effects.sample import ScoreSample
from mlhet.core.errors import InputError

MAX_GROUPS = 10_000


@dataclass(frozen=True, eq=False)
class Rows:
    """A row that lacks its label, or its subject where subjects are given, is in neither class."""

    sample: ScoreSample
    classes: Classes
    subjects: np.ndarray | None
    """A code for each row's subject; None if no subject has two rows."""
    n_without_subject: int = 0

    @classmethod
    def of(cls, sample: ScoreSample, positive: object) -> "Rows":
        try:
            classes = split_labels(sample.labels, positive, name=sample.label_name)
        except InputError as error:
            raise InputError(_in_file(sample, error.message), error.option) from None
        if sample.subjects is None:
            return cls(sample, classes, None)
        subjects = _subject_codes(sample)
        known = subjects >= 0
        classes = Classes(
            classes.is_positive & known, classes.is_negative & known, classes.positive, classes.negative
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
                raise InputError(_in_file(self.sample, problem))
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
        name = self.sample.by_name or "group"
        try:
            codes, names = encode(self.sample.groups, name=name, most=MAX_GROUPS)
        except InputError as error:
            raise InputError(_in_file(self.sample, error.message), "--by") from None
        if not names:
            raise InputError(_in_file(self.sample, f"'{name}' has no values to group by."), "--by")
        order = np.argsort(codes.astype(np.int16), kind="stable")
        starts = codes[order].searchsorted(np.arange(len(names) + 1))
        return {group: order[starts[code] : starts[code + 1]] for code, group in names.items()}

    @cached_property
    def groups_share_subjects(self) -> bool:
        if self.subjects is None or not self.groups:
            return False
        labelled = self.classes.is_labelled
        present = [np.unique(self.subjects[rows[labelled[rows]]]) for rows in self.groups.values()]
        return bool(np.bincount(np.concatenate(present), minlength=1).max() > 1)


def _subject_codes(sample: ScoreSample) -> np.ndarray:
    """Numeric ids are coded apart from other labels, as there may be millions of different ones."""
    ids = sample.subjects
    if isinstance(getattr(ids, "dtype", None), np.dtype) and ids.dtype.kind in "iuf":
        ids = as_column(ids, sample.id_name or "id")
    if not isinstance(ids, np.ndarray) or ids.dtype.kind not in "iuf":
        return encode(ids, name=sample.id_name or "id", exact=True)[0]
    if ids.min() >= 0 and ids.max() < 2 * len(ids) and np.array_equal(codes := ids.astype(np.intp), ids):
        return codes  # a count of the subjects needs no sort
    return np.where(np.isnan(ids), -1, np.unique(ids, return_inverse=True)[1])


def _in_file(sample: ScoreSample, message: str) -> str:
    return f"{sample.source}: {message}" if sample.source else message
