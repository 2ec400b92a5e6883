"""The report of a comparison of AUCs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import nan
from typing import Any

from mlhet.core.effects.compare.comparison import Comparison
from mlhet.core.effects.compare.differences import Pair, PairedTest
from mlhet.core.effects.compare.pooled import PooledPair, is_poolable
from mlhet.core.result import Estimate
from mlhet.views.effects import measures, methods
from mlhet.views.effects.charts import MOST_CURVES, MOST_FORESTS, pooled_forest, roc_chart
from mlhet.views.effects.comparison.verdict import evidence, verdict
from mlhet.views.effects.gaps import gap_tables
from mlhet.views.effects.glossary import GLOSSARY
from mlhet.views.effects.sizes import shared_data, understood
from mlhet.views.effects.wording import group_noun
from mlhet.views.report import Block, Cell, Forest, PValue, Report, ReportTable, Section

MOST_PAIRS = 60
"""On a page. The app, JSON and CSV have them all."""

_ON_F = (
    "The ratio is the test sample's effect size over the training sample's. f is the fraction of the effect "
    "that they share, and the cosine of the angle. In brackets are 95% intervals."
)

Difference = tuple[str, Estimate, float, float]
"""A pair's name, its difference, the p-value and the adjusted one."""


def report(result: Comparison) -> Report:
    pairs, pooled = list(map(_as_data, result.pairs)), list(map(_pooled_data, result.pooled))
    data: dict[str, Any] = {"design": result.design, "pairs": pairs}
    if pooled:
        data["pooled"] = pooled
    if result.design == "samples":
        only = result.pairs[0] if len(result.pairs) == 1 else None
        data |= {key: getattr(only, key, None) for key in ("ratio", "f", "angle")}
        data |= {"subtypes": result.subtypes, "overlap": result.overlap}
    data["results"] = [measures.as_data(row) for row in result.sizes.results]
    data |= shared_data(result.sizes)
    return Report(
        understood=understood(result.sizes),
        verdict=verdict(result),
        cautions=result.cautions,
        sections=list(_sections(result)),
        notes=result.notes,
        data=data,
        records=lambda: [
            {"kind": kind, **row} if pooled else row
            for kind, rows in (("group", pairs), ("pooled", pooled))
            for row in rows
        ],
        methods=" ".join(_methods(result)),
        glossary=GLOSSARY,
    )


def _as_data(pair: Pair) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key, value in vars(pair).items():
        if isinstance(value, PairedTest):
            data |= {f"{key}_{inner}": each for inner, each in vars(value).items()}
        elif value is not None:
            data[key] = value
    return data


def _pooled_data(pair: PooledPair) -> dict[str, Any]:
    data: dict[str, Any] = {"first": pair.first, "second": pair.second, "auc_difference": None}
    for measure, prefix, pooled in (("auc", "", pair.auc), ("brier", "brier_", pair.brier)):
        if pooled:
            data[f"{measure}_difference"] = pooled.mean
            data |= {f"{prefix}p_value": pooled.p_value, f"{prefix}p_adjusted": pooled.p_adjusted}
            data |= measures.spread_data(pooled, prefix)
    return data


def _sections(result: Comparison) -> Iterator[Section]:
    noun = group_noun(result.sizes.by_name)
    if any(pair.auc for pair in result.pooled):
        yield Section("Summary", lambda: _pooled(result, "auc"))
        yield Section(f"Each {noun}", lambda: [_auc_tests(result), roc_chart(result.sizes.overall)])
    else:
        yield Section("Summary", lambda: _summary(result))
    if result.design == "samples":
        yield Section("Heterogeneity", lambda: [_heterogeneity_table(result)])
    if any(pair.brier for pair in result.pairs):
        is_pooled = any(pair.brier for pair in result.pooled)
        yield Section(
            "Brier scores", lambda: _pooled(result, "brier") if is_pooled else _other_tests(result, "brier")
        )
    if any(pair.concordance for pair in result.pairs):
        yield Section("Concordance", lambda: _other_tests(result, "concordance"))
    if gaps := result.sizes.differences:
        yield Section("Differences", lambda: gap_tables(gaps, measures.COMPARED))
    yield Section("Measures", lambda: _measures(result))


def _summary(result: Comparison) -> Iterator[Block]:
    yield _auc_tests(result)
    rows = result.sizes.results
    if result.design == "paired":
        yield roc_chart(result.sizes.overall)
    elif result.design == "groups" and len(rows) > MOST_CURVES:
        areas, caption = [(row.name, row.auc) for row in rows], "Each group's AUC with its 95% interval."
        yield Forest(f"AUC by {result.sizes.by_name}", "AUC", areas, reference=0.5, caption=caption)
    else:
        yield roc_chart(rows)


def _is_weighted(result: Comparison) -> bool:
    return any(row.curves.scores.weights is not None for row in result.sizes.overall)


def _auc_tests(result: Comparison) -> ReportTable:
    method = "Weighted" if _is_weighted(result) else "DeLong"
    if result.sizes.settings.ci == "bootstrap":
        method = "Bootstrap"
    design = "paired" if result.design == "paired" else f"between {result.design}"
    tests = [(_name(pair), pair.auc_difference, pair.p_value, pair.p_adjusted) for pair in result.pairs]
    return _tests_table(f"{method} test{'s' * (len(tests) > 1)}, {design}", "AUC difference", tests)


def _other_tests(result: Comparison, measure: str) -> Iterator[Block]:
    """`measure` is "brier" or "concordance"."""
    label, better = {
        "brier": ("Brier score", "lower Brier score"),
        "concordance": ("Concordance", "higher concordance"),
    }[measure]
    tested = [(pair, test) for pair in result.pairs if (test := getattr(pair, measure))]
    tests = [(_name(pair), test.difference, test.p_value, test.p_adjusted) for pair, test in tested]
    yield _tests_table(
        f"Paired tests; the {better} is the better", f"{measure.capitalize()} difference", tests
    )
    scores = {
        f"{name} in {pair.group}" if pair.group else name: score
        for pair, test in tested
        for name, score in ((pair.first, test.first), (pair.second, test.second))
    }
    yield ReportTable("", ["Score", label], list(scores.items()), caption="On the rows that were compared.")


def _tests_table(title: str, heading: str, tests: Sequence[Difference]) -> ReportTable:
    if len(tests) > MOST_PAIRS:
        title, tests = f"{title}, by p", sorted(tests, key=lambda test: evidence(test[2]))
    columns = ["Pair", heading, "p", "Holm p"][: 4 if len(tests) > 1 else 3]
    rows = [(name, value, PValue(p), PValue(adjusted))[: len(columns)] for name, value, p, adjusted in tests]
    caption = "The first of each pair less the second, with a 95% interval that is not adjusted."
    return ReportTable(title, columns, rows, most_printed=MOST_PAIRS, caption=caption)


def _pooled(result: Comparison, measure: str) -> Iterator[Block]:
    """`measure` is "auc" or "brier". One pair is a forest; several are a table whose rows open theirs."""
    pairs = [pair for pair in result.pooled if getattr(pair, measure)]
    heading = "AUC difference" if measure == "auc" else "Brier difference"

    def difference_in(group: Pair) -> Estimate:
        if measure == "auc":
            return group.auc_difference
        return group.brier.difference if group.brier else Estimate(nan)

    def forest(pair: PooledPair) -> Forest:
        groups = [each for each in result.pairs if (each.first, each.second) == (pair.first, pair.second)]
        values = list(map(difference_in, groups))
        return pooled_forest(
            f"{heading}, {pair.first} − {pair.second}, by {result.sizes.by_name}",
            heading,
            [(str(each.group), value) for each, value in zip(groups, values, strict=True)],
            getattr(pair, measure),
            used=list(map(is_poolable, values)),
            noun=group_noun(result.sizes.by_name),
            reference=0,
            details={"n": [each.n for each in groups]},
        )

    if len(pairs) > 1:
        pairs.sort(key=lambda pair: getattr(pair, measure).p_value)
        pooled = [(f"{pair.first} − {pair.second}", getattr(pair, measure)) for pair in pairs]
        tests = [(name, each.mean, each.p_value, each.p_adjusted) for name, each in pooled]
        table = _tests_table("Pooled by random effects", heading, tests)
        yield replace(table, opens=lambda at, _: Section(tests[at][0], lambda: [forest(pairs[at])]))
    yield from map(forest, pairs[:MOST_FORESTS])


def _measures(result: Comparison) -> Iterator[Block]:
    rows = result.sizes.results
    yield measures.side_by_side(rows, "", ("auc", "concordance", "d_ml_auc"))
    yield measures.side_by_side(rows, "", ("threshold", "balanced_accuracy"))
    yield from measures.other_rates(result.sizes)


def _heterogeneity_table(result: Comparison) -> ReportTable:
    trained = (
        "one training site" if result.subtypes == 1 else f"{result.subtypes:g} training sites or subtypes"
    )
    seen = f", {result.overlap:g} of them in the test sample" if result.overlap else ""
    scores = [row.score for row in result.sizes.overall]
    rows: list[list[Cell]] = [
        [score, pair.ratio, pair.f, pair.angle] for score, pair in zip(scores, result.pairs, strict=False)
    ]
    return ReportTable(
        f"Heterogeneity, assuming {trained}{seen}",
        ["Score", "Ratio of d", "f", "Angle"],
        rows,
        2,
        caption=_ON_F,
    )


def _name(pair: Pair) -> str:
    return f"{pair.first} − {pair.second}" + (f" in {pair.group}" if pair.group else "")


def _methods(result: Comparison) -> Iterator[str]:
    yield methods.of_effect_sizes(result.sizes)
    if result.design == "paired" and result.sizes.settings.ci == "bootstrap":
        yield "AUCs were compared by the difference over its SD in the same resamples."
    elif result.design == "paired" and _is_weighted(result):
        yield "AUCs were compared by a paired t-test of their influences (Blanche et al. 2013)."
    elif result.design == "paired":
        yield "AUCs were compared by DeLong's paired test."
    else:
        yield f"AUCs were compared between {result.design} by their difference over its standard error."
    if any(pair.brier for pair in result.pairs):
        yield "Brier scores were compared by a paired t-test of the squared errors."
    if any(pair.concordance for pair in result.pairs):
        yield "Concordances were compared by a paired t-test of their influences."
    if len(result.pairs) > 1:
        yield "P-values were adjusted by Holm's method."
    if result.pooled:
        yield (
            "The groups' differences, with variances inversely proportional to their sizes, were pooled "
            f"{methods.POOLING}"
        )
        yield (
            "The confidence limit farther from 0 lay at least Student's t times the common-effect standard "
            "error from the mean."
        )
    if result.design == "samples":
        yield "The heterogeneity factor f came from the ratio of the effect sizes, with Fieller's interval."
