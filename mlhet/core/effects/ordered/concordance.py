"""How often, of two subjects, the one with the earlier event has the higher score (Uno et al. 2011).

Only events up to the horizon count. Each pair is weighted by 1 over the chance that both were followed for
long enough to compare them. Someone with a competing event never has the event, so they are compared with
every later case too (Wolbers et al. 2014).
"""

import math

import numpy as np

from mlhet.core.compiled import kernel
from mlhet.core.effects.ordered.ranks import SortedScores
from mlhet.core.result import Estimate
from mlhet.core.stats.censoring import CensoringWeights
from mlhet.core.stats.influence import Statistic
from mlhet.core.stats.intervals import wilson_with_error


def concordance(scores: SortedScores) -> Estimate | None:
    """None without a follow-up time."""
    if not scores.is_timed:
        return None
    statistic = concordance_statistic(scores)
    if min(scores.units) < 2:
        return Estimate(statistic.value)
    units, weights = scores.study.units, scores.study.weights
    # One case out of place would be discordant in half of its pairs, so each case counts as two rows below.
    cases = scores.totals[0] / scores.typical_weights[0] / units.design_effect(statistic.influence, weights)
    return wilson_with_error(statistic.value, units.error(statistic.influence), 2 * cases, scores.df)


def concordance_statistic(scores: SortedScores) -> Statistic:
    study = scores.study
    follow_up, horizon = study.follow_up, study.horizon
    if follow_up is None or horizon is None or not scores.has_both_classes:
        return Statistic(math.nan, np.full(study.n_rows, math.nan))
    own = np.ones(study.n_rows) if study.design_weights is None else study.design_weights
    # Pairs span the sites, so one curve of censoring serves all of them.
    censoring = CensoringWeights(follow_up, horizon, own)
    is_case = follow_up.had_event_by(horizon)
    step = 2 * np.unique(np.minimum(follow_up.time, horizon), return_inverse=True)[1] + ~is_case
    ranks = np.unique(np.concatenate([*scores.classes, scores.lost]), return_inverse=True)[1]
    order = np.argsort(step)

    def pairs(earlier: np.ndarray, later: np.ndarray, case_is_earlier: bool) -> tuple[np.ndarray, np.ndarray]:
        """Each row's weight of concordant pairs and of all pairs: as the earlier one, and as the later."""
        falling = ranks.max() - ranks
        first, second = (ranks, falling) if case_is_earlier else (falling, ranks)
        return earlier * _passed(order[::-1].copy(), step, first, later), later * _passed(
            order, step, second, earlier
        )

    as_case, as_control = pairs(is_case * own / censoring.chance**2, own, True)
    sums, slopes = as_case + as_control, 2 * as_case
    if follow_up.competing is not None:
        both = sum(pairs(follow_up.competing * censoring.weights, is_case * censoring.weights, False))
        sums, slopes = sums + both, slopes + both
    concordant, total = sums.sum(axis=1) / 2
    value = float(concordant / total)
    residual = np.array([1, -value]) / total
    return Statistic(value, residual @ sums + censoring.through_chances(residual @ slopes))


@kernel()
def _passed(order: np.ndarray, step: np.ndarray, ranks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each row, the weight of the steps that `order` has passed: that of lower rank, and all of it.

    An equal rank counts half. A Fenwick tree holds the running sums, so the cost is n log n.
    """
    n = len(order)
    tree, tied, passed = np.zeros(n + 1), np.zeros(n), np.empty((2, n))
    total, added = 0.0, 0
    for position in range(n):
        row = order[position]
        while step[order[added]] != step[row]:
            other = order[added]
            added += 1
            total += weights[other]
            tied[ranks[other]] += weights[other]
            node = ranks[other] + 1
            while node <= n and weights[other] > 0:
                tree[node] += weights[other]
                node += node & -node
        below, node = tied[ranks[row]] / 2, ranks[row]
        while node > 0:
            below += tree[node]
            node -= node & -node
        passed[0, row], passed[1, row] = below, total
    return passed
