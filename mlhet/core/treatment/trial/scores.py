"""Each patient's doubly robust score for each arm (Robins et al. 1994): patients by arms.

A score is a prediction of the outcome under that arm, plus, for the arm given, the prediction's error
over the chance of that arm. Its mean over any group of patients estimates their mean outcome under that
arm. Every prediction leaves out the patient, or the whole cluster, so none has seen the outcome that it is
compared with.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from mlhet.core.data.design import Design
from mlhet.core.treatment.trial.grouping import Grouping, codes_of
from mlhet.core.treatment.trial.prognosis import SiteEffects, outlook_ridge, outlook_terms

_CAP = 2.5
"""Residuals are capped at this many robust SDs."""
_SD_PER_MEDIAN_DEVIATION = 1.4826
_MOST_CAPPED = 0.05
_CAP_GROWS_FROM = 1_000
_REFITS = 3
MOST_LEVELS = 400
"""The most levels in the prognosis, over all categories. A regression's time grows with the cube of its
terms.
"""


@dataclass(frozen=True, eq=False)
class LearningScores:
    """For learning and testing: the prognosis is taken out, and no one outcome can outweigh the rest."""

    by_arm: np.ndarray
    """Patients by arms: `arm_means`, plus `residual` over its chance for the arm given."""
    residual: np.ndarray
    """The benefit less the prognosis, the site's effect and the arm's mean, capped."""
    prognosis: np.ndarray
    """What the markers predict whatever the arm, around 0."""
    arm_means: np.ndarray
    """Around 0."""
    taken_off: np.ndarray
    """What the cap took off each residual."""
    site_effect: np.ndarray
    """What the site adds to the prognosis."""


class Patients(Protocol):
    """What the scores need of a `Trial`."""

    @property
    def measured(self) -> Design: ...
    @property
    def given(self) -> np.ndarray: ...
    @property
    def benefit(self) -> np.ndarray: ...
    @property
    def chances(self) -> np.ndarray: ...
    @property
    def propensity(self) -> np.ndarray: ...
    @property
    def arm_weights(self) -> np.ndarray: ...
    @property
    def sites(self) -> Grouping | None: ...
    @property
    def clusters(self) -> Grouping | None: ...
    @property
    def units(self) -> np.ndarray: ...
    @property
    def n_arms(self) -> int: ...
    @property
    def is_bounded(self) -> bool: ...
    @property
    def learning_scores(self) -> LearningScores: ...
    @property
    def expected_benefit(self) -> np.ndarray: ...
    def __len__(self) -> int: ...


def learning_scores(trial: Patients) -> LearningScores:
    return trial.learning_scores


def fit_learning_scores(trial: Patients) -> LearningScores:
    """Huber's regression, by refitting to outcomes that are pulled in to within a cap of the last fit."""
    weights, clusters = 1 / trial.propensity, codes_of(trial.clusters)
    ridge = outlook_ridge(outlook_terms(trial.measured, MOST_LEVELS).values, trial.given, weights, clusters)
    sites, site_effect = (
        trial.sites and SiteEffects(trial.sites.codes, trial.units, weights),
        np.zeros(len(trial)),
    )
    medians = np.array([np.median(trial.benefit[trial.given == code]) for code in range(trial.n_arms)])
    predicted, least_cap = medians[trial.given], _least_cap(trial)
    # The first cap is wider, since the outcomes still hold their prognosis.
    for width in [2.0, *[1.0] * _REFITS] if np.isfinite(least_cap) else [1.0] * (2 if sites else 1):
        pulled_in = predicted + _capped(trial.benefit - predicted, width, least_cap)
        fit = ridge.fit(pulled_in - site_effect)
        if sites:  # the markers and the sites take turns
            site_effect = sites.left_out(pulled_in - fit.left_out)
        predicted = fit.left_out + site_effect
    residual = _capped(trial.benefit - predicted, 1.0, least_cap)
    taken_off = trial.benefit - predicted - residual
    arm_means = fit.means - fit.means.mean()
    prognosis = fit.left_out - fit.means[trial.given]
    return LearningScores(
        _scores(trial, arm_means, residual), residual, prognosis, arm_means, taken_off, site_effect
    )


def value_scores(trial: Patients) -> np.ndarray:
    """For values: a column's mean estimates the mean benefit, uncapped, if everyone had that arm."""
    expected = trial.expected_benefit
    return _scores(trial, expected, trial.benefit - expected[np.arange(len(trial)), trial.given])


def expected_benefit(trial: Patients) -> np.ndarray:
    """Patients by arms: the shared prognosis, plus each arm's own mean and slopes on the markers."""
    learned, lines = trial.learning_scores, outlook_terms(trial.measured, MOST_LEVELS).lines
    expected = np.empty((len(trial), trial.n_arms))
    for code in range(trial.n_arms):
        own = trial.given == code
        size, clusters = own.sum(), trial.units[own] if trial.clusters else None
        fit = outlook_ridge(lines[own], np.zeros(size, np.intp), np.ones(size), clusters).fit(
            learned.residual[own]
        )
        departure = fit.means[0] + lines @ fit.slopes
        departure[own] = fit.left_out
        column = learned.prognosis + learned.site_effect + departure
        expected[:, code] = column + np.average(
            trial.benefit[own] - column[own], weights=trial.arm_weights[own]
        )
    return expected


def _scores(trial: Patients, predicted: np.ndarray, error: np.ndarray) -> np.ndarray:
    scores = np.array(np.broadcast_to(predicted, trial.chances.shape))
    scores[np.arange(len(trial)), trial.given] += error / trial.propensity
    return scores


def _capped(residual: np.ndarray, width: float, least_cap: float) -> np.ndarray:
    """A cap trades a little bias for less noise, so it widens in large trials, where noise matters less."""
    middle, high = np.quantile(np.abs(residual), [0.5, 1 - _MOST_CAPPED])
    growth = max(len(residual) / _CAP_GROWS_FROM, 1) ** 0.25
    cap = width * max(growth * _CAP * _SD_PER_MEDIAN_DEVIATION * middle, growth * high, least_cap)
    return np.clip(residual, -cap, cap)


def _least_cap(trial: Patients) -> float:
    """Where most patients share one outcome, such as no relapse, the others are signal, not outliers."""
    if trial.is_bounded:
        return np.inf
    departures = np.concatenate(
        [
            np.abs(own - np.median(own))
            for own in (trial.benefit[trial.given == a] for a in range(trial.n_arms))
        ]
    )
    others = departures[departures > 0]
    return _CAP * float(np.median(others)) if len(others) else np.inf
