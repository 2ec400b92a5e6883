"""The report of a comparison of AUCs."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from mlhet.core.effects.compare.comparison import Comparison
from mlhet.core.effects.compare.differences import Pair
from mlhet.views.effects import measures
from mlhet.views.effects.sizes import roc_chart, understood
from mlhet.views.report import Block, Cell, Paragraph, PValue, Report, Table, unsorted_report
from mlhet.views.text import cell_text

MOST_PAIRS = 60
"""In the table. JSON and CSV have them all."""


def report(result: Comparison) -> Report:
    pairs = [_as_data(pair) for pair in result.pairs]
    data: dict[str, Any] = {"design": result.design, "pairs": pairs}
    if result.design == "samples":
        data |= {"f": result.f, "angle": result.pairs[0].angle if result.f else None}
        data |= {"subtypes": result.subtypes, "overlap": result.overlap}
    data["results"] = [measures.as_data(row) for row in result.sizes.results]
    return unsorted_report(
        understood(result.sizes), data, lambda: _blocks(result), lambda: pairs, result.notes
    )


def _as_data(pair: Pair) -> dict[str, Any]:
    return {key: value for key, value in vars(pair).items() if value is not None}


def _blocks(result: Comparison) -> Iterator[Block]:
    yield Paragraph(" ".join(_answer(result)), lead=True)
    yield _pairs_table(result)
    if result.design == "samples":
        yield _heterogeneity_table(result)
    rows = result.sizes.results
    yield measures.side_by_side(rows, "", ("auc", "d_ml_auc"))
    yield measures.side_by_side(rows, "", ("threshold", "balanced_accuracy"))
    yield from measures.other_rates(result.sizes)
    yield roc_chart(result.sizes, rows)


def _pairs_table(result: Comparison) -> Table:
    pairs: Sequence[Pair] = result.pairs
    method = "Bootstrap" if result.sizes.settings.ci == "bootstrap" else "DeLong"
    design = "paired" if result.design == "paired" else f"between {result.design}"
    title = f"{method} test{'s' * (len(pairs) > 1)}, {design}"
    if len(pairs) > MOST_PAIRS:
        title += f": the {MOST_PAIRS} smallest p of {len(pairs):,} (JSON and CSV have all)"
        pairs = sorted(pairs, key=_evidence)[:MOST_PAIRS]
    columns = ["Pair", "AUC difference", "p", "Holm p"][: 4 if len(result.pairs) > 1 else 3]
    rows: list[list[Cell]] = [
        [_name(pair), pair.auc_difference, PValue(pair.p_value), PValue(pair.p_adjusted)] for pair in pairs
    ]
    return Table(title, columns, [row[: len(columns)] for row in rows])


def _heterogeneity_table(result: Comparison) -> Table:
    trained = (
        "one training site" if result.subtypes == 1 else f"{result.subtypes:g} training sites or subtypes"
    )
    seen = f", {result.overlap:g} of them in the test sample" if result.overlap else ""
    scores = [row.score for row in result.sizes.overall]
    rows: list[list[Cell]] = [
        [score, pair.f, pair.angle] for score, pair in zip(scores, result.pairs, strict=False)
    ]
    return Table(
        f"Heterogeneity, assuming {trained}{seen} (--subtypes)", ["Score", "f", "Angle in degrees"], rows, 2
    )


def _name(pair: Pair) -> str:
    return f"{pair.first} − {pair.second}" + (f" in {pair.group}" if pair.group else "")


def _evidence(pair: Pair) -> float:
    return math.inf if math.isnan(pair.p_value) else pair.p_value


def _answer(result: Comparison) -> Iterator[str]:
    pair = min(result.pairs, key=_evidence)
    several = len(result.pairs) > 1
    if math.isnan(pair.p_value):
        yield "These data allow no test."
        return
    if several:
        clear = sum(other.p_adjusted < 0.05 for other in result.pairs)
        yield f"{clear:,} of" if clear else "None of"
        yield f"the {len(result.pairs):,} pairs differ{'s' * (clear < 2)} at the 5% level. The clearest case:"
    where = f" in {pair.group}" if pair.group else ""
    p_value = f"{'Holm ' * several}p = {cell_text(PValue(pair.p_adjusted))}"
    yield f"{pair.first} has an AUC of {pair.auc_first:.3f} and {pair.second} of {pair.auc_second:.3f}{where}"
    if several:
        yield f"({p_value})."
    else:
        yield f"({p_value}): " + (
            "they differ." if pair.p_value < 0.05 else "these data do not show a difference."
        )
    if result.f and not math.isnan(result.f.value):
        yield f"The shared fraction of the effect, f, is {cell_text(result.f, 2)}."
