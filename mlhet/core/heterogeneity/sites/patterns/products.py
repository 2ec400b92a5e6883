"""The inner products of the sites' patterns, and the sampling variance of any weighted sum of them.

A *contrast* B is a symmetric matrix of weights, sites by sites, and stands for the sum Σ B∘G.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from mlhet.core.heterogeneity.sites.patterns.metric import MetricError


@dataclass(frozen=True, eq=False, kw_only=True)
class Products:
    weights: np.ndarray
    """w for each site."""
    raw: np.ndarray
    """G⁰, sites by sites."""
    floor: np.ndarray
    """b: what noise alone adds to each site's product with itself."""
    tau: np.ndarray
    """τ: the variance that noise times noise gives each product."""
    wide_tau: np.ndarray
    """τ̃: τ widened for what is estimated rather than known, such as the floor."""
    spread: np.ndarray
    """[k, j, l]: the covariance of the products of site k's noise with patterns j and l."""
    freedom: float
    """Of the t distribution that an interval takes its width from."""
    metric_error: MetricError | None = None

    @classmethod
    def of_vectors(
        cls, vectors: np.ndarray, errors: np.ndarray, weights: np.ndarray, freedom: float
    ) -> "Products":
        """Of estimates (sites by coordinates) whose covariance matrices `errors` are known."""
        flat = errors.reshape(len(errors), -1)
        tau = flat @ flat.T
        return cls(
            weights=weights,
            raw=vectors @ vectors.T,
            floor=np.trace(errors, axis1=1, axis2=2),
            tau=tau,
            wide_tau=tau,
            spread=vectors @ errors @ vectors.T,
            freedom=freedom,
        )

    @property
    def corrected(self) -> np.ndarray:
        """G."""
        return self.raw - np.diag(self.floor)

    def noise_variance(self, contrast: np.ndarray) -> float:
        """V₀: the variance of Σ contrast∘G if the contrast removes every true pattern."""
        return 2 * float(np.sum(contrast**2 * self.wide_tau))

    def p_value(self, contrast: np.ndarray) -> float:
        """Whether Σ contrast∘G⁰ is more than noise, by the scaled χ² that has its mean and variance."""
        mean = float(contrast.diagonal() @ self.floor)
        scale = 2 * mean / self.noise_variance(contrast)
        return float(chdtrc(scale * mean, scale * max(np.sum(contrast * self.raw), 0)))

    def variance(self, contrast: np.ndarray) -> float:
        return float(self.variance_along(contrast, contrast, np.zeros(1))[0])

    def variance_along(self, first: np.ndarray, second: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """The variance of the contrast first − step·second, for each step."""
        pair, multiples = np.array([first, second]), np.array([np.ones_like(steps), -steps])

        def along(covariance: np.ndarray) -> np.ndarray:
            return np.sum(multiples * (covariance @ multiples), axis=0)

        def noise_times_noise(tau: np.ndarray) -> np.ndarray:
            return 2 * along(np.einsum("akj,kj,bkj->ab", pair, tau, pair))

        noise_times_pattern = 4 * along(np.einsum("akj,kjb->ab", pair, self.spread @ pair.transpose(1, 2, 0)))
        # The fitted patterns hold noise too, so that term counts noise times noise twice over.
        variance = np.maximum(noise_times_pattern - 2 * noise_times_noise(self.tau), 0)
        variance += noise_times_noise(self.wide_tau)
        if self.metric_error:
            influences = np.array([self.metric_error.influences(contrast) for contrast in pair])
            variance += along(influences @ influences.T)
        return variance


def contrasts(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """O and D: the weights of the pairs of sites, and of the sites. Each sums to 1."""
    between = np.outer(weights, weights)
    np.fill_diagonal(between, 0)
    between /= between.sum()
    return between, np.diag(between.sum(axis=1))
