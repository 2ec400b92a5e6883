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


def gaps_in(
    sample: ScoreSample, whole: Measures, groups: Sequence[Measures], prevalence: float | None
) -> list[Gap]:
    """The gaps between one column's groups; none unless they are fixed."""
    if sample.reference is None:
        return []
    # In a sample that was drawn by class, a group's observed/expected says nothing.
    in_calibration: tuple[str, ...] = ("slope",) if prevalence else ("observed_expected", "slope")
    in_calibration = in_calibration if whole.curves.scores.could_be_probabilities else ()

    def estimates(row: Measures) -> dict[str, Estimate]:
        found = {key: value for key in COMPARED if (value := getattr(row, key)) is not None}
        return found | {key: getattr(row.calibrated, key) for key in in_calibration}

    def statistics(row: Measures) -> tuple[SortedScores, dict[str, Statistic]]:
        scores = row.curves.scores
        if not scores.has_both_classes:
            return scores, {}
        found = rate_statistics(scores, hits_at(scores, row.threshold, row.signed), prevalence)
        if row.concordance:
            from mlhet.core.effects.ordered.concordance import concordance_statistic

            found["concordance"] = concordance_statistic(scores)
        return scores, {
            "auc": auc_statistic(scores),
            **found,
            **(row.calibrated.statistics if in_calibration else {}),
        }

    return gaps_between(
        groups, sample.reference, estimates, statistics if sample.groups_share_subjects else None
    )
