"""Tests between the AUCs of score columns that share their rows (DeLong et al. 1988)."""

import math
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations, combinations_with_replacement, product

import numpy as np

from mlhet.core.effects.compare.differences import Pair, pair_of
from mlhet.core.effects.compare.shared_rows import SharedRows, in_row_order
from mlhet.core.effects.options import Measuring
from mlhet.core.effects.ordered.auc import auc_statistic, influences
from mlhet.core.effects.ordered.ranks import SortedScores, each_class, sort_scores
from mlhet.core.effects.ordered.subjects import Subjects
from mlhet.core.effects.sample import ScoreSample
from mlhet.core.stats.influence import Statistic, correction
from mlhet.core.stats.intervals import percentile_estimate
from mlhet.core.work import Work


@dataclass(frozen=True, eq=False)
class _Shared:
    """Rows that have a score in each of some columns: a mask for each class, and the subjects' codes."""

    columns: dict[str, np.ndarray]
    classes: tuple[np.ndarray, np.ndarray]
    subjects: np.ndarray | None
    rows: np.ndarray
    """Their positions in the sample, with those who were lost to follow-up."""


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
            ordered = _with_their_study(sample, shared)
            weighted = next((each for each in ordered.values() if each.weights is not None), None)
            df = weighted.df if weighted else None
            briers = concordances = None
            if all(each.size for each in ordered.values()):
                briers = _briers(
                    sample, shared, [name for name in shared.columns if name in probabilities], df
                )
                concordances = _concordances(ordered, df)
            if ordered and (weighted or not all(each.size for each in ordered.values())):
                tests = _weighted_tests(ordered, tested, settings, jobs, work)
            else:
                tests = _tests(shared, tested, settings, jobs, work)
            for pair in tests:
                brier, concordance = (
                    each.test(pair.first, pair.second) if each else None for each in (briers, concordances)
                )
                if brier or concordance or group is not None:
                    pair = replace(pair, group=group, brier=brier, concordance=concordance)
                found.append(pair)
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
            rows = np.flatnonzero(complete & sample.is_used[members])
            rows = rows if isinstance(members, slice) else members[rows]
            yield _Shared(used, (positive & complete, negative & complete), subjects, rows), wanted


def _with_their_study(sample: ScoreSample, shared: _Shared) -> dict[str, SortedScores]:
    """Each column's sorted scores with their weights. Empty for unweighted data, which take a quicker way."""
    return (
        {}
        if sample.study.is_plain
        else {name: sample.sorted_among(name, shared.rows) for name in shared.columns}
    )


def _briers(sample: ScoreSample, shared: _Shared, names: list[str], df: float | None) -> SharedRows | None:
    """Tests of the Brier scores, which can differ between two models that rank the subjects alike."""
    if len(names) < 2 or len(shared.rows) == 0:
        return None
    study, outcome = sample.study.take(shared.rows), sample.classes.is_positive[shared.rows]
    errors = {name: study.mean((sample.scores[name][shared.rows] - outcome) ** 2) for name in names}
    return SharedRows(errors, study.units, df)


def _concordances(ordered: Mapping[str, SortedScores], df: float | None) -> SharedRows | None:
    if not any(scores.is_timed for scores in ordered.values()):
        return None
    from mlhet.core.effects.ordered.concordance import concordance_statistic

    return _of_each(concordance_statistic, ordered, df)


def _of_each(
    measure: Callable[[SortedScores], Statistic], ordered: Mapping[str, SortedScores], df: float | None
) -> SharedRows:
    first = next(iter(ordered.values()))
    statistics = {name: in_row_order(measure(scores), scores) for name, scores in ordered.items()}
    return SharedRows(statistics, first.study.take(np.argsort(first.rows)).units, df)


def _weighted_tests(
    ordered: Mapping[str, SortedScores],
    tested: list[list[str]],
    settings: Measuring,
    jobs: int | None,
    work: Work,
) -> Iterator[Pair]:
    scores = next(iter(ordered.values()))
    size = sum(scores.counts)
    if not scores.has_both_classes:
        yield from (pair_of(first, second, size, math.nan, math.nan, math.nan) for first, second in tested)
        return
    areas = _of_each(auc_statistic, ordered, scores.df)
    draws = dict(zip(ordered, _resampled(ordered.values(), settings, jobs, work), strict=False))
    for first, second in tested:
        variance = areas.variance(first, second) if min(scores.units) > 1 else math.nan
        pair = pair_of(first, second, size, areas.values[first], areas.values[second], variance, areas.df)
        yield _by_bootstrap(pair, draws[first] - draws[second]) if draws else pair


def _by_bootstrap(pair: Pair, differences: np.ndarray) -> Pair:
    drawn = percentile_estimate(pair.auc_difference.value, differences)
    if not drawn.se:
        return pair
    tested = pair_of(pair.first, pair.second, pair.n, pair.auc_first, pair.auc_second, drawn.se**2)
    return replace(tested, auc_difference=drawn)


def _tests(
    shared: _Shared, tested: list[list[str]], settings: Measuring, jobs: int | None, work: Work
) -> Iterator[Pair]:
    m, n = (int(np.count_nonzero(mask)) for mask in shared.classes)
    if not (m and n):
        yield from (pair_of(first, second, m + n, math.nan, math.nan, math.nan) for first, second in tested)
        return
    areas, totals, subjects = _influences(shared, work)
    draws = _resampled(_by_subject(shared), settings, jobs, work)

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
        pair = pair_of(first, second, m + n, areas[i], areas[j], variance)
        yield _by_bootstrap(pair, draws[i] - draws[j]) if draws else pair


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
    """The sorted scores, and which row of its class each came from."""

    def sort(side: int) -> tuple[np.ndarray, np.ndarray]:
        values = column.compress(classes[side])
        work.check()
        order = values.argsort()
        work.check()
        values.sort()  # quicker than gathering by `order`
        return values, order

    (positive, negative), orders = zip(*each_class(sort, len(column)), strict=True)
    return SortedScores(positive, negative), orders


def _by_subject(shared: _Shared) -> Iterator[SortedScores]:
    """Taking each row for a subject gives it the same draws in every column."""
    subjects = np.arange(len(shared.classes[0])) if shared.subjects is None else shared.subjects
    for column in shared.columns.values():
        yield sort_scores(column, *shared.classes, subjects)


def _resampled(
    columns: Iterable[SortedScores], settings: Measuring, jobs: int | None, work: Work
) -> list[np.ndarray]:
    """Each column's AUCs in the same resamples. None are drawn unasked, or for a class of one."""
    if settings.ci != "bootstrap":
        return []
    from mlhet.core.effects.measures.bootstrap import resample

    return [
        resample(scores, settings.resamples, settings.seed, jobs=jobs, work=work, steps=0).auc
        for scores in columns
        if min(scores.units) > 1
    ]
