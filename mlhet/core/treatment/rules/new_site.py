"""Will the rule hold at another site? Its gain at each site, when it was learned without that site."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mlhet.core.result import Estimate
from mlhet.core.stats.folds import deal_folds
from mlhet.core.stats.normal import Z95
from mlhet.core.stats.pooling import random_effects
from mlhet.core.treatment.rules.value import FOLDS, FoldAdvice
from mlhet.core.treatment.trial.arms import FEWEST_IN_ARM
from mlhet.core.treatment.trial.patients import Trial, stream

FEWEST_TO_SHOW = 10
"""A smaller site counts in the pooled gain, but its own would give away its patients' outcomes."""
_DEAL = 41


class SiteGain(NamedTuple):
    site: str
    patients: int
    gain: Estimate


@dataclass(frozen=True)
class SiteGains:
    """Each is over the arm that does best in the whole trial. Above 0 is better."""

    pooled: Estimate
    new_site: Estimate
    """Where the true gain at a new site should lie. It has no limits with two sites."""
    each: tuple[SiteGain, ...]


def site_folds(trial: Trial, seed: int) -> np.ndarray | None:
    """The sites are dealt into five folds, or one each if they are fewer.

    None without sites, or if one of them is so large that the others are too few to learn from.
    """
    if trial.sites is None or len(trial.sites) < 2:
        return None
    fold = deal_folds(np.zeros(len(trial)), FOLDS, stream(seed, _DEAL), trial.sites.codes)
    return fold if all(_can_learn(trial, fold != k) for k in np.unique(fold)) else None


def gains_at_sites(trial: Trial, advice: FoldAdvice) -> SiteGains:
    """`advice` is from the `site_folds`."""
    assert trial.sites is not None
    site, sizes, patients = trial.sites.codes, trial.sites.sizes, np.arange(len(trial))
    scores = trial.value_scores
    ahead = scores - scores[:, [np.argmax(trial.influences(scores)[0])]]
    gains = ahead[patients, advice.held_out]
    each = [
        SiteGain(name, int(sizes[k]), trial.mean(gains, site == k))
        for k, name in enumerate(trial.sites.names)
    ]
    shown = tuple(one for one in each if one.patients >= FEWEST_TO_SHOW)
    if not (error := trial.mean(gains).se):  # no fold's rule moved anyone from the best arm
        return SiteGains(Estimate(0.0), Estimate(0.0), shown)
    # Variances go by size. A site's own is 0 where the rule moves nobody, which would give it all the weight.
    pooled = random_effects([one.gain.value for one in each], error**2 * len(trial) / sizes)
    of_rules = [trial.mean(ahead[patients, arms]).value for arms in advice.by_fold]
    between_rules = Z95 * float(np.std(of_rules, ddof=1))
    return SiteGains(_widened(pooled.mean, between_rules), _widened(pooled.prediction, between_rules), shown)


def _can_learn(trial: Trial, training: np.ndarray) -> bool:
    arms = [training & (trial.given == code) for code in range(trial.n_arms)]
    return all(own.sum() >= FEWEST_IN_ARM and len(np.unique(trial.units[own])) > 1 for own in arms)


def _widened(estimate: Estimate, by: float) -> Estimate:
    value = estimate.value
    below, above = (math.hypot(end - value, by) for end in (estimate.low, estimate.high))
    return Estimate(value, value - below, value + above, estimate.se and math.hypot(estimate.se, by / Z95))
