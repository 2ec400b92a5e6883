"""The planner's report."""

import math
from bisect import bisect_left
from itertools import groupby

from mlhet.core.heterogeneity.model.pilot import Pilot
from mlhet.core.heterogeneity.model.planner import Plan, StudySize
from mlhet.core.result import Estimate
from mlhet.core.stats.scales import accuracy_of_d, d_of_auc
from mlhet.views.heterogeneity.glossary import EQUATIONS
from mlhet.views.heterogeneity.wording import percent
from mlhet.views.report import Cell, Curves, Report, ReportTable, Section, Series
from mlhet.views.text import cell_text, counted, interval_text

_FROM_EQUATIONS = (
    "The forecast is for mean-difference weights on independent features, with the threshold re-centred at "
    "the new site. Real classifiers often do a few points worse, so plan from a pilot if you have one."
)
_FROM_A_PILOT = (
    "The forecast is the mean over new sites like the pilot's, with the threshold re-centred at each. Single "
    "sites vary more. Most of its uncertainty is which sites the pilot happened to have."
)


def report(result: Plan) -> Report:
    needed, planned, pilot = result.sites_needed, result.planned, result.pilot
    return Report(
        understood=_understood(result),
        verdict=" ".join([_answer(result).strip(), *([_planned(result)] if planned else [])]).strip(),
        cautions=result.cautions,
        sections=[
            Section("Forecast", lambda: [_chart(result)]),
            Section("Sizes", lambda: [_grid(result)]),
            *([Section("Pilot", lambda: [learning_table(pilot)])] if pilot else []),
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
            "learning_curve": pilot.learning_curve if pilot else (),
        },
        records=lambda: map(vars, result.grid),
        notes=[*result.notes, _FROM_A_PILOT if pilot else _FROM_EQUATIONS],
        methods=_methods(result),
        glossary=EQUATIONS,
    )


def learning_table(pilot: Pilot) -> ReportTable:
    return ReportTable(
        "The learning curve, as measured at held-out sites",
        ["Training sites", "Subjects a class at each", "AUC"],
        [[point.sites, round(point.per_class), point.auc] for point in pilot.learning_curve],
    )


def _uncertain(result: Plan) -> bool:
    return not math.isnan(result.ceiling.low)


def _known(result: Plan) -> bool:
    return not math.isnan(result.ceiling.value)


def _understood(result: Plan) -> str:
    size = f"{result.per_class:,.10g} per class at each site"
    if pilot := result.pilot:
        sites = pilot.learning_curve[-1].sites + 1
        return f"A pilot of {sites} sites, with a held-out AUC of {cell_text(pilot.auc, 2)}; {size}"
    f = f"= {cell_text(result.f, 2)}" if _known(result) else f"in {interval_text(result.f, 2)}"
    return f"d = {cell_text(result.d, 2)}, f {f}, {counted(round(result.n_features), 'feature')}, {size}"


def _answer(result: Plan) -> str:
    """A target is out of reach only if it is so at the upper limits too."""
    needed = result.sites_needed
    if needed is None or result.target is None:
        if result.pilot:
            return _growth(result)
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
            f"{target} needs {counted(result.sites, 'site')}{limits} of {result.per_class:,.10g} per class."
        )
        if not result.pilot and result.sites_if_unlimited < result.sites:
            answer += f" With unlimited subjects, {result.sites_if_unlimited:,.0f} would do."
    elif not math.isfinite(needed.low):
        answer = f"{target} is out of reach."
    elif math.isfinite(needed.high):
        answer = f"{target} needs {_span(needed)} {'site' if needed.high == 1 else 'sites'}."
    else:
        answer = f"{target} may or may not be within reach: it needs {counted(needed.low, 'site')} at best."
    return (
        f"{answer} {_growth(result)}"
        if result.pilot
        else f"{answer} Unlimited sites give {_ceiling(result)}."
    )


def _growth(result: Plan) -> str:
    """What a much larger study gives. A pilot's curve says too little about an unlimited one."""
    if result.planned or not result.pilot:
        return ""
    sites = result.pilot.learning_curve[-1].sites + 1
    larger = [each for each in result.grid if each.per_class == result.per_class and each.sites >= 3 * sites]
    return _expect(result, larger[0] if larger else result.curve[-1]) + "."


def _expect(result: Plan, study: StudySize) -> str:
    text = f"With {counted(study.sites, 'site')}, expect {_with_limits(result, study.accuracy)}"
    return f"{text}, an AUC of {study.auc.value:.2f}" if result.pilot else text


def _ceiling(result: Plan) -> str:
    return _with_limits(result, result.ceiling)


def _with_limits(result: Plan, accuracy: Estimate) -> str:
    if not _uncertain(result):
        return percent(accuracy.value)
    limits = f"{percent(accuracy.low)} to {percent(accuracy.high)}"
    return f"{percent(accuracy.value)} ({limits})" if _known(result) else limits


def _planned(result: Plan) -> str:
    assert result.planned is not None
    text, need = _expect(result, result.planned), result.per_class_needed.get(result.planned.sites)
    if need and math.isfinite(need.value):
        return f"{text}; the target needs {counted(need.value, 'subject')} per class at each."
    if need and not math.isfinite(need.low):
        return f"{text}; no number of subjects there reaches the target."
    return f"{text}."


def _methods(result: Plan) -> str:
    if result.pilot:
        return (
            "Models were trained on one, half and all but one of a pilot's sites, with a quarter, half and "
            "all of their subjects, and tested at the sites left out. Their effect size was regressed on "
            "the training size to the power −1/4, and continued from the largest models with that slope. "
            "Subjects of one site were discounted by the design effect of its own pattern (Schnack and "
            "Kahn 2016). The limits continue the 95% interval of the largest models over sites, with a "
            "power of −1/2 and with a logarithm."
        )
    return (
        "Balanced accuracy at a new site was forecast with the heterogeneity model (Schnack and Kahn 2016), "
        f"extended to mean-difference weights for {result.n_features:,.0f} independent features that are "
        f"learned from {result.per_class:,.10g} subjects of each class at each site."
    )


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
    if not result.pilot:
        ceiling: list[Cell] = ["Ceiling", *[_accuracy(result.ceiling)] * len(sizes)]
        rows.append(ceiling + [None] * (len(columns) - len(ceiling)))
    return ReportTable("Accuracy at a new site, with n subjects per class at each site", columns, rows)


def _chart(result: Plan) -> Curves:
    sites = [design.sites for design in result.curve]
    accuracies = [design.accuracy for design in result.curve]
    band = ([a.low for a in accuracies], [a.high for a in accuracies]) if _uncertain(result) else None
    ends = [sites[0], sites[-1]]
    series = [Series("forecast", sites, [accuracy.value for accuracy in accuracies], band=band)]
    if not result.pilot:
        series.append(Series("ceiling", ends, [result.ceiling.value] * 2, "reference"))
    if band and not _known(result):
        series = [Series("lowest f", sites, band[0]), Series("highest f", sites, band[1])]
    if result.target is not None:
        series.append(Series("target", ends, [result.target] * 2))
    # The pilot's points belong on the chart only while the planned sites are of the pilot's size.
    if result.pilot and abs(result.per_class - result.pilot.per_class) < 1:
        whole = {point.sites: accuracy_of_d(d_of_auc(point.auc)) for point in result.pilot.learning_curve}
        # Up to the pilot's size the line is only a fit to these, so it starts at the last of them.
        start = bisect_left(sites, max(whole))
        if band and start < len(sites) - 1:
            series[0] = Series(
                "forecast", sites[start:], series[0].y[start:], band=(band[0][start:], band[1][start:])
            )
        series.append(Series("measured in the pilot", list(whole), list(whole.values()), "points"))
    return Curves(
        "Accuracy at a new site",
        "Training sites",
        "Accuracy",
        series,
        log_x=True,
        band_name="limits",
        caption=f"Balanced accuracy, with {result.per_class:,.10g} subjects of each class at each site.",
    )
