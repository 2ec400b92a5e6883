"""A treatment rule: all that is needed to recommend an arm for a new patient."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from mlhet.core.data.applying import count_gaps, gaps_error
from mlhet.core.data.design import Design, Variable
from mlhet.core.data.encoding import columns_like, encode_as
from mlhet.core.data.frames import as_table
from mlhet.core.data.origin import Origin
from mlhet.core.data.ranges import Ranges
from mlhet.core.data.sketch import Sketch
from mlhet.core.errors import listing
from mlhet.core.result import Account
from mlhet.core.treatment.rules.shapes.shape import RuleLayout, Shape
from mlhet.core.treatment.trial.patients import Labels


class Advice(NamedTuple):
    arms: np.ndarray
    """The code of an arm for each patient, or −1 where the rule has no answer."""
    scores: np.ndarray
    """With two arms, positive for the first. With more, the chosen arm's lead over the next."""

    def only(self, answered: np.ndarray) -> "Advice":
        return Advice(np.where(answered, self.arms, -1), np.where(answered, self.scores, np.nan))


@dataclass(frozen=True, eq=False)
class Rule:
    variables: tuple[Variable, ...]
    shape: Shape
    labels: Labels
    ranges: Ranges
    """The ranges of its columns in the trial."""
    sketches: Mapping[str, Sketch] = field(default_factory=dict)
    """By which `itr evaluate` knows the patients that the rule was fitted on."""
    fingerprint: str | None = None
    """What a rule of format 2 has instead."""

    @property
    def markers(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables)

    @property
    def needed(self) -> tuple[Variable, ...]:
        """What a new patient must have: the rule's markers, and any others that decide who is within the
        overlap.
        """
        overlap = self.labels.overlap
        return (
            (*self.variables, *(each for each in overlap.variables if each.name not in self.markers))
            if overlap
            else self.variables
        )

    @property
    def layout(self) -> RuleLayout:
        return RuleLayout(self.variables, self.labels.names)

    @property
    def kernel(self) -> str:
        """The shape's name: terms, tree, linear or gaussian."""
        return self.shape.name

    @property
    def is_written_by_hand(self) -> bool:
        """If so, it knows nothing of an outcome, and `labels` has only its arms."""
        return self.ranges.are_unknown

    def encode(self, X: Any) -> Design:
        """A data frame's columns are found by name.

        An array is laid out like the array that the rule was fitted on. One with too few columns for that,
        or for a rule from a data frame, holds the rule's markers in their order.
        """
        return encode_as(self.needed, as_table(X))

    def scores(self, X: Any, *, extrapolate: bool = False) -> np.ndarray:
        """With two arms, positive for the first of `labels.arms`. With more, the best arm's lead."""
        return self._advice_if_complete(X, extrapolate).scores

    def recommend(self, X: Any, *, extrapolate: bool = False) -> np.ndarray:
        """An arm for each row, as the trial's data named it.

        Values that look like other units than the trial's are refused, unless `extrapolate`. A rule from an
        observational study gives None to patients outside its overlap.
        """
        codes, arms = self._advice_if_complete(X, extrapolate).arms, self.labels.arms
        return (np.array([*arms, None], dtype=object) if np.any(codes < 0) else np.array(arms))[codes]

    def choose(self, markers: Design, /) -> np.ndarray:
        """The code of an arm for each row of a trial's markers, among which may be others."""
        if self.is_written_by_hand:
            self.refuse_gaps(markers, Account(), 'Add "missing" to the questions, or use --missing=drop.')
        return self.advise(markers).arms

    def advise(self, markers: Design) -> Advice:
        by_arm = self.shape.by_arm(self.completed(markers))
        if by_arm.shape[1] == 2:
            scores = by_arm[:, 0] - by_arm[:, 1]
        else:
            scores = np.diff(np.sort(by_arm, axis=1)[:, -2:])[:, 0]
        return Advice(np.where(np.isnan(scores), -1, self.shape.choose(by_arm)), scores)

    def covers(self, markers: Design) -> np.ndarray:
        """False for patients who, in the rule's observational study, would have had next to no chance of some
        arm.
        """
        overlap = self.labels.overlap
        return overlap.covers(markers) if overlap else np.ones(len(markers.values), bool)

    def own(self, markers: Design) -> Design:
        """The rule's markers, out of a trial's."""
        if markers.names == self.markers:
            return markers
        return markers.select([markers.names.index(name) for name in self.markers])

    def completed(self, markers: Design) -> Design:
        """Its own markers, with a typical value wherever the shape cannot take a missing one."""
        own, with_missing = self.own(markers), self.shape.with_missing
        needed = np.repeat(
            np.array([name not in with_missing for name in own.names], bool), np.diff(own.starts)
        )
        gaps = np.isnan(own.values) & needed
        return Design(np.where(gaps, self.ranges.typical, own.values), own.variables) if gaps.any() else own

    def refuse_gaps(self, markers: Design, account: Account, advice: str) -> None:
        """Unless the shape has its own answer to them. `account` may say which codes were read as missing."""
        if counts := count_gaps(self.own(markers), set(self.markers) - self.shape.with_missing):
            raise gaps_error(counts, account, advice)

    def refuse_other_units(self, markers: Design, origin: Origin | None = None) -> None:
        """Where most of a marker's values look like other units; given the rows' `origin`, where one does."""
        self.ranges.refuse_other_units(self.own(markers), origin, "the rule's trial")

    def far_outside(self, markers: Design) -> np.ndarray:
        """Patients by its columns: true far outside the trial's range."""
        return self.ranges.far_outside(self.own(markers).values)

    def rounded(self, markers: Design) -> Self:
        """With round cut-offs. They depend on the markers' units, so they come last, after any folds."""
        return replace(self, shape=self.shape.rounded(self.own(markers)))

    def _advice_if_complete(self, X: Any, extrapolate: bool) -> Advice:
        table = as_table(X)
        markers, account = self.encode(table), table.account(columns_like(self.needed, table))
        self.refuse_gaps(markers, account, "`mlhet.recommend` can impute them, or leave those rows empty.")
        if not extrapolate:
            self.refuse_other_units(markers, table.origin)
        return self.advise(markers).only(self.covers(markers))

    def __repr__(self) -> str:
        arms = " or ".join(self.labels.names)
        return f"<{self.shape.title} for {arms}, on {listing(self.markers) or 'no marker'}>"
