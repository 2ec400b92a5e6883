"""The effect of treatment as a sum of a few terms from the dictionary, and many weak lines.

This is the sum of single effects of Wang, Sarkar, Carbonetto and Stephens (2020). Each effect is a
posterior average over all the terms, fitted in turn to what the other effects leave.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mlhet.core.data.design import Design
from mlhet.core.stats.whitening import principal_axes, whiten
from mlhet.core.treatment.terms.clusters import ClusterNoise
from mlhet.core.treatment.terms.dictionary import Dictionary, one_marker_block, pair_block
from mlhet.core.treatment.terms.screening import promising_pairs
from mlhet.core.work import Work

EFFECTS = 5
"""The number of single effects with two arms. Each further arm adds one."""
VARIANCES = np.array([0, 0.01, 0.02, 0.05, 0.1, 0.2])
"""Equally likely, where the patients' contrasts have variance 1: of one effect, or of all the weak lines."""
PRESENT_TO_A_SCEPTIC = 0.25
"""The prior chance that an effect exists, for the reported chances. It is low so that noise looks unlikely.
"""
MOST_SWEEPS = 8
SETTLED = 0.1
"""A sweep that moves the fit by less than this share of a mean's standard error is the last."""
MOST_PAIRS = 66
_FEWEST_PER_ARM = 5
"""About how many patients of each arm a term must rest on."""
_MOST_PAIRED_VALUES = 3_000_000
_NEGLIGIBLE = -60
"""A floor under log odds, which keeps clear of subnormal numbers. They are slow."""


@dataclass(frozen=True, eq=False)
class Posterior:
    terms: Dictionary
    coefficients: np.ndarray
    """Arms by terms: the posterior mean, in the scores' units. Each column sums to 0."""
    effects: np.ndarray
    """Single effects by arms by terms: each one's posterior mean."""
    chances: np.ndarray
    """Single effects by terms: the posterior chance that the effect is that term."""
    design_effects: np.ndarray
    """By how many times clusters raise the variance of each term's sum."""

    def log_factor_of_a_term(self, scores: np.ndarray) -> float:
        """The log Bayes factor of one term in these scores against none, by each term's sandwich variance."""
        contrasts = whitened(scores)[0]
        if not (len(contrasts) and len(self.terms)):
            return -math.inf
        noise = self.design_effects * np.maximum(_sandwich_ratios(self.terms, contrasts), 1)
        return _SingleEffect(self.terms, len(contrasts), len(scores), noise).fit(contrasts).log_factor


def whitened(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The differences between arms as uncorrelated contrasts of mean 0 and variance 1, by patients; and
    the matrix of arms by contrasts that leads back. No arm is a reference, so their order cannot matter."""
    centred = scores - scores.mean(axis=1, keepdims=True)
    centred -= centred.mean(axis=0)
    contrasts, to_arms = whiten(centred, size=float(np.vdot(scores, scores)))
    return np.ascontiguousarray(contrasts.T), to_arms


def contrast_sd(scores: np.ndarray) -> float:
    """Of a patient's difference in score between two arms: the root mean square over the pairs of arms."""
    centred = scores - scores.mean(axis=1, keepdims=True)
    return float(np.sqrt(2 * centred.var(axis=0).sum() / (scores.shape[1] - 1)))


def fit_terms(
    markers: Design, scores: np.ndarray, work: Work, clusters: np.ndarray | None = None
) -> Posterior:
    """`scores` are patients by arms. `clusters` are the patients' codes, where groups were randomised."""
    contrasts, to_arms = whitened(scores)
    blocks = [one_marker_block(markers)]
    if len(contrasts) and (pairs := promising_pairs(blocks[0], contrasts, _most_pairs(len(scores)))):
        blocks.append(pair_block(markers, pairs))
    terms = Dictionary(blocks)
    if not (len(contrasts) and len(terms)):
        nothing = np.zeros((1, len(to_arms), len(terms)))
        return Posterior(terms, nothing[0], nothing, nothing[:, 0], np.ones(len(terms)))
    clustered = ClusterNoise(contrasts, clusters)
    design_effects = clustered.of_terms(terms)
    *effects, lines = _sweeps(terms, _WeakLines(terms, clustered), contrasts, design_effects, work)
    by_effect = to_arms @ np.array([effect.coefficients for effect in effects])
    chances = np.array([effect.chances for effect in effects])
    return Posterior(
        terms, by_effect.sum(axis=0) + to_arms @ lines.coefficients, by_effect, chances, design_effects
    )


class _Part(NamedTuple):
    """The posterior of one single effect, or of the weak lines."""

    coefficients: np.ndarray
    """Contrasts by terms."""
    fitted: np.ndarray
    """Contrasts by patients."""
    chances: np.ndarray = np.empty(0)
    """The chance that a single effect is each term, under the prior `PRESENT_TO_A_SCEPTIC`."""
    log_factor: float = 0.0
    """The log Bayes factor of a single effect against none."""


def _sweeps(
    terms: Dictionary, lines: "_WeakLines", contrasts: np.ndarray, design_effects: np.ndarray, work: Work
) -> list[_Part]:
    """The single effects and last the weak lines, each refitted in turn to what the others leave.

    The first sweep has no terms in two markers. Where two markers add up, a corner fits better than either
    does alone, and once it is taken the sweeps are slow to give it up.
    """
    count = EFFECTS + len(contrasts) - 1
    parts = [_Part(np.empty(0), np.zeros(contrasts.shape))] * (count + 1)
    residual, noise, inflation = contrasts, 1.0, np.ones(len(terms))
    for sweep in range(MOST_SWEEPS):
        before, noise_of_term = residual, noise * inflation * design_effects
        single = _SingleEffect(terms, len(contrasts), contrasts.shape[1], noise_of_term, with_pairs=sweep > 0)
        for k, part in enumerate(parts):
            work.check()
            left = residual + part.fitted
            parts[k] = single.fit(left) if k < count else lines.fit(left, noise)
            residual = left - parts[k].fitted
        if sweep > 0 and np.mean((residual - before) ** 2) < SETTLED**2 / contrasts.shape[1]:
            break
        # The cross product adds the posterior's own variance to the residuals'.
        noise = max(float(np.mean(residual * contrasts)), 0.01)
        # A term that rests on a few large scores is judged by its sandwich variance. Up to twice the usual
        # variance is ignored. Otherwise, between two similar terms, a small difference in it would outweigh a
        # large difference in fit.
        inflation = np.maximum(_sandwich_ratios(terms, residual) - 1, 1)
    return parts


def _sandwich_ratios(terms: Dictionary, residual: np.ndarray) -> np.ndarray:
    squares = (residual**2).mean(axis=0)
    return terms.squared_sums(squares) / (squares.sum() or 1)


def _most_pairs(patients: int) -> int:
    return int(np.clip(_MOST_PAIRED_VALUES // patients, 6, MOST_PAIRS))


class _SingleEffect:
    """One term of the dictionary, or none. Its arrays have a row for each prior variance above 0."""

    def __init__(
        self,
        terms: Dictionary,
        contrasts: int,
        patients: int,
        noise_of_term: np.ndarray,
        *,
        with_pairs: bool = True,
    ) -> None:
        signal = patients * VARIANCES[1:, None] / noise_of_term
        self.terms, self.shrinkage = terms, signal / (1 + signal) / patients
        self.evidence = self.shrinkage / (2 * noise_of_term)
        self.log_prior = np.log(terms.prior / len(signal)) - contrasts / 2 * np.log1p(signal)
        self.log_prior[:, terms.support < min(_FEWEST_PER_ARM * (contrasts + 1), patients / 5)] = -np.inf
        if not with_pairs:
            self.log_prior[:, terms.in_pair] = -np.inf

    def fit(self, residual: np.ndarray) -> _Part:
        sums = self.terms.sums(residual)
        # This is most of the learner's work, so it is all done in one array.
        log_odds = self.evidence * np.einsum("ct,ct->t", sums, sums)
        log_odds += self.log_prior
        top = max(log_odds.max(), 0)
        log_odds -= top
        odds = np.exp(np.maximum(log_odds, _NEGLIGIBLE, out=log_odds), out=log_odds)
        of_terms = odds.sum(axis=0)
        of_any, of_none = of_terms.sum(), math.exp(-top)
        coefficients = sums * (np.einsum("vt,vt->t", self.shrinkage, odds) / (of_any + of_none / len(odds)))
        chances = of_terms / (of_any + of_none * (1 / PRESENT_TO_A_SCEPTIC - 1))
        return _Part(coefficients, self.terms.combination(coefficients), chances, top + math.log(of_any))


class _WeakLines:
    """A ridge regression on all the lines, averaged over its prior variance."""

    def __init__(self, terms: Dictionary, clustered: ClusterNoise) -> None:
        self.kept, self.n_terms = terms.blocks[0].lines, len(terms)
        self.lines = terms.blocks[0].written_out(self.kept)
        self.eigenvalues, self.vectors = principal_axes(self.lines.T)
        self.design_effects = (
            clustered.of_values(self.vectors.T @ self.lines) if clustered.correlation else 1.0
        )
        self.variances = VARIANCES[:, None] / max(len(self.lines), 10)

    def fit(self, residual: np.ndarray, noise: float) -> _Part:
        sums, noises = residual @ self.lines.T @ self.vectors, noise * self.design_effects
        spread = noises + self.variances * self.eigenvalues
        shrinkage = self.variances / spread
        explained = shrinkage @ ((sums**2).sum(axis=0) / noises)
        log_factors = (explained - len(sums) * np.log(spread / noises).sum(axis=1)) / 2
        odds = np.exp(log_factors - log_factors.max())
        slopes = (sums * (odds @ shrinkage / odds.sum())) @ self.vectors.T
        coefficients = np.zeros((len(residual), self.n_terms))
        coefficients[:, self.kept] = slopes
        return _Part(coefficients, slopes @ self.lines)
