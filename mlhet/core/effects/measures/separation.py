"""How far apart the class means are: d_ML1, Hedges' g and the common-language effect size."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mlhet.core.effects.measures.far_scores import FarScores
from mlhet.core.effects.ordered.ranks import CHUNK, SortedScores, finite_part
from mlhet.core.result import Estimate
from mlhet.core.stats.distributions import t95, welch_df
from mlhet.core.stats.intervals import percentile_estimate
from mlhet.core.stats.scales import auc_of_d

# When the sum of squares rests on this many subjects, the covariance of Δy and s gets half its weight.
_HALF_BELIEF = 100
_LEAST_RUNS = 100_000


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
    """Of some rows of one class: their number or weight, and the sums of their residuals and of the squares.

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
    weights: tuple[np.ndarray, np.ndarray] | None = None
    """With a mean of 1 for a subject."""
    one_row: tuple[float, float] = (1, 1)
    """The weight of a typical subject of each class, which takes the place of the 1 in n − 1."""

    @classmethod
    def of(cls, scores: SortedScores) -> "Centred":
        finite = [finite_part(side) for side in scores.classes]
        largest = max((abs(side[end]) for side in finite if len(side) for end in (0, -1)), default=0)
        unit = math.ldexp(0.5, math.frexp(largest)[1])  # a power of two, so that dividing is exact
        positive, negative = (side / unit for side in scores.classes)
        weights, one_row = None, (1.0, 1.0)
        if scores.weights is not None:
            scale = sum(scores.counts[:2]) / sum(scores.totals)
            weights = scores.weights[0] * scale, scores.weights[1] * scale
            one_row = scores.typical_weights[0] * scale, scores.typical_weights[1] * scale
        means = _mean(positive, weights and weights[0]), _mean(negative, weights and weights[1])
        positive -= means[0]
        negative -= means[1]
        return cls((positive, negative), means, unit, weights, one_row)

    def of_rows(self, side: int) -> Sums:
        """What each row of a class adds to its sums."""
        residuals, weights = self.residuals[side], 1 if self.weights is None else self.weights[side]
        return Sums(weights, weights * residuals, weights * residuals * residuals)

    def of_class(self, side: int) -> Sums:
        residuals = self.residuals[side]
        if self.weights is None:
            return Sums(len(residuals), 0.0, np.einsum("i,i", residuals, residuals))
        return Sums(self.weights[side].sum(), 0.0, self.of_rows(side).squares.sum())

    def statistics(self, positive: Sums, negative: Sums) -> tuple[Any, Any, Any]:
        """Δy, the SD pooled with weights n − 1, and the SD pooled with equal weights."""
        shifts = [np.divide(side.residuals, side.rows) for side in (positive, negative)]
        first = positive.squares - positive.residuals * shifts[0]
        second = negative.squares - negative.residuals * shifts[1]
        weighted = np.sqrt((first + second) / (positive.rows + negative.rows - sum(self.one_row)))
        # A class that is down to one row has no spread to add.
        m, n = (
            np.maximum(side.rows - one, one)
            for side, one in zip((positive, negative), self.one_row, strict=True)
        )
        equal = np.sqrt((first / m + second / n) / 2)
        return self.means[0] - self.means[1] + shifts[0] - shifts[1], weighted, equal


def _copies(scores: SortedScores) -> tuple[Any, Any]:
    """How many subjects each row of each class is."""
    return (1, 1) if scores.study.count is None else scores.by_class(scores.study.count)


def _mean(values: np.ndarray, weights: np.ndarray | None) -> float:
    if len(values) == 0 or not np.isfinite(values[[0, -1]]).all():
        return math.nan
    return float(values[0] if values[0] == values[-1] else np.average(values, weights=weights))


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def separation(
    scores: SortedScores, pooled_sd: str, resampled: tuple[Sums, Sums] | None = None
) -> Separation:
    """With jackknife intervals, or with percentile intervals from the sums of bootstrap resamples."""
    centred = Centred.of(scores)
    positive, negative = centred.of_class(0), centred.of_class(1)
    variances = [
        float(side.squares / (side.rows - one)) if count > 1 else math.nan
        for side, one, count in zip((positive, negative), centred.one_row, scores.counts, strict=False)
    ]
    difference, *sds = centred.statistics(positive, negative)
    if min(scores.counts[:2]) < 2:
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
    sizes = [side.rows / one for side, one in zip((positive, negative), centred.one_row, strict=True)]
    df = welch_df(variances, sizes) if equal else sum(sizes) - 2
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
    strata = [_leave_each_out(stratum, centred, whole, values, sds) for stratum in _strata(scores, centred)]
    variances, sizes, fourth_powers = zip(*strata, strict=True)
    of_difference, of_d, of_log_sd = np.split(np.transpose(variances), [1, 3])

    def reach(by_stratum: np.ndarray) -> float:
        df = welch_df(by_stratum.tolist(), sizes)
        return t95(min(df, scores.df or df)) * math.sqrt(by_stratum.sum())

    half = reach(of_difference[0])
    difference = Estimate(values[0], values[0] - half, values[0] + half, math.sqrt(of_difference.sum()))
    # In skewed scores, an outlier raises both Δy and s, so their errors seem to cancel in d. They would not
    # cancel for still larger outliers that the sample missed, which lower d. So the limit nearer 0 is moved
    # toward the one that ignores this covariance, and further if few subjects dominate the sum of squares.
    squares = whole[0].squares + whole[1].squares
    carriers = float(squares**2 / sum(fourth_powers))
    doubt = _HALF_BELIEF / (_HALF_BELIEF + carriers)
    far = FarScores.of(centred.residuals, scores, (whole[0].rows, whole[1].rows), squares, carriers)
    estimates = [difference]
    for d, sd, own, of_sd in zip(values[1:], sds, of_d, of_log_sd, strict=True):
        plain = reach(own)
        cautious = plain + doubt * (reach(of_difference[0] / sd**2 + d * d * of_sd) - plain)
        farthest = max(abs(d), float(half / sd))  # an error in s cannot change the sign
        inward = max(plain, min(cautious, farthest))
        low, high = (d - inward, d + plain) if d >= 0 else (d - plain, d + inward)
        estimates.append(far.limits(Estimate(d, low, high, math.sqrt(own.sum())), difference, float(sd)))
    return estimates


class _Batch(NamedTuple):
    """What each of some subjects adds to the two classes' sums."""

    positive: Sums
    negative: Sums
    copies: int | np.ndarray = 1
    """The number of subjects that each stands for."""


def _leave_each_out(
    stratum: Iterable[_Batch],
    centred: Centred,
    whole: tuple[Sums, Sums],
    values: list[float],
    sds: list[float],
) -> tuple[np.ndarray, int, float]:
    """A stratum's part of five variances: of Δy, of both d, and of the logs of both SDs.

    Also its number of subjects, and Σ (each subject's sum of squares)², which shows whether a few dominate.
    """
    size, sums, squares, fourth_powers = 0, np.zeros(5), np.zeros(5), 0.0
    for positive, negative, copies in stratum:
        difference, weighted, equal = centred.statistics(
            whole[0].without(positive), whole[1].without(negative)
        )
        changes = np.array(
            [difference, difference / weighted, difference / equal, weighted / sds[0], equal / sds[1]]
        )
        changes[:3] -= np.array(values)[:, None]
        np.log(changes[3:], out=changes[3:])
        changes[1:, changes[3] < -15] = np.nan  # all the spread was in this one subject
        own_squares = positive.squares + negative.squares
        copies = np.broadcast_to(copies, len(difference)).astype(float)
        size += int(copies.sum())
        sums += np.einsum("ij,j->i", changes, copies)
        squares += np.einsum("ij,ij,j->i", changes, changes, copies)
        fourth_powers += np.einsum("i,i,i", own_squares, own_squares, copies)
    return np.maximum(squares - sums**2 / size, 0) * (size - 1) / size, size, fourth_powers


def _strata(scores: SortedScores, centred: Centred) -> Iterator[Iterator[_Batch]]:
    nothing = Sums(0, 0.0, 0.0)
    if scores.subjects is None and centred.weights is None:
        positive, negative = centred.residuals
        yield (_Batch(Sums(1, e, e * e), nothing, copies) for e, copies in _in_runs(positive))
        yield (_Batch(nothing, Sums(1, e, e * e), copies) for e, copies in _in_runs(negative))
        return
    rows = centred.of_rows(0), centred.of_rows(1)
    if scores.subjects is None:
        of_positives, of_negatives = map(_one_subject_of_each_row, rows, _copies(scores))
        yield (_Batch(sums, nothing, copies) for sums, copies in of_positives)
        yield (_Batch(nothing, sums, copies) for sums, copies in of_negatives)
        return
    subjects = scores.subjects
    totals = (
        subjects.rows if centred.weights is None else subjects.totals(*centred.weights),
        subjects.totals(rows[0].residuals, rows[1].residuals),
        subjects.totals(rows[0].squares, rows[1].squares),
    )
    for members in subjects.strata:
        yield (
            _Batch(Sums(*(total[0][batch] for total in totals)), Sums(*(total[1][batch] for total in totals)))
            for batch in _pieces(members)
        )


def _one_subject_of_each_row(rows: Sums, copies: int | np.ndarray) -> Iterator[tuple[Sums, np.ndarray]]:
    """In pieces, each with the number of subjects in its rows."""
    for *sums, count in zip(*map(_pieces, np.broadcast_arrays(*rows, copies)), strict=True):
        yield Sums(*(each / count for each in sums)), count


def _in_runs(residuals: np.ndarray) -> Iterator[tuple[np.ndarray, int]]:
    """Sorted residuals in pieces, each with the number of rows that one of its values stands for.

    In a very large class neighbours are all but equal, so a run of them counts as copies of its mean.
    That moves a standard error by about a millionth of itself. The rows at both ends stay single.
    """
    run = len(residuals) // _LEAST_RUNS
    parts = [(residuals, 1)]
    if run > 1:
        lowest, middle, highest = np.split(residuals, [CHUNK + (len(residuals) - 2 * CHUNK) % run, -CHUNK])
        parts = [(lowest, 1), (np.einsum("ij->i", middle.reshape(-1, run)) / run, run), (highest, 1)]
    return ((piece, copies) for part, copies in parts for piece in _pieces(part))


def _pieces(values: np.ndarray) -> Iterator[np.ndarray]:
    return (values[start : start + CHUNK // 2] for start in range(0, len(values), CHUNK // 2))
