"""The measures in which fixed groups are compared with their reference."""

from collections.abc import Sequence

from mlhet.core.effects.gaps import Gap, gaps_between
from mlhet.core.effects.measures.column import Measures
from mlhet.core.effects.measures.rates import hits_at, rate_statistics
from mlhet.core.effects.ordered.auc import auc_statistic
from mlhet.core.effects.ordered.ranks import SortedScores
from mlhet.core.effects.sample import ScoreSample
from mlhet.core.result import Estimate
from mlhet.core.stats.influence import Statistic

COMPARED = ("auc", "concordance", "sensitivity", "specificity", "ppv", "npv")


def gaps_in(sample: ScoreSample, groups: Sequence[Measures], prevalence: float | None) -> list[Gap]:
    """Of one column's groups; none unless they are fixed."""

    def estimates(row: Measures) -> dict[str, Estimate]:
        return {key: value for key in COMPARED if (value := getattr(row, key)) is not None}

    def statistics(row: Measures) -> tuple[SortedScores, dict[str, Statistic]]:
        scores = row.curves.scores
        if not scores.has_both_classes:
            return scores, {}
        found = rate_statistics(scores, hits_at(scores, row.threshold, row.signed), prevalence)
        if row.concordance:
            from mlhet.core.effects.ordered.concordance import concordance_statistic

            found["concordance"] = concordance_statistic(scores)
        return scores, {"auc": auc_statistic(scores), **found}

    if sample.reference is None:
        return []
    return gaps_between(
        groups, sample.reference, estimates, statistics if sample.groups_share_subjects else None
    )
