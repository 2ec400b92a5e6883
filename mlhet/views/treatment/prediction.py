"""The report of `mlhet itr predict`."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from mlhet.core.treatment.rules.prediction import Recommendations
from mlhet.views.report import Block, Cell, Histogram, Paragraph, Report, ReportTable, Section
from mlhet.views.text import counted
from mlhet.views.treatment.wording import arm_words, joined

_ROWS_PRINTED = 500

GLOSSARY = {
    "Recommended": "The arm that the rule gives this patient. It is empty where the rule has no answer.",
    "Score": "How strongly the rule prefers the arm. The line above the result says what it measures.",
    "Outside range": "A marker lies far outside its range in the trial, which usually means other units.",
}


def report(result: Recommendations) -> Report:
    rule = result.rule
    data = {"recommended": result.recommended, "scores": result.scores, "outside_range": result.outside}
    if rule.labels.overlap:
        data["outside_overlap"] = result.outside_overlap
    return Report(
        understood=f"{rule.shape.title} on {joined(rule.markers) or 'no marker'}; "
        + rule.shape.score_words(rule.labels.names),
        verdict=_verdict(result),
        cautions=result.cautions,
        sections=[
            Section("Patients", lambda: _patients(result)),
            Section("Scores", lambda: [_scores(result)]),
        ],
        notes=result.notes,
        data=data if result.ids is None else {"ids": result.ids, **data},
        records=lambda: _records(result),
        glossary=GLOSSARY,
    )


def _verdict(result: Recommendations) -> str:
    counts, labels = Counter(result.recommended), result.rule.labels
    shares = [f"{arm_words(labels)[a]} for {counts[labels.names[a]]:,}" for a in labels.shown]
    shares += [f"nothing for {counts[None]:,}"] if counts[None] else []
    verdict = f"Of {counted(len(result.scores), 'patient')}, the rule recommends {joined(shares, most=11)}."
    if uncovered := int(result.outside_overlap.sum()):
        verdict += (
            f" It has no answer for {uncovered:,} because it comes from an observational study, in which "
            "patients like them had next to no chance of one of the arms."
        )
    return verdict


def _rows(result: Recommendations) -> Iterator[tuple[Cell, Cell, float, bool]]:
    ids = range(1, 1 + len(result.scores)) if result.ids is None else result.ids
    return zip(ids, result.recommended, result.scores.tolist(), result.outside.tolist(), strict=True)


def _patients(result: Recommendations) -> Iterator[Block]:
    width, total = 4 if result.outside.any() else 3, len(result.scores)
    rows = [row[:width] for row in _rows(result)]
    yield ReportTable(
        "",
        (result.id_name or "Patient", "Recommended", "Score", "Outside range")[:width],
        rows,
        2,
        most_printed=_ROWS_PRINTED,
    )
    if total > _ROWS_PRINTED:
        yield Paragraph(f"--output=FILE.csv writes all {total:,}.")


def _scores(result: Recommendations) -> Histogram:
    labels, recommended = result.rule.labels, np.array(result.recommended, dtype=object)
    edges = np.histogram_bin_edges(result.scores[np.isfinite(result.scores)], 20)
    names = [labels.names[code] for code in labels.shown]
    counts = [(name, np.histogram(result.scores[recommended == name], edges)[0]) for name in names]
    return Histogram("The patients' scores, by the arm recommended", "score", edges, counts)


def _records(result: Recommendations) -> Iterator[dict[str, Cell]]:
    keys = ["recommended", "score", "outside_range"]
    name = result.id_name or "patient"
    return (dict(zip(["id" if name in keys else name, *keys], row, strict=True)) for row in _rows(result))
