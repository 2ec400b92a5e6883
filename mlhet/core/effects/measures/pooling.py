"""Random-effects pooling of groups' AUCs on the logit scale."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from mlhet.core.effects.measures.column import Measures
from mlhet.core.result import Estimate
from mlhet.core.stats.scales import expit, logit
from mlhet.core.stats.student import t95


@dataclass(frozen=True, kw_only=True)
class Pooled:
    name: str
    n_groups: int
    """Of those that were pooled."""
    auc: Estimate
    prediction: Estimate
    """Where the true AUC of a new group should lie; no limits with fewer than three groups."""
    prediction_higgins: Estimate
    """The usual interval (Higgins et al. 2009), which takes τ as known and so runs too narrow."""
    tau: float
    """The SD of the groups' true logit AUCs."""
    i_squared: float
    q: float
    homogeneity_p: float


def can_pool(group: Measures) -> bool:
    return (group.auc.se or 0) > 0 or (group.auc.se == 0 and group.auc.value in (0, 1))


def pool(name: str, groups: Sequence[Measures]) -> Pooled | None:
    """REML with the Hartung-Knapp interval, and a prediction interval that allows for the error in τ."""
    usable = [_on_logit_scale(group) for group in groups if can_pool(group)]
    k = len(usable)
    if k < 2:
        return None
    from scipy.special import chdtrc

    values, variances = np.transpose(usable)
    between = reml(values, variances)
    mean, scatter, weights = _weighted(values, variances + between)
    variance = scatter / (k - 1) / weights.sum()
    _, q, fixed = _weighted(values, variances)
    typical = (k - 1) * fixed.sum() / (fixed.sum() ** 2 - (fixed**2).sum())  # Higgins & Thompson 2002

    def around(reach: float) -> Estimate:
        return Estimate(mean, mean - reach, mean + reach).through(expit)

    prediction = higgins = around(t95(k - 2) * math.sqrt(variance + between) if k > 2 else math.nan)
    if k > 2:
        low, high = map(expit, _limits_over_tau(values, variances))
        prediction = Estimate(higgins.value, min(low, higgins.low), max(high, higgins.high))
    return Pooled(
        name=name,
        n_groups=k,
        auc=around(t95(k - 1) * math.sqrt(variance)),
        prediction=prediction,
        prediction_higgins=higgins,
        tau=math.sqrt(between),
        i_squared=float(between / (between + typical)),
        q=q,
        homogeneity_p=float(chdtrc(k - 1, q)),
    )


def _on_logit_scale(group: Measures) -> tuple[float, float]:
    """An AUC of 0 or 1 is pooled as if its closest two subjects were tied."""
    value, se = group.auc.value, group.auc.se or 0.0
    if se == 0:
        half_pair = 0.5 / math.prod(group.curves.scores.units)
        value, se = abs(value - half_pair), math.sqrt(2) * half_pair
    return logit(value), (se / (value * (1 - value))) ** 2


def _weighted(values: np.ndarray, variances: np.ndarray) -> tuple[float, float, np.ndarray]:
    """The inverse-variance mean, the weighted sum of squares about it, and the weights."""
    weights = 1 / variances
    mean = float((weights * values).sum() / weights.sum())
    return mean, float((weights * (values - mean) ** 2).sum()), weights


def _fits(values: np.ndarray, variances: np.ndarray, between: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each variance between groups: the mean, its variance, and −2 × the restricted log likelihood."""
    weights = 1 / (variances + between[:, None])
    total = weights.sum(axis=1)
    means = weights @ values / total
    scatter = (weights * (values - means[:, None]) ** 2).sum(axis=1)
    return means, 1 / total, scatter - np.log(weights).sum(axis=1) + np.log(total)


def _limits_over_tau(values: np.ndarray, variances: np.ndarray) -> list[float]:
    """The middle 95% of a new group's value, with each τ weighted by its restricted likelihood.

    This is the predictive interval under flat priors on the mean and on τ. Small groups often put the
    estimate of τ at 0 although their data allow far more.
    """
    from scipy.special import ndtr

    # Equal steps of an angle reach to any τ, and are densest about the values' own spread.
    points = 200 + 5 * math.isqrt(len(values))
    angles = (np.arange(points) + 0.5) * math.pi / 2 / points
    taus = math.sqrt(values.var() + variances.min()) * np.tan(angles)
    means, errors, deviances = _fits(values, variances, taus**2)
    shares = np.exp((deviances.min() - deviances) / 2) / np.cos(angles) ** 2
    sds = np.sqrt(taus**2 + errors)
    return [
        _crossing(lambda x, p=p: shares @ ndtr((x - means) / sds) < p * shares.sum(), -700, 700)
        for p in (0.025, 0.975)
    ]


def _crossing(is_below: Callable[..., object], low: float, high: float) -> float:
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if is_below(middle) else (low, middle)
    return low


def reml(values: np.ndarray, variances: np.ndarray) -> float:
    """The variance between groups. The likelihood may have two peaks, so a grid finds the higher first."""

    def rising(between: float) -> bool:
        mean, _, weights = _weighted(values, variances + between)
        return bool((weights**2 * ((values - mean) ** 2 + 1 / weights.sum())).sum() > weights.sum())

    grid = [0.0, *np.geomspace(variances.min() / 100, np.ptp(values) ** 2 + variances.max(), 60).tolist()]
    best = int(_fits(values, variances, np.array(grid[:-1]))[2].argmin())
    return _crossing(rising, grid[max(best - 1, 0)], grid[best + 1])
