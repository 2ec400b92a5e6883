"""The decision curve: the net benefit of treating those whose probability reaches each threshold."""

import math
from typing import NamedTuple

import numpy as np

from mlhet.core.effects.calibration.population import Cells, Population
from mlhet.core.stats.influence import correction
from mlhet.core.stats.intervals import implied_size, wilson_limits

Span = tuple[float, float]

_RARE = 0.05
"""For an outcome rarer than this, thresholds from 0.1% matter too; for a tenth of it, from 0.01%."""
_INFLUENCES_AT_ONCE = 1 << 18


class DecisionCurve(NamedTuple):
    """Net benefit is in true positives for each subject (Vickers & Elkin 2006). Treating no one has 0."""

    threshold: np.ndarray
    model: np.ndarray
    treat_all: np.ndarray
    low: np.ndarray
    high: np.ndarray
    """The model's pointwise 95% band."""

    @property
    def gain(self) -> np.ndarray:
        """Of the model over the better of treating everyone and no one."""
        return self.model - np.maximum(self.treat_all, 0)

    @property
    def useful(self) -> list[Span]:
        """The runs of thresholds at which the band lies above both other policies."""
        return self._runs(self.low > np.maximum(self.treat_all, 0))

    def above(self, other: "DecisionCurve") -> list[Span]:
        """The runs of thresholds at which the band lies wholly above another's."""
        return self._runs(self.low > np.interp(self.threshold, other.threshold, other.high, left=np.inf))

    def _runs(self, holds: np.ndarray) -> list[Span]:
        runs = np.flatnonzero(np.diff(holds, prepend=False, append=False)).reshape(-1, 2)
        return [(float(self.threshold[start]), float(self.threshold[stop - 1])) for start, stop in runs]


def decision_curve(population: Population, span: Span | None = None) -> DecisionCurve:
    """The band joins Wilson's limits for the true and for the false positives (Zou and Donner 2008).

    So it allows for false alarms that have not been seen, which at a high threshold cost a lot.
    """
    positive, negative = population.scores.classes
    weights = population.weights
    cases = len(positive) if weights is None else float(weights[: len(positive)].sum())
    share = population.prevalence or (cases / population.size if population.size else math.nan)
    thresholds = thresholds_within(span) if span else usual_thresholds(share)
    if not population.size:
        return DecisionCurve(thresholds, *np.full((4, len(thresholds)), math.nan))
    firsts = positive.searchsorted(thresholds), len(positive) + negative.searchsorted(thresholds)
    starts = np.unique(np.concatenate([[0, len(positive)], *firsts]))
    cells = Cells(population, starts[starts < population.n_rows])
    found, alarms, correlation = _treated(cells, firsts)
    harm = thresholds / (1 - thresholds)  # of a false positive, in true positives
    model = found.share - harm * alarms.share

    def reach(of_found: np.ndarray, of_alarms: np.ndarray) -> np.ndarray:
        return np.sqrt(np.abs(of_found**2 + of_alarms**2 - 2 * correlation * of_found * of_alarms))

    low = model - reach(found.share - found.low, harm * (alarms.high - alarms.share))
    high = model + reach(found.high - found.share, harm * (alarms.share - alarms.low))
    # Rounded, so that a benefit of exactly 0 is not given as 5e-17.
    lines = (model, share - (1 - share) * harm, low, high)
    return DecisionCurve(thresholds, *(each.round(14) + 0.0 for each in lines))


def usual_thresholds(prevalence: float) -> np.ndarray:
    finer = [np.arange(1, 10) / 10 ** (3 + tenths) for tenths in (2, 1, 0) if prevalence < _RARE / 10**tenths]
    return np.concatenate([*finer, np.arange(1, 100) / 100])


def thresholds_within(span: Span) -> np.ndarray:
    """Both ends, and from 10 to 100 round values between."""
    digits = max(math.ceil(1 - math.log10(span[1] - span[0]) - 1e-9), 2)
    between = np.arange(math.ceil(span[0] * 10**digits), span[1] * 10**digits) / 10**digits
    thresholds = np.unique([*span, *between])
    return thresholds[(thresholds >= span[0]) & (thresholds <= span[1]) & (thresholds % 1 > 0)]


class _Treated(NamedTuple):
    """The share of all subjects who are treated and in one class, at each threshold."""

    share: np.ndarray
    low: np.ndarray
    high: np.ndarray


def _treated(cells: Cells, firsts: tuple[np.ndarray, np.ndarray]) -> tuple[_Treated, _Treated, np.ndarray]:
    """The true positives, the false positives and their correlation. `firsts` are the lowest rows treated."""
    population, units = cells.population, cells.units
    sides = np.array([cells.outcome == 1, cells.outcome == 0])
    # Thresholds that treat the same rows are worked out once.
    _, distinct, same = np.unique(firsts[0] + firsts[1], return_index=True, return_inverse=True)
    is_treated = (cells.starts >= np.array(firsts).T[distinct, :, None]) & sides
    shares = is_treated @ cells.weight / population.size
    at_once = 1 + _INFLUENCES_AT_ONCE // (
        len(cells.rows) if population.are_rows_independent else population.n_rows
    )
    covariance = np.empty((len(distinct), 2, 2))
    for some in (slice(first, first + at_once) for first in range(0, len(distinct), at_once)):
        totals = units.totals(cells.influences((is_treated[some] - shares[some, :, None]) / population.size))
        covariance[some] = np.einsum("tiu,tju->tij", totals, totals) * correction(units.count)
    variances = covariance.diagonal(axis1=1, axis2=2)
    # A share that cannot vary, as when every case of a known prevalence is treated, has only rounding errors.
    varies = (variances > 1e-20 * shares**2).all(axis=1)
    correlation = varies * covariance[:, 0, 1] / np.sqrt(variances.prod(axis=1)).clip(min=1e-300)

    def of_class(side: int) -> _Treated:
        # With a known prevalence, what is uncertain is the share treated within the class.
        whole = 1.0 if population.prevalence is None else abs(side - population.prevalence)
        worth = whole * population.size / cells.weight_of_one(sides[side])
        within = (shares[same, side] / whole).clip(max=1)
        low, high = wilson_limits(
            within, implied_size(within, variances[same, side] / whole**2, worth, population.df)
        )
        return _Treated(shares[same, side], low * whole, high * whole)

    return of_class(0), of_class(1), correlation[same].clip(-1, 1)
