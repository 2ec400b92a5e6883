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
    pairs, products = [], []
    for factor in (Shapes.line, Shapes.sign):
        centred = np.array([factor(shapes) for shapes in markers])
        centred -= centred.mean(axis=1, keepdims=True)
        squares = sum(((centred * contrast) @ centred.T) ** 2 for contrast in contrasts)
        variances = (centred**2 * np.mean(contrasts**2, axis=0)) @ (centred**2).T
        first, second = divmod(int(np.argmax(np.triu(squares / (variances + 1e-9), 1))), count)
        pairs.append((first, second))
        products.append(centred[first] * centred[second])
    # That search takes the patients as independent. These scores allow for clusters and sites.
    scores = background.squares(np.column_stack(products)).observed
    p = count * (count - 1) * chi_squared_tail(scores.max(), len(contrasts))
    return *pairs[np.argmax(scores)], min(p, 1.0)
