"""The JSON and the CSV of calibration."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from mlhet.core.effects.calibration.analysis import Calibration
from mlhet.core.effects.calibration.measures import Calibrated
from mlhet.core.effects.calibration.pooling import SCALES, PooledCalibration
from mlhet.views.effects.calibration.wording import LABELS
from mlhet.views.effects.gaps import gap_data, gap_record
from mlhet.views.effects.measures import spread_data
from mlhet.views.report import Cell

_FACTS = ("name", "source", "label", "score", "group", "positive", "negative")
_COUNTS = ("n", "n_positive", "n_negative", "n_dropped", "expected")


def data_of(result: Calibration) -> dict[str, Any]:
    """The JSON of a result. Sampled groups may number thousands, so their calibration curves are left out."""
    has_curves = not result.by_name or result.reference is not None
    data: dict[str, Any] = {"results": [_entry(row, has_curves) for row in result.results]}
    if result.by_name:
        data["overall"] = [_entry(row, True) for row in result.overall]
    if pooled := [_pooled_data(each) for each in result.pooled if each]:
        data["pooled" if result.by_name else "within_sites"] = pooled
    if result.reference is not None:
        data["differences"] = list(map(gap_data, result.differences))
    if result.horizon is not None:
        data["horizon"] = result.horizon
    return data


def records_of(result: Calibration) -> Iterator[dict[str, Cell]]:
    for whole, groups, pooled in zip(result.overall, result.groups, result.pooled, strict=True):
        for row in (*groups, whole) if result.by_name else [whole]:
            yield {"kind": "group" if row.group else "overall", **_record(row)}
        if pooled and result.by_name:
            yield {"kind": "pooled", "source": whole.source, "score": whole.score, **_pooled_data(pooled)}
    yield from map(gap_record, result.differences)


def as_data(row: Calibrated, has_curves: bool = True) -> dict[str, Any]:
    """The measures of calibration, the net benefit and the curves."""
    benefit = row.net_benefit
    data = {key: getattr(row, key) for key in LABELS if key not in ("auc", "concordance")}
    data["net_benefit"] = _listed(benefit._asdict())
    data["useful_thresholds"] = [{"low": low, "high": high} for low, high in benefit.useful]
    if has_curves and (curve := row.curve):
        points = {key: getattr(curve, key) for key in ("predicted", "observed", "low", "high")}
        data |= {"curve": _listed(points), "mean_gap": curve.mean_gap, "bend_p": curve.bend_p}
    if has_curves and (groups := row.risk_groups):
        data["risk_groups"] = _listed(groups._asdict())
    return data


def _record(row: Calibrated) -> dict[str, Any]:
    record = {key: getattr(row, key) for key in (*_FACTS, *_COUNTS, *LABELS)}
    if row.concordance is None:
        del record["concordance"]
    else:
        record["n_censored"] = row.scores.counts[2]
    return record


def _entry(row: Calibrated, has_curves: bool) -> dict[str, Any]:
    entry = _record(row) | as_data(row, has_curves)
    if not row.population.is_simple:
        entry |= {"units": row.scores.units, "effective_units": row.scores.effective_units}
        entry["n_effective"] = row.population.effective_size
    return entry


def _listed(columns: Mapping[str, np.ndarray]) -> list[dict[str, float]]:
    points = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, point, strict=True)) for point in points]


def _pooled_data(pooled: PooledCalibration) -> dict[str, Any]:
    data: dict[str, Any] = {"name": pooled.name}
    for key in SCALES:
        measure = getattr(pooled, key)
        data |= {key: measure.mean, **spread_data(measure, f"{key}_")} if measure else {key: None}
    return data
