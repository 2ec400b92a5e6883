"""The subjects needed to validate a model (Riley et al. 2021), or to tell two models' AUCs apart."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from mlhet.core.data.options import checked
from mlhet.core.effects.calibration.information import sd_for, slope_variance
from mlhet.core.effects.options import (
    AucWidth,
    ExpectedAuc,
    ExpectedShare,
    LogOddsSd,
    RatioWidth,
    RivalAuc,
    ScoreCorrelation,
    SlopeWidth,
    Validating,
    WantedPower,
)
from mlhet.core.result import Result
from mlhet.core.stats.intervals import auc_variance
from mlhet.core.stats.normal import Z95, cdf, quantile
from mlhet.core.stats.search import crossing

MOST_SUBJECTS = 2.0**80
LEAST_PER_CLASS = 15
"""Below this the formulas, which are for large samples, promise too much."""


@dataclass(frozen=True)
class Precision:
    """What a study of `n` subjects can expect. A width is that of a 95% interval."""

    goal: Validating

    def auc_width(self, n: float) -> float:
        return 2 * Z95 * math.sqrt(auc_variance(self.goal.auc, *self._classes(n)))

    def observed_expected_width(self, n: float) -> float:
        return 2 * math.sinh(min(Z95 * math.sqrt((1 / self.goal.prevalence - 1) / n), 700))

    def slope_width(self, n: float) -> float:
        return 2 * Z95 * math.sqrt(slope_variance(self.log_odds_sd, self.goal.prevalence) / n)

    def power(self, n: float) -> float:
        """Of DeLong's paired test at the two-sided 5% level, for scores that are normal in each class."""
        positives, negatives = self._classes(n)
        of_a_subject, of_a_pair = self._difference_variances
        variance = (of_a_subject * (n - 2) + of_a_pair) / (positives * negatives)
        # DeLong's estimate counts the pairs' part twice, which matters in a small study.
        estimated = variance + (of_a_pair - 2 * of_a_subject) / (positives * negatives)
        return cdf((abs(self.goal.auc - self._versus) - Z95 * math.sqrt(estimated)) / math.sqrt(variance))

    @cached_property
    def log_odds_sd(self) -> float:
        return self.goal.log_odds_sd or sd_for(self.goal.auc, self.goal.prevalence)

    @cached_property
    def _difference_variances(self) -> tuple[float, float]:
        """The variances of the two models' difference: in one subject's placement, and in one
        pair's order.
        """
        first, second = quantile(self.goal.auc), quantile(self._versus)

        def variance(shared: float) -> float:
            own = _covariance(first, first, shared) + _covariance(second, second, shared)
            return max(own - 2 * _covariance(first, second, shared * self.goal.correlation), 1e-30)

        # Two pairs with one subject in common share half the variance of their differences in score.
        return variance(0.5), variance(1.0)

    @property
    def _versus(self) -> float:
        return math.nan if self.goal.versus is None else self.goal.versus

    def _classes(self, n: float) -> tuple[float, float]:
        return n * self.goal.prevalence, n * (1 - self.goal.prevalence)


def _covariance(a: float, b: float, correlation: float) -> float:
    """Of the events X < a and Y < b, for standard normals: Plackett's integral, by the midpoint rule."""
    steps, end = 64, math.asin(correlation)
    angles = (end * (step + 0.5) / steps for step in range(steps))
    heights = (math.exp(-(a * a - 2 * a * b * math.sin(t) + b * b) / (2 * math.cos(t) ** 2)) for t in angles)
    return sum(heights) * end / steps / math.tau


@dataclass(frozen=True, repr=False, eq=False)
class SampleSize(Result):
    goal: Validating
    n_auc: int
    n_observed_expected: int
    n_slope: int
    n_difference: int | None
    """None unless a second model's AUC was given."""
    precision: Precision

    @property
    def n(self) -> int:
        """The subjects that meet every aim."""
        return max(self.n_auc, self.n_observed_expected, self.n_slope, self.n_difference or 0)

    def positives_among(self, n: int) -> int:
        return round(n * self.goal.prevalence)


@checked
def sample_size(
    *,
    auc: ExpectedAuc,
    prevalence: ExpectedShare,
    width: AucWidth = Validating.width,
    versus: RivalAuc = None,
    correlation: ScoreCorrelation = Validating.correlation,
    power: WantedPower = Validating.power,
    observed_expected_width: RatioWidth = Validating.observed_expected_width,
    slope_width: SlopeWidth = Validating.slope_width,
    log_odds_sd: LogOddsSd = None,
) -> SampleSize:
    """The subjects that give the AUC, observed over expected and the slope intervals of these widths.

    With `versus`, also those that give the paired test this `power`, if the two models' scores have this
    `correlation` within each class.
    """
    return size_for(Validating.among(locals()))


def size_for(goal: Validating) -> SampleSize:
    precision, rarer = Precision(goal), min(goal.prevalence, 1 - goal.prevalence)

    def least(is_too_few: Callable[[float], bool]) -> int:
        exponent = crossing(lambda x: is_too_few(2**x), math.log2(2 / rarer), math.log2(MOST_SUBJECTS))
        return math.ceil(2**exponent)

    n_difference = None if goal.versus is None else least(lambda n: precision.power(n) < goal.power)
    n_auc = least(lambda n: precision.auc_width(n) > goal.width)
    is_tiny = min(n_auc, n_difference or math.inf) * rarer < LEAST_PER_CLASS
    caution = f"A size that leaves a class under {LEAST_PER_CLASS} subjects is too small for these formulas."
    return SampleSize(
        goal=goal,
        n_auc=n_auc,
        n_observed_expected=math.ceil((1 / goal.prevalence - 1) / _ratio_error(goal) ** 2),
        n_slope=least(lambda n: precision.slope_width(n) > goal.slope_width),
        n_difference=n_difference,
        precision=precision,
        cautions=(caution,) if is_tiny else (),
    )


def _ratio_error(goal: Validating) -> float:
    """The error of log(observed/expected) that gives the width. Riley's examples round it up to 3 digits."""
    error = math.asinh(goal.observed_expected_width / 2) / Z95
    unit = 10.0 ** (math.floor(math.log10(error)) - 2)
    return math.ceil(error / unit) * unit
