"""The noise-corrected f of several sites, with its interval and the test of homogeneity.

f is the mean product of two sites' patterns (OFF) over the mean product of a site's pattern with
itself (DIAG), from which the noise floor has been taken.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, stdtrit

from mlhet.core.heterogeneity.sites.patterns import Products
from mlhet.core.result import Estimate

LEAST_SNR = 3.0
"""Below this the value of f means little, and only its interval is given."""

_GRID = np.linspace(-1, 1, 4001)


@dataclass(frozen=True, eq=False)
class Agreement:
    f: Estimate
    """About these sites. The value is NaN where `snr` is under `LEAST_SNR`."""
    f_population: Estimate
    """About the population of sites that they come from; NaN with fewer than three."""
    homogeneity_p: float
    signal_p: float
    snr: float
    between: float
    """OFF."""
    between_se: float
    within: float
    """DIAG."""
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
    """The share of OFF's variance that is noise times noise: 1 without a shared pattern."""

    @property
    def has_signal(self) -> bool:
        """Whether the classes evidently differ, within the sites or in what the sites share."""
        return self.within > 0 and (self.signal_p < 0.05 or self.f.low > 0)

    @property
    def ratio(self) -> float:
        """OFF/DIAG however weak the signal."""
        return _ratio(self.between, self.within)


def agreement_of(products: Products) -> Agreement:
    w, g = products.weights, products.corrected
    between, within = _contrasts(w)
    off, diag = float(np.sum(between * g)), float(np.sum(within * g))
    snr = diag / math.sqrt(products.noise_variance(within))
    value = _ratio(off, diag) if snr >= LEAST_SNR else math.nan
    # With many subjects the shrinkage moves f by as much as sampling does, so the interval spans both.
    limits = [_fieller(each, between, within) for each in (products, products.less_shrunken) if each]
    f = Estimate(value, min(low for low, _ in limits), max(high for _, high in limits))

    noise_length = float(np.mean(w * products.floor))
    noise_square = float(np.sum(np.outer(w, w) ** 2 * products.tau) / w.sum() ** 2)
    strengths = g.diagonal()
    lengths = np.sqrt(np.where(strengths >= np.sqrt(2 * products.tau.diagonal()), strengths, np.nan))
    cosines = np.clip(g / np.outer(lengths, lengths), -1, 1)
    known = between * ~np.isnan(cosines)
    return Agreement(
        f=f,
        f_population=_jackknife(w, g, f),
        homogeneity_p=_p_value(products, within - between),
        signal_p=_p_value(products, within),
        snr=snr,
        between=off,
        between_se=math.sqrt(products.variance(between)),
        within=diag,
        strengths=strengths,
        cosines=cosines,
        mean_cosine=float(np.nansum(known * cosines) / known.sum()) if known.any() else math.nan,
        d=math.sqrt(diag * noise_length / noise_square) if diag > 0 else math.nan,
        n_features=max(noise_length**2 / noise_square, 1.0),
        noise_share=products.noise_variance(between) / products.variance(between),
    )


def _contrasts(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """O and D: the weights of the pairs of sites, and of the sites. Each sums to 1."""
    between = np.outer(weights, weights)
    np.fill_diagonal(between, 0)
    between /= between.sum()
    return between, np.diag(between.sum(axis=1))


def _ratio(off: float, diag: float) -> float:
    return min(max(off / diag, -1.0), 1.0) if diag > 0 else math.nan


def _fieller(products: Products, between: np.ndarray, within: np.ndarray) -> tuple[float, float]:
    """The limits of the values f₀ for which OFF − f₀·DIAG is within sampling error of 0."""
    off, diag = (float(np.sum(contrast * products.corrected)) for contrast in (between, within))
    variance = products.variance_along(between, within, _GRID)
    kept = np.abs(off - _GRID * diag) <= stdtrit(products.metric.effective_freedom, 0.975) * np.sqrt(variance)
    if not kept[len(_GRID) // 2]:
        kept &= _GRID * off > 0
    if not kept.any():
        return (math.copysign(1, off),) * 2
    low, high = _GRID[kept][[0, -1]].round(4).tolist()
    value = _ratio(off, diag)
    return (low, high) if math.isnan(value) else (min(low, value), max(high, value))


def _p_value(products: Products, contrast: np.ndarray) -> float:
    mean = float(contrast.diagonal() @ products.floor)
    scale = 2 * mean / products.noise_variance(contrast)
    return float(chdtrc(scale * mean, scale * max(np.sum(contrast * products.raw), 0)))


def _jackknife(weights: np.ndarray, g: np.ndarray, f: Estimate) -> Estimate:
    count = len(weights)
    if count < 3 or math.isnan(f.value):
        return Estimate(math.nan)
    values = []
    for rest in ~np.eye(count, dtype=bool):
        off, diag = (np.sum(contrast * g[np.ix_(rest, rest)]) for contrast in _contrasts(weights[rest]))
        values.append(_ratio(off, diag))
    if np.isnan(values).any():  # all the signal is one site's
        return Estimate(f.value, -1.0, 1.0)
    reach = float(stdtrit(count - 1, 0.975)) * math.sqrt((count - 1) * np.var(values))
    # A population is never known better than the sites drawn from it.
    return Estimate(f.value, max(min(f.value - reach, f.low), -1.0), min(max(f.value + reach, f.high), 1.0))
