"""The report of effect sizes."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from mlhet.core.effects.gaps import largest_supported
from mlhet.core.effects.measures.column import Measures
from mlhet.core.effects.measures.pooling import GroupAreas, Pooled
from mlhet.core.effects.measures.sizes import EffectSizes
from mlhet.core.errors import listing
from mlhet.core.result import Estimate
from mlhet.views.effects import measures, methods
from mlhet.views.effects.calibration.data import as_data as calibration_data
from mlhet.views.effects.calibration.methods import of_measures
from mlhet.views.effects.calibration.verdict import faults_of
from mlhet.views.effects.gaps import also_in_auc, gap_data, gap_record, gap_sentence
from mlhet.views.effects.glossary import GLOSSARY
from mlhet.views.effects.sections import sections_of
from mlhet.views.effects.wording import group_noun, range_text, samples_text, threshold_text, with_range
from mlhet.views.report import Cell, Report
from mlhet.views.text import number

_ORIGINS = {
    "given": "",
    "conventional": "",
    "prevalence": " (the prevalence)",
    "midpoint": " (midway between the class means)",
    "youden": " (Youden's)",
    "sensitivity": " (for a sensitivity of {0.sensitivity:g})",
    "specificity": " (for a specificity of {0.specificity:g})",
}
_GRADES = ((0.9, "A very strong"), (0.8, "A strong"), (0.7, "A moderate"), (0.5, "A weak"))
_TO_CALIBRATION = (
    "If the scores are probabilities, `mlhet calibration` says at which thresholds they are of use."
)


def report(result: EffectSizes) -> Report:
    data: dict[str, Any] = {"results": [_entry(result, row) for row in result.results]}
    if result.by_name:
        data["overall"] = [_entry(result, row) for row in result.overall]
    data |= shared_data(result)
    if result.macro_auc:
        data["macro_auc"] = result.macro_auc
    if result.reference is None and (result.by_name or any(result.pooled)):
        key = "pooled" if result.by_name else "within_sites"
        data[key] = [_pooled_data(pooled) for pooled in result.pooled if pooled]
    models = [row for row in result.overall if row.curves.scores.could_be_probabilities]
    of_calibration = of_measures([row.calibrated for row in models]) if models else ()
    return Report(
        understood=understood(result),
        verdict=" ".join([*_verdict(result), *_miscalibration(result, models)]),
        cautions=result.cautions,
        sections=sections_of(result),
        notes=[*result.notes, *([_TO_CALIBRATION] if models else [])],
        data=data,
        records=lambda: _records(result),
        methods=" ".join([methods.of_effect_sizes(result), *of_calibration]),
        glossary=GLOSSARY,
    )


def _entry(result: EffectSizes, row: Measures) -> dict[str, Any]:
    """With its calibration, wherever the report shows that or a difference in it."""
    data = measures.as_data(row)
    if row.curves.scores.could_be_probabilities and (row.group is None or result.reference is not None):
        return data | calibration_data(row.calibrated, has_curves=row.group is None)
    return data


def shared_data(result: EffectSizes) -> dict[str, Any]:
    """The keys that `effect` and `compare` both have beside their results."""
    data: dict[str, Any] = {}
    if result.horizon is not None:
        data["horizon"] = result.horizon
        if len(result.overall) == 1:
            data["concordance"] = result.overall[0].concordance
    if result.reference is not None:
        data["differences"] = list(map(gap_data, result.differences))
    return data


def understood(result: EffectSizes) -> str:
    """Which columns, classes and settings the numbers rest on."""
    parts = samples_text([(row, row.curves.scores) for row in result.overall], result.id_name)
    settings, first = result.settings, result.overall[0]
    if result.by_name:
        parts.append(f"{max(map(len, result.groups)):,} groups by {result.by_name}")
    if result.reference is not None:
        parts[-1] += f", fixed and compared with {result.reference}"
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


def _verdict(result: EffectSizes) -> Iterator[str]:
    columns = list(zip(result.overall, result.within, strict=True))
    if result.by_name and any(result.pooled) and not result.macro_auc:
        whole, within, pooled = max(
            ((whole, within, within.pooled) for whole, within in columns if within and within.pooled),
            key=lambda each: each[2].auc.value,
        )
        yield from _by_group(whole, within, pooled, len(columns))
        return
    if result.by_name and _are_the_same_subjects(result):
        yield _from_lowest_to_highest(result.results, f"By {result.by_name}, the")
        yield "`mlhet compare` tests every pair."
        return
    lowest, (best, groups) = min(result.overall, key=_auc), max(columns, key=lambda each: _auc(each[0]))
    if result.macro_auc:
        yield (
            f"{_grade(result.macro_auc)}: mean AUC {with_range(result.macro_auc)} over {len(columns):,} "
            "classes."
        )
        yield (
            f"Against the rest, it runs from {_auc(lowest):.2f} ({lowest.name}) to {_auc(best):.2f} "
            f"({best.name})."
        )
    elif len(columns) == 1:
        d = best.d_ml_auc.value
        size = f", an effect size of {number(d, 2)}" if math.isfinite(d) else ""
        if best.concordance:
            size = f", concordance {number(best.concordance.value, 2)}"
        yield f"{_grade(best.auc)}{_when(best)}: AUC {with_range(best.auc)}{size}."
    elif _auc(lowest) == _auc(best):
        yield f"All {len(columns):,} scores have the same AUC, {with_range(best.auc)}."
    else:
        yield _from_lowest_to_highest(result.overall, "The")
    if result.by_name and result.reference is not None:
        yield gap_sentence(result.differences, result.by_name)
        yield from also_in_auc(result.differences)
    elif result.by_name and (pooled_aucs := [each.auc.value for each in result.pooled if each]):
        noun = group_noun(result.by_name)
        yield f"Within {noun}s, it runs from {min(pooled_aucs):.2f} to {max(pooled_aucs):.2f}."
    elif result.by_name:
        yield f"Too few {group_noun(result.by_name)}s have both classes to be pooled."
    elif groups and groups.pooled and _differs(groups.pooled.auc, best.auc):
        whose = "the AUC" if len(columns) == 1 else f"that of {best.name}"
        yield f"Within sites, {whose} is {with_range(groups.pooled.auc)}."
    if _auc(lowest) != _auc(best) and not best.is_one_of_classes:
        yield "`mlhet compare` tests the differences."


def _are_the_same_subjects(result: EffectSizes) -> bool:
    """Whether every group holds the same subjects, as in a long table of several models.

    A figure for all rows together would then describe none of the models.
    """
    alike = len({row.curves.scores.counts for row in result.results}) == 1
    return alike and result.reference is not None and result.columns[0].sample.groups_share_subjects


def _from_lowest_to_highest(rows: Sequence[Measures], opening: str) -> str:
    lowest, best = min(rows, key=_auc), max(rows, key=_auc)
    return (
        f"{opening} AUC{_when(best)} runs from {_auc(lowest):.3f} ({lowest.name}) to {_auc(best):.3f} "
        f"({best.name})."
    )


def _miscalibration(result: EffectSizes, models: Sequence[Measures]) -> Iterator[str]:
    """A high AUC says nothing of whether the probabilities are right."""
    if _are_the_same_subjects(result):
        return
    faulty = {row.name: faults for row in models if (faults := faults_of(row.calibrated, len(models)))}
    gap = largest_supported(result.differences) if faulty else None
    if gap and gap.measure not in measures.LABELS and len(result.overall) == 1:  # its figures were just given
        yield f"Over all groups, the probabilities are {faulty.popitem()[1]}."
    elif faulty and len(result.overall) == 1:
        row = models[0].calibrated
        figures = f"observed/expected {with_range(row.observed_expected, 2)}"
        if math.isfinite(row.slope.value):
            figures += f", slope {number(row.slope.value, 2)}"
        yield f"As probabilities, the scores are {faulty[row.name]}: {figures}."
    elif len(faulty) == 1:
        yield "The probabilities of {} are {}.".format(*faulty.popitem())
    elif faulty:
        yield f"The probabilities of {listing(faulty, 4)} are miscalibrated."


def _by_group(whole: Measures, within: GroupAreas, pooled: Pooled, n_columns: int) -> Iterator[str]:
    noun = group_noun(within.by_name)
    aucs = [group.auc for group in within.areas.values()]
    # With two or three groups, the pooled interval is wide mainly because other groups may differ from these.
    if n_columns == 1 and pooled.auc.low <= 0.5 and all(auc.low > 0.5 for auc in aucs):
        values = [auc.value for auc in aucs]
        yield f"Better than chance in each {noun}: AUC {min(values):.2f} to {max(values):.2f}."
        yield f"{len(aucs):,} {noun}s say little about others: the pooled AUC is {with_range(pooled.auc)}."
        return
    opening = _grade(pooled.auc) if n_columns == 1 else f"{whole.name} is the highest of {n_columns:,}"
    if n_columns == 1 and pooled.auc.low <= 0.5 < pooled.auc.high and any(auc.low > 0.5 for auc in aucs):
        opening = f"Not shown to be better than chance in every {noun}"
    yield f"{opening}{_when(whole)}: AUC {with_range(pooled.auc)}, pooled over {pooled.n_groups:,} {noun}s."
    if expected := range_text(pooled.prediction):
        yield f"Expect {expected} {'at' if noun == 'site' else 'in'} a new {noun}."
    if _differs(pooled.auc, whole.auc):
        yield f"All rows together give {_auc(whole):.2f}."


def _differs(within: Estimate, overall: Estimate) -> bool:
    """Whether the AUC within groups is far enough from that of all rows to be worth a sentence."""
    gap = abs(within.value - overall.value)
    return gap >= 0.02 or (gap >= 0.01 and not overall.low <= within.value <= overall.high)


def _when(row: Measures) -> str:
    return "" if row.horizon is None else f" at time {row.horizon:g}"


def _auc(row: Measures) -> float:
    return row.auc.value


def _grade(auc: Estimate) -> str:
    if math.isnan(auc.low):
        return "Too few subjects to judge"
    if auc.high < 0.5:
        return "Worse than chance"
    if auc.low <= 0.5:
        return "Not shown to be better than chance"
    return next(words for least, words in _GRADES if round(auc.value, 2) >= least) + " classifier"


def _pooled_data(pooled: Pooled) -> dict[str, Cell]:
    return {"name": pooled.name, "auc": pooled.auc, **measures.spread_data(pooled)}


def _records(result: EffectSizes) -> Iterator[dict[str, Cell]]:
    for whole, groups, pooled in zip(result.overall, result.groups, result.pooled, strict=True):
        for row in (*groups, whole):
            yield {"kind": "group" if row.group else "overall", **measures.flattened(_entry(result, row))}
        if pooled and groups:
            yield {"kind": "pooled", "source": whole.source, "score": whole.score, **_pooled_data(pooled)}
    yield from map(gap_record, result.differences)
