"""The report of `mlhet itr test`."""

from collections.abc import Iterator

from mlhet.core.treatment.selection.marker_test import MarkerTests
from mlhet.views.report import Block, Report, Section
from mlhet.views.text import counted
from mlhet.views.treatment import design, findings
from mlhet.views.treatment.glossary import MARKER_GLOSSARY
from mlhet.views.treatment.subgroups import null_methods, outcome_chart
from mlhet.views.treatment.survival import survival_sections
from mlhet.views.treatment.wording import joined, trial_data, trial_methods, understood


def report(result: MarkerTests) -> Report:
    procedure, records = result.procedure, [findings.record(each) for each in result.markers]
    existing = f"existing: {joined(result.existing) or 'none'}"
    testing = procedure.test_summary + null_methods(result.trial) * _is_default(result)
    return Report(
        understood=understood(result.trial, existing, *procedure.described(result.settings)),
        verdict=design.with_caveats(_verdict(result), result.trial),
        cautions=result.cautions,
        sections=[*_sections(result), *survival_sections(result.survival), *design.sections(result.trial)],
        notes=result.notes,
        data={
            "markers": records,
            "significant": result.significant,
            "modifiers": [each.name for each in result.markers if each.modifies],
            "existing": result.existing,
            **procedure.data(result.settings),
            **trial_data(result.trial),
            **design.keys(result.trial),
        },
        records=lambda: records,
        methods=f"{trial_methods(result.trial)} {testing}",
        glossary=MARKER_GLOSSARY | design.DESIGN_GLOSSARY,
    )


def _sections(result: MarkerTests) -> list[Section]:
    if not (markers := findings.ranked(result.markers)):
        return []
    groups, labels, first = result.groups, result.trial.labels, markers[0]
    is_detail = _is_default(result)  # the paper's own measures

    def tests() -> Iterator[Block]:
        yield findings.table("Each candidate, added by itself", markers, groups, labels, 40)
        yield from findings.legend(markers)

    return [
        Section("Markers", tests),
        Section("Outcome", lambda: [outcome_chart(first.name, groups[first.name], labels)]),
        Section("Net benefit", lambda: findings.net_benefit_blocks(markers, groups, labels), is_detail),
        Section("Null", lambda: [findings.null_chart(first, result.procedure.statistic)], is_detail),
    ]


def _is_default(result: MarkerTests) -> bool:
    return result.method == "crossfit"


def _verdict(result: MarkerTests) -> str:
    if not result.finished:
        return f"Tested {len(result.markers):,} of {counted(len(result.candidates), 'candidate')} so far."
    rival = f"the rule on {joined(result.existing)}" if result.existing else result.procedure.rival
    shifts = findings.shift_only(result.markers)
    sentences = []
    if shown := [name for name in result.significant if name not in shifts]:
        sentences.append(f"{joined(shown)} {'improves' if len(shown) == 1 else 'each improve'} on {rival}.")
    if shifts:
        sentences.append(
            f"{joined(shifts)} {'moves' if len(shifts) == 1 else 'each move'} the effect where {rival} is a "
            "close call. That may improve the rule, but no change of the better arm was shown."
        )
    if not sentences:
        who = f"{result.candidates[0]} was not" if len(result.candidates) == 1 else "No candidate was"
        sentences.append(f"{who} shown to improve on {rival}.")
    return " ".join(filter(None, [*sentences, findings.size_only_sentence(result.markers)]))
