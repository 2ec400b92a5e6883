"""The sections on the sites' patterns: as a whole, and one feature at a time."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np

from mlhet.core.effects.compare.carryover import angle
from mlhet.core.heterogeneity.sites.patterns.features import FeatureAgreement
from mlhet.core.heterogeneity.sites.result import SiteHeterogeneity
from mlhet.core.result import Estimate
from mlhet.core.stats.intervals import wald
from mlhet.views.heterogeneity.wording import span
from mlhet.views.report import Block, Cell, Forest, HeatMap, Paragraph, PValue, ReportTable, Section
from mlhet.views.text import cell_text, p_text

_FEATURES_PRINTED = 15
_PAIRS_PRINTED = 10


def agreement(result: SiteHeterogeneity) -> Iterator[Block]:
    found, is_told = result.agreement, not math.isnan(result.f.value)
    if is_told:
        sites = [site for site in result.sites if site.name in result.compared]
        summaries = [("These sites", result.f), ("Population", found.f_population)]
        yield Forest(
            "Each site's f with the others",
            "f",
            [(site.name, site.f) for site in sites],
            [(name, f) for name, f in summaries if not math.isnan(f.value)],
            reference=1,
            details={"n": [site.n_positive + site.n_negative for site in sites]},
            footnote=f"Test that the patterns are identical: {p_text(result.homogeneity_p)}",
        )
    rows: list[tuple[str, Cell]] = [
        ("f among these sites", result.f if is_told else span(result.f)),
        ("f in the population of sites", found.f_population),
        ("Mean cosine, whatever the strengths", found.mean_cosine if is_told else math.nan),
        ("d within one site", result.d),
        ("p for identical sites", PValue(result.homogeneity_p)),
        ("p for no signal at any site", PValue(found.signal_p)),
        ("Signal over noise", f"{found.snr:z.1f}"),
    ]
    shown = [(name, text) for name, cell in rows if (text := cell_text(cell, 2)) != "n/a"]
    yield ReportTable("Heterogeneity, corrected for noise", ["Measure", "Value"], shown)
    if len(ways := result.measured.comparison.ways) > 1:
        yield ReportTable(
            "The sites' spreads differ, so f is what none of these explains",
            ["Compared by", "f", "p for identical sites"],
            [
                [
                    way,
                    span(each.f) if math.isnan(each.f.value) else cell_text(each.f, 2),
                    PValue(each.homogeneity_p),
                ]
                for way, each in ways.items()
            ],
            digits=2,
        )
    known = sorted(
        (pair for pair in pairs(result) if not math.isnan(pair["angle"])), key=lambda p: p["cosine"]
    )
    if known and is_told:
        yield ReportTable(
            "Angles between the sites' patterns, the widest first",
            ["First", "Second", "Cosine", "Degrees"],
            [[pair["first"], pair["second"], pair["cosine"], round(pair["angle"])] for pair in known],
            digits=2,
            most_printed=_PAIRS_PRINTED,
        )


def pairs(result: SiteHeterogeneity) -> list[dict[str, Any]]:
    cosines = result.agreement.cosines.tolist()
    return [
        {"first": first, "second": second, "cosine": cosines[j][k], "angle": angle(cosines[j][k])}
        for (j, first), (k, second) in combinations(enumerate(result.compared), 2)
    ]


def features(result: SiteHeterogeneity) -> Iterator[Block]:
    counts = Counter(feature.verdict for feature in result.features)
    yield Paragraph(
        f"One feature at a time, at a false discovery rate of 5%: {counts['shared']:,} shared, "
        f"{counts['differs']:,} differing between sites, {counts['opposed']:,} opposed, "
        f"{counts['unclear']:,} unclear."
    )
    ordered = _clearest_first(result.features)
    yield ReportTable(
        "The clearest of each kind first",
        ["Feature", "Verdict", "d", "Lowest", "Highest"],
        [
            [
                f.name,
                f.verdict,
                f.d,
                f"{f.lowest:z5.2f} {f.lowest_site}",
                f"{f.highest:z5.2f} {f.highest_site}",
            ]
            for f in ordered
        ],
        digits=2,
        most_printed=_FEATURES_PRINTED,
        opens=lambda row, _: _one_feature(result, ordered[row]),
    )
    names = [feature.name for feature in ordered[:_FEATURES_PRINTED]]
    effects = result.measured.comparison.effects.values[:, list(map(result.measured.names.index, names))].T
    reach = max(math.ceil(2 * np.quantile(np.abs(effects), 0.98)) / 2, 0.5)
    yield HeatMap(
        "The features' effects (d) by site",
        "Feature",
        "Site",
        names,
        result.compared,
        effects,
        (-reach, reach),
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
        effects, j = result.measured.comparison.effects, result.measured.names.index(feature.name)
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
