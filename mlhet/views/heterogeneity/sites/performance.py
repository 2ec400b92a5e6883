"""The sections on the classifier: at a new site, with covariates, from site to site, and at each site."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from mlhet.core.effects.measures.curves import ScoreCurves
from mlhet.core.effects.ordered.ranks import SortedScores
from mlhet.core.errors import listing
from mlhet.core.heterogeneity.sites.models.threshold import LOCAL_CONTROLS
from mlhet.core.heterogeneity.sites.result import Site, SiteHeterogeneity
from mlhet.views.effects.charts import DIAGONAL
from mlhet.views.heterogeneity.planner import learning_table
from mlhet.views.heterogeneity.wording import span
from mlhet.views.report import (
    Block,
    Cell,
    Curves,
    Forest,
    HeatMap,
    Paragraph,
    ReportTable,
    Section,
    Series,
    StandsFor,
)
from mlhet.views.text import p_text

_BALANCES_PRINTED = 8
_SITES_PRINTED = 8
_LARGEST_PRINTED_MATRIX = 10


def new_site(result: SiteHeterogeneity) -> Iterator[Block]:
    sites, spread = result.sites, result.spread
    summaries = [("Mean", result.new_site_auc)]
    if not math.isnan(result.new_site_range.low):
        summaries.append(("New site", result.new_site_range))
    footnote = ""
    if spread:
        footnote = f"I² {spread.i_squared:.0%}; test of equal AUCs: {p_text(spread.homogeneity_p)}"
        footnote += ". New site: prediction interval." * (len(summaries) > 1)
    yield Forest(
        "Each site held out",
        "AUC",
        [(site.name, site.auc) for site in sites],
        summaries,
        reference=0.5,
        details={"n": [site.n_positive + site.n_negative for site in sites]},
        weights=[site.weight for site in sites],
        footnote=footnote,
        opens=lambda row: _one_site(result, sites[row]),
        stands_for=_stand_for(result, sites),
        caption="Each site's AUC, with its 95% confidence interval, under a model trained on the others."
        + " The last row is the 95% prediction interval for one more site." * (len(summaries) > 1),
    )


def threshold(result: SiteHeterogeneity) -> Iterator[Block]:
    sensitivity, specificity, gain = (
        result.sensitivity_range,
        result.specificity_range,
        result.local_controls_gain,
    )
    if not math.isnan(sensitivity.low):
        yield Paragraph(
            f"At a new site, the threshold from training should give a sensitivity of {span(sensitivity)} "
            f"and a specificity of {span(specificity)}."
        )
    if not math.isnan(gain.value):
        outcome = "helps" if gain.low > 0 else "does harm" if gain.high < 0 else "shows no evident gain"
        yield Paragraph(
            f"Moving it by {LOCAL_CONTROLS} local controls {outcome}: balanced accuracy changes by "
            f"{100 * gain.value:+z.1f} points ({100 * gain.low:+z.1f} to {100 * gain.high:+z.1f})."
        )
    sites = sorted(result.sites, key=lambda site: min(site.sensitivity, site.specificity))
    yield ReportTable(
        "The other sites' model at each site, the worst first",
        ["Site", "AUC", "Sensitivity", "Specificity", "Accuracy", "Re-centred"],
        [
            [s.name, s.auc.value, s.sensitivity, s.specificity, s.frozen_accuracy, s.recentred_accuracy]
            for s in sites
        ],
        digits=2,
        most_printed=_SITES_PRINTED,
        opens=lambda row, _: _one_site(result, sites[row]),
        stands_for=_stand_for(result, sites),
    )


def covariates(result: SiteHeterogeneity) -> Iterator[Block]:
    count = sum(bool(site.adjusted_auc) for site in result.sites) or len(result.sites)
    yield ReportTable(
        f"At the same {count} held-out sites",
        ["Model", "AUC"],
        [
            ["As specified", result.unadjusted_auc or result.new_site_auc],
            ["Covariates alone", result.covariates_auc],
            ["Features, adjusted", result.adjusted_auc],
        ],
    )
    balances = sorted(result.balance, key=lambda each: -np.nan_to_num(abs(each.difference)))
    yield ReportTable(
        "The classes' means or shares, the least balanced first",
        ["Site", "Covariate", *_class_headings(result), "Gap in SDs"],
        [list(vars(each).values()) for each in balances],
        digits=2,
        most_printed=_BALANCES_PRINTED,
    )


def transfer(result: SiteHeterogeneity) -> Iterator[Block]:
    names = [site.name for site in result.sites]
    reach = max(math.ceil(10 * np.nanmax(np.abs(result.transfer - 0.5), initial=0)) / 10, 0.2)
    title = "AUC from site to site (the diagonal is cross-validated)"
    yield HeatMap(
        title,
        "Trained on",
        "Tested on",
        names,
        names,
        result.transfer,
        (0.5 - reach, 0.5 + reach),
        caption="Each row is the model of one site, and each column the site at which it was tested.",
        is_detail=len(names) > _LARGEST_PRINTED_MATRIX,
    )
    rows: list[list[Cell]] = [
        ["The site itself, cross-validated", result.own_site.auc, result.own_site.frozen_accuracy, None],
        ["All sites, cross-validated", result.pooled.auc, result.pooled.frozen_accuracy, None],
        ["The other sites", *vars(result.new_site).values()],
    ]
    if result.unharmonised_auc:
        rows.append(["The other sites, not harmonised", result.unharmonised_auc.value, None, None])
    yield ReportTable(
        "Scored within each site; accuracies are balanced",
        ["Trained on", "AUC", "Accuracy", "Re-centred"],
        rows,
    )
    yield replace(learning_table(result.pilot), is_detail=True)


def sites(result: SiteHeterogeneity) -> Iterator[Block]:
    audit = result.audit
    columns = ["Site", *_class_headings(result), "Missing %", "Mostly lacks", "Used"]
    rows: list[list[Cell]] = [
        [s.name, s.n_positive, s.n_negative, 100 * s.missing, listing(s.lacks, 3), not s.left_out]
        for s in audit.sites
    ]
    optional = [any(getattr(s, key) for s in audit.sites) for key in ("missing", "lacks", "left_out")]
    needed = [True] * (len(columns) - len(optional)) + optional
    yield ReportTable(
        "The data",
        list(compress(columns, needed)),
        [list(compress(row, needed)) for row in rows],
        digits=1,
        stands_for=[StandsFor(audit.site, site.name) for site in audit.sites],
    )
    yield Paragraph(f"Features: {listing(audit.features, 10)}")
    yield Paragraph(
        f"Site alone predicts the label with an AUC of {audit.site_auc:.2f}. "
        "Scoring within each site leaves that out."
    )


def _stand_for(result: SiteHeterogeneity, sites: Sequence[Site]) -> list[StandsFor]:
    return [StandsFor(result.audit.site, site.name) for site in sites]


def _class_headings(result: SiteHeterogeneity) -> list[str]:
    audit = result.audit
    names = audit.positive, audit.negative
    return [f"{audit.label} {name}" if name.lstrip("+-").isdecimal() else name for name in names]


def _one_site(result: SiteHeterogeneity, site: Site) -> Section:
    def blocks() -> Iterator[Block]:
        held = result.held_out
        cases, controls = (
            np.sort(held.scores[(held.sites == site.name) & (held.labels == label)]) for label in (1, 0)
        )
        x, y, low, high = ScoreCurves(SortedScores(cases, controls)).roc
        series = [
            DIAGONAL,
            Series(f"AUC {site.auc.value:.3f}", x, y, band=(low, high), subjects=len(cases) + len(controls)),
            Series("threshold", [1 - site.specificity], [site.sensitivity], "points", belongs_to=1),
        ]
        yield Curves(
            f"ROC at {site.name}", "1 − specificity", "Sensitivity", series, (0, 1), (0, 1), square=True
        )
        rows: list[tuple[str, Cell]] = [
            ("Cases", site.n_positive),
            ("Controls", site.n_negative),
            ("AUC", site.auc),
            ("Sensitivity", site.sensitivity),
            ("Specificity", site.specificity),
            ("Case mix", site.case_mix_auc),
            ("Features, adjusted", site.adjusted_auc),
            ("Its own model here", site.own_auc),
            ("Its own model elsewhere", site.elsewhere_auc),
        ]
        yield ReportTable(
            f"{site.name}, held out",
            ["Measure", "Value"],
            [row for row in rows if row[1] is not None],
            digits=2,
        )

    return Section(site.name, blocks)
