"""The report of calibration and net benefit."""

from collections.abc import Iterator
from dataclasses import replace

from mlhet.core.effects.calibration.analysis import Calibration
from mlhet.views.effects.calibration.charts import (
    CALIBRATION,
    overview,
    risk_groups_table,
    risks_chart,
    side_by_side,
)
from mlhet.views.effects.calibration.data import data_of, records_of
from mlhet.views.effects.calibration.decisions import decisions
from mlhet.views.effects.calibration.groups import alone, discrimination, fixed_sections, sampled_sections
from mlhet.views.effects.calibration.methods import of_calibration
from mlhet.views.effects.calibration.verdict import verdict
from mlhet.views.effects.calibration.wording import GLOSSARY, caption, digits_of, outcome_of, weighted_for
from mlhet.views.effects.charts import MOST_CURVES
from mlhet.views.effects.wording import samples_text
from mlhet.views.report import Block, Cell, Report, ReportTable, Section, StandsFor


def report(result: Calibration) -> Report:
    parts = samples_text([(row, row.scores) for row in result.overall], result.id_name)
    if result.by_name:
        parts.append(f"{max(map(len, result.groups)):,} groups by {result.by_name}")
    if result.prevalence:
        parts.append(f"weighted to a prevalence of {result.prevalence:g}")
    return Report(
        understood="; ".join(parts) + ".",
        verdict=verdict(result),
        cautions=result.cautions,
        sections=_sections(result),
        notes=result.notes,
        data=data_of(result),
        records=lambda: records_of(result),
        methods=of_calibration(result),
        glossary=GLOSSARY,
    )


def _sections(result: Calibration) -> list[Section]:
    """Groups that were asked for come first."""
    sections = [
        Section("Summary", lambda: _summary(result)),
        Section("Net benefit", lambda: decisions(result.overall)),
    ]
    if sum(not row.is_test for row in result.overall) > 1:
        sections.append(Section("Measures", lambda: _further_measures(result)))
    groups = sampled_sections(result) if result.reference is None else fixed_sections(result)
    leading = 2 if result.by_name else 0
    subjects = Section("Subjects", lambda: _subjects(result), is_detail=True)
    return [*groups[:leading], *sections, *groups[leading:], subjects]


def _summary(result: Calibration) -> Iterator[Block]:
    rows = [row for row in result.overall if not row.is_test]
    keys = ("observed_risk", "mean_risk", *CALIBRATION, *discrimination(result))
    for block in overview(rows, _heading(result), keys=keys):
        if isinstance(block, ReportTable) and len(rows) > 1:
            columns = [None if result.is_by_class else StandsFor(row.score) for row in rows]
            yield replace(block, opens=lambda at, _: alone(rows[at]), stands_for=columns)
        else:
            yield block


def _heading(result: Calibration) -> str:
    return "Class" if result.is_by_class else "Score"


def _further_measures(result: Calibration) -> Iterator[Block]:
    rows = [row for row in result.overall if not row.is_test]
    for keys in ("intercept", "brier", "scaled_brier"), discrimination(result):
        yield side_by_side(rows, _heading(result), keys)


def _subjects(result: Calibration) -> Iterator[Block]:
    """Who was analysed, and what was predicted for them."""
    rows = [*result.overall, *(result.results if result.by_name else ())]
    is_censored = result.horizon is not None
    lines: list[list[Cell]] = [
        [
            row.name,
            row.n,
            *row.scores.counts[: 2 + is_censored],
            row.n_dropped,
            row.observed_risk,
            row.mean_risk,
        ]
        for row in rows
    ]
    yield ReportTable(
        "Rows in each analysis",
        [
            "",
            "Rows",
            "Pos.",
            "Neg.",
            *["Censored"] * is_censored,
            "Left out",
            "Observed risk",
            "Mean predicted",
        ],
        lines,
        digits_of(rows[0]),
        caption=caption(
            "Pos. and Neg. count the rows with and without "
            + ("the class." if result.is_by_class else f"{outcome_of(rows[0])}."),
            "The censored left follow-up earlier, without an event." * is_censored,
            "Incomplete rows were left out, and are not among the others. The observed risk has a 95% "
            "interval.",
            weighted_for(rows[0]).replace("Subjects are", "The risks are"),
        ),
    )
    for row in [row for row in result.overall if not row.is_test][:MOST_CURVES]:
        yield from risk_groups_table(row)
        yield risks_chart(row)
