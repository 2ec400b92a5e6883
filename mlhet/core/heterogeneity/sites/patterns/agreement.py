"""Step 5: f, its intervals and the test of homogeneity.

f is the mean product of two sites' patterns (`between`) over the mean product of a site's pattern with
itself (`within`), from which the noise floor has been taken.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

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
    versions: tuple[Products, ...]
    """The products, and then the same in other plausible metrics."""

    def site_f(self, site: int) -> Estimate:
        """f over the pairs that this site is in."""
        f = _f_in_any(self.versions, site)
        return replace(f, value=math.nan) if math.isnan(self.f.value) else f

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
    between, within = products.sums()
    snr = within / math.sqrt(products.noise_variance(of_sites))
    f = _f_in_any((products, *rivals))
    if not snr >= LEAST_SNR:
        f = replace(f, value=math.nan)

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
        between_limits=population_limits(products, between, math.sqrt(products.between_variance)),
        within=within,
        strengths=strengths,
        cosines=cosines,
        mean_cosine=float(np.nansum(known * cosines) / known.sum()) if known.any() else math.nan,
        versions=(products, *rivals),
        d=math.sqrt(within * noise_length / noise_square) if within > 0 else math.nan,
        n_features=max(noise_length**2 / noise_square, 1.0),
        noise_share=products.noise_variance(of_pairs) / products.between_variance,
    )


def population_limits(products: Products, between: float, se: float) -> tuple[float, float]:
    """Of `between`. A population is never known better than the sites drawn from it."""
    reach = t95(products.freedom) * se
    if len(products.weights) > 2:
        reach = max(reach, _jackknife_reach(products, lambda between, _: between))
    return between - reach, between + reach


def _ratio(between: float, within: float) -> float:
    return min(max(between / within, -1.0), 1.0) if within > 0 else math.nan


def _f_in_any(versions: Sequence[Products], site: int | None = None) -> Estimate:
    """That of the first version, with limits that span those of all."""
    first, *others = (_fieller(version, site) for version in versions)
    return first.spanning(*others)


def _fieller(products: Products, site: int | None) -> Estimate:
    """The limits are those of the values f₀ for which between − f₀·within is within sampling error of 0."""
    between, within = products.sums(site)
    reach = t95(products.freedom) * np.sqrt(products.variances(_GRID, site))
    kept = np.abs(between - _GRID * within) <= reach
    if not kept[len(_GRID) // 2]:  # 0 is ruled out, so f has the sign of `between`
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
    return Estimate(f.value, max(f.value - reach, -1.0), min(f.value + reach, 1.0)).spanning(f)


def _jackknife_reach(products: Products, statistic: Callable[[float, float], float]) -> float:
    """Half the width of the 95% interval of `statistic(between, within)`, from leaving out each site."""
    count, corrected = len(products.weights), products.corrected

    def among(rest: np.ndarray) -> float:
        of_pairs, of_sites = contrasts(products.weights * rest)
        return statistic(float(np.sum(of_pairs * corrected)), float(np.sum(of_sites * corrected)))

    values = [among(np.arange(count) != left_out) for left_out in range(count)]
    return t95(count - 1) * math.sqrt((count - 1) * np.var(values))
