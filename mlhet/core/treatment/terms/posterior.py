"""The effect of treatment as a sum of a few terms from the dictionary, and many weak lines.

This is the sum of single effects of Wang, Sarkar, Carbonetto and Stephens (2020). Each effect is a
posterior average over all the terms, fitted in turn to what the other effects leave.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mlhet.core.data.design import Design
from mlhet.core.stats.whitening import whiten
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
_HOPELESS = 5
"""A second search ends when its log evidence lies so far below the first one's."""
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
    """Single effects by arms by terms: each one's posterior mean, in the search with more evidence."""
    chances: np.ndarray
    """Single effects by terms: the posterior chance that the effect is that term."""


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


def fit_terms(markers: Design, scores: np.ndarray, work: Work) -> Posterior:
    """`scores` are patients by arms."""
    contrasts, to_arms = whitened(scores)
    blocks = [one_marker_block(markers)]
    if len(contrasts) and (pairs := promising_pairs(blocks[0], contrasts, _most_pairs(len(scores)))):
        blocks.append(pair_block(markers, pairs))
    terms = Dictionary(blocks)
    if not (len(contrasts) and len(terms)):
        nothing = np.zeros((1, len(to_arms), len(terms)))
        return Posterior(terms, nothing[0], nothing, nothing[:, 0])
    searches = _searches(terms, contrasts, work)
    best = max(searches, key=lambda search: search.log_evidence)
    weights = [math.exp(search.log_evidence - best.log_evidence) for search in searches]
    mean = np.average([search.coefficients.sum(axis=0) for search in searches], axis=0, weights=weights)
    return Posterior(terms, to_arms @ mean, to_arms @ best.coefficients[:-1], best.chances)


def _searches(terms: Dictionary, contrasts: np.ndarray, work: Work) -> list["_TermSearch"]:
    """One search, or two where the strongest term is in a pair of markers.

    A corner can explain more of two markers that merely add up than either does alone, and a search that
    begins with it is slow to give it up. So another begins with the markers one at a time.
    """
    lines = _WeakLines(terms)
    greedy = _TermSearch(terms, lines, contrasts, work)
    if not greedy.would_begin_with_a_pair():
        greedy.settle()
        return [greedy]
    additive = _TermSearch(terms, lines, contrasts, work)
    additive.sweep(with_pairs=False)
    additive.settle()
    greedy.noise = additive.noise  # so that its first sweep is judged fairly
    greedy.settle(give_up_below=additive.log_evidence - _HOPELESS)
    return [additive, greedy]


class _TermSearch:
    """The single effects and the weak lines, each refitted in turn to what the others leave."""

    def __init__(self, terms: Dictionary, lines: "_WeakLines", contrasts: np.ndarray, work: Work) -> None:
        self.terms, self.lines, self.contrasts, self.work = terms, lines, contrasts, work
        self.present = (*PRESENT[:1] * (len(contrasts) - 1), *PRESENT)  # each further arm may have its own
        self.chances = np.zeros((len(self.present), len(terms)))
        self.coefficients = np.zeros((len(self.present) + 1, len(contrasts), len(terms)))
        """Of each single effect, and last of the weak lines."""
        self.fitted = np.zeros((len(self.coefficients), *contrasts.shape))
        self.residual, self.noise, self.inflation = contrasts.copy(), 1.0, np.ones(len(terms))
        self.log_evidence = -math.inf
        """The variational lower bound on it, but for a constant."""

    def would_begin_with_a_pair(self) -> bool:
        if not self.terms.in_pair.any():
            return False
        chances = self._single_effect().fit(self.contrasts, PRESENT[0]).chances
        return bool(chances[self.terms.in_pair].sum() > chances.sum() / 2)

    def settle(self, give_up_below: float = -math.inf) -> None:
        for _ in range(MOST_SWEEPS):
            before = self.residual.copy()
            self.sweep()
            moved = np.mean((self.residual - before) ** 2)
            if moved < SETTLED**2 / self.contrasts.shape[1] or self.log_evidence < give_up_below:
                return
            self.inflation = _inflation(self.terms, self.residual)

    def sweep(self, *, with_pairs: bool = True) -> None:
        single, penalty = self._single_effect(), 0.0
        if not with_pairs:
            single.log_prior[:, self.terms.in_pair] = -np.inf
        for effect, present in enumerate(self.present):
            self.work.check()
            part = single.fit(self.residual + self.fitted[effect], present)
            self.chances[effect] = part.chances
            penalty += self._replace(effect, part)
        penalty += self._replace(-1, self.lines.fit(self.residual + self.fitted[-1], self.noise))
        misfit = np.vdot(self.residual, self.residual) / self.noise + self.residual.size * math.log(
            self.noise
        )
        self.log_evidence = -misfit / 2 - penalty
        # The cross product adds the posterior's own variance to the residuals'.
        self.noise = max(float(np.mean(self.residual * self.contrasts)), 0.01)

    def _single_effect(self) -> "_SingleEffect":
        contrasts, patients = self.contrasts.shape
        return _SingleEffect(self.terms, contrasts, patients, self.noise * self.inflation)

    def _replace(self, effect: int, part: "_Part") -> float:
        """Returns the part's price: by how much its fit alone overstates the evidence for it."""
        self.residual += self.fitted[effect] - part.fitted
        self.coefficients[effect], self.fitted[effect] = part.coefficients, part.fitted
        explained = float(np.vdot(part.fitted, part.fitted + 2 * self.residual))
        return explained / (2 * self.noise) - part.log_factor


class _Part(NamedTuple):
    """The posterior of one single effect, or of the weak lines."""

    coefficients: np.ndarray
    """Contrasts by terms."""
    fitted: np.ndarray
    """Contrasts by patients."""
    log_factor: float
    """Of Bayes, against no effect."""
    chances: np.ndarray = np.empty(0)
    """That a single effect is each term, to a sceptic."""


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

    def fit(self, residual: np.ndarray, present: float) -> _Part:
        """`present` is the prior chance that there is such an effect."""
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
        coefficients = sums * (np.einsum("vt,vt->t", self.shrinkage, odds) / total)
        log_factor = top + math.log(present * total)
        return _Part(coefficients, self.terms.combination(coefficients), log_factor, of_terms / to_a_sceptic)


class _WeakLines:
    """A ridge regression on all the lines, averaged over its prior variance."""

    def __init__(self, terms: Dictionary) -> None:
        self.is_line = terms.family == Family.LINE
        self.lines = terms.blocks[0].written_out(np.flatnonzero(self.is_line))
        self.eigenvalues, self.vectors = np.linalg.eigh(self.lines @ self.lines.T)
        self.variances = LINES_VARIANCES[:, None] / max(len(self.lines), 10)

    def fit(self, residual: np.ndarray, noise: float) -> _Part:
        sums = residual @ self.lines.T @ self.vectors
        spread = noise + self.variances * self.eigenvalues
        shrinkage = self.variances / spread
        explained = shrinkage @ (sums**2).sum(axis=0) / noise
        log_factors = (explained - len(sums) * np.log(spread / noise).sum(axis=1)) / 2
        odds = LINES_CHANCES * np.exp(log_factors - log_factors.max())
        slopes = (sums * (odds @ shrinkage / odds.sum())) @ self.vectors.T
        coefficients = np.zeros((len(residual), len(self.is_line)))
        coefficients[:, self.is_line] = slopes
        return _Part(coefficients, slopes @ self.lines, log_factors.max() + math.log(odds.sum()))
