"""The report of weight vectors compared."""

import math
from collections.abc import Iterator
from dataclasses import astuple

import numpy as np

from mlhet.core.heterogeneity.weights.comparison import VERDICTS, WeightComparison
from mlhet.views.heterogeneity.glossary import EQUATIONS
from mlhet.views.heterogeneity.wording import at_angle
from mlhet.views.report import Block, Cell, Curves, HeatMap, Paragraph, Report, ReportTable, Section, Series

_FEATURES_SHOWN = 5
_PAIRS_SHOWN = 15
_VECTORS_SHOWN = 4
_POINTS_SHOWN = 2000
_CORRECTIONS = {
    None: "It was not corrected for sampling noise, so it understates how alike the sites are.",
    "halves": "Sampling noise was divided out, as measured by the cosine between each site's two halves.",
    "sample size": "Sampling noise was divided out, as expected for mean-difference weights of this size.",
}


def report(result: WeightComparison) -> Report:
    kinds = {verdict: result.verdicts == verdict for verdict in VERDICTS}
    return Report(
        understood=f"{len(result.names)} {'sites' if result.correction == 'halves' else 'vectors'} with "
        f"{len(result.features):,} weights, matched by {'name' if result.by_name else 'position'}",
        verdict=_verdict(result),
        cautions=result.cautions,
        sections=[
            Section("Summary", lambda: _summary(result, kinds)),
            Section("Features", lambda: _features(result, kinds)),
            *[Section("Pairs", lambda: [_pairs(result)])] * (len(result.pairs) > 1),
            *[Section("Noise", lambda: [_noise(result)])] * bool(result.correction),
        ],
        data={
            "f": result.f,
            "angle": result.angle,
            "cosine": result.cosine,
            "cosine_angle": result.cosine_angle,
            "correction": result.correction,
            "names": result.names,
            "reliabilities": result.reliabilities,
            "n_features": len(result.features),
            "pairs": result.pairs,
            "features": {
                verdict: [result.features[j] for j in _by_size(result, kinds[verdict])]
                for verdict in VERDICTS[:3]
            },
        },
        records=lambda: _records(result),
        notes=result.notes,
        methods="The agreement of the models was measured as the cosine of their weight vectors (Schnack and "
        f"Kahn 2016). {_CORRECTIONS[result.correction]}",
        glossary=EQUATIONS,
    )


def _by_size(result: WeightComparison, chosen: np.ndarray) -> np.ndarray:
    positions = np.flatnonzero(chosen)
    return positions[np.argsort(-np.sum(result.weights[:, positions] ** 2, axis=0), kind="stable")]


def _verdict(result: WeightComparison) -> str:
    cosine = "mean raw cosine" if len(result.pairs) > 1 else "raw cosine"
    raw = f"The {cosine} is {result.cosine:z.2f}{at_angle(result.cosine_angle)}."
    if result.correction is None:
        return raw
    if math.isnan(result.f):
        return f"These weights are too noisy to tell f. {raw}"
    return f"Corrected for noise, f is {result.f:z.2f}{at_angle(result.angle)}. {raw}"


def _noise(result: WeightComparison) -> Block:
    if result.correction == "halves":
        rows = list(zip(result.names, result.reliabilities, strict=True))
        return ReportTable(
            "The noise in each site's weights", ["Site", "Cosine of its halves"], rows, digits=2
        )
    return Paragraph(f"Identical sites of this size would have a cosine of {result.reliabilities[0]:.2f}.")


def _pairs(result: WeightComparison) -> ReportTable:
    columns = ["First", "Second", "Cosine", "Its angle", *(["f"] if result.correction else [])]
    rows = [astuple(pair)[: len(columns)] for pair in sorted(result.pairs, key=lambda pair: pair.cosine)]
    return ReportTable("The least alike first", columns, rows, digits=2, most_printed=_PAIRS_SHOWN)


def _summary(result: WeightComparison, kinds: dict[str, np.ndarray]) -> Iterator[Block]:
    yield _chart(result)
    yield ReportTable(
        "The features' verdicts",
        ["Verdict", "Features", "Part of the cosine"],
        [
            [name, int(chosen.sum()), float(result.contributions[chosen].sum())]
            for name, chosen in kinds.items()
        ],
    )


def _features(result: WeightComparison, kinds: dict[str, np.ndarray]) -> Iterator[Block]:
    largest = [j for verdict in VERDICTS[:3] for j in _by_size(result, kinds[verdict])[:_FEATURES_SHOWN]]
    names, weights = result.names, result.weights
    if len(names) > _VECTORS_SHOWN:
        names = "Lowest", "Mean", "Highest"
        weights = np.array([weights.min(axis=0), weights.mean(axis=0), weights.max(axis=0)])
    if largest:
        yield ReportTable(
            "The largest weights of each verdict, scaled to a root mean square of 1",
            ["Feature", "Verdict", *names],
            [[result.features[j], str(result.verdicts[j]), *weights[:, j].tolist()] for j in largest],
            digits=2,
        )
    else:
        yield Paragraph("Every weight is minor.")


def _chart(result: WeightComparison) -> Curves | HeatMap:
    if len(result.names) > 2:
        cosines = result.weights @ result.weights.T / len(result.features)
        return HeatMap("Raw cosines", "Vector", "Vector", result.names, result.names, cosines, (-1, 1))
    shown = _by_size(result, np.ones(len(result.features), dtype=bool))[:_POINTS_SHOWN]
    first, second = result.weights[:, shown]
    reach = 1.05 * float(np.abs(result.weights).max())
    return Curves(
        "Weight against weight"
        if len(shown) == len(result.features)
        else f"The {len(shown):,} largest weights",
        result.names[0],
        result.names[1],
        [
            Series("equal", [-reach, reach], [-reach, reach], "reference"),
            Series("features", first, second, "points"),
        ],
        x_range=(-reach, reach),
        y_range=(-reach, reach),
        square=True,
    )


def _records(result: WeightComparison) -> Iterator[dict[str, Cell]]:
    for j, feature in enumerate(result.features):
        yield {
            "feature": feature,
            "verdict": str(result.verdicts[j]),
            "contribution": float(result.contributions[j]),
            **{
                f"weight {name}": w
                for name, w in zip(result.names, result.weights[:, j].tolist(), strict=True)
            },
        }
