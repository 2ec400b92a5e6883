"""The calibration curve: a logistic regression on a restricted cubic spline of the log odds."""

from dataclasses import dataclass

import numpy as np

from mlhet.core.effects.calibration.cells import RiskCells, probability_of
from mlhet.core.effects.ordered.ranks import SortedScores
from mlhet.core.stats.distributions import chi_squared_tail
from mlhet.core.stats.intervals import wald
from mlhet.core.stats.logistic import LogisticFit, fit_logistic
from mlhet.core.stats.normal import cdf

_POINTS = 101


@dataclass(frozen=True, eq=False)
class CalibrationCurve:
    """The share of positives among subjects given each probability, with a pointwise 95% band."""

    predicted: np.ndarray
    observed: np.ndarray
    low: np.ndarray
    high: np.ndarray
    n_knots: int
    mean_gap: float
    """The subjects' mean distance between the curve and the diagonal: the integrated calibration index."""
    bend_p: float
    """Of the test that the curve is straight in log odds, which the intercept and the slope take it to be."""


def smooth(scores: SortedScores, cells: RiskCells) -> CalibrationCurve | None:
    """More events earn more knots, or the band would shrink around a curve too stiff to be the true one."""
    wanted = min(max(round(2.1 * min(scores.units) ** 0.2), 3), 16)
    # Each class counts alike in placing the knots, so that there are events between any two.
    balanced = cells.rows / np.where(cells.outcome, len(scores.positive), len(scores.negative))
    for count in range(wanted, 1, -1):
        # Even percentiles would leave the tails, where the log odds thin out, too stiff.
        shares = np.array([cdf(z) for z in np.linspace(-1.9, 1.9, count)])
        knots = np.unique(_percentiles(cells.log_odds, balanced, shares))
        design = _spline(cells.log_odds, knots)
        fit = fit_logistic(design, cells.outcome, weights=cells.rows)
        if fit.converged:
            break
    else:
        return None
    fitted = probability_of(design @ fit.coefficients)
    covariances = _covariances(cells, design, fit, fitted)
    # Evenly among the subjects and evenly along the axis, to the last half percent at each end.
    among = _percentiles(cells.log_odds, cells.rows, np.linspace(0.005, 0.995, _POINTS))
    first, last = probability_of(among[[0, -1]])
    along = np.linspace(first, last, _POINTS)[1:-1].clip(1e-15, 1 - 1e-15)
    at = np.unique(np.concatenate([among, np.log(along / (1 - along))]).round(9))
    basis = _spline(at, knots)
    centre = basis @ fit.coefficients
    variances = np.max([np.abs(np.sum(basis @ each * basis, axis=1)) for each in covariances], axis=0)
    reach = wald(0, 1, cells.df).high * np.sqrt(variances)
    bends = fit.coefficients[2:]
    statistic = min(float(bends @ np.linalg.pinv(each[2:, 2:]) @ bends) for each in covariances)
    return CalibrationCurve(
        predicted=probability_of(at),
        observed=probability_of(centre),
        low=probability_of(centre - reach),
        high=probability_of(centre + reach),
        n_knots=len(knots),
        mean_gap=float(np.average(np.abs(fitted - cells.probability), weights=cells.rows)),
        bend_p=chi_squared_tail(statistic, len(bends)) if len(bends) else np.nan,
    )


def _covariances(
    cells: RiskCells, design: np.ndarray, fit: LogisticFit, fitted: np.ndarray
) -> list[np.ndarray]:
    """Of the spline's coefficients. Where there are two, the band takes the wider at each point.

    The robust one allows for a subject's repeated rows, but runs low where few events lie. The regression's
    own, times the design effect of the mean residual, does not.
    """
    if cells.subjects is None:
        return [fit.covariance]
    residuals = cells.outcome - fitted
    design_effect = cells.error(residuals) ** 2 / fit.information[0, 0]
    return [cells.covariance(fit.covariance @ design.T * residuals), design_effect * fit.covariance]


def _percentiles(values: np.ndarray, weights: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return np.quantile(values, shares, weights=weights, method="inverted_cdf")


def _spline(x: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Ones, x, and a cubic for each knot but the last two. Any sum of them is straight beyond the knots."""
    if len(knots) < 3:
        return np.column_stack([np.ones(len(x)), x])
    beyond = np.maximum(x[:, None] - knots, 0) / (knots[-1] - knots[0])
    cubes = beyond * beyond * beyond
    slopes = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    return np.column_stack([np.ones(len(x)), x, slopes[:, :-1] - slopes[:, -1:]])
