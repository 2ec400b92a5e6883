"""Signs that a column which was taken for a feature gives the label away."""

import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

from mlhet.core.data.assumptions.stop import Answer, Stop
from mlhet.core.data.column_names import words
from mlhet.core.data.design import Design

_LEAST_PER_CLASS = 10
_LEAST_FOR_A_CUT_OFF = 30
"""With fewer rows than this in a class, one of many honest features may split the classes by chance."""
_MOST_VALUES = 20
_FIRST_ROWS = 100
_FALSE_ALARM = 0.001
_EVIDENT = 3.3
"""The z-score that chance exceeds at the rate `_FALSE_ALARM`."""
_NUMBERING = re.compile(r"(.*_)?(no|nr|num|number|serial|accession|barcode)")


def check_features(
    source: str, design: Design, columns: np.ndarray, label: str, sites: Sequence[Sequence[np.ndarray]]
) -> None:
    """Stop if one of the design's `columns` gives the label away.

    `sites` holds a pair for each site: the rows of its controls, and the rows of its cases.
    """
    controls, cases = (np.concatenate(side) for side in zip(*sites, strict=True))
    if min(len(controls), len(cases)) < _LEAST_PER_CLASS:
        return
    for name in _fixing_the_label(design, columns, controls, cases):
        sign = f"{name} gives away the label {label}: no value of it is found in both classes."
        raise _stop(source, sign, name, "It follows from the label")
    for name in _serial_numbers(design, columns, sites):
        sign = f"{name} looks like a serial number, since no value is used twice, and it predicts {label}."
        raise _stop(source, sign, name, "It numbers the subjects or their scans")


def _stop(source: str, sign: str, name: str, meaning: str) -> Stop:
    answers = [
        Answer(meaning, {"--exclude": name}),
        Answer("It is a true feature, and so is each that I name", {"--features": None}),
    ]
    return Stop(source, sign, "A model with it would seem far better than it is. What is it?", answers)


def _fixing_the_label(
    design: Design, columns: np.ndarray, controls: np.ndarray, cases: np.ndarray
) -> Iterator[str]:
    """Numbers that a cut-off splits into the classes, and codes or categories that each have one class."""
    some_controls, some_cases = (design.values[side[:_FIRST_ROWS]] for side in (controls, cases))
    is_apart = _are_apart(some_controls, some_cases)
    # Most columns are cleared at once by a few rows: the classes overlap, or share a value.
    is_code = np.all(some_cases == some_cases.round(), axis=0, where=~np.isnan(some_cases))
    is_code &= ~np.any(some_controls == some_cases[0], axis=0)
    has_categories = np.repeat(np.diff(design.starts) > 1, np.diff(design.starts))
    suspects = columns[(is_apart | is_code | has_categories)[columns]]
    for j in np.unique(np.searchsorted(design.starts, suspects, "right") - 1):
        block = design.values[:, design.starts[j] : design.starts[j + 1]]
        values = block @ np.arange(1, block.shape[1] + 1)
        sides = [side[~np.isnan(side)] for side in (values[controls], values[cases])]
        if min(map(len, sides)) < _LEAST_PER_CLASS:
            continue
        few = min(_MOST_VALUES, sum(map(len, sides)) / 5)
        is_pure = len(np.unique(np.concatenate(sides))) <= few and not np.isin(*sides).any()
        if is_pure or (min(map(len, sides)) >= _LEAST_FOR_A_CUT_OFF and _are_apart(*sides)):
            yield design.names[j]


def _are_apart(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (np.fmax.reduce(first) < np.fmin.reduce(second)) | (np.fmax.reduce(second) < np.fmin.reduce(first))


def _serial_numbers(
    design: Design, columns: np.ndarray, sites: Sequence[Sequence[np.ndarray]]
) -> Iterator[str]:
    """Columns that predict the label and look like serial numbers: whole numbers, none used twice.

    The name must suggest a numbering, or the values lie so close that a measurement would have had ties.
    """
    rows = np.concatenate([side for site in sites for side in site])
    some = design.values[rows[:_FIRST_ROWS]]
    whole = columns[np.all(some == some.round(), axis=0)[columns]]
    suspects = whole[np.all(np.diff(np.sort(some[:, whole], axis=0), axis=0) > 0, axis=0)]
    for j in suspects:
        name, values = design.column_names[j], np.sort(design.values[rows, j])
        if not np.all(np.diff(values) >= 1):
            continue
        # In a measurement, a difference of 0 is half as common as one of 1, 2 or 3 (which may go either way).
        # So the expected ties are a tenth of the pairs that lie 1 to 5 apart.
        expected_ties = (
            np.sum(np.searchsorted(values, values + 5, "right") - np.arange(1, len(values) + 1)) / 10
        )
        is_serial = expected_ties > math.log(len(whole) / _FALSE_ALARM) or _NUMBERING.fullmatch(words(name))
        if is_serial and abs(_van_elteren(design.values[:, j], sites)) > _EVIDENT:
            yield name


def _van_elteren(values: np.ndarray, sites: Sequence[Sequence[np.ndarray]]) -> float:
    """The z of the rank-sum test within sites, for values without ties."""
    excess = variance = 0.0
    for controls, cases in sites:
        pairs, size = len(controls) * len(cases), len(controls) + len(cases) + 1
        excess += (np.searchsorted(np.sort(values[controls]), values[cases]).sum() - pairs / 2) / size
        variance += pairs / (12 * size)
    return excess / math.sqrt(variance)
