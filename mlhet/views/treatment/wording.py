"""Phrases that the treatment reports share."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from mlhet.core.treatment.trial.patients import Labels, TrialSummary


def joined(names: Sequence[str], most: int = 8, word: str = "and") -> str:
    shown = [*names[:most], f"{len(names) - most} more"] if len(names) > most + 1 else list(names)
    return f" {word} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def arm_words(labels: Labels) -> tuple[str, ...]:
    """By code, for sentences, where a bare 1, B or yes would not read as an arm."""
    if {name.casefold() for name in labels.names} in ({"yes", "no"}, {"true", "false"}):
        return tuple(f"{labels.arm} = {name}" for name in labels.names)
    codes = all(len(name) <= 2 or not any(map(str.isalpha, name)) for name in labels.names)
    return tuple(f"arm {name}" for name in labels.names) if codes else labels.names


def digits_for(size: float) -> int:
    """The decimals that show two digits of `size`, since an outcome can be on any scale."""
    return min(max(1 - math.floor(math.log10(size)), 0), 8) if 0 < size < math.inf else 2


def measure(labels: Labels) -> str:
    """What a value is, to follow "the": "mean improvement", or "chance that response is yes"."""
    if labels.competing and labels.scale == "survival":
        words = f"chance of {labels.event} up to {labels.outcome} = {labels.horizon:g}"
    elif labels.competing:
        words = f"mean time spent after {labels.event}, up to {labels.outcome} = {labels.horizon:g}"
    elif labels.scale == "survival":
        words = f"chance of no event by {labels.outcome} = {labels.horizon:g}"
    elif labels.scale == "mean":
        words = f"mean event-free {labels.outcome} up to {labels.horizon:g}"
    elif labels.good is not None:
        words = f"chance that {labels.outcome} is {labels.good}"
    else:
        words = f"mean {labels.outcome}"
    return f"{words}, net of costs" if labels.costs else words


def event_name(labels: Labels) -> str:
    column, _, value = (labels.event or "").partition("=")
    return _value_in_words(column, value)


def competing_name(labels: Labels) -> str:
    return _value_in_words((labels.event or "").partition("=")[0], labels.competing or "")


def _value_in_words(column: str, value: str) -> str:
    """A value such as relapse stands alone. One such as 1 or yes says nothing without its column."""
    is_word = any(map(str.isalpha, value)) and len(value) > 3 and value.casefold() not in ("true", "false")
    return value if is_word else f"{column}={value}"


def measure_title(labels: Labels) -> str:
    """For a heading or an axis. The user's own names keep their case."""
    words = measure(labels)
    return words[0].upper() + words[1:]


def outcome_change(labels: Labels) -> str:
    """What a gain does, to come before "by 2.1": "lowers the mean pain"."""
    return (
        f"{'lowers' if labels.lower_is_better else 'raises'} the {measure(labels)}{',' * bool(labels.costs)}"
    )


def understood(trial: TrialSummary, *more: str) -> str:
    labels = trial.labels
    arms = joined([f"{labels.names[a]} ({trial.arm_sizes[a]:,})" for a in labels.shown], most=10)
    parts = [f"{labels.arm}: {arms}", f"{labels.outcome}: {_outcome_reading(trial)}"]
    if labels.costs:
        parts.append(f"costs: {_costs(labels)}")
    if labels.propensity:
        parts.append(f"propensity from {labels.propensity}")
    conduct = trial.conduct
    parts += [f"{conduct.sites.number:,} sites in {conduct.sites.column}"] if conduct.sites else []
    parts += (
        [f"{conduct.clusters.number:,} clusters in {conduct.clusters.column}"] if conduct.clusters else []
    )
    parts += ["not randomised"] if conduct.observational else []
    return "; ".join([*parts, *more])


def _outcome_reading(trial: TrialSummary) -> str:
    labels = trial.labels
    if labels.event:
        direction = "sooner is better" if labels.sooner_is_better else "later is better"
        direction += f", {competing_name(labels)} competes" if labels.competing else ""
        return f"time to {labels.event} ({sum(trial.events):,} events by {labels.horizon:g}), {direction}"
    if labels.good is not None:
        return f"{labels.good} is good"
    return "lower is better" if labels.lower_is_better else "higher is better"


def _costs(labels: Labels) -> str:
    return joined([f"{labels.costs[a]:g} for {labels.names[a]}" for a in labels.shown if labels.costs[a]])


def trial_data(trial: TrialSummary) -> dict[str, Any]:
    labels = trial.labels
    return {
        "n": trial.n,
        "arms": by_arm_name(labels, trial.arm_sizes),
        "outcome": {"name": labels.outcome, "lower_is_better": labels.lower_is_better, "good": labels.good},
        "event": labels.event,
        "horizon": labels.horizon,
        "scale": labels.scale,
        "events": by_arm_name(labels, trial.events) or None,
        "costs": by_arm_name(labels, labels.costs) or None,
    }


def by_arm_name(labels: Labels, by_code: Sequence[Any]) -> dict[str, Any]:
    return {labels.names[code]: by_code[code] for code in labels.shown} if len(by_code) else {}


def trial_methods(trial: TrialSummary) -> str:
    """The sentences with which a methods paragraph begins."""
    labels = trial.labels
    sentences = [
        f"We analysed {trial.n:,} patients in {len(labels.arms)} arms by the {measure(labels)}.",
        "Each patient was given a doubly robust score for each arm (Robins et al. 1994), from leave-one-out "
        "ridge regressions on the ranks of the markers.",
        *_design_methods(trial),
    ]
    if labels.event:
        sentences.append(
            "Censored times were completed by a doubly robust transformation (Rubin and van der Laan 2007), "
            "with penalised Cox models of the event and of censoring. It assumes that censoring "
            "is independent of the event given the arm and the markers."
        )
    if labels.competing:
        sentences.append(
            f"Patients with the competing event ({competing_name(labels)}) counted as never having the "
            "event, and cumulative incidences were estimated in each arm (Aalen and Johansen 1978)."
        )
    if labels.costs:
        sentences.append(f"Costs in the outcome's units ({_costs(labels)}) were set against it.")
    return " ".join(sentences)


def _design_methods(trial: TrialSummary) -> Iterator[str]:
    conduct, estimated = trial.conduct, trial.conduct.estimated
    if trial.labels.propensity:
        yield f"The probability of an arm was taken from {trial.labels.propensity}."
    elif estimated:
        yield (
            "The probability of an arm was estimated by leave-one-out penalised logistic regression on lines "
            "and curves in the markers, which assumes no unmeasured confounding. Patients whose probability "
            f"of some arm was under a tenth of that arm's share were left out ({estimated.left_out:,})."
        )
    else:
        yield (
            "The probability of an arm was taken as its share of the "
            f"{'site' if conduct.sites else 'trial'}, after a check that the markers did not predict the arm."
        )
    if conduct.sites:
        yield f"Each of the {conduct.sites.number:,} sites ({conduct.sites.column}) had a random intercept."
    if conduct.clusters:
        yield (
            f"The {conduct.clusters.number:,} clusters ({conduct.clusters.column}) were left out whole in "
            "every model and fold. Standard errors were cluster-robust, with Student's t on the clusters "
            "less the arms."
        )
    if lost := sum(conduct.lost.values()):
        yield (
            f"Outcomes were missing for {lost:,} further patients. The rest were weighted by their inverse "
            "probability of having one, given the arm and the markers, which assumes them missing at random."
        )
