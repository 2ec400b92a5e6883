"""The effect of treatment as a sum of a few terms from the dictionary, and many weak lines.

This is the sum of single effects of Wang, Sarkar, Carbonetto and Stephens (2020). Each effect is a
posterior average over all the terms, fitted in turn to what the other effects leave.
"""

import math
from dataclasses import dataclass

import numpy as np

from mlhet.core.data.design import Design
from mlhet.core.treatment.terms.dictionary import Dictionary, one_marker_block, pair_block
from mlhet.core.treatment.terms.families import Family
from mlhet.core.treatment.terms.screening import promising_pairs
from mlhet.core.work import Work

PRESENT = (0.8, 0.7, 0.6, 0.5, 0.4)
"""The prior chance of each single effect. Generous chances make the best rules."""
PRESENT_TO_A_SCEPTIC = 0.25
"""The prior behind the chances that are reported, so that a useless marker does not look likely."""
VARIANCES = np.array([0.007, 0.02, 0.05, 0.15])
"""Of a term's coefficient, equally likely, where the patients' contrasts have variance 1."""
LINES_VARIANCES = np.array([0, 0.01, 0.03, 0.1])
LINES_CHANCES = np.array([0.55, 0.15, 0.15, 0.15])
"""The variance of all the weak lines together, and its prior."""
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
    """Single effects by arms by terms: each one's part of `coefficients`. The rest is the weak lines'."""
    chances: np.ndarray
    """Single effects by terms: the posterior chance that the effect is that term."""


def whitened(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The differences between arms as uncorrelated contrasts of mean 0 and variance 1, by patients; and
    the matrix of arms by contrasts that leads back. No arm is a reference, so their order cannot matter."""
    centred = scores - scores.mean(axis=1, keepdims=True)
    centred -= centred.mean(axis=0)
    variances, directions = np.linalg.eigh(centred.T @ centred / len(scores))
    kept = variances > 1e-12 * np.mean(scores**2)
    sd, directions = np.sqrt(variances[kept]), directions[:, kept]
    return np.ascontiguousarray((centred @ (directions / sd)).T), directions * sd


def contrast_sd(scores: np.ndarray) -> float:
    """Of a patient's difference in score between two arms: the root mean square over the pairs of arms."""
    centred = scores - scores.mean(axis=1, keepdims=True)
    return float(np.sqrt(2 * centred.var(axis=0).sum() / (scores.shape[1] - 1)))


def fit_terms(markers: Design, scores: np.ndarray, work: Work) -> Posterior:
    """`scores` are patients by arms."""
    contrasts, to_arms = whitened(scores)
    patients, blocks = len(scores), [one_marker_block(markers)]
    if len(contrasts) and (pairs := promising_pairs(blocks[0], contrasts, _most_pairs(patients))):
        blocks.append(pair_block(markers, pairs))
    terms = Dictionary(blocks)
    present = (*PRESENT[:1] * (len(contrasts) - 1), *PRESENT)  # each further arm may have its own effect
    chances = np.zeros((len(present), len(terms)))
    coefficients = np.zeros((len(present) + 1, len(contrasts), len(terms)))
    if not coefficients.size:
        return Posterior(terms, to_arms @ coefficients[0], to_arms @ coefficients[:-1], chances)

    lines, fitted = _WeakLines(terms), np.zeros((len(coefficients), *contrasts.shape))
    residual, noise, inflation = contrasts.copy(), 1.0, np.ones(len(terms))
    for _ in range(MOST_SWEEPS):
        before, single = residual.copy(), _SingleEffect(terms, len(contrasts), patients, noise * inflation)
        for effect, chance in enumerate(present):
            work.check()
            residual += fitted[effect]
            coefficients[effect], chances[effect] = single.fit(residual, chance)
            fitted[effect] = terms.combination(coefficients[effect])
            residual -= fitted[effect]
        residual += fitted[-1]
        coefficients[-1][:, lines.terms], fitted[-1] = lines.fit(residual, noise)
        residual -= fitted[-1]
        # The cross product adds the posterior's own variance to the residuals'.
        noise = max(float(np.mean(residual * contrasts)), 0.01)
        if np.mean((residual - before) ** 2) < SETTLED**2 / patients:
            break
        inflation = _inflation(terms, residual)
    return Posterior(terms, to_arms @ coefficients.sum(axis=0), to_arms @ coefficients[:-1], chances)


def _inflation(terms: Dictionary, residual: np.ndarray) -> np.ndarray:
    """A term that rests on a few large scores, such as rare events, is judged by its sandwich variance.

    Up to twice the usual variance is let pass. Else a small difference in it would outweigh a large
    difference in fit, where two forms compete for a strong effect.
    """
    squares = (residual**2).mean(axis=0)
    return np.maximum(terms.squared_sums(squares) / (squares.sum() or 1) - 1, 1)


def _most_pairs(patients: int) -> int:
    return int(np.clip(_MOST_PAIRED_VALUES // patients, 6, MOST_PAIRS))


class _SingleEffect:
    def __init__(self, terms: Dictionary, contrasts: int, patients: int, noise_of_term: np.ndarray) -> None:
        signal = patients * VARIANCES[:, None] / noise_of_term
        self.terms, self.shrinkage = terms, signal / (1 + signal) / patients
        self.evidence = self.shrinkage / (2 * noise_of_term)
        self.log_prior = np.log(terms.prior / len(VARIANCES)) - contrasts / 2 * np.log1p(signal)
        self.log_prior[:, terms.support < min(_FEWEST_PER_ARM * (contrasts + 1), patients / 5)] = -np.inf

    def fit(self, residual: np.ndarray, present: float) -> tuple[np.ndarray, np.ndarray]:
        """The posterior mean of each term's coefficients, and the chance of each term."""
        sums = self.terms.sums(residual)
        # Variances by terms. This is most of the learner's work, so it is all done in one array.
        log_odds = self.evidence * np.einsum("ct,ct->t", sums, sums)
        log_odds += self.log_prior
        top = max(log_odds.max(), 0)
        log_odds -= top
        odds = np.exp(np.maximum(log_odds, _NEGLIGIBLE, out=log_odds), out=log_odds)
        of_terms = odds.sum(axis=0)
        of_any, of_none = of_terms.sum(), math.exp(-top)
        total = of_any + of_none * (1 / present - 1)
        to_a_sceptic = of_any + of_none * (1 / PRESENT_TO_A_SCEPTIC - 1)
        return sums * (np.einsum("vt,vt->t", self.shrinkage, odds) / total), of_terms / to_a_sceptic


class _WeakLines:
    """A ridge regression on all the lines, averaged over its prior variance."""

    def __init__(self, terms: Dictionary) -> None:
        self.terms = np.flatnonzero(terms.family == Family.LINE)
        self.lines = terms.blocks[0].written_out(self.terms)
        self.eigenvalues, self.vectors = np.linalg.eigh(self.lines @ self.lines.T)
        self.variances = LINES_VARIANCES[:, None] / max(len(self.terms), 10)

    def fit(self, residual: np.ndarray, noise: float) -> tuple[np.ndarray, np.ndarray]:
        """The lines' coefficients, and their sum for each patient."""
        sums = residual @ self.lines.T @ self.vectors
        spread = noise + self.variances * self.eigenvalues
        shrinkage = self.variances / spread
        evidence = shrinkage @ (sums**2).sum(axis=0) / noise - len(sums) * np.log(spread).sum(axis=1)
        odds = LINES_CHANCES * np.exp((evidence - evidence.max()) / 2)
        coefficients = (sums * (odds @ shrinkage / odds.sum())) @ self.vectors.T
        return coefficients, coefficients @ self.lines
