"""A published table: under each of our rows, the paper's."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby
from math import isnan
from typing import NamedTuple

from mlhet.core.studies.nbi.result import TableResult
from mlhet.core.studies.nbi.tables import MATCHING_FORMS, MEASURE_TITLES, METHOD_TITLES, PublishedRow
from mlhet.core.studies.protocol import Summary
from mlhet.core.studies.result import StudyResult
from mlhet.views.report import Block, Cell, Curves, Paragraph, Report, ReportTable, Section, Series
from mlhet.views.studies.glossary import TABLE_GLOSSARY
from mlhet.views.text import counted

_FEW_REPLICATES = 100
_BRACKETS = Paragraph("Our means have their Monte Carlo errors in brackets. Runs are simulated trials.")


class _Compared(NamedTuple):
    method: str
    measure: str
    theirs: float
    ours: float


def report(result: TableResult) -> Report:
    table, compared = result.table, list(_compared(result))
    cautions, notes = list(result.cautions), list(result.notes)
    fewest = min((run.replicates for row, run in result.rows if run and row.published), default=0)
    if 0 < fewest < _FEW_REPLICATES:
        cautions.append(f"A row has only {counted(fewest, 'replicate')}, so part of a gap is chance.")
    if "ccr" in table.measures:
        notes.append("The paper does not say how the rule behind its CCR was fitted, so CCRs can differ.")
    if table.name == "S7":
        notes.append("The default test's NBI is of the residual outcome, from rules fitted on more patients.")
    title = f"Table S.{table.name[1:]}"
    rows = Section("Rows", lambda: [_BRACKETS, *tables(result)])
    return Report(
        understood=f"{title} of Zhou, Song and Fu (2021): {table.title}. "
        f"Seed {result.seed}, stored in {result.folder}",
        verdict=_verdict(compared),
        cautions=cautions,
        sections=[Section("Agreement", lambda: _agreement(compared)), rows] if compared else [rows],
        notes=notes,
        data={
            "table": table.name,
            "study": table.study,
            "seed": result.seed,
            "rows": [_row_data(row, run, table.measures) for row, run in result.rows],
        },
        records=lambda: _records(result),
        methods=f"The simulations of {title} of a published study (Zhou et al. 2021) were run again from "
        f"seed {result.seed}. Each mean is given with its Monte Carlo error.",
        glossary=TABLE_GLOSSARY,
    )


def _row_data(row: PublishedRow, run: StudyResult | None, measures: tuple[str, ...]) -> dict[str, object]:
    return {
        "parameters": row.values,
        "replicates": run.replicates if run else 0,
        "summary": {name: asdict(run.summary[name]) for name in measures if run and name in run.summary},
        "published": {name: {"mean": mean, "sd": sd} for name, (mean, sd) in row.published.items()},
        "folder": run.folders[0] if run else None,
    }


def _records(result: TableResult) -> Iterator[dict[str, Cell]]:
    for row, run in result.rows:
        for measure in result.table.measures:
            ours = run.summary.get(measure) if run else None
            mean, sd = row.published.get(measure, (None, None))
            yield {
                "method": row.method,
                result.table.case_name: row.case,
                "n": row.n,
                "replicates": run.replicates if run else 0,
                "measure": measure,
                **{name: getattr(ours, name, None) for name in ("mean", "se", "sd")},
                "published_mean": mean,
                "published_sd": sd,
            }


def _compared(result: TableResult) -> Iterator[_Compared]:
    for row, run in result.rows:
        for measure, (theirs, _) in row.published.items():
            if run and run.replicates:
                yield _Compared(row.method, measure, theirs, run.summary[measure].mean)


def _largest_gaps(compared: list[_Compared]) -> dict[str, float]:
    gaps: dict[str, float] = {}
    for each in compared:
        title = MEASURE_TITLES[each.measure]
        gaps[title] = max(gaps.get(title, 0), abs(each.ours - each.theirs))
    return gaps


def _verdict(compared: list[_Compared]) -> str:
    if not compared:
        return "No row that the paper has was run, so there is nothing to compare."
    run = dict.fromkeys(each.method for each in compared)
    methods = [method for method in run if MATCHING_FORMS.get(method) not in run]
    gaps = _largest_gaps([each for each in compared if each.method in methods])
    sizes = ", ".join(f"{title} {gap:.3f}" for title, gap in gaps.items())
    return f"The largest gaps between our means and the paper's, for {', '.join(methods)}: {sizes}."


def _agreement(compared: list[_Compared]) -> Iterator[Block]:
    gaps = {method: _largest_gaps(list(its)) for method, its in groupby(compared, lambda each: each.method)}
    rows: list[list[Cell]] = [[method, *its.values()] for method, its in gaps.items()]
    yield ReportTable("Largest gap from the paper", ("Method", *_largest_gaps(compared)), rows)

    drawn = [each for each in compared if each.measure != "size"]  # which is not on the others' scale
    series = []
    for method, group in groupby(drawn, lambda each: each.method):
        _, _, theirs, ours = zip(*group, strict=True)
        series.append(Series(method, theirs, ours, "points"))
    means = [mean for each in drawn for mean in (each.theirs, each.ours)]
    ends = [min(means), max(means)]
    title = ", ".join(_largest_gaps(drawn))
    yield Curves(title, "The paper's mean", "Ours", [Series("", ends, ends, "reference"), *series])


def tables(result: TableResult) -> Iterator[ReportTable]:
    """One for each method."""
    measures = result.table.measures
    columns = (f"{result.table.case_name.title()}, n", "Runs", *(MEASURE_TITLES[name] for name in measures))
    for method, group in groupby(result.rows, lambda pair: pair[0].method):
        lines: list[list[Cell]] = []
        for row, run in group:
            ours = [_with_error(run.summary[name]) if run and run.replicates else None for name in measures]
            lines.append([f"{row.case} {row.n}", f"{run.replicates if run else 0:,}", *ours])
            if row.published:
                lines.append(["", "paper", *(f"{row.published[name][0]:.3f}" for name in measures)])
        yield ReportTable(METHOD_TITLES[method], columns, lines)


def _with_error(summary: Summary) -> str:
    error = "" if isnan(summary.se) else f" ({summary.se:.3f})".replace("(0.", "(.")
    return f"{summary.mean:.3f}{error}"
