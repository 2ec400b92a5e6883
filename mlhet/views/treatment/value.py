"""What a rule is worth, in words, a table and JSON: shared by `itr fit`, `select` and `evaluate`."""

import math
from collections.abc import Iterator
from typing import Any

from mlhet.core.treatment.rules.confirmation import POWER
from mlhet.core.treatment.rules.value import HeldOut, Values
from mlhet.core.treatment.trial.patients import Labels
from mlhet.views.report import Block, Cell, Forest, Paragraph, ReportTable, Section
from mlhet.views.text import cell_text, p_text
from mlhet.views.treatment.wording import (
    arm_words,
    by_arm_name,
    digits_for,
    joined,
    measure_title,
    outcome_change,
)

HELD_OUT = "held-out patients"

VALUE_GLOSSARY = {
    "The rule": "The mean outcome to expect if everyone were treated as the rule says.",
    "Everyone": "The mean outcome to expect if everyone had this arm.",
    "Gain": "How much better the rule does than the best single arm. Above 0 is better, for any outcome.",
    "Doubly robust": (
        "Each patient's predicted outcome under the arm advised, corrected by the errors of those who had "
        "that arm. It stays right if the predictions are poor."
    ),
    "IPW": (
        "Inverse probability weighting: the mean outcome of those who happened to get the arm advised. "
        "It is noisier, and serves as a check."
    ),
}

HELD_OUT_METHODS = (
    "The rule's value was estimated by five-fold cross-validation of the whole procedure, and its intervals "
    "include the variance between the folds' rules."
)


def value_digits(values: Values) -> int:
    return digits_for(values.everyone[values.better_arm].se or 0)


def gain_sentence(values: Values, labels: Labels, patients: str = HELD_OUT) -> str:
    """Of a rule that gives different arms to different patients."""
    gain, rival = values.gain, f"giving everyone {arm_words(labels)[values.better_arm]}"
    size = cell_text(gain, value_digits(values))
    if gain.low > 0:
        return f"On {patients} it {outcome_change(labels)} by {size}, compared with {rival}."
    how = "worse" if gain.high < 0 else "not clearly better"
    return f"On {patients} it is {how} than {rival}: the gain is {size}."


def one_arm_sentence(values: Values, labels: Labels) -> str:
    """Which arm to give if all get the same, or that the trial cannot say."""
    arms, net = arm_words(labels), ", net of costs" if labels.costs else ""
    best, close = arms[values.better_arm], [arms[code] for code in labels.shown if code in values.close_arms]
    if not close:
        p = p_text(values.arms_differ_p)
        if len(arms) == 2:
            return f"On average {best} is better{net} ({p})."
        return f"On average the arms differ{net} ({p}), and {best} beats each of the others."
    if len(close) == len(arms) - 1 and values.arms_differ_p >= 0.05:
        return f"On average the arms cannot be told apart{net} ({p_text(values.arms_differ_p)})."
    pairs = len(arms) * (len(arms) - 1) // 2
    beaten = [arms[code] for code in labels.shown if code not in (values.better_arm, *values.close_arms)]
    lead = f"beats {joined(beaten)}" if beaten else "does best"
    return (
        f"On average {best} {lead}{net}, but it cannot be told apart from {joined(close, word='or')} "
        f"(allowing for the {pairs} comparisons of arms)."
    )


def confirmation_sentence(values: Values) -> str:
    needed = values.to_confirm
    if math.isinf(needed.value):
        return "No gain was seen, so there is none for a new trial to confirm."
    if math.isinf(needed.high):
        ends = f"{needed.low:,.0f} at the top of the gain's interval, but the gain may also be nothing"
    else:
        ends = f"from {needed.low:,.0f} to {needed.high:,.0f} across the gain's interval"
    return (
        f"To confirm this gain with {POWER:.0%} power, a new trial randomised and analysed like this one "
        f"needs about {needed.value:,.0f} patients ({ends})."
    )


def value_section(
    held_out: HeldOut, labels: Labels, *, varies: bool = True, patients: str = HELD_OUT
) -> Section:
    """A rule that is the same for everyone has no gain to show: give `varies=False`."""

    def blocks() -> Iterator[Block]:
        values = held_out.doubly_robust
        rows = _rows(held_out, labels, varies)
        whose = f", on {patients}" if varies else ""  # no patient is held out of an arm's own value
        title = f"{measure_title(labels)}{whose}, with 95% intervals"
        yield ReportTable(title, ("Policy", "Doubly robust", "IPW"), rows, value_digits(values))
        if varies:
            yield Paragraph(confirmation_sentence(values))

    return Section("Value", blocks)


def value_forest(values: Values, labels: Labels, *, varies: bool = True) -> Forest:
    """The picture for a report that has no other."""
    arms = [(f"Everyone {arm_words(labels)[code]}", values.everyone[code]) for code in labels.shown]
    better = f"{'lower' if labels.lower_is_better else 'higher'} is better"
    rule = [("The rule", values.rule)] if varies else []
    return Forest(f"What each policy is worth; {better}", measure_title(labels), arms, rule)


def value_data(held_out: HeldOut, labels: Labels, *, varies: bool = True) -> dict[str, Any]:
    values = held_out.doubly_robust
    needed = values.to_confirm
    size, fewest, most = (
        int(each) if varies and math.isfinite(each) else None
        for each in (needed.value, needed.low, needed.high)
    )
    return {
        **_by_one_estimator(values, labels),
        "arms_differ_p": values.arms_differ_p,
        "close_arms": [labels.names[code] for code in labels.shown if code in values.close_arms],
        "patients_to_confirm": size,
        "patients_to_confirm_range": {"low": fewest, "high": most},
        "ipw": _by_one_estimator(held_out.weighted, labels),
    }


def value_records(held_out: HeldOut, labels: Labels, *, varies: bool = True) -> Iterator[dict[str, Cell]]:
    for policy, robust, weighted in _rows(held_out, labels, varies):
        yield {"policy": policy, "value": robust, "ipw": weighted}


def _rows(held_out: HeldOut, labels: Labels, varies: bool) -> list[tuple[Cell, Cell, Cell]]:
    arms, robust, weighted = arm_words(labels), held_out.doubly_robust, held_out.weighted
    everyone = [(f"Everyone {arms[a]}", robust.everyone[a], weighted.everyone[a]) for a in labels.shown]
    if not varies:
        return [*everyone]
    gain = (f"Gain over {arms[robust.better_arm]}", robust.gain, weighted.gain)
    return [("The rule", robust.rule, weighted.rule), *everyone, gain]


def _by_one_estimator(values: Values, labels: Labels) -> dict[str, Any]:
    return {
        "value": values.rule,
        "everyone": by_arm_name(labels, values.everyone),
        "better_arm": labels.names[values.better_arm],
        "gain": values.gain,
    }
