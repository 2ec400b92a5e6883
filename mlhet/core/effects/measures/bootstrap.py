"""The bootstrap as counts over one sort: a resample says how often each subject was drawn."""

from dataclasses import dataclass

import numpy as np

from mlhet.core.compiled import kernel
from mlhet.core.effects.measures.separation import Centred, Sums
from mlhet.core.effects.ordered.ranks import SortedScores, count_below
from mlhet.core.work import Work, parallel_map

_DRAWS_PER_BATCH = 2_000_000


@dataclass(frozen=True, eq=False)
class Resamples:
    """An entry for each resample. The AUC is NaN where a class was not drawn."""

    auc: np.ndarray
    sums: tuple[Sums, Sums]


def resample(
    scores: SortedScores,
    resamples: int,
    seed: int | list[int],
    *,
    jobs: int | None,
    work: Work,
    steps: int = 1,
) -> Resamples:
    """Draw subjects within their strata. Scores of the same subjects get the same draws from one seed.

    Each resample counts as `steps` of `work`.
    """
    if scores.weights is not None:
        return _resample_weighted(scores, resamples, seed, work, steps)
    if scores.subjects is None:
        units = np.arange(scores.size, dtype=np.uint32)
        sizes = [len(side) for side in scores.classes]
    else:
        position = np.argsort(np.concatenate(scores.subjects.strata)).astype(np.uint32)
        units = position[np.concatenate([scores.subjects.positive, scores.subjects.negative])]
        sizes = [len(stratum) for stratum in scores.subjects.strata]
    bounds = np.cumsum([0, *sizes])
    below, through = (counts.astype(np.uint32) for counts in count_below(scores.positive, scores.negative))
    residuals = np.concatenate(Centred.of(scores).residuals)
    states = np.random.SeedSequence(seed).generate_state(resamples, np.uint64)
    batch = max(_DRAWS_PER_BATCH // scores.size, 1)

    def run(start: int) -> np.ndarray:
        drawn = _resample(states[start : start + batch], bounds, units, residuals, below, through)
        work.advance(steps * len(drawn))
        return drawn

    starts = range(0, resamples, batch)
    drawn = (np.concatenate(parallel_map(run, starts, jobs=jobs, work=work)) if len(starts) > 1 else run(0)).T
    return Resamples(drawn[0], (Sums(*drawn[1:4]), Sums(*drawn[4:])))


def _resample_weighted(
    scores: SortedScores, resamples: int, seed: int | list[int], work: Work, steps: int
) -> Resamples:
    """A subject keeps its weight, also that for censoring, each time that it is drawn."""
    if scores.subjects is None:
        units = np.argsort(np.argsort(scores.rows[: scores.size]))
        strata, copies = list(map(np.sort, scores.by_class(units))), np.ones(scores.size)
        if scores.study.count is not None:
            copies[units] = scores.study.count[: scores.size]
    else:
        units = np.append(scores.subjects.positive, scores.subjects.negative)
        strata, copies = scores.subjects.strata, np.ones(scores.subjects.count)
    centred, random = Centred.of(scores), np.random.default_rng(seed)
    terms = [np.array(centred.of_rows(side)) for side in (0, 1)]
    below, through = count_below(scores.positive, scores.negative)
    times, drawn = np.empty(len(copies)), np.empty((resamples, 7))
    for row in drawn:
        for members in strata:
            own = copies[members]
            times[members] = random.multinomial(int(own.sum()), own / own.sum()) / own
        positive, negative = scores.by_class(times[units])
        passed = np.append(0, np.cumsum(negative * terms[1][0]))
        row[1:4], row[4:] = terms[0] @ positive, terms[1] @ negative
        wins = (positive * terms[0][0]) @ (passed[below] + passed[through]) / 2
        row[0] = wins / (row[1] * row[4]) if row[1] * row[4] else np.nan
        work.advance(steps)
    return Resamples(drawn[:, 0], (Sums(*drawn.T[1:4]), Sums(*drawn.T[4:])))


@kernel(fastmath={"reassoc", "contract"})
def _resample(
    states: np.ndarray,
    bounds: np.ndarray,
    units: np.ndarray,
    residuals: np.ndarray,
    below: np.ndarray,
    through: np.ndarray,
) -> np.ndarray:
    """A row for each state: the AUC, then each class's `Sums`. The positives come first in `units`."""
    m = len(below)
    n = len(units) - m
    counts = np.empty(bounds[-1], np.uint32)
    weights = np.empty(m + n, np.uint32)
    negatives_below = np.zeros(n + 1, np.uint32)
    results = np.empty((len(states), 7))
    for r in range(len(states)):
        state = states[r]
        for stratum in range(len(bounds) - 1):
            state = _draw(state, counts[bounds[stratum] : bounds[stratum + 1]])
        for i in range(m + n):
            weights[i] = counts[units[i]]
        negatives = weights[m:]
        running = np.uint32(0)
        for j in range(n):
            running += negatives[j]
            negatives_below[j + 1] = running
        twice_wins = np.uint64(0)
        for i in range(m):
            twice_wins += np.uint64(weights[i]) * (negatives_below[below[i]] + negatives_below[through[i]])
        _sum(weights[:m], residuals[:m], results[r, 1:4])
        _sum(negatives, residuals[m:], results[r, 4:])
        results[r, 0] = twice_wins / (2 * results[r, 1] * results[r, 4])
    return results


@kernel()
def _draw(state: np.uint64, counts: np.ndarray) -> np.uint64:
    """As many draws as `counts` has entries, two from each word of SplitMix64 (Steele et al. 2014)."""
    size, half = np.uint64(len(counts)), np.uint64(32)
    for i in range(len(counts)):
        counts[i] = 0
    for drawn in range(0, len(counts), 2):
        state += np.uint64(0x9E3779B97F4A7C15)
        word = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        word ^= word >> np.uint64(31)
        counts[((word >> half) * size) >> half] += 1
        if drawn + 1 < len(counts):
            counts[((word & np.uint64(0xFFFFFFFF)) * size) >> half] += 1
    return state


@kernel(fastmath={"reassoc", "contract"})
def _sum(weights: np.ndarray, residuals: np.ndarray, sums: np.ndarray) -> None:
    rows = first = second = 0.0
    for i in range(len(weights)):
        weight = np.float64(weights[i])
        rows += weight
        first += weight * residuals[i]
        second += weight * residuals[i] * residuals[i]
    sums[0], sums[1], sums[2] = rows, first, second
