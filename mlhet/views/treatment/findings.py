"""The markers' test results, as `itr test` and `itr select` both show them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from mlhet.core.treatment.explore.subgroups import Subgroup
from mlhet.core.treatment.selection.findings import Finding
from mlhet.core.treatment.trial.patients import Labels
from mlhet.views.report import Block, Cell, Histogram, Paragraph, PValue, ReportTable, StandsFor
from mlhet.views.treatment.glossary import ARM_P, CHANGES, SHIFT_P, SIZE_P, what_changes
from mlhet.views.treatment.subgroups import opener
from mlhet.views.treatment.wording import digits_for, joined

TIES = (
    "* This p rests on ties: permutations that equalled the observed statistic were not counted against it."
)
_TWO_TESTS = (
    f"{SIZE_P} tests whether the size of the effect varies with the marker, and {ARM_P} whether the better "
    "arm does. A marker needs both, and a gain on held-out patients. Adj. p allows for the other candidates."
)
_SHIFT = (
    f"{SHIFT_P} may stand in for {ARM_P}. It tests whether the marker moves the effect where the present "
    "rule is a close call, which a marker that is of no use to the rule can also do."
)
_MOVES = (
    "Moved: patients whose recommendation changes. Of those, the gain group had the new arm and the loss "
    "group the old. The NBI is how much better the gain group did."
)

Groups = Mapping[str, Sequence[Subgroup]]


def ranked(markers: Sequence[Finding]) -> list[Finding]:
    return sorted(
        markers, key=lambda each: (not each.passed, not each.modifies, each.p_value, -each.statistic)
    )


def marked(finding: Finding) -> str:
    return finding.name + " *" * finding.rests_on_ties


def table(title: str, markers: Sequence[Finding], groups: Groups, labels: Labels, most: int) -> ReportTable:
    """A test that does not tell the effect's size from the better arm has one p."""
    has_two, has_shift = _has_two_tests(markers), _has_shift(markers)

    def cells(each: Finding) -> list[Cell]:
        apart = (each.p_modifier, each.p_interaction, *[each.p_shift] * has_shift)
        p_values = apart if has_two else (each.p_value,)
        changes = [what_changes(each.modifies, each.changes_arm, each.passed)] if has_two else []
        return [marked(each), each.value_gain, *map(PValue, (*p_values, each.p_adjusted)), *changes]

    columns = (SIZE_P, ARM_P, *[SHIFT_P] * has_shift, "Adj. p", CHANGES) if has_two else ("p", "Adj. p")
    opens = opener([each.name for each in markers], groups, labels)
    rows = [cells(each) for each in markers]
    stands_for = [StandsFor(each.name) for each in markers]
    columns = ("Marker", "Value gain", *columns)
    return ReportTable(title, columns, rows, _digits(markers), opens, most, stands_for)


def legend(markers: Sequence[Finding]) -> Iterator[Block]:
    if _has_two_tests(markers):
        yield Paragraph(_TWO_TESTS + f" {_SHIFT}" * _has_shift(markers))
    if any(each.rests_on_ties for each in markers):
        yield Paragraph(TIES)


def net_benefit_blocks(markers: Sequence[Finding], groups: Groups, labels: Labels) -> Iterator[Block]:
    rows = [
        (
            each.name,
            f"{each.reallocated:.0%}",
            f"{each.n_gain:.0f}/{each.n_loss:.0f}",
            each.nbi,
            len(each.null),
        )
        for each in markers
    ]
    opens = opener([each.name for each in markers], groups, labels)
    columns = ("Marker", "Moved", "Gain/loss", "NBI", "Perms")
    yield ReportTable("The patients whom each marker moves", columns, rows, _digits(markers), opens, 20)
    yield Paragraph(_MOVES)


def null_chart(finding: Finding, statistic: str) -> Histogram:
    low, high = min(finding.null.min(), finding.statistic), max(finding.null.max(), finding.statistic)
    margin = 0.03 * (high - low) or 0.5
    counts, edges = np.histogram(finding.null, 40, (low - margin, high + margin))
    title = f"{finding.name} against its permutations"
    return Histogram(title, statistic, edges, [("permuted", counts)], [("observed", finding.statistic)])


def shift_only(markers: Sequence[Finding]) -> list[str]:
    """The candidates that passed, though it was not shown that they change the better arm."""
    return [each.name for each in markers if each.passed and not each.changes_arm]


def size_only_sentence(markers: Sequence[Finding]) -> str:
    """A sentence on the candidates that modify the effect without passing; empty if there are none."""
    if not (names := [each.name for each in ranked(markers) if each.modifies and not each.passed]):
        return ""
    return (
        f"The size of the effect varies with {joined(names, 4)}, but no change of the better arm was shown."
    )


def record(finding: Finding) -> dict[str, Any]:
    low, high = np.quantile(finding.null, [0.025, 0.975]).tolist()
    return {
        "name": finding.name,
        "nbi": finding.nbi,
        "p_value": finding.p_value,
        "p_adjusted": finding.p_adjusted,
        "p_modifier": finding.p_modifier,
        "p_interaction": finding.p_interaction,
        "p_shift": finding.p_shift,
        "changes_arm": finding.changes_arm if _has_two_tests([finding]) else None,
        "value_gain": finding.value_gain,
        "n_gain": finding.n_gain,
        "n_loss": finding.n_loss,
        "reallocated": finding.reallocated,
        "statistic": finding.statistic,
        "null_low": low,
        "null_high": high,
        "permutations": len(finding.null),
        "stopped_early": finding.stopped_early,
        "rests_on_ties": finding.rests_on_ties,
    }


def _has_two_tests(markers: Sequence[Finding]) -> bool:
    return not any(math.isnan(each.p_modifier) for each in markers)


def _has_shift(markers: Sequence[Finding]) -> bool:
    return not all(math.isnan(each.p_shift) for each in markers)


def _digits(markers: Sequence[Finding]) -> int:
    return digits_for(max(max(abs(each.value_gain), abs(each.nbi) / 10) for each in markers) / 3)
