"""The report of f from two accuracies."""

import math
from collections.abc import Iterator

from mlhet.core.heterogeneity.model.estimation import AccuracyEstimate
from mlhet.core.result import Estimate
from mlhet.views.heterogeneity.wording import at_angle, with_interval
from mlhet.views.report import Block, Paragraph, Report, Table, unsorted_report
from mlhet.views.text import counted

_KEYS = ("f", "f_low", "f_high", "angle", "d_train", "d_test", "d", "subtypes", "overlap")


def report(result: AccuracyEstimate) -> Report:
    data = {key: getattr(result, key) for key in _KEYS}
    return unsorted_report(
        understood=f"Assuming {counted(result.subtypes, 'training site')} (--subtypes), "
        f"{result.overlap:g} in the test sample (--overlap)",
        data=data,
        blocks=lambda: _blocks(result),
        records=lambda: [data],
        notes=result.notes,
    )


def _blocks(result: AccuracyEstimate) -> Iterator[Block]:
    if math.isfinite(result.f):
        f = with_interval(Estimate(result.f, result.f_low, result.f_high))
        yield Paragraph(f"The heterogeneity factor f is {f}{at_angle(result.angle)}.", lead=True)
    else:
        yield Paragraph("No f gives a test accuracy so far above the training accuracy.", lead=True)
    yield Table(
        "",
        ["Sample", "Accuracy", "d"],
        [["Training", result.train_accuracy, result.d_train], ["Test", result.test_accuracy, result.d_test]],
    )
    if result.subtypes > 1 and not math.isnan(result.d):
        yield Paragraph(f"Within one homogeneous site that implies d = {result.d:.2f}.")
