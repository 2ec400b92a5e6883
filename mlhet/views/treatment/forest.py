"""The subgroups of `itr explore` as a journal prints them: a forest plot, and the same as a table."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import nan
from typing import NamedTuple

from mlhet.core.result import Estimate
from mlhet.core.treatment.explore.analysis import Exploration
from mlhet.core.treatment.explore.subgroups import FEWEST_IN_ARM, Subgroup
from mlhet.core.treatment.trial.patients import Labels
from mlhet.views.report import Cell, Forest, PValue, ReportTable, StandsFor
from mlhet.views.text import cell_text, counted, number, p_text
from mlhet.views.treatment.subgroups import marker_section
from mlhet.views.treatment.wording import arm_words, digits_for, measure

RISK = "Baseline risk"
MOST_ROWS = 40
_RATIOS = {"risk": "Risk ratio", "mean": "Ratio of means"}


class Division(NamedTuple):
    """The subgroups along one marker, or along baseline risk."""

    name: str
    p_value: float
    groups: tuple[Subgroup, ...]
    stands_for: StandsFor | None = None


def risk_division(result: Exploration) -> Division:
    return Division(RISK, result.baseline_risk.p_value, result.baseline_risk.groups)


def all_divisions(result: Exploration) -> list[Division]:
    """Baseline risk, then the markers that the user cut, then the others, strongest first."""
    markers = sorted(result.markers, key=lambda each: not each.has_own_cuts)
    return [
        risk_division(result),
        *(Division(each.name, each.p_adjusted, each.groups, StandsFor(each.name)) for each in markers),
    ]


def in_units(effect: Estimate, labels: Labels) -> Estimate:
    """A difference between chances reads best in percentage points."""
    return effect.through(lambda chance: 100 * chance) if labels.is_chance else effect


def effect_digits(result: Exploration) -> int:
    se = result.overall.effects[0].se or 0
    return max(digits_for(100 * se) - 1, 1) if result.trial.labels.is_chance else digits_for(se)


def effect_text(effect: Estimate, result: Exploration) -> str:
    return cell_text(_as_printed(effect, result), effect_digits(result))


def _as_printed(effect: Estimate, result: Exploration) -> Estimate:
    labels, digits = result.trial.labels, effect_digits(result)
    return in_units(effect, labels).through(lambda x: round(x, digits) + 0.0) if labels.is_chance else effect


def event_words(result: Exploration) -> str | None:
    """What is counted as an event, if anything is."""
    labels = result.trial.labels
    if labels.event:
        return f"{labels.event} by {labels.outcome} = {labels.horizon:g}"
    if labels.good is None:
        return None
    return f"{labels.outcome} is {'not ' * (result.ratio_of == 'risk')}{labels.good}"


@dataclass(frozen=True)
class Compared:
    """One of the result's comparisons, by its position, in some divisions of subgroups."""

    result: Exploration
    which: int
    divisions: list[Division]

    def forest(self) -> Forest:
        result, labels, (arm, against) = self.result, self.result.trial.labels, self._words
        shown = self._that_fit()
        rows = shown._rows()
        groups = [*(group for _, group in rows), result.overall]
        *effects, overall = [
            (group.label, _as_printed(group.effects[self.which], result)) for group in groups
        ]
        ratio = _RATIOS.get(result.ratio_of or "", "Ratio")
        ratios = (
            {ratio: [cell_text(group.ratios[self.which], 2) for group in groups]} if result.ratio_of else {}
        )
        left_out = len(self.divisions) - len(shown.divisions)
        footnote = [self._allowance(), f"Not drawn: {counted(left_out, 'weaker marker')}." * bool(left_out)]
        return Forest(
            f"The advantage of {arm} over {against}, by subgroup",
            f"Advantage in the {measure(labels)}{' (percentage points)' * labels.is_chance}",
            effects,
            [overall],
            reference=0,
            decimals=effect_digits(result),
            details={
                f"{word}, {'events/n' if result.overall.events else 'n'}": self._in_arm(groups, code)
                for word, code in zip(self._words, result.comparisons[self.which], strict=True)
            },
            after=ratios | {"p": [PValue(d.p_value) if g is d.groups[0] else None for d, g in rows]},
            headings={
                at: division.name for at, (division, group) in enumerate(rows) if group is division.groups[0]
            },
            favours=(f"Favours {against}", f"Favours {arm}"),
            footnote=" ".join(filter(None, footnote)),
            caption=f"{self.legend()} {self._caption()}",
            opens=lambda row: marker_section(rows[row][0].name, rows[row][0].groups, labels),
            stands_for=[division.stands_for for division, _ in rows],
        )

    def table(self, title: str) -> ReportTable:
        """A row with its name and p comes before each division."""
        result, labels = self.result, self.result.trial.labels
        columns = ["Subgroup", *self._words, "Advantage", *["Ratio"] * bool(result.ratio_of)]

        def cells(group: Subgroup) -> list[Cell]:
            arms = (
                self._in_arm([group], code, with_means=True)[0] for code in result.comparisons[self.which]
            )
            effect = effect_text(group.effects[self.which], result)
            return [group.label, *arms, effect, group.ratios[self.which]][: len(columns)]

        rows: list[list[Cell]] = [cells(result.overall)]
        owners = [Division(result.overall.label, nan, (result.overall,))]
        for division in self.divisions:
            heading: list[Cell] = [division.name, None, None, p_text(division.p_value), None]
            rows.append(heading[: len(columns)])
            rows += map(cells, division.groups)
            owners += [division] * (1 + len(division.groups))
        return ReportTable(
            f"{title}: {' against '.join(self._words)}{', in percentage points' * labels.is_chance}",
            columns,
            rows,
            2,
            lambda row, _: marker_section(owners[row].name, owners[row].groups, labels),
            most_printed=1 + sum(1 + len(division.groups) for division in self._that_fit().divisions),
            stands_for=[division.stands_for for division in owners],
            caption=f"{self.legend(with_means=True)} {self._caption()}",
        )

    def legend(self, *, with_means: bool = False) -> str:
        """What the columns hold."""
        result, (arm, against), events = self.result, self._words, event_words(self.result)
        cells = "the adjusted mean (patients)" if with_means else "patients"
        sentences = [f"Under each arm: {f'events/patients (an event: {events})' if events else cells}."]
        if result.ratio_of:
            of = "chance of an event" if result.ratio_of.startswith("chance") else result.ratio_of
            sentences.append(f"Ratio: the {of} with {arm} over that with {against}.")
        return " ".join(filter(None, [*sentences, self._allowance()]))

    def _allowance(self) -> str:
        tried = self.result.comparisons_tried
        return f"For all patients, the intervals allow for {tried} comparisons of arms." * (tried > 1)

    def _caption(self) -> str:
        return (
            "Advantages and ratios are adjusted for the markers, and have 95% intervals. There are none with "
            f"under {FEWEST_IN_ARM} patients in an arm, and no ratio without an event in each. p tests "
            "whether the advantage varies along the marker, whatever the cut-points, and is adjusted for the "
            "number of markers. For baseline risk, shown in quarters, it is one test of a trend."
        )

    @property
    def _words(self) -> list[str]:
        return [arm_words(self.result.trial.labels)[code] for code in self.result.comparisons[self.which]]

    def _rows(self) -> list[tuple[Division, Subgroup]]:
        return [(division, group) for division in self.divisions for group in division.groups]

    def _that_fit(self) -> "Compared":
        """Baseline risk, the markers that the user cut and the strongest marker are always drawn."""
        count = 1 + max(sum(each.has_own_cuts for each in self.result.markers), 1)
        while (
            count < len(self.divisions)
            and sum(len(d.groups) for d in self.divisions[: count + 1]) <= MOST_ROWS
        ):
            count += 1
        return Compared(self.result, self.which, self.divisions[:count])

    def _in_arm(self, groups: list[Subgroup], code: int, *, with_means: bool = False) -> list[Cell]:
        def cell(group: Subgroup) -> Cell:
            size = group.arm_sizes[code]
            if group.events:
                return f"{group.events[code]:,}/{size:,}"
            mean = number(group.everyone[code].value, effect_digits(self.result))
            return f"{mean} ({size:,})" if with_means else size

        return list(map(cell, groups))


def each_comparison(result: Exploration, divisions: list[Division]) -> Iterator[Compared]:
    return (Compared(result, which, divisions) for which in range(len(result.comparisons)))
