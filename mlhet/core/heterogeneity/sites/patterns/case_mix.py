"""Step 6: the sites' weights in place of their differences in means.

Under one model everywhere, a site's difference in means is its covariance times that model's weights. So
sites that only admit a wider or narrower range of patients seem to have other patterns, though their
logistic weights agree.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, expit

from mlhet.core.heterogeneity.sites.patterns.agreement import LEAST_SNR, Agreement, agreement_of
from mlhet.core.heterogeneity.sites.patterns.cells import SiteCells, by_site
from mlhet.core.heterogeneity.sites.patterns.features import cochran_q
from mlhet.core.heterogeneity.sites.patterns.products import Products
from mlhet.core.heterogeneity.sites.patterns.scales import log_gains
from mlhet.core.stats.logistic import fit_logistic
from mlhet.core.work import Work

_SUBJECTS_PER_FEATURE = 5
_MOST_FEATURES = 300
_MOST_SITES_SHARE = 0.8
"""Of the information."""
_PRIOR = 1.0
"""The information of about four subjects. It keeps a category that a site hardly has from a wild weight."""
_COVARIATES_PRIOR = 0.01
_MOST_STEPS = 30
_REFITS = 2
_CASE_MIX_MAY_DIFFER = 0.2
"""A lenient level, since to miss a difference in case mix is to report a false one in the patterns."""
_EVIDENT = 0.01
_GAINS_SHOW = 2.0
"""Standard errors."""
_GAIN_SLACK = 0.3
"""On the log scale: how much of a gain a narrow or wide case mix may hide from the SDs."""


def weights_are_needed(cells: SiteCells, sds_may_differ: bool) -> bool:
    """Whether the sites may differ in case mix, and there are enough subjects to fit one model to them all.

    At small sites the weights have less power than the means, so there the case mix must be evident.
    """
    n_features, freedom = cells.residuals.shape[1], cells.site_freedom

    def holds_at_most_sites(holds: np.ndarray) -> bool:
        return bool(cells.weights @ holds >= _MOST_SITES_SHARE * cells.weights.sum())

    enough = _SUBJECTS_PER_FEATURE * n_features
    if (
        n_features > _MOST_FEATURES
        or freedom.sum() < enough
        or not holds_at_most_sites(freedom >= n_features)
    ):
        return False
    if holds_at_most_sites((freedom >= enough) & (cells.sizes.min(axis=1) >= n_features)):
        return sds_may_differ or case_mix_p(cells) < _CASE_MIX_MAY_DIFFER
    return case_mix_p(cells, log_gains(cells)) < _EVIDENT


def case_mix_p(cells: SiteCells, gains: np.ndarray | None = None) -> float:
    """The test that the sites' covariances, times the common weights, are all the same.

    With each site's log gain, it asks whether they differ in more than that.
    """
    residuals = cells.residuals @ _whitening(cells.residuals)
    if gains is not None:
        residuals /= np.repeat(np.exp(gains), cells.sizes.sum(axis=1))[:, None]
    common = np.linalg.lstsq(cells.residuals.T @ residuals, cells.weights @ cells.patterns)[0]
    moments = residuals * (residuals @ common)[:, None]
    moments -= moments.mean(axis=0)
    if not moments.any():
        return 1.0
    sites = by_site(moments @ _whitening(moments), cells.regressions)
    statistic = sum(len(site) * np.sum(site.mean(axis=0) ** 2) for site in sites)
    return float(chdtrc((len(sites) - 1) * sites[0].shape[1], statistic))


@dataclass(frozen=True, eq=False)
class _SiteModel:
    """A site's logistic regression, whose intercept and covariates' slopes are always its own."""

    features: np.ndarray
    others: np.ndarray
    is_case: np.ndarray

    def score_and_information(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """u and I of the features' weights, with the other coefficients at their best."""
        offset = self.features @ weights
        fit = fit_logistic(self.others, self.is_case, offset=offset, ridge=_COVARIATES_PRIOR)
        chances = expit(offset + self.others @ fit.coefficients)
        weighted = self.features.T * (chances * (1 - chances))
        crossed = weighted @ self.others
        information = weighted @ self.features - crossed @ fit.covariance @ crossed.T
        return (self.is_case - chances) @ self.features, information

    def strength_of(self, weights: np.ndarray) -> float:
        """The multiple of these weights that fits the site best."""
        design = np.column_stack([self.features @ weights, self.others])
        return float(fit_logistic(design, self.is_case, ridge=_COVARIATES_PRIOR).coefficients[0])

    def fitted_near(self, common: np.ndarray, variance: float) -> np.ndarray:
        """The site's weights under a prior that each lies within this variance of the common one."""
        ridge = np.repeat([1 / variance + _PRIOR, _COVARIATES_PRIOR], [len(common), self.others.shape[1]])
        design = np.hstack([self.features, self.others])
        fit = fit_logistic(design, self.is_case, offset=self.features @ common, ridge=ridge)
        return common + fit.coefficients[: len(common)]


class _CommonFit(NamedTuple):
    """One set of weights for all sites, and each site's score and information there."""

    weights: np.ndarray
    scores: np.ndarray
    informations: np.ndarray


def compare_site_weights(
    cells: SiteCells, is_rescaled: np.ndarray, work: Work
) -> tuple[Agreement, np.ndarray] | None:
    """The agreement of the sites' weights, and Cochran's Q for each feature's weight.

    `is_rescaled` is sites by features: where other units were undone.
    None where the weights are too uncertain to tell, as when the features separate the classes.
    """
    sites, to_features = _site_models(cells, is_rescaled)
    identity = np.eye(sites[0].features.shape[1])
    fit, freed = _fit_common(sites, np.zeros(len(identity)), work), 0
    gains = log_gains(cells)
    if (
        fit
        and _strengths_follow_gains(fit, gains)
        and _spreads_differ_apart_from(fit.weights, cells, to_features)
        # Gains alone are left to the scaled means, which are more precise.
        and case_mix_p(cells, gains) < _EVIDENT
    ):
        sites, freed = _without_gains(sites, fit.weights, gains), len(sites) - 1
        fit = _fit_common(sites, fit.weights, work)
    if fit is None:
        return None

    common, scores, informations = fit
    starts = np.tile(common, (len(sites), 1))
    inverses = np.linalg.inv(informations + _PRIOR * identity)
    # Fitted chances are too extreme, so the information falls short as a variance without "n − p" does.
    statistic = np.einsum("ka,kab,kb->", scores, inverses, scores) * (1 - len(identity) / cells.freedom)
    freedom = np.einsum("kab,kba->", inverses, informations) - len(identity) - freed
    if freedom < max((len(sites) - 1) * len(identity) / 2 - freed, 0.5):
        return None

    # One Newton step from the common weights falls short where a site is far from them. So the step
    # is taken again from weights that are as free as the last step found the sites to be.
    for refit in range(_REFITS + 1):
        weights = starts + np.einsum("kab,kb->ka", inverses, scores)
        errors = inverses @ informations @ inverses
        products = Products.of_vectors(weights, errors, cells.weights, cells.freedom)
        between, within = products.sums()
        variance = (within - between) / len(identity)
        if variance <= 0 or refit == _REFITS:
            break
        starts = np.array([site.fitted_near(common, variance) for site in sites])
        scores, informations = _scores_at(sites, starts, work)
        inverses = np.linalg.inv(informations + _PRIOR * identity)
    agreement = replace(agreement_of(products), homogeneity_p=float(chdtrc(freedom, statistic)))
    variances = np.sum(to_features @ inverses * to_features, axis=2)
    return (agreement, cochran_q(weights @ to_features.T, variances)) if agreement.snr >= LEAST_SNR else None


def _fit_common(sites: list[_SiteModel], start: np.ndarray, work: Work) -> _CommonFit | None:
    """By Newton's method. None if it does not settle."""
    common, prior = start, _PRIOR * np.eye(len(start))
    for _ in range(_MOST_STEPS):
        scores, informations = _scores_at(sites, np.tile(common, (len(sites), 1)), work)
        step = np.linalg.solve(informations.sum(axis=0) + prior, scores.sum(axis=0) - prior @ common)
        if np.abs(step).max() < 1e-5:
            return _CommonFit(common, scores, informations)
        common = common + step / max(np.linalg.norm(step), 1)
    return None


def _scores_at(sites: list[_SiteModel], weights: np.ndarray, work: Work) -> tuple[np.ndarray, np.ndarray]:
    """Each site's score and information, at its row of `weights`."""
    work.check()
    scores, informations = zip(*map(_SiteModel.score_and_information, sites, weights), strict=True)
    return np.array(scores), np.array(informations)


def _strengths_follow_gains(fit: _CommonFit, gains: np.ndarray) -> bool:
    """Whether the common weights are too large just where the features spread widely, by a score test.

    A scanner's gain does that: it widens the features and shrinks their weights. Case mix does not.
    """
    scores, informations = fit.scores @ fit.weights, fit.informations @ fit.weights @ fit.weights
    centred = gains - informations @ gains / (informations.sum() or 1)
    return bool(-centred @ scores > _GAINS_SHOW * np.sqrt(centred**2 @ informations))


def _spreads_differ_apart_from(weights: np.ndarray, cells: SiteCells, whitening: np.ndarray) -> bool:
    """A gain widens every direction. A stronger effect narrows the classes too, but only along the score."""
    if len(weights) == 1:
        return False
    residuals = cells.residuals @ whitening
    squares = np.sum(residuals**2, axis=1) - (residuals @ weights) ** 2 / (weights @ weights)
    sites = by_site(squares, cells.regressions)
    means = np.array([site.sum() for site in sites]) / cells.site_freedom
    deviations = means - np.average(means, weights=cells.site_freedom)
    statistic = cells.site_freedom @ deviations**2 / (squares.var() or 1)
    return bool(chdtrc(len(sites) - 1, statistic) < _EVIDENT)


def _without_gains(sites: list[_SiteModel], common: np.ndarray, gains: np.ndarray) -> list[_SiteModel]:
    """Each site's features, scaled so that the common weights have the right strength there.

    The factor stays near what its spread suggests, so a site where the effect is absent or reversed still
    differs.
    """
    factors = [site.strength_of(common) for site in sites]
    least, most = np.exp(np.minimum(-gains, 0) - _GAIN_SLACK), np.exp(np.maximum(-gains, 0) + _GAIN_SLACK)
    pairs = zip(sites, np.clip(factors, least, most), strict=True)
    return [replace(site, features=site.features * factor) for site, factor in pairs]


def _site_models(cells: SiteCells, is_rescaled: np.ndarray) -> tuple[list[_SiteModel], np.ndarray]:
    """In coordinates where the covariance within classes is the identity, and the way back for weights."""
    by_class = [
        np.outer(each.free_class, pattern)
        for each, pattern in zip(cells.regressions, cells.patterns, strict=True)
    ]
    features = cells.residuals + np.vstack(by_class)
    # A covariance across the classes would hold the shared pattern, count it twice, and so raise f.
    whitening = _whitening(cells.residuals)
    models = []
    for site, regression, rescaled in zip(
        by_site(features, cells.regressions), cells.regressions, is_rescaled, strict=True
    ):
        others = regression.basis[:, :-1] * np.sqrt(len(site))
        # Units were told from the SD, which case mix moves too, so those features' weights are the site's
        # own. Not so if they are most of its features, which would leave nothing to compare.
        if rescaled.mean() <= 0.5:
            others = np.hstack([others, site[:, rescaled]])
        models.append(_SiteModel(site @ whitening, others, regression.is_case.astype(float)))
    return models, whitening


def _whitening(centred: np.ndarray) -> np.ndarray:
    """Columns that repeat others get no coordinate."""
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    kept = variances > 1e-9 * variances[-1]
    return axes[:, kept] / np.sqrt(variances[kept])
