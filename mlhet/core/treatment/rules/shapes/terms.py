"""A rule that adds up points for each arm, from tables of one or two markers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from mlhet.core.data.design import Design, Variable
from mlhet.core.data.fields import numbers, require
from mlhet.core.treatment.rules.shapes.shape import Description, Fields, RuleLayout, Shape
from mlhet.core.treatment.terms.bins import Bins, values_by_name

_WORTH_SHOWING = 0.05
"""Of the variance in points that the leading marker has."""


class Points(NamedTuple):
    bins: tuple[Bins, ...]
    """Of one marker or two."""
    by_arm: np.ndarray
    """Arms by each marker's states. The state "missing" is there only if the trial had it."""

    def look_up(self, values: dict[str, np.ndarray]) -> np.ndarray:
        states = [bins.states(values[bins.variable.name]) for bins in self.bins]
        cells = np.ravel_multi_index(states, self.by_arm.shape[1:])
        return self.by_arm.reshape(len(self.by_arm), -1)[:, cells]


class PlainTerm(NamedTuple):
    """The likeliest form of one effect. The points average over all its forms."""

    words: str
    favours: int
    """The arm whose points it raises."""
    chance: float
    """The posterior chance that its markers have such an effect, in this form or another."""


@dataclass(frozen=True, eq=False)
class SumOfTerms(Shape):
    name = learner = "terms"
    title, predicts_benefit = "sum of terms", True

    constant: np.ndarray
    """Each arm's points for the average patient."""
    tables: tuple[Points, ...]
    leading: tuple[PlainTerm, ...]
    importance: dict[str, float]
    """For each marker, its highest posterior chance of being in any one of the single effects."""
    missing_in: frozenset[str]

    @property
    def with_missing(self) -> frozenset[str]:
        return self.missing_in

    def by_arm(self, markers: Design) -> np.ndarray:
        values = values_by_name(markers)
        total = np.repeat(self.constant[:, None], len(markers.values), axis=1)
        for table in self.tables:
            total += table.look_up(values)
        return total.T

    def rounded(self, markers: Design) -> Self:
        values = values_by_name(markers)
        distinct = {bins for table in self.tables for bins in table.bins}
        rounded = {bins: bins.rounded(values[bins.variable.name]) for bins in distinct}
        tables = (Points(tuple(rounded[bins] for bins in each.bins), each.by_arm) for each in self.tables)
        return replace(self, tables=tuple(tables))

    def describe(self, markers: Design, arms: Sequence[str]) -> Description:
        values, spread = values_by_name(markers), dict.fromkeys(markers.names, 0.0)
        for table in self.tables:
            variance = float(table.look_up(values).var(axis=1).sum())
            for bins in table.bins:
                spread[bins.variable.name] += variance
        if is_complete := len(markers.names) == len(self.tables) == 1:
            text = self._one_marker_text(arms)
        else:
            text = "The rule adds up points for each arm, and gives the arm with the most."
        if not self.leading:
            text += " No one term stands out: the points come from weak evidence on many."
        ranked = sorted(spread, key=spread.__getitem__, reverse=True)
        return Description(
            text,
            ("Term", "Favours", "Chance"),
            [(term.words, arms[term.favours], f"{min(term.chance, 0.99):.0%}") for term in self.leading],
            [name for name in ranked if spread[name] >= _WORTH_SHOWING * spread[ranked[0]]],
            is_complete,
        )

    def _one_marker_text(self, arms: Sequence[str]) -> str:
        (bins,), points = self.tables[0]
        chosen = (self.constant[:, None] + points).argmax(axis=0)
        return " ".join(f"Give {arms[a]} if {bins.words(chosen == a)}." for a in dict.fromkeys(chosen))

    def score_words(self, arms: Sequence[str]) -> str:
        if len(arms) == 2:
            return f"the score is the predicted benefit of {arms[0]} over {arms[1]}"
        return "the score is the predicted benefit over the next best arm"

    def reported(self, layout: RuleLayout) -> Fields:
        return {
            "terms": [
                {"words": term.words, "favours": layout.arms[term.favours], "chance": term.chance}
                for term in self.leading
            ],
            "importance": self.importance,
        }

    def fields(self, layout: RuleLayout) -> Fields:
        return {
            **self.reported(layout),
            "with_missing": sorted(self.missing_in),
            "constant": self.constant.tolist(),
            "tables": [
                {"axes": [_axis_fields(bins) for bins in table.bins], "points": table.by_arm.tolist()}
                for table in self.tables
            ],
        }

    @classmethod
    def from_fields(cls, fields: Fields, layout: RuleLayout) -> Self:
        variables, arms = {variable.name: variable for variable in layout.variables}, list(layout.arms)
        missing_in, tables = frozenset(fields["with_missing"]), []
        for table in fields["tables"]:
            require(len(table["axes"]) in (1, 2), "axes")
            require(all(axis["marker"] in variables for axis in table["axes"]), "marker")
            axes = tuple(_axis_of(axis, variables[axis["marker"]]) for axis in table["axes"])
            sizes = (bins.size + (bins.variable.name in missing_in) for bins in axes)
            tables.append(Points(axes, numbers(table, "points", len(arms), *sizes)))
        leading = tuple(
            PlainTerm(str(term["words"]), arms.index(term["favours"]), float(numbers(term, "chance")))
            for term in fields["terms"]
        )
        importance = {name: float(numbers(fields["importance"], name)) for name in variables}
        return cls(numbers(fields, "constant", len(arms)), tuple(tables), leading, importance, missing_in)


def _axis_fields(bins: Bins) -> Fields:
    states = {"groups": bins.groups.tolist()} if bins.is_category else {"cuts": bins.cuts.tolist()}
    return {"marker": bins.variable.name, **states}


def _axis_of(fields: Fields, variable: Variable) -> Bins:
    if variable.levels is None:
        cuts = numbers(fields, "cuts", len(fields["cuts"]))
        require(bool(np.all(np.diff(cuts) > 0)), "cuts")
        return Bins(variable, cuts, np.empty(0, np.intp))
    groups = numbers(fields, "groups", len(variable.levels))
    require(set(groups.tolist()) <= set(range(len(groups))), "groups")
    return Bins(variable, np.empty(0), groups.astype(np.intp))
