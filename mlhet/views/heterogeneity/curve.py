"""The report of accuracy against sample size."""

import math
from dataclasses import asdict

from mlhet.core.heterogeneity.model.curve import AccuracyCurve, PlottedStudy
from mlhet.core.result import Estimate
from mlhet.views.heterogeneity.glossary import EQUATIONS
from mlhet.views.heterogeneity.wording import whole_percent
from mlhet.views.report import Cell, Curves, Report, ReportTable, Section, Series


def report(result: AccuracyCurve) -> Report:
    studies = f"; {len(result.studies):,} studies" if result.studies else ""
    return Report(
        understood=f"d = {result.d:.4g}, f = {result.f:.4g}, {result.n0:g} subjects per subtype{studies}",
        verdict=_verdict(result),
        cautions=result.cautions,
        sections=[
            Section("Curve", lambda: [_chart(result), _doublings(result)]),
            *[Section("Studies", lambda: [_studies(result)])] * bool(result.studies),
        ],
        data={
            "d": result.d,
            "f": result.f,
            "n0": result.n0,
            "doublings": result.doublings,
            "curve": result.points,
            "studies": result.studies,
        },
        records=lambda: map(asdict, result.studies or result.points),
        notes=result.notes,
        methods="Accuracy against sample size follows the heterogeneity model (Schnack and Kahn 2016), "
        f"with d = {result.d:.3g}, f = {result.f:.3g} and one more subtype for each {result.n0:g} "
        "subjects. The band holds 95% of the accuracies that samples of each size would show.",
        glossary=EQUATIONS,
    )


def _verdict(result: AccuracyCurve) -> str:
    first, last = result.doublings[0], result.points[-1]
    verdict = (
        f"Expect {whole_percent(first.accuracy)} up to {first.n:,.0f} subjects, "
        f"and {whole_percent(last.accuracy)} at {last.n:,.0f}."
    )
    if result.studies:
        sides = [study.side for study in result.studies]
        verdict += (
            f" Studies within sampling error of the curve: {sides.count(0):,}; "
            f"above it: {sides.count(1):,}; below it: {sides.count(-1):,}."
        )
    return verdict


def _doublings(result: AccuracyCurve) -> ReportTable:
    return ReportTable(
        "The curve, and 95% of samples",
        ["Subjects", "Subtypes", "d", "Accuracy"],
        [[round(p.n), round(p.subtypes), p.d, Estimate(p.accuracy, p.low, p.high)] for p in result.doublings],
        digits=2,
    )


def _studies(result: AccuracyCurve) -> ReportTable:
    tested = any(not math.isnan(study.test_accuracy) for study in result.studies)
    columns = ["Study", "N", "Accuracy", "Curve", "z", *(["Test", "f, one site", "f, subtypes"] * tested)]
    rows = [_row(study)[: len(columns)] for study in result.studies]
    return ReportTable("Each study beside the curve", columns, rows, digits=2, most_printed=200)


def _row(study: PlottedStudy) -> list[Cell]:
    figures = (study.test_accuracy, study.f, study.f_subtypes)
    test = [None if math.isnan(study.test_accuracy) else figure for figure in figures]
    return [study.name, round(study.n), study.accuracy, study.expected, study.z, *test]


def _chart(result: AccuracyCurve) -> Curves:
    points = result.points
    band = ([p.low for p in points], [p.high for p in points])
    series = [Series("expected", [p.n for p in points], [p.accuracy for p in points], band=band)]
    shown = [study for study in result.studies if study.n <= points[-1].n * (1 + 1e-9)]
    if shown:
        series.append(Series("studies", [s.n for s in shown], [s.accuracy for s in shown], "points"))
    lowest = min([0.5, *(study.accuracy for study in shown)])
    return Curves(
        "Accuracy against sample size", "Subjects", "Accuracy", series, y_range=(lowest, 1), log_x=True
    )
