"""Tests of the difference between two AUCs, of the same subjects or of different ones."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, combinations_with_replacement, product

import numpy as np

from mlhet.core.effects.auc import influences
from mlhet.core.effects.measures import Measures
from mlhet.core.effects.ranks import SortedScores
from mlhet.core.effects.rows import Rows
from mlhet.core.effects.separation import percentile_estimate
from mlhet.core.effects.settings import Settings
from mlhet.core.effects.student import t95, welch_df
from mlhet.core.effects.subjects import Subjects
from mlhet.core.normal import Z95, cdf
from mlhet.core.result import Estimate
from mlhet.core.work import Work


@dataclass(frozen=True, kw_only=True)
class Pair:
    """The difference is the first AUC less the second."""

    first: str
    second: str
    group: str | None = None
    n: int
    """The rows that the test used."""
    auc_first: float
    auc_second: float
    auc_difference: Estimate
    statistic: float
    df: float | None
    """Of the t distribution; None where the statistic is referred to the normal."""
    p_value: float
    p_adjusted: float = math.nan
    f: Estimate | None = None
    angle: float | None = None


def paired(rows: Rows, settings: Settings, jobs: int | None, work: Work) -> list[Pair]:
    """Every two score columns, within each group if there are groups (DeLong et al. 1988)."""
    everyone, groups = np.arange(len(rows.classes.is_positive)), rows.groups
    if rows.subjects is None:  # then a row is a subject, which lines the columns' influences up
        rows = replace(rows, subjects=everyone)
    if not groups:
        return _paired_among(rows, everyone, settings, jobs, work)
    return [
        replace(pair, group=group)
        for group, members in groups.items()
        for pair in _paired_among(rows, members, settings, jobs, work)
    ]


def _paired_among(
    rows: Rows, members: np.ndarray, settings: Settings, jobs: int | None, work: Work
) -> list[Pair]:
    """Each pair is tested on the rows that have both scores."""
    # Columns that lack the same rows are tested together, so each is usually sorted just once.
    alike: dict[bytes, list[str]] = defaultdict(list)
    for name, column in rows.sample.scores.items():
        alike[np.isnan(column[members]).tobytes()].append(name)
    order = {name: index for index, name in enumerate(rows.sample.scores)}
    pairs = []
    for one, other in combinations_with_replacement(alike, 2):
        wanted = combinations(alike[one], 2) if one == other else product(alike[one], alike[other])
        tested = [sorted(pair, key=order.__getitem__) for pair in wanted]
        complete = members[~(np.frombuffer(one, bool) | np.frombuffer(other, bool))]
        for pair in _paired_on(rows, complete, tested, settings, jobs, work) if tested else ():
            pairs.append(pair)
            work.advance()
    return sorted(pairs, key=lambda pair: (order[pair.first], order[pair.second]))


def _paired_on(
    rows: Rows,
    complete: np.ndarray,
    tested: list[list[str]],
    settings: Settings,
    jobs: int | None,
    work: Work,
) -> Iterator[Pair]:
    index = {name: i for i, name in enumerate(dict.fromkeys(name for pair in tested for name in pair))}
    areas, draws = [], []
    for name, i in index.items():
        work.check()
        scores = rows.sorted_among(name, complete)
        if not scores.has_both_classes or scores.subjects is None:
            yield from (_pair(a, b, scores.size, math.nan, math.nan, math.nan) for a, b in tested)
            return
        subjects = scores.subjects
        area, positive, negative = influences(scores)
        areas.append(area)
        if i == 0:
            totals = np.empty((2, len(index), subjects.count))
        totals[0, i], totals[1, i] = subjects.totals(positive, negative)
        if settings.ci == "bootstrap" and min(scores.units) > 1:
            from mlhet.core.effects.bootstrap import resample

            draws.append(
                resample(scores, settings.resamples, settings.seed, jobs=jobs, work=work, steps=0).auc
            )
    covariance = subjects.covariance(*totals).tolist()
    for first, second in tested:
        i, j = index[first], index[second]
        own = covariance[i][i] + covariance[j][j]
        variance = own - 2 * covariance[i][j]
        if variance < 1e-9 * own:  # too close to take from the matrix without rounding error
            variance = float(subjects.covariance(*(totals[:, i] - totals[:, j])))
        drawn = percentile_estimate(areas[i] - areas[j], draws[i] - draws[j]) if draws else None
        if drawn and drawn.se:
            pair = _pair(first, second, scores.size, areas[i], areas[j], drawn.se**2)
            yield replace(pair, auc_difference=drawn)
        else:
            yield _pair(first, second, scores.size, areas[i], areas[j], variance)


def unpaired(first: Measures, second: Measures) -> Pair:
    """Independent samples. As in pROC, the statistic is referred to Welch's t."""
    variances = [math.nan if row.auc.se is None else row.auc.se**2 for row in (first, second)]
    df = welch_df(variances, [first.n_subjects, second.n_subjects])
    size = first.curves.scores.size + second.curves.scores.size
    return _pair(first.name, second.name, size, first.auc.value, second.auc.value, sum(variances), df)


def overlapping(first: Measures, second: Measures) -> Pair:
    """Two groups that share subjects, such as two visits: a subject's influences on both are one term."""
    one, other = first.curves.scores, second.curves.scores
    if math.isnan((first.auc.se or 0) + (second.auc.se or 0)) or not (one.subjects and other.subjects):
        return unpaired(first, second)
    both = Subjects.of(*map(np.concatenate, zip(_ids(one), _ids(other), strict=True)))
    if both.count == one.subjects.count + other.subjects.count:
        return unpaired(first, second)
    signed = (
        np.concatenate([a, -b]) for a, b in zip(influences(one)[1:], influences(other)[1:], strict=True)
    )
    variance = float(both.covariance(*both.totals(*signed)))
    return _pair(first.name, second.name, one.size + other.size, first.auc.value, second.auc.value, variance)


def _ids(scores: SortedScores) -> list[np.ndarray]:
    subjects = scores.subjects
    return [subjects.ids[side] for side in (subjects.positive, subjects.negative)] if subjects else []


def _pair(
    first: str, second: str, n: int, one: float, other: float, variance: float, df: float | None = None
) -> Pair:
    difference, se = one - other, math.sqrt(abs(variance))
    if se > 1e-14:
        statistic, reach = difference / se, se * (Z95 if df is None else t95(df))
        estimate = Estimate(difference, max(difference - reach, -1.0), min(difference + reach, 1.0), se)
        p_value = _two_sided(statistic, df)
    else:  # no variance: the two rank the subjects alike, or there is nothing to test with
        estimate = Estimate(difference, se=se)
        statistic, p_value = (0.0, 1.0) if difference == 0 and not math.isnan(se) else (math.nan, math.nan)
    return Pair(
        first=first,
        second=second,
        n=n,
        auc_first=one,
        auc_second=other,
        auc_difference=estimate,
        statistic=statistic,
        df=df,
        p_value=p_value,
    )


def _two_sided(statistic: float, df: float | None) -> float:
    if df is None:
        return 2 * cdf(-abs(statistic))
    from scipy.special import stdtr

    return 2 * float(stdtr(df, -abs(statistic)))


def holm(pairs: list[Pair]) -> tuple[Pair, ...]:
    """The pairs with Holm's adjusted p-values, over those that could be tested."""
    p_values = np.array([pair.p_value for pair in pairs])
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    p_values[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return tuple(replace(pair, p_adjusted=p) for pair, p in zip(pairs, p_values.tolist(), strict=True))
