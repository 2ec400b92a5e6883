"""The report of any study: its answer, a table of its measures, and a histogram."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial

import numpy as np

from mlhet.core.errors import listing
from mlhet.core.studies.result import StudyResult
from mlhet.views.report import Block, Histogram, PValue, Report, ReportTable, Section
from mlhet.views.studies.glossary import GLOSSARY
from mlhet.views.text import counted


def report(result: StudyResult) -> Report:
    setup = result.setup
    sections = [Section("Summary", lambda: _summary(result)), Section("Spread", lambda: [_spread(result)])]
    return Report(
        understood=_understood(result),
        verdict=result.findings.answer,
        cautions=result.cautions,
        sections=sections if result.summary else [],
        data={
            "study": setup.study,
            "algorithm_version": setup.version,
            "parameters": setup.parameters,
            "seed": setup.seed,
            "replicates": result.replicates,
            "requested": result.requested,
            "summary": {name: asdict(summary) for name, summary in result.summary.items()},
            "references": result.findings.beside,
            "failed": [
                {"replicate": each.index, "seed": setup.seed, "error": each.error} for each in result.failed
            ],
            "folders": result.folders,
        },
        records=result.records,
        notes=result.notes,
        methods=_methods(result),
        glossary=GLOSSARY,
    )


def _understood(result: StudyResult) -> str:
    count = f"{result.replicates:,}" + (f" of {result.requested:,}" * (result.replicates < result.requested))
    rows = sum(len(replicate.rows) for replicate in result.finished)
    pooled = f" ({rows:,} folds, pooled)" * (rows > result.replicates)
    changed = "".join(f", {name.replace('_', ' ')} {value}" for name, value in result.setup.changed().items())
    stored = f". Stored in {result.folders[0]}" if result.folders else ""
    others = f" and {listing(result.folders[1:], 3)}" * (len(result.folders) > 1)
    return (
        f"Study {result.setup.study}{changed}: {count} replicate{'s' * (result.requested != 1)}{pooled}, "
        f"seed {result.setup.seed}{stored}{others}"
    )


def _methods(result: StudyResult) -> str:
    summary = (
        f"The figures summarise {counted(result.replicates, 'replicate')} from seed {result.setup.seed}, "
        "with the Monte Carlo error of each mean."
    )
    return f"{result.findings.methods} {summary}".strip()


def _label(result: StudyResult, measure: str) -> str:
    return result.findings.labels.get(measure, measure)


def _summary(result: StudyResult) -> Iterator[Block]:
    beside = result.findings.beside
    # A Monte Carlo error is often below the last decimal shown, and must not read as 0 unless it is.
    rows = [
        (
            _label(result, name),
            each.mean,
            each.se and PValue(each.se),
            *(column.get(name) for column in beside.values()),
        )
        for name, each in result.summary.items()
    ]
    yield ReportTable("", ("Measure", "Mean", "MC error", *beside), rows, opens=partial(_opened, result))
    drawn = result.findings.histogram or next(iter(result.summary))
    if drawn in result.summary and result.summary[drawn].n:
        yield _histogram(result, drawn, result.findings.marks)


def _spread(result: StudyResult) -> ReportTable:
    rows = [
        (_label(result, name), each.sd, each.min, each.median, each.max)
        for name, each in result.summary.items()
    ]
    return ReportTable("", ("Measure", "SD", "Min", "Median", "Max"), rows, opens=partial(_opened, result))


def _opened(result: StudyResult, row: int, column: int) -> Section | None:
    """A measure's histogram, with the figures that it is compared with."""
    measure = list(result.summary)[row]
    marks = [(name, each[measure]) for name, each in result.findings.beside.items() if measure in each]
    section = Section(_label(result, measure), lambda: [_histogram(result, measure, marks)])
    return section if result.summary[measure].n else None


def _histogram(result: StudyResult, measure: str, marks: Sequence[tuple[str, float]]) -> Histogram:
    values = result.values(measure)
    values = values[~np.isnan(values)]
    marks = [mark for mark in marks if math.isfinite(mark[1])]
    shown = [values.min(), values.max(), *(position for _, position in marks)]
    low, high = min(shown), max(shown)
    if np.all(values == np.round(values)) and high - low <= 40:
        edges = np.arange(math.floor(low) - 0.5, math.ceil(high) + 1)
    else:
        margin = 0.03 * (high - low) + 1e-6 * max(abs(high), 1)
        edges = np.linspace(low - margin, high + margin, 37)
    return Histogram(
        "Replicates", _label(result, measure), edges, [("", np.histogram(values, edges)[0])], marks
    )
