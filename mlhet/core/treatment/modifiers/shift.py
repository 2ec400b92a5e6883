"""Does a marker move the point at which the existing markers' advice turns from one arm to another?

Where that advice is a close call for many patients, any shift of the effect changes the better arm for some
of them. A shift shows in all the patients, so it is far easier to see than the small subgroup that changes
sides. But that argument fails in three ways, and each has its own test here:

- The marker may only multiply the effect, which moves no such point.
- It may act only away from the border, such as in the patients whom the treatment helps anyway.
- The effect may level off at 0 and never cross it, although a curve that is fitted to it does.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import ndtr

from mlhet.core.stats.distributions import two_sided_p
from mlhet.core.stats.whitening import orthonormal
from mlhet.core.treatment.modifiers.background import Background
from mlhet.core.treatment.modifiers.evidence import judged, term_chances
from mlhet.core.treatment.modifiers.nulls import Flipped, Scores
from mlhet.core.treatment.modifiers.regression import left_out, predicted, unexplained, without
from mlhet.core.treatment.modifiers.resampling import Effort
from mlhet.core.treatment.modifiers.shapes import Shapes
from mlhet.core.treatment.trial.patients import Trial

_CLOSE = 0.35
"""A patient is a close call if the fitted difference between two arms is within this many SDs of 0."""
_LEAST_SHARE = 0.1
_FEWEST = 10
"""A border needs at least this many patients who are close calls."""
_LEAST_SPREAD = 0.1
"""See `_varies_on_each_side`. It is about 0.3 for a line through 0, and 0 for a two-valued marker."""
_TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Border:
    """Between two arms. Its arrays are 0 for patients whose two best arms are others."""

    inside: np.ndarray
    difference: np.ndarray
    """The patients' scores for one arm less those for the other."""
    basis: np.ndarray
    """For all that a candidate gets no credit for."""
    smooth: np.ndarray
    """A basis for the existing markers' lines and curves alone."""


def borders_of(background: Background) -> list[Border]:
    """Those at which the existing markers leave close calls. An effect that jumps over 0 has none."""
    scores, fitted, borders = background.scores, background.fitted, []
    best_two = np.sort(np.column_stack([background.advice, background.second_choice]), axis=1)
    for first, second in combinations(np.unique(best_two), 2):
        inside = (best_two == (first, second)).all(axis=1)
        if not _has_close_calls(fitted[inside, first] - fitted[inside, second]):
            continue
        difference = inside * (scores[:, first] - scores[:, second])
        smooth = orthonormal(background.smooth * inside[:, None])
        if _varies_on_each_side(predicted(smooth, difference)[inside]):
            borders.append(
                Border(inside, difference, orthonormal(background.basis * inside[:, None]), smooth)
            )
    return borders


def _has_close_calls(lead: np.ndarray) -> bool:
    least = max(_FEWEST, _LEAST_SHARE * len(lead))
    return bool(len(lead) >= least and np.sum(np.abs(lead) < _CLOSE * lead.std()) >= least)


def _varies_on_each_side(lead: np.ndarray) -> bool:
    """If all the patients on a side are equally far from the border, any shift is also a rescaling."""
    left_of_a_shift = without(orthonormal(_sides(lead)), np.ones(len(lead)))
    return bool(np.mean(left_of_a_shift**2) >= _LEAST_SPREAD)


def shift_p(background: Background, border: Border, shapes: Shapes, effort: Effort) -> float:
    """The largest p of the three tests. The first is doubled, as half of the level goes to `reversal_p`."""
    terms = shapes.terms().values * border.inside[:, None]
    squares, likeliest = _beyond_rescaling(background, border, terms, shapes.prior)
    p_crossing = _crossing_p(background.trial, border, ndtr(shapes.line()) * border.inside)
    known = max(_at_the_border_p(background.trial, border, likeliest), p_crossing)
    shift = judged(squares, shapes.prior, 1, effort.down_to(known / 2), background.work)
    return max(2 * shift.p_value, known)


def _beyond_rescaling(
    background: Background, border: Border, terms: np.ndarray, prior: np.ndarray
) -> tuple[Scores, np.ndarray]:
    """The terms' squared scores once their products with the existing effect are taken out; and the
    likeliest term, with the sign of its effect."""
    residual = without(border.basis, border.difference).astype(np.float32)
    effect = border.difference.astype(np.float32) - residual
    terms = unexplained(border.basis, terms)
    rescalings = without(border.basis, terms * effect[:, None])
    lengths = np.einsum("ij,ij->j", rescalings, rescalings) + _TINY
    shifts = terms - rescalings * (np.einsum("ij,ij->j", terms, rescalings) / lengths)
    squares = Flipped(background.signs, residual[None], border.basis).squares(shifts)
    # The error in the fitted effect is rescaled too, and then looks like a shift.
    strength = residual @ rescalings / lengths
    squares = squares._replace(observed=squares.observed / (1 + strength**2))
    likeliest = np.argmax(term_chances(squares.observed, prior, 1))
    signed = terms[:, likeliest].astype(float) * np.sign(residual @ shifts[:, likeliest])
    return squares, signed


def _at_the_border_p(trial: Trial, border: Border, shift: np.ndarray) -> float:
    """One-sided: is the shift still there at the border, if it may grow or fade towards it on each side?"""
    if not shift.any():
        return 1.0
    lead = predicted(border.smooth, border.difference)
    columns = without(border.basis, np.column_stack([shift, shift[:, None] * _sides(lead)]))
    own = without(orthonormal(columns[:, 1:]), columns[:, 0])
    if own @ own < 1e-4 * len(own):
        return 1.0
    slopes = np.linalg.lstsq(columns, border.difference)[0]
    residual = without(border.basis, border.difference) - columns @ slopes
    # The border's place is estimated too. By the delta method, that changes each patient's influence.
    influence = own - predicted(border.smooth, own * shift * np.where(lead > 0, slopes[1], slopes[2]))
    return _one_sided_p(trial, own @ border.difference, influence * residual)


def _crossing_p(trial: Trial, border: Border, ranks: np.ndarray) -> float:
    """Is each arm the better one for some? The patients whom the others' outcomes point to, by the existing
    markers and the candidate's ranks, must show it themselves."""
    lead = left_out(np.column_stack([border.smooth, ranks]), border.difference, trial)
    residual = border.difference - lead
    return max(_one_sided_p(trial, side @ border.difference, side * residual) for side in _sides(lead).T)


def _sides(lead: np.ndarray) -> np.ndarray:
    """Patients by 2: the lead where it is above 0, and where it is below."""
    return np.column_stack([np.maximum(lead, 0), np.minimum(lead, 0)])


def _one_sided_p(trial: Trial, total: float, errors: np.ndarray) -> float:
    """`errors` are the patients' parts of the total's error."""
    parts = trial.sum_in_units(errors)
    tail = two_sided_p(total / np.sqrt(parts @ parts + _TINY), trial.degrees_of_freedom()) / 2
    return tail if total > 0 else 1 - tail
