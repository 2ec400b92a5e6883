"""The measures of calibration of one column of probabilities, each with its 95% interval."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mlhet.core.effects.calibration.cells import RiskCells, probability_of
from mlhet.core.effects.calibration.curve import CalibrationCurve, smooth
from mlhet.core.effects.columns import Identity
from mlhet.core.effects.ordered.ranks import SortedScores
from mlhet.core.result import Estimate
from mlhet.core.stats.intervals import wald
from mlhet.core.stats.logistic import fit_logistic
from mlhet.core.stats.scales import expit, logit

_UNDEFINED = Estimate(math.nan)
_MISFIT = 1.1
"""A robust error this many times the regression's own says that the regression's is too small."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Calibrated(Identity):
    n_positive: int
    n_negative: int
    expected: float
    """The sum of the probabilities."""
    observed_expected: Estimate
    intercept: Estimate
    slope: Estimate
    brier: Estimate
    scaled_brier: Estimate
    scores: SortedScores
    cells: RiskCells

    @cached_property
    def curve(self) -> CalibrationCurve | None:
        """None where the slope is undefined."""
        return smooth(self.scores, self.cells) if math.isfinite(self.slope.value) else None

    def mean_probability_at(self, prevalence: float) -> float:
        """In a population with this share of positives, which a calibrated model would equal."""
        positive, negative = self.scores.classes
        return float(prevalence * positive.mean() + (1 - prevalence) * negative.mean())

    def __repr__(self) -> str:
        ratio, slope = self.observed_expected.value, self.slope.value
        return f"<Calibration of {self.name!r}: observed/expected {ratio:.3f}, slope {slope:.3f}>"


def calibrate(identity: Identity, scores: SortedScores) -> Calibrated:
    cells, expected = RiskCells.of(scores), float(sum(side.sum() for side in scores.classes))
    ones = np.ones((len(cells.rows), 1))
    brier, scaled_brier = _brier(scores, cells)
    return Calibrated(
        **{name: getattr(identity, name) for name in Identity.__dataclass_fields__},
        n_positive=len(scores.positive),
        n_negative=len(scores.negative),
        expected=expected,
        observed_expected=_observed_expected(cells, len(scores.positive), expected),
        intercept=_coefficient(cells, ones, cells.log_odds) if scores.has_both_classes else _UNDEFINED,
        slope=_coefficient(cells, np.column_stack([ones, cells.log_odds]))
        if _overlap(scores)
        else _UNDEFINED,
        brier=brier,
        scaled_brier=scaled_brier,
        scores=scores,
        cells=cells,
    )


def _overlap(scores: SortedScores) -> bool:
    """Without it the slope has no finite estimate."""
    positive, negative = scores.classes
    return scores.has_both_classes and positive[0] < negative[-1] and negative[0] < positive[-1]


def _observed_expected(cells: RiskCells, observed: int, expected: float) -> Estimate:
    if not expected > 1e-100:
        return _UNDEFINED
    if observed == 0:
        return Estimate(0.0, 0.0, -math.log(0.025) / expected)  # Poisson's limit for no events
    ratio, error = observed / expected, cells.error(cells.outcome / observed - cells.probability / expected)
    if not error > 1e-12:
        return Estimate(ratio)
    limits = wald(math.log(ratio), error, cells.df).through(math.exp)
    return Estimate(ratio, limits.low, limits.high, ratio * error)


def _coefficient(cells: RiskCells, design: np.ndarray, offset: np.ndarray | None = None) -> Estimate:
    """The last one of a logistic regression. With independent rows, `se` is the regression's own.

    That error takes the fitted probabilities to be right. Where they are not, as for the intercept of a
    model that is far too sure of itself, it is too small, and the interval rests on the robust error.
    """
    fit = fit_logistic(design, cells.outcome, offset=offset, weights=cells.rows)
    if not fit.converged:
        return _UNDEFINED
    linear = design @ fit.coefficients + (0 if offset is None else offset)
    robust = cells.error(design @ fit.covariance[-1] * (cells.outcome - probability_of(linear)))
    value, own = float(fit.coefficients[-1]), math.sqrt(fit.covariance[-1, -1])
    if abs(value) < 1e-6:  # the solver's noise, as for a model judged on the rows that it was fitted to
        value = 0.0
    if cells.subjects:
        return wald(value, max(robust, own), cells.df)
    limits = wald(value, robust if robust > _MISFIT * own else own)
    return Estimate(value, limits.low, limits.high, own)


def _brier(scores: SortedScores, cells: RiskCells) -> tuple[Estimate, Estimate]:
    """Also the share of the error of always predicting the prevalence that the model removes."""
    if scores.size == 0:
        return _UNDEFINED, _UNDEFINED
    n, shortfall = scores.size, 1 - scores.positive
    value = float(shortfall @ shortfall + scores.negative @ scores.negative) / n
    prevalence = len(scores.positive) / n
    baseline = prevalence * (1 - prevalence)
    scaled = 1 - value / baseline if baseline else math.nan
    influence = ((cells.outcome - cells.probability) ** 2 - value) / n
    error = cells.error(influence)
    if not (error > 1e-12 * value and 1e-100 < value < 1):
        return Estimate(value), Estimate(scaled)
    limits = wald(logit(value), error / (value * (1 - value)), cells.df).through(expit)
    brier = Estimate(value, limits.low, limits.high, error)
    if not baseline:
        return brier, _UNDEFINED
    of_baseline = (1 - 2 * prevalence) * (cells.outcome - prevalence) / n
    left = wald(math.log(value / baseline), cells.error(influence / value - of_baseline / baseline), cells.df)
    return brier, Estimate(scaled, 1 - math.exp(left.high), 1 - math.exp(left.low))
