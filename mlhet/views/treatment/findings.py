"""The markers' test results, as `itr test` and `itr select` both show them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from mlhet.core.result import Estimate
from mlhet.core.treatment.selection.findings import Finding
from mlhet.views.report import Block, Cell, Forest, Histogram, Paragraph, PValue, Table
from mlhet.views.treatment.wording import digits_for

COLUMNS = ("Value gain", "NBI", "Gain/loss", "Moved", "p", "Adj. p", "Perms")
LEGEND = (
    "Value gain: how much better the mean outcome is with the marker in the rule. Moved: patients whose "
    "recommendation changes. Of those, the gain group had the new arm and the loss group the old; the NBI is "
    "how much better the gain group did. Where permuting stopped early, p is a sequential estimate."
)
PUBLISHED = (
    "The published test can select a useless marker, most of all where one arm is best for everyone. "
    "Use the default method for a conclusion."
)
TIES = "* This p rests on ties: nulls equal to the statistic were not counted against it."


def ranked(markers: Sequence[Finding]) -> list[Finding]:
    return sorted(markers, key=lambda each: (each.p_value, -each.statistic))


def cells(finding: Finding) -> list[Cell]:
    groups = f"{finding.n_gain:.0f}/{finding.n_loss:.0f}"
    p_values = PValue(finding.p_value), PValue(finding.p_adjusted)
    return [
        finding.value_gain,
        finding.nbi,
        groups,
        f"{finding.reallocated:.0%}",
        *p_values,
        len(finding.null),
    ]


def table(title: str, markers: Sequence[Finding], most: int) -> Iterator[Block]:
    shown = markers[:most]
    rows = [[each.name + " *" * each.rests_on_ties, *cells(each)] for each in shown]
    digits = digits_for(max(max(abs(each.value_gain), abs(each.nbi) / 10) for each in shown) / 3)
    yield Table(title, ("Marker", *COLUMNS), rows, digits)
    if len(markers) > most:
        yield Paragraph(f"{len(markers) - most:,} more are not shown. --format csv lists all.")
    if any(each.rests_on_ties for each in shown):
        yield Paragraph(TIES)


def null_charts(markers: Sequence[Finding], method: str) -> Iterator[Block]:
    """The first marker's whole null, and every marker's statistic beside the range of its own."""
    statistic = "Welch's t" if method == "published" else "gain in value"
    first = markers[0]
    low, high = min(first.null.min(), first.statistic), max(first.null.max(), first.statistic)
    if high > low:
        counts, edges = np.histogram(first.null, 40, (low - 0.03 * (high - low), high + 0.03 * (high - low)))
        title = f"{first.name} against its null"
        yield Histogram(title, statistic, edges, [("permuted", counts)], [("observed", first.statistic)])
    if first.statistic > _null_range(first)[1] and first.p_value == first.p_interaction > 0.05:
        yield Paragraph(
            f"{first.name} lies beyond its null, but the data do not show that it changes which arm is "
            "better. Its p is that of this second test."
        )
    if len(markers) > 1:
        rows = [(each.name, Estimate(each.statistic, *_null_range(each))) for each in markers[:15]]
        yield Forest("Observed, and the middle 95% of the null", statistic, rows, reference=0)


def record(finding: Finding) -> dict[str, Any]:
    low, high = _null_range(finding)
    return {
        "name": finding.name,
        "nbi": finding.nbi,
        "p_value": finding.p_value,
        "p_adjusted": finding.p_adjusted,
        "p_interaction": finding.p_interaction,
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


def _null_range(finding: Finding) -> list[float]:
    return np.quantile(finding.null, [0.025, 0.975]).tolist()
