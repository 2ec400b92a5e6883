"""What a reader of a multi-site result must be told."""

import math
from collections.abc import Iterator

import numpy as np

from mlhet.core.errors import listing
from mlhet.core.heterogeneity.sites.patterns.mixed_model import LEVEL
from mlhet.core.heterogeneity.sites.result import Site, SiteHeterogeneity

_FAR_BELOW_CHANCE = 0.4
_STANDARD_ERRORS = 3
_MUCH_OF_THE_AUC = 0.03


def cautions_on(result: SiteHeterogeneity) -> Iterator[str]:
    if reversed_sites := [f"{site.name} ({site.elsewhere_auc:.2f})" for site in _reversed_sites(result)]:
        # The same happens if the cases are younger than the controls at one site, and older at the rest.
        other_cause = ", or its classes differ in the covariates the other way"
        yield (
            f"The model of {listing(reversed_sites, 4)} scores far below chance at the other sites. "
            f"Check whether labels are reversed{other_cause if result.audit.covariates else ''}."
        )
    if result.audit.covariates and result.adjusted_auc is None:
        yield "The estimator failed on the features once they were adjusted, so there is no adjusted AUC."
    if math.isnan(result.own_site.auc + result.pooled.auc) or np.isnan(result.transfer).any():
        yield "The model could not be fitted on some of the smaller sets of rows, whose figures are n/a."


def owes_much_to_covariates(result: SiteHeterogeneity) -> bool:
    before, after = result.unadjusted_auc, result.adjusted_auc
    return bool(before and after and before.value - after.value > _MUCH_OF_THE_AUC)


def cautions_for_plans(result: SiteHeterogeneity) -> Iterator[str]:
    if result.unadjusted_auc and result.adjusted_auc and owes_much_to_covariates(result):
        yield (
            f"The pilot's accuracy is partly due to {listing(result.audit.covariates, 4)}: its AUC is "
            f"{result.unadjusted_auc.value:.2f}, and {result.adjusted_auc.value:.2f} when adjusted."
        )


def notes_on(result: SiteHeterogeneity) -> Iterator[str]:
    if math.isnan(result.f.value) and result.measured.pattern.signal_p >= LEVEL:
        yield "f has no value, since the features show no evident difference between the classes."
    elif math.isnan(result.f.value):
        yield "f has no value: the sites have too few subjects to tell their own patterns from noise."
    if math.isnan(result.kept.value) and not math.isnan(result.own_site.auc):
        yield (
            "The share of the effect size kept elsewhere is undefined, since the sites' own models are "
            f"{'perfect' if result.own_site.auc > 0.999 else 'not evidently better than chance'} at home."
        )


def _reversed_sites(result: SiteHeterogeneity) -> Iterator[Site]:
    for site in result.sites:
        # At chance an AUC has the variance (1/cases + 1/controls)/12, and the sites weigh by its inverse.
        information = sum(1 / (1 / s.n_positive + 1 / s.n_negative) for s in result.sites if s is not site)
        if site.elsewhere_auc < min(_FAR_BELOW_CHANCE, 0.5 - _STANDARD_ERRORS / math.sqrt(12 * information)):
            yield site
