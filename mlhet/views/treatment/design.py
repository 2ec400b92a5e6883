"""How a trial was run, in any report of it: what the verdict rests on, the sections, and the JSON keys."""

from collections.abc import Iterator
from typing import Any

from mlhet.core.treatment.rules.value import Values
from mlhet.core.treatment.trial.conduct import EstimatedChances
from mlhet.core.treatment.trial.lost import Tipping
from mlhet.core.treatment.trial.patients import Labels, TrialSummary
from mlhet.views.report import Block, Histogram, Paragraph, ReportTable, Section
from mlhet.views.treatment.wording import arm_words, competing_name, digits_for, event_name, joined

DESIGN_GLOSSARY = {
    "Before": "How far apart the arms' means of the marker are, in SDs.",
    "After": "The same once the patients are weighted by their chances. Under 0.1 is well balanced.",
    "Incidence": "The share who have the event by the horizon, allowing for censoring (Aalen-Johansen).",
}
_MOST_BALANCED = 10
_UNBALANCED = 0.25


def caveats(trial: TrialSummary, values: Values | None = None) -> str:
    """The sentences that end a verdict, or nothing. With `values`, they weigh the lost outcomes."""
    conduct, sentences = trial.conduct, []
    if conduct.estimated:
        sentences.append(_unlike_arms(trial, conduct.estimated))
    if conduct.loss_differs:
        sentences.append(_lost_outcomes(trial, values))
    if conduct.competing_differs:
        shares = _by_arm(trial, {arm: each.competing.value for arm, each in conduct.incidences.items()})
        sentences.append(
            f"The arms differ in the competing event, {competing_name(trial.labels)} ({shares}), so judge "
            "them by both events."
        )
    return " ".join(sentences)


def with_caveats(verdict: str, trial: TrialSummary, values: Values | None = None) -> str:
    return f"{verdict} {caveats(trial, values)}".rstrip()


def _unlike_arms(trial: TrialSummary, estimated: EstimatedChances) -> str:
    decided = "the markers include all that decided the treatment"
    if not trial.conduct.observational:
        return (
            f"The arms differ in {joined(estimated.least_balanced)} beyond chance, so this holds only if "
            f"that was so before treatment began, and {decided}."
        )
    condition = f"The arms were not randomised, so this holds only if {decided}"
    if not estimated.left_out:
        return f"{condition}."
    kept = trial.n + sum(trial.conduct.lost.values())
    share, which = kept / (kept + estimated.left_out), "either" if len(trial.arm_sizes) == 2 else "any"
    return f"{condition}, and only for the {min(share, 0.99):.0%} of patients who could have had {which} arm."


def _by_arm(trial: TrialSummary, shares: dict[str, float]) -> str:
    labels = trial.labels
    return joined([f"{shares[labels.names[a]]:.0%} on {arm_words(labels)[a]}" for a in labels.shown], most=10)


def _lost_outcomes(trial: TrialSummary, values: Values | None) -> str:
    labels, lost = trial.labels, trial.conduct.lost
    shares = {
        arm: lost[arm] / (lost[arm] + size) for arm, size in zip(labels.names, trial.arm_sizes, strict=True)
    }
    missing, tipping = f"Outcomes are missing for {_by_arm(trial, shares)}", values and values.tipping
    if not (values and tipping):
        return f"{missing}, which could make or hide a difference."
    finding = "gain" if values.gain.low > 0 else "difference between the arms"
    arm, worse = arm_words(labels)[tipping.arm], tipping.shift < 0
    if not tipping.is_possible:
        extreme = "worst" if worse else "best"
        return f"{missing}, but the {finding} stays clear even if those on {arm} were the {extreme} possible."
    return (
        f"{missing}, and the lost outcomes could explain the {finding}: it is no longer clear if those on "
        f"{arm} were {_size(tipping, labels)} {'worse' if worse else 'better'} than in similar patients."
    )


def _size(tipping: Tipping, labels: Labels) -> str:
    size = abs(tipping.shift) * (100 if labels.is_chance else 1)
    return f"{size:.{digits_for(size)}f}{' percentage points' * labels.is_chance}"


def sections(trial: TrialSummary) -> list[Section]:
    found, estimated = [], trial.conduct.estimated
    if trial.conduct.incidences:
        found.append(Section("Incidence", lambda: _incidences(trial)))
    if estimated:
        found.append(Section("Overlap", lambda: _overlap(estimated, trial.labels)))
        found.append(Section("Balance", lambda: _balance(estimated)))
    return found


def _incidences(trial: TrialSummary) -> Iterator[Block]:
    labels, rows = trial.labels, []
    for event, is_outcome in ((event_name(labels), True), (competing_name(labels), False)):
        for code in labels.shown:
            arm = trial.conduct.incidences[labels.names[code]]
            count, share = (trial.events[code], arm.event) if is_outcome else (arm.n_competing, arm.competing)
            rows.append((event, labels.names[code], count, trial.arm_sizes[code], share))
    yield ReportTable(
        f"Each event by {labels.outcome} = {labels.horizon:g}, with 95% intervals",
        ("Event", "Arm", "Events", "Patients", "Incidence"),
        rows,
        caption="Cumulative incidences by Aalen and Johansen's method.",
    )
    yield Paragraph("An arm can have less of one event only because it has more of the other. Read both.")


def _overlap(estimated: EstimatedChances, labels: Labels) -> Iterator[Block]:
    for code in labels.shown[:1] if len(labels.arms) == 2 else labels.shown:
        counts, arm = estimated.counts[labels.names[code]], arm_words(labels)[code]
        yield Histogram(
            f"The estimated chance of {arm}, by the arm given",
            f"Chance of {arm}",
            estimated.edges,
            [(labels.names[given], counts[labels.names[given]]) for given in labels.shown],
            caption="All patients, with any who were then left out for lack of overlap.",
        )
    yield Paragraph(
        f"The chances depend on {joined(estimated.markers) or 'no marker'}. The arms can be compared only "
        "where their bars overlap."
    )


def _balance(estimated: EstimatedChances) -> Iterator[Block]:
    title = "Differences between the arms in SDs, before and after weighting"
    yield ReportTable(title, ("Marker", "Before", "After"), estimated.balance, 2, most_printed=_MOST_BALANCED)
    if uneven := [each.marker for each in estimated.balance if each.after > _UNBALANCED]:
        yield Paragraph(
            f"Even after weighting, the arms differ in {joined(uneven)}. For these, the result relies "
            "on the outcome's model."
        )


def keys(trial: TrialSummary, values: Values | None = None) -> dict[str, Any]:
    conduct, labels, estimated = trial.conduct, trial.labels, trial.conduct.estimated
    names, tipping = [labels.names[code] for code in labels.shown], values and values.tipping
    return {
        "site": conduct.sites and {"column": conduct.sites.column, "count": conduct.sites.number},
        "cluster": conduct.clusters and {"column": conduct.clusters.column, "count": conduct.clusters.number},
        "observational": conduct.observational,
        "overlap": estimated
        and {
            "markers": estimated.markers,
            "left_out": estimated.left_out,
            "edges": estimated.edges,
            "counts": {arm: {given: estimated.counts[arm][given] for given in names} for arm in names},
        },
        "balance": estimated and [each._asdict() for each in estimated.balance],
        "missing_outcomes": {arm: conduct.lost[arm] for arm in names} if conduct.lost else None,
        "tipping_point": tipping and {**tipping._asdict(), "arm": labels.names[tipping.arm]},
        "competing": labels.competing,
        "incidence": {arm: conduct.incidences[arm]._asdict() for arm in names}
        if conduct.incidences
        else None,
    }
