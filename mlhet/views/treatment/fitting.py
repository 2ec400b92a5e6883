"""The report of `mlhet itr fit`: the rule, its value and its picture. `itr select` shows the same parts."""

from collections.abc import Iterator
from typing import Any

from mlhet.core.treatment.rules.fitting import RuleFit
from mlhet.core.treatment.rules.learning import METHODS
from mlhet.core.treatment.rules.shapes.shape import Description
from mlhet.views.report import Block, Cell, Paragraph, Report, ReportTable, Section
from mlhet.views.treatment import design
from mlhet.views.treatment.new_site import SITE_METHODS, site_data, site_sections, site_sentence
from mlhet.views.treatment.picture import benefit_blocks, lookup, picture
from mlhet.views.treatment.survival import survival_sections
from mlhet.views.treatment.value import (
    HELD_OUT_METHODS,
    VALUE_GLOSSARY,
    gain_sentence,
    one_arm_sentence,
    value_data,
    value_forest,
    value_records,
    value_section,
)
from mlhet.views.treatment.wording import (
    arm_words,
    by_arm_name,
    joined,
    trial_data,
    trial_methods,
    understood,
)

GLOSSARY = {
    **VALUE_GLOSSARY,
    **design.DESIGN_GLOSSARY,
    "Term": "A part of the rule, in the markers' own units.",
    "Favours": "The arm that does better where the term holds, compared with where it does not.",
    "Chance": (
        "The model's probability that these markers change the effect, in this form or another. It is no "
        "p-value: `itr explore` gives those."
    ),
    "Influence": "How far a term typically moves the score.",
    "Patients": "The share of the trial's patients who come this far in the tree.",
}

_MOST_TERMS = 30
_UNTESTED = (
    "The fitted rule does give patients different arms, but it hardly recurred when patients were held out."
)


def report(result: RuleFit) -> Report:
    values = result.held_out.doubly_robust if result.held_out else None
    return Report(
        understood=understood(result.trial, f"{result.rule.shape.title} on {joined(result.candidates)}"),
        verdict=design.with_caveats(verdict(result), result.trial, values),
        cautions=result.cautions,
        sections=[*sections(result), *design.sections(result.trial)],
        notes=result.notes,
        data={**rule_data(result), **trial_data(result.trial), **design.keys(result.trial, values)},
        records=lambda: records(result),
        methods=f"{trial_methods(result.trial)} {methods(result)}",
        glossary=GLOSSARY,
    )


def verdict(fit: RuleFit) -> str:
    """Who gets what, and whether that is worth anything."""
    labels = fit.trial.labels
    if not fit.held_out:
        return _split(fit)
    values = fit.held_out.doubly_robust
    if not fit.has_gain:
        none = (
            f"No rule was found that beats giving everyone the same arm. {one_arm_sentence(values, labels)}"
        )
        if fit.varies:
            return f"{none} {_UNTESTED}"
        # A learner caps extreme outcomes and a mean does not, so they can favour different arms.
        agrees = fit.advised[0] in (values.better_arm, *values.close_arms)
        return none if agrees else f"{none} {_split(fit)}"
    sentences = [_split(fit), gain_sentence(values, labels), site_sentence(fit)]
    if values.gain.low <= 0 and values.close_arms:
        sentences.append(one_arm_sentence(values, labels))
    return " ".join(filter(None, sentences))


def sections(fit: RuleFit) -> list[Section]:
    found, tree = [Section("Rule", lambda: _rule_blocks(fit))], fit.tree
    if fit.held_out:
        found.append(value_section(fit.held_out, fit.trial.labels, varies=fit.has_gain))
    found += site_sections(fit)
    if tree:
        found.append(Section("Tree", lambda: _tree_blocks(tree)))
    if fit.varies and fit.rule.shape.predicts_benefit:
        found.append(Section("Benefit", lambda: benefit_blocks(fit, _description(fit))))
    return [*found, *survival_sections(fit.survival)]


def rule_data(fit: RuleFit) -> dict[str, Any]:
    return _rule_and_value(fit) | site_data(fit)


def _rule_and_value(fit: RuleFit) -> dict[str, Any]:
    rule, labels = fit.rule, fit.trial.labels
    positive, negative = labels.names if len(labels.names) == 2 else (None, None)
    described = {"kernel": rule.kernel, "markers": rule.markers, "same_for_everyone": not fit.varies}
    described |= {"positive_arm": positive, "negative_arm": negative, **rule.shape.reported(rule.layout)}
    data = {"value": fit.value, "rule": described, "shares": by_arm_name(labels, fit.shares)}
    if fit.held_out:
        data |= value_data(fit.held_out, labels, varies=fit.has_gain)
    if fit.tree:
        data["tree"] = _rule_and_value(fit.tree)
    return data


def records(fit: RuleFit) -> Iterator[dict[str, Cell]]:
    if fit.held_out:
        yield from value_records(fit.held_out, fit.trial.labels, varies=fit.has_gain)


def methods(fit: RuleFit) -> str:
    """To follow `trial_methods`."""
    learners = [METHODS[each.rule.shape.learner] for each in (fit, fit.tree) if each]
    return " ".join(
        [*learners, *[HELD_OUT_METHODS] * bool(fit.held_out), *[SITE_METHODS] * bool(fit.at_sites)]
    )


def _split(fit: RuleFit) -> str:
    labels, shares = fit.trial.labels, fit.shares
    arms, given = arm_words(labels), [code for code in labels.shown if shares[code]]
    if not fit.varies:
        return f"The rule is the same for everyone: it gives {arms[given[0]]}."
    digits = 0 if min(shares[code] for code in given) >= 0.01 else 2
    first, *others = (f"{arms[code]} to {shares[code]:.{digits}%}" for code in given)
    return f"The rule gives {joined([f'{first} of patients', *others], most=10)}."


def _rule_blocks(fit: RuleFit) -> Iterator[Block]:
    if not fit.varies:
        yield Paragraph(
            f"{_split(fit)} That does not prove that the markers are of no use: "
            "a larger trial may find a rule."
        )
        if fit.held_out:
            yield value_forest(fit.held_out.doubly_robust, fit.trial.labels, varies=False)
        if fit.rule.shape.predicts_benefit and (description := _description(fit)).rows:
            yield Paragraph("These terms may change the size of the benefit, though not the rule's advice:")
            yield ReportTable("", description.columns, description.rows)
        return
    if fit.held_out and not fit.has_gain:
        yield Paragraph(_split(fit))
    yield from _spelled_out(fit, "The recommended arm")


def _tree_blocks(tree: RuleFit) -> Iterator[Block]:
    if not (tree.varies and tree.held_out):
        yield Paragraph("No tree of depth 2 was found that beats giving everyone the same arm.")
        return
    gain = gain_sentence(tree.held_out.doubly_robust, tree.trial.labels) if tree.has_gain else _UNTESTED
    yield Paragraph(f"This is the best tree of depth 2, and --learner=tree makes it the rule. {gain}")
    yield from _spelled_out(tree, "The tree's arm")


def _description(fit: RuleFit) -> Description:
    return fit.rule.shape.describe(fit.markers, arm_words(fit.trial.labels))


def _spelled_out(fit: RuleFit, title: str) -> Iterator[Block]:
    description = _description(fit)
    yield Paragraph(description.text)
    if description.rows:
        yield ReportTable("", description.columns, description.rows, 2, most_printed=_MOST_TERMS)
    if not description.is_complete:
        yield from lookup(fit)
    yield from picture(fit, title, description.leading)
