"""What an analysis of sites returns."""

import math
from dataclasses import dataclass

import numpy as np

from mlhet.core.heterogeneity.model.pilot import Pilot
from mlhet.core.heterogeneity.options import Modelling
from mlhet.core.heterogeneity.sites.intake.audit import Audit
from mlhet.core.heterogeneity.sites.models.covariates import CovariateBalance
from mlhet.core.heterogeneity.sites.patterns.features import FeatureAgreement
from mlhet.core.heterogeneity.sites.patterns.measurement import Measured
from mlhet.core.result import Estimate, Result
from mlhet.core.stats.pooling import RandomEffects


@dataclass(frozen=True, kw_only=True)
class Site:
    """One site. From `auc` on, the figures are those of a model trained on the other sites."""

    name: str
    n_positive: int
    n_negative: int
    weight: float
    """Its weight in the means over sites."""
    own_auc: float
    """The AUC of its own model, cross-validated."""
    elsewhere_auc: float
    """The AUC of its own model at the other sites."""
    pooled_auc: float
    """Its AUC under the model of all sites, cross-validated."""
    auc: Estimate
    case_mix_auc: float
    """The AUC that its spread of scores would give if a score meant the same at every site."""
    adjusted_auc: Estimate | None
    sensitivity: float
    specificity: float
    frozen_accuracy: float
    recentred_accuracy: float


@dataclass(frozen=True)
class Performance:
    """Scored within each site and averaged. Accuracies are balanced."""

    auc: float
    frozen_accuracy: float
    recentred_accuracy: float = math.nan


@dataclass(frozen=True, eq=False)
class HeldOutScores:
    """Each subject's score from a model that never saw the subject's site, in the table's order."""

    rows: np.ndarray
    ids: np.ndarray | None
    subjects: np.ndarray
    """A number that the rows of one subject share."""
    sites: np.ndarray
    labels: np.ndarray
    """1 for the positive class, else 0."""
    scores: np.ndarray
    probabilities: np.ndarray | None
    """Of the positive class, where the model gives them."""
    covariates: dict[str, np.ndarray]
    """Numbers, with NaN for a missing one; or the names of categories, with None."""


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class SiteHeterogeneity(Result):
    """How alike the sites' patterns are, and how a classifier carries from one site to another."""

    audit: Audit
    model: str
    modelling: Modelling
    measured: Measured
    sites: tuple[Site, ...]
    transfer: np.ndarray
    """AUC by training site and test site, in the order of `sites`."""
    site_weights: np.ndarray | None
    """Of each site's own linear model: sites by `audit.features`, in the SDs of that site."""
    own_site: Performance
    pooled: Performance
    new_site: Performance
    new_site_auc: Estimate
    """The mean over these sites, each held out in turn."""
    spread: RandomEffects | None
    """Of the held-out AUCs, pooled on the logit scale."""
    kept: Estimate
    """The share of its effect size that a site's own model keeps at the other sites."""
    sensitivity_range: Estimate
    specificity_range: Estimate
    """As `new_site_range`, but for the rates at the threshold from training."""
    threshold_fails_at: tuple[str, ...]
    """The sites where that threshold gets most of one class wrong, the worst first."""
    odd_site: str | None
    """Whose AUC is far below the others'."""
    local_controls_gain: Estimate
    """The gain in balanced accuracy when a few of a new site's controls are used to move the threshold."""
    control_score: float
    """The mean held-out score of a control, with which local controls are compared."""
    covariates_auc: Estimate | None
    adjusted_auc: Estimate | None
    unadjusted_auc: Estimate | None
    """The AUCs of the covariates alone, the features with the covariates taken out, and the model as
    specified.

    All three are means over the same sites with the same weights.
    """
    unharmonised_auc: Estimate | None
    """Given where the sites were harmonised."""
    balance: tuple[CovariateBalance, ...]
    pilot: Pilot
    held_out: HeldOutScores

    @property
    def compared(self) -> tuple[str, ...]:
        """The sites with enough complete rows to take part in f."""
        return self.measured.sites

    @property
    def n_complete(self) -> int:
        return self.measured.n_rows

    @property
    def features(self) -> tuple[FeatureAgreement, ...]:
        return self.measured.features

    @property
    def f(self) -> Estimate:
        """Its value is NaN where the data cannot tell; the interval holds even then."""
        return self.measured.pattern.f

    @property
    def homogeneity_p(self) -> float:
        return self.measured.pattern.homogeneity_p

    @property
    def new_site_range(self) -> Estimate:
        """The 95% prediction interval for the true AUC at one new site. It needs three sites."""
        return self.spread.prediction if self.spread else Estimate(self.new_site_auc.value)
