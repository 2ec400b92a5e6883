"""How much one subject says about the calibration slope of a well calibrated model (Riley et al. 2021).

The model's log odds are taken to be normal, with the mean that gives the prevalence.
This is plain Python, so that `mlhet power` starts without NumPy.
"""

import math
from functools import lru_cache

from mlhet.core.stats.scales import expit, logit
from mlhet.core.stats.search import crossing

_POINTS = [step / 10 for step in range(-70, 71)]
_WEIGHTS = [math.exp(-z * z / 2) / math.sqrt(math.tau) / 10 for z in _POINTS]
"""For the mean of a smooth function of a standard normal."""


@lru_cache(maxsize=1024)
def slope_variance(sd: float, prevalence: float) -> float:
    """The slope's variance times the number of subjects, if the log odds have this SD."""
    mean = _mean_for(prevalence, sd)
    shares = [weight * p * (1 - p) for weight, p in zip(_WEIGHTS, _risks(mean, sd), strict=True)]
    centre = sum(share * z for share, z in zip(shares, _POINTS, strict=True)) / sum(shares)
    return 1 / sum(share * (sd * (z - centre)) ** 2 for share, z in zip(shares, _POINTS, strict=True))


def sd_for(auc: float, prevalence: float) -> float:
    """The SD of the log odds that gives this AUC."""

    def is_too_narrow(log_sd: float) -> bool:
        sd = math.exp(log_sd)
        return _auc_of(_risks(_mean_for(prevalence, sd), sd)) < auc

    return math.exp(crossing(is_too_narrow, math.log(1e-3), math.log(40), steps=20))


def _risks(mean: float, sd: float) -> list[float]:
    return [expit(mean + sd * z) for z in _POINTS]


def _mean_for(prevalence: float, sd: float) -> float:
    """By Newton's method on the log odds of the prevalence, which is nearly a straight line in the mean."""
    mean = logit(prevalence)
    for _ in range(30):
        risks = _risks(mean, sd)
        share = sum(weight * p for weight, p in zip(_WEIGHTS, risks, strict=True))
        rise = sum(weight * p * (1 - p) for weight, p in zip(_WEIGHTS, risks, strict=True))
        step = (logit(prevalence) - logit(share)) * share * (1 - share) / rise
        mean += step
        if abs(step) < 1e-3:  # which leaves an error of about its square
            break
    return mean


def _auc_of(risks: list[float]) -> float:
    wins = positives = negatives = 0.0
    for weight, p in zip(_WEIGHTS, risks, strict=True):
        wins += weight * p * (negatives + weight * (1 - p) / 2)
        positives, negatives = positives + weight * p, negatives + weight * (1 - p)
    return wins / (positives * negatives)
