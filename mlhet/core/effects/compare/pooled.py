"""The difference between two models, pooled over groups such as sites."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import copysign, nan

from mlhet.core.effects.compare.differences import Pair
from mlhet.core.result import Estimate
from mlhet.core.stats.distributions import t95
from mlhet.core.stats.multiplicity import holm
from mlhet.core.stats.pooling import RandomEffects, random_effects, variances_by_size


@dataclass(frozen=True, kw_only=True)
class PooledDifference(RandomEffects):
    p_adjusted: float
    """By Holm's method, over the pairs of score columns."""


@dataclass(frozen=True)
class PooledPair:
    """The first less the second. A difference is None where fewer than two groups give it a variance."""

    first: str
    second: str
    auc: PooledDifference | None
    brier: PooledDifference | None


def pool_pairs(pairs: Iterable[Pair]) -> tuple[PooledPair, ...]:
    """From the paired tests within groups."""
    tests = defaultdict(list)
    for pair in pairs:
        if pair.group is not None:
            tests[pair.first, pair.second].append(pair)
    aucs = _pool_each([[(pair.auc_difference, pair.n) for pair in among] for among in tests.values()])
    briers = _pool_each(
        [[(pair.brier.difference, pair.n) for pair in among if pair.brier] for among in tests.values()]
    )
    return tuple(
        PooledPair(*names, auc, brier) for names, auc, brier in zip(tests, aucs, briers, strict=True)
    )


def is_poolable(difference: Estimate) -> bool:
    return difference.low < difference.high


def _pool_each(differences: Sequence[Sequence[tuple[Estimate, int]]]) -> list[PooledDifference | None]:
    pooled = list(map(_pool, differences))
    adjusted = holm([each.p_value if each else nan for each in pooled]).tolist()
    return [
        PooledDifference(**vars(each.through(lambda x: min(max(x, -1.0), 1.0))), p_adjusted=p)
        if each
        else None
        for each, p in zip(pooled, adjusted, strict=True)
    ]


def _pool(differences: Sequence[tuple[Estimate, int]]) -> RandomEffects | None:
    """From each group's difference and rows.

    Where two models differ little, their difference also varies little. Weighted by its own variance, such a
    group would pull the pooled difference toward 0.
    """
    usable = [(each.value, (each.se or nan) ** 2, rows) for each, rows in differences if is_poolable(each)]
    if len(usable) < 2:
        return None
    values, variances, sizes = zip(*usable, strict=True)
    pooled = random_effects(values, variances_by_size(variances, sizes))
    # If a few groups all show small differences by chance, they also agree closely, and the interval hides
    # how large the difference may be. So its limit away from 0 is at least t standard errors from the mean.
    mean = pooled.mean
    far = mean.value + copysign(t95(len(values) - 1) * (mean.se or 0), mean.value)
    mean = mean.spanning(Estimate(far, far, far))
    return replace(pooled, mean=mean, prediction=pooled.prediction.spanning(mean))
