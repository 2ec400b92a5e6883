"""A published table: under each of our rows, the paper's."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby
from math import isnan

import numpy as np

from mlhet.core.studies.nbi.result import TableResult
from mlhet.core.studies.nbi.tables import MEASURE_TITLES, METHOD_TITLES, PublishedRow
from mlhet.core.studies.protocol import Summary
from mlhet.core.studies.result import StudyResult
from mlhet.views.report import Block, Cell, Curves, Paragraph, Report, Series, Table, unsorted_report


def report(result: TableResult) -> Report:
    table = result.table
    notes = list(result.notes)
    if "ccr" in table.measures:
        notes.append("The paper does not say how the rule behind its CCR was fitted, so CCRs can differ.")
    if table.name == "S7":
        notes.append("The default test's NBI is of the residual outcome, from rules fitted on more patients.")
    return unsorted_report(
        understood=f"Table S.{table.name[1:]} of Zhou, Song and Fu (2021): {table.title}. "
        f"Seed {result.seed}, stored in {result.folder}",
        data={
            "table": table.name,
            "study": table.study,
            "seed": result.seed,
            "rows": [_row_data(setting, run, table.measures) for setting, run in result.rows],
        },
        blocks=lambda: _blocks(result),
        records=lambda: _records(result),
        notes=notes,
    )


def _row_data(setting: PublishedRow, run: StudyResult | None, measures: tuple[str, ...]) -> dict[str, object]:
    return {
        "parameters": asdict(setting.parameters),
        "replicates": run.replicates if run else 0,
        "summary": {name: asdict(run.summary[name]) for name in measures if run and name in run.summary},
        "published": {name: {"mean": mean, "sd": sd} for name, (mean, sd) in setting.published.items()},
        "folder": run.folders[0] if run else None,
    }


def _records(result: TableResult) -> Iterator[dict[str, Cell]]:
    for setting, run in result.rows:
        for measure in result.table.measures:
            ours = run.summary.get(measure) if run else None
            mean, sd = setting.published.get(measure, (None, None))
            yield {
                "method": setting.method,
                result.table.case_name: setting.case,
                "n": setting.n,
                "replicates": run.replicates if run else 0,
                "measure": measure,
                **{name: getattr(ours, name, None) for name in ("mean", "se", "sd")},
                "published_mean": mean,
                "published_sd": sd,
            }


def _blocks(result: TableResult) -> Iterator[Block]:
    pairs: dict[str, list[tuple[float, float]]] = {}
    for setting, run in result.rows:
        for measure, (theirs, _) in setting.published.items():
            if run and run.replicates:
                pairs.setdefault(MEASURE_TITLES[measure], []).append((theirs, run.summary[measure].mean))
    gaps = [f"{name} {max(abs(ours - theirs) for theirs, ours in each):.3f}" for name, each in pairs.items()]
    yield Paragraph(
        f"The largest gaps between our means and the paper's: {', '.join(gaps)}."
        if gaps
        else "No row that the paper has was run, so there is nothing to compare.",
        lead=True,
    )
    yield Paragraph("Our means have their Monte Carlo errors in brackets. Runs are simulated trials.")
    yield from tables(result)

    pairs.pop(MEASURE_TITLES["size"], None)  # not on the others' scale
    if pairs:
        points = {name: np.array(each) for name, each in pairs.items()}
        ends = [min(map(np.min, points.values())), max(map(np.max, points.values()))]
        series = [Series(name, each[:, 0], each[:, 1], "points") for name, each in points.items()]
        yield Curves("Agreement", "The paper's mean", "Ours", [Series("", ends, ends, "reference"), *series])


def tables(result: TableResult) -> Iterator[Table]:
    """One for each method."""
    measures = result.table.measures
    columns = (f"{result.table.case_name.title()}, n", "Runs", *(MEASURE_TITLES[name] for name in measures))
    for method, group in groupby(result.rows, lambda row: row[0].method):
        rows: list[list[Cell]] = []
        for setting, run in group:
            ours = [_with_error(run.summary[name]) if run and run.replicates else None for name in measures]
            rows.append([f"{setting.case} {setting.n}", f"{run.replicates if run else 0:,}", *ours])
            if setting.published:
                rows.append(["", "paper", *(f"{setting.published[name][0]:.3f}" for name in measures)])
        yield Table(METHOD_TITLES[method], columns, rows)


def _with_error(summary: Summary) -> str:
    error = "" if isnan(summary.se) else f" ({summary.se:.3f})".replace("(0.", "(.")
    return f"{summary.mean:.3f}{error}"
