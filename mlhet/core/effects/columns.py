"""The columns of scores in some samples, each under a name that tells it from the others."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import TypeVar

import numpy as np

from mlhet.core.data.study import StudyNames
from mlhet.core.effects.ordered.ranks import SortedScores
from mlhet.core.effects.sample import ScoreSample
from mlhet.core.errors import InputError, listing
from mlhet.core.result import Account

MAX_ROWS = 100_000
"""The most rows that a result's table may have: score columns times groups."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Identity:
    """Which scores were measured."""

    name: str
    """Tells this row from the others of its result."""
    source: str
    label: str
    score: str
    group: str | None = None
    positive: str
    negative: str
    signed: bool
    """Whether the labels are −1 and +1."""
    n_dropped: int
    study_names: StudyNames = StudyNames()  # noqa: RUF009
    horizon: float | None = None
    is_one_of_classes: bool = False
    """Whether it is one of three or more classes, each against the rest."""


@dataclass(frozen=True, eq=False)
class NamedScores:
    sample: ScoreSample
    score: str
    name: str
    among_others: bool

    @property
    def grouped(self) -> "NamedScores | None":
        """In the groups that were asked for, or else by the file's sites; None if it has neither."""
        sample = self.sample if self.sample.groups else self.sample.by_likely_sites
        return replace(self, sample=sample) if sample else None

    def whole(self) -> tuple[Identity, SortedScores]:
        scores = self.sample.sorted(self.score)
        return self._identity(self._n_dropped(slice(None))), scores

    def groups(self) -> Iterator[tuple[Identity, SortedScores]]:
        for group, members in self.sample.groups.items():
            scores = self.sample.sorted_among(self.score, members)
            name = f"{self.name}, {group}" if self.among_others else group
            yield replace(self._identity(self._n_dropped(members)), name=name, group=group), scores

    def _n_dropped(self, rows: np.ndarray | slice) -> int:
        """The incomplete rows. Those lost to follow-up are not among them."""
        return int(
            np.count_nonzero(~self.sample.is_used[rows] | np.isnan(self.sample.scores[self.score][rows]))
        )

    def _identity(self, n_dropped: int) -> Identity:
        sample, classes = self.sample, self.sample.classes
        return Identity(
            name=self.name,
            source=sample.source,
            label=sample.label_name,
            score=self.score,
            positive=classes.positive,
            negative=classes.negative,
            signed=classes.signed,
            n_dropped=n_dropped,
            study_names=sample.study.names
            if sample.is_censored_by_site
            else replace(sample.study.names, site=None),
            horizon=sample.study.horizon,
            is_one_of_classes=bool(sample.classes_by_score),
        )


def columns_in(samples: Sequence[ScoreSample]) -> list[NamedScores]:
    found = [(sample, score) for sample in samples for score in sample.scores]
    columns = [
        NamedScores(sample.of_score(score), score, name, len(found) > 1)
        for (sample, score), name in zip(found, _names(samples), strict=True)
    ]
    if not 1 <= (total := count_rows(columns)) <= MAX_ROWS:
        raise InputError(f"The table would have {total:,} rows; it takes from 1 to {MAX_ROWS:,}.", "--score")
    return columns


def count_rows(columns: Sequence[NamedScores]) -> int:
    return sum(1 + len(column.sample.groups) for column in columns)


def _names(samples: Sequence[ScoreSample]) -> Iterator[str]:
    """The shortest names that tell the columns apart."""
    seen: Counter[str] = Counter()
    one_each = all(len(sample.scores) == 1 for sample in samples)
    paths = {sample.source for sample in samples}
    folders_matter = len({PurePath(path).name for path in paths}) < len(paths)
    for sample in samples:
        source = sample.source if folders_matter else PurePath(sample.source).name
        seen[source] += 1
        source = source if seen[source] == 1 else f"{source} ({seen[source]})"
        for score in sample.scores:
            name = sample.classes_by_score[score].positive if sample.classes_by_score else score
            yield name if len(samples) == 1 else source if one_each else f"{source}: {name}"


def account_of(samples: Sequence[ScoreSample]) -> Account:
    """What was done in reading the samples, and which rows count in no class or group."""
    return sum((_on_sample(sample, len(samples) > 1) for sample in samples), Account())


def _on_sample(sample: ScoreSample, among_others: bool) -> Account:
    notes = []
    ungrouped = len(sample.classes.is_positive) - sum(map(len, sample.groups.values()))
    if sample.groups and ungrouped:
        notes.append(f"Rows with no value in '{sample.by_name}' ({ungrouped:,}) are in no group.")
    if sample.study.site is not None and not sample.is_censored_by_site:
        notes.append(
            f"In some of '{sample.study.names.site}', nobody was followed to the horizon. Those have no "
            "measures of their own, and censoring is estimated over all of them together."
        )
    account = sample.account + Account(notes=tuple(notes))
    if not among_others:
        return account
    parts = vars(account).values()
    return Account(*(tuple(x if sample.source in x else sample.placed(x) for x in part) for part in parts))


Row = TypeVar("Row", bound=Identity)


def gathered(rows: Sequence[Row], notes_of: Callable[[Row], Iterator[str]]) -> tuple[str, ...]:
    """Each note once, after the names of its rows unless it holds for all of them."""
    names = defaultdict(list)
    for row in rows:
        for note in notes_of(row):
            names[note].append(row.name)
    return tuple(
        note if len(among) == len(rows) else f"{listing(among, 6)}: {note}" for note, among in names.items()
    )


def on_shared_subjects(samples: Sequence[ScoreSample]) -> Iterator[str]:
    """For a result that pools groups."""
    if any(sample.groups_share_subjects for sample in samples):
        yield "Some subjects are in more than one group, but the pooling takes the groups as independent."
