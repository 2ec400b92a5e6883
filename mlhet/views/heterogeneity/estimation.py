"""The report of f from two accuracies."""

import math
from collections.abc import Iterator

from mlhet.core.heterogeneity.model.estimation import AccuracyEstimate
from mlhet.core.result import Estimate
from mlhet.views.heterogeneity.angle import two_patterns
from mlhet.views.heterogeneity.glossary import EQUATIONS
from mlhet.views.heterogeneity.wording import at_angle, with_interval
from mlhet.views.report import Block, Paragraph, Report, ReportTable, Section
from mlhet.views.text import counted

_KEYS = ("f", "f_low", "f_high", "angle", "d_train", "d_test", "d", "subtypes", "overlap")


def report(result: AccuracyEstimate) -> Report:
    data = {key: getattr(result, key) for key in _KEYS}
    interval = " Its 95% interval is that of a ratio (Fieller 1954)." if result.n_train else ""
    return Report(
        understood=f"Assuming {counted(result.subtypes, 'training site')}, "
        f"{result.overlap:g} of them in the test sample",
        verdict=_verdict(result),
        cautions=result.cautions,
        sections=[Section("Summary", lambda: _summary(result))],
        data=data,
        records=lambda: [data],
        notes=result.notes,
        methods="Both accuracies were turned into effect sizes, and the heterogeneity model (Schnack and "
        f"Kahn 2016) was solved for f, the cosine between two sites' patterns.{interval}",
        glossary=EQUATIONS,
    )


def _verdict(result: AccuracyEstimate) -> str:
    if not math.isfinite(result.f):
        return "No f gives a test accuracy so far above the training accuracy."
    f = with_interval(Estimate(result.f, result.f_low, result.f_high))
    return f"The share of the pattern that carries to another site is f = {f}{at_angle(result.angle)}."


def _summary(result: AccuracyEstimate) -> Iterator[Block]:
    yield ReportTable(
        "The two samples",
        ["Sample", "Accuracy", "d"],
        [["Training", result.train_accuracy, result.d_train], ["Test", result.test_accuracy, result.d_test]],
    )
    yield two_patterns(result.f)
    if result.subtypes > 1 and not math.isnan(result.d):
        yield Paragraph(f"Within one homogeneous site that implies d = {result.d:.2f}.")
