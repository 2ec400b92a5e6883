"""The signs that a row stands for more than one subject: sampling weights, and counts."""

import math
import re
from collections.abc import Sequence

import numpy as np

from mlhet.core.data.assumptions.stop import Answer, Stop
from mlhet.core.data.cells import FEW_LEVELS
from mlhet.core.data.classes import Classes
from mlhet.core.data.column_names import words
from mlhet.core.data.table import Table

_WEIGHT = r"(weights?|wgts?|wts?|w)"
_SAMPLING = re.compile(
    r"(.*_)?(sampl(e|ing)|samp|survey|svy|design|case|cohort|selection|inverse_prob[a-z]*|ip|p|pop(ulation)?|"
    rf"post_?strat[a-z]*|raking)_?(weights?|wgts?|wts?)(_.*)?|(.*_)?s?ip[stc]?w(_{_WEIGHT})?|"
    r"wt(mec|int|saf)(\dyr|prp)|perwt(\d\df)?|llcpwt|finalwg?t|fnlwgt"
)
_ANY_WEIGHT = re.compile(rf"(.*_)?{_WEIGHT}|pw")
_COUNT = re.compile(r"counts?|freq(uency)?|f_?weights?|(n|num|number)_?(of_)?(subjects|patients|people|obs)")
_ANY_COUNT = re.compile(rf"{_COUNT.pattern}|n|number|total|{_WEIGHT}|subjects|patients|people")
_MOST_STRATA = 12


def may_show_weights(head: Table, among: Sequence[str]) -> list[str]:
    """The columns that `check_weights` needs. To judge a column named "count", it needs all the others."""
    return list(among) if head.named(_COUNT, among) else _named_like_weights(head, among)


def _named_like_weights(table: Table, among: Sequence[str]) -> list[str]:
    return table.named(f"{_SAMPLING.pattern}|{_ANY_WEIGHT.pattern}|{_ANY_COUNT.pattern}", among)


def check_weights(table: Table, free: Sequence[str], classes: Classes, keys: Sequence[np.ndarray]) -> None:
    """Stop if a column looks like counts or sampling weights.

    `keys` are the scores and the groups. With the class, they would define the cells of a frequency table.
    """
    for name in _named_like_weights(table, free):
        values = table[name].values_or_none
        if values is None or not _could_weigh(values[classes.is_labelled]):
            continue
        if _are_counts(table, name, free, classes, keys):
            raise Stop(
                table.source,
                f'Each row seems to stand for "{name}" subjects, as in a table of frequencies.',
                "Is it a count?",
                [
                    Answer("Take each row that many times", {"--count": name}),
                    Answer("Take each row once", {"--count": "none"}),
                ],
            )
        if _are_sampling_weights(name, values, classes):
            raise Stop(
                table.source,
                f'"{name}" looks like sampling weights. Without them, the results describe the sample and '
                "not the population.",
                "Should the rows be weighted?",
                [
                    Answer("Weight the rows", {"--sample-weight": name}),
                    Answer("Take all rows alike", {"--sample-weight": "none"}),
                ],
            )


def _could_weigh(values: np.ndarray) -> bool:
    """Equal weights change nothing."""
    return len(values) > 0 and 0 <= np.fmin.reduce(values) < np.fmax.reduce(values)


def _are_sampling_weights(name: str, values: np.ndarray, classes: Classes) -> bool:
    """Whether the column holds sampling weights.

    One that is just called "weight" is taken for body weight, unless it has one value for each class or
    stratum, or its mean is 1.
    """
    if _SAMPLING.fullmatch(words(name)):
        return True
    if not _ANY_WEIGHT.fullmatch(words(name)):
        return False
    sides = [values[rows] for rows in (classes.is_positive, classes.is_negative)]
    by_class = all(len(side) > 2 and side.min() == side.max() for side in sides)
    distinct = np.unique(values[np.isfinite(values)])
    by_stratum = len(distinct) <= min(_MOST_STRATA, len(values) / 20) and np.any(
        distinct.round(1) != distinct
    )
    return by_class or bool(by_stratum) or math.isclose(np.nanmean(values), 1, abs_tol=1e-3)


def _are_counts(
    table: Table, name: str, free: Sequence[str], classes: Classes, keys: Sequence[np.ndarray]
) -> bool:
    """Whether the column holds counts: the other columns never repeat a combination, as subjects would."""
    if not (_ANY_COUNT.fullmatch(words(name)) and table[name].is_whole):
        return False
    others = [table[other] for other in free if other != name]
    factors = [column.ids() for column in others if column.has_at_most(2 * FEW_LEVELS)]
    if _COUNT.fullmatch(words(name)) and len(factors) == len(others) and np.nanmin(table[name].values) <= 1:
        return True  # nothing else was measured, so this is hardly a count of cells or of lesions
    return any(_each_once(classes, each) for each in (keys, [*keys, *factors])[: 1 + bool(factors)])


def _each_once(classes: Classes, keys: Sequence[np.ndarray]) -> bool:
    """Whether no combination of the keys occurs twice in a class, though many occur in both."""
    cells = np.column_stack([classes.is_positive, *keys])[classes.is_labelled]
    # Sorting whole rows is slow. Single columns mostly show that there are too many ties, or too few.
    distinct = [len(np.unique(key, equal_nan=False)) for key in cells.T[1:]]
    if 2 * math.prod(distinct) < len(cells) or len(cells) - max(distinct) < len(cells) / 4:
        return False
    shared = len(cells) - len(np.unique(cells[:, 1:], axis=0))
    return shared >= max(2, len(cells) / 4) and len(np.unique(cells, axis=0)) == len(cells)
