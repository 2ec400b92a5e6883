"""Random-effects pooling of groups' estimates, with the range to expect in a new group."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mlhet.core.result import Estimate
from mlhet.core.stats.distributions import chi_squared_tail, t95, two_sided_p
from mlhet.core.stats.normal import Z95
from mlhet.core.stats.search import crossing

Numbers = Sequence[float] | np.ndarray

_WILD = 20
"""A cap on a variance, in multiples of the median. Near separation, one slope's would swamp the others."""


@dataclass(frozen=True, kw_only=True)
class RandomEffects:
    n_groups: int
    mean: Estimate
    p_value: float
    """The p-value for a mean of 0 on the pooling's scale. It is under 0.05 exactly when 0 is outside the
    interval.
    """
    prediction: Estimate
    """Where the true value of a new group should lie; no limits with fewer than three groups."""
    prediction_higgins: Estimate
    """The usual interval (Higgins et al. 2009), which takes τ as known and so runs too narrow."""
    tau: float
    """The SD of the groups' true values, on the scale of the pooling."""
    i_squared: float
    q: float
    homogeneity_p: float
    weights: tuple[float, ...]
    """Each group's share of the mean."""

    def through(self, increasing: Callable[[float], float]) -> "RandomEffects":
        """With the mean and the predictions on another scale, such as AUCs after pooling their logits."""
        names = ("mean", "prediction", "prediction_higgins")
        return replace(self, **{name: getattr(self, name).through(increasing) for name in names})


def random_effects(
    values: Numbers, variances: Numbers, sizes: Numbers | None = None, *, trust: float = 1
) -> RandomEffects:
    """Pool two or more finite values, each with a variance above 0.

    τ is by REML. The interval is Hartung and Knapp's, which takes its width from how far the groups
    differ. Groups may agree closely by chance, so it is never narrower than the common-effect interval.

    Give `sizes` if a group's variance rises or falls with its value. The prediction then spans that from
    `variances_by_size` too. With a `trust` under 1, the groups are pooled with a geometric mean of the two
    variances, in which their own has that weight.
    """
    values, own = np.asarray(values, dtype=float), np.asarray(variances, dtype=float)
    plausible = [own] if sizes is None else [own, variances_by_size(own, sizes)]
    variances = own**trust * plausible[-1] ** (1 - trust)
    k, between = len(values), reml(values, variances)
    mean, scatter, weights = _weighted(values, variances + between)
    _, q, fixed = _weighted(values, variances)
    se, common_se = math.sqrt(scatter / (k - 1) / weights.sum()), math.sqrt(1 / fixed.sum())
    reach = max(t95(k - 1) * se, Z95 * common_se)
    typical = (k - 1) * fixed.sum() / (fixed.sum() ** 2 - (fixed**2).sum())  # Higgins & Thompson 2002
    prediction = higgins = Estimate(mean)
    if k > 2:
        further = max(t95(k - 2) * math.sqrt(se**2 + between), reach)
        higgins = Estimate(mean, mean - further, mean + further)
        prediction = higgins.spanning(
            *(Estimate(mean, *_limits_over_tau(values, each)) for each in plausible)
        )
    return RandomEffects(
        n_groups=k,
        mean=Estimate(mean, mean - reach, mean + reach, max(se, common_se)),
        p_value=max(two_sided_p(mean / se, k - 1) if se else 0.0, two_sided_p(mean / common_se)),
        prediction=prediction,
        prediction_higgins=higgins,
        tau=math.sqrt(between),
        i_squared=float(between / (between + typical)),
        q=q,
        homogeneity_p=chi_squared_tail(q, k - 1),
        weights=tuple((weights / weights.sum()).tolist()),
    )


def variances_by_size(variances: Numbers, sizes: Numbers) -> np.ndarray:
    """The groups' variances if a subject varied equally in all of them.

    A group's own variance often rises or falls with its value. Weights from it then pull the mean one way,
    and discount the groups at one end of the range. Weights from the sizes cannot. A group whose size is
    given as NaN keeps its own variance.
    """
    variances, sizes = np.array(variances, dtype=float), np.asarray(sizes, dtype=float)
    if (known := ~np.isnan(sizes)).any():
        of_a_subject = (variances * sizes)[known]
        of_a_subject = np.minimum(of_a_subject, _WILD * np.median(of_a_subject))
        variances[known] = np.average(of_a_subject, weights=sizes[known]) / sizes[known]
    return variances


def reml(values: np.ndarray, variances: np.ndarray) -> float:
    """The variance between groups. The likelihood may have two peaks, so a grid finds the higher first."""

    def rising(between: float) -> bool:
        mean, _, weights = _weighted(values, variances + between)
        return bool((weights**2 * ((values - mean) ** 2 + 1 / weights.sum())).sum() > weights.sum())

    grid = [0.0, *np.geomspace(variances.min() / 100, np.ptp(values) ** 2 + variances.max(), 60).tolist()]
    best = int(_fits(values, variances, np.array(grid[:-1]))[2].argmin())
    return crossing(rising, grid[max(best - 1, 0)], grid[best + 1])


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


def _limits_over_tau(values: np.ndarray, variances: np.ndarray) -> tuple[float, float]:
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
    lowest, highest = float((means - 3 * sds).min()), float((means + 3 * sds).max())

    def percentile(share: float) -> float:
        return crossing(lambda x: shares @ ndtr((x - means) / sds) < share * shares.sum(), lowest, highest)

    return percentile(0.025), percentile(0.975)
