"""The verdict on a multi-site table, and its methods paragraph."""

import math

from mlhet.core.errors import listing
from mlhet.core.heterogeneity.sites.result import SiteHeterogeneity
from mlhet.views.heterogeneity.wording import span, with_interval
from mlhet.views.text import p_text

_LEVEL = 0.05
_FEW_SITES = 5
_ENOUGH_FOR_A_SHARE = 8
_MODELS = {
    "svm": "linear SVM",
    "logistic": "logistic regression",
    "lda": "linear discriminant",
    "forest": "random forest",
}
_WAYS = {
    "means": "differences in means",
    "scaled means": "differences in means in each site's own standard deviations",
    "weights": "logistic weights",
}


def model_words(result: SiteHeterogeneity) -> str:
    return _MODELS.get(result.model, result.model)


def verdict(result: SiteHeterogeneity) -> str:
    return " ".join(filter(None, [_at_a_new_site(result), _beyond_covariates(result), _patterns(result)]))


def _at_a_new_site(result: SiteHeterogeneity) -> str:
    mean, reach = result.new_site_auc, result.new_site_range
    about_mean = f"{mean.value:.2f}" + ", which may be chance" * (mean.low <= 0.5 <= mean.high)
    if result.unharmonised_auc:
        about_mean += f"; {result.unharmonised_auc.value:.2f} without harmonising"
    if math.isnan(reach.low):
        return f"The AUC at a held-out site averages {about_mean}; the sites are too few to give a range."
    sentence = f"At a new site, expect an AUC of {span(reach)} (mean {about_mean})"
    if len(result.sites) < _FEW_SITES:
        sentence = (
            f"With only {len(result.sites)} sites, the AUC to expect at a new one is as wide as "
            f"{span(reach)} (mean {about_mean})"
        )
    share = result.case_mix_share
    if math.isnan(share):
        return f"{sentence}."
    if len(result.sites) < _ENOUGH_FOR_A_SHARE:
        part = "little" if share < 0.25 else "most" if share > 0.75 else "part"
        return f"{sentence}; case mix seems to explain {part} of the spread."
    part = "little" if share < 0.15 else "nearly all" if share > 0.9 else f"about {round(share, 1):.0%}"
    return f"{sentence}; case mix explains {part} of the spread."


def _beyond_covariates(result: SiteHeterogeneity) -> str:
    alone, adjusted, names = result.covariates_auc, result.adjusted_auc, result.audit.covariates
    if alone is None or adjusted is None:
        return ""
    who = " and ".join(names) if len(names) <= 2 else f"the {len(names)} covariates"
    them = "it" if len(names) == 1 else "them"
    figure = with_interval(adjusted) + _at_some(sum(bool(site.adjusted_auc) for site in result.sites), result)
    if adjusted.low <= 0.5:
        return (
            f"The features add nothing evident to {who} ({alone.value:.2f} alone): "
            f"adjusted for {them}, they give {figure}."
        )
    return f"Adjusted for {who} ({alone.value:.2f} alone), the features give {figure}."


def _at_some(count: int, result: SiteHeterogeneity) -> str:
    """For a figure in which not every site takes part."""
    return f" at {count} of the {len(result.sites)} sites" * (count < len(result.sites))


def _patterns(result: SiteHeterogeneity) -> str:
    f, differ = result.f, result.homogeneity_p < _LEVEL
    if differ and round(f.high, 2) == 1:
        size = f"is {with_interval(f)}" if not math.isnan(f.value) else f"lies from {span(f)}"
        return (
            f"A test finds the sites' patterns not quite identical ({p_text(result.homogeneity_p)}), but the "
            f"difference may be too small to matter: f {size}."
        )
    if math.isnan(f.value):
        opening = "These data cannot tell how alike the sites' patterns are"
        if differ:
            opening = "The sites differ in pattern, but these data cannot tell by how much"
        return opening + ("." if (f.low, f.high) == (-1, 1) else f": f lies from {span(f)}.")
    opening = "No difference between the sites' patterns is evident"
    if differ:
        opening = "The sites differ" + " a little" * (f.low >= 0.9) + " in pattern"
    return f"{opening}: f is {with_interval(f)}{_at_some(len(result.compared), result)}."


def methods(result: SiteHeterogeneity) -> str:
    comparison, covariates = result.measured.comparison, listing(result.audit.covariates, 50)
    sentences = [
        f"A {model_words(result)} was trained on all sites but one and tested on that one, for each of "
        f"{len(result.sites)} sites in turn.",
        "Each site's features were first standardised by its own subjects, without their labels."
        * result.modelling.harmonise,
        "AUCs (DeLong et al. 1988) were averaged with weights of 1/(1/cases + 1/controls).",
        "The range for a new site is a 95% random-effects prediction interval on the logit scale (Higgins "
        "et al. 2009), widened for the uncertainty in the variances within and between sites."
        * (not math.isnan(result.new_site_range.low)),
        "The AUC that a site's case mix predicts is the model-based concordance (van Klaveren et al. 2016), "
        "from held-out scores with one slope and an intercept for each site.",
        f"The sites' patterns were their {_WAYS[comparison.way]}.",
        "Their agreement f (Schnack and Kahn 2016) was corrected for sampling noise, with a 95% interval "
        "for a ratio (Fieller 1954).",
        f"As the sites' spreads differed, patterns were compared in {len(comparison.ways)} ways "
        f"({', '.join(comparison.ways)}), and the highest f and p-value are reported."
        * (len(comparison.ways) > 1),
        f"Patterns, features' effects and the adjusted AUC allow for {covariates}, by regression on class "
        "and covariates within each site, with squares and splines of continuous covariates."
        * bool(covariates),
        "Single features were tested at a false discovery rate of 5% (Benjamini and Hochberg 1995).",
    ]
    return " ".join(filter(None, sentences))
