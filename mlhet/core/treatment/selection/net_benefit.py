"""The net benefit index of Zhou, Song and Fu (2021)."""

import numpy as np

from mlhet.core.compiled import kernel

SMALLEST_GROUP = 5


@kernel()
def net_benefit(
    old: np.ndarray, new: np.ndarray, arm: np.ndarray, benefit: np.ndarray, propensity: np.ndarray
) -> tuple[float, float, int, int]:
    """The NBI, its Welch t, and the sizes of the gain and loss groups. Rules and arms are ±1.

    Among patients whose recommendation changes, the gain group received the new recommendation and
    the loss group the old one. The NBI is the difference of their mean benefits, each weighted by
    1/π. It and t are 0 if either group has fewer than five patients.
    """
    size, weight, mean, squares = np.zeros(2), np.zeros(2), np.zeros(2), np.zeros(2)
    for i in range(len(arm)):
        if old[i] != new[i]:
            group = 0 if arm[i] == new[i] else 1
            size[group] += 1
            weight[group] += 1 / propensity[i]
            mean[group] += benefit[i] / propensity[i]
    if min(size[0], size[1]) < SMALLEST_GROUP:
        return 0.0, 0.0, int(size[0]), int(size[1])
    mean /= weight
    for i in range(len(arm)):
        if old[i] != new[i]:
            group = 0 if arm[i] == new[i] else 1
            squares[group] += ((benefit[i] - mean[group]) / (propensity[i] * weight[group])) ** 2
    # With equal weights each term is s²/n, as in Welch's test.
    variance = squares[0] * size[0] / (size[0] - 1) + squares[1] * size[1] / (size[1] - 1)
    nbi = mean[0] - mean[1]
    return nbi, nbi / np.sqrt(variance) if variance > 0 else 0.0, int(size[0]), int(size[1])
