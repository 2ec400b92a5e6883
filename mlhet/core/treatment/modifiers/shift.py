"""Does a marker move the point at which the existing markers' advice turns from one arm to another?

Where that advice is a close call for many patients, any shift of the effect changes the better arm for some
of them. A shift shows in all the patients, so it is far easier to see than the small subgroup that changes
sides. A marker that only multiplies the effect moves no such point, so its rescalings are taken out.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from mlhet.core.treatment.modifiers.background import Background, orthonormal, unexplained, without
from mlhet.core.treatment.modifiers.evidence import judged
from mlhet.core.treatment.modifiers.resampling import Effort, Flipped
from mlhet.core.treatment.modifiers.shapes import Shapes

_CLOSE = 0.3
"""In SDs of the fitted difference between two arms."""
_LEAST_SHARE = 0.02
"""Of the patients, who must be close calls on each side."""
_FEWEST = 5


@dataclass(frozen=True, eq=False)
class Border:
    """Between two arms. Its arrays are 0 for patients whose two best arms are others."""

    inside: np.ndarray
    basis: np.ndarray
    effect: np.ndarray
    residual: np.ndarray


def borders_of(background: Background) -> list[Border]:
    """Those with close calls. An effect that jumps over 0, as with a two-valued marker, has none."""
    fitted, borders = background.fitted, []
    best_two = np.sort(np.argsort(-fitted, axis=1, kind="stable")[:, :2], axis=1)
    for first, second in combinations(np.unique(background.advice), 2):
        inside = (best_two == (first, second)).all(axis=1)
        if inside.sum() < 2 * _FEWEST:
            continue
        basis = orthonormal(background.basis * inside[:, None])
        difference = inside * (background.scores[:, first] - background.scores[:, second])
        residual = without(basis, difference)
        effect = difference - residual
        lead = effect[inside]
        close = lead[np.abs(lead) < _CLOSE * lead.std()]
        if min(np.sum(close > 0), np.sum(close < 0)) < max(_FEWEST, _LEAST_SHARE * len(lead)):
            continue
        borders.append(Border(inside, basis, effect.astype(np.float32), residual.astype(np.float32)))
    return borders


def shift_p(background: Background, border: Border, shapes: Shapes, effort: Effort) -> float:
    terms = unexplained(border.basis, shapes.terms().values * border.inside[:, None])
    rescalings = without(border.basis, terms * border.effect[:, None])
    lengths = np.einsum("ij,ij->j", rescalings, rescalings) + 1e-9
    terms -= rescalings * (np.einsum("ij,ij->j", terms, rescalings) / lengths)
    squares = Flipped(background.signs, border.residual[None]).squares(terms)
    # The error in the fitted effect is rescaled too, and then looks like a shift.
    strength = border.residual @ rescalings / lengths
    squares = squares._replace(observed=squares.observed / (1 + strength**2))
    return judged(squares, shapes.prior, 1, effort, background.work).p_value
