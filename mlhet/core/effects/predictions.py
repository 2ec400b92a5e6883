"""What tools write beside the truth: a predicted label, the confidence in it, each class's probability."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from mlhet.core.data.cells import FEW_LEVELS
from mlhet.core.data.classes import Classes, split_classes
from mlhet.core.data.column import Column
from mlhet.core.data.column_names import words
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError, listing

PREDICTED = r".*(pred|(^|_|y)hat($|_)|estimated|fitted|guess|assigned).*"
_MAY_BE_PREDICTED = rf"{PREDICTED}|labels?"
_MAY_BE_CONFIDENCE = r".*(conf|score|prob|pred|certain).*|p"


def is_at_least_even(values: np.ndarray, name: str, n_classes: int = 2) -> bool:
    """As the greatest of the classes' probabilities is."""
    if not re.fullmatch(_MAY_BE_CONFIDENCE, words(name)):
        return False
    whole = _certainty(values, name)
    return bool(np.fmin.reduce(values) >= whole / n_classes and np.fmax.reduce(values) <= whole)


def is_cut_of(label: Column, scores: np.ndarray) -> bool:
    """Whether one threshold on the scores gives the label. Rounding may put both classes at it."""
    codes = label.levels_as_written.codes
    sides = [scores[(codes == side) & ~np.isnan(scores)] for side in (0, 1)]
    if not all(map(len, sides)):
        return False
    return bool(sides[0].max() <= sides[1].min() or sides[1].max() <= sides[0].min())


def probability_columns(table: Table, among: Sequence[str], label: Column) -> dict[str, str]:
    """For each class, the column named after it, as p0 and p1 are; empty unless they sum to 1."""
    levels, found = label.levels_as_written, {}
    for level, written in zip(levels.names, levels.written, strict=True):
        spellings = "|".join(re.escape(name.casefold()) for name in (level, written))
        pattern = rf"(.*[^\w-]|.*_|p|prob[a-z]*|class)?(?<!no[nt][\W_])({spellings})(\.0)?[\W_]*(prob[a-z]*)?"
        if len(names := [name for name in among if re.fullmatch(pattern, name.casefold())]) != 1:
            return {}
        found[level] = names[0]
    total = sum(table[name].values for name in found.values())
    return {} if np.any(abs(total - 1) > 0.011 * len(found)) else found


def predicted_labels(table: Table, besides: Sequence[str]) -> list[str]:
    names = table.named(_MAY_BE_PREDICTED, [name for name in table.names if name not in besides])
    return [name for name in names if table[name].count_distinct(FEW_LEVELS) <= FEW_LEVELS]


def as_probability(
    table: Table, score: str, values: np.ndarray, label: str, classes: Classes, is_guessed: bool
) -> tuple[np.ndarray, str] | None:
    """A confidence in a predicted label as the positive class's probability, and that label's column.

    None for any other score.
    """
    is_of_one_class = any(words(score).endswith(f"_{words(name)}") for name in (classes.positive, "pos"))
    if is_of_one_class or not is_at_least_even(values, score, FEW_LEVELS):
        return None
    counts = {
        name: table[name].count_distinct(FEW_LEVELS) for name in predicted_labels(table, [label, score])
    }
    names = [name for name, n in counts.items() if n <= 2 or _names_the_class(table[name], classes.positive)]
    if not is_at_least_even(values, score, max([2, *(counts[name] for name in names)])):
        return None
    shared = [len({*words(name).split("_")} & {*words(score).split("_")}) for name in names]
    names = [name for name, count in zip(names, shared, strict=True) if count == max(shared)]
    if len(names) == 1 and (calls := _calls(table[names[0]], table[label], classes)) is not None:
        says_so = "conf" in words(score)
        if not (calls == 0).any() or (not says_so and _rises_with(calls, values)):
            return None
        flipped = np.round(_certainty(values, score) - values, 15)
        return np.select([calls == 1, calls == 0], [values, flipped], np.nan), names[0]
    if is_guessed and (names or "confidence" in words(score)):
        raise InputError(
            table.placed(
                f'"{listing([score])}" is never low, so it may be the confidence in the predicted '
                "class, whose AUC means nothing. Save the probability of the positive class; if this is "
                "it, name it with --score."
            ),
            "--score",
        )
    return None


def _names_the_class(predicted: Column, positive: str) -> bool:
    return predicted.levels_as_written.position(positive) is not None


def _certainty(values: np.ndarray, name: str) -> float:
    return 100 if "confidence" in words(name) and np.fmax.reduce(values) > 1 else 1


def _calls(predicted: Column, label: Column, classes: Classes) -> np.ndarray | None:
    """1 where the prediction is the positive class, 0 where it is the other, and −1 where there is none."""
    levels, truth = predicted.levels_as_written, label.levels_as_written
    positions = [truth.position(name) for name in levels.names]
    if None not in positions and len(truth.names) == 2 >= len(levels.names):
        sides = [truth.names[position or 0] == classes.positive for position in positions]
        return np.array([*sides, -1])[levels.codes]
    with suppress(InputError):  # 1 and 0 for yes and no
        called, plain = split_classes(predicted), split_classes(label)
        is_called = called.is_positive if plain.positive == classes.positive else called.is_negative
        return np.where(called.is_labelled, is_called, -1)
    return None


def _rises_with(calls: np.ndarray, values: np.ndarray) -> bool:
    """Then the score is the positive class's own, cut somewhere above 0.5."""
    called, others = values[calls == 1], values[calls == 0]
    return len(called) > 0 and bool(np.fmax.reduce(others) <= np.fmin.reduce(called))
