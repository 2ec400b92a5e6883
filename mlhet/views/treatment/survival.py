"""Kaplan-Meier curves with numbers at risk, for any report of a trial whose outcome is censored."""

from collections.abc import Iterator, Sequence

from mlhet.core.treatment.trial.kaplan_meier import SurvivalCurve, SurvivalCurves
from mlhet.core.treatment.trial.patients import Labels
from mlhet.views.report import Block, Curves, Paragraph, Section, Series
from mlhet.views.treatment.wording import arm_words


def survival_sections(curves: SurvivalCurves | None) -> list[Section]:
    """Nothing if the outcome is not censored."""
    if curves is None:
        return []
    overall = Section("Survival", lambda: [_chart("All patients", curves.overall, curves.labels)])
    return [overall, Section("By advice", lambda: _by_advice(curves))] if curves.by_advice else [overall]


def _by_advice(curves: SurvivalCurves) -> Iterator[Block]:
    for code, arms in curves.by_advice.items():
        title = f"Advised {arm_words(curves.labels)[code]} ({sum(arm.patients for arm in arms):,} held out)"
        yield _chart(title, arms, curves.labels)
    yield Paragraph("Each curve is an arm given. A patient's advice comes from a rule made without them.")


def _chart(who: str, arms: Sequence[SurvivalCurve], labels: Labels) -> Curves:
    return Curves(
        f"{who}: Kaplan-Meier curves",
        f"{labels.outcome}, with the numbers at risk",
        "Share event-free",
        [Series(labels.names[arm.arm], arm.times, arm.event_free, "steps") for arm in arms],
        x_range=(0, labels.horizon or 0),
        y_range=(0, 1),
        under_axis=[(labels.names[arm.arm], arm.at_risk) for arm in arms],
    )
