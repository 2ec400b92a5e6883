"""The sections of the report of effect sizes. Each is built only when it is shown."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from weakref import WeakKeyDictionary

from mlhet.core.effects.calibration.measures import Calibrated, calibrate
from mlhet.core.effects.calibration.notes import on_prevalence
from mlhet.core.effects.measures.column import Measures
from mlhet.core.effects.measures.curves import ScoreCurves
from mlhet.core.effects.measures.pooling import GroupAreas
from mlhet.core.effects.measures.rates import rates_at
from mlhet.core.effects.measures.sizes import EffectSizes
from mlhet.views.effects import measures
from mlhet.views.effects.calibration.charts import decisions, overview
from mlhet.views.effects.charts import MOST_FORESTS, auc_forest, banded_roc, roc_chart, scores_chart
from mlhet.views.effects.subjects import counts_table, subjects_table
from mlhet.views.effects.wording import group_noun
from mlhet.views.report import Block, Cell, Paragraph, ReportTable, Section

_SUMMARY = (
    *("auc", "partial_auc", "partial_auc_mcclish"),
    *("sensitivity", "specificity", "balanced_accuracy", "accuracy", "ppv", "npv"),
)
_WHICH_TO_QUOTE = (
    "Quote d_ML AUC: it needs no threshold, and neither the scores' scale nor a far score moves it. "
    "d_ML1 is Cohen's d, for scores that are near normal. The two d_ML2 are for comparing with a study that "
    "gives only its accuracy."
)
_CALIBRATED: WeakKeyDictionary[ScoreCurves, Calibrated] = WeakKeyDictionary()
"""Calibration does not depend on the threshold, so it is kept while the threshold moves."""


def sections_of(result: EffectSizes) -> list[Section]:
    is_single = len(result.overall) == 1
    sections = [Section("Summary", lambda: _summary(result, 0) if is_single else _side_by_side(result))]
    if not is_single:
        sections.append(Section("Rates", lambda: _rates(result, result.overall, _heading(result))))
    sections.append(Section("Effect sizes", lambda: _effect_sizes(result)))
    sections.append(Section("Scores", lambda: _scores(result)))
    if probabilities := [row for row in result.overall if row.curves.scores.could_be_probabilities]:
        sections.append(Section("Calibration", lambda: _calibration(probabilities, result)))
    if by_name := next((within.by_name for within in result.within if within), None):
        groups = Section(f"{group_noun(by_name).capitalize()}s", lambda: _groups(result))
        sections.insert(0 if result.by_name else len(sections), groups)  # first, if they were asked for
    if is_single:
        sections.append(Section("Subjects", lambda: [subjects_table(result.overall[0], result.columns[0])]))
    return sections


def _summary(result: EffectSizes, score: int) -> Iterator[Block]:
    row = result.overall[score]
    yield counts_table(row, result.columns[score])
    yield measures.one_score(row, _SUMMARY)
    yield roc_chart([row])


def _side_by_side(result: EffectSizes) -> Iterator[Block]:
    table = measures.side_by_side(result.overall, _heading(result), ("auc", "balanced_accuracy"))
    yield replace(table, opens=lambda at, _: Section(result.overall[at].name, lambda: _summary(result, at)))
    yield roc_chart(result.overall)


def _heading(result: EffectSizes) -> str:
    return "Score" if len({row.source for row in result.overall}) == 1 else "Sample"


def _rates(result: EffectSizes, rows: Sequence[Measures], heading: str) -> Iterator[ReportTable]:
    own_thresholds = ("threshold",) if len({row.threshold for row in rows}) > 1 else ()
    for keys in (
        (*own_thresholds, "sensitivity", "specificity"),
        ("balanced_accuracy", "accuracy"),
        ("ppv", "npv"),
        ("partial_auc", "partial_auc_mcclish"),
    ):
        if getattr(rows[0], keys[0]) is not None:
            yield measures.side_by_side(rows, heading, keys)


def _effect_sizes(result: EffectSizes) -> Iterator[Block]:
    yield Paragraph(_WHICH_TO_QUOTE)
    rows = result.every_row
    if len(rows) == 1:
        yield measures.one_score(rows[0], (*measures.EFFECT_SIZES, *measures.MOMENTS))
        return
    if result.by_name:
        rows = [row if row.group else measures.renamed(row, len(result.overall) > 1) for row in rows]
    for keys in (measures.EFFECT_SIZES[:2], measures.EFFECT_SIZES[2:]):
        yield measures.side_by_side(rows, result.by_name or _heading(result), keys)


def _scores(result: EffectSizes) -> Iterator[Block]:
    rows = result.overall
    if len(rows) == 1:
        yield measures.classes_table(rows[0])
        yield from measures.other_rates(result)
        yield scores_chart(rows[0])
        return
    keys = ("n_positive", "mean_positive", "sd_positive", "n_negative", "mean_negative", "sd_negative")
    table = measures.side_by_side(rows, _heading(result), keys)
    yield replace(table, opens=lambda at, _: Section(rows[at].name, lambda: [scores_chart(rows[at])]))
    yield from measures.other_rates(result)


def _calibrated(row: Measures) -> Calibrated:
    if row.curves not in _CALIBRATED:
        _CALIBRATED[row.curves] = calibrate(row, row.curves.scores)
    return _CALIBRATED[row.curves]


def _calibration(rows: Sequence[Measures], result: EffectSizes) -> Iterator[Block]:
    calibrated = list(map(_calibrated, rows))
    yield from map(Paragraph, on_prevalence(result.settings.prevalence))
    yield from overview(calibrated, _heading(result))
    yield from decisions(calibrated, result.settings.prevalence)


def _groups(result: EffectSizes) -> Iterator[Block]:
    grouped = [(whole, within) for whole, within in zip(result.overall, result.within, strict=True) if within]
    for whole, within in grouped[:MOST_FORESTS]:
        yield auc_forest(whole, within, partial(_one_group, whole, within))
    if len(grouped) > MOST_FORESTS:
        pooled: list[list[Cell]] = [
            [each.name, each.n_groups, each.auc, each.prediction] for each in result.pooled if each
        ]
        yield ReportTable("", [_heading(result), "Groups", "Pooled", "New group"], pooled)
    if result.by_name:
        yield from _rates(result, result.results, result.by_name)


def _one_group(whole: Measures, within: GroupAreas, position: int) -> Section | None:
    name, group = list(within.areas.items())[position]
    if not group.curves.scores.has_both_classes:
        return None

    def build() -> Iterator[Block]:
        rates = rates_at(group.curves.scores, whole.threshold, whole.signed, None)
        lines: list[list[Cell]] = [
            ["AUC", group.auc],
            ["Sensitivity", rates.sensitivity],
            ["Specificity", rates.specificity],
        ]
        yield ReportTable("", ["Measure", "Value [95% CI]"], lines)
        yield banded_roc(group, whole, f"ROC in {name}")

    return Section(name, build)
