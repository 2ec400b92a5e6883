"""Tables of measures: one score down a column, or several scores or groups in rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from mlhet.core.effects.measures.column import Measures
from mlhet.core.effects.measures.rates import Rates
from mlhet.core.effects.measures.sizes import EffectSizes
from mlhet.core.stats.pooling import RandomEffects
from mlhet.views.effects.wording import class_names, threshold_text
from mlhet.views.report import Cell, ReportTable

LABELS = {
    "auc": "AUC",
    "concordance": "Concordance",
    "average_precision": "Avg. precision",
    "partial_auc": "Partial AUC",
    "partial_auc_mcclish": "McClish AUC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "balanced_accuracy": "Balanced acc.",
    "accuracy": "Accuracy",
    "ppv": "PPV",
    "npv": "NPV",
    "d_ml1": "d_ML1",
    "d_ml2_balanced": "d_ML2 balanced",
    "d_ml2_total": "d_ML2 total",
    "d_ml_auc": "d_ML AUC",
}
"""The main measures, by their JSON keys."""

COMPARED = {**LABELS, "observed_expected": "Observed/expected", "slope": "Slope"}
"""Those that may be among the differences between groups."""

MOMENTS = {
    "mean_difference": "Mean difference",
    "sd_pooled": "Pooled SD",
    "hedges_g": "Hedges' g",
    "common_language": "Common language",
}

_HEADINGS = {
    **LABELS,
    **MOMENTS,
    "n_positive": "Pos.",
    "n_negative": "Neg.",
    "threshold": "Threshold",
    "mean_positive": "Mean +",
    "sd_positive": "SD +",
    "mean_negative": "Mean −",
    "sd_negative": "SD −",
}

_IN_FULL = {
    "auc": "area under the ROC curve (AUC)",
    "average_precision": "average precision",
    "partial_auc": "partial AUC",
    "partial_auc_mcclish": "same on the scale of a whole AUC (McClish)",
    "balanced_accuracy": "balanced accuracy",
    "ppv": "positive predictive value (PPV)",
    "npv": "negative predictive value (NPV)",
    "d_ml_auc": "effect size that the AUC implies (d_ML AUC)",
}
_ON_CLASSES = "The number, mean and SD of the scores of the positive (+) and of the negative (−) class."
_ON_OTHER_RATES = (
    "The rates at the conventional threshold, which does not suit these scores.",
    "The rates when each subject is judged at a threshold that was chosen without them.",
)

_RATES = (
    "sensitivity",
    "specificity",
    "balanced_accuracy",
    "accuracy",
    "ppv",
    "npv",
    "d_ml2_balanced",
    "d_ml2_total",
)
_FACTS = (
    *("name", "source", "label", "score", "group", "positive", "negative"),
    *(
        "n_positive",
        "n_negative",
        "n_dropped",
        "n_subjects",
        "threshold",
        "threshold_origin",
        "n_at_threshold",
    ),
)
_CLASSES = ("mean_positive", "mean_negative", "sd_positive", "sd_negative")


EFFECT_SIZES = ("d_ml_auc", "d_ml1", "d_ml2_balanced", "d_ml2_total")


def one_score(row: Measures, keys: Sequence[str], caption: str = "") -> ReportTable:
    return ReportTable("", ["Measure", "Value [95% CI]"], _lines(row, keys), caption=caption)


def classes_table(row: Measures) -> ReportTable:
    positive, negative = class_names(row)
    lines: list[list[Cell]] = [
        [positive, row.mean_positive, row.sd_positive],
        [negative, row.mean_negative, row.sd_negative],
    ]
    return ReportTable(
        "", ["Class", "Mean", "SD"], lines, caption=f"The values of {row.score} in each class."
    )


def side_by_side(rows: Sequence[Measures], heading: str, keys: Sequence[str]) -> ReportTable:
    keys = [key for key in keys if getattr(rows[0], key) is not None]

    def cell(row: Measures, key: str) -> Cell:
        return threshold_text(row.threshold) if key == "threshold" else getattr(row, key)

    return ReportTable(
        "",
        [heading, *(_HEADINGS[key] for key in keys)],
        [[row.name, *(cell(row, key) for key in keys)] for row in rows],
        caption=_on_measures([key for key in keys if key in LABELS]) or _ON_CLASSES,
    )


def _on_measures(keys: Sequence[str]) -> str:
    if not keys:
        return ""
    *most, last = (_IN_FULL.get(key, LABELS[key].lower()) for key in keys)
    return f"The {' and the '.join([', the '.join(most), last] if most else [last])}, with 95% intervals."


def other_rates(result: EffectSizes) -> Iterator[ReportTable]:
    """The rates at the usual threshold and cross-validated, as checks on a threshold chosen from the data."""
    several = len(result.overall) > 1
    rejected = [(row, row.at_rejected) for row in result.overall if row.at_rejected]
    validated = [(row, row.cross_validated) for row in result.overall if row.cross_validated]
    usual = " or ".join(sorted({f"{row.rejected_threshold:g}" for row, _ in rejected}))
    titles = f"At the usual threshold, {usual}", "Cross-validated"
    for title, rows, caption in zip(titles, (rejected, validated), _ON_OTHER_RATES, strict=True):
        if rows and several:
            cells: list[list[Cell]] = [
                [row.name, *(getattr(rates, key) for key in _RATES[:3])] for row, rates in rows
            ]
            yield ReportTable(title, ["Score", *(LABELS[key] for key in _RATES[:3])], cells, caption=caption)
        elif rows:
            yield ReportTable("", [title, "Value [95% CI]"], _lines(rows[0][1], _RATES[:6]), caption=caption)


def _lines(source: Rates, keys: Sequence[str]) -> list[list[Cell]]:
    return [[_HEADINGS[key], value] for key, value in _present(source, keys).items()]


def as_data(row: Measures) -> dict[str, Any]:
    """A row of the JSON. Measures that were not asked for are left out."""
    data = {key: getattr(row, key) for key in _FACTS} | _present(row, (*LABELS, *_CLASSES, *MOMENTS))
    scores = row.curves.scores
    data["prevalence"] = scores.prevalence if scores.size else None
    if row.horizon is not None:
        data |= {"horizon": row.horizon, "n_censored": row.n_censored}
    if scores.effective_units != (row.n_positive, row.n_negative):
        data["units"] = list(scores.effective_units)
    if row.at_rejected:
        data["at_rejected"] = {"threshold": row.rejected_threshold, **_present(row.at_rejected, _RATES)}
    if row.cross_validated:
        data["cross_validated"] = _present(row.cross_validated, _RATES)
    return data


def flattened(data: Mapping[str, Any]) -> dict[str, Cell]:
    """A row of the JSON as a row of the CSV."""
    record: dict[str, Cell] = {}
    for key, value in data.items():
        if isinstance(value, dict):
            record |= {f"{key}_{inner}": cell for inner, cell in value.items()}
        elif not isinstance(value, list):
            record[key] = value
    return record


def spread_data(pooled: RandomEffects, prefix: str = "") -> dict[str, Cell]:
    """How the groups differ, under the keys that every pooled estimate has."""
    keys = ("n_groups", "prediction", "prediction_higgins", "tau", "i_squared", "q", "homogeneity_p")
    return {prefix + key: getattr(pooled, key) for key in keys}


def _present(source: Rates, keys: Sequence[str]) -> dict[str, Any]:
    return {key: value for key in keys if (value := getattr(source, key)) is not None}


def renamed(whole: Measures, among_others: bool) -> Measures:
    """The row of all groups together, as it is listed with them."""
    return replace(whole, name=f"{whole.name}, all rows" if among_others else "All rows")
