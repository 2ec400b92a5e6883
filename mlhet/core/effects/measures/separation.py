"""How far apart the class means are: d_ML1, Hedges' g and the common-language effect size."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mlhet.core.effects.measures.far_scores import FarScores
from mlhet.core.effects.ordered.ranks import CHUNK, SortedScores, finite_part
from mlhet.core.result import Estimate
from mlhet.core.stats.distributions import t95, welch_df
from mlhet.core.stats.intervals import percentile_estimate
from mlhet.core.stats.scales import auc_of_d

# The covariance of Δy and s is half believed when this many subjects carry the sum of squares.
_HALF_BELIEF = 100


@dataclass(frozen=True, eq=False, kw_only=True)
class Separation:
    mean_positive: float
    mean_negative: float
    sd_positive: float
    sd_negative: float
    sd_pooled: float
    mean_difference: Estimate
    d_ml1: Estimate
    hedges_g: Estimate
    common_language: Estimate


class Sums(NamedTuple):
    """Of some rows of one class: their number, and the sums of their residuals and squared residuals.

    The fields are numbers, or arrays with an entry for each resample.
    """

    rows: Any
    residuals: Any
    squares: Any

    def without(self, other: "Sums") -> "Sums":
        return Sums(self.rows - other.rows, self.residuals - other.residuals, self.squares - other.squares)


@dataclass(frozen=True, eq=False)
class Centred:
    """Scores less their class mean, in a unit that keeps squares from overflowing or vanishing."""

    residuals: tuple[np.ndarray, np.ndarray]
    means: tuple[float, float]
    unit: float

    @classmethod
    def of(cls, scores: SortedScores) -> "Centred":
        finite = [finite_part(side) for side in scores.classes]
        largest = max((abs(side[end]) for side in finite if len(side) for end in (0, -1)), default=0)
        unit = math.ldexp(0.5, math.frexp(largest)[1])  # a power of two, so that dividing is exact
        positive, negative = (side / unit for side in scores.classes)
        means = _mean(positive), _mean(negative)
        positive -= means[0]
        negative -= means[1]
        return cls((positive, negative), means, unit)

    def statistics(self, positive: Sums, negative: Sums) -> tuple[Any, Any, Any]:
        """Δy, the SD pooled with weights n − 1, and the SD pooled with equal weights."""
        shifts = [np.divide(side.residuals, side.rows) for side in (positive, negative)]
        first = positive.squares - positive.residuals * shifts[0]
        second = negative.squares - negative.residuals * shifts[1]
        weighted = np.sqrt((first + second) / (positive.rows + negative.rows - 2))
        # A class that is down to one row has no spread to add.
        equal = np.sqrt(
            (first / np.maximum(positive.rows - 1, 1) + second / np.maximum(negative.rows - 1, 1)) / 2
        )
        return self.means[0] - self.means[1] + shifts[0] - shifts[1], weighted, equal


def _mean(values: np.ndarray) -> float:
    if len(values) == 0 or not np.isfinite(values[[0, -1]]).all():
        return math.nan
    return float(values[0] if values[0] == values[-1] else values.mean())


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def separation(
    scores: SortedScores, pooled_sd: str, resampled: tuple[Sums, Sums] | None = None
) -> Separation:
    """With jackknife intervals, or with percentile intervals from the sums of bootstrap resamples."""
    centred = Centred.of(scores)
    positive, negative = (Sums(len(e), 0.0, np.einsum("i,i", e, e)) for e in centred.residuals)
    variances = [
        float(side.squares) / (side.rows - 1) if side.rows > 1 else math.nan for side in (positive, negative)
    ]
    difference, *sds = centred.statistics(positive, negative)
    if min(positive.rows, negative.rows) < 2:
        sds[1] = np.nan
    values = [float(value) for value in (difference, difference / sds[0], difference / sds[1])]
    if min(scores.units) < 2 or math.isnan(difference):
        estimates = [Estimate(value) for value in values]
    elif resampled:
        drawn, *drawn_sds = centred.statistics(*resampled)
        estimates = list(
            map(percentile_estimate, values, (drawn, drawn / drawn_sds[0], drawn / drawn_sds[1]))
        )
    else:
        estimates = _jackknife(scores, centred, (positive, negative), values, sds)
    equal = pooled_sd == "equal"
    d = estimates[2 if equal else 1]
    df = welch_df(variances, [positive.rows, negative.rows]) if equal else scores.size - 2
    return Separation(
        mean_positive=centred.means[0] * centred.unit,
        mean_negative=centred.means[1] * centred.unit,
        sd_positive=math.sqrt(variances[0]) * centred.unit,
        sd_negative=math.sqrt(variances[1]) * centred.unit,
        sd_pooled=float(sds[equal]) * centred.unit,
        mean_difference=_times(estimates[0], centred.unit),
        d_ml1=d,
        hedges_g=_times(d, _hedges_factor(df)),
        common_language=estimates[2].through(auc_of_d),
    )


def _times(estimate: Estimate, factor: float) -> Estimate:
    se = None if estimate.se is None else estimate.se * factor
    return Estimate(estimate.value * factor, estimate.low * factor, estimate.high * factor, se)


def _hedges_factor(df: float) -> float:
    if not df > 1:
        return math.nan
    return math.exp(math.lgamma(df / 2) - math.lgamma((df - 1) / 2)) / math.sqrt(df / 2)


def _jackknife(
    scores: SortedScores, centred: Centred, whole: tuple[Sums, Sums], values: list[float], sds: list[float]
) -> list[Estimate]:
    """Estimates of Δy and of both d, leaving out one subject at a time within each stratum."""
    variances, sizes, fourth_powers = [], [], 0.0
    for stratum in _strata(scores, centred):
        size, sums, squares = 0, np.zeros(5), np.zeros(5)
        for positive, negative in stratum:
            difference, weighted, equal = centred.statistics(
                whole[0].without(positive), whole[1].without(negative)
            )
            changes = np.empty((5, len(difference)))
            for row, (statistic, value) in enumerate(
                zip((difference, difference / weighted, difference / equal), values, strict=True)
            ):
                np.subtract(statistic, value, out=changes[row])
            np.log(weighted / sds[0], out=changes[3])
            np.log(equal / sds[1], out=changes[4])
            changes[1:, changes[3] < -15] = np.nan  # all the spread was in this one subject
            size += len(difference)
            sums += changes.sum(axis=1)
            squares += np.einsum("ij,ij->i", changes, changes)
            own_squares = positive.squares + negative.squares
            fourth_powers += np.einsum("i,i", own_squares, own_squares)
        variances.append(np.maximum(squares - sums**2 / size, 0) * (size - 1) / size)
        sizes.append(size)

    def reach(parts: np.ndarray) -> float:
        return t95(welch_df(parts.tolist(), sizes)) * math.sqrt(parts.sum())

    of_difference, *of_d = np.transpose(variances)[:3]
    of_log_sd = np.transpose(variances)[3:]
    half = reach(of_difference)
    estimates = [Estimate(values[0], values[0] - half, values[0] + half, math.sqrt(of_difference.sum()))]
    # In skewed scores a far value raises Δy and s together, and the two errors seem to cancel. They do
    # not for the farther values that the sample missed, which lower d. So the limit toward 0 moves toward
    # the one without that covariance, the more so the fewer subjects carry the sum of squares.
    carriers = (whole[0].squares + whole[1].squares) ** 2 / fourth_powers
    doubt = float(_HALF_BELIEF / (_HALF_BELIEF + carriers))
    far = FarScores.of(centred.residuals, scores.units, whole[0].squares + whole[1].squares, float(carriers))
    for d, sd, own, of_sd in zip(values[1:], sds, of_d, of_log_sd, strict=True):
        plain = reach(own)
        cautious = plain + doubt * (reach(of_difference / sd**2 + d * d * of_sd) - plain)
        inward = max(
            plain, min(cautious, max(abs(d), float(half / sd)))
        )  # an error in s cannot change the sign
        low, high = (d - inward, d + plain) if d >= 0 else (d - plain, d + inward)
        estimates.append(far.limits(Estimate(d, low, high, math.sqrt(own.sum())), estimates[0], float(sd)))
    return estimates


def _strata(scores: SortedScores, centred: Centred) -> Iterator[Iterator[tuple[Sums, Sums]]]:
    """For each stratum, its subjects in batches: what each subject adds to the two classes' sums."""
    if scores.subjects is None:
        nothing = Sums(0, 0.0, 0.0)
        yield ((Sums(1, e, e * e), nothing) for e in _pieces(centred.residuals[0]))
        yield ((nothing, Sums(1, e, e * e)) for e in _pieces(centred.residuals[1]))
        return
    subjects = scores.subjects
    totals = (
        subjects.rows,
        subjects.totals(*centred.residuals),
        subjects.totals(*(e * e for e in centred.residuals)),
    )
    for members in subjects.strata:
        yield (
            (Sums(*(total[0][batch] for total in totals)), Sums(*(total[1][batch] for total in totals)))
            for batch in _pieces(members)
        )


def _pieces(values: np.ndarray) -> Iterator[np.ndarray]:
    return (values[start : start + CHUNK // 2] for start in range(0, len(values), CHUNK // 2))
