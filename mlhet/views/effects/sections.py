"""The sections of the report of effect sizes. Each is built only when it is shown."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from mlhet.core.effects.measures.column import Measures
from mlhet.core.effects.measures.pooling import GroupAreas
from mlhet.core.effects.measures.rates import rates_at
from mlhet.core.effects.measures.sizes import EffectSizes
from mlhet.views.effects import measures
from mlhet.views.effects.calibration.charts import overview
from mlhet.views.effects.calibration.decisions import decisions
from mlhet.views.effects.charts import (
    MOST_FORESTS,
    auc_forest,
    banded_roc,
    precision_chart,
    roc_chart,
    scores_chart,
)
from mlhet.views.effects.gaps import gap_tables
from mlhet.views.effects.subjects import counts_table, subjects_table
from mlhet.views.effects.wording import group_noun, threshold_text
from mlhet.views.report import Block, Cell, Paragraph, ReportTable, Section, StandsFor

_SUMMARY = (
    *("auc", "concordance", "average_precision", "partial_auc", "partial_auc_mcclish"),
    *("sensitivity", "specificity", "balanced_accuracy", "accuracy", "ppv", "npv"),
)
_WHICH_TO_QUOTE = (
    "Quote d_ML AUC: it needs no threshold, and neither the scores' scale nor an outlier moves it. "
    "d_ML1 is Cohen's d, for scores that are near normal. The two d_ML2 are for comparing with a study that "
    "gives only its accuracy."
)
_ON_SIZES = (
    "Each d is the distance between the classes in standard deviations: from the AUC, from the scores "
    "(d_ML1), and from the balanced and the total accuracy (d_ML2)."
)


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
    if asked := result.by_name:
        sections.insert(1, Section("Rates by group", lambda: _rates(result, result.results, asked)))
    if result.differences:
        sections.insert(1, Section("Differences", lambda: gap_tables(result.differences, measures.COMPARED)))
    if is_single:
        sections.append(Section("Subjects", lambda: [subjects_table(result.overall[0], result.columns[0])]))
    return sections


def _summary(result: EffectSizes, score: int) -> Iterator[Block]:
    row = result.overall[score]
    yield counts_table(row, result.columns[score])
    yield measures.one_score(row, _SUMMARY, _on_rates(result, row))
    yield roc_chart([row])


def _on_rates(result: EffectSizes, row: Measures) -> str:
    given = result.settings.prevalence
    prevalence = (
        f"a prevalence of {given:g}"
        if given
        else f"this study's prevalence, {row.curves.scores.prevalence:.3g}"
    )
    return (
        f"The rates are at a threshold of {threshold_text(row.threshold)}. Average precision and the "
        f"positive and negative predictive values (PPV, NPV) are at {prevalence}."
    )


def _side_by_side(result: EffectSizes) -> Iterator[Block]:
    rows = result.overall
    table = measures.side_by_side(rows, _heading(result), ("auc", "balanced_accuracy"))
    mean: list[Cell] = ["Mean (macro)", result.macro_auc, None]
    is_of_columns = _heading(result) == "Score"
    yield replace(
        table,
        rows=[*table.rows, mean] if result.macro_auc else table.rows,
        opens=lambda at, _: Section(rows[at].name, lambda: _summary(result, at)) if at < len(rows) else None,
        stands_for=[StandsFor(row.score) for row in rows] if is_of_columns else (),
    )
    yield roc_chart(rows)


def _heading(result: EffectSizes) -> str:
    if len({row.source for row in result.overall}) > 1:
        return "Sample"
    return "Class" if result.overall[0].is_one_of_classes else "Score"


def _rates(result: EffectSizes, rows: Sequence[Measures], heading: str) -> Iterator[ReportTable]:
    own_thresholds = ("threshold",) if len({row.threshold for row in rows}) > 1 else ()
    for keys in (
        (*own_thresholds, "sensitivity", "specificity"),
        ("balanced_accuracy", "accuracy"),
        ("ppv", "npv"),
        ("average_precision", "concordance"),
        ("partial_auc", "partial_auc_mcclish"),
    ):
        if getattr(rows[0], keys[0]) is not None:
            table = measures.side_by_side(rows, heading, keys)
            yield replace(table, caption=f"{table.caption} {_on_settings(result, rows, keys[-1])}".strip())


def _on_settings(result: EffectSizes, rows: Sequence[Measures], key: str) -> str:
    """What the table that ends in this measure depends on."""
    thresholds, given = {threshold_text(row.threshold) for row in rows}, result.settings.prevalence
    at = f"a threshold of {thresholds.pop()}" if len(thresholds) == 1 else "each score's own threshold"
    prevalence = f"a prevalence of {given:g}" if given else "each row's own prevalence"
    return {
        "npv": f"They are at {at}, and at {prevalence}.",
        "concordance": f"Average precision is at {prevalence}.",
        "partial_auc_mcclish": "The range of specificity is {:g} to {:g}.".format(
            *result.settings.partial or (0, 1)
        ),
    }.get(key, f"They are at {at}.")


def _effect_sizes(result: EffectSizes) -> Iterator[Block]:
    yield Paragraph(_WHICH_TO_QUOTE)
    rows = result.every_row
    if len(rows) == 1:
        yield measures.one_score(rows[0], (*measures.EFFECT_SIZES, *measures.MOMENTS), _ON_SIZES)
        return
    if result.by_name:
        rows = [row if row.group else measures.renamed(row, len(result.overall) > 1) for row in rows]
    for keys in (measures.EFFECT_SIZES[:2], measures.EFFECT_SIZES[2:]):
        table = measures.side_by_side(rows, result.by_name or _heading(result), keys)
        yield replace(table, caption=f"{_ON_SIZES} In brackets are 95% intervals.")


def _scores(result: EffectSizes) -> Iterator[Block]:
    rows = result.overall
    if len(rows) == 1:
        yield measures.classes_table(rows[0])
        yield from measures.other_rates(result)
        yield scores_chart(rows[0])
        yield precision_chart(rows, result.settings.prevalence)
        return
    keys = ("n_positive", "mean_positive", "sd_positive", "n_negative", "mean_negative", "sd_negative")
    table = measures.side_by_side(rows, _heading(result), keys)
    yield replace(table, opens=lambda at, _: Section(rows[at].name, lambda: [scores_chart(rows[at])]))
    yield from measures.other_rates(result)
    yield precision_chart(rows, result.settings.prevalence)


def _calibration(rows: Sequence[Measures], result: EffectSizes) -> Iterator[Block]:
    calibrated = [row.calibrated for row in rows]
    yield from overview(calibrated, _heading(result))
    yield from (replace(block, is_detail=True) for block in decisions(calibrated))


def _groups(result: EffectSizes) -> Iterator[Block]:
    grouped = [(at, within) for at, within in enumerate(result.within) if within]
    for at, within in grouped[:MOST_FORESTS]:
        whole, can_filter = result.overall[at], not result.columns[at].sample.is_cut
        yield auc_forest(whole, within, partial(_one_group, whole, within), can_filter)
        if within.reference is not None:
            yield roc_chart(result.groups[at], f"ROC of {whole.name} by {within.by_name}")
    if len(grouped) > MOST_FORESTS and any(result.pooled):
        caption = "The pooled AUC with its 95% interval, and the 95% prediction interval for a new group."
        pooled: list[list[Cell]] = [
            [each.name, each.n_groups, each.auc, each.prediction] for each in result.pooled if each
        ]
        yield ReportTable("", [_heading(result), "Groups", "Pooled", "New group"], pooled, caption=caption)
    elif len(grouped) > MOST_FORESTS:
        yield measures.side_by_side(result.results, str(result.by_name), ("auc",))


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
