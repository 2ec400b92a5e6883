"""The net benefit index of Zhou, Song and Fu (2021)."""

from math import sqrt

import numpy as np

from mlhet.core.compiled import kernel
from mlhet.core.svm.compiling import PART, PLAIN

SMALLEST_GROUP = 5


@kernel(**PLAIN)
def net_benefit(
    old: np.ndarray, new: np.ndarray, arm: np.ndarray, benefit: np.ndarray, propensity: np.ndarray
) -> tuple[float, float, int, int]:
    """The NBI, its Welch t, and the sizes of the gain and loss groups. Rules and arms are ±1.

    Among patients whose recommendation changes, the gain group received the new recommendation and
    the loss group the old one. The NBI is the difference of their mean benefits, each weighted by
    1/π. It and t are 0 if either group has fewer than five patients.
    """
    n_gain, gain, gain_variance = _group(old, new, new, arm, benefit, propensity)
    n_loss, loss, loss_variance = _group(old, new, old, arm, benefit, propensity)
    if n_gain < SMALLEST_GROUP or n_loss < SMALLEST_GROUP:
        return 0.0, 0.0, n_gain, n_loss
    nbi, variance = gain - loss, gain_variance + loss_variance
    return nbi, nbi / sqrt(variance) if variance > 0 else 0.0, n_gain, n_loss


@kernel(**PART)
def _group(
    old: np.ndarray,
    new: np.ndarray,
    followed: np.ndarray,
    arm: np.ndarray,
    benefit: np.ndarray,
    propensity: np.ndarray,
) -> tuple[int, float, float]:
    """Of the reallocated patients who got `followed`: their number, mean benefit, and its variance."""
    size, weight, mean, squares = 0, 0.0, 0.0, 0.0
    for i in range(len(arm)):
        if (old[i] != new[i]) & (arm[i] == followed[i]):
            size += 1
            weight += 1 / propensity[i]
            mean += benefit[i] / propensity[i]
    mean /= weight
    for i in range(len(arm)):
        if (old[i] != new[i]) & (arm[i] == followed[i]):
            squares += ((benefit[i] - mean) / (propensity[i] * weight)) ** 2
    # With equal weights this is s²/n, as in Welch's test.
    return size, mean, squares * size / (size - 1)
