"""The calibration curve: a logistic regression on a restricted cubic spline, and tenths of the subjects."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mlhet.core.effects.calibration.cells import RiskCells, probability_of
from mlhet.core.effects.calibration.regression import covariances
from mlhet.core.stats.distributions import chi_squared_tail
from mlhet.core.stats.intervals import wald
from mlhet.core.stats.logistic import fit_logistic
from mlhet.core.stats.normal import cdf
from mlhet.core.stats.splines import natural_spline

_POINTS = 101
_FEWEST_IN_A_GROUP = 20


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
    """The p-value of the test that the curve is straight in log odds, as the intercept and slope assume."""


class RiskGroups(NamedTuple):
    """Subjects in order of their probability, in up to ten groups."""

    predicted: np.ndarray
    observed: np.ndarray
    low: np.ndarray
    high: np.ndarray
    n: np.ndarray


def smooth(cells: RiskCells) -> CalibrationCurve | None:
    """The spline curve, or None if it cannot be fitted.

    With more events it gets more knots. Otherwise the band would narrow around a curve that is too stiff.
    """
    wanted = min(max(round(2.1 * min(cells.population.scores.units) ** 0.2), 3), 16)
    # Each class counts alike in placing the knots, so that there are events between any two.
    side = cells.outcome.astype(int)
    balanced = cells.count / np.bincount(side, cells.count)[side]
    for count in range(wanted, 1, -1):
        # Even percentiles would leave the tails, where the log odds thin out, too stiff.
        shares = np.array([cdf(z) for z in np.linspace(-1.9, 1.9, count)])
        knots = np.unique(_percentiles(cells.log_odds, balanced, shares))
        design = _spline(cells.log_odds, knots)
        fit = fit_logistic(design, cells.outcome, weights=cells.weight)
        if fit.converged:
            break
    else:
        return None
    fitted = probability_of(design @ fit.coefficients)
    plausible = [fit.covariance]
    if not cells.population.is_simple:
        robust, expected, design_effect = covariances(cells, design, fit, fitted)
        plausible = [
            robust,
            expected * (design_effect if cells.population.weights is None else max(design_effect, 1)),
        ]
    if not np.isfinite(plausible).all():
        return None
    at = _where_fixed(cells)
    basis = _spline(at, knots)
    centre = basis @ fit.coefficients
    variances = np.max([np.abs(np.sum(basis @ each * basis, axis=1)) for each in plausible], axis=0)
    reach = wald(0, 1, cells.population.df).high * np.sqrt(variances)
    bends = fit.coefficients[2:]
    statistic = min(float(bends @ np.linalg.pinv(each[2:, 2:]) @ bends) for each in plausible)
    return CalibrationCurve(
        predicted=probability_of(at),
        observed=probability_of(centre),
        low=probability_of(centre - reach),
        high=probability_of(centre + reach),
        n_knots=len(knots),
        mean_gap=float(np.average(np.abs(fitted - cells.probability), weights=cells.weight)),
        bend_p=chi_squared_tail(statistic, len(bends)) if len(bends) else np.nan,
    )


def tenths(cells: RiskCells) -> RiskGroups:
    """Up to ten groups of about equal size, by probability. Equal probabilities stay together."""
    wanted = min(max(cells.population.size // _FEWEST_IN_A_GROUP, 1), 10)
    cuts = _percentiles(cells.probability, cells.count, np.arange(1, wanted) / wanted)
    group, points = cuts.searchsorted(cells.probability), []
    # Ties can leave a tiny group. Merge it with a neighbour, or its dot would reveal those subjects'
    # outcomes.
    sizes = np.bincount(group, cells.count)
    kept = np.flatnonzero(sizes >= min(_FEWEST_IN_A_GROUP / 4, sizes.max()))
    group = kept.searchsorted(group).clip(max=len(kept) - 1)
    for among in (group == code for code in range(len(kept))):
        share = cells.share_of_positives(among)
        predicted = np.average(cells.probability[among], weights=cells.weight[among])
        points.append((predicted, share.value, share.low, share.high, cells.count[among].sum()))
    return RiskGroups(*np.array(points).T)


def _where_fixed(cells: RiskCells) -> np.ndarray:
    """The log odds at which to draw the curve: where both classes occur, less the outer 0.5% at each end.

    Below the lowest positive the fit can fall without end, and Wald's band then spans nearly 0 to 1.
    """
    positive, negative = (cells.log_odds[cells.outcome == side] for side in (1, 0))
    first, last = _percentiles(cells.log_odds, cells.count, np.array([0.005, 0.995]))
    if positive[0] > negative[0]:
        first = max(first, positive[0])
    if negative[-1] < positive[-1]:
        last = min(last, negative[-1])
    first, last = sorted([round(first, 2), round(last, 2)])
    # Evenly in log odds, and evenly along the axis.
    lowest, highest = probability_of(np.array([first, last]))
    along = np.linspace(lowest, highest, _POINTS)[1:-1].clip(1e-15, 1 - 1e-15)
    return np.unique(
        np.concatenate([np.linspace(first, last, _POINTS), np.log(along / (1 - along))]).round(9)
    )


def _percentiles(values: np.ndarray, weights: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return np.quantile(values, shares, weights=weights, method="inverted_cdf")


def _spline(x: np.ndarray, knots: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(x)), natural_spline(x, knots)])
