"""Multi-site data in the planner's terms, and the planner's forecast beside what was observed."""

import math
from dataclasses import replace
from itertools import groupby

import numpy as np

from mlhet.core.heterogeneity.model import equations
from mlhet.core.heterogeneity.model.pilot import LearningPoint, Pilot
from mlhet.core.heterogeneity.sites.agreement import Agreement
from mlhet.core.heterogeneity.sites.transfer import Transfer
from mlhet.core.stats.normal import Z95
from mlhet.core.stats.scales import accuracy_of_d, auc_of_d


def pilot_of(agreement: Agreement, weights: np.ndarray, transfer: Transfer) -> Pilot:
    subtypes, per_class = _as_equal_sites(weights)
    d = agreement.d if agreement.has_signal else math.nan
    pilot = Pilot(d, agreement.f, agreement.n_features, per_class, subtypes)
    if math.isnan(d):
        return pilot

    # A new site's accuracy rests on f·d², which is uncertain even where f is not: as when f is near 1.
    low, high = (
        d * d * (agreement.between + side * Z95 * agreement.between_se) / agreement.within for side in (-1, 1)
    )
    f = agreement.f
    return replace(
        pilot,
        d_low=min(d, math.sqrt(max(low, 0) / f.low)) if f.low > 0 else d,
        d_high=max(d, math.sqrt(max(high, 0) / f.high)) if f.high > 0 else d,
        learning_curve=_learning_curve(agreement, weights, transfer),
    )


def _as_equal_sites(weights: np.ndarray) -> tuple[float, float]:
    """The number of equal, balanced sites, and their subjects a class, that stand for these sites."""
    subtypes = float(weights.sum() ** 2 / np.sum(weights**2))
    return subtypes, 2 * float(weights.sum()) / subtypes


def _learning_curve(
    agreement: Agreement, weights: np.ndarray, transfer: Transfer
) -> tuple[LearningPoint, ...]:
    points = []
    for size, sets in groupby(sorted(transfer.trials, key=len), len):
        if size == len(weights):
            continue
        figures, shares = [], []
        for training in sets:
            trial = transfer.trials[training]
            subtypes, per_class = _as_equal_sites(weights[list(training)])
            noise = equations.weight_noise(agreement.n_features, per_class, subtypes)
            d = equations.d_new(agreement.d, agreement.ratio, subtypes, noise)
            for k in np.flatnonzero(~np.isnan(trial.auc)):
                figures.append((trial.auc[k], trial.recentred[k], auc_of_d(d), accuracy_of_d(d)))
                shares.append(weights[k])
        points.append(LearningPoint(size, *np.average(figures, axis=0, weights=shares).tolist()))
    return tuple(points)
