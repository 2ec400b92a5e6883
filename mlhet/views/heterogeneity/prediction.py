"""The calculator's report."""

from collections.abc import Iterator
from dataclasses import asdict

from mlhet.core.heterogeneity.model.prediction import Forecast, Prediction
from mlhet.views.heterogeneity.angle import two_patterns
from mlhet.views.heterogeneity.glossary import EQUATIONS
from mlhet.views.heterogeneity.wording import whole_percent
from mlhet.views.report import Block, Cell, Curves, Report, ReportTable, Section, Series
from mlhet.views.text import counted


def report(result: Prediction) -> Report:
    return Report(
        understood=_understood(result),
        verdict=_verdict(result),
        cautions=result.cautions,
        sections=[
            Section("Summary", lambda: _summary(result)),
            Section("Thresholds", lambda: _thresholds(result)),
            Section("Against f", lambda: [_chart(result)]),
        ],
        data={
            **asdict(result.ideal),
            "d": result.d,
            "f": result.f,
            "angle": result.angle,
            "subtypes": result.subtypes,
            "overlap": result.overlap,
            "accuracy_homogeneous": result.accuracy_homogeneous,
            "accuracy_sd": result.accuracy_sd,
            "finite": result.finite,
        },
        records=lambda: (_record(name, forecast) for name, forecast in _forecasts(result)),
        notes=[*result.notes, *_assumptions(result)],
        methods=_methods(result),
        glossary=EQUATIONS,
    )


def _understood(result: Prediction) -> str:
    line = (
        f"d = {result.d:.4g}, f = {result.f:.4g} ({result.angle:.0f}°), "
        f"{counted(result.subtypes, 'training site')}, {result.overlap:g} in the test sample"
    )
    return line + (f", label reliability {result.reliability:g}" if result.reliability < 1 else "")


def _forecasts(result: Prediction) -> list[tuple[str, Forecast]]:
    return [("ideal", result.ideal), *([("finite", result.finite)] if result.finite else [])]


def _verdict(result: Prediction) -> str:
    place = "at a new site" if result.overlap == 0 else "on the test sample"
    expected, ideal = result.finite or result.ideal, result.ideal
    verdict = (
        f"Expect {whole_percent(expected.accuracy_train)} where you trained, "
        f"and {whole_percent(expected.accuracy_test)} {place}."
    )
    if result.finite:
        verdict += (
            f" Ideal weights would give {whole_percent(ideal.accuracy_train)} "
            f"and {whole_percent(ideal.accuracy_test)}."
        )
    return verdict


def _summary(result: Prediction) -> Iterator[Block]:
    rows: list[list[Cell]] = [
        ["One site, ideal", result.d, result.accuracy_homogeneous, result.auc_homogeneous]
    ]
    for name, forecast in _forecasts(result):
        rows.append([f"Training, {name}", forecast.d_train, forecast.accuracy_train, forecast.auc_train])
        rows.append([f"Test, {name}", forecast.d_test, forecast.accuracy_test, forecast.auc_test])
    yield ReportTable("By the equations", ["Sample, weights", "d", "Accuracy", "AUC"], rows)
    yield two_patterns(result.f)


def _thresholds(result: Prediction) -> Iterator[Block]:
    yield ReportTable(
        "Exact, on the test sample",
        ["Threshold, weights", "Accuracy", "Sensitivity", "Specificity"],
        [
            [f"{threshold}, {name}", rates.accuracy, rates.sensitivity, rates.specificity]
            for name, forecast in _forecasts(result)
            for threshold, rates in (("Re-centred", forecast.recentred), ("Frozen", forecast.frozen))
        ],
    )


def _assumptions(result: Prediction) -> Iterator[str]:
    if result.n_features and result.per_class:
        yield (
            f"Finite: mean-difference weights for {result.n_features:,.0f} independent features, "
            f"learned from {result.per_class:,.0f} subjects per class at each site."
        )
    if result.accuracy_sd is not None:
        yield (
            f"A test accuracy observed in {result.n_test:,} subjects has an SD of "
            f"{100 * result.accuracy_sd:.1f} points."
        )


def _methods(result: Prediction) -> str:
    return (
        "Balanced accuracies were forecast with the heterogeneity model (Schnack and Kahn 2016), for an "
        f"effect size of {result.d:.3g} within a site, a cosine of {result.f:.3g} between two sites' "
        f"patterns and {counted(result.subtypes, 'training site')}."
    )


def _chart(result: Prediction) -> Curves:
    fs, forecasts = zip(*result.against_f, strict=True)
    here = result.finite or result.ideal
    return Curves(
        f"Accuracy against f, with {'finite' if result.finite else 'ideal'} weights",
        "f",
        "Accuracy",
        [
            Series("training", fs, [forecast.accuracy_train for forecast in forecasts]),
            Series("test", fs, [forecast.accuracy_test for forecast in forecasts]),
            Series("this f", [result.f] * 2, [here.accuracy_train, here.accuracy_test], "points"),
        ],
    )


def _record(weights: str, forecast: Forecast) -> dict[str, Cell]:
    fields = asdict(forecast)
    for threshold in ("recentred", "frozen"):
        fields |= {f"{name}_{threshold}": rate for name, rate in fields.pop(threshold).items()}
    return {"weights": weights, **fields}
