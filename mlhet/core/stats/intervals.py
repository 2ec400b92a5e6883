"""95% intervals: of an estimate with a standard error, a share, an AUC, a ratio, and bootstrap draws."""

import math
from typing import TYPE_CHECKING, TypeVar

from mlhet.core.result import Estimate
from mlhet.core.stats.distributions import t95
from mlhet.core.stats.normal import Z95
from mlhet.core.stats.scales import expit, logit
from mlhet.core.stats.search import crossing

if TYPE_CHECKING:
    import numpy as np

Shares = TypeVar("Shares", float, "np.ndarray")


def wald(value: float, se: float, df: float | None = None) -> Estimate:
    """The value give or take 1.96 errors; with `df`, Student's multiple."""
    reach = se * (Z95 if df is None else t95(df))
    return Estimate(value, value - reach, value + reach, se)


def logit_limits(value: float, se: float, df: float | None = None) -> tuple[float, float]:
    """Limits that stay between 0 and 1, for a share or an AUC with its standard error."""
    if not 0 < value < 1:
        return value, value
    reach = (Z95 if df is None else t95(df)) * se / (value * (1 - value))
    return expit(logit(value) - reach), expit(logit(value) + reach)


def wilson(share: float, n: float) -> Estimate:
    """A share of `n` subjects, with Wilson's (1927) interval."""
    if not n > 0:
        return Estimate(math.nan)
    low, high = wilson_limits(share, n)
    return Estimate(share, 0.0 if share == 0 else float(low), 1.0 if share == 1 else float(high))


def wilson_with_error(
    share: float, se: float, worth: float | tuple[float, float], df: float | None = None
) -> Estimate:
    """Wilson's interval at the size that the standard error implies (Korn and Graubard 1998).

    A share near 0 or 1 rests on a few rows, and its error is too small if the sample missed the rows of large
    weight. So the size is found as if there were two more rows (Agresti and Coull 1998), each 1/`worth` of
    the total weight. Give two where the rows that would lower the share weigh otherwise than those that would
    raise it.
    """
    if math.isnan(share) or math.isnan(se):
        return Estimate(share)
    down, up = (
        wilson(share, implied_size(share, se**2, rows, df))
        for rows in (worth if isinstance(worth, tuple) else (worth, worth))
    )
    return Estimate(share, down.low, up.high, se)


def wilson_limits(share: Shares, n: float | Shares) -> tuple[Shares, Shares]:
    pull = Z95**2 / n
    centre, reach = share + pull / 2, (pull * share * (1 - share) + pull**2 / 4) ** 0.5
    return (centre - reach) / (1 + pull), (centre + reach) / (1 + pull)


def auc_variance(area: float, m: float, n: float) -> float:
    """The variance of an AUC from `m` positives and `n` negatives, if the true AUC is `area`
    (Newcombe 2006).
    """
    others = (m + n) / 2 - 1
    return area * (1 - area) * (1 + others * ((1 - area) / (2 - area) + area / (1 + area))) / (m * n)


def auc_score_limit(value: float, m: float, n: float) -> float:
    """The lower limit of Newcombe's (2006) method 5: the least AUC within 1.96 of its own errors."""
    return crossing(lambda area: (value - area) ** 2 > Z95**2 * auc_variance(area, m, n), 0.0, value)


def fieller_limits(top: float, top_se: float, bottom: float, bottom_se: float) -> tuple[float, float]:
    """For the ratio of two independent, normal estimates (Fieller 1954); unbounded if `bottom` may be 0."""
    margin = bottom**2 - (Z95 * bottom_se) ** 2
    if margin <= 0:
        return -math.inf, math.inf
    reach = Z95 * math.sqrt(margin * top_se**2 + top**2 * bottom_se**2)
    return (top * bottom - reach) / margin, (top * bottom + reach) / margin


def percentile_estimate(value: float, draws: "np.ndarray") -> Estimate:
    """The percentile interval of bootstrap draws; none if they do not vary."""
    import numpy as np  # here, so that the calculators start without it

    draws = np.sort(draws[~np.isnan(draws)])
    if len(draws) == 0 or draws[0] == draws[-1]:
        return Estimate(value)
    tail = max(round(0.025 * (len(draws) + 1)), 1)
    se = float(draws.std(ddof=1)) if np.isfinite(draws[[0, -1]]).all() else math.nan
    return Estimate(value, float(draws[tail - 1]), float(draws[-tail]), se)


def difference_of(first: Estimate, second: Estimate, correlation: float = 0.0) -> Estimate:
    """The first less the second, with limits put together from theirs (MOVER, Zou and Donner 2008)."""

    def reach(one: float, other: float) -> float:
        return math.sqrt(abs(one**2 + other**2 - 2 * correlation * one * other))

    value = first.value - second.value
    down = reach(first.value - first.low, second.high - second.value)
    return Estimate(value, value - down, value + reach(first.high - first.value, second.value - second.low))


def implied_size(share: Shares, variance: Shares, worth: float, df: float | None = None) -> Shares:
    """How many independent, equal rows would give a share this variance: see `wilson_with_error`."""
    size = (share * (1 - share) + 2 / worth) / (variance + 2 / worth**2)
    return size if df is None else size * (Z95 / t95(df)) ** 2
