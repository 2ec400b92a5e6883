"""Multi-site data in the planner's terms, and the planner's forecast beside what was observed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from mlhet.core.heterogeneity.model import equations
from mlhet.core.heterogeneity.model.pilot import LearningPoint, Pilot
from mlhet.core.heterogeneity.options import MAX_D
from mlhet.core.heterogeneity.sites.models.transfer import Transfer
from mlhet.core.heterogeneity.sites.patterns.comparison import PatternComparison
from mlhet.core.result import Account, Estimate
from mlhet.core.stats.normal import Z95
from mlhet.core.stats.scales import accuracy_of_d, auc_of_d, d_of_accuracy


@dataclass(frozen=True)
class _Observed:
    """The mean over the models that were trained on so many sites."""

    sites: int
    auc: float
    accuracy: float
    subtypes: float
    per_class: float
    """Their training data, as equal and balanced sites."""

    def forecast(self, d: float, f: float, n_features: float) -> float:
        return equations.d_new(d, f, self.subtypes, self.noise(n_features))

    def noise(self, n_features: float) -> float:
        return equations.weight_noise(n_features, self.per_class, self.subtypes)


def pilot_of(comparison: PatternComparison, weights: np.ndarray, transfer: Transfer) -> Pilot:
    """`weights` are those of the sites in `transfer`."""
    means, agreement = comparison.means.agreement, comparison.agreement
    f = agreement.f if math.isnan(agreement.f_population.value) else agreement.f_population
    subtypes, per_class = _as_equal_sites(weights)
    pilot = Pilot(math.nan, f, means.n_features, per_class, subtypes)
    if not means.has_signal:
        return pilot

    # A new site's accuracy rests on f·d², which is uncertain even where f is not: as when f is near 1.
    lowest = means.d**2 * max(means.between_limits[0], 0) / means.within
    highest = max(
        means.d**2 * means.between_limits[1] / means.within, comparison.means.highest_shared_distance
    )
    d, notes = means.d, []
    observed = list(_observed(weights, transfer))
    if observed:
        accuracy = _last_accuracy(observed[-1].accuracy, weights)
        best = _effect(max(accuracy.high, *(point.accuracy for point in observed)))
        lowest, highest = min(lowest, _effect(accuracy.low) ** 2), max(highest, best**2)
        if f.value > 0:
            d = _agreeing_d(d, f.value, means.n_features, observed, accuracy.high)
    if abs(d - means.d) >= 0.005:
        notes.append(
            f"The plan takes d as {d:.2f}, not {means.d:.2f}, to agree with the pilot's held-out accuracy."
        )
    cautions = []
    if len(weights) < 3:
        cautions.append(
            "Two sites cannot show how much others may differ. The limits are for sites like these."
        )
    if math.isinf(highest):
        cautions.append(
            "The pilot has too few subjects for its features to set an upper limit on the accuracy."
        )
    return replace(
        pilot,
        d=min(d, MAX_D),
        d_low=min(d, means.d, math.sqrt(lowest / f.low), MAX_D) if f.low > 0 else min(d, MAX_D),
        d_high=min(max(d, means.d, math.sqrt(highest / f.high)) if f.high > 0 else d, MAX_D),
        learning_curve=tuple(_learning_curve(d, agreement.ratio, means.n_features, observed)),
        account=Account(cautions=tuple(cautions), notes=tuple(notes)),
    )


def _as_equal_sites(weights: np.ndarray) -> tuple[float, float]:
    """The number of equal, balanced sites, and their subjects a class, that stand for these sites."""
    subtypes = float(weights.sum() ** 2 / np.sum(weights**2))
    return subtypes, 2 * float(weights.sum()) / subtypes


def _observed(weights: np.ndarray, transfer: Transfer) -> Iterator[_Observed]:
    for size, sets in groupby(sorted(transfer.tests, key=len), len):
        figures, shares = [], []
        for training in sets:
            test, as_equal = transfer.tests[training], _as_equal_sites(weights[list(training)])
            for k in np.flatnonzero(~np.isnan(test.auc)):
                figures.append((test.auc[k], test.recentred[k], *as_equal))
                shares.append(weights[k])
        if figures:
            yield _Observed(size, *np.average(figures, axis=0, weights=shares).tolist())


def _last_accuracy(accuracy: float, weights: np.ndarray) -> Estimate:
    """A balanced accuracy has the variance of a share of four times the sites' information."""
    reach = Z95 * equations.accuracy_sd(min(accuracy, 1), 4 * float(weights.sum()))
    return Estimate(accuracy, accuracy - reach, accuracy + reach)


def _effect(accuracy: float) -> float:
    return d_of_accuracy(min(max(accuracy, 0.5), 0.9999))


def _agreeing_d(d: float, f: float, n_features: float, observed: list[_Observed], most: float) -> float:
    """The nearest d whose forecast does not contradict the pilot's own models.

    With all sites but one, the forecast is no lower than what they reached, nor above its upper limit
    `most`. And no point of their learning curve is above the ceiling.
    """
    last = observed[-1]
    low, high = (
        equations.d_needed(_effect(accuracy), f, last.subtypes, last.noise(n_features))
        for accuracy in (last.accuracy, most)
    )
    under_ceiling = max(_effect(point.accuracy) for point in observed) / math.sqrt(f)
    return max(min(d, high), low, under_ceiling)


def _learning_curve(
    d: float, f: float, n_features: float, observed: list[_Observed]
) -> Iterator[LearningPoint]:
    for point in observed:
        effect = point.forecast(d, f, n_features)
        yield LearningPoint(point.sites, point.auc, point.accuracy, auc_of_d(effect), accuracy_of_d(effect))
