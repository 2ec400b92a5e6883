"""A rule that adds up points for each arm, from tables of one or two markers."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from mlhet.core.data.design import Design, Variable
from mlhet.core.data.fields import numbers
from mlhet.core.treatment.rules.shapes.points import Points, with_round_cuts
from mlhet.core.treatment.rules.shapes.risk import RiskScore
from mlhet.core.treatment.rules.shapes.shape import Description, Fields, RuleLayout, Shape
from mlhet.core.treatment.terms.bins import values_by_name

_WORTH_SHOWING = 0.05
"""A marker is shown if its points vary by at least this share of the leading marker's variance."""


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
    risk: RiskScore | None = None
    """Where some table has baseline risk as a marker."""
    by_odds_ratio: float = 0.0
    """The weight in the points of the model with one odds ratio for each arm, beside that of the terms."""

    @property
    def with_missing(self) -> frozenset[str]:
        return self.missing_in

    def by_arm(self, markers: Design) -> np.ndarray:
        values = self._values(markers)
        total = np.repeat(self.constant[:, None], len(markers.values), axis=1)
        for table in self.tables:
            total += table.look_up(values)
        return total.T

    def _values(self, markers: Design) -> dict[str, np.ndarray]:
        values = values_by_name(markers)
        return values | {self.risk.name: self.risk(values)} if self.risk else values

    def rounded(self, markers: Design) -> Self:
        values = self._values(markers)
        risk = self.risk and replace(self.risk, tables=with_round_cuts(self.risk.tables, values))
        return replace(self, tables=with_round_cuts(self.tables, values), risk=risk)

    def describe(self, markers: Design, arms: Sequence[str]) -> Description:
        values = self._values(markers)
        spread = dict.fromkeys(values, 0.0)
        for table in self.tables:
            variance = float(table.look_up(values).var(axis=1).sum())
            for name in table.markers:
                spread[name] += variance
        if is_complete := len(values) == len(self.tables) == 1:
            sentences = [self._one_marker_text(self.tables[0], arms)]
        else:
            sentences = ["The rule adds up points for each arm, and gives the arm with the most."]
        shown_risk = None
        if self.risk:
            of_risk = spread.pop(self.risk.name)
            if of_risk >= _WORTH_SHOWING * max(spread.values()):
                sentences.append(self.risk.words(values))
                shown_risk = self.risk.name, values[self.risk.name]
            if of_risk >= max(spread.values()):
                sentences += self._by_risk_alone(self.risk.name, markers, arms)
            for name, share in self.risk.shares(values).items():
                spread[name] += share * of_risk
        if self.by_odds_ratio >= 0.5:
            sentences.append(
                f"The points come mostly ({min(self.by_odds_ratio, 0.99):.0%}) from a model in which the "
                "benefit follows from baseline risk alone, since no other term clearly adds to it."
            )
        elif not self.leading:
            sentences.append("No one term stands out: the evidence on each is weak.")
        ranked = sorted(spread, key=spread.__getitem__, reverse=True)
        return Description(
            " ".join(sentences),
            ("Term", "Favours", "Chance"),
            [(term.words, arms[term.favours], f"{min(term.chance, 0.99):.0%}") for term in self.leading],
            [name for name in ranked if spread[name] >= _WORTH_SHOWING * spread[ranked[0]]],
            is_complete,
            shown_risk,
        )

    def _one_marker_text(self, table: Points, arms: Sequence[str]) -> str:
        chosen = (self.constant[:, None] + table.by_arm).argmax(axis=0)
        return " ".join(
            f"Give {arms[a]} if {table.bins[0].words(chosen == a)}." for a in dict.fromkeys(chosen)
        )

    def _by_risk_alone(self, name: str, markers: Design, arms: Sequence[str]) -> Iterator[str]:
        """The cut-offs in the risk that the rule nearly comes down to, if there are any."""
        for table in (each for each in self.tables if each.markers == (name,)):
            alone = replace(self, tables=(table,)).by_arm(markers).argmax(axis=1)
            if np.ptp(alone):
                agree = np.mean(alone == self.by_arm(markers).argmax(axis=1))
                share = f"{math.floor(100 * agree)}% of the patients" if agree < 1 else "all the patients"
                yield f"For {share} the advice comes down to this. {self._one_marker_text(table, arms)}"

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
            "uses_baseline_risk": self.risk is not None,
            "odds_ratio_weight": self.by_odds_ratio,
        }

    def fields(self, layout: RuleLayout) -> Fields:
        return {
            **self.reported(layout),
            "with_missing": sorted(self.missing_in),
            "constant": self.constant.tolist(),
            "tables": [table.fields() for table in self.tables],
            "risk": self.risk and self.risk.fields(),
        }

    @classmethod
    def from_fields(cls, fields: Fields, layout: RuleLayout) -> Self:
        variables, arms = {variable.name: variable for variable in layout.variables}, list(layout.arms)
        missing_in = frozenset(fields["with_missing"])
        importance = {name: float(numbers(fields["importance"], name)) for name in variables}
        risk = (
            None
            if fields.get("risk") is None
            else RiskScore.from_fields(fields["risk"], variables, missing_in)
        )
        variables |= {risk.name: Variable(risk.name)} if risk else {}
        tables = tuple(
            Points.from_fields(each, variables, len(arms), missing_in) for each in fields["tables"]
        )
        leading = tuple(
            PlainTerm(str(term["words"]), arms.index(term["favours"]), float(numbers(term, "chance")))
            for term in fields["terms"]
        )
        weight = float(numbers({"odds_ratio_weight": 0} | fields, "odds_ratio_weight"))
        return cls(
            numbers(fields, "constant", len(arms)), tables, leading, importance, missing_in, risk, weight
        )
