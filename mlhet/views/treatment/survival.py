"""Kaplan-Meier curves or cumulative incidences, with numbers at risk, for any report of a censored trial."""

from collections.abc import Iterator, Sequence

from mlhet.core.treatment.trial.kaplan_meier import SurvivalCurve, SurvivalCurves
from mlhet.core.treatment.trial.patients import Labels
from mlhet.views.report import Block, Curves, Paragraph, Section, Series
from mlhet.views.treatment.wording import arm_words, competing_name, event_name


def survival_sections(curves: SurvivalCurves | None) -> list[Section]:
    """Nothing if the outcome is not censored."""
    if curves is None:
        return []
    overall = Section("Survival", lambda: _overall(curves))
    return [overall, Section("By advice", lambda: _by_advice(curves))] if curves.by_advice else [overall]


def _overall(curves: SurvivalCurves) -> Iterator[Block]:
    yield _chart("All patients", curves.overall, curves.labels)
    if curves.labels.competing:
        yield _chart("All patients", curves.overall, curves.labels, of_competing=True)


def _by_advice(curves: SurvivalCurves) -> Iterator[Block]:
    for code, arms in curves.by_advice.items():
        title = f"Advised {arm_words(curves.labels)[code]} ({sum(arm.patients for arm in arms):,} held out)"
        yield _chart(title, arms, curves.labels)
    yield Paragraph("Each curve is an arm given. A patient's advice comes from a rule made without them.")


def _chart(who: str, arms: Sequence[SurvivalCurve], labels: Labels, of_competing: bool = False) -> Curves:
    def series(arm: SurvivalCurve) -> Series:
        of_event = 1 - arm.event_free if labels.competing else arm.event_free
        heights = arm.competing if of_competing else of_event
        return Series(labels.names[arm.arm], arm.times, heights, "steps", subjects=arm.n_events[of_competing])

    event = competing_name(labels) if of_competing else event_name(labels)
    return Curves(
        f"{who}: cumulative incidence of {event}" if labels.competing else f"{who}: Kaplan-Meier curves",
        f"{labels.outcome}, with the numbers at risk",
        "Share who have had it" if labels.competing else "Share event-free",
        [series(arm) for arm in arms],
        caption=f"{'Aalen-Johansen' if labels.competing else 'Kaplan-Meier'} estimates, by the arm given.",
        x_range=(0, labels.horizon or 0),
        y_range=(0, 1),
        under_axis=[(labels.names[arm.arm], arm.at_risk) for arm in arms],
    )
