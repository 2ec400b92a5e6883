"""One published figure to the others: accuracy, AUC and d."""

import math
from dataclasses import dataclass
from typing import Any

from mlhet.core.data.options import checked
from mlhet.core.effects.options import PublishedAccuracy, PublishedAuc, PublishedD, PublishedSize
from mlhet.core.errors import InputError
from mlhet.core.result import Estimate, Result
from mlhet.core.stats.intervals import auc_score_limit, wald, wilson
from mlhet.core.stats.scales import accuracy_of_d, auc_of_d, d_of_accuracy, d_of_auc


@dataclass(frozen=True, repr=False, eq=False)
class Conversion(Result):
    given: str
    accuracy: float
    auc: float
    d: float
    n: int | None
    intervals: dict[str, Estimate] | None
    """Of the three figures, if `n` was given."""

    @property
    def accuracy_sd(self) -> float | None:
        return math.sqrt(self.accuracy * (1 - self.accuracy) / self.n) if self.n else None


@checked
def convert(
    *,
    accuracy: PublishedAccuracy = None,
    auc: PublishedAuc = None,
    d: PublishedD = None,
    n: PublishedSize = None,
) -> Conversion:
    """Give one figure to get all three, for two normal curves of equal width.

    With `n`, the number of subjects in two equal classes, each gets a 95% interval.
    """
    figures = {
        name: value for name, value in (("accuracy", accuracy), ("auc", auc), ("d", d)) if value is not None
    }
    if len(figures) != 1:
        raise InputError("Give exactly one of --accuracy, --auc and --d.")
    [(given, figure)] = figures.items()
    if given == "d":
        estimate = size = _given_d(figure, n)
    else:
        with_interval, to_d = (wilson, d_of_accuracy) if given == "accuracy" else (_given_auc, d_of_auc)
        estimate = Estimate(figure) if n is None else with_interval(figure, n)
        size = estimate.through(to_d)
    converted = {
        "accuracy": size.through(accuracy_of_d),
        "auc": size.through(auc_of_d),
        "d": size,
        given: estimate,
    }
    notes = () if math.isfinite(size.value) else ("The classes do not overlap, so d is infinite.",)
    values: dict[str, Any] = {name: figure.value for name, figure in converted.items()}
    return Conversion(given=given, n=n, intervals=converted if n else None, notes=notes, **values)


def _given_auc(value: float, n: float) -> Estimate:
    return Estimate(value, auc_score_limit(value, n / 2, n / 2), 1 - auc_score_limit(1 - value, n / 2, n / 2))


def _given_d(d: float, n: int | None) -> Estimate:
    if n is None:
        return Estimate(d)
    se = math.sqrt(4 / n + d * d / (2 * n))  # Hedges & Olkin 1985
    return wald(d, se, n - 2)
