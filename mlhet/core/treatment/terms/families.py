"""The kinds of term, their shares of the prior, and their values in each state of a marker."""

from collections.abc import Callable
from enum import IntEnum
from functools import lru_cache
from itertools import combinations

import numpy as np

from mlhet.core.treatment.terms.bins import Binned, bin_scores, nearest


class Family(IntEnum):
    LINE = 0
    """A number's normal score; for a category, one level against the rest."""
    STEP = 1
    """Above a cut; for a category, a set of levels."""
    RAMP = 2
    """A line on one side of a cut, and flat on the other."""
    PARABOLA = 3
    WINDOW = 4
    """Between two cuts."""
    MISSING = 5
    CORNER = 6
    """On one side of a cut in each of two markers."""
    LINE_IN_PART = 7
    """A line in one marker, on one side of a cut in another."""
    PRODUCT = 8
    OPPOSITE_CORNERS = 9
    RANK = 10
    """A line in a number's rank. Unlike one in its normal score, it levels off at both ends."""


PAIRS_SHARE = 0.25
"""The share of the whole prior that goes to terms in two markers."""

# A term in two markers is the product of a factor in each.
SLOPE, SIDE, SIGN = range(3)
PRODUCTS = np.array(
    [
        [Family.PRODUCT, Family.LINE_IN_PART, -1],
        [Family.LINE_IN_PART, Family.CORNER, -1],
        [-1, -1, Family.OPPOSITE_CORNERS],
    ]
)

_DECILES = np.arange(1, 10) / 10
_MIDDLE = np.arange(2, 7) / 8
_LEVELS_IN_SETS = 7
"""Every set of the commonest so many levels is a term."""

Rows = tuple[np.ndarray, np.ndarray]
"""Functions of one marker, by its states, and the kind of each."""
RowsMaker = Callable[[np.ndarray, bool], Rows]
"""From the patients in each state of a marker, the last being "missing", and whether it is a category."""


def one_marker_terms(counts: np.ndarray, is_category: bool) -> Rows:
    """Where the marker is missing, a step may go either way. Any other term is at its mean."""
    known, size = counts[:-1], len(counts) - 1
    if not known.any():
        return _stacked({Family.LINE: np.zeros((1, len(counts)))})
    if is_category:
        smooth: dict[int, np.ndarray] = {Family.LINE: np.eye(size)[1 if size == 2 else 0 :]}
        steps = _sets_of_levels(known)
    else:
        smooth, steps = _ordered_terms(known), _above(size)
    rows = {family: _with_missing(terms, terms @ known / known.sum()) for family, terms in smooth.items()}
    return _stacked(rows | _steps(steps, counts))


def splits(counts: np.ndarray, is_category: bool) -> Rows:
    """The ways for a tree to divide the patients on one marker."""
    size = len(counts) - 1
    sides = _above(size)
    if is_category and size > 2:
        sides = np.vstack([np.eye(size), _sets_of_levels(counts[:-1])])
    return _stacked(_steps(sides, counts))


def factors(counts: np.ndarray, is_category: bool) -> Rows:
    """One marker's part in the terms of a pair."""
    known, size = counts[:-1], len(counts) - 1
    if is_category and size > 2:
        slopes, sides = np.empty((0, size)), np.eye(size)
        even = sides
    else:
        slopes = bin_scores(known)[None] if known.all() else np.empty((0, size))
        sides = _above(size)
        even = sides[nearest(np.cumsum(known)[:-1], known.sum() * _MIDDLE)]
    sides = _with_missing(np.vstack([sides, 1 - sides]), 0)
    if counts[-1]:
        missing = np.eye(len(counts))[-1]
        sides = np.vstack([sides, missing, 1 - missing])
    return _stacked({SLOPE: _with_missing(slopes, 0), SIDE: sides, SIGN: _with_missing(2 * even - 1, 0)})


def for_each_marker(binned: Binned, make: RowsMaker) -> Rows:
    """Markers by functions by states, and markers by the functions' kinds, with −1 for padding."""
    made = [
        rows_by(make, tuple(counts.tolist()), bins.is_category)
        for bins, counts in zip(binned.bins, binned.counts, strict=True)
    ]
    functions = np.zeros((len(made), *np.max([rows.shape for rows, _ in made], axis=0)))
    kinds = np.full(functions.shape[:2], -1)
    for j, (rows, kind) in enumerate(made):
        functions[j, : len(rows), : rows.shape[1]], kinds[j, : len(rows)] = rows, kind
    return functions, kinds


@lru_cache(maxsize=512)
def rows_by(make: RowsMaker, counts: tuple[int, ...], is_category: bool) -> Rows:
    """The same counts recur: in all numbers without ties, and in the risk score and then the rule.

    The arrays are shared, so they must not be changed.
    """
    return make(np.array(counts), is_category)


def _steps(sides: np.ndarray, counts: np.ndarray) -> dict[int, np.ndarray]:
    if not counts[-1]:
        return {Family.STEP: _with_missing(sides, 0)}
    either_way = np.vstack([_with_missing(sides, 0), _with_missing(sides, 1)])
    return {Family.STEP: either_way, Family.MISSING: np.eye(len(counts))[-1:]}


def _ordered_terms(counts: np.ndarray) -> dict[int, np.ndarray]:
    scores = bin_scores(counts)
    if len(counts) < 3:
        return {Family.LINE: scores[None]}
    cuts = nearest(np.cumsum(counts)[:-1], counts.sum() * _DECILES)
    from_knot = scores - (scores[cuts] + scores[cuts + 1])[:, None] / 2
    above = _above(len(counts))[cuts]
    lower, upper = np.triu_indices(len(cuts), 1 if len(cuts) < 6 else 2)
    return {
        Family.LINE: scores[None],
        Family.RANK: (np.cumsum(counts) - counts / 2)[None] / counts.sum(),
        Family.RAMP: np.vstack([np.maximum(from_knot, 0), np.minimum(from_knot, 0)]),
        Family.PARABOLA: (scores - np.array([[-0.5], [0], [0.5]])) ** 2,
        Family.WINDOW: above[lower] - above[upper],
    }


def _above(size: int) -> np.ndarray:
    return 1 - np.tri(size - 1, size)


def _sets_of_levels(counts: np.ndarray) -> np.ndarray:
    """Those of two levels or more, with at least two left out."""
    least = np.sort(counts)[-_LEVELS_IN_SETS - 1] if len(counts) > _LEVELS_IN_SETS else 0
    common = np.flatnonzero(counts > least).tolist()
    sets = [each for size in range(2, len(counts) // 2 + 1) for each in combinations(common, size)]
    rows = np.zeros((len(sets), len(counts)))
    for row, levels in zip(rows, sets, strict=True):
        row[list(levels)] = 1
    return rows


def _with_missing(rows: np.ndarray, value: np.ndarray | float) -> np.ndarray:
    extended = np.empty((len(rows), rows.shape[1] + 1))
    extended[:, :-1], extended[:, -1] = rows, value
    return extended


def _stacked(rows: dict[int, np.ndarray]) -> Rows:
    return np.vstack(list(rows.values())), np.repeat(list(rows), [len(each) for each in rows.values()])
