"""Baseline risk, and the benefit that follows from it where each arm has one odds ratio.

The commonest way in which a benefit varies is one relative effect on different risks (Kent et al. 2020). No
single marker need show it. Both models weight by the chances of the arms, so that a site or a marker which
goes with the arm cannot pass for it.
"""

from collections.abc import Collection

import numpy as np
from scipy.special import expit

from mlhet.core.data.design import Design
from mlhet.core.stats.logistic import fit_logistic
from mlhet.core.stats.ridge import Ridge
from mlhet.core.treatment.rules.shapes.points import Points
from mlhet.core.treatment.rules.shapes.risk import RiskScore
from mlhet.core.treatment.terms.dictionary import one_marker_block
from mlhet.core.treatment.terms.families import Family
from mlhet.core.treatment.trial.grouping import codes_of
from mlhet.core.treatment.trial.patients import Trial

MOST_TERMS = 100
"""The most terms in the risk. Beyond that, those most correlated with the outcome are kept."""
PARABOLA_SIZE = 0.3
"""So that a marker's three parabolas together weigh about half as much as its line."""
SLOPE_SD = 0.5
"""The prior SD of each arm's own slope on the log odds of the risk, beside the slope that all arms share."""
_VAGUE_SD = 10
_LEAST_VARIANCE = 0.01
"""A floor on an arm's variance, as a share of the noisiest arm's."""
_DIGITS = 6


def fit_risk(trial: Trial, markers: Design, with_missing: Collection[str]) -> RiskScore | None:
    """A ridge regression on all arms together, logistic where the outcome is bounded. None if nothing varies.

    Patients' own scores come from this fit and not from fits without them, which would rank similar patients
    by their own outcomes.
    """
    block, bad = one_marker_block(markers), _badness(trial)
    weights = _weights(trial) if trial.is_bounded else _by_precision(trial)
    usable = np.flatnonzero(np.isin(block.family, [Family.LINE, Family.PARABOLA, Family.MISSING]))
    if not len(usable):
        return None
    arm_means = np.bincount(trial.given, weights * bad) / np.maximum(np.bincount(trial.given, weights), 1e-9)
    residual = bad - arm_means[trial.given]
    kept = usable[np.argsort(-np.abs(block.sums(weights * residual)[usable]), kind="stable")[:MOST_TERMS]]
    sizes = np.where(block.family[kept] == Family.PARABOLA, PARABOLA_SIZE, 1)
    terms = block.written_out(kept).T
    terms *= sizes
    linear = Ridge(terms, trial.given, weights, codes_of(trial.clusters)).fit(bad)
    if not (spread := float(np.std(terms @ linear.slopes))) > 1e-12 * np.abs(bad).max():
        return None
    if trial.is_bounded:
        # A slope on the chance is one on the log odds times the variance, so this is the same prior.
        penalties = np.repeat([_VAGUE_SD**-2, linear.penalty * residual.var()], [trial.n_arms, len(kept)])
        design = np.hstack([np.eye(trial.n_arms)[trial.given], terms])
        fit = fit_logistic(design, bad, weights=weights, ridge=penalties).coefficients
        constant, slopes = float(fit[: trial.n_arms].mean()), fit[trial.n_arms :]
    else:
        constant, slopes = 0.0, linear.slopes / spread
    coefficients = np.zeros(len(block.family))
    coefficients[kept] = slopes * sizes
    padded, bins = block.tables(coefficients).round(_DIGITS), block.sides[0].bins
    tables = (
        Points.of_padded((bins[j],), padded[None, j], with_missing) for j in np.unique(block.places[0][kept])
    )
    return RiskScore(_name(trial, markers), round(constant, _DIGITS), tuple(tables), trial.is_bounded)


def odds_ratio_model(trial: Trial, log_odds: np.ndarray) -> np.ndarray:
    """Patients by arms: the benefit, net of costs, where each arm has one odds ratio and a slope on the risk.

    The slope lets the ratio turn round at low risks, as it does where a treatment also has a fixed harm.
    """
    centred, count = log_odds - log_odds.mean(), trial.n_arms
    arms = np.eye(count)[trial.given]
    design = np.column_stack([arms, arms * centred[:, None], centred])
    penalties = np.repeat([_VAGUE_SD, SLOPE_SD, _VAGUE_SD], [count, count, 1]) ** -2.0
    fit = fit_logistic(design, _badness(trial), weights=_weights(trial), ridge=penalties).coefficients
    risks = expit(fit[:count] + centred[:, None] * (fit[count:-1] + fit[-1]))
    worst, best = trial.labels.limits
    return best - (best - worst) * risks - _costs(trial)


def _badness(trial: Trial) -> np.ndarray:
    """The outcome with higher worse, before costs. A bounded one is 0 at its best, and 1 at its worst."""
    benefit = trial.benefit + _costs(trial)[trial.given]
    if not trial.is_bounded:
        return trial.learning_scores.taken_off - benefit
    worst, best = trial.labels.limits
    return (best - benefit) / (best - worst)


def _costs(trial: Trial) -> np.ndarray:
    return np.array(trial.labels.costs or [0.0] * trial.n_arms)


def _weights(trial: Trial) -> np.ndarray:
    """Stabilised: they are 1 wherever all patients had the same chances."""
    totals = np.bincount(trial.given, trial.arm_weights)
    return trial.arm_weights * np.bincount(trial.given)[trial.given] / totals[trial.given]


def _by_precision(trial: Trial) -> np.ndarray:
    """Weights by which each arm counts in inverse proportion to its variance.

    The error of the pooled fit is then uncorrelated with that of a difference between arms. With equal
    weights the risk would follow the noise of the noisier arm, and so seem to change the effect.
    """
    weights = _weights(trial)
    variances = np.bincount(trial.given, weights * trial.learning_scores.residual**2 / trial.propensity)
    if not variances.any():
        return weights
    return weights / np.maximum(variances / variances.max(), _LEAST_VARIANCE)[trial.given]


def _name(trial: Trial, markers: Design) -> str:
    name = "baseline risk (%)" if trial.is_bounded else "baseline risk (SD)"
    while name in markers.names:
        name += "*"
    return name
