"""The differences between fixed groups: as JSON, as tables and forests, and in a sentence."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mlhet.core.effects.gaps import Gap, largest_supported
from mlhet.views.effects.wording import with_range
from mlhet.views.report import Cell, PValue, ReportTable
from mlhet.views.text import number

METHODS = (
    "The groups were taken as fixed. Each was compared with the reference group, with intervals for the "
    "differences put together from those of the two groups (Zou and Donner 2008). The intervals are not "
    "adjusted; the p-values are, by Holm's method, over all the differences."
)

_MOST_PRINTED = 60
_IN_A_SENTENCE = {
    "auc": "the AUC",
    "concordance": "the concordance",
    "ppv": "the PPV",
    "npv": "the NPV",
    "observed_expected": "observed/expected",
    "slope": "the calibration slope",
}


def gap_data(gap: Gap) -> dict[str, Any]:
    facts = {key: getattr(gap, key) for key in ("score", "group", "reference", "measure")}
    limits = {key: getattr(gap.difference, key) for key in ("value", "low", "high")}
    return facts | limits | {"p_value": gap.p_value, "p_adjusted": gap.p_adjusted}


def gap_record(gap: Gap) -> dict[str, Cell]:
    """A row of the CSV."""
    facts = {key: getattr(gap, key) for key in ("score", "group", "reference", "measure")}
    return {"kind": "difference", **facts, "difference": gap.difference, "p_adjusted": gap.p_adjusted}


def gap_tables(gaps: Sequence[Gap], labels: Mapping[str, str]) -> Iterator[ReportTable]:
    """One for each score column. `labels` has each measure's heading, by its key."""
    scores = list(dict.fromkeys(gap.score for gap in gaps))
    for score in scores:
        own = [gap for gap in gaps if gap.score == score and not math.isnan(gap.difference.value)]
        if not own:
            continue
        reference = own[0].reference
        yield ReportTable(
            f"Differences from {reference}" + f", for {score}" * (len(scores) > 1),
            ["Measure", "Group", "Difference [95% CI]", "Holm p"],
            [
                [label, gap.group, gap.difference, PValue(gap.p_adjusted)]
                for key, label in labels.items()
                for gap in own
                if gap.measure == key
            ],
            most_printed=_MOST_PRINTED,
            caption=(
                f"Each group's value less that of {reference}. The p-values allow for all the differences."
            ),
        )


def also_in_auc(gaps: Sequence[Gap]) -> Iterator[str]:
    """A gap in the AUC matters although it is a smaller number than one in, say, observed/expected."""
    gap = largest_supported(each for each in gaps if each.measure == "auc")
    if gap and gap is not largest_supported(gaps):
        whose = f" of {gap.score}" * (len({each.score for each in gaps}) > 1)
        yield f"The AUC{whose} differs too: {_both_values(gap)}."


def _both_values(gap: Gap) -> str:
    return (
        f"{number(gap.of_group, 2)} for {gap.group} against {number(gap.of_reference, 2)} for {gap.reference}"
    )


def gap_sentence(gaps: Sequence[Gap], by_name: str) -> str:
    """The largest gap that the data support; or else how large a gap in the AUC they leave open."""
    if gap := largest_supported(gaps):
        whose = f" of {gap.score}" * (len({each.score for each in gaps}) > 1)
        return (
            f"By {by_name}, the largest gap that the data support is in "
            f"{_IN_A_SENTENCE.get(gap.measure, gap.measure)}{whose}: {_both_values(gap)}, a difference of "
            f"{with_range(gap.difference, 2)}."
        )
    reaches = [
        max(-gap.difference.low, gap.difference.high)
        for gap in gaps
        if gap.measure == "auc" and not math.isnan(gap.p_value)
    ]
    if not reaches:
        return f"Too few groups of {by_name} have both classes to be compared."
    return (
        f"No gap by {by_name} is shown, though one of up to {number(max(reaches), 2)} in the AUC may exist."
    )
