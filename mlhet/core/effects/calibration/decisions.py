"""The decision curve: the net benefit of treating those whose probability reaches each threshold."""

import math
from typing import NamedTuple

import numpy as np

from mlhet.core.effects.calibration.population import Cells, KnownOutcomes
from mlhet.core.stats.influence import correction
from mlhet.core.stats.intervals import implied_size, wilson_limits

Span = tuple[float, float]

_RARE = 0.05
"""For an outcome rarer than this, thresholds start at 0.1%. For one ten times rarer still, at 0.01%."""
_INFLUENCES_AT_ONCE = 1 << 18
_MOST_INFLUENCES = 1 << 20
_FEWEST_PASSES = 12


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
        """The model's net benefit less that of treating everyone or no one, whichever is better."""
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


def decision_curve(population: KnownOutcomes, span: Span | None = None) -> DecisionCurve:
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
    harm = thresholds / (1 - thresholds)  # what a false positive costs, counted in true positives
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
    population = cells.population
    sides = np.array([cells.outcome == 1, cells.outcome == 0])
    # Thresholds that treat the same rows are worked out once.
    _, distinct, same = np.unique(firsts[0] + firsts[1], return_index=True, return_inverse=True)
    is_treated = (cells.starts >= np.array(firsts).T[distinct, :, None]) & sides
    shares = is_treated @ cells.weight / population.size
    wholes = (
        [1.0, 1.0] if population.prevalence is None else [population.prevalence, 1 - population.prevalence]
    )
    within = (shares / wholes).clip(max=1)  # with a known prevalence, only the share of a class is uncertain
    variances, correlation = _errors(cells, is_treated, shares, within * (1 - within))

    def of_class(side: int) -> _Treated:
        whole, share = wholes[side], within[:, side]
        worth = whole * population.size / cells.weight_of_one(sides[side])
        size = implied_size(share, variances[:, side] / whole**2, worth, population.df)
        low, high = wilson_limits(share, size)
        return _Treated(shares[same, side], low[same] * whole, high[same] * whole)

    return of_class(0), of_class(1), correlation[same]


def _errors(
    cells: Cells, is_treated: np.ndarray, shares: np.ndarray, binomial: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """At each threshold, the variances of the two shares and their correlation.

    With clusters or censoring, each threshold costs a pass over the rows. So in a large sample only some
    thresholds are computed. For the rest, the ratio to the `binomial` variance is interpolated.
    """
    population, units, count = cells.population, cells.units, len(shares)
    length = len(cells.rows) if population.are_rows_independent else population.scores.study.n_rows
    passes = min(count, max(_MOST_INFLUENCES // length, _FEWEST_PASSES))
    worked = np.linspace(0, count - 1, passes).round().astype(int)
    parts = []
    for some in np.array_split(worked, min(1 + passes * length // _INFLUENCES_AT_ONCE, passes)):
        totals = units.totals(cells.influences((is_treated[some] - shares[some, :, None]) / population.size))
        parts.append(np.einsum("tiu,tju->tij", totals, totals) * correction(units.count))
    covariance = np.concatenate(parts)
    variances = covariance.diagonal(axis1=1, axis2=2)
    # A share that cannot vary, as when every case of a known prevalence is treated, has only rounding errors.
    varies = variances > 1e-20 * shares[worked] ** 2
    correlation = varies.all(axis=1) * covariance[:, 0, 1] / np.sqrt(variances.prod(axis=1)).clip(min=1e-300)
    if passes < count:
        steps, ratios = np.arange(count), variances / binomial[worked].clip(min=1e-300)
        variances = binomial * np.transpose(
            [_filled(steps, worked[ok], each[ok]) for each, ok in zip(ratios.T, varies.T, strict=True)]
        )
        correlation = np.interp(steps, worked, correlation)
    return variances, correlation.clip(-1, 1)


def _filled(steps: np.ndarray, known: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.interp(steps, known, values) if len(known) else np.zeros(len(steps))
