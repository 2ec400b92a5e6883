"""Whether the threshold carries to a new site. An AUC hides a site whose scores are all shifted."""

import math
from collections.abc import Sequence

import numpy as np

from mlhet.core.result import Estimate
from mlhet.core.stats.distributions import two_sided_p
from mlhet.core.stats.intervals import wald
from mlhet.core.stats.pooling import random_effects
from mlhet.core.stats.scales import expit

LOCAL_CONTROLS = 20
"""How many of a new site's controls move the threshold, where that is tried."""

_LEFT_TO_TEST = 5
_DRAWS = 20


def rates(controls: np.ndarray, cases: np.ndarray, threshold: float) -> tuple[float, float]:
    """Sensitivity and specificity."""
    hits, rejections = np.count_nonzero(cases > threshold), np.count_nonzero(controls <= threshold)
    return hits / len(cases), rejections / len(controls)


def rate_range(shares: np.ndarray, counts: np.ndarray) -> Estimate:
    """The sites' mean sensitivity or specificity, with the 95% range of its true value at a new site.

    The logits are pooled with random effects. Half a subject is added to each side, so that 0 and 1 have one.
    """
    right = shares * counts + 0.5
    wrong = counts + 1 - right
    pooled = random_effects(np.log(right / wrong), 1 / right + 1 / wrong, counts)
    return pooled.prediction.through(expit)


def failing_sites(site_rates: np.ndarray, counts: np.ndarray) -> list[int]:
    """Those where the threshold gets most of one class wrong, and evidently more of it than of the other.

    Both arguments are sites by classes. The level is 5% over all the sites, and the worst comes first.
    """
    mean = np.average(site_rates, axis=1, weights=counts)
    gaps = np.ptp(site_rates, axis=1)
    z = gaps / np.sqrt(np.maximum(mean * (1 - mean), 1e-9) * (1 / counts).sum(axis=1))
    is_evident = np.array([two_sided_p(each) < 0.05 / len(z) for each in z.tolist()])
    return [k for k in np.argsort(-z).tolist() if is_evident[k] and site_rates[k].min() < 0.5]


def local_threshold(local_controls: np.ndarray, usual_control_score: float) -> np.ndarray:
    """The threshold, which was 0, moves as far as the local controls' mean score lies from the usual one."""
    return local_controls.mean(axis=-1) - usual_control_score


def gain_from_local_controls(
    sites: Sequence[Sequence[np.ndarray]], weights: np.ndarray, rng: "np.random.Generator"
) -> Estimate:
    """The mean change in balanced accuracy when `local_threshold` is used, with its interval over sites.

    Each of `sites` is the held-out scores of its controls and of its cases. The controls that move the
    threshold are not tested, so a site with too few takes no part.
    """
    means, gains = np.array([controls.mean() for controls, _ in sites]), {}
    for k, (controls, cases) in enumerate(sites):
        if len(controls) >= LOCAL_CONTROLS + _LEFT_TO_TEST:
            usual = float(np.average(np.delete(means, k), weights=np.delete(weights, k)))
            local, tested = np.hsplit(rng.permuted(np.tile(controls, (_DRAWS, 1)), axis=1), [LOCAL_CONTROLS])
            moved = local_threshold(local, usual)[:, None]
            after = np.mean(cases > moved) + np.mean(tested <= moved)
            gains[k] = (after - np.mean(cases > 0) - np.mean(tested <= 0)) / 2
    if len(gains) < 2:
        return Estimate(math.nan)
    each = np.array(list(gains.values()))
    return wald(float(each.mean()), float(each.std(ddof=1)) / math.sqrt(len(each)), len(each) - 1)
