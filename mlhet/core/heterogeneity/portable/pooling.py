"""Centres' results, pooled as `effect --by` and `calibration --by` pool the groups of one table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from mlhet.core.effects.calibration.pooling import PooledCalibration, pool_summaries
from mlhet.core.effects.measures.pooling import can_pool, pool_aucs
from mlhet.core.errors import InputError, listing
from mlhet.core.heterogeneity.portable.centres import Centre
from mlhet.core.result import Estimate, Result
from mlhet.core.stats.pooling import RandomEffects, random_effects
from mlhet.core.stats.scales import expit, logit


@dataclass(frozen=True, repr=False, eq=False)
class PooledCentres(Result):
    centres: tuple[Centre, ...]
    is_pooled: tuple[bool, ...]
    """For each centre. One with a single class has no AUC to pool."""
    spread: RandomEffects
    """Of the AUCs, pooled on the logit scale."""
    calibration: PooledCalibration | None
    """Of the centres that sent theirs, if two did."""
    are_published: bool

    @property
    def auc(self) -> Estimate:
        return self.spread.mean

    @property
    def new_site_range(self) -> Estimate:
        """The 95% prediction interval for the true AUC at one new site. It needs three centres."""
        return self.spread.prediction

    @property
    def i_squared(self) -> float:
        return self.spread.i_squared


def pool_centres(centres: Sequence[Centre], *, are_published: bool = False) -> PooledCentres:
    has_sizes = all(each.sizes for each in centres if can_pool(each.auc))
    # An AUC of 0 or 1 has a logit only by way of its classes' sizes.
    is_pooled = tuple(can_pool(each.auc) and (has_sizes or 0 < each.auc.value < 1) for each in centres)
    usable = [each for each, used in zip(centres, is_pooled, strict=True) if used]
    if len(usable) < 2:
        raise InputError(
            f"Pooling needs two AUCs with standard errors, and there {'is one' if usable else 'are none'}. "
            "Give each centre's result."
        )
    if has_sizes:
        spread = pool_aucs((each.auc, *each.sizes) for each in usable if each.sizes)
    else:
        aucs = [(each.auc.value, each.auc.se or math.nan) for each in usable]
        variances = [(se / (value * (1 - value))) ** 2 for value, se in aucs]
        spread = random_effects([logit(value) for value, _ in aucs], variances).through(expit)
    assert spread is not None
    summaries = [each.calibration for each in centres if each.calibration]
    calibration = pool_summaries("", "centre", summaries) if len(summaries) > 1 else None
    left_out = listing(each.name for each, used in zip(centres, is_pooled, strict=True) if not used)
    lacking = listing(each.name for each in centres if not each.calibration)
    return PooledCentres(
        tuple(centres),
        is_pooled,
        spread,
        calibration,
        are_published,
        cautions=(f"Not pooled, for lack of an AUC with a standard error: {left_out}.",) * bool(left_out),
        notes=(f"There is no calibration from {lacking}.",) * bool(summaries and lacking),
    )
