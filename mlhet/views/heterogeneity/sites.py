"""The report of heterogeneity measured in a multi-site table."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import combinations, compress, islice
from typing import Any

from mlhet.core.effects.compare import carryover
from mlhet.core.errors import listing
from mlhet.core.heterogeneity.sites.analysis import SiteHeterogeneity
from mlhet.core.result import Estimate
from mlhet.views.formats.csv import to_csv
from mlhet.views.heterogeneity.planner import learning_table
from mlhet.views.heterogeneity.wording import at_angle, with_interval
from mlhet.views.report import Block, Cell, Forest, HeatMap, Paragraph, PValue, Report, Table, unsorted_report
from mlhet.views.text import cell_text, counted

_LEVEL = 0.05
_FEATURES_SHOWN = 5
_PAIRS_SHOWN = 15


def report(result: SiteHeterogeneity) -> Report:
    agreement = result.agreement
    return unsorted_report(
        understood=_understood(result),
        data={
            "f": result.f,
            "angle": carryover.angle(result.f.value),
            "homogeneity_p": result.homogeneity_p,
            "new_site_auc": result.new_site_auc,
            "f_population": agreement.f_population,
            "mean_cosine": agreement.mean_cosine,
            "signal_p": agreement.signal_p,
            "snr": agreement.snr,
            "d": result.d,
            "n_complete": result.n_complete,
            "own_site": result.own_site,
            "pooled": result.pooled,
            "new_site": result.new_site,
            "sites": result.sites,
            "transfer": result.transfer,
            "pairs": _pairs(result),
            "features": result.features,
            "pilot": result.pilot,
            "audit": result.audit,
        },
        blocks=lambda: _blocks(result),
        records=lambda: _records(result),
        notes=result.notes,
    )


def scores_csv(result: SiteHeterogeneity) -> str:
    """The held-out scores, in a form that `mlhet effect` reads with no options."""
    held = result.held_out
    subjects = [f"row {row + 1}" for row in held.rows.tolist()]
    if held.ids is not None:
        # Numbering may start again at each site or class, and `effect` would take that for repeats.
        distinct = len(set(held.ids) - {""}) == len(held.ids)
        subjects = [
            name if distinct else f"{name} ({row})" for name, row in zip(held.ids, subjects, strict=True)
        ]
    columns = (subjects, held.sites, held.labels.tolist(), held.scores.tolist())
    return to_csv(
        {"subject": subject, "site": site, "label": label, "score": score}
        for subject, site, label, score in zip(*columns, strict=True)
    )


def _understood(result: SiteHeterogeneity) -> str:
    audit = result.audit
    used = [site for site in audit.sites if not site.left_out]
    return (
        f"{audit.label}: {audit.positive} ({sum(site.n_positive for site in used):,}) against "
        f"{audit.negative} ({sum(site.n_negative for site in used):,}); {len(used)} sites in {audit.site}; "
        f"{counted(len(audit.features), 'feature')}"
    )


def _blocks(result: SiteHeterogeneity) -> Iterator[Block]:
    yield Paragraph(f"{_verdict(result)} {_at_new_site(result)}", lead=True)
    yield _heterogeneity(result)
    yield Table(
        "Linear SVMs, scored within each site; accuracies are balanced",
        ["Trained on", "AUC", "Accuracy", "Re-centred"],
        [
            ["The site itself, cross-validated", result.own_site.auc, result.own_site.frozen_accuracy, None],
            ["All sites, cross-validated", result.pooled.auc, result.pooled.frozen_accuracy, None],
            ["The other sites", *vars(result.new_site).values()],
        ],
    )
    yield from _audit(result)
    names = [site.name for site in result.sites]
    yield HeatMap(
        "AUC from site to site (the diagonal is cross-validated)",
        "Trained on",
        "Tested on",
        names,
        names,
        result.transfer,
        (0.5, 1.0),
    )
    yield Forest(
        "Each site held out",
        "AUC",
        [(site.name, site.auc) for site in result.sites],
        [("Mean", result.new_site_auc)],
        reference=0.5,
    )
    yield Table(
        "Each site's strength (near its d², less noise), and the other sites' model there",
        ["Site", "Strength", "Sensitivity", "Specificity", "Accuracy", "Re-centred"],
        [
            [s.name, s.strength, s.sensitivity, s.specificity, s.frozen_accuracy, s.recentred_accuracy]
            for s in result.sites
        ],
        digits=2,
    )
    yield from _angles(result)
    yield from _features(result)
    if result.pilot.learning_curve:
        yield learning_table(result.pilot.learning_curve)


def _verdict(result: SiteHeterogeneity) -> str:
    f, differ = result.f, result.homogeneity_p < _LEVEL
    if math.isnan(f.value):
        opening = "These data cannot tell how alike the sites are"
        if differ:
            opening = "The sites differ, but these data cannot tell by how much"
        return f"{opening}: f lies between {f.low:z.2f} and {f.high:z.2f}."
    opening = "The sites differ" if differ else "No difference between the sites is evident"
    return f"{opening}: f is {with_interval(f)}{at_angle(carryover.angle(f.value))}."


def _at_new_site(result: SiteHeterogeneity) -> str:
    chance = ", which may be chance" if result.new_site_auc.low <= 0.5 <= result.new_site_auc.high else ""
    return (
        f"At a site that it has not seen, a model has an AUC of {with_interval(result.new_site_auc)}{chance}."
    )


def _heterogeneity(result: SiteHeterogeneity) -> Table:
    agreement = result.agreement
    f = result.f if not math.isnan(result.f.value) else f"{result.f.low:z.2f} to {result.f.high:z.2f}"
    rows: list[tuple[str, Cell]] = [
        ("f among these sites", f),
        ("f in the population of sites", agreement.f_population),
        (
            "Mean cosine, whatever the strengths",
            agreement.mean_cosine if isinstance(f, Estimate) else math.nan,
        ),
        ("d within one site", result.d),
        ("p for identical sites", PValue(result.homogeneity_p)),
        ("p for no signal at any site", PValue(agreement.signal_p)),
        ("Signal over noise", f"{agreement.snr:z.1f}"),
    ]
    shown = [(name, cell_text(cell, 2)) for name, cell in rows]
    return Table(
        "Heterogeneity, corrected for noise", ["Measure", "Value"], [r for r in shown if r[1] != "n/a"]
    )


def _audit(result: SiteHeterogeneity) -> Iterator[Block]:
    audit = result.audit
    columns = ["Site", audit.positive, audit.negative, "Missing %", "Mostly lacks", "Used"]
    rows: list[list[Cell]] = [
        [s.name, s.n_positive, s.n_negative, 100 * s.missing, listing(s.lacks, 3), not s.left_out]
        for s in audit.sites
    ]
    optional = [any(getattr(s, key) for s in audit.sites) for key in ("missing", "lacks", "left_out")]
    needed = [True] * (len(columns) - len(optional)) + optional
    columns[1:3] = (
        f"{audit.label} {name}" if name.lstrip("+-").isdecimal() else name for name in columns[1:3]
    )
    yield Table(
        "The data", list(compress(columns, needed)), [list(compress(row, needed)) for row in rows], digits=1
    )
    yield Paragraph(f"Features: {listing(audit.features, 10)}")
    yield Paragraph(
        f"Site alone predicts the label with an AUC of {audit.site_auc:.2f}. "
        "Scoring within each site leaves that out."
    )


def _pairs(result: SiteHeterogeneity) -> list[dict[str, Any]]:
    cosines = result.agreement.cosines.tolist()
    return [
        {"first": first, "second": second, "cosine": cosines[j][k], "angle": carryover.angle(cosines[j][k])}
        for (j, first), (k, second) in combinations(enumerate(result.compared), 2)
    ]


def _angles(result: SiteHeterogeneity) -> Iterator[Block]:
    pairs = _pairs(result)
    known = [pair for pair in pairs if not math.isnan(pair["angle"])]
    if not known or math.isnan(result.f.value):
        return
    known.sort(key=lambda pair: pair["cosine"])
    title = "Angles between the sites' patterns"
    if len(known) > _PAIRS_SHOWN:
        title += f": the {_PAIRS_SHOWN} widest of {len(known):,}"
    rows = [[p["first"], p["second"], p["cosine"], round(p["angle"])] for p in known[:_PAIRS_SHOWN]]
    yield Table(title, ["First", "Second", "Cosine", "Degrees"], rows, digits=2)


def _features(result: SiteHeterogeneity) -> Iterator[Block]:
    counts = Counter(feature.verdict for feature in result.features)
    yield Paragraph(
        f"One feature at a time, at a false discovery rate of 5%: {counts['shared']:,} shared, "
        f"{counts['differs']:,} differing between sites, {counts['opposed']:,} opposed, "
        f"{counts['unclear']:,} unclear."
    )
    rows: list[list[Cell]] = []
    for verdict in ("shared", "differs", "opposed"):
        of_kind = (feature for feature in result.features if feature.verdict == verdict)
        for feature in islice(of_kind, _FEATURES_SHOWN):
            ends = ((feature.lowest, feature.lowest_site), (feature.highest, feature.highest_site))
            rows.append([feature.name, verdict, feature.d, *(f"{d:z5.2f} {site}" for d, site in ends)])
    if rows:
        yield Table(
            "The clearest of each kind", ["Feature", "Verdict", "d", "Lowest", "Highest"], rows, digits=2
        )


def _records(result: SiteHeterogeneity) -> Iterator[dict[str, Cell]]:
    """All sites together, then each."""
    audits = {site.name: site for site in result.audit.sites if not site.left_out}
    yield {
        "site": "all",
        "n_positive": sum(site.n_positive for site in audits.values()),
        "n_negative": sum(site.n_negative for site in audits.values()),
        "f": result.f,
        "homogeneity_p": result.homogeneity_p,
        "new_site_auc": result.new_site_auc,
        "frozen_accuracy": result.new_site.frozen_accuracy,
        "recentred_accuracy": result.new_site.recentred_accuracy,
        "own_auc": result.own_site.auc,
        "pooled_auc": result.pooled.auc,
    }
    for site in result.sites:
        figures = dict(vars(site))
        audit = audits[figures.pop("name")]
        yield {
            "site": site.name,
            "n_positive": audit.n_positive,
            "n_negative": audit.n_negative,
            "new_site_auc": figures.pop("auc"),
            **figures,
        }
