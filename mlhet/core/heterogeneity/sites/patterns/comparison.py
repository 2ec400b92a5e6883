"""The steps of f put together.

A site whose values spread more widely may have a scanner with more gain, a noisier one, or a wider mix of
patients. The data cannot say which, and each calls for another way to compare patterns. So where spreads
differ all three are tried, and f is the heterogeneity that none of them explains. Where spreads are alike
the three ask the same question, and only the most precise is used.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from mlhet.core.heterogeneity.sites.patterns.agreement import Agreement, agreement_of
from mlhet.core.heterogeneity.sites.patterns.case_mix import compare_site_weights, weights_are_needed
from mlhet.core.heterogeneity.sites.patterns.cells import SiteCells
from mlhet.core.heterogeneity.sites.patterns.distance import highest_shared_distance
from mlhet.core.heterogeneity.sites.patterns.features import FeatureEffects, cochran_q, effects_of
from mlhet.core.heterogeneity.sites.patterns.metric import Correlations
from mlhet.core.heterogeneity.sites.patterns.noise import products_of
from mlhet.core.heterogeneity.sites.patterns.scales import other_units, own_scales
from mlhet.core.work import Work

Way = Literal["means", "scaled means", "weights"]

_LEAST_SHRINKAGE = 0.05


@dataclass(frozen=True, eq=False)
class MeansCompared:
    agreement: Agreement
    effects: FeatureEffects
    highest_shared_distance: float


@dataclass(frozen=True, eq=False)
class PatternComparison:
    agreement: Agreement
    """That of `way`, with the highest p of all the ways, and limits that span those it cannot rule out."""
    way: Way
    ways: dict[Way, Agreement]
    means: MeansCompared
    """The better of the ways that use means. It gives d, and the planner's parameters."""
    effects: FeatureEffects
    """In the sites' own SDs, if those differ."""
    feature_q: np.ndarray
    """Cochran's Q for each feature: the lowest that any of the ways gives."""
    units: np.ndarray
    """Sites by features: how many times the usual scale a site's is, or 1 unless that is far from 1."""


def compare_patterns(cells: SiteCells, work: Work, *, allow_for_spread: bool = True) -> PatternComparison:
    """`cells` is used up."""
    units = other_units(cells) if allow_for_spread else np.ones_like(cells.patterns)
    cells = cells.rescaled(units)
    scales = own_scales(cells) if allow_for_spread else None
    by_means: dict[Way, MeansCompared] = {"means": _compare_means(cells, np.zeros(len(units)), work)}
    by_weights = None
    # A unit that is no power of ten was measured by the site's SD, and took any case mix in that along.
    sds_may_differ = scales is not None or not np.allclose(np.log10(units), np.log10(units).round())
    if allow_for_spread and weights_are_needed(cells, sds_may_differ):
        by_weights = compare_site_weights(cells, units != 1, work)
    if scales:
        by_means["scaled means"] = _compare_means(cells.rescaled(scales[0]), scales[1], work)

    ways = {way: compared.agreement for way, compared in by_means.items()}
    means = by_means[_most_alike(ways)]
    effects = [compared.effects for compared in by_means.values()]
    qs = [cochran_q(each.values, each.variances) for each in effects]
    if by_weights:
        ways["weights"] = by_weights[0]
        qs.append(by_weights[1])
    way = _most_alike(ways)
    chosen = ways[way]
    # A way whose interval overlaps the chosen one's may as well be the right one.
    f = chosen.f.spanning(*(each.f for each in ways.values() if each.f.high >= chosen.f.low))
    agreement = replace(
        chosen,
        f=f,
        f_population=chosen.f_population.spanning(f),
        homogeneity_p=max(each.homogeneity_p for each in ways.values()),
        signal_p=means.agreement.signal_p,
    )
    return PatternComparison(agreement, way, ways, means, effects[-1], np.min(qs, axis=0), units)


def _most_alike(ways: dict[Way, Agreement]) -> Way:
    """Where none can tell f, the first."""
    return max(ways, key=lambda way: np.nan_to_num(ways[way].f.value, nan=-2))


def _compare_means(cells: SiteCells, scale_errors: np.ndarray, work: Work) -> MeansCompared:
    correlations = Correlations.of(cells, work)
    # With many subjects the least shrinkage moves f by as much as sampling does, so the interval spans both.
    shrinkages = dict.fromkeys([max(correlations.shrinkage, _LEAST_SHRINKAGE), correlations.shrinkage])
    agreement = agreement_of(
        *(products_of(cells, correlations, each, scale_errors, work) for each in shrinkages)
    )
    return MeansCompared(agreement, effects_of(cells), highest_shared_distance(cells, correlations))
