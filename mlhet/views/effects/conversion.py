"""The report of a conversion between accuracy, AUC and d."""

import math

from mlhet.core.effects.conversion import Conversion
from mlhet.views.effects.glossary import GLOSSARY
from mlhet.views.report import Cell, Curves, Report, ReportTable, Section, Series
from mlhet.views.text import number

_NAMES = {"accuracy": "Accuracy", "auc": "AUC", "d": "d"}


def report(result: Conversion) -> Report:
    figures = {key: getattr(result, key) for key in _NAMES}
    cells: dict[str, Cell] = {**figures, **(result.intervals or {})}
    subjects = f", from {result.n:,} subjects in two equal classes" if result.n else ""
    extra = {"n": result.n, "accuracy_sd": result.accuracy_sd} if result.n else {}

    rows: list[list[Cell]] = [[_NAMES[key], cell] for key, cell in cells.items()]
    if result.n:
        rows.append(["SD of the accuracy", result.accuracy_sd])
    table = ReportTable("", ["Measure", "Value [95% CI]" if result.n else "Value"], rows)
    size = f"an effect size of {number(result.d, 2)}" if math.isfinite(result.d) else "no overlap at all"
    return Report(
        understood=f"{_NAMES[result.given]} {figures[result.given]:g}{subjects}; "
        "two normal curves of equal width, with the threshold midway.",
        verdict=f"An accuracy of {result.accuracy:.1%}, an AUC of {result.auc:.3f} and {size} go together.",
        sections=[Section("Summary", lambda: [table, _two_curves(result.d)])],
        notes=result.notes,
        data={**figures, **extra, **({"intervals": result.intervals} if result.n else {})},
        records=lambda: [{**cells, **extra}],
        methods="Accuracy, AUC and effect size d were converted for two normal distributions of equal width, "
        "as accuracy = Φ(d/2) and AUC = Φ(d/√2) (Schnack and Kahn 2016).",
        glossary=GLOSSARY,
    )


def _two_curves(d: float) -> Curves:
    half = min(max(d / 2, -20.0), 20.0)  # further apart, the picture is the same
    reach = max(abs(half) + 3, 5)
    x = [reach * step / 80 for step in range(-80, 81)]
    series = [
        Series(name, x, [math.exp(-((at - mean) ** 2) / 2) / math.sqrt(math.tau) for at in x])
        for name, mean in (("positives", half), ("negatives", -half))
    ]
    threshold = Series("", [0, 0], [0, 0.42], "reference")
    return Curves("The two classes", "Score in SDs", "Density", [*series, threshold], y_range=(0, 0.42))
