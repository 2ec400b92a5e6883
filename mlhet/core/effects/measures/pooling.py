"""Random-effects pooling of groups' AUCs on the logit scale."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from mlhet.core.effects.measures.column import Ranking
from mlhet.core.result import Estimate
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
    """Of fixed groups, which are compared with it and not pooled."""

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
    usable = [
        (*_on_logit_scale(auc, positives, negatives), 1 / (1 / positives + 1 / negatives))
        for auc, positives, negatives in groups
        if can_pool(auc)
    ]
    return random_effects(*zip(*usable, strict=True)).through(expit) if len(usable) > 1 else None


def _on_logit_scale(auc: Estimate, positives: float, negatives: float) -> tuple[float, float]:
    """An AUC of 0 or 1 is pooled as if its closest two subjects were tied."""
    value, se = auc.value, auc.se or 0.0
    if se == 0:
        half_pair = 0.5 / (positives * negatives)
        value, se = abs(value - half_pair), math.sqrt(2) * half_pair
    return logit(value), (se / (value * (1 - value))) ** 2
