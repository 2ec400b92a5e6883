"""How far each fixed group, such as one sex, lies from the reference group in each measure."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeVar

import numpy as np

from mlhet.core.effects.columns import Identity
from mlhet.core.effects.ordered.ranks import SortedScores
from mlhet.core.result import Estimate
from mlhet.core.stats.distributions import two_sided_p
from mlhet.core.stats.influence import Statistic
from mlhet.core.stats.intervals import difference_of
from mlhet.core.stats.multiplicity import holm
from mlhet.core.stats.normal import Z95

Group = TypeVar("Group", bound=Identity)


@dataclass(frozen=True, kw_only=True)
class Gap:
    score: str
    group: str
    reference: str
    measure: str
    """Its JSON key."""
    of_group: float
    of_reference: float
    difference: Estimate
    """The group less the reference."""
    p_value: float
    p_adjusted: float = math.nan
    """By Holm's method, over all the gaps of a result."""

    @property
    def least(self) -> float:
        """The smallest size that the interval allows."""
        return max(self.difference.low, -self.difference.high, 0.0)


def gaps_between(
    groups: Sequence[Group],
    reference: str,
    estimates: Callable[[Group], Mapping[str, Estimate]],
    statistics: Callable[[Group], tuple[SortedScores, Mapping[str, Statistic]]] | None = None,
) -> list[Gap]:
    """Each difference's interval is put together from the two groups' own, and so keeps their asymmetry.

    Where groups share subjects or clusters, give `statistics`: a group's scores, and its measures with their
    influences on the rows of `scores.study`. Two groups' errors are correlated through those.
    """
    base = next(group for group in groups if group.group == reference)

    @cache
    def by_unit(group: Group) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The group's subjects, and each one's influence on each measure."""
        if statistics is not None:
            scores, measures = statistics(group)
            if (study := scores.study).unit is not None:
                totals = {key: study.units.totals(each.influence) for key, each in measures.items()}
                return np.unique(study.unit), totals
        return np.empty(0, int), {}

    def correlation(group: Group, key: str) -> float:
        (ours, one), (theirs, other) = by_unit(group), by_unit(base)
        if key not in one or key not in other:
            return 0.0
        _, here, there = np.intersect1d(ours, theirs, assume_unique=True, return_indices=True)
        spread = math.sqrt((one[key] @ one[key]) * (other[key] @ other[key]))
        return float(one[key][here] @ other[key][there]) / spread if spread > 0 else 0.0

    gaps, of_base = [], estimates(base)
    for group in (group for group in groups if group is not base):
        for key, own in estimates(group).items():
            other = of_base.get(key, Estimate(math.nan))
            difference = difference_of(own, other, correlation(group, key))
            gaps.append(
                Gap(
                    score=group.score,
                    group=str(group.group),
                    reference=reference,
                    measure=key,
                    of_group=own.value,
                    of_reference=other.value,
                    difference=difference,
                    p_value=_p_value(difference),
                )
            )
    return gaps


def _p_value(difference: Estimate) -> float:
    """A p-value from the interval's limit nearer 0, so that it is under 0.05 exactly when 0 lies outside."""
    value = difference.value
    reach = value - difference.low if value > 0 else difference.high - value
    return two_sided_p(Z95 * value / reach) if reach > 0 else math.nan


def adjusted_together(gaps: Iterable[Gap]) -> tuple[Gap, ...]:
    gaps = list(gaps)
    adjusted = holm([gap.p_value for gap in gaps]).tolist()
    return tuple(replace(gap, p_adjusted=p) for gap, p in zip(gaps, adjusted, strict=True))


def largest_supported(gaps: Iterable[Gap]) -> Gap | None:
    """Of the gaps that stand after the adjustment, the one whose interval lies farthest from 0."""
    return max((gap for gap in gaps if gap.p_adjusted < 0.05), key=lambda gap: gap.least, default=None)
