"""The report of `mlhet itr explore`."""

from collections.abc import Iterator
from typing import Any

from mlhet.core.result import Estimate
from mlhet.core.treatment.explore.analysis import Exploration, ExploredMarker
from mlhet.core.treatment.explore.modifiers import LEVEL
from mlhet.core.treatment.explore.subgroups import Subgroup
from mlhet.views.report import Block, Cell, Forest, Paragraph, PValue, Report, ReportTable, Section
from mlhet.views.text import cell_text, counted, p_text
from mlhet.views.treatment.glossary import ARM_P, CHANGES, MARKER_GLOSSARY, SIZE_P, what_changes
from mlhet.views.treatment.subgroups import marker_section, opener, outcome_chart, outcome_table
from mlhet.views.treatment.survival import survival_sections
from mlhet.views.treatment.value import one_arm_sentence, value_digits
from mlhet.views.treatment.wording import (
    arm_words,
    by_arm_name,
    joined,
    measure,
    outcome_change,
    trial_data,
    trial_methods,
    understood,
)

EXPLORATORY = (
    "This is exploratory. Subgroups' intervals are not adjusted, so some will stand out by chance: go by "
    "Adj. p, and confirm a finding in another trial."
)
METHODS = (
    "In an exploratory analysis, each marker was tested as a modifier of the effect by the average Bayes "
    "factor of lines, steps and curves in its ranks, with sandwich variances and a resampling null. The "
    "p-values were adjusted for the false discovery rate (Benjamini and Hochberg 1995). One overall test "
    "pooled these terms with pairs of markers and a ridge on all the lines. A change of the better arm was "
    "tested by a scan of subgroups that had to refute every arm as the best for all. Subgroups were cut at "
    "rounded quantiles, and their effects are means of the doubly robust scores."
)
_FOREST_ROWS = 40
_MOST_CHARTS = 4


def report(result: Exploration) -> Report:
    labels, values = result.trial.labels, result.values
    sections = [
        Section("Subgroups", lambda: [_forest(result)]),
        Section("Markers", lambda: _ranking(result)),
        Section("Outcome", lambda: _charts(result)),
        Section("By arm", lambda: [outcome_table([result.overall, *_groups(result)], labels, _FOREST_ROWS)]),
    ]
    return Report(
        understood=understood(result.trial, counted(len(result.markers), "marker")),
        verdict=f"{_overall(result)} {_modifiers(result)}",
        cautions=(*result.cautions, EXPLORATORY),
        sections=[*sections, *survival_sections(result.survival)],
        notes=result.notes,
        data={
            "everyone": by_arm_name(labels, values.everyone),
            "better_arm": labels.names[values.better_arm],
            "runner_up": labels.names[result.runner_up],
            **_effects(result, result.overall),
            "arms_differ_p": values.arms_differ_p,
            "heterogeneity_p": result.heterogeneity_p,
            "markers": [
                _tests(each) | {"groups": [_group_data(result, group) for group in each.groups]}
                for each in result.markers
            ],
            **trial_data(result.trial),
        },
        records=lambda: _records(result),
        methods=f"{trial_methods(result.trial)} {METHODS}",
        glossary=MARKER_GLOSSARY,
    )


def _overall(result: Exploration) -> str:
    labels, values = result.trial.labels, result.values
    arms, lead = arm_words(labels), result.overall.leads[result.runner_up]
    best, size = arms[values.better_arm], cell_text(lead, value_digits(values))
    if values.close_arms:
        sentence = one_arm_sentence(values, labels).removesuffix(".")
        return f"{sentence}: {best} leads {arms[result.runner_up]} by {size}."
    rival = "the next best, " * (len(arms) > 2) + arms[result.runner_up]
    return f"On average {best} {outcome_change(labels)} by {size}, compared with {rival}."


def _modifiers(result: Exploration) -> str:
    p, found = p_text(result.heterogeneity_p), [each.name for each in result.markers if each.modifies]
    if result.heterogeneity_p > LEVEL:
        hint = f", though {joined(found, 3)} may be worth another look" if found else ""
        return f"There is no clear sign that the effect varies with the markers ({p}){hint}."
    if not found:
        return f"The effect varies with the markers ({p}), but no one of them stands out: try `itr fit`."
    varies = f"The effect varies with {joined(found, 4)} (overall {p})"
    if changing := [each.name for each in result.markers if each.changes_arm]:
        if changing == found:
            return f"{varies}, enough to change which arm is better."
        return f"{varies}. Which arm is better changes with {joined(changing, 4)}."
    return f"{varies}, but it was not shown that another arm is better for anyone."


def _groups(result: Exploration) -> list[Subgroup]:
    return [group for each in result.markers for group in each.groups]


def _rivals(result: Exploration) -> list[int]:
    return [code for code in result.trial.labels.shown if code != result.values.better_arm]


def _forest(result: Exploration) -> Forest:
    labels, rivals, arms = result.trial.labels, _rivals(result), arm_words(result.trial.labels)
    shown: list[tuple[ExploredMarker, Subgroup, int]] = []
    left_out = len(result.markers)
    for marker in result.markers:
        rows = [(marker, group, rival) for rival in rivals for group in marker.groups]
        if shown and len(shown) + len(rows) > _FOREST_ROWS:
            break
        shown += rows
        left_out -= 1

    def named(group: Subgroup, rival: int) -> str:
        return f"{group.label}, over {labels.names[rival]}" if len(rivals) > 1 else group.label

    best, others = arms[result.values.better_arm], arms[rivals[0]] if len(rivals) == 1 else "each other arm"
    first = [group is marker.groups[0] and rival == rivals[0] for marker, group, rival in shown]
    return Forest(
        f"The advantage of {best} over {others}, by subgroup",
        f"Advantage in the {measure(labels)}; above 0 favours {best}",
        [(named(group, rival), group.leads[rival]) for _, group, rival in shown],
        [(named(result.overall, rival), result.overall.leads[rival]) for rival in rivals],
        reference=0,
        details={
            "n": [group.n for _, group, _ in shown],
            "Adj. p": [
                PValue(row[0].p_adjusted) if top else None for row, top in zip(shown, first, strict=True)
            ],
        },
        footnote=f"Not drawn: {counted(left_out, 'weaker marker')}." if left_out else "",
        opens=lambda row: marker_section(shown[row][0].name, shown[row][0].groups, labels),
    )


def _ranking(result: Exploration) -> Iterator[Block]:
    rows = [
        (
            each.name,
            PValue(each.p_value),
            PValue(each.p_adjusted),
            PValue(each.p_interaction),
            what_changes(each.modifies, each.changes_arm),
        )
        for each in result.markers
    ]
    groups = {each.name: each.groups for each in result.markers}
    opens = opener(list(groups), groups, result.trial.labels)
    columns = ("Marker", SIZE_P, "Adj. p", ARM_P, CHANGES)
    yield ReportTable("The markers, strongest first", columns, rows, opens=opens, most_printed=20)
    yield Paragraph(
        f"{SIZE_P} tests whether the size of the effect varies with the marker, and {ARM_P} whether the "
        "better arm does. Each marker is tested alone, so one may just stand in for another that goes with "
        "it. `itr select` sorts that out, and builds a rule."
    )


def _charts(result: Exploration) -> Iterator[Block]:
    found = sum(each.modifies for each in result.markers)
    for each in result.markers[: min(max(found, 1), _MOST_CHARTS)]:
        yield outcome_chart(each.name, each.groups, result.trial.labels)


def _tests(marker: ExploredMarker) -> dict[str, Any]:
    keys = ("name", "p_value", "p_adjusted", "p_interaction", "modifies", "changes_arm")
    return {key: getattr(marker, key) for key in keys}


def _effects(result: Exploration, group: Subgroup) -> dict[str, Any]:
    over = {result.trial.labels.names[code]: group.leads[code] for code in _rivals(result)}
    return {"effect": group.leads[result.runner_up], "effects": over}


def _group_data(result: Exploration, group: Subgroup) -> dict[str, Any]:
    everyone = by_arm_name(result.trial.labels, group.everyone)
    return {"label": group.label, "n": group.n, "median": group.median, "everyone": everyone} | _effects(
        result, group
    )


def _records(result: Exploration) -> Iterator[dict[str, Cell]]:
    labels = result.trial.labels
    for marker in result.markers:
        for group in marker.groups:
            for arm in labels.shown:
                lead = group.leads[arm] if arm != result.values.better_arm else Estimate(0.0)
                cells: dict[str, Cell] = {"group": group.label, "n": group.n, "arm": labels.names[arm]}
                yield _tests(marker) | cells | {"outcome": group.everyone[arm], "effect": lead}
