"""The report of heterogeneity measured in a multi-site table."""

from collections.abc import Iterator

from mlhet.core.effects.compare.carryover import angle
from mlhet.core.errors import listing
from mlhet.core.heterogeneity.sites.result import SiteHeterogeneity
from mlhet.views.heterogeneity.sites import patterns, performance
from mlhet.views.heterogeneity.sites.glossary import SITES
from mlhet.views.heterogeneity.sites.prose import methods, model_words, verdict
from mlhet.views.report import Cell, Report, Section
from mlhet.views.text import counted


def report(result: SiteHeterogeneity) -> Report:
    return Report(
        understood=_understood(result),
        verdict=verdict(result),
        cautions=result.cautions,
        sections=[
            Section("New site", lambda: performance.new_site(result)),
            Section("Threshold", lambda: performance.threshold(result)),
            Section("Patterns", lambda: patterns.agreement(result)),
            *[Section("Covariates", lambda: performance.covariates(result))] * bool(result.audit.covariates),
            Section("Transfer", lambda: performance.transfer(result)),
            Section("Features", lambda: patterns.features(result)),
            Section("Sites", lambda: performance.sites(result)),
        ],
        notes=result.notes,
        data=_data(result),
        records=lambda: _records(result),
        methods=methods(result),
        glossary=SITES,
    )


def _understood(result: SiteHeterogeneity) -> str:
    audit, sites = result.audit, result.sites
    return (
        f"{audit.label}: {audit.positive} ({sum(site.n_positive for site in sites):,}) against "
        f"{audit.negative} ({sum(site.n_negative for site in sites):,}); {len(sites)} sites ({audit.site}); "
        f"{counted(len(audit.features), 'feature')}{', harmonised' * result.modelling.harmonise}; "
        f"covariates: {listing(audit.covariates, 5) or 'none'}; {model_words(result)}"
    )


def _data(result: SiteHeterogeneity) -> dict[str, object]:
    audit, spread = result.audit, result.spread
    return {
        "f": result.f,
        "angle": angle(result.f.value),
        "homogeneity_p": result.homogeneity_p,
        "new_site_auc": result.new_site_auc,
        "new_site_range": result.new_site_range,
        "kept": result.kept,
        "sensitivity_range": result.sensitivity_range,
        "specificity_range": result.specificity_range,
        "threshold_fails_at": result.threshold_fails_at,
        "local_controls_gain": result.local_controls_gain,
        "odd_site": result.odd_site,
        "i_squared": spread and spread.i_squared,
        "covariates_auc": result.covariates_auc,
        "adjusted_auc": result.adjusted_auc,
        "unadjusted_auc": result.unadjusted_auc,
        "unharmonised_auc": result.unharmonised_auc,
        "signal_p": result.measured.pattern.signal_p,
        "n_complete": result.n_complete,
        "label": audit.label,
        "site": audit.site,
        "positive": audit.positive,
        "negative": audit.negative,
        "covariates": audit.covariates,
        "model": result.model,
        "own_site": result.own_site,
        "pooled": result.pooled,
        "new_site": result.new_site,
        "sites": result.sites,
        "transfer": result.transfer,
        "features": result.features,
        "balance": result.balance,
        "other_scales": result.measured.other_scales,
        "learning_curve": result.pilot.learning_curve,
        "audit": audit,
    }


def _records(result: SiteHeterogeneity) -> Iterator[dict[str, Cell]]:
    """All sites together, then each."""
    overall: dict[str, Cell] = {
        "site": "all",
        "n_positive": sum(site.n_positive for site in result.sites),
        "n_negative": sum(site.n_negative for site in result.sites),
        "f": result.f,
        "homogeneity_p": result.homogeneity_p,
        "new_site_auc": result.new_site_auc,
        "frozen_accuracy": result.new_site.frozen_accuracy,
        "recentred_accuracy": result.new_site.recentred_accuracy,
        "own_auc": result.own_site.auc,
        "pooled_auc": result.pooled.auc,
        "new_site_range": result.new_site_range,
        "kept": result.kept,
        "sensitivity_range": result.sensitivity_range,
        "specificity_range": result.specificity_range,
        "covariates_auc": result.covariates_auc,
        "adjusted_auc": result.adjusted_auc,
        "unadjusted_auc": result.unadjusted_auc,
        "unharmonised_auc": result.unharmonised_auc,
    }
    yield {key: cell for key, cell in overall.items() if cell is not None}
    for site in result.sites:
        figures = {key: cell for key, cell in vars(site).items() if cell is not None}
        yield {"site": figures.pop("name"), "new_site_auc": figures.pop("auc"), **figures}
