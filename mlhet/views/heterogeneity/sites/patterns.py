"""The sections on the sites' patterns: as a whole, and one feature at a time."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from mlhet.core.heterogeneity.sites.patterns.features import FeatureAgreement
from mlhet.core.heterogeneity.sites.result import SiteHeterogeneity
from mlhet.core.result import Estimate
from mlhet.core.stats.intervals import wald
from mlhet.views.report import (
    Block,
    Cell,
    Forest,
    HeatMap,
    Paragraph,
    PValue,
    ReportTable,
    Section,
    StandsFor,
)
from mlhet.views.text import cell_text, p_text

_FEATURES_PRINTED = 15
_SITES_PRINTED = 8


def agreement(result: SiteHeterogeneity) -> Iterator[Block]:
    rows: list[tuple[str, Cell]] = [
        ("Effect size kept elsewhere", result.kept),
        ("Shared pattern (f)", result.f),
        ("p for one pattern", PValue(result.homogeneity_p)),
        ("p for no signal", PValue(result.measured.pattern.signal_p)),
    ]
    yield ReportTable(
        "How alike the sites are", ["Measure", "Value"], [(name, cell_text(cell, 2)) for name, cell in rows]
    )
    sites = sorted(result.sites, key=lambda site: site.elsewhere_auc)
    yield ReportTable(
        "AUC of each site's own model, the worst elsewhere first",
        ["Trained at", "n", "At home", "Elsewhere"],
        [[s.name, s.n_positive + s.n_negative, s.own_auc, s.elsewhere_auc] for s in sites],
        digits=2,
        most_printed=_SITES_PRINTED,
        stands_for=[StandsFor(result.audit.site, site.name) for site in sites],
    )


def features(result: SiteHeterogeneity) -> Iterator[Block]:
    counts = Counter(feature.verdict for feature in result.features)
    yield Paragraph(
        f"One feature at a time, at a false discovery rate of 5%: {counts['shared']:,} shared, "
        f"{counts['differs']:,} differing between sites, {counts['opposed']:,} opposed, "
        f"{counts['unclear']:,} unclear."
        + " Another mix of patients moves a single feature's effect too, which f allows for."
        * bool(counts["differs"] + counts["opposed"])
    )
    ordered = _clearest_first(result.features)
    yield ReportTable(
        "The clearest features of each verdict first",
        ["Feature", "Verdict", "d", "Lowest", "Highest"],
        [
            [
                f.name,
                f.verdict,
                f"{f.d:z5.2f}",
                f"{f.lowest:z5.2f} {f.lowest_site}",
                f"{f.highest:z5.2f} {f.highest_site}",
            ]
            for f in ordered
        ],
        digits=2,
        most_printed=_FEATURES_PRINTED,
        opens=lambda row, _: _one_feature(result, ordered[row]),
        stands_for=[StandsFor(result.audit.column_of(feature.name)) for feature in ordered],
    )
    names = [feature.name for feature in ordered[:_FEATURES_PRINTED]]
    effects = result.measured.effects.values[:, list(map(result.measured.names.index, names))].T
    reach = max(math.ceil(2 * np.quantile(np.abs(effects), 0.98)) / 2, 0.5)
    yield HeatMap(
        "The features' effects (d) by site",
        "Feature",
        "Site",
        names,
        result.compared,
        effects,
        (-reach, reach),
        caption="Each cell is the cases' mean less the controls', in SDs and adjusted for any covariates.",
        is_detail=True,
    )


def _clearest_first(features: tuple[FeatureAgreement, ...]) -> list[FeatureAgreement]:
    """The first rows hold some of each verdict, so that many of one do not hide the others."""
    kinds = ("opposed", "differs", "shared", "unclear")
    by_kind = [[feature for feature in features if feature.verdict == kind] for kind in kinds]
    share = _FEATURES_PRINTED // max(sum(map(bool, by_kind[:-1])), 1)
    first = [feature for kind in by_kind[:-1] for feature in kind[:share]]
    return first + [feature for kind in by_kind[:-1] for feature in kind[share:]] + by_kind[-1]


def _one_feature(result: SiteHeterogeneity, feature: FeatureAgreement) -> Section:
    def blocks() -> Iterator[Block]:
        effects, j = result.measured.effects, result.measured.names.index(feature.name)
        variances = effects.variances[:, j]
        by_site: list[Estimate] = [
            wald(d, math.sqrt(v)) for d, v in zip(effects.values[:, j], variances, strict=True)
        ]
        yield Forest(
            f"{feature.name}: {feature.verdict}",
            "d",
            list(zip(result.compared, by_site, strict=True)),
            [("Mean d", wald(feature.d, math.sqrt(effects.weights**2 @ variances)))],
            reference=0,
            weights=effects.weights.tolist(),
            footnote=f"Adjusted for the number of features: an effect, {p_text(feature.p_effect)}; "
            f"sites differ, {p_text(feature.p_differs)}",
        )

    return Section(feature.name, blocks)
