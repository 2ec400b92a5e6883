"""The measures of calibration of one column of probabilities, each with its 95% interval."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from mlhet.core.caching import cached_property
from mlhet.core.effects.calibration.cells import RiskCells
from mlhet.core.effects.calibration.curve import CalibrationCurve, RiskGroups, smooth, tenths
from mlhet.core.effects.calibration.decisions import DecisionCurve, Span, decision_curve
from mlhet.core.effects.calibration.population import KnownOutcomes
from mlhet.core.effects.calibration.regression import intercept_of, slope_of
from mlhet.core.effects.columns import Identity
from mlhet.core.effects.ordered.auc import auc_of_sorted
from mlhet.core.effects.ordered.ranks import SortedScores
from mlhet.core.result import Estimate
from mlhet.core.stats.influence import Statistic, weighted_mean

_UNDEFINED = Estimate(math.nan)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Calibrated(Identity):
    cells: RiskCells
    is_test: bool = False
    """Whether the scores are a test's yes and no, which have a net benefit but no calibration."""
    thresholds: Span | None = None
    """The range that was asked for the decision curve."""
    observed_risk: Estimate = _UNDEFINED
    mean_risk: float = math.nan
    """The mean of the probabilities."""
    observed_expected: Estimate = _UNDEFINED
    intercept: Estimate = _UNDEFINED
    slope: Estimate = _UNDEFINED
    brier: Estimate = _UNDEFINED
    scaled_brier: Estimate = _UNDEFINED
    statistics: Mapping[str, Statistic] = field(default_factory=dict)
    """The measures with their influences on `cells.units`, for differences between groups."""

    @property
    def population(self) -> KnownOutcomes:
        return self.cells.population

    @property
    def scores(self) -> SortedScores:
        return self.population.scores

    @property
    def n_positive(self) -> int:
        return self.scores.counts[0]

    @property
    def n_negative(self) -> int:
        return self.scores.counts[1]

    @property
    def n(self) -> int:
        """With those who were censored before the horizon."""
        return sum(self.scores.counts)

    @property
    def expected(self) -> float:
        """The number of positives that the model expects among `n` subjects of the population."""
        return self.mean_risk * self.n if self.n else 0.0

    @cached_property
    def auc(self) -> Estimate:
        return auc_of_sorted(self.scores)

    @cached_property
    def concordance(self) -> Estimate | None:
        """None without a follow-up time."""
        if self.scores.study.follow_up is None:
            return None
        from mlhet.core.effects.ordered.concordance import concordance  # which starts Numba

        return concordance(self.scores)

    @cached_property
    def net_benefit(self) -> DecisionCurve:
        return decision_curve(self.population, self.thresholds)

    @cached_property
    def curve(self) -> CalibrationCurve | None:
        """None where the slope is undefined."""
        return smooth(self.cells) if math.isfinite(self.slope.value) else None

    @cached_property
    def risk_groups(self) -> RiskGroups | None:
        return None if math.isnan(self.mean_risk) else tenths(self.cells)

    def __repr__(self) -> str:
        ratio, slope = self.observed_expected.value, self.slope.value
        return f"<Calibration of {self.name!r}: observed/expected {ratio:.3f}, slope {slope:.3f}>"


def calibrate(identity: Identity, scores: SortedScores, prevalence: float | None = None) -> Calibrated:
    return calibrate_in(KnownOutcomes.of(scores, prevalence), identity)


def calibrate_in(
    population: KnownOutcomes, identity: Identity, thresholds: Span | None = None, is_test: bool = False
) -> Calibrated:
    cells = RiskCells.of(population)
    facts = {name: getattr(identity, name) for name in Identity.__dataclass_fields__}
    if is_test or not population.size:
        return Calibrated(**facts, cells=cells, thresholds=thresholds, is_test=is_test)
    observed, expected = cells.mean(cells.outcome), _mean_risk(cells)
    ratio, brier = observed / (expected if expected.value > 1e-100 else 0), _brier(cells)
    (intercept, of_intercept), (slope, of_slope) = intercept_of(cells), slope_of(cells)
    statistics = {"observed_expected": ratio, "intercept": of_intercept, "slope": of_slope, "brier": brier}
    has_spread = cells.units.error(brier.influence) > 1e-12 * brier.value and 1e-100 < brier.value < 1
    return Calibrated(
        **facts,
        cells=cells,
        thresholds=thresholds,
        observed_risk=Estimate(population.prevalence)
        if population.prevalence
        else cells.share_of_positives(),
        mean_risk=expected.value,
        observed_expected=_observed_expected(cells, ratio, expected.value),
        intercept=intercept,
        slope=slope,
        brier=cells.estimate(brier, "logit") if has_spread else Estimate(brier.value),
        scaled_brier=_scaled_brier(cells, brier, observed, has_spread),
        statistics={name: each for name, each in statistics.items() if each is not None},
    )


def _mean_risk(cells: RiskCells) -> Statistic:
    """The mean predicted risk, with the censored included, since their risk is known too.

    With `--prevalence` they cannot be, because a row's weight then depends on its outcome.
    """
    population, scores = cells.population, cells.population.scores
    if scores.study.censoring is None or population.prevalence is not None or population.case_weight != 1:
        return cells.mean(cells.probability)
    return weighted_mean(np.concatenate([*scores.classes, scores.lost]), scores.study.design_weights)


def _observed_expected(cells: RiskCells, ratio: Statistic, expected: float) -> Estimate:
    if math.isnan(ratio.value):
        return _UNDEFINED
    if ratio.value == 0:  # Poisson's limit for no events
        subjects = cells.population.size / cells.weight_of_one(cells.outcome == 0)
        return Estimate(0.0, 0.0, -math.log(0.025) / (subjects * expected))
    if not cells.units.error(ratio.influence / ratio.value) > 1e-12:
        return Estimate(ratio.value)
    return cells.estimate(ratio, "log")


def _brier(cells: RiskCells) -> Statistic:
    """The Brier score. Its value comes from the exact rows, and only its error from the cells."""
    population = cells.population
    positive, negative = population.scores.classes
    value = population.total(np.square(1 - positive), np.square(negative)) / population.size
    return Statistic(value, cells.mean((cells.outcome - cells.probability) ** 2).influence)


def _scaled_brier(cells: RiskCells, brier: Statistic, observed: Statistic, has_spread: bool) -> Estimate:
    """1 − Brier score / that of always predicting the prevalence: the share of that error which
    is removed.
    """
    if not cells.population.scores.has_both_classes:
        return _UNDEFINED
    left = brier / (observed * (1 - observed))
    if not has_spread:
        return Estimate(1 - left.value)
    limits = cells.estimate(left, "log")
    return Estimate(1 - left.value, 1 - limits.high, 1 - limits.low)
