"""The report of accuracy against sample size."""

import math
from collections.abc import Iterator
from dataclasses import asdict

from mlhet.core.heterogeneity.model.curve import AccuracyCurve, Study
from mlhet.views.heterogeneity.wording import percent
from mlhet.views.report import Block, Cell, Curves, Paragraph, Report, Series, Table, unsorted_report


def report(result: AccuracyCurve) -> Report:
    studies = f"; {len(result.studies):,} studies" if result.studies else ""
    return unsorted_report(
        understood=f"d = {result.d:.4g}, f = {result.f:.4g}, {result.n0:g} subjects to a subtype{studies}",
        data={
            "d": result.d,
            "f": result.f,
            "n0": result.n0,
            "doublings": result.doublings,
            "curve": result.points,
            "studies": result.studies,
        },
        blocks=lambda: _blocks(result),
        records=lambda: map(asdict, result.studies or result.points),
        notes=result.notes,
    )


def _blocks(result: AccuracyCurve) -> Iterator[Block]:
    first, last = result.doublings[0], result.points[-1]
    lead = (
        f"Expect {percent(first.accuracy)} up to {first.n:,.0f} subjects, "
        f"and {percent(last.accuracy)} at {last.n:,.0f}."
    )
    if result.studies:
        above = sum(study.side > 0 for study in result.studies)
        below = sum(study.side < 0 for study in result.studies)
        lead += (
            f" Studies within sampling error of the curve: {len(result.studies) - above - below:,}; "
            f"above it: {above:,}; below it: {below:,}."
        )
    yield Paragraph(lead, lead=True)
    yield _chart(result)
    yield Table(
        "The curve",
        ["Subjects", "Subtypes", "d", "Accuracy", "95% of samples"],
        [
            [round(p.n), round(p.subtypes), p.d, p.accuracy, f"{p.low:.3f} to {p.high:.3f}"]
            for p in result.doublings
        ],
    )
    if result.studies:
        tested = any(not math.isnan(study.test_accuracy) for study in result.studies)
        columns = ["Study", "N", "Accuracy", "Curve", "z", *(["Test", "f, one site", "f, subtypes"] * tested)]
        yield Table("Studies", columns, [_row(study)[: len(columns)] for study in result.studies], digits=2)


def _row(study: Study) -> list[Cell]:
    figures = (study.test_accuracy, study.f, study.f_subtypes)
    test = [None if math.isnan(study.test_accuracy) else figure for figure in figures]
    return [study.name, round(study.n), study.accuracy, study.expected, study.z, *test]


def _chart(result: AccuracyCurve) -> Curves:
    points = result.points
    band = ([p.low for p in points], [p.high for p in points])
    series = [Series("equation 4", [p.n for p in points], [p.accuracy for p in points], band=band)]
    shown = [study for study in result.studies if study.n <= points[-1].n * (1 + 1e-9)]
    if shown:
        series.append(Series("studies", [s.n for s in shown], [s.accuracy for s in shown], "points"))
    lowest = min([0.5, *(study.accuracy for study in shown)])
    return Curves(
        "Accuracy against sample size", "Subjects", "Accuracy", series, y_range=(lowest, 1), log_x=True
    )
