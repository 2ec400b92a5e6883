"""The report of any study: its answer, a table of its measures, and a histogram."""

import math
from collections.abc import Iterator
from dataclasses import asdict

import numpy as np

from mlhet.core.errors import listing
from mlhet.core.studies.result import StudyResult
from mlhet.views.report import Block, Histogram, Paragraph, PValue, Report, Table, unsorted_report

_SPREAD = ("SD", "Min", "Median", "Max")


def report(result: StudyResult) -> Report:
    setup = result.setup
    return unsorted_report(
        understood=_understood(result),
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
        blocks=lambda: _blocks(result),
        records=result.records,
        notes=result.notes,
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


def _blocks(result: StudyResult) -> Iterator[Block]:
    findings = result.findings
    yield Paragraph(findings.answer, lead=True)
    if not result.summary:
        return
    names = {name: findings.labels.get(name, name) for name in result.summary}
    # A Monte Carlo error is often below the last decimal shown, and must not read as 0.
    means = {name: (each.mean, PValue(each.se)) for name, each in result.summary.items()}
    spreads = {name: (each.sd, each.min, each.median, each.max) for name, each in result.summary.items()}
    if findings.beside:
        beside = {name: [column.get(name) for column in findings.beside.values()] for name in names}
        columns = ("Measure", "Mean", "MC error", *findings.beside)
        yield Table("", columns, [(label, *means[name], *beside[name]) for name, label in names.items()])
        yield Table(
            "Spread", ("Measure", *_SPREAD), [(label, *spreads[name]) for name, label in names.items()]
        )
    else:
        columns = ("Measure", "Mean", "MC error", *_SPREAD)
        yield Table("", columns, [(label, *means[name], *spreads[name]) for name, label in names.items()])

    drawn = findings.histogram or next(iter(names))
    if drawn in names and result.summary[drawn].n:
        yield _histogram(result, drawn, names[drawn])


def _histogram(result: StudyResult, measure: str, label: str) -> Histogram:
    values = result.values(measure)
    values = values[~np.isnan(values)]
    marks = [mark for mark in result.findings.marks if math.isfinite(mark[1])]
    shown = [values.min(), values.max(), *(position for _, position in marks)]
    low, high = min(shown), max(shown)
    if np.all(values == np.round(values)) and high - low <= 40:
        edges = np.arange(math.floor(low) - 0.5, math.ceil(high) + 1)
    else:
        margin = 0.03 * (high - low) + 1e-6 * max(abs(high), 1)
        edges = np.linspace(low - margin, high + margin, 37)
    return Histogram("Replicates", label, edges, [("", np.histogram(values, edges)[0])], marks)
