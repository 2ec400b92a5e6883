"""The report of `mlhet itr predict`."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from mlhet.core.treatment.rules.prediction import Recommendations
from mlhet.views.report import Block, Cell, Paragraph, Report, Table, unsorted_report
from mlhet.views.text import counted
from mlhet.views.treatment.wording import arm_words, joined

_MOST_ROWS = 500


def report(result: Recommendations) -> Report:
    rule = result.rule
    data = {"recommended": result.recommended, "scores": result.scores, "outside_range": result.outside}
    return unsorted_report(
        f"{rule.kernel} rule on {joined(rule.markers) or 'no marker'}; "
        f"a score above 0 means {rule.labels.arm_name(1)}",
        data if result.ids is None else {"ids": result.ids, **data},
        lambda: _blocks(result),
        lambda: _records(result),
        result.notes,
    )


def _rows(result: Recommendations) -> Iterator[tuple[Cell, Cell, float, bool]]:
    ids = range(1, 1 + len(result.scores)) if result.ids is None else result.ids
    return zip(ids, result.recommended, result.scores.tolist(), result.outside.tolist(), strict=True)


def _blocks(result: Recommendations) -> Iterator[Block]:
    counts, labels, total = Counter(result.recommended), result.rule.labels, len(result.scores)
    shares = [
        f"{arm} for {counts[labels.arm_name(a)]:,}" for arm, a in zip(arm_words(labels), (1, -1), strict=True)
    ]
    shares += [f"nothing for {counts[None]:,}"] if counts[None] else []
    yield Paragraph(f"Of {counted(total, 'patient')}, the rule recommends {joined(shares)}.", lead=True)
    width = 4 if result.outside.any() else 3
    rows = [row[:width] for row in islice(_rows(result), _MOST_ROWS)]
    yield Table("", (result.id_name or "Patient", "Recommended", "Score", "Outside range")[:width], rows, 2)
    if total > _MOST_ROWS:
        yield Paragraph(f"These are the first {_MOST_ROWS}. --output FILE.csv writes all {total:,}.")


def _records(result: Recommendations) -> Iterator[dict[str, Cell]]:
    keys = ["recommended", "score", "outside_range"]
    name = result.id_name or "patient"
    return (dict(zip(["id" if name in keys else name, *keys], row, strict=True)) for row in _rows(result))
