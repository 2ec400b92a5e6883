"""The ROC curve, the two classes' scores, and the forest of groups' AUCs."""

import math
from collections.abc import Callable, Sequence

from mlhet.core.effects.measures.column import Measures, Ranking
from mlhet.core.effects.measures.pooling import GroupAreas, can_pool
from mlhet.core.effects.measures.rates import split_at
from mlhet.core.result import Estimate
from mlhet.core.stats.pooling import RandomEffects
from mlhet.views.effects.wording import group_noun, threshold_text
from mlhet.views.report import Curves, Forest, Histogram, Section, Series
from mlhet.views.text import p_text

MOST_CURVES = 6
MOST_FORESTS = 6

DIAGONAL = Series("", [0, 1], [0, 1], "reference")


def roc_chart(rows: Sequence[Measures]) -> Curves:
    """Each curve with its threshold's dot. One alone gets its band."""
    rows = [row for row in rows if row.curves.scores.has_both_classes]
    title = "ROC"
    if len(rows) > MOST_CURVES:
        title = f"ROC of the {MOST_CURVES} highest AUCs"
        rows = sorted(rows, key=lambda row: -row.auc.value)[:MOST_CURVES]
    if len(rows) == 1:
        return banded_roc(rows[0], rows[0], title)
    series = [DIAGONAL]
    for row in rows:
        series.append(
            Series(f"{row.name} ({row.auc.value:.3f})", *row.curves.roc[:2], subjects=row.curves.scores.size)
        )
        series.append(_dot("", row, row, len(series) - 1))
    return _roc(title, series)


def banded_roc(ranking: Ranking, whole: Measures, title: str) -> Curves:
    """The dot is at the threshold of `whole`."""
    x, y, low, high = ranking.curves.roc
    curve = Series(
        f"AUC {ranking.auc.value:.3f}", x, y, band=(low, high), subjects=ranking.curves.scores.size
    )
    return _roc(
        title, [DIAGONAL, curve, _dot(f"threshold {threshold_text(whole.threshold)}", ranking, whole, 1)]
    )


def _roc(title: str, series: Sequence[Series]) -> Curves:
    return Curves(title, "1 − specificity", "Sensitivity", series, (0, 1), (0, 1), square=True)


def _dot(name: str, ranking: Ranking, whole: Measures, curve: int) -> Series:
    scores = ranking.curves.scores
    missed, cleared = split_at(scores, whole.threshold, whole.signed)
    x, y = 1 - cleared / len(scores.negative), 1 - missed / len(scores.positive)
    return Series(name, [x], [y], "points", belongs_to=curve)


def scores_chart(row: Measures) -> Histogram:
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


def auc_forest(whole: Measures, within: GroupAreas, opens: Callable[[int], Section | None]) -> Forest:
    areas = within.areas.values()
    return pooled_forest(
        f"AUC of {whole.name} by {within.by_name}",
        "AUC",
        [(name, group.auc) for name, group in within.areas.items()],
        within.pooled,
        used=[can_pool(group.auc) for group in areas],
        noun=group_noun(within.by_name),
        reference=0.5,
        details={
            "Pos.": [len(group.curves.scores.positive) for group in areas],
            "Neg.": [len(group.curves.scores.negative) for group in areas],
        },
        opens=opens,
    )


def pooled_forest(
    title: str,
    x_label: str,
    rows: Sequence[tuple[str, Estimate]],
    pooled: RandomEffects | None,
    *,
    used: Sequence[bool],
    noun: str,
    reference: float | None,
    details: dict[str, Sequence[int]],
    opens: Callable[[int], Section | None] | None = None,
) -> Forest:
    """Groups above their pooled estimate and the range for a new one. `used` says which were pooled."""
    if pooled is None:
        return Forest(title, x_label, rows, reference=reference, details=details, opens=opens)
    summaries = [("Pooled", pooled.mean)]
    if not math.isnan(pooled.prediction.low):
        summaries.append((f"New {noun}", pooled.prediction))
    shares = iter(pooled.weights)
    weights = [next(shares) if was_used else 0.0 for was_used in used]
    footnote = (
        f"I² {pooled.i_squared:.0%}, τ {pooled.tau:.3f}; "
        f"test that all {noun}s are alike: {p_text(pooled.homogeneity_p)}"
    )
    return Forest(title, x_label, rows, summaries, reference, details, weights, footnote, opens)
