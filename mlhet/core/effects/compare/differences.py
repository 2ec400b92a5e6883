"""The test of a difference between two AUCs, from its variance or from two samples' measures."""

import math
from dataclasses import dataclass, replace

import numpy as np

from mlhet.core.effects.measures.column import Measures
from mlhet.core.effects.ordered.auc import auc_statistic, influences
from mlhet.core.effects.ordered.ranks import SortedScores
from mlhet.core.effects.ordered.subjects import Subjects
from mlhet.core.result import Estimate
from mlhet.core.stats.distributions import t95, two_sided_p, welch_df
from mlhet.core.stats.influence import Units
from mlhet.core.stats.multiplicity import holm
from mlhet.core.stats.normal import Z95


@dataclass(frozen=True)
class PairedTest:
    """One measure of two columns for the same rows. The difference is the first less the second."""

    first: float
    second: float
    difference: Estimate
    p_value: float
    p_adjusted: float = math.nan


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
    """The degrees of freedom of t; None where the statistic is referred to the normal."""
    p_value: float
    p_adjusted: float = math.nan
    brier: PairedTest | None = None
    """Where both are probabilities for the same rows. The lower is the better."""
    concordance: PairedTest | None = None
    """Where the rows have follow-up times."""
    ratio: Estimate | None = None
    """Between a training and a test sample: the second's d from the AUC over the first's."""
    f: Estimate | None = None
    angle: float | None = None


def unpaired(first: Measures, second: Measures) -> Pair:
    """Independent samples. As in pROC, the statistic is referred to Welch's t."""
    variances = [math.nan if row.auc.se is None else row.auc.se**2 for row in (first, second)]
    df = welch_df(
        variances, [own + 1 if (own := row.curves.scores.df) else row.n_subjects for row in (first, second)]
    )
    size = sum(first.curves.scores.counts + second.curves.scores.counts)
    return pair_of(first.name, second.name, size, first.auc.value, second.auc.value, sum(variances), df)


def overlapping(first: Measures, second: Measures) -> Pair:
    """Two groups that share subjects, such as two visits: a subject's influences on both are one term."""
    one, other = first.curves.scores, second.curves.scores
    if math.isnan((first.auc.se or 0) + (second.auc.se or 0)) or not (one.subjects and other.subjects):
        return unpaired(first, second)
    both = Subjects.of(*map(np.concatenate, zip(_ids(one), _ids(other), strict=True)))
    if both.count == one.subjects.count + other.subjects.count:
        return unpaired(first, second)
    df = None
    if one.weights is None and other.weights is None:
        parts = zip(influences(one)[1:], influences(other)[1:], strict=True)
        variance = float(both.covariance(*both.totals(*(np.concatenate([a, -b]) for a, b in parts))))
    else:
        units = Units.of(np.concatenate([one.study.unit, other.study.unit]))
        variance = units.error(np.append(auc_statistic(one).influence, -auc_statistic(other).influence)) ** 2
        df = min(each.df for each in (one, other) if each.df)
    size = sum(one.counts + other.counts)
    return pair_of(first.name, second.name, size, first.auc.value, second.auc.value, variance, df)


def _ids(scores: SortedScores) -> list[np.ndarray]:
    subjects = scores.subjects
    return [subjects.ids[side] for side in (subjects.positive, subjects.negative)] if subjects else []


def pair_of(
    first: str, second: str, n: int, one: float, other: float, variance: float, df: float | None = None
) -> Pair:
    difference, se = one - other, math.sqrt(abs(variance))
    if se > 1e-14:
        statistic, reach = difference / se, se * (Z95 if df is None else t95(df))
        estimate = Estimate(difference, max(difference - reach, -1.0), min(difference + reach, 1.0), se)
        p_value = two_sided_p(statistic, df)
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


def adjusted(pairs: list[Pair]) -> tuple[Pair, ...]:
    """The pairs with Holm's adjusted p-values, over those that could be tested."""

    def of_tests(tests: list[PairedTest | None]) -> list[PairedTest | None]:
        raised = holm([test.p_value if test else math.nan for test in tests]).tolist()
        return [test and replace(test, p_adjusted=p) for test, p in zip(tests, raised, strict=True)]

    of_auc = holm([pair.p_value for pair in pairs]).tolist()
    briers, concordances = of_tests([p.brier for p in pairs]), of_tests([p.concordance for p in pairs])
    return tuple(
        replace(pair, p_adjusted=p, brier=brier, concordance=concordance)
        for pair, p, brier, concordance in zip(pairs, of_auc, briers, concordances, strict=True)
    )
