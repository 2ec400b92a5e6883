"""Does a marker move the point at which the existing markers' advice turns from one arm to another?

Where that advice is a close call for many patients, any shift of the effect changes the better arm for some
of them. A shift shows in all the patients, so it is far easier to see than the small subgroup that changes
sides. A marker that only multiplies the effect moves no such point, so its rescalings are taken out.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from mlhet.core.stats.distributions import chi_squared_tail
from mlhet.core.treatment.modifiers.background import Background, orthonormal, unexplained, without
from mlhet.core.treatment.modifiers.evidence import judged
from mlhet.core.treatment.modifiers.resampling import Effort, Flipped
from mlhet.core.treatment.modifiers.shapes import Shapes

_CLOSE = 0.35
"""In SDs of the fitted difference between two arms."""
_LEAST_SHARE = 0.04
"""Of the patients: so many must be close calls, and half as many on each side."""
_FEWEST = 10
_EFFECT_VARIES = 0.005
"""The level at which the existing markers must modify the effect, or their border is chance."""
_NOT_SMOOTH = 12
"""The χ² by which steps and corners must beat a smooth effect."""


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
    best_two = np.sort(np.column_stack([background.advice, background.second_choice]), axis=1)
    for first, second in combinations(np.unique(background.advice), 2):
        inside = (best_two == (first, second)).all(axis=1)
        difference = background.scores[:, first] - background.scores[:, second]
        if inside.sum() >= _FEWEST and _has_close_calls(
            background.smooth[inside], (fitted[:, first] - fitted[:, second])[inside], difference[inside]
        ):
            basis = orthonormal(background.basis * inside[:, None])
            residual = without(basis, inside * difference)
            effect = inside * difference - residual
            borders.append(Border(inside, basis, effect.astype(np.float32), residual.astype(np.float32)))
    return borders


def _has_close_calls(smooth: np.ndarray, fitted: np.ndarray, difference: np.ndarray) -> bool:
    """A sum of terms has small jumps by chance, so a smooth effect is believed unless it fits worse."""
    basis = orthonormal(smooth)
    plain = without(basis, difference)
    flexible = without(orthonormal(np.column_stack([smooth, fitted])), difference)
    noise = np.mean(flexible**2) or np.inf
    jumps = (plain @ plain - flexible @ flexible) / noise > _NOT_SMOOTH
    explained = (len(difference) * difference.var() - plain @ plain) / noise
    if not chi_squared_tail(explained, basis.shape[1] - 1) < _EFFECT_VARIES:
        return False
    lead = difference - (flexible if jumps else plain)
    least = max(_FEWEST, _LEAST_SHARE * len(lead))
    # A line also crosses 0 through an effect that only levels off, so the patients there must agree with it.
    sides = np.maximum(lead, 0), np.minimum(lead, 0)
    crosses = all(2 * np.count_nonzero(side) >= least and side @ difference > 0 for side in sides)
    # A step that is fitted a little too gently leaves a few false close calls.
    return crosses and bool(np.sum(np.abs(lead) < _CLOSE * lead.std()) >= least * (2.5 if jumps else 1))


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
