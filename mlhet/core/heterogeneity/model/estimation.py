"""The heterogeneity factor f from a model's accuracy in training and on a test sample."""

import math
from dataclasses import dataclass
from statistics import NormalDist

from mlhet.core.data.options import checked
from mlhet.core.effects.compare import carryover
from mlhet.core.effects.options import Overlap, Subtypes
from mlhet.core.errors import InputError
from mlhet.core.heterogeneity.model import equations
from mlhet.core.heterogeneity.options import (
    NTest,
    NTrain,
    TestAccuracy,
    TrainAccuracy,
    TwoAccuracies,
)
from mlhet.core.result import Result
from mlhet.core.stats.intervals import fieller_limits
from mlhet.core.stats.scales import d_of_accuracy


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class AccuracyEstimate(Result):
    train_accuracy: float
    test_accuracy: float
    subtypes: float
    overlap: float
    n_train: int | None
    n_test: int | None
    d_train: float
    d_test: float
    f: float
    """Not clipped: sampling error can take it outside [−1, 1]."""
    f_low: float
    f_high: float
    """The 95% interval; NaN without the sample sizes, and infinite where it is unbounded."""
    angle: float
    d: float
    """The effect size within one homogeneous site that f and the training accuracy imply."""


@checked
def estimate_f(
    *,
    train_accuracy: TrainAccuracy,
    test_accuracy: TestAccuracy,
    subtypes: Subtypes = TwoAccuracies.subtypes,
    overlap: Overlap = TwoAccuracies.overlap,
    n_train: NTrain = None,
    n_test: NTest = None,
) -> AccuracyEstimate:
    """Invert equations 4 and 5, for a model trained on `subtypes` sites.

    `train_accuracy` is cross-validated, and both accuracies are balanced. The numbers of subjects
    behind them, `n_train` and `n_test`, give an interval.
    """
    d_train, d_test = d_of_accuracy(train_accuracy), d_of_accuracy(test_accuracy)
    f = carryover.f_from_ratio(d_test / d_train, subtypes, overlap)

    cautions = []
    low = high = math.nan
    if n_train is None and n_test is None:
        cautions.append("Two accuracies give only a rough f. Give --n-train and --n-test for its interval.")
    elif n_train is None or n_test is None:
        raise InputError(
            "An interval needs both --n-train and --n-test.", "--n-train" if n_train is None else "--n-test"
        )
    else:
        ratios = fieller_limits(d_test, _d_se(test_accuracy, n_test), d_train, _d_se(train_accuracy, n_train))
        low, high = (carryover.f_from_ratio(ratio, subtypes, overlap) for ratio in ratios)
        if math.isinf(low) or math.isinf(high):
            cautions.append("The interval is unbounded: the samples are too small to limit f.")
    if f > 1:
        cautions.append(
            "The test accuracy is above the training accuracy, so f is above 1 and has no angle. "
            "That is sampling error, or a stronger effect in the test sample."
        )
    elif f < -1:
        cautions.append(
            "The test effect is reversed and the stronger one, so f is below −1 and has no angle."
        )

    share = equations.pooled_share(f, subtypes) if abs(f) <= 1 else 0
    return AccuracyEstimate(
        train_accuracy=train_accuracy,
        test_accuracy=test_accuracy,
        subtypes=subtypes,
        overlap=overlap,
        n_train=n_train,
        n_test=n_test,
        d_train=d_train,
        d_test=d_test,
        f=f,
        f_low=low,
        f_high=high,
        angle=carryover.angle(f),
        d=d_train / math.sqrt(share) if share > 0 else math.nan,
        cautions=tuple(cautions),
    )


def _d_se(accuracy: float, n: int) -> float:
    """The delta method on d = 2Φ⁻¹(accuracy)."""
    return 2 * equations.accuracy_sd(accuracy, n) / NormalDist().pdf(d_of_accuracy(accuracy) / 2)
