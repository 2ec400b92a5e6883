"""The report of `mlhet het pool`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from mlhet.core.effects.calibration.pooling import SCALES, entry_of
from mlhet.core.heterogeneity.portable.centres import Centre
from mlhet.core.heterogeneity.portable.pooling import PooledCentres
from mlhet.core.stats.pooling import RandomEffects
from mlhet.views.effects.charts import pooled_forest
from mlhet.views.effects.measures import spread_data
from mlhet.views.effects.methods import POOLING
from mlhet.views.effects.wording import range_text, with_range
from mlhet.views.report import Cell, Forest, Report, Section

_CALIBRATION = {"observed_expected": "Observed/expected", "slope": "Calibration slope"}

GLOSSARY = {
    "AUC": "The chance that a case scores above a control: 0.5 is chance, and 1 is perfect.",
    "Pooled": "The mean over centres like these, by random effects.",
    "New site": "Where the true value at one further site should lie, 95 times in 100.",
    "Observed/expected": "The events that happened, over those predicted. Above 1, the risks are too low.",
    "Calibration slope": "1 is ideal. Under 1 the risks are too extreme, and above 1 too cautious.",
}


def report(result: PooledCentres) -> Report:
    sections = [Section("AUC", lambda: [_auc_forest(result)])]
    sections += (
        Section(label, lambda key=key: [_calibration_forest(result, key)])  # type: ignore[misc]
        for key, label in _CALIBRATION.items()
        if key in _calibration(result)
    )
    return Report(
        understood=_understood(result),
        verdict=" ".join(_verdict(result)),
        cautions=result.cautions,
        sections=sections,
        notes=result.notes,
        data={
            **_pooled_data(result),
            "centres": [_centre_data(*each) for each in zip(result.centres, _weights(result), strict=True)],
        },
        records=lambda: _records(result),
        methods=" ".join(_methods(result)),
        glossary=GLOSSARY,
    )


def _noun(result: PooledCentres) -> str:
    return "studies" if result.are_published else "centres"


def _calibration(result: PooledCentres) -> dict[str, RandomEffects]:
    return {key: pooled for key in SCALES if (pooled := getattr(result.calibration, key, None))}


def _understood(result: PooledCentres) -> str:
    text = f"{len(result.centres):,} {_noun(result)}"
    if all(sizes := [each.counts for each in result.centres]):
        positives, negatives = map(sum, zip(*sizes, strict=True))
        text += f", with {positives:,} positive and {negatives:,} negative subjects"
    return f"{text}."


def _verdict(result: PooledCentres) -> Iterator[str]:
    yield f"AUC {with_range(result.auc)}, pooled over {result.spread.n_groups:,} {_noun(result)}."
    if expected := range_text(result.new_site_range):
        yield f"Expect {expected} at a new site."
    else:
        yield f"Two {_noun(result)} give no range for a new site."
    pooled = _calibration(result)
    parts = [
        f"{label.lower()} {with_range(pooled[key].mean)}"
        for key, label in _CALIBRATION.items()
        if key in pooled
    ]
    if parts:
        yield f"Pooled {' and '.join(parts)}, where 1 is ideal."


def _sizes(centres: Sequence[Centre]) -> dict[str, Any]:
    sizes = [each.counts or (None, None) for each in centres]
    has_any = any(each.counts for each in centres)
    return dict(zip(("Pos.", "Neg."), zip(*sizes, strict=True), strict=True)) if has_any else {}


def _caption(result: PooledCentres, what: str) -> str:
    return (
        f"{what} of each of the {_noun(result)}, with its 95% interval; a larger square has more weight. "
        "Pooled is the random-effects mean, and New site the 95% prediction interval."
    )


def _auc_forest(result: PooledCentres) -> Forest:
    forest = pooled_forest(
        f"AUC of the {_noun(result)}",
        "AUC",
        [(each.name, each.auc) for each in result.centres],
        result.spread,
        used=result.is_pooled,
        noun="site",
        reference=0.5,
        details=_sizes(result.centres),
    )
    return replace(forest, caption=_caption(result, "The area under the ROC curve (AUC)"))


def _calibration_forest(result: PooledCentres, key: str) -> Forest:
    centres, label = [each for each in result.centres if each.calibration], _CALIBRATION[key]
    forest = pooled_forest(
        f"{label} of the centres",
        label,
        [(each.name, getattr(each.calibration, key)) for each in centres],
        _calibration(result)[key],
        used=[entry_of(each.calibration, key) is not None for each in centres if each.calibration],
        noun="site",
        reference=1,
        details=_sizes(centres),
    )
    return replace(forest, caption=f"{_caption(result, label)} The dotted line is ideal.")


def _weights(result: PooledCentres) -> list[float]:
    shares = iter(result.spread.weights)
    return [next(shares) if used else 0.0 for used in result.is_pooled]


def _centre_data(centre: Centre, weight: float) -> dict[str, Cell]:
    positives, negatives = centre.counts or (None, None)
    data: dict[str, Cell] = {"name": centre.name, "n_positive": positives, "n_negative": negatives}
    data |= {"auc": centre.auc, "weight": weight}
    return data | {key: getattr(centre.calibration, key) for key in SCALES if centre.calibration}


def _pooled_data(result: PooledCentres) -> dict[str, Cell]:
    data: dict[str, Cell] = {"auc": result.auc, "new_site_range": result.new_site_range}
    data |= {key: cell for key, cell in spread_data(result.spread).items() if key != "prediction"}
    for key, pooled in _calibration(result).items():
        data |= {key: pooled.mean, **spread_data(pooled, f"{key}_")}
    return data


def _records(result: PooledCentres) -> Iterator[dict[str, Cell]]:
    for centre, weight in zip(result.centres, _weights(result), strict=True):
        yield {"kind": "centre", **_centre_data(centre, weight)}
    yield {"kind": "pooled", **_pooled_data(result)}


def _methods(result: PooledCentres) -> Iterator[str]:
    if result.are_published:
        yield (
            "Where a study gave no standard error of its AUC, that was taken from the width of its interval "
            "on the logit scale, or else from its numbers of cases and controls (Newcombe 2006)."
        )
    else:
        yield "Each centre analysed its own subjects, and its summary results were combined."
    yield f"The AUCs were pooled on the logit scale {POOLING}"
    if _calibration(result):
        yield (
            "The ratios of observed to expected events were pooled likewise on the log scale, the Brier "
            "scores on the square-root scale, and the calibration intercepts and slopes as they are."
        )
