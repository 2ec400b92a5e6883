"""The calibration intercept and slope: logistic regressions of the outcome on the model's log odds."""

import math

import numpy as np

from mlhet.core.effects.calibration.cells import RiskCells, probability_of
from mlhet.core.result import Estimate
from mlhet.core.stats.influence import Statistic
from mlhet.core.stats.intervals import wald
from mlhet.core.stats.logistic import LogisticFit, fit_logistic
from mlhet.core.stats.normal import Z95
from mlhet.core.stats.search import crossing

Coefficient = tuple[Estimate, Statistic | None]

_UNDEFINED: Coefficient = Estimate(math.nan), None
_MISFIT = 1.1
"""The robust standard error is used if it is over this many times the regression's own."""
_STEEP = 3
"""Only a steeper slope can be near enough to separation for Wald's interval to fail."""
_STEEPEST = 1e6


def intercept_of(cells: RiskCells) -> Coefficient:
    if not cells.population.scores.has_both_classes:
        return _UNDEFINED
    return _coefficient(cells, np.ones((len(cells.rows), 1)), cells.log_odds)


def slope_of(cells: RiskCells) -> Coefficient:
    """Where the classes do not overlap, the slope has no finite estimate. It still has one limit."""
    if np.ptp(cells.outcome) == 0 or np.ptp(cells.log_odds) == 0:
        return _UNDEFINED
    positive, negative = cells.population.scores.classes
    if positive[0] >= negative[-1]:
        return Estimate(math.nan, _flattest(cells, _STEEPEST), math.inf), None
    if positive[-1] <= negative[0]:
        return Estimate(math.nan, -math.inf, _flattest(cells, -_STEEPEST)), None
    slope, statistic = _coefficient(cells, np.column_stack([np.ones(len(cells.rows)), cells.log_odds]))
    # As the classes part, the error grows faster than the slope (Hauck and Donner 1977).
    if abs(slope.value) > _STEEP and slope.high - slope.low > abs(slope.value):
        flattest = _flattest(cells, slope.value)
        limits = (flattest, slope.high) if slope.value > 0 else (slope.low, flattest)
        slope = Estimate(slope.value, *limits, slope.se)
    return slope, statistic


def covariances(
    cells: RiskCells, design: np.ndarray, fit: LogisticFit, fitted: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """Two estimates of the coefficients' covariance under weights or clusters, and a design effect.

    The first is robust. It uses the observed residuals, and is too small where events are few. The second
    uses the residuals that the fit expects, but takes the rows as independent. An interval takes the wider.
    The design effect is the factor by which the second understates the variance of the mean residual.
    """
    residuals = cells.outcome - fitted
    robust = cells.units.covariance(cells.influences(fit.covariance @ design.T * residuals))
    as_case, as_control = (_weight_at_each_risk(cells, side) for side in (1, 0))
    squares = cells.weight * fitted * (1 - fitted) * ((1 - fitted) * as_case + fitted * as_control)
    expected = fit.covariance @ (design.T * squares) @ design @ fit.covariance
    return robust, expected, cells.units.error(cells.influences(residuals)) ** 2 / squares.sum()


def _weight_at_each_risk(cells: RiskCells, outcome: int) -> np.ndarray | float:
    """What a subject with this outcome would weigh in each cell, from a regression of log weight on risk."""
    if cells.population.weights is None:
        return 1.0
    own = cells.squared_weight / cells.weight
    design = np.column_stack([cells.outcome, 1 - cells.outcome, cells.log_odds])
    line = np.linalg.lstsq((design.T * cells.count) @ design, (design.T * cells.count) @ np.log(own))[0]
    trend, among = np.exp(line[2] * (cells.log_odds - cells.log_odds.mean())), cells.outcome == outcome
    trend *= cells.squared_weight[among].sum() / (cells.weight * trend)[among].sum()
    return trend.clip(max=own.max())


def _coefficient(cells: RiskCells, design: np.ndarray, offset: np.ndarray | None = None) -> Coefficient:
    """The last one of a logistic regression. In a simple sample, `se` is the regression's own.

    That error takes the fitted probabilities to be right. Where they are not, as for the intercept of a
    model that is far too sure of itself, it is too small, and the interval rests on the robust error.
    """
    fit = fit_logistic(design, cells.outcome, offset=offset, weights=cells.weight)
    if not fit.converged:
        return _UNDEFINED
    fitted = probability_of(design @ fit.coefficients + (0 if offset is None else offset))
    value, own = float(fit.coefficients[-1]), math.sqrt(fit.covariance[-1, -1])
    if abs(value) < 1e-6:  # the solver's noise, as for a model judged on the rows that it was fitted to
        value = 0.0
    statistic = Statistic(value, cells.influences(design @ fit.covariance[-1] * (cells.outcome - fitted)))
    robust = cells.units.error(statistic.influence)
    if cells.population.is_simple:
        limits = wald(value, robust if robust > _MISFIT * own else own)
        return Estimate(value, limits.low, limits.high, own), statistic
    # Take the larger error, except for a weighted intercept, which estimated weights or a known prevalence
    # really do make more precise.
    if offset is None or cells.population.weights is None:
        robust = max(robust, math.sqrt(abs(covariances(cells, design, fit, fitted)[1][-1, -1])))
    return wald(value, robust, cells.population.df if offset is None else cells.df_of(statistic)), statistic


def _flattest(cells: RiskCells, best: float) -> float:
    """The slope's confidence limit toward 0, by profile likelihood at the effective sample size."""
    weight = cells.weight / cells.weight_of_one(np.ones(len(cells.rows), bool))
    positive, negative = (cells.log_odds[cells.outcome == side] for side in (1, 0))
    border = (positive[0] + negative[-1] if best > 0 else positive[-1] + negative[0]) / 2
    ones, signs = np.ones((len(weight), 1)), 1 - 2 * cells.outcome

    def deviance(slope: float) -> float:
        offset = slope * (cells.log_odds - border)
        intercept = fit_logistic(ones, cells.outcome, offset=offset, weights=weight).coefficients[0]
        return 2 * float(weight @ np.logaddexp(0, signs * (intercept + offset)))

    most, sign = deviance(best) + Z95**2, math.copysign(1, best)
    # On this scale, equal steps are fine near 0 and coarse among huge slopes.
    ends = -math.asinh(_STEEPEST), math.asinh(abs(best))
    return sign * math.sinh(crossing(lambda at: deviance(sign * math.sinh(at)) > most, *ends, steps=30))
