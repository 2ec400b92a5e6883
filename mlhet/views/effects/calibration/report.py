"""The report of calibration and net benefit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from mlhet.core.effects.calibration.analysis import Calibration
from mlhet.core.effects.calibration.measures import Calibrated
from mlhet.core.effects.calibration.pooling import SCALES, PooledCalibration, entry_of
from mlhet.views.effects import methods
from mlhet.views.effects.calibration.charts import LABELS, decisions, overview, side_by_side
from mlhet.views.effects.calibration.verdict import verdict
from mlhet.views.effects.charts import MOST_FORESTS, pooled_forest
from mlhet.views.effects.glossary import GLOSSARY
from mlhet.views.effects.measures import spread_data
from mlhet.views.effects.wording import group_noun, range_text, samples_text
from mlhet.views.report import Block, Cell, Forest, PValue, Report, ReportTable, Section

_FACTS = ("name", "source", "label", "score", "group", "positive", "negative")
_COUNTS = ("n_positive", "n_negative", "n_dropped", "expected")


def report(result: Calibration) -> Report:
    data: dict[str, Any] = {"results": [_with_curves(result, row) for row in result.results]}
    if result.by_name:
        data["overall"] = [_with_curves(result, row) for row in result.overall]
    if pooled := [_pooled_data(each) for each in result.pooled if each]:
        data["pooled" if result.by_name else "within_sites"] = pooled
    parts = samples_text([(row, row.scores) for row in result.overall], result.id_name)
    if result.by_name:
        parts.append(f"{max(map(len, result.groups)):,} groups by {result.by_name}")
    if result.prevalence:
        parts.append(f"net benefit at a prevalence of {result.prevalence:g}")
    return Report(
        understood="; ".join(parts) + ".",
        verdict=verdict(result),
        cautions=result.cautions,
        sections=_sections(result),
        notes=result.notes,
        data=data,
        records=lambda: _records(result),
        methods=" ".join(_methods(result)),
        glossary=GLOSSARY,
    )


def _as_data(row: Calibrated) -> dict[str, Any]:
    return {key: getattr(row, key) for key in (*_FACTS, *_COUNTS, *LABELS)} | {"n": row.scores.size}


def _with_curves(result: Calibration, row: Calibrated) -> dict[str, Any]:
    benefit = result.net_benefit(row)
    data = _as_data(row) | {"net_benefit": _listed(benefit._asdict())}
    if row.group is None and (curve := row.curve):
        data["curve"] = _listed(
            {key: getattr(curve, key) for key in ("predicted", "observed", "low", "high")}
        )
        data |= {"mean_gap": curve.mean_gap, "bend_p": curve.bend_p}
    return data


def _listed(columns: dict[str, Any]) -> list[dict[str, float]]:
    points = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, point, strict=True)) for point in points]


def _pooled_data(pooled: PooledCalibration) -> dict[str, Any]:
    data: dict[str, Any] = {"name": pooled.name}
    for key in SCALES:
        measure = getattr(pooled, key)
        data |= {key: measure.mean, **spread_data(measure, f"{key}_")} if measure else {key: None}
    return data


def _records(result: Calibration) -> Iterator[dict[str, Cell]]:
    for whole, groups, pooled in zip(result.overall, result.groups, result.pooled, strict=True):
        for row in (*groups, whole) if result.by_name else [whole]:
            yield {"kind": "group" if row.group else "overall", **_as_data(row)}
        if pooled and result.by_name:
            yield {"kind": "pooled", "source": whole.source, "score": whole.score, **_pooled_data(pooled)}


def _sections(result: Calibration) -> list[Section]:
    sections = [
        Section("Summary", lambda: _summary(result.overall)),
        Section("Net benefit", lambda: decisions(result.overall, result.prevalence)),
    ]
    if len(result.overall) > 1:
        others = ("intercept", "brier", "scaled_brier")
        sections.append(Section("Measures", lambda: [side_by_side(result.overall, "Score", others)]))
    if by_name := next((pooled.by_name for pooled in result.pooled if pooled), None):
        groups = Section(
            f"{group_noun(by_name).capitalize()}s", lambda: _forests(result, "observed_expected")
        )
        sections.insert(0 if result.by_name else len(sections), groups)  # first, if they were asked for
    if result.by_name:
        sections.insert(1, Section("Slopes", lambda: _forests(result, "slope")))
        sections.append(Section("Pooling", lambda: _pooling(result)))
    return sections


def _summary(rows: Sequence[Calibrated]) -> Iterator[Block]:
    for block in overview(rows, "Score"):
        if isinstance(block, ReportTable) and len(rows) > 1:
            yield replace(block, opens=lambda at, _: _alone(rows[at]))
        else:
            yield block


def _alone(row: Calibrated) -> Section | None:
    if not row.scores.size:
        return None
    return Section(row.name, lambda: overview([row], "", f"Calibration of {row.name}"))


def _forests(result: Calibration, key: str) -> Iterator[Block]:
    grouped = [
        (groups, pooled) for groups, pooled in zip(result.groups, result.pooled, strict=True) if pooled
    ]
    return (_forest(*each, key) for each in grouped[:MOST_FORESTS])


def _forest(groups: Sequence[Calibrated], pooled: PooledCalibration, key: str) -> Forest:
    return pooled_forest(
        f"{LABELS[key]} of {pooled.name} by {pooled.by_name}",
        LABELS[key],
        [(str(row.group), getattr(row, key)) for row in groups],
        getattr(pooled, key),
        used=[entry_of(row, key) is not None for row in groups],
        noun=group_noun(pooled.by_name),
        reference=1,
        details={"Pos.": [row.n_positive for row in groups], "Neg.": [row.n_negative for row in groups]},
        opens=lambda at: _alone(groups[at]),
    )


def _pooling(result: Calibration) -> Iterator[Block]:
    for pooled in filter(None, result.pooled):
        measures = [(LABELS[key], measure) for key in SCALES if (measure := getattr(pooled, key))]
        rows: list[list[Cell]] = [
            [
                label,
                each.mean,
                range_text(each.prediction, 3),
                f"{each.i_squared:.0%}",
                PValue(each.homogeneity_p),
            ]
            for label, each in measures
        ]
        if rows:
            yield ReportTable(
                pooled.name, ["", "Pooled", f"New {group_noun(pooled.by_name)}", "I²", "p"], rows
            )
    yield side_by_side(result.results, str(result.by_name), ("intercept", "brier"))


def _methods(result: Calibration) -> Iterator[str]:
    yield (
        "Calibration was assessed by the ratio of observed to expected events, the calibration intercept and "
        "slope, and a curve from a logistic regression on a restricted cubic spline of the log odds "
        "(Van Calster et al. 2016). Overall accuracy was the Brier score. All have 95% intervals. Clinical "
        "use was assessed by the net benefit at each threshold (Vickers and Elkin 2006)."
    )
    if result.prevalence:
        yield f"The net benefit was reweighted to a prevalence of {result.prevalence:g}."
    if result.id_name:
        yield "Rows of one subject were taken as a cluster in every variance."
    if any(result.pooled):
        yield f"The groups' measures were pooled {methods.POOLING}"
        yield (
            "Observed over expected was pooled on the log scale and the Brier score on the square-root "
            "scale. Where weights from the groups' own variances would bias a mean, each variance was drawn "
            "toward the one that the group's size predicts."
        )
