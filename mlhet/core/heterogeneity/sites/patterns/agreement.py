"""Step 5: f, its intervals and the test of homogeneity.

f is the mean product of two sites' patterns (`between`) over the mean product of a site's pattern with
itself (`within`), from which the noise floor has been taken.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mlhet.core.heterogeneity.sites.patterns.products import Products, contrasts
from mlhet.core.result import Estimate
from mlhet.core.stats.distributions import t95

LEAST_SNR = 3.0
"""Below this the value of f means little, and only its interval is given."""

_GRID = np.linspace(-1, 1, 4001)


@dataclass(frozen=True, eq=False, kw_only=True)
class Agreement:
    f: Estimate
    """About these sites. The value is NaN where `snr` is under `LEAST_SNR`."""
    f_population: Estimate
    """About the population of sites that they come from; NaN with fewer than three."""
    homogeneity_p: float
    signal_p: float
    snr: float
    between: float
    between_limits: tuple[float, float]
    """For the population of sites."""
    within: float
    strengths: np.ndarray
    """Each site's squared pattern length, free of noise; it can be below 0."""
    cosines: np.ndarray
    """Sites by sites, whatever their strengths; NaN where a site's pattern is lost in noise."""
    mean_cosine: float
    """Weighted as the pairs are in f."""
    d: float
    n_features: float
    """`d` on this many independent features has the data's ratio of signal to noise."""
    noise_share: float
    """The share of the variance of `between` that is noise times noise: 1 without a shared pattern."""
    products: Products
    """Without the error of the metric, which would keep every subject's residuals in memory."""

    @cached_property
    def site_f(self) -> tuple[Estimate, ...]:
        """For each site, f over the pairs that it is in."""
        of_pairs = contrasts(self.products.weights)[0]
        own_pairs = (of_pairs * (site | site[:, None]) for site in np.eye(len(of_pairs), dtype=bool))
        found = (_fieller(self.products, pairs / pairs.sum()) for pairs in own_pairs)
        return tuple(replace(f, value=math.nan) if math.isnan(self.f.value) else f for f in found)

    @property
    def has_signal(self) -> bool:
        """Whether the classes evidently differ, within the sites or in what the sites share."""
        return self.within > 0 and (self.signal_p < 0.05 or self.f.low > 0)

    @property
    def ratio(self) -> float:
        """f however weak the signal."""
        return _ratio(self.between, self.within)


def agreement_of(products: Products, *rivals: Products) -> Agreement:
    """`rivals` are the same products in other plausible metrics. The interval of f spans theirs too."""
    weights, corrected = products.weights, products.corrected
    of_pairs, of_sites = contrasts(weights)
    between, within = float(np.sum(of_pairs * corrected)), float(np.sum(of_sites * corrected))
    snr = within / math.sqrt(products.noise_variance(of_sites))
    each = [_fieller(version, of_pairs) for version in (products, *rivals)]
    value = each[0].value if snr >= LEAST_SNR else math.nan
    f = Estimate(value, min(version.low for version in each), max(version.high for version in each))

    noise_length = float(np.mean(weights * products.floor))
    noise_square = float(np.sum(np.outer(weights, weights) ** 2 * products.tau) / weights.sum() ** 2)
    strengths = corrected.diagonal()
    lengths = np.sqrt(np.where(strengths >= np.sqrt(2 * products.tau.diagonal()), strengths, np.nan))
    cosines = np.clip(corrected / np.outer(lengths, lengths), -1, 1)
    known = of_pairs * ~np.isnan(cosines)
    return Agreement(
        f=f,
        f_population=_population_f(products, f),
        homogeneity_p=products.p_value(of_sites - of_pairs),
        signal_p=products.p_value(of_sites),
        snr=snr,
        between=between,
        between_limits=population_limits(products, between, math.sqrt(products.variance(of_pairs))),
        within=within,
        strengths=strengths,
        cosines=cosines,
        mean_cosine=float(np.nansum(known * cosines) / known.sum()) if known.any() else math.nan,
        products=replace(products, metric_error=None),
        d=math.sqrt(within * noise_length / noise_square) if within > 0 else math.nan,
        n_features=max(noise_length**2 / noise_square, 1.0),
        noise_share=products.noise_variance(of_pairs) / products.variance(of_pairs),
    )


def population_limits(products: Products, between: float, se: float) -> tuple[float, float]:
    """Of `between`. A population is never known better than the sites drawn from it."""
    reach = t95(products.freedom) * se
    if len(products.weights) > 2:
        reach = max(reach, _jackknife_reach(products, lambda between, _: between))
    return between - reach, between + reach


def _ratio(between: float, within: float) -> float:
    return min(max(between / within, -1.0), 1.0) if within > 0 else math.nan


def _fieller(products: Products, of_pairs: np.ndarray) -> Estimate:
    """The limits are those of the values f₀ for which between − f₀·within is within sampling error of 0."""
    of_sites = np.diag(of_pairs.sum(axis=1))
    between, within = (float(np.sum(contrast * products.corrected)) for contrast in (of_pairs, of_sites))
    variance = products.variance_along(of_pairs, of_sites, _GRID)
    kept = np.abs(between - _GRID * within) <= t95(products.freedom) * np.sqrt(variance)
    if not kept[len(_GRID) // 2]:
        kept &= _GRID * between > 0
    value = _ratio(between, within)
    low, high = _GRID[kept][[0, -1]].round(4).tolist() if kept.any() else [math.copysign(1, between)] * 2
    return Estimate(value, float(np.fmin(low, value)), float(np.fmax(high, value)))


def _population_f(products: Products, f: Estimate) -> Estimate:
    if len(products.weights) < 3 or math.isnan(f.value):
        return Estimate(math.nan)
    reach = _jackknife_reach(products, _ratio)
    if math.isnan(reach):  # all the signal is one site's
        return Estimate(f.value, -1.0, 1.0)
    return Estimate(f.value, max(min(f.value - reach, f.low), -1.0), min(max(f.value + reach, f.high), 1.0))


def _jackknife_reach(products: Products, statistic: Callable[[float, float], float]) -> float:
    """Half the width of the 95% interval of `statistic(between, within)`, from leaving out each site."""
    weights, corrected, count = products.weights, products.corrected, len(products.weights)
    values = [
        statistic(
            *(np.sum(contrast * corrected[np.ix_(rest, rest)]) for contrast in contrasts(weights[rest]))
        )
        for rest in ~np.eye(count, dtype=bool)
    ]
    return t95(count - 1) * math.sqrt((count - 1) * np.var(values))
