"""A term in words: where it is high."""

import numpy as np

from mlhet.core.data.design import Design
from mlhet.core.treatment.terms.bins import Bins, marker_values
from mlhet.core.treatment.terms.dictionary import Dictionary
from mlhet.core.treatment.terms.families import Family


def term_words(terms: Dictionary, term: int, markers: Design, *, rising: bool = True) -> str:
    """Such as "age is higher" or "age is above 55". Unless `rising`, they say where the term is low.

    A cut is some patient's value, so the words take the roundest one that divides `markers` in the same way.
    """
    factors = [
        (bins.rounded(marker_values(markers.select([j]))[0]), values)
        for (bins, values), j in zip(terms.factors_of(term), terms.markers[term], strict=False)
    ]
    family, ((bins, values), *others) = Family(terms.family[term]), factors
    if not others:
        return _one_marker_words(family, bins, values if rising else -values)
    other, other_values = others[0]
    if family == Family.CORNER:
        return f"{'' if rising else 'not both: '}{bins.words(values > 0)} and {other.words(other_values > 0)}"
    if family == Family.LINE_IN_PART:
        if values.min() >= 0:  # a line has negative values, and a part has none
            bins, values, other, other_values = other, other_values, bins, values
        line = _one_marker_words(Family.LINE, bins, values if rising else -values)
        return f"{line}, where {other.words(other_values > 0)}"
    kind = Family.LINE if family == Family.PRODUCT else Family.STEP
    second = _one_marker_words(kind, other, other_values if rising else -other_values)
    return f"both or neither: {_one_marker_words(kind, bins, values)}, {second}"


def _one_marker_words(family: Family, bins: Bins, values: np.ndarray) -> str:
    name, known = bins.variable.name, values[: bins.size]
    if family in (Family.STEP, Family.MISSING):
        return bins.words(values == values.max())
    if family == Family.WINDOW or bins.is_category or bins.size == 2:
        return bins.words(known == known.max())
    if family == Family.PARABOLA:
        return f"{name} is nearer {'either end' if known.argmax() in (0, bins.size - 1) else 'the middle'}"
    line = f"{name} is {'higher' if known[-1] > known[0] else 'lower'}"
    return f"{line}, where {bins.words(known != 0)}" if family == Family.RAMP else line
