"""Baseline risk: how badly the markers predict that a patient will do, whatever the arm.

One relative effect gives the larger absolute benefit to those at higher risk. That is the commonest way in
which an effect varies, and no single marker need show it (Kent et al. 2020).
"""

from dataclasses import dataclass
from math import nan

import numpy as np

from mlhet.core.result import Estimate
from mlhet.core.stats.distributions import two_sided_p
from mlhet.core.stats.folds import out_of_fold
from mlhet.core.stats.ridge import Ridge
from mlhet.core.treatment.explore.cuts import Stratum
from mlhet.core.treatment.explore.subgroups import Subgroup, Subgroups
from mlhet.core.treatment.trial.patients import Trial, stream
from mlhet.core.treatment.trial.prognosis import outlook_terms
from mlhet.core.treatment.trial.ranks import mid_ranks
from mlhet.core.work import Work

FOLDS = 5
_QUARTERS = ("Lowest risk", "Lower risk", "Higher risk", "Highest risk")
_LEAST_VARIANCE = 0.1
"""This share of the trial's variance is added to each quarter's, which may have next to no events."""
_DEAL = 13


@dataclass(frozen=True)
class BaselineRisk:
    p_value: float
    """The p-value for no trend in the effect along the risk. It is never below `p_prognosis`."""
    p_prognosis: float
    """The p-value for the ranks of the risk not predicting the outcome."""
    trends: tuple[Estimate, ...]
    """The trend in each comparison's advantage, from the lowest risk to the highest."""
    groups: tuple[Subgroup, ...]
    """Its quarters, the lowest first. Ties can leave fewer."""


def by_risk(trial: Trial, ranks: np.ndarray, p_value: float, subgroups: Subgroups) -> BaselineRisk:
    quarter = _quarters(ranks)
    groups = (subgroups.within(Stratum(_QUARTERS[k], nan, quarter == k)) for k in np.unique(quarter))
    line, scores = weighted_line(trial, ranks), trial.value_scores - trial.value_scores.mean(axis=0)
    line /= np.mean(line * ranks) or 1
    trends = (trial.mean(line * (scores[:, arm] - scores[:, other])) for arm, other in subgroups.comparisons)
    return BaselineRisk(p_value, prognosis_p(trial, ranks), tuple(trends), tuple(groups))


def weighted_line(trial: Trial, ranks: np.ndarray) -> np.ndarray:
    """The term whose score is the slope along the ranks by weighted least squares, with an SD of 1.

    Where events are rare the effect is known far more precisely, so each quarter has its own weight.
    """
    quarter, squares = _quarters(ranks), trial.learning_scores.residual**2
    variances = np.bincount(quarter, squares)[quarter] / np.bincount(quarter)[quarter]
    weights = 1 / (variances / (squares.mean() or 1) + _LEAST_VARIANCE)
    line = weights * (ranks - np.average(ranks, weights=weights))
    return line / line.std() if np.ptp(ranks) else np.zeros(len(ranks))


def prognosis_p(trial: Trial, ranks: np.ndarray) -> float:
    """One-sided: do the higher ranks do worse than others of their arm and site?"""
    cells, benefit = _cells(trial), trial.benefit - trial.learning_scores.taken_off
    centred = [
        each - np.bincount(cells, each)[cells] / np.bincount(cells)[cells] for each in (ranks, benefit)
    ]
    covariance = trial.mean(centred[0] * centred[1])
    if not (covariance.se and covariance.value < 0):
        return 1.0
    return two_sided_p(covariance.value / covariance.se, trial.degrees_of_freedom()) / 2


def _cells(trial: Trial) -> np.ndarray:
    return trial.given + trial.n_arms * (trial.sites.codes if trial.sites else 0)


def _quarters(ranks: np.ndarray) -> np.ndarray:
    return (4 * ranks).astype(np.intp)


def risk_ranks(trial: Trial, seed: int, work: Work) -> np.ndarray:
    """For each patient, the share of the trial whose outlook is better, by a model fitted without them.

    The leave-one-out prognosis of the scores will not do: it ranks similar patients by their own outcomes.
    """
    terms, benefit = outlook_terms(trial.measured).values, trial.benefit - trial.learning_scores.taken_off
    cells = _cells(trial)

    def ranks(training: np.ndarray, held: np.ndarray) -> np.ndarray:
        work.check()
        slopes = Ridge(terms[training], cells[training]).fit(benefit[training]).slopes
        # Each fold's model has a scale of its own. Single precision keeps identical patients tied.
        return mid_ranks((terms @ slopes / -(benefit.std() or 1)).astype(np.float32))[held]

    return out_of_fold(trial.folds(FOLDS, stream(seed, _DEAL)), ranks)
