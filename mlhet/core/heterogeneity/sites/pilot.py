"""What an analysis of sites hands to the planner."""

import math
from collections.abc import Sequence

import numpy as np

from mlhet.core.heterogeneity.model.pilot import LearningPoint, Pilot
from mlhet.core.heterogeneity.sites.patterns.measurement import Measured
from mlhet.core.result import Account, Estimate
from mlhet.core.stats.intervals import logit_limits

WEAK_AUC = 0.65
"""Below this a learning curve has hardly begun to rise, and its continuation is too low."""


def pilot_of(
    points: tuple[LearningPoint, ...],
    aucs: Sequence[Estimate],
    weights: np.ndarray,
    mean: Estimate,
    measured: Measured,
) -> Pilot:
    """`aucs` are the sites' when held out, and `mean` is their mean with these `weights`."""
    shares, count = weights / weights.sum(), len(weights)
    spread = np.array([auc.value for auc in aucs]) - mean.value
    # The mean's error across sites. Its interval is never narrower than the one for these particular sites.
    se = math.sqrt(shares**2 @ (spread**2 / (1 - shares)))
    over_sites = Estimate(mean.value, *logit_limits(mean.value, se, count - 1)).spanning(mean)
    # A site's own weights distort its estimate of the shared ones, however many subjects it has. That is the
    # design effect of cluster sampling (Kish 1965).
    has_signal = not math.isnan(measured.pattern.f.value)
    own = measured.pattern.own_variance
    crowding = 2 * own / (1 + own) / len(measured.names) * has_signal
    cautions = []
    if count < 3:
        cautions.append("Two sites cannot show how much others may differ, so the limits are very wide.")
    if mean.value < WEAK_AUC:
        cautions.append(
            f"The pilot's signal is weak (an AUC of {mean.value:.2f}), so take this forecast as a floor. "
            "A larger study may do better than its curve suggests."
        )
    return Pilot(points, over_sites, measured.pattern.f, crowding, Account(cautions=tuple(cautions)))
