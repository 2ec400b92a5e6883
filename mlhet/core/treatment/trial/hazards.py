"""Cox's model of the time to an event, or to the end of follow-up, on the few terms that matter.

Patients are sorted by the *step* at which they leave: a whole number that rises with time. Everyone with
a step as late or later is at risk at it.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

_FAILURES_PER_TERM = 10
_MOST_TERMS = 12
_PRIOR_PRECISION = 4.0
"""The ridge penalty: a log hazard ratio per SD is expected to lie within about ±1."""
_NEWTON_STEPS = 25
_LARGEST_LOG_RISK = 8.0

Offset: TypeAlias = np.ndarray | float
"""The part of each patient's log risk that is known already."""


class Hazard(NamedTuple):
    """The chance of lasting until a step is exp(−risk × cumulative[step])."""

    risk: np.ndarray
    """For each patient."""
    cumulative: np.ndarray
    """For each step, the baseline hazard of all the earlier ones."""


def telling_terms(terms: np.ndarray, step: np.ndarray, failed: np.ndarray, offset: Offset = 0.0) -> list[int]:
    """Terms added one by one while the best score test passes 2 log(terms), as noise seldom does."""
    exposure = _exposure(_risk(np.zeros(len(step)) + offset), step, failed)
    if not terms.shape[1] or not exposure.any():
        return []
    means = exposure @ terms / exposure.sum()
    score = (failed - exposure) @ terms
    total = np.einsum("i,ij,ij->j", exposure, terms, terms) - exposure.sum() * means**2
    information, threshold = total.copy(), max(2 * np.log(terms.shape[1]), 4)
    chosen: list[int] = []
    explained = np.empty((0, terms.shape[1]))  # the rows of the information's Cholesky factor
    for _ in range(min(_MOST_TERMS, int(failed.sum()) // _FAILURES_PER_TERM)):
        statistic = score**2 / np.where(information > 1e-6 * total + 1e-9, information, np.inf)
        best = int(np.argmax(statistic))
        if statistic[best] < threshold:
            break
        shared = (exposure * (terms[:, best] - means[best])) @ terms - explained[:, best] @ explained
        row = shared / np.sqrt(information[best])
        score = score - row * score[best] / np.sqrt(information[best])
        information, explained = information - row**2, np.vstack([explained, row])
        chosen.append(best)
    return chosen


def fit_hazard(terms: np.ndarray, step: np.ndarray, failed: np.ndarray, offset: Offset = 0.0) -> Hazard:
    """With no terms, the chances of lasting are exactly those of Kaplan and Meier."""
    risk = _risk(offset + terms @ cox_coefficients(terms, step, failed, offset=offset))
    failures, at_risk = np.bincount(step, failed), _from_each_step(np.ones(len(step)), step)
    hazard = -np.log1p(-np.minimum(failures / at_risk, 1 - 1e-12)) * at_risk / _from_each_step(risk, step)
    return Hazard(risk, np.concatenate([[0], np.cumsum(hazard)]))


def cox_coefficients(
    terms: np.ndarray,
    step: np.ndarray,
    failed: np.ndarray,
    penalty: float = _PRIOR_PRECISION,
    offset: Offset = 0.0,
) -> np.ndarray:
    """By Newton's method on the partial likelihood, with Breslow's rule for ties."""
    coefficients = np.zeros(terms.shape[1])
    first_at_risk = np.searchsorted(step, step[failed])
    for _ in range(_NEWTON_STEPS if terms.shape[1] else 0):
        risk = _risk(offset + terms @ coefficients)
        exposure = _exposure(risk, step, failed)
        sums = np.cumsum((risk[:, None] * terms)[::-1], axis=0)[::-1][first_at_risk]
        means = sums / _from_each_step(risk, step)[step[failed], None]
        information = terms.T * exposure @ terms - means.T @ means + penalty * np.eye(len(coefficients))
        change = np.linalg.solve(information, (failed - exposure) @ terms - penalty * coefficients)
        coefficients += change / max(np.abs(change).max(), 1)  # a long step can overshoot
        if np.abs(change).max() < 1e-4:
            break
    return coefficients


def _risk(log_risk: np.ndarray) -> np.ndarray:
    return np.exp(np.clip(log_risk - log_risk.mean(), -_LARGEST_LOG_RISK, _LARGEST_LOG_RISK))


def _from_each_step(values: np.ndarray, step: np.ndarray) -> np.ndarray:
    """The sum over the patients at risk."""
    return np.cumsum(np.bincount(step, values)[::-1])[::-1]


def _exposure(risk: np.ndarray, step: np.ndarray, failed: np.ndarray) -> np.ndarray:
    """The number of failures expected of each patient while at risk."""
    return risk * np.cumsum(np.bincount(step, failed) / _from_each_step(risk, step))[step]
