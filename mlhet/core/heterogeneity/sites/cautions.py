"""What a reader of a multi-site result must be told."""

import math
from collections.abc import Iterator

import numpy as np

from mlhet.core.errors import listing
from mlhet.core.heterogeneity.sites.patterns.agreement import LEAST_SNR
from mlhet.core.heterogeneity.sites.result import Site, SiteHeterogeneity

_FAR_BELOW_CHANCE = 0.4
_STANDARD_ERRORS = 3
_MUCH_OF_THE_AUC = 0.03


def cautions_on(result: SiteHeterogeneity) -> Iterator[str]:
    if reversed_sites := [f"{site.name} ({site.elsewhere_auc:.2f})" for site in _reversed_sites(result)]:
        # Cases who are the younger at one site, and the older at the rest, have this effect too.
        other_cause = ", or its classes differ in the covariates the other way"
        yield (
            f"The model of {listing(reversed_sites, 4)} scores far below chance at the other sites. "
            f"Check whether labels are reversed{other_cause if result.audit.covariates else ''}."
        )
    ways = result.measured.comparison.ways
    if result.homogeneity_p < 0.05 and "scaled means" in ways and "weights" not in ways:
        yield (
            "The sites' spreads differ, and they have too few subjects for so many features to allow for "
            "case mix. Part of the difference in pattern may be another mix of patients."
        )
    if result.audit.covariates and result.adjusted_auc is None:
        yield "The estimator failed on the features once they were adjusted, so there is no adjusted AUC."
    if math.isnan(result.own_site.auc + result.pooled.auc) or np.isnan(result.transfer).any():
        yield "The estimator could not be fitted on some of the smaller sets of rows, whose figures are n/a."


def cautions_for_plans(result: SiteHeterogeneity) -> Iterator[str]:
    adjusted = result.adjusted_auc
    if adjusted and result.new_site_auc.value - adjusted.value > _MUCH_OF_THE_AUC:
        yield (
            f"The pilot's accuracy owes part to {listing(result.audit.covariates, 4)}: its AUC is "
            f"{result.new_site_auc.value:.2f}, and {adjusted.value:.2f} when adjusted."
        )


def notes_on(result: SiteHeterogeneity) -> Iterator[str]:
    agreement = result.agreement
    if math.isnan(agreement.f.value):
        yield (
            f"f has no value, only an interval: the sites' own patterns stand {agreement.snr:z.1f} "
            f"standard errors above noise, and it takes {LEAST_SNR:g}."
        )
    elif np.isnan(agreement.cosines).any():
        yield "An angle is undefined where a site's own pattern is lost in noise."


def _reversed_sites(result: SiteHeterogeneity) -> Iterator[Site]:
    for site in result.sites:
        # At chance an AUC has the variance (1/cases + 1/controls)/12, and the sites weigh by its inverse.
        information = sum(1 / (1 / s.n_positive + 1 / s.n_negative) for s in result.sites if s is not site)
        if site.elsewhere_auc < min(_FAR_BELOW_CHANCE, 0.5 - _STANDARD_ERRORS / math.sqrt(12 * information)):
            yield site
