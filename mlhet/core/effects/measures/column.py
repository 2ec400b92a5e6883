"""Every measure of one column of scores, in a whole sample or in one group of it."""

from dataclasses import dataclass, replace
from typing import Any

from mlhet.core.caching import cached_property
from mlhet.core.effects.calibration.measures import Calibrated, calibrate
from mlhet.core.effects.columns import Identity
from mlhet.core.effects.measures.curves import ScoreCurves
from mlhet.core.effects.measures.partial import mcclish, partial_auc
from mlhet.core.effects.measures.precision import average_precision
from mlhet.core.effects.measures.rates import Rates, rates_at
from mlhet.core.effects.measures.separation import Separation, separation
from mlhet.core.effects.measures.thresholds import Origin, Threshold
from mlhet.core.effects.options import Measuring
from mlhet.core.effects.ordered.auc import auc_of_sorted
from mlhet.core.effects.ordered.ranks import SortedScores
from mlhet.core.result import Estimate
from mlhet.core.stats.intervals import percentile_estimate
from mlhet.core.stats.scales import d_of_auc
from mlhet.core.work import Work


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Ranking:
    """What needs only the order of the scores."""

    auc: Estimate
    curves: ScoreCurves


@dataclass(frozen=True, eq=False, repr=False)
class _WhenAsked:
    """Measures that cost another pass over the scores. They are kept while the threshold moves."""

    identity: Identity
    scores: SortedScores
    prevalence: float | None

    @cached_property
    def average_precision(self) -> Estimate:
        return average_precision(self.scores, self.prevalence)

    @cached_property
    def calibrated(self) -> Calibrated:
        return calibrate(self.identity, self.scores, self.prevalence if self.identity.group is None else None)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Measures(Rates, Separation, Ranking, Identity):
    n_positive: int
    n_negative: int
    n_censored: int | None
    """Those lost before the horizon, who are in neither class. None without a follow-up time."""
    n_subjects: int
    concordance: Estimate | None
    """Uno's concordance, up to the horizon. None without a follow-up time."""
    d_ml_auc: Estimate
    partial_auc: Estimate | None
    partial_auc_mcclish: Estimate | None
    threshold: float
    threshold_origin: Origin
    n_at_threshold: int
    rejected_threshold: float | None
    at_rejected: Rates | None
    """The rates at the conventional 0 or 0.5, where another threshold replaced it."""
    cross_validated: Rates | None
    """The rates to expect in new subjects, where the threshold was fitted to these."""
    when_asked: _WhenAsked

    @property
    def average_precision(self) -> Estimate:
        return self.when_asked.average_precision

    @property
    def calibrated(self) -> Calibrated:
        """Only for probabilities. A given prevalence is that of all rows, so it does not apply to a group."""
        return self.when_asked.calibrated

    def at_threshold(self, threshold: Threshold, prevalence: float | None) -> "Measures":
        return replace(self, **_at_threshold(self.curves.scores, threshold, self.signed, prevalence))

    def __repr__(self) -> str:
        return f"<Measures of {self.name!r}: AUC {self.auc.value:.3f}, d_ml1 {self.d_ml1.value:.3f}>"


def measure(
    identity: Identity,
    scores: SortedScores,
    threshold: Threshold,
    settings: Measuring,
    jobs: int | None,
    work: Work,
) -> Measures:
    work.check()
    area, sums = auc_of_sorted(scores, symmetric=settings.ci == "delong"), None
    if settings.ci == "bootstrap" and min(scores.units) > 1:
        from mlhet.core.effects.measures.bootstrap import resample

        drawn = resample(scores, settings.resamples, settings.seed, jobs=jobs, work=work)
        sums = drawn.sums
        if area.se:  # with no error, every resample has the same AUC, so keep the score interval
            area = percentile_estimate(area.value, drawn.auc)
    else:
        work.advance(settings.resamples if settings.ci == "bootstrap" else 1)
    part = partial_auc(scores, *settings.partial) if settings.partial else None
    work.check()
    means = separation(scores, settings.pooled_sd, sums)
    work.check()
    if is_timed := scores.is_timed:
        from mlhet.core.effects.ordered.concordance import concordance
    return Measures(
        **vars(identity),
        **vars(means),
        **_at_threshold(scores, threshold, identity.signed, settings.prevalence),
        n_positive=scores.counts[0],
        n_negative=scores.counts[1],
        n_censored=scores.counts[2] if is_timed else None,
        n_subjects=scores.n_units,
        concordance=concordance(scores) if is_timed else None,
        when_asked=_WhenAsked(identity, scores, settings.prevalence),
        auc=area,
        d_ml_auc=area.through(d_of_auc),
        partial_auc=part,
        partial_auc_mcclish=mcclish(part, *settings.partial) if part and settings.partial else None,
        curves=ScoreCurves(scores),
    )


def _at_threshold(
    scores: SortedScores, threshold: Threshold, signed: bool, prevalence: float | None
) -> dict[str, Any]:
    """The fields of `Measures` that depend on the threshold."""
    value, rejected = threshold.value, threshold.rejected
    # First, so that the subjects' tally is left at the threshold in use.
    at_rejected = None if rejected is None else rates_at(scores, rejected, signed, prevalence)
    return {
        **vars(rates_at(scores, value, signed, prevalence)),
        "threshold": value,
        "threshold_origin": threshold.origin,
        "n_at_threshold": _count_at(scores, value),
        "rejected_threshold": rejected,
        "at_rejected": at_rejected,
        "cross_validated": None,
    }


def _count_at(scores: SortedScores, value: float) -> int:
    spans = [slice(side.searchsorted(value), side.searchsorted(value, "right")) for side in scores.classes]
    if scores.weighting is None or scores.study.count is None:
        return int(sum(span.stop - span.start for span in spans))
    counts = scores.by_class(scores.study.count)
    return int(sum(side[span].sum() for side, span in zip(counts, spans, strict=True)))
