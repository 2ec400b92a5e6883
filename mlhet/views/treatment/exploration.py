"""The report of `mlhet itr explore`."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from mlhet.core.result import Estimate
from mlhet.core.treatment.explore.analysis import Exploration, ExploredMarker
from mlhet.core.treatment.explore.modifiers import LEVEL
from mlhet.core.treatment.explore.subgroups import FEWEST_IN_ARM, Subgroup
from mlhet.views.report import Block, Cell, Paragraph, PValue, Report, ReportTable, Section, StandsFor
from mlhet.views.text import counted, p_text
from mlhet.views.treatment import design, forest
from mlhet.views.treatment.glossary import ARM_P, CHANGES, EXPLORE_GLOSSARY, SIZE_P, what_changes
from mlhet.views.treatment.subgroups import null_methods, opener, outcome_chart, outcome_table
from mlhet.views.treatment.survival import survival_sections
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
    "the p-values, and confirm a finding in another trial."
)
METHODS = (
    "In an exploratory analysis, baseline risk was predicted from the markers by five-fold cross-validated "
    "ridge regression in all arms together, and the absolute effect was tested for a trend along its ranks "
    "(Kent et al. 2020). Each marker was tested as a modifier by the average Bayes factor of lines, steps "
    "and curves in its ranks, with sandwich variances, and these p-values were adjusted for the false "
    "discovery rate (Benjamini and Hochberg 1995). One overall test pooled the risk and these terms with "
    "pairs of markers and a ridge on all the lines. A change of the better arm was tested by a scan of "
    "subgroups that had to refute every arm as the best for all. Subgroups' differences and ratios are of "
    f"mean doubly robust scores, and were not estimated with under {FEWEST_IN_ARM} patients in an arm."
)
_RISK = (
    "Baseline risk is how badly the markers predict that a patient will do, by a model of all arms that was "
    "fitted without them. p tests for a trend in the advantage."
)
_MOST_CHARTS = 4


def report(result: Exploration) -> Report:
    labels, values, divisions = result.trial.labels, result.values, forest.all_divisions(result)
    groups = [result.overall, *(group for each in divisions for group in each.groups)]
    sections = [
        Section("Subgroups", lambda: _forests(result)[:1]),
        *[Section("Other arms", lambda: _forests(result)[1:], is_detail=True)]
        * (len(result.comparisons) > 1),
        Section(forest.RISK, lambda: _by_risk(result)),
        Section("Markers", lambda: _ranking(result)),
        Section("Outcome", lambda: _charts(result)),
        Section("Table", lambda: _tables(result)),
        Section("By arm", lambda: [outcome_table(groups, labels, forest.MOST_ROWS)], is_detail=True),
    ]
    return Report(
        understood=understood(result.trial, counted(len(result.markers), "marker")),
        verdict=_verdict(result),
        cautions=(*result.cautions, EXPLORATORY),
        sections=[*sections, *survival_sections(result.survival), *design.sections(result.trial)],
        notes=result.notes,
        data={
            "everyone": by_arm_name(labels, values.everyone),
            "better_arm": labels.names[values.better_arm],
            "runner_up": labels.names[result.runner_up],
            "control": None if result.control is None else labels.names[result.control],
            **_effects(result, result.overall),
            "ratio_of": result.ratio_of,
            "comparisons": result.comparisons_tried,
            "arms_differ_p": values.arms_differ_p,
            "heterogeneity_p": result.heterogeneity_p,
            "baseline_risk": _risk_data(result),
            "markers": [
                _tests(each) | {"groups": [_group_data(result, group) for group in each.groups]}
                for each in result.markers
            ],
            **trial_data(result.trial),
            **design.keys(result.trial, values),
            "events": by_arm_name(labels, result.overall.events) or None,
            "counted_as_event": forest.event_words(result),
        },
        records=lambda: _records(result),
        methods=f"{trial_methods(result.trial)} {METHODS} {_own_methods(result)}{null_methods(result.trial)}",
        glossary=EXPLORE_GLOSSARY | design.DESIGN_GLOSSARY,
    )


def _own_methods(result: Exploration) -> str:
    cut = joined([each.name for each in result.markers if each.has_own_cuts])
    words = f"We chose the cut-points of {cut}; any others" if cut else "Cut-points"
    allowed = f" Overall intervals allow for {result.comparisons_tried} comparisons by Bonferroni's bound."
    return f"{words} were rounded quantiles.{allowed * (result.comparisons_tried > 1)}"


def _verdict(result: Exploration) -> str:
    verdict = f"{_overall(result)} {_modifiers(result)}"
    if result.trial.conduct.loss_differs and result.heterogeneity_p <= LEVEL:
        verdict += " Lost outcomes can also make an effect seem to vary."
    return design.with_caveats(verdict, result.trial, result.values)


def _overall(result: Exploration) -> str:
    """The words follow from the intervals that are shown, so the two cannot disagree."""
    labels, arms = result.trial.labels, arm_words(result.trial.labels)
    (arm, against), effect = result.comparisons[0], result.overall.effects[0]
    if effect.high < 0:
        arm, against, effect = against, arm, Estimate(-effect.value, -effect.high, -effect.low)
    size = forest.effect_text(effect, result) + " percentage points" * labels.is_chance
    rival = "the next best, " * (len(arms) > 2 and result.control is None) + arms[against]
    if effect.low > 0:
        sentence = f"On average {arms[arm]} {outcome_change(labels)} by {size}, compared with {rival}."
    else:
        sentence = (
            f"On average {arms[arm]} cannot be told apart from {rival}: "
            f"its advantage in the {measure(labels)} is {size}."
        )
    others = zip(result.comparisons[1:], result.overall.effects[1:], strict=True)
    if not (clear := [pair for pair, each in others if each.low > 0]):
        return sentence
    winners, losers = ([arms[code] for code in dict.fromkeys(side)] for side in zip(*clear, strict=True))
    if result.control is None:
        return f"{sentence} It beats {joined(losers)}."
    return f"{sentence} {arms[against]} is {'also ' * (effect.low > 0)}beaten by {joined(winners)}."


def _modifiers(result: Exploration) -> str:
    """Nothing is claimed unless the overall test passes, so that the risk and the markers share one 5%."""
    p, found = p_text(result.heterogeneity_p), [each.name for each in result.markers if each.modifies]
    by_risk = result.baseline_risk.p_value <= LEVEL
    if result.heterogeneity_p > LEVEL:
        hints = joined(["baseline risk"] * by_risk + found, 3)
        hint = f", though {hints} may be worth another look" if hints else ""
        return f"There is no clear sign that the effect varies with baseline risk or the markers ({p}){hint}."
    if not found:
        unnamed = f"The effect varies with the markers ({p}), but no one of them stands out: try `itr fit`."
        return _risk_sentence(result) if by_risk else unnamed
    varies = f"The effect varies with {joined(found, 4)} (overall {p})"
    changing = [each.name for each in result.markers if each.changes_arm]
    if changing == found:
        sentence = f"{varies}, enough to change which arm is better."
    elif changing:
        sentence = f"{varies}. Which arm is better changes with {joined(changing, 4)}."
    else:
        sentence = f"{varies}, but it was not shown that another arm is better for anyone."
    return f"{_risk_sentence(result)} {sentence}" if by_risk else sentence


def _risk_sentence(result: Exploration) -> str:
    risk, labels = result.baseline_risk, result.trial.labels
    p, clear = p_text(risk.p_value), [at for at, each in enumerate(risk.trends) if each.low * each.high > 0]
    if not clear:
        return f"The absolute effect varies with baseline risk ({p})."
    which = max(clear, key=lambda at: abs(risk.trends[at].value) / (risk.trends[at].se or 1))
    arm, against = (arm_words(labels)[code] for code in result.comparisons[which])
    over, way = (
        f" over {against}" * (len(labels.arms) > 2),
        "grows" if risk.trends[which].low > 0 else "falls",
    )
    sentence = f"The absolute benefit of {arm}{over} {way} with"
    ends = [risk.groups[at].effects[which].value for at in (0, -1)]
    if len(risk.groups) < 4 or math.isnan(sum(ends)):
        return f"{sentence} baseline risk ({p})."
    lowest, highest = (forest.effect_text(Estimate(end), result) for end in ends)
    return (
        f"{sentence} baseline risk ({p}): it is {lowest}{' points' * labels.is_chance} in the lowest quarter "
        f"and {highest} in the highest."
    )


def _forests(result: Exploration) -> list[Block]:
    return [each.forest() for each in forest.each_comparison(result, forest.all_divisions(result))]


def _tables(result: Exploration) -> Iterator[Block]:
    for each in forest.each_comparison(result, forest.all_divisions(result)):
        yield replace(each.table("By subgroup"), is_detail=each.which > 0)
        yield Paragraph(each.legend(with_means=True), is_detail=each.which > 0)


def _by_risk(result: Exploration) -> Iterator[Block]:
    for each in forest.each_comparison(result, [forest.risk_division(result)]):
        yield each.table("By quarter")
    if result.baseline_risk.p_prognosis > LEVEL:
        reading = " The markers were not shown to predict the outcome, so these quarters mean little."
    else:
        level = (
            " If the ratio stays level while the advantage grows, the relative effect is the same for all, "
            "and only the baseline risk differs."
        )
        reading = level * (result.ratio_of == "risk")
    yield Paragraph(_RISK + reading)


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
    stands_for = list(map(StandsFor, groups))
    yield ReportTable("The markers, strongest first", columns, rows, 3, opens, 20, stands_for)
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


def _compared_arms(result: Exploration) -> list[int]:
    """The arm that names each comparison: the one that is not in all of them."""
    return [pair.against if result.control is None else pair.arm for pair in result.comparisons]


def _effects(result: Exploration, group: Subgroup) -> dict[str, Any]:
    labels, arms = result.trial.labels, _compared_arms(result)
    places = {labels.names[code]: arms.index(code) for code in labels.shown if code in arms}
    return {
        "effect": group.effects[0],
        "effects": {name: group.effects[at] for name, at in places.items()},
        "ratio": group.ratios[0] if result.ratio_of else None,
        "ratios": {name: group.ratios[at] for name, at in places.items()} if result.ratio_of else None,
    }


def _group_data(result: Exploration, group: Subgroup) -> dict[str, Any]:
    labels = result.trial.labels
    return {
        "label": group.label,
        "n": group.n,
        "arms": by_arm_name(labels, group.arm_sizes),
        "events": by_arm_name(labels, group.events) or None,
        "median": group.median,
        "everyone": by_arm_name(labels, group.everyone),
        **_effects(result, group),
    }


def _risk_data(result: Exploration) -> dict[str, Any]:
    risk = result.baseline_risk
    groups = [_group_data(result, group) for group in risk.groups]
    return {
        "p_value": risk.p_value,
        "p_prognosis": risk.p_prognosis,
        "trend": risk.trends[0],
        "groups": [each | {"n": each["arms"]} for each in groups],
    }


def _records(result: Exploration) -> Iterator[dict[str, Cell]]:
    """The markers' rows, and last those of baseline risk."""
    labels, arms, risk = result.trial.labels, _compared_arms(result), result.baseline_risk
    of_risk = dict.fromkeys(_tests(result.markers[0])) | {"name": forest.RISK, "p_value": risk.p_value}
    for tests, groups in [*((_tests(each), each.groups) for each in result.markers), (of_risk, risk.groups)]:
        for group in groups:
            effects, ratios = (dict(zip(arms, each, strict=True)) for each in (group.effects, group.ratios))
            for arm in labels.shown:
                yield tests | {
                    "group": group.label,
                    "n": group.n,
                    "arm": labels.names[arm],
                    "outcome": group.everyone[arm],
                    "effect": effects.get(arm, Estimate(0.0)),
                    "ratio": ratios.get(arm, Estimate(1.0 if result.ratio_of else math.nan)),
                    "patients": group.arm_sizes[arm],
                    "events": group.events[arm] if group.events else None,
                }
