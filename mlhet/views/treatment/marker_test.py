"""The report of `mlhet itr test`."""

from collections.abc import Iterator

from mlhet.core.treatment.selection.marker_test import MarkerTests
from mlhet.views.report import Block, Paragraph, Report, unsorted_report
from mlhet.views.text import counted
from mlhet.views.treatment import findings
from mlhet.views.treatment.wording import joined, trial_data, understood


def report(result: MarkerTests) -> Report:
    records = [findings.record(each) for each in result.markers]
    existing = f"existing: {joined(result.existing) or 'none'}"
    return unsorted_report(
        understood(result.trial, existing, *result.procedure.described(result.settings)),
        {
            "markers": records,
            "significant": result.significant,
            "existing": result.existing,
            "method": result.method,
            "fdr": result.settings.fdr,
            "permutations": result.settings.permutations,
            **trial_data(result.trial),
        },
        lambda: _blocks(result),
        lambda: records,
        result.notes,
    )


def _blocks(result: MarkerTests) -> Iterator[Block]:
    yield Paragraph(_answer(result), lead=True)
    if markers := findings.ranked(result.markers):
        yield from findings.table("Each candidate, added by itself", markers, 40)
        yield Paragraph(findings.LEGEND)
        yield from findings.null_charts(markers, result.method)


def _answer(result: MarkerTests) -> str:
    if not result.finished:
        return f"Tested {len(result.markers):,} of {counted(len(result.candidates), 'candidate')} so far."
    rival = f"the rule on {joined(result.existing)}" if result.existing else "giving everyone the better arm"
    if not result.existing and result.method == "published":
        rival = "a coin toss"
    if found := result.significant:
        return f"{joined(found)} {'improves' if len(found) == 1 else 'each improve'} on {rival}."
    who = result.candidates[0] if len(result.candidates) == 1 else "any candidate"
    return f"There is no evidence that {who} improves on {rival}."
