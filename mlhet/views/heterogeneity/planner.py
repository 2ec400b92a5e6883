"""The planner's report."""

import math
from collections.abc import Sequence
from itertools import groupby

from mlhet.core.heterogeneity.model.pilot import LearningPoint
from mlhet.core.heterogeneity.model.planner import Plan
from mlhet.core.heterogeneity.options import MAX_D
from mlhet.core.result import Estimate
from mlhet.views.heterogeneity.glossary import EQUATIONS
from mlhet.views.heterogeneity.wording import percent
from mlhet.views.report import Cell, Curves, Report, ReportTable, Section, Series
from mlhet.views.text import cell_text, counted, interval_text


def report(result: Plan) -> Report:
    needed, planned = result.sites_needed, result.planned
    learned = result.pilot.learning_curve if result.pilot else ()
    return Report(
        understood=_understood(result),
        verdict=" ".join([_answer(result), *([_planned(result)] if planned else [])]),
        cautions=result.cautions,
        sections=[
            Section("Forecast", lambda: [_chart(result)]),
            Section("Sizes", lambda: [_grid(result)]),
            *[Section("Pilot", lambda: [learning_table(learned)])] * bool(learned),
        ],
        data={
            "sites": result.sites,
            "sites_low": needed and needed.low,
            "sites_high": needed and needed.high,
            "ceiling": result.ceiling.value,
            "ceiling_low": result.ceiling.low,
            "ceiling_high": result.ceiling.high,
            "target": result.target,
            "d": result.d,
            "f": result.f,
            "n_features": result.n_features,
            "per_class": result.per_class,
            "planned": planned,
            "per_class_needed": [
                {"sites": sites, "per_class": need} for sites, need in result.per_class_needed.items()
            ],
            "grid": result.grid,
            "learning_curve": learned,
        },
        records=lambda: map(vars, result.grid),
        notes=[
            *result.notes,
            "The forecast is for mean-difference weights on independent features, with the threshold "
            "re-centred at the new site. Real classifiers often do a few points worse.",
        ],
        methods=_methods(result),
        glossary=EQUATIONS,
    )


def learning_table(points: Sequence[LearningPoint]) -> ReportTable:
    return ReportTable(
        "At held-out sites: observed, beside the planner's forecast",
        ["Training sites", "AUC", "Forecast", "Accuracy", "Forecast"],
        [[p.sites, p.auc, p.forecast_auc, p.accuracy, p.forecast_accuracy] for p in points],
    )


def _uncertain(result: Plan) -> bool:
    return not math.isnan(result.ceiling.low)


def _known(result: Plan) -> bool:
    return not math.isnan(result.f.value)


def _understood(result: Plan) -> str:
    # A pilot's limits of d only widen those of f·d², and would be misread as an interval for d.
    d = cell_text(result.d.value if result.pilot or result.d.high == MAX_D else result.d, 2)
    f = f"= {cell_text(result.f, 2)}" if _known(result) else f"in {interval_text(result.f, 2)}"
    return (
        f"{'With a pilot: ' if result.pilot else ''}d = {d}, f {f}, "
        f"{counted(round(result.n_features), 'feature')}, {result.per_class:,.10g} a class at each site"
    )


def _answer(result: Plan) -> str:
    """A target is out of reach only if it is so at the upper limits too."""
    needed = result.sites_needed
    if needed is None or result.target is None:
        return f"With unlimited sites, accuracy at a new site tops out at {_ceiling(result)}."
    target = f"{100 * result.target:.3g}% at a new site"
    if result.sites is not None:
        limits = ""
        if _uncertain(result) and needed.low != needed.high:
            upper = (
                f"to {needed.high:,.0f}" if math.isfinite(needed.high) else "at best, out of reach at worst"
            )
            limits = f" ({needed.low:,.0f} {upper})"
        answer = (
            f"{target} needs {counted(result.sites, 'site')}{limits} of {result.per_class:,.10g} a class."
        )
    elif not math.isfinite(needed.low):
        answer = f"{target} is out of reach."
    elif math.isfinite(needed.high):
        answer = f"{target} needs {_span(needed)} {'site' if needed.high == 1 else 'sites'}."
    else:
        answer = f"{target} may or may not be within reach: it needs {counted(needed.low, 'site')} at best."
    return f"{answer} Unlimited sites give {_ceiling(result)}."


def _ceiling(result: Plan) -> str:
    return _with_limits(result, result.ceiling)


def _with_limits(result: Plan, accuracy: Estimate) -> str:
    if not _uncertain(result):
        return percent(accuracy.value)
    upper = "or more" if result.d.high == MAX_D else f"to {percent(accuracy.high)}"
    limits = f"{percent(accuracy.low)} {upper}"
    return f"{percent(accuracy.value)} ({limits})" if _known(result) else limits


def _planned(result: Plan) -> str:
    assert result.planned is not None
    sites, accuracy = result.planned.sites, result.planned.accuracy
    text = f"With {counted(sites, 'site')}, expect {_with_limits(result, accuracy)}"
    need = result.per_class_needed.get(sites)
    if need and math.isfinite(need.value):
        return f"{text}; the target needs {counted(need.value, 'subject')} a class at each."
    if need and not math.isfinite(need.low):
        return f"{text}; no number of subjects there reaches the target."
    return f"{text}."


def _methods(result: Plan) -> str:
    forecast = (
        "Balanced accuracy at a new site was forecast with the heterogeneity model (Schnack and Kahn 2016), "
        f"extended to mean-difference weights for {result.n_features:,.0f} independent features that are "
        f"learned from {result.per_class:,.10g} subjects of each class at each site."
    )
    if result.pilot:
        return f"{forecast} The parameters that were not assumed came from a multi-site pilot."
    return forecast


def _count(value: float) -> str:
    return "never" if math.isinf(value) else f"{value:,.0f}"


def _span(need: Estimate) -> str:
    return _count(need.low) if need.low == need.high else f"{_count(need.low)} to {_count(need.high)}"


def _accuracy(accuracy: Estimate) -> Cell:
    return f"{accuracy.low:.2f}-{accuracy.high:.2f}" if math.isnan(accuracy.value) else accuracy.value


def _grid(result: Plan) -> ReportTable:
    sizes = sorted({design.per_class for design in result.grid})
    both = _known(result) and _uncertain(result)
    columns = ["Sites", *(f"n = {size:,.10g}" for size in sizes)]
    if result.target is not None:
        columns += [f"n for {100 * result.target:.3g}%", *(["Its limits"] * both)]
    rows = []
    for sites, designs in groupby(result.grid, lambda design: design.sites):
        row: list[Cell] = [sites, *(_accuracy(design.accuracy) for design in designs)]
        if need := result.per_class_needed.get(sites):
            row += [_count(need.value)] * _known(result) + [_span(need)] * _uncertain(result)
        rows.append(row)
    ceiling: list[Cell] = ["Ceiling", *[_accuracy(result.ceiling)] * len(sizes)]
    rows.append(ceiling + [None] * (len(columns) - len(ceiling)))
    return ReportTable("Accuracy at a new site, with n subjects a class at each site", columns, rows)


def _chart(result: Plan) -> Curves:
    sites = [design.sites for design in result.curve]
    accuracies = [design.accuracy for design in result.curve]
    band = ([a.low for a in accuracies], [a.high for a in accuracies]) if _uncertain(result) else None
    ends = [sites[0], sites[-1]]
    series = [
        Series("forecast", sites, [accuracy.value for accuracy in accuracies], band=band),
        Series("ceiling", ends, [result.ceiling.value] * 2, "reference"),
    ]
    if band and not _known(result):
        series = [Series("lowest f", sites, band[0]), Series("highest f", sites, band[1])]
    if result.target is not None:
        series.append(Series("target", ends, [result.target] * 2))
    # The pilot's points belong on the chart only while the planned sites are of the pilot's size.
    if result.pilot and result.pilot.learning_curve and abs(result.per_class - result.pilot.per_class) < 1:
        points = result.pilot.learning_curve
        series.append(Series("pilot", [p.sites for p in points], [p.accuracy for p in points], "points"))
    return Curves("Accuracy at a new site", "Training sites", "Accuracy", series, log_x=True)
