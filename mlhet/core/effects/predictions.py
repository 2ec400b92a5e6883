"""What tools write beside the truth: a predicted label, the confidence in it, each class's probability."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np

from mlhet.core.data.cells import FEW_LEVELS
from mlhet.core.data.classes import Classes, split_classes
from mlhet.core.data.column import Column
from mlhet.core.data.column_names import words
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError, listing
from mlhet.core.result import Account

PREDICTED = r".*(pred(ict|label|class|s?(_|\d|$))|(^|_|y)hat($|_)|estimated|fitted|guess|assigned).*"
_MAY_BE_PREDICTED = rf"{PREDICTED}|labels?"
_MAY_BE_CALLED = r"(.*_)?(class|output|call|decision|result|response|answer|verdict)"
"""Names that a prediction may have, but a covariate too."""
_CONFIDENCE = r".*(conf|prob|certain|softmax|posterior).*"
_MAY_BE_CONFIDENCE = rf"{_CONFIDENCE}|.*(score|pred).*|p"


def _may_be_confidence(values: np.ndarray, name: str) -> bool:
    """A quick test, which spares most scores a look at the other columns."""
    if not re.fullmatch(_MAY_BE_CONFIDENCE, words(name)):
        return False
    whole = _certainty(values, name)
    return bool(np.fmin.reduce(values) >= whole / 100 and np.fmax.reduce(values) <= whole)


def is_confidence_in(predicted: Column | None, values: np.ndarray, name: str) -> bool:
    """Whether the values may each be the probability of the class that was predicted for their row."""
    if not _may_be_confidence(values, name):
        return False
    whole, n_classes = _certainty(values, name), len(predicted.levels_as_written.names) if predicted else 2
    if np.fmin.reduce(values) >= whole / max(n_classes, 2):
        return True
    # With a threshold of 0.35, one class's confidence is at least 0.35, and the other's at least 0.65.
    sides = _sides(predicted, values) if predicted and n_classes == 2 else []
    return sum(side.min() for side in sides) >= 0.999 * whole and min(map(np.median, sides)) >= whole / 2


def is_cut_of(label: Column, scores: np.ndarray) -> bool:
    """Whether one threshold on the scores gives the label. Rounding may put both classes at it."""
    sides = _sides(label, scores)
    return bool(sides and (sides[0].max() <= sides[1].min() or sides[1].max() <= sides[0].min()))


def _sides(label: Column, scores: np.ndarray) -> list[np.ndarray]:
    """The scores of the label's two classes; nothing if either has none."""
    sides = [scores[(label.levels_as_written.codes == side) & ~np.isnan(scores)] for side in (0, 1)]
    return sides if all(map(len, sides)) else []


def sum_to_one(table: Table, names: Collection[str]) -> bool:
    """As the probabilities of all the classes do, if rounded to two decimals."""
    return not np.any(abs(sum(table[name].numbers() for name in names) - 1) > 0.0055 * len(names))


def probability_columns(table: Table, among: Sequence[str], label: Column) -> dict[str, str]:
    """For each class, the column named after it, as p0 and p1 are; empty unless they sum to 1."""
    levels, found = label.levels_as_written, {}
    for level, written in zip(levels.names, levels.written, strict=True):
        spellings = "|".join(re.escape(name.casefold()) for name in (level, written))
        pattern = rf"(.*[^\w-]|.*_|p|prob[a-z]*|class)?(?<!no[nt][\W_])({spellings})(\.0)?[\W_]*(prob[a-z]*)?"
        if len(names := [name for name in among if re.fullmatch(pattern, name.casefold())]) != 1:
            return {}
        found[level] = names[0]
    return found if sum_to_one(table, found.values()) else {}


def predicted_labels(table: Table, besides: Sequence[str]) -> list[str]:
    names = table.named(f"{_MAY_BE_PREDICTED}|{_MAY_BE_CALLED}", [n for n in table.names if n not in besides])
    return [name for name in names if table[name].has_at_most(FEW_LEVELS)]


def as_probability(
    table: Table, score: str, values: np.ndarray, label: str, classes: Classes, is_guessed: bool
) -> tuple[np.ndarray, Account]:
    """A confidence in a predicted label as the positive class's probability. Any other score as it is."""
    is_of_one_class = any(words(score).endswith(f"_{words(name)}") for name in (classes.positive, "pos"))
    if is_of_one_class or not _may_be_confidence(values, score):
        return values, Account()
    possible = [n for n in predicted_labels(table, [label, score]) if _may_call(table[n], classes.positive)]
    possible = [name for name in possible if is_confidence_in(table[name], values, score)]
    plain = table.named(_MAY_BE_PREDICTED, possible)
    shared = [len({*words(name).split("_")} & {*words(score).split("_")}) for name in plain]
    plain = [name for name, count in zip(plain, shared, strict=True) if count == max(shared)]
    if len(plain) == 1 and (calls := _calls(table[plain[0]], table[label], classes)) is not None:
        says_so = "conf" in words(score)
        if not (calls == 0).any() or (not says_so and _rises_with(calls, values)):
            return values, Account()
        if says_so or not _rises_with(calls, values, but_for=0.1):
            flipped = np.round(_certainty(values, score) - values, 15)
            said = f"{score}, the confidence in {plain[0]}, turned into the probability of {classes.positive}"
            return np.select([calls == 1, calls == 0], [values, flipped], np.nan), Account(understood=(said,))
    if not possible and not ("confidence" in words(score) and is_confidence_in(None, values, score)):
        return values, Account()
    doubt = (
        f'"{listing([score])}" is never low, so it may be the confidence in the predicted class, whose AUC '
        "means nothing."
    )
    if is_guessed:
        advice = "Save the probability of the positive class; if this is it, name it with --score."
        raise InputError(table.placed(f"{doubt} {advice}"), "--score")
    return values, Account(cautions=(doubt,))


def _rises_with(calls: np.ndarray, values: np.ndarray, but_for: float = 0) -> bool:
    """As the positive class's own probability does, if cut above 0.5. `but_for` is a share of each side."""
    called, others = (values[(calls == side) & ~np.isnan(values)] for side in (1, 0))
    return bool(
        len(called) and len(others) and np.quantile(others, 1 - but_for) <= np.quantile(called, but_for)
    )


def _may_call(column: Column, positive: str) -> bool:
    """A prediction among more than two classes has a plain name, and the positive class among its values."""
    levels = column.levels_as_written
    is_plain = re.fullmatch(_MAY_BE_PREDICTED, words(column.name)) is not None
    return len(levels.names) <= 2 or (is_plain and levels.position(positive) is not None)


def _certainty(values: np.ndarray, name: str) -> float:
    return 100 if re.fullmatch(_CONFIDENCE, words(name)) and np.fmax.reduce(values) > 1 else 1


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
