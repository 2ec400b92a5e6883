"""The report of `mlhet itr evaluate`: whether a new trial confirms a rule."""

from collections.abc import Iterator

from mlhet.core.treatment.rules.evaluation import RuleEvaluation
from mlhet.views.report import Block, Forest, Paragraph, Report, Section
from mlhet.views.text import cell_text
from mlhet.views.treatment import design
from mlhet.views.treatment.survival import survival_sections
from mlhet.views.treatment.value import (
    VALUE_GLOSSARY,
    gain_sentence,
    one_arm_sentence,
    value_data,
    value_digits,
    value_forest,
    value_records,
    value_section,
)
from mlhet.views.treatment.wording import (
    arm_words,
    by_arm_name,
    joined,
    measure,
    trial_data,
    trial_methods,
    understood,
)

_PATIENTS = "these patients"
_METHODS = (
    "A rule that had been fixed beforehand was applied without refitting. Its value is the mean score of the "
    "arms that it advised, and its gain is the difference from the arm that did best in this trial."
)


def report(result: RuleEvaluation) -> Report:
    labels, held_out, trial = result.trial.labels, result.held_out, result.trial
    varies = result.group_sizes[held_out.doubly_robust.better_arm] < trial.n
    markers = joined(result.rule.markers) or "no marker"
    return Report(
        understood=understood(trial, f"{result.rule.shape.title} on {markers}, not refitted"),
        verdict=design.with_caveats(_verdict(result), trial, held_out.doubly_robust),
        cautions=result.cautions,
        sections=[
            Section("Summary", lambda: _summary(result, varies)),
            value_section(held_out, labels, varies=varies, patients=_PATIENTS),
            *([Section("Groups", lambda: _groups(result))] if result.contrasts else []),
            *survival_sections(result.survival),
            *design.sections(trial),
        ],
        notes=result.notes,
        data={
            **value_data(held_out, labels, varies=varies),
            "confirmed": result.confirmed,
            "rule": {"kernel": result.rule.kernel, "markers": result.rule.markers},
            "shares": by_arm_name(labels, [size / trial.n for size in result.group_sizes]),
            "groups": [
                {"advised": labels.names[advised], "over": labels.names[other], "advantage": advantage}
                for advised, other, advantage in result.contrasts
            ],
            **trial_data(trial),
            **design.keys(trial, held_out.doubly_robust),
        },
        records=lambda: value_records(held_out, labels, varies=varies),
        methods=f"{trial_methods(trial)} {_METHODS}",
        glossary=VALUE_GLOSSARY | design.DESIGN_GLOSSARY,
    )


def _verdict(result: RuleEvaluation) -> str:
    labels, values = result.trial.labels, result.held_out.doubly_robust
    if result.trial.n in result.group_sizes:
        arm = arm_words(labels)[result.group_sizes.index(result.trial.n)]
        return f"The rule gives {arm} to all of these patients. {one_arm_sentence(values, labels)}"
    if result.is_own_trial:
        return (
            "These include patients that the rule was fitted on, who flatter it and confirm nothing. Its "
            f"apparent gain over giving everyone {arm_words(labels)[values.better_arm]} is "
            f"{cell_text(values.gain, value_digits(values))}."
        )
    finding = f"This trial {'confirms' if result.confirmed else 'does not confirm'} the rule."
    return f"{finding} {gain_sentence(values, labels, _PATIENTS)}"


def _summary(result: RuleEvaluation, varies: bool) -> Iterator[Block]:
    rule, labels = result.rule, result.trial.labels
    description = rule.shape.describe(result.markers, arm_words(rule.labels))
    arms, sizes = arm_words(labels), result.group_sizes
    advice = joined([f"{arms[code]} to {sizes[code]:,}" for code in labels.shown if sizes[code]], most=10)
    in_words = f"{description.text} " if description.is_complete else ""
    yield Paragraph(f"{in_words}Of these patients, the rule gives {advice}.")
    yield value_forest(result.held_out.doubly_robust, labels, varies=varies)


def _groups(result: RuleEvaluation) -> Iterator[Block]:
    labels, contrasts = result.trial.labels, result.contrasts
    arms = arm_words(labels)
    yield Forest(
        "Each arm against the others, among those who are advised it",
        f"Advantage in the {measure(labels)}",
        [(f"{arms[advised]} over {arms[other]}", advantage) for advised, other, advantage in contrasts],
        reference=0,
        details={"Advised": [result.group_sizes[each.advised] for each in contrasts]},
    )
    yield Paragraph("Where a whole interval lies above 0, that part of the advice is borne out.")
