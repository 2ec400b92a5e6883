"""The ROC curve, the two classes' scores, and the forest of groups' AUCs."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from mlhet.core.effects.measures.column import Measures, Ranking
from mlhet.core.effects.measures.pooling import GroupAreas, can_pool
from mlhet.core.effects.measures.rates import split_at
from mlhet.core.result import Estimate
from mlhet.core.stats.pooling import RandomEffects
from mlhet.views.effects.wording import class_names, group_noun, threshold_text, who_text, with_range
from mlhet.views.report import Curves, Forest, Histogram, Section, Series, StandsFor
from mlhet.views.text import p_text

MOST_CURVES = 6
MOST_FORESTS = 6

DIAGONAL = Series("", [0, 1], [0, 1], "reference")


def roc_chart(rows: Sequence[Measures], title: str = "ROC") -> Curves:
    """Each curve with its band, and a dot at its threshold."""
    rows, title = _drawn(rows, title)
    if len(rows) == 1:
        return banded_roc(rows[0], rows[0], title)
    series = [DIAGONAL]
    for row in rows:
        series.append(_roc_curve(f"{row.name} ({row.auc.value:.3f})", row))
        series.append(_dot("", row, row, len(series) - 1))
    caption = "The legend gives each AUC, and a dot marks each threshold."
    return _roc(title, series, f"{_on_whom(rows)} {caption}")


def _drawn(rows: Sequence[Measures], title: str) -> tuple[list[Measures], str]:
    rows = [row for row in rows if row.curves.scores.has_both_classes]
    if len(rows) <= MOST_CURVES:
        return rows, title
    return sorted(rows, key=lambda row: -row.auc.value)[
        :MOST_CURVES
    ], f"{title} of the {MOST_CURVES} highest AUCs"


def _on_whom(rows: Sequence[Measures]) -> str:
    described = [who_text(row, row.curves.scores) for row in rows]
    if len(set(described)) == 1:
        return f"From {described[0]}."
    return " ".join(f"{row.name}: {text}." for row, text in zip(rows, described, strict=True))


def banded_roc(ranking: Ranking, whole: Measures, title: str) -> Curves:
    """The dot is at the threshold of `whole`."""
    dot = _dot(f"threshold {threshold_text(whole.threshold)}", ranking, whole, 1)
    caption = f"From {who_text(whole, ranking.curves.scores)}. The AUC is {with_range(ranking.auc)}."
    return _roc(title, [DIAGONAL, _roc_curve(f"AUC {ranking.auc.value:.3f}", ranking), dot], caption)


def _roc_curve(name: str, ranking: Ranking) -> Series:
    x, y, low, high = ranking.curves.roc
    return Series(name, x, y, band=(low, high), subjects=sum(ranking.curves.scores.counts[:2]))


def _roc(title: str, series: Sequence[Series], caption: str) -> Curves:
    caption += " Bands are pointwise 95% intervals of the sensitivity. The diagonal is chance."
    return Curves(
        title, "1 − specificity", "Sensitivity", series, (0, 1), (0, 1), square=True, caption=caption
    )


def precision_chart(rows: Sequence[Measures], prevalence: float | None) -> Curves:
    rows, title = _drawn(rows, "Precision and recall")
    series = []
    for row in rows:
        scores = row.curves.scores
        x, y, low, high = row.curves.precision(prevalence)
        name = f"{row.name} ({row.average_precision.value:.3f})"
        series.append(Series(name, x, y, band=(low, high), subjects=scores.counts[0]))
    shares = {prevalence or row.curves.scores.prevalence for row in rows}
    caption = f"{_on_whom(rows)} The legend gives the average precision. Bands are pointwise 95% intervals."
    if len(shares) == 1:
        share = shares.pop()
        series.append(Series("", [0, 1], [share, share], "reference"))
        caption += f" The horizontal line is chance, at a prevalence of {share:.3g}."
    labels = "Sensitivity (recall)", "PPV (precision)"
    return Curves(title, *labels, series, (0, 1), (0, 1), square=True, caption=caption, is_detail=True)


def _dot(name: str, ranking: Ranking, whole: Measures, curve: int) -> Series:
    scores = ranking.curves.scores
    missed, cleared = map(scores.weight_of_lowest, (0, 1), split_at(scores, whole.threshold, whole.signed))
    x, y = 1 - cleared / scores.totals[1], 1 - missed / scores.totals[0]
    return Series(name, [x], [y], "points", belongs_to=curve)


def scores_chart(row: Measures) -> Histogram:
    bins, (positive, negative) = row.curves.bins, class_names(row)
    weighted = " The bars are weighted, and add up to each class's number of subjects." * (
        row.curves.scores.weights is not None
    )
    return Histogram(
        "Scores by class",
        row.score + (" (far scores are in the end bins)" if bins.clipped else ""),
        bins.edges,
        [
            (f"{positive} (positive, {row.n_positive:,})", bins.positive),
            (f"{negative} (negative, {row.n_negative:,})", bins.negative),
        ],
        [(f"threshold {threshold_text(row.threshold)}", row.threshold)],
        caption=(
            f"From {who_text(row, row.curves.scores)}.{weighted} Scores from the line up are called positive."
        ),
    )


def auc_forest(
    whole: Measures, within: GroupAreas, opens: Callable[[int], Section | None], can_filter: bool
) -> Forest:
    areas = within.areas.values()
    forest = pooled_forest(
        f"AUC of {whole.name} by {within.by_name}",
        "AUC",
        [(name, group.auc) for name, group in within.areas.items()],
        within.pooled,
        used=[can_pool(group.auc) for group in areas],
        noun=group_noun(within.by_name),
        reference=0.5,
        details={
            "Pos.": [group.curves.scores.counts[0] for group in areas],
            "Neg.": [group.curves.scores.counts[1] for group in areas],
        },
        opens=opens,
    )
    summaries = [("All rows", whole.auc)] if within.reference is not None else forest.summaries
    stands_for = [StandsFor(within.by_name, name) for name in within.areas] if can_filter else []
    return replace(forest, summaries=summaries, stands_for=stands_for)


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
    caption = f"Each {noun}'s estimate with its 95% interval."
    if pooled is None:
        return Forest(
            title, x_label, rows, reference=reference, details=details, opens=opens, caption=caption
        )
    caption += (
        " The pooled value is the random-effects mean, and a mark's size shows its weight in that mean."
    )
    summaries = [("Pooled", pooled.mean)]
    if not math.isnan(pooled.prediction.low):
        summaries.append((f"New {noun}", pooled.prediction))
        caption += f" The last line is the 95% prediction interval for the true value at a new {noun}."
    shares = iter(pooled.weights)
    weights = [next(shares) if was_used else 0.0 for was_used in used]
    footnote = (
        f"I² {pooled.i_squared:.0%}, τ {pooled.tau:.3f}; "
        f"test that all {noun}s are alike: {p_text(pooled.homogeneity_p)}"
    )
    return Forest(
        title, x_label, rows, summaries, reference, details, weights, footnote, opens, caption=caption
    )
