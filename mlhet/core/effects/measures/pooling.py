"""Random-effects pooling of groups' AUCs on the logit scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from mlhet.core.effects.measures.column import Measures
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


def can_pool(group: Measures) -> bool:
    return (group.auc.se or 0) > 0 or (group.auc.se == 0 and group.auc.value in (0, 1))


def pool(name: str, groups: Sequence[Measures]) -> Pooled | None:
    usable = [_on_logit_scale(group) for group in groups if can_pool(group)]
    if len(usable) < 2:
        return None
    return Pooled(name=name, **vars(random_effects(*zip(*usable, strict=True)).through(expit)))


def _on_logit_scale(group: Measures) -> tuple[float, float]:
    """An AUC of 0 or 1 is pooled as if its closest two subjects were tied."""
    value, se = group.auc.value, group.auc.se or 0.0
    if se == 0:
        half_pair = 0.5 / math.prod(group.curves.scores.units)
        value, se = abs(value - half_pair), math.sqrt(2) * half_pair
    return logit(value), (se / (value * (1 - value))) ** 2
