"""Tests between the AUCs of score columns that share their rows (DeLong et al. 1988)."""

import math
from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from itertools import combinations, combinations_with_replacement, product

import numpy as np

from mlhet.core.effects.compare.brier import SquaredErrors
from mlhet.core.effects.compare.differences import Pair, pair_of
from mlhet.core.effects.options import Measuring
from mlhet.core.effects.ordered.auc import influences
from mlhet.core.effects.ordered.ranks import SortedScores, each_class, sort_scores
from mlhet.core.effects.ordered.subjects import Subjects
from mlhet.core.effects.sample import ScoreSample
from mlhet.core.stats.influence import correction
from mlhet.core.stats.intervals import percentile_estimate
from mlhet.core.work import Work


@dataclass(frozen=True, eq=False)
class _Shared:
    """Rows that have a score in each of some columns: a mask for each class, and the subjects' codes."""

    columns: dict[str, np.ndarray]
    classes: tuple[np.ndarray, np.ndarray]
    subjects: np.ndarray | None


def paired(
    sample: ScoreSample, probabilities: Container[str], settings: Measuring, jobs: int | None, work: Work
) -> list[Pair]:
    """Every two score columns, within each group if there are groups.

    Two that are both among the `probabilities` get a test of their Brier scores too.
    """
    order = {name: index for index, name in enumerate(sample.scores)}
    groups: list[tuple[str | None, np.ndarray | slice]] = [*sample.groups.items()] or [(None, slice(None))]
    pairs = []
    for group, members in groups:
        found = []
        for shared, wanted in _batches(sample, members):
            tested = [sorted(names, key=order.__getitem__) for names in wanted]
            scored = {name: column for name, column in shared.columns.items() if name in probabilities}
            errors = None
            if len(scored) > 1 and any(mask.any() for mask in shared.classes):
                errors = SquaredErrors(scored, shared.classes, shared.subjects)
            for pair in _tests(shared, tested, settings, jobs, work):
                brier = errors.test(pair.first, pair.second) if errors else None
                found.append(replace(pair, group=group, brier=brier) if brier or group is not None else pair)
                work.advance()
        pairs += sorted(found, key=lambda pair: (order[pair.first], order[pair.second]))
    return pairs


def _batches(
    sample: ScoreSample, members: np.ndarray | slice
) -> Iterator[tuple[_Shared, list[tuple[str, str]]]]:
    """The pairs whose columns lack the same rows go together, so a column is usually sorted just once."""
    columns = {name: column[members] for name, column in sample.scores.items()}
    positive, negative = sample.classes.is_positive[members], sample.classes.is_negative[members]
    subjects = None if sample.subjects is None else sample.subjects[members]
    alike: dict[bytes, list[str]] = defaultdict(list)
    for name, column in columns.items():
        alike[np.isnan(column).tobytes()].append(name)
    for one, other in combinations_with_replacement(alike, 2):
        if wanted := list(combinations(alike[one], 2) if one == other else product(alike[one], alike[other])):
            complete = ~(np.frombuffer(one, bool) | np.frombuffer(other, bool))
            used = {name: columns[name] for name in alike[one] + alike[other]}
            yield _Shared(used, (positive & complete, negative & complete), subjects), wanted


def _tests(
    shared: _Shared, tested: list[list[str]], settings: Measuring, jobs: int | None, work: Work
) -> Iterator[Pair]:
    m, n = (int(np.count_nonzero(mask)) for mask in shared.classes)
    if not (m and n):
        yield from (pair_of(first, second, m + n, math.nan, math.nan, math.nan) for first, second in tested)
        return
    areas, totals, subjects = _influences(shared, work)
    draws = _resampled(shared, settings, jobs, work) if settings.ci == "bootstrap" else []

    def covariance(positive: np.ndarray, negative: np.ndarray) -> np.ndarray:
        if subjects is not None:
            return subjects.covariance(positive, negative)
        return positive @ positive.T * correction(m) + negative @ negative.T * correction(n)

    matrix = covariance(*totals).tolist()
    index = {name: i for i, name in enumerate(shared.columns)}
    for first, second in tested:
        i, j = index[first], index[second]
        own = matrix[i][i] + matrix[j][j]
        variance = own - 2 * matrix[i][j]
        if variance < 1e-9 * own:  # too close to take from the matrix without rounding error
            variance = float(covariance(*(side[i] - side[j] for side in totals)))
        drawn = percentile_estimate(areas[i] - areas[j], draws[i] - draws[j]) if draws else None
        if drawn and drawn.se:
            yield replace(
                pair_of(first, second, m + n, areas[i], areas[j], drawn.se**2), auc_difference=drawn
            )
        else:
            yield pair_of(first, second, m + n, areas[i], areas[j], variance)


def _influences(shared: _Shared, work: Work) -> tuple[list[float], list[np.ndarray], Subjects | None]:
    """The columns' AUCs, and for each class a matrix of influences: columns by rows, or by subjects."""
    subjects = None
    if shared.subjects is not None:
        subjects = Subjects.of(*(shared.subjects[mask] for mask in shared.classes))
    widths = [subjects.count if subjects else np.count_nonzero(mask) for mask in shared.classes]
    totals = [np.empty((len(shared.columns), width)) for width in widths]

    def fill(i: int, column: np.ndarray) -> float:
        scores, orders = _in_order(column, shared.classes, work)
        area, *sides = influences(scores)
        work.check()
        for side, (total, order) in enumerate(zip(totals, orders, strict=True)):
            if subjects is None:
                total[i][order] = sides[side]
            else:
                owners = (subjects.positive, subjects.negative)[side][order]
                total[i] = np.bincount(owners, sides[side], subjects.count)
        return area

    return [fill(i, column) for i, column in enumerate(shared.columns.values())], totals, subjects


def _in_order(
    column: np.ndarray, classes: tuple[np.ndarray, np.ndarray], work: Work
) -> tuple[SortedScores, tuple[np.ndarray, ...]]:
    """Also which row of its class each score came from."""

    def sort(side: int) -> tuple[np.ndarray, np.ndarray]:
        values = column.compress(classes[side])
        work.check()
        order = values.argsort()
        work.check()
        values.sort()  # quicker than gathering by `order`
        return values, order

    (positive, negative), orders = zip(*each_class(sort, len(column)), strict=True)
    return SortedScores(positive, negative), orders


def _resampled(shared: _Shared, settings: Measuring, jobs: int | None, work: Work) -> list[np.ndarray]:
    """Each column's AUCs in the same resamples; none if a class has one subject."""
    from mlhet.core.effects.measures.bootstrap import resample

    # Taking each row for a subject gives it the same draws in every column.
    subjects = np.arange(len(shared.classes[0])) if shared.subjects is None else shared.subjects
    each = (sort_scores(column, *shared.classes, subjects) for column in shared.columns.values())
    return [
        resample(scores, settings.resamples, settings.seed, jobs=jobs, work=work, steps=0).auc
        for scores in each
        if min(scores.units) > 1
    ]
