"""The report of effect sizes."""

import math
from collections.abc import Iterator, Sequence

from mlhet.core.effects.measures.column import Measures
from mlhet.core.effects.measures.pooling import Pooled
from mlhet.core.effects.measures.sizes import EffectSizes
from mlhet.core.errors import listing
from mlhet.views.effects import measures
from mlhet.views.effects.measures import threshold_text
from mlhet.views.report import (
    Block,
    Cell,
    Curves,
    Forest,
    Histogram,
    Paragraph,
    PValue,
    Report,
    Series,
    Table,
    unsorted_report,
)
from mlhet.views.text import cell_text, interval_text, number

MOST_CURVES = 6
MOST_FORESTS = 6

_ORIGINS = {
    "given": "",
    "conventional": "",
    "midpoint": " (midway between the class means)",
    "youden": " (Youden's)",
    "sensitivity": " (for a sensitivity of {0.sensitivity:g})",
    "specificity": " (for a specificity of {0.specificity:g})",
}


def report(result: EffectSizes) -> Report:
    data: dict[str, object] = {"results": [measures.as_data(row) for row in result.results]}
    if result.by_name:
        data["overall"] = [measures.as_data(row) for row in result.overall]
        data["pooled"] = [_pooled_data(pooled) for pooled in result.pooled if pooled]
    return unsorted_report(
        understood(result), data, lambda: _blocks(result), lambda: _records(result), result.notes
    )


def understood(result: EffectSizes) -> str:
    """Which columns, classes and settings the numbers rest on."""
    by_source: dict[str, list[Measures]] = {}
    for row in result.overall:
        by_source.setdefault(row.source, []).append(row)
    parts = [_sample_text(rows, result.id_name) for rows in by_source.values()]
    settings, first = result.settings, result.overall[0]
    if result.by_name:
        parts.append(f"{max(map(len, result.groups)):,} groups by {result.by_name}")
    shared = len({(row.threshold, row.threshold_origin) for row in result.overall}) == 1
    alike = len({row.threshold_origin for row in result.overall}) == 1
    origin = _ORIGINS[first.threshold_origin].format(settings) if alike else ""
    parts.append((f"threshold {threshold_text(first.threshold)}" if shared else "a threshold each") + origin)
    if settings.partial:
        parts.append("partial AUC over specificity {:g} to {:g}".format(*settings.partial))
    if settings.prevalence:
        parts.append(f"prevalence {settings.prevalence:g}")
    if settings.pooled_sd == "equal":
        parts.append("SDs pooled with equal weights")
    if settings.ci != "logit":
        drawn = f"bootstrap of {settings.resamples:,} resamples"
        parts.append(drawn if settings.ci == "bootstrap" else "symmetric DeLong intervals")
    return "; ".join(parts) + "."


def _sample_text(rows: list[Measures], id_name: str | None) -> str:
    row = min(rows, key=lambda row: row.n_dropped)
    scores = listing((row.score for row in rows), 4) if len(rows) <= 4 else f"{len(rows):,} scores"
    text = (
        f"{scores} against {row.label}, {row.n_positive:,} positive ({row.positive}) "
        f"and {row.n_negative:,} negative ({row.negative})"
    )
    if row.curves.scores.subjects:
        text += f" rows of {row.n_subjects:,} subjects ({id_name})"
    if most := max(row.n_dropped for row in rows):
        count = f"{most:,}" if most == row.n_dropped else f"up to {most:,}"
        text += f", {count} incomplete row{'s' * (most > 1)} left out"
    return f"{row.source}: {text}" if row.source else text


def measures_table(result: EffectSizes, score: int | None = None) -> Table:
    """Every measure of `overall[score]`, or of the only score; else a row for each score or group."""
    if score is not None or len(result.every_row) == 1:
        return measures.one_score(result.overall[score or 0])
    return measures.side_by_side(result.results, _heading(result), ("auc", "balanced_accuracy", "d_ml1"))


def roc_chart(result: EffectSizes, rows: Sequence[Measures] | None = None) -> Curves:
    """The curves of `rows` (by default each score column), with the threshold's point. One gets a band."""
    rows = [row for row in rows or result.overall if row.curves.scores.has_both_classes]
    title = "ROC"
    if len(rows) > MOST_CURVES:
        title = f"ROC of the {MOST_CURVES} highest AUCs"
        rows = sorted(rows, key=lambda row: -row.auc.value)[:MOST_CURVES]
    series = [Series("", [0, 1], [0, 1], "reference")]
    for row in rows:
        x, y, low, high = row.curves.roc
        name = f"AUC {row.auc.value:.3f}" if len(rows) == 1 else f"{row.name} ({row.auc.value:.3f})"
        series.append(Series(name, x, y, band=(low, high) if len(rows) == 1 else None))
    thresholds = {row.threshold for row in rows}
    series.append(
        Series(
            f"threshold {threshold_text(*thresholds)}" if len(thresholds) == 1 else "thresholds",
            [1 - row.specificity.value for row in rows],
            [row.sensitivity.value for row in rows],
            "points",
        )
    )
    return Curves(title, "1 − specificity", "Sensitivity", series, (0, 1), (0, 1), square=True)


def _distributions_chart(row: Measures) -> Histogram:
    bins = row.curves.bins
    return Histogram(
        "Scores by class",
        row.score + (" (far scores are in the end bins)" if bins.clipped else ""),
        bins.edges,
        [
            (f"{row.positive} (positive, {row.n_positive:,})", bins.positive),
            (f"{row.negative} (negative, {row.n_negative:,})", bins.negative),
        ],
        [(f"threshold {threshold_text(row.threshold)}", row.threshold)],
    )


def _forest_chart(result: EffectSizes, score: int) -> Forest:
    """The groups of `overall[score]`."""
    whole, pooled = result.overall[score], result.pooled[score]
    summaries = [("Pooled", pooled.auc)] if pooled else []
    if pooled and not math.isnan(pooled.prediction.low):
        summaries.append(("Prediction", pooled.prediction))
    rows = [(row.group or "", row.auc) for row in result.groups[score]]
    return Forest(f"AUC of {whole.name} by {result.by_name}", "AUC", rows, summaries, 0.5)


def _heading(result: EffectSizes) -> str:
    return result.by_name or ("Score" if len({row.source for row in result.overall}) == 1 else "Sample")


def _blocks(result: EffectSizes) -> Iterator[Block]:
    if len(result.every_row) == 1:
        yield Paragraph(_one_answer(result.overall[0]), lead=True)
        yield measures_table(result)
        yield from measures.other_rates(result)
        yield measures.moments(result.overall[0])
        yield roc_chart(result)
        yield _distributions_chart(result.overall[0])
        return
    yield Paragraph(_groups_answer(result) if result.by_name else _several_answer(result.overall), lead=True)
    grouped = [index for index, groups in enumerate(result.groups) if groups]
    yield from (_forest_chart(result, index) for index in grouped[:MOST_FORESTS])
    if any(result.pooled):
        yield _pooling_table([pooled for pooled in result.pooled if pooled])
    yield from _tables(result)
    yield from measures.other_rates(result)
    yield roc_chart(result, result.results if len(result.results) <= MOST_CURVES else None)


def _tables(result: EffectSizes) -> Iterator[Table]:
    rows, heading = result.every_row, _heading(result)
    if result.by_name:
        rows = [row if row.group else measures.renamed(row, len(result.overall) > 1) for row in rows]
    own_thresholds = ("threshold",) if len({row.threshold for row in rows}) > 1 else ()
    for keys in (
        ("n_positive", "n_negative", "auc"),
        ("d_ml_auc", "d_ml1"),
        ("partial_auc", "partial_auc_mcclish"),
        (*own_thresholds, "sensitivity", "specificity"),
        ("balanced_accuracy", "accuracy"),
        ("ppv", "npv"),
        ("d_ml2_balanced", "d_ml2_total"),
    ):
        if getattr(rows[0], keys[0]) is not None:
            yield measures.side_by_side(rows, heading, keys)


def _pooling_table(pooled: list[Pooled]) -> Table:
    rows: list[list[Cell]] = [
        [row.name, row.n_groups, row.auc, row.tau, f"{row.i_squared:.0%}", PValue(row.homogeneity_p)]
        for row in pooled
    ]
    return Table("", ["Random effects", "Groups", "AUC", "τ (logit)", "I²", "p"], rows)


def _one_answer(row: Measures) -> str:
    rates, kind = (row.cross_validated, "cross-validated ") if row.cross_validated else (row, "")
    return (
        f"The AUC is {cell_text(row.auc)}, an effect size of {number(row.d_ml_auc.value, 2)}. "
        f"At the threshold, the {kind}balanced accuracy is {rates.balanced_accuracy.value:.1%}."
    )


def _several_answer(rows: Sequence[Measures]) -> str:
    lowest, *_, highest = sorted(rows, key=lambda row: row.auc.value)
    return (
        f"The AUC runs from {lowest.auc.value:.3f} ({lowest.name}) "
        f"to {highest.auc.value:.3f} ({highest.name}). mlhet compare tests the differences."
    )


def _groups_answer(result: EffectSizes) -> str:
    pooled = max((pooled for pooled in result.pooled if pooled), key=lambda row: row.auc.value, default=None)
    if pooled is None:
        return f"Too few groups can be pooled. Over all rows, the AUC is {cell_text(result.overall[0].auc)}."
    which = "the AUC" if len(result.overall) == 1 else f"the highest AUC, that of {pooled.name},"
    answer = f"Pooled over {pooled.n_groups:,} groups, {which} is {cell_text(pooled.auc)}."
    expected = interval_text(pooled.prediction)
    return f"{answer} In a new group, expect it within {expected}." if expected else answer


def _pooled_data(pooled: Pooled) -> dict[str, Cell]:
    keys = (
        "name",
        "n_groups",
        "auc",
        "prediction",
        "prediction_higgins",
        "tau",
        "i_squared",
        "q",
        "homogeneity_p",
    )
    return {key: getattr(pooled, key) for key in keys}


def _records(result: EffectSizes) -> Iterator[dict[str, Cell]]:
    for whole, groups, pooled in zip(result.overall, result.groups, result.pooled, strict=True):
        for row in (*groups, whole):
            yield {"kind": "group" if row.group else "overall", **measures.as_record(row)}
        if pooled:
            yield {"kind": "pooled", "source": whole.source, "score": whole.score, **_pooled_data(pooled)}
