"""Random-effects pooling of groups' AUCs on the logit scale."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from mlhet.core.effects.measures.column import Ranking
from mlhet.core.result import Estimate
from mlhet.core.stats.intervals import auc_score_limit
from mlhet.core.stats.normal import Z95
from mlhet.core.stats.pooling import RandomEffects, random_effects
from mlhet.core.stats.scales import expit, logit


@dataclass(frozen=True, kw_only=True)
class Pooled(RandomEffects):
    """`tau` is the SD of the groups' true logit AUCs."""

    name: str

    @property
    def auc(self) -> Estimate:
        return self.mean


@dataclass(frozen=True, eq=False)
class GroupAreas:
    """One score's AUC within each group."""

    by_name: str
    areas: Mapping[str, Ranking]
    pooled: Pooled | None
    reference: str | None = None
    """The reference group, if the groups are fixed. They are then compared with it, and not pooled."""

    @property
    def nearly_perfect(self) -> list[str]:
        return [
            name
            for name, group in self.areas.items()
            if can_pool(group.auc)
            and is_nearly_perfect(group.auc.value, *group.curves.scores.effective_units)
        ]

    @classmethod
    def of(cls, name: str, by_name: str, areas: Mapping[str, Ranking], reference: str | None) -> "GroupAreas":
        if reference is not None:
            return cls(by_name, areas, None, reference)
        pooled = pool_aucs((group.auc, *group.curves.scores.effective_units) for group in areas.values())
        return cls(by_name, areas, Pooled(name=name, **vars(pooled)) if pooled else None)


def can_pool(auc: Estimate) -> bool:
    return (auc.se or 0) > 0 or (auc.se == 0 and auc.value in (0, 1))


def pool_aucs(groups: Iterable[tuple[Estimate, float, float]]) -> RandomEffects | None:
    """From each group's AUC with its error, and its subjects in each class. None unless two `can_pool`."""
    usable = [on_logit_scale(*group) for group in groups if can_pool(group[0])]
    return random_effects(*zip(*usable, strict=True)).through(expit) if len(usable) > 1 else None


def is_nearly_perfect(auc: float, positives: float, negatives: float) -> bool:
    """Whether an AUC is within half a subject of 0 or 1, like a share with an empty cell.

    Near 1 an AUC varies as a share of about 4mn / (m + n) subjects does (Newcombe 2006).
    """
    return min(auc, 1 - auc) * 4 / (1 / positives + 1 / negatives) < 0.5


def on_logit_scale(auc: Estimate, positives: float, negatives: float) -> tuple[float, float, float]:
    """The logit, its variance, and the group's size for `random_effects`.

    A nearly perfect AUC has a huge logit, whose DeLong variance stays near 2 however few subjects it rests
    on. So its error is read from its confidence limit instead, as for a study that reports none (Debray et
    al. 2017), and is not replaced by one for its size. An AUC of 1 first gets one tied pair.
    """
    value = abs(auc.value - 0.5 / (positives * negatives)) if auc.value in (0, 1) else auc.value
    variance = ((auc.se or 0) / (value * (1 - value))) ** 2
    if not is_nearly_perfect(auc.value, positives, negatives):
        return logit(value), variance, 1 / (1 / positives + 1 / negatives)
    limit = auc_score_limit(max(auc.value, 1 - auc.value), positives, negatives)
    return logit(value), max(variance, ((abs(logit(value)) - logit(limit)) / Z95) ** 2), math.nan
