"""Two markers that modify the effect only together, as where a drug helps if both are high or both low."""

from collections.abc import Sequence

import numpy as np

from mlhet.core.stats.distributions import chi_squared_tail
from mlhet.core.treatment.modifiers.background import Background
from mlhet.core.treatment.modifiers.shapes import Shapes


def strongest_pair(background: Background, markers: Sequence[Shapes]) -> tuple[int, int, float]:
    """The positions of the two whose product scores highest, and its p by Bonferroni's bound over all pairs.

    The products are those of the markers' lines, and those of their halves.
    """
    count, contrasts = len(markers), background.contrasts.astype(np.float32)
    best = np.zeros((count, count))
    for factor in (Shapes.line, Shapes.sign):
        centred = np.array([factor(shapes) for shapes in markers])
        centred -= centred.mean(axis=1, keepdims=True)
        squares = sum(((centred * contrast) @ centred.T) ** 2 for contrast in contrasts)
        variances = (centred**2 * np.mean(contrasts**2, axis=0)) @ (centred**2).T
        best = np.maximum(best, np.triu(squares / (variances + 1e-9), 1))
    first, second = np.unravel_index(np.argmax(best), best.shape)
    p = count * (count - 1) * chi_squared_tail(best[first, second], len(contrasts))
    return int(first), int(second), min(p, 1.0)
