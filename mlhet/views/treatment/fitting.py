"""The report of `mlhet itr fit`: the rule, its value and its picture."""

from collections.abc import Iterator
from typing import Any

from mlhet.core.treatment.rules.boundary import Linear
from mlhet.core.treatment.rules.fitting import RuleFit
from mlhet.core.treatment.rules.value import HeldOut, Values
from mlhet.views.report import Block, Cell, Paragraph, Report, Table, unsorted_report
from mlhet.views.text import cell_text, interval_text, number
from mlhet.views.treatment.picture import lookup, picture
from mlhet.views.treatment.wording import arm_words, digits_for, joined, trial_data, understood

_INFLUENCE = "Influence is how far a term typically moves the score."


def report(result: RuleFit) -> Report:
    return unsorted_report(
        understood(result.trial, f"{result.rule.kernel} rule on {joined(result.rule.markers)}"),
        {**rule_data(result), **trial_data(result.trial)},
        lambda: [Paragraph(verdict(result), lead=True), *rule_blocks(result)],
        lambda: records(result),
        result.notes,
    )


def verdict(fit: RuleFit) -> str:
    """Who gets what, and whether that is worth anything."""
    arms = arm_words(fit.trial.labels)
    if max(fit.shares) == 1:
        return f"The rule is the same for everyone: give {arms[fit.shares.index(1)]}."
    first, second = (f"{share:.0%}" if 0.01 <= share <= 0.99 else f"{share:.2%}" for share in fit.shares)
    split = f"The rule gives {arms[0]} to {first} of patients and {arms[1]} to {second}."
    if not fit.held_out:
        return split
    values, labels = fit.held_out.doubly_robust, fit.trial.labels
    gain, digits = values.gain, _digits(values)
    rival = f"giving everyone {arms[values.better_arm]}"
    if gain.low <= 0:
        how = "worse" if gain.high < 0 else "not clearly better"
        return (
            f"{split} On held-out patients it is {how} than {rival}: the gain is {cell_text(gain, digits)}."
        )
    if labels.good is not None:
        effect = f"raises the chance that {labels.outcome} is {labels.good}"
    else:
        effect = f"{'lowers' if labels.lower_is_better else 'raises'} the mean {labels.outcome}"
    size = f"{number(gain.value, digits)} {interval_text(gain, digits)}"
    return f"{split} On held-out patients it {effect} by {size}, compared with {rival}."


def rule_blocks(fit: RuleFit) -> Iterator[Block]:
    varies = max(fit.shares) < 1
    if varies:
        yield from _formula(fit)
    if fit.held_out:
        yield _value_table(fit, fit.held_out)
    if varies:
        yield from lookup(fit)
        yield picture(fit)


def rule_data(fit: RuleFit) -> dict[str, Any]:
    rule, arms = fit.rule, _arms(fit)
    described: dict[str, Any] = {"kernel": rule.kernel, "markers": rule.markers}
    described |= {"positive_arm": arms[0], "negative_arm": arms[1], "same_for_everyone": max(fit.shares) == 1}
    if isinstance(rule.boundary, Linear):
        described["intercept"] = rule.boundary.intercept
        described["weights"] = dict(zip(rule.column_names, rule.boundary.weights, strict=True))
    data = {"value": fit.value, "rule": described, "shares": dict(zip(arms, fit.shares, strict=True))}
    if fit.held_out:
        data |= _value_data(fit.held_out.doubly_robust, arms)
        data["ipw"] = _value_data(fit.held_out.weighted, arms)
    return data


def records(fit: RuleFit) -> Iterator[dict[str, Cell]]:
    if fit.held_out:
        for policy, robust, weighted in _value_rows(fit, fit.held_out):
            yield {"policy": policy, "value": robust, "ipw": weighted}


def _arms(fit: RuleFit) -> tuple[str, str]:
    return fit.trial.labels.arm_name(1), fit.trial.labels.arm_name(-1)


def _digits(values: Values) -> int:
    return digits_for(values.rule.se or 0)


def _formula(fit: RuleFit) -> Iterator[Block]:
    rule, (first, second) = fit.rule, arm_words(fit.trial.labels)
    columns, boundary = rule.column_names, rule.boundary
    if not isinstance(boundary, Linear):
        yield Paragraph(f"The rule is curved and has no short formula: save it to apply it. {_INFLUENCE}")
        rows: list[list[Cell]] = [[name, size] for name, size in zip(columns, fit.influence, strict=True)]
        yield Table("", ("Term", "Influence"), rows, 2)
    elif len(columns) == 1 and rule.variables[0].levels is None:
        side, cut = "above" if boundary.weights[0] > 0 else "below", -boundary.intercept / boundary.weights[0]
        cut_text = number(cut, digits_for((rule.highest[0] - rule.lowest[0]) / 100))
        yield Paragraph(f"Give {first} when {columns[0]} is {side} {cut_text}, and {second} otherwise.")
    else:
        terms = zip(columns, boundary.weights, fit.influence, strict=True)
        rows = [[name, f"{weight:z.6g}", size] for name, weight, size in terms]
        yield Paragraph(f"Give {first} when this score is above 0, and {second} otherwise. {_INFLUENCE}")
        header = ("Term", "Weight per unit", "Influence")
        yield Table("", header, [["(constant)", f"{boundary.intercept:.6g}", None], *rows], 2)


def _value_rows(fit: RuleFit, held_out: HeldOut) -> list[tuple[Cell, Cell, Cell]]:
    arms, robust, weighted = arm_words(fit.trial.labels), held_out.doubly_robust, held_out.weighted
    return [
        ("The rule", robust.rule, weighted.rule),
        *((f"Everyone {arms[a]}", robust.everyone[a], weighted.everyone[a]) for a in (0, 1)),
        (f"Gain over {arms[robust.better_arm]}", robust.gain, weighted.gain),
    ]


def _value_table(fit: RuleFit, held_out: HeldOut) -> Table:
    labels = fit.trial.labels
    measure = (
        f"Mean {labels.outcome}" if labels.good is None else f"Chance that {labels.outcome} is {labels.good}"
    )
    title = f"{measure} on held-out patients, with 95% intervals"
    header = ("Policy", "Doubly robust", "IPW")
    return Table(title, header, _value_rows(fit, held_out), _digits(held_out.doubly_robust))


def _value_data(values: Values, arms: tuple[str, str]) -> dict[str, Any]:
    everyone = dict(zip(arms, values.everyone, strict=True))
    return {
        "value": values.rule,
        "everyone": everyone,
        "better_arm": arms[values.better_arm],
        "gain": values.gain,
    }
