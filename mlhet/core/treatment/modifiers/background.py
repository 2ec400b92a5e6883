"""What the markers in use say about the effect already, and what they leave for another to explain."""

import numpy as np
from scipy.special import ndtr

from mlhet.core.stats.whitening import orthonormal
from mlhet.core.treatment.modifiers.evidence import judged
from mlhet.core.treatment.modifiers.nulls import Draws, Flipped, Resampler, Scores
from mlhet.core.treatment.modifiers.regression import unexplained, without
from mlhet.core.treatment.modifiers.resampling import Effort, Tested
from mlhet.core.treatment.modifiers.shapes import Shapes, Terms, crossed, mixed, shapes_of
from mlhet.core.treatment.modifiers.sites import BySite
from mlhet.core.treatment.rules.learning import posterior_on, scores_to_learn
from mlhet.core.treatment.terms.posterior import whitened
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.work import Work

CROSSED_SHARE = 0.2
"""The share of a candidate's prior that goes to its terms within the existing markers' groups."""
_PARTNERS = 3
"""How many of the existing markers, the most important first, are crossed with a candidate."""
_FEWEST_IN_GROUP = 20
_PATIENTS_PER_COLUMN = 10


class Background:
    """With no existing marker, it is just each arm's mean."""

    def __init__(self, trial: Trial, existing: tuple[int, ...], draws: Draws, work: Work) -> None:
        scores = scores_to_learn(trial)
        self.unit = float(np.std(scores - scores.mean(axis=0))) or 1.0
        self.scores = scores / self.unit
        """Patients by arms, in `unit`s, so that single precision serves an outcome on any scale."""
        self.trial, self.signs, self.work = trial, draws.signs, work
        self.fitted = np.broadcast_to(self.scores.mean(axis=0), scores.shape)
        """Patients by arms: the scores that the existing markers predict."""
        ranked: list[Shapes] = []
        if existing:
            posterior = posterior_on(trial, existing, work)
            self.fitted = self.fitted + posterior.terms.combination(posterior.coefficients).T / self.unit
            owners, chances = posterior.terms.markers, posterior.chances.sum(axis=0)
            importance = sum(np.bincount(side, chances, len(existing)) for side in owners.T)
            order = np.argsort(-importance, kind="stable")
            ranked = [shapes for j in order if len(shapes := shapes_of(trial.measured, existing[j]).terms)]
        self.advice, self.second_choice = np.argsort(-self.fitted, axis=1, kind="stable")[:, :2].T
        self.halves = [shapes.halves() for shapes in ranked[:_PARTNERS]]
        self.advised = _advised(self.advice)
        self.groups = np.hstack([self.advised, *self.halves]).astype(np.float32)
        """Patients by indicators: of those advised each arm, and of halves of the existing markers."""
        self.crossed_with = np.hstack([self.groups, *(each[:, :1] - each[:, 1:] for each in self.halves)])
        """The groups, and ±1 by each marker's halves."""
        self.smooth = _smooth_columns(ranked, len(trial))
        """A constant, and the existing markers' lines and curves."""
        # The fitted effects are shrunk, and a candidate that merely goes with an existing marker could claim
        # what is left of them. So they are fitted again in full, beside the smooth columns.
        self.basis = orthonormal(np.hstack([self.smooth, whitened(self.fitted)[0].T, self.groups]))
        """Orthonormal columns for all that a candidate gets no credit for."""
        self.residual = without(self.basis, self.scores)
        self.contrasts, self.to_arms = whitened(self.residual)
        """The residual's differences between arms, by patients; and the matrix that leads back."""
        self._resampler: Resampler = _Centred(draws.resampler(self.contrasts, self.basis), trial)
        if trial.sites and draws.site_signs:
            between = _Centred(Flipped(draws.site_signs, self.contrasts, self.basis), trial)
            self._resampler = BySite(trial.sites, self.basis, self._resampler, between)

    def new_terms(self, shapes: Shapes) -> Terms:
        """A candidate's terms, less what the existing markers predict of them."""
        terms = shapes.terms()
        if not self.groups.shape[1]:
            return terms
        terms = mixed(terms, crossed(shapes.coarse().terms(), self.crossed_with), CROSSED_SHARE)
        return Terms(unexplained(self.basis, terms.values), terms.prior)

    def squares(self, terms: np.ndarray) -> Scores:
        """The squared score of each term, and its nulls."""
        return self._resampler.squares(terms)

    def modifies(self, terms: Terms, effort: Effort) -> Tested:
        """Does the size of the effect vary with these terms? The statistic is a log Bayes factor."""
        return judged(self.squares(terms.values), terms.prior, len(self.contrasts), effort, self.work)

    def can_test(self, shapes: Shapes) -> bool:
        """Not if the marker is all but constant, or the outcome has nothing left to explain."""
        return bool(len(shapes) and len(self.contrasts))


class _Centred:
    """Centres each term on the patients whose outcomes were not capped.

    An error in an arm's mean shifts only their residuals, so only then does it cancel. That matters where a
    marker predicts who has an extreme outcome.
    """

    def __init__(self, resampler: Resampler, trial: Trial) -> None:
        uncapped = trial.learning_scores.taken_off == 0
        self._resampler, self._shares = resampler, (uncapped / uncapped.sum()).astype(np.float32)

    def squares(self, terms: np.ndarray) -> Scores:
        return self._resampler.squares(terms - self._shares @ terms)


def _advised(advice: np.ndarray) -> np.ndarray:
    sizes = np.bincount(advice)
    divides = (sizes >= _FEWEST_IN_GROUP) & (sizes <= len(advice) - _FEWEST_IN_GROUP)
    return advice[:, None] == np.flatnonzero(divides)


def _smooth_columns(ranked: list[Shapes], patients: int) -> np.ndarray:
    """The most important come first, and a small trial gets only so many."""
    lines = [shapes.lines() for shapes in ranked]
    parabolas = [shapes.parabola() for shapes in ranked]
    # A line is straight in the marker's normal scores. An effect may as well be straight in its ranks.
    ranks = [ndtr(line) for line in lines[:1]]
    columns = np.hstack([np.ones((patients, 1)), *lines, *parabolas, *ranks])
    return columns[:, : 1 + patients // _PATIENTS_PER_COLUMN]
