"""The inner products of the sites' patterns, and the sampling variance of any weighted sum of them.

A *contrast* B is a symmetric matrix of weights, sites by sites, and stands for the sum Σ B∘G.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc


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
    metric_error: np.ndarray | None = None
    """[a, j, b, k]: the covariance that estimating W gives site j's part of sum a and site k's part of sum b.

    Sum 0 is `between`, and sum 1 is `within`.
    """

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

    def sums(self, site: int | None = None) -> tuple[float, float]:
        """`between` and `within`: over all pairs of sites, or over those that `site` is in."""
        of_pairs, of_sites = contrasts(self.weights, site)
        return float(np.sum(of_pairs * self.corrected)), float(np.sum(of_sites * self.corrected))

    @property
    def between_variance(self) -> float:
        return float(self.variances(np.zeros(1))[0])

    def variances(self, fs: np.ndarray, site: int | None = None) -> np.ndarray:
        """Of between − f₀·within, for each f₀ in `fs`."""
        both = np.array(contrasts(self.weights, site))

        def for_each_f(covariance: np.ndarray) -> np.ndarray:
            """From the 2 by 2 covariance of `between` and `within`."""
            return covariance[0, 0] - 2 * fs * covariance[0, 1] + fs**2 * covariance[1, 1]

        def noise_times_noise(tau: np.ndarray) -> np.ndarray:
            return 2 * for_each_f(np.einsum("akj,kj,bkj->ab", both, tau, both))

        noise_times_pattern = 4 * for_each_f(
            np.einsum("akj,kjb->ab", both, self.spread @ both.transpose(1, 2, 0))
        )
        # The fitted patterns hold noise too, so that term counts noise times noise twice over.
        variances = np.maximum(noise_times_pattern - 2 * noise_times_noise(self.tau), 0)
        variances += noise_times_noise(self.wide_tau)
        if self.metric_error is None:
            return variances
        if site is None:
            return variances + for_each_f(self.metric_error.sum(axis=(1, 3)))
        share = contrasts(self.weights)[1][site, site]
        return variances + for_each_f(self.metric_error[:, site, :, site]) / share**2


def contrasts(weights: np.ndarray, site: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """O and D: the weights of the pairs of sites, and of the sites. Each sums to 1.

    With `site`, only the pairs that it is in count.
    """
    of_pairs = np.outer(weights, weights)
    np.fill_diagonal(of_pairs, 0)
    if site is not None:
        is_site = np.arange(len(weights)) == site
        of_pairs *= is_site | is_site[:, None]
    of_pairs /= of_pairs.sum()
    return of_pairs, np.diag(of_pairs.sum(axis=1))
