"""The verdict on a multi-site table, and its methods paragraph."""

import math

from mlhet.core.errors import listing
from mlhet.core.heterogeneity.sites.cautions import owes_much_to_covariates
from mlhet.core.heterogeneity.sites.models.threshold import LOCAL_CONTROLS
from mlhet.core.heterogeneity.sites.patterns.mixed_model import LEVEL, NEARLY_ONE
from mlhet.core.heterogeneity.sites.result import SiteHeterogeneity
from mlhet.views.heterogeneity.wording import span, with_interval
from mlhet.views.text import p_text

_FEW_SITES = 5
_MODELS = {
    "svm": "linear SVM",
    "logistic": "logistic regression",
    "lda": "linear discriminant",
    "forest": "random forest",
}


def model_words(result: SiteHeterogeneity) -> str:
    return _MODELS.get(result.model, result.model)


def verdict(result: SiteHeterogeneity) -> str:
    parts = _at_a_new_site, _kept, _patterns, _odd_site, _threshold, _beyond_covariates
    return " ".join(filter(None, (part(result) for part in parts)))


def _at_a_new_site(result: SiteHeterogeneity) -> str:
    mean, reach = result.new_site_auc, result.new_site_range
    about_mean = f"{mean.value:.2f}" + ", which may be chance" * (mean.low <= 0.5 <= mean.high)
    if result.unharmonised_auc:
        about_mean += f"; {result.unharmonised_auc.value:.2f} without harmonising"
    if math.isnan(reach.low):
        return f"The AUC at a held-out site averages {about_mean}; the sites are too few to give a range."
    if len(result.sites) < _FEW_SITES:
        return (
            f"With only {len(result.sites)} sites, the AUC to expect at a new one is as wide as "
            f"{span(reach)} (mean {about_mean})."
        )
    return f"At a new site, expect an AUC of {span(reach)} (mean {about_mean})."


def _kept(result: SiteHeterogeneity) -> str:
    kept = result.kept
    if math.isnan(kept.value):
        return ""
    share = "all" if kept.value >= 0.995 else "none" if kept.value < 0.005 else f"{kept.value:.0%}"
    limits = "" if math.isnan(kept.low) else f" ({kept.low:z.0%} to {kept.high:z.0%})"
    return f"A model from one site keeps {share}{limits} of its effect size at the others."


def _odd_site(result: SiteHeterogeneity) -> str:
    for site in result.sites:
        if site.name == result.odd_site:
            return f"The odd site is {site.name}, with an AUC of {site.auc.value:.2f}."
    return ""


def _threshold(result: SiteHeterogeneity) -> str:
    if not result.threshold_fails_at:
        return ""
    first, *others = result.threshold_fails_at
    site = next(site for site in result.sites if site.name == first)
    rate, name = min((site.sensitivity, "sensitivity"), (site.specificity, "specificity"))
    more = f", and at {listing(others, 3)}" * bool(others)
    remedy = "; setting it from local controls helps" * (result.local_controls_gain.low > 0)
    return f"The threshold fails at {first} ({name} {rate:.2f}){more}{remedy}."


def _beyond_covariates(result: SiteHeterogeneity) -> str:
    """Only where the covariates change how the AUC should be read."""
    alone, adjusted, before = result.covariates_auc, result.adjusted_auc, result.unadjusted_auc
    if alone is None or adjusted is None or before is None:
        return ""
    names = result.audit.covariates
    who = " and ".join(names) if len(names) <= 2 else f"the {len(names)} covariates"
    where = _at_some(sum(bool(site.adjusted_auc) for site in result.sites), result)
    if adjusted.low <= 0.5 < before.low:
        return (
            f"The features add nothing evident to {who} ({alone.value:.2f} alone): adjusted for "
            f"{'it' if len(names) == 1 else 'them'}, they give {with_interval(adjusted)}{where}."
        )
    if owes_much_to_covariates(result):
        return f"Adjusted for {who}, the AUC falls from {before.value:.2f} to {adjusted.value:.2f}{where}."
    return ""


def _at_some(count: int, result: SiteHeterogeneity) -> str:
    """For a figure in which not every site takes part."""
    return f" at {count} of the {len(result.sites)} sites" * (count < len(result.sites))


def _patterns(result: SiteHeterogeneity) -> str:
    """The sentence on f. It heeds the test too, as only the test allows for sites that differ in strength."""
    f, p = result.f, result.homogeneity_p
    if math.isnan(f.value) or (f.low, f.high) == (0, 1):
        return "These data cannot tell how alike the sites' patterns are."
    if result.measured.pattern.differs:
        opening = f"The sites differ in pattern ({p_text(p)})"
    elif f.value >= NEARLY_ONE and (p < LEVEL or f.high < 1):
        opening = "The sites' patterns are nearly the same"
    elif f.high < 1:
        opening = "The sites differ, but perhaps only in how strong their pattern is"
    else:
        opening = "No difference between the sites' patterns is evident"
    return f"{opening}: the shared part f is {with_interval(f)}{_at_some(len(result.compared), result)}."


def methods(result: SiteHeterogeneity) -> str:
    covariates, held = listing(result.audit.covariates, 50), result.held_out
    sentences = [
        f"A {model_words(result)} was trained on all sites but one and tested on that one, for each of "
        f"{len(result.sites)} sites in turn.",
        "Each site's features were first standardised by its own subjects, without their labels."
        * result.modelling.harmonise,
        "No row was scored by a model that had seen its subject, and intervals took a subject's rows "
        "together (Obuchowski 1997)." * (len(set(held.subjects.tolist())) < len(held.subjects)),
        "AUCs (DeLong et al. 1988) were averaged with weights of 1/(1/cases + 1/controls).",
        "The ranges of AUC, sensitivity and specificity at a new site are 95% random-effects prediction "
        "intervals on the logit scale (Higgins et al. 2009), widened for the uncertainty in the variances "
        "within and between sites." * (not math.isnan(result.new_site_range.low)),
        "A site was called odd if its AUC lay evidently below the others' (Viechtbauer and Cheung 2010), "
        "and the threshold was said to fail where it misclassified most of one class, and evidently more "
        "than of the other, each at 5% over all sites.",
        f"Moving the threshold by the mean score of {LOCAL_CONTROLS} local controls was tested on the site's "
        "other subjects." * (not math.isnan(result.local_controls_gain.value)),
        "The share kept is the effect size of single sites' cross-validated models at the other sites over "
        "that at home (Schnack and Kahn 2016), with a jackknife over sites for its 95% interval.",
        "The shared part f of the sites' patterns is the share of the scores' variance within classes "
        "that comes from weights common to all sites, in a linear mixed model with shared and site-specific "
        "random weights (Yang et al. 2011; Lee et al. 2012; Schreck et al. 2019). Its 95% interval is the "
        "profile likelihood's, and its likelihood ratio test allows each site its own strength.",
        f"f, the features' effects and the adjusted AUC allow for {covariates}, by regression within each "
        "site, with squares and splines of continuous covariates." * bool(covariates),
        "Single features were tested at a false discovery rate of 5% (Benjamini and Hochberg 1995).",
        "The AUC that a site's case mix predicts is the model-based concordance (van Klaveren et al. 2016).",
    ]
    return " ".join(filter(None, sentences))
