"""What tools write beside the truth: a predicted label, the confidence in it, each class's probability."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from mlhet.core.data.cells import FEW_LEVELS
from mlhet.core.data.classes import Classes, plain_positive
from mlhet.core.data.column import Column
from mlhet.core.data.column_names import words
from mlhet.core.data.table import Table
from mlhet.core.result import Account

PREDICTED = r".*(pred(ict|label|class|s?(_|\d|$))|(^|_|y)hat($|_)|estimated|fitted|guess|assigned).*"
_MAY_BE_PREDICTED = rf"{PREDICTED}|labels?|(.*_)?(class|output|call|decision|result|response|answer|verdict)"
_IN_PER_CENT = r".*(conf|prob|certain|softmax|posterior).*"
_MAY_BE_CONFIDENCE = rf"{_IN_PER_CENT}|.*(score|pred).*|p"
_SAYS_CONFIDENCE = r".*(conf|certain|(^|_)max).*"
# As PyCaret 2, PyCaret 3 and Weka name a predicted label and the confidence in it.
_TOOLS_PAIRS = {("label", "score"), ("prediction_label", "prediction_score"), ("predicted", "prediction")}
_ROLE = re.compile(r"y|hat|(pred|prob|conf|certain|score|label|class|max|softmax)[a-z]*")
"""The words of a name that say what a column is. Any others say which model it is from."""


def decides(score: Column, label: Column) -> bool:
    """Whether the label is the score cut at a point, or the score may be a confidence in it."""
    codes, values = label.levels_as_written.codes, score.numbers()
    is_cut = _rises(codes, values) or _rises(codes, -values)
    return is_cut or (label.has_at_most(2) and _may_be_confidence(score, label))


def sum_to_one(table: Table, names: Collection[str]) -> bool:
    """As the probabilities of all the classes do, if rounded to two decimals."""
    return not np.any(abs(sum(table[name].numbers() for name in names) - 1) > 0.0055 * len(names))


def probability_of(positive: str, table: Table, among: Sequence[str], label: Column) -> str | None:
    """The column named after a class, where each class has one, as p0 and p1 are, and they sum to 1."""
    found = class_columns(among, label)
    return found.get(positive) if found and sum_to_one(table, found.values()) else None


def class_columns(among: Sequence[str], label: Column) -> dict[str, str] | None:
    """The column that is named after each class; None unless each has its own."""
    levels, found = label.levels_as_written, {}
    for level, written in zip(levels.names, levels.written, strict=True):
        spellings = "|".join(re.escape(name.casefold()) for name in (level, written))
        pattern = rf"(.*[^\w-]|.*_|p|prob[a-z]*|class)?(?<!no[nt][\W_])({spellings})(\.0)?[\W_]*(prob[a-z]*)?"
        if len(names := [name for name in among if re.fullmatch(pattern, name.casefold())]) != 1:
            return None
        found[level] = names[0]
    return found if len({*found.values()}) == len(found) else None


def predicted_labels(table: Table) -> list[str]:
    return [name for name in table.named(_MAY_BE_PREDICTED) if table[name].has_at_most(FEW_LEVELS)]


def prediction_for(table: Table, score: Column, label: str, classes: Classes) -> tuple[str | None, str]:
    """The predicted label that a score is surely the confidence in; or else a doubt, if there is one."""
    name = words(score.name)
    is_of_one_class = name.endswith((f"_{words(classes.positive)}", "_pos"))
    says_so = re.fullmatch(_SAYS_CONFIDENCE, name) is not None
    others = [] if is_of_one_class else [n for n in predicted_labels(table) if n not in (label, score.name)]
    possible = [other for other in others if _may_be_confidence(score, table[other])]
    for predicted in possible:
        if (calls := _calls(table[predicted], table[label], classes)) is None:
            continue
        if not (calls == 0).any() or (not says_so and _rises(calls, score.numbers())):
            return None, ""  # the positive class's own probability, cut above 0.5
        if _are_of_one_model(words(predicted), name, says_so):
            return predicted, ""
    if possible or (says_so and not is_of_one_class and _may_be_confidence(score, None)):
        return None, (
            f'"{score.name}" is never low, so it may be the confidence in the predicted class, whose AUC '
            "means nothing. If it is, name the column of predicted labels with --predicted."
        )
    return None, ""


def as_probability(
    table: Table, score: str, predicted: str, label: str, classes: Classes
) -> tuple[np.ndarray, Account]:
    """The confidence in a predicted label, as the positive class's probability."""
    if (calls := _calls(table[predicted], table[label], classes)) is None:
        raise table.error(f'"{predicted}" and "{label}" must hold the same two classes.', "--predicted")
    values = table[score].as_printed()
    flipped = np.round((100 if np.fmax.reduce(values) > 1 else 1) - values, 15)
    said = f"{score}, the confidence in {predicted}, turned into the probability of {classes.positive}"
    return np.select([calls == 1, calls == 0], [values, flipped], np.nan), Account(understood=(said,))


def _may_be_confidence(score: Column, predicted: Column | None) -> bool:
    """Whether the values may each be the probability of the class that was predicted for their row."""
    name, values = words(score.name), score.numbers()
    whole = 100 if re.fullmatch(_IN_PER_CENT, name) and np.fmax.reduce(values) > 1 else 1
    if not re.fullmatch(_MAY_BE_CONFIDENCE, name) or not np.fmax.reduce(values) <= whole:
        return False
    n_classes = len(predicted.levels_as_written.names) if predicted else 2
    if np.fmin.reduce(values) >= whole / max(n_classes, 2):
        return True
    # With a threshold of 0.35, one class's confidence is at least 0.35, and the other's at least 0.65.
    sides = _sides(predicted.levels_as_written.codes, values) if predicted and n_classes == 2 else []
    return sum(side.min() for side in sides) >= 0.999 * whole and min(map(np.median, sides)) >= whole / 2


def _are_of_one_model(predicted: str, score: str, says_confidence: bool) -> bool:
    """As svm_pred and svm_prob are. A bare "prob" may be any model's."""
    own, other = ({w for w in name.split("_") if not _ROLE.fullmatch(w)} for name in (predicted, score))
    is_plain = says_confidence or (predicted, score) in _TOOLS_PAIRS
    return own == other and bool(own or is_plain)


def _rises(codes: np.ndarray, values: np.ndarray) -> bool:
    """Whether one threshold on the values tells code 1 from code 0. Rounding may put both at it."""
    sides = _sides(codes, values)
    return bool(sides and sides[0].max() <= sides[1].min())


def _sides(codes: np.ndarray, values: np.ndarray) -> list[np.ndarray]:
    """The values at the codes 0 and 1; nothing if either has none."""
    sides = [values[(codes == side) & ~np.isnan(values)] for side in (0, 1)]
    return sides if all(map(len, sides)) else []


def _calls(predicted: Column, label: Column, classes: Classes) -> np.ndarray | None:
    """1 where the prediction is the positive class, 0 where it is the other, and −1 where there is none."""
    levels, truth = predicted.levels_as_written, label.levels_as_written
    positions, positive = [truth.position(name) for name in levels.names], truth.position(classes.positive)
    if len(truth.names) == 2 and None not in positions:
        return np.array([*(position == positive for position in positions), -1])[levels.codes]
    # The predictions may be 1 and 0 where the labels are yes and no.
    called, plain = plain_positive(levels), plain_positive(truth)
    if called is None or plain is None:
        return None
    return np.where(levels.codes < 0, -1, (levels.codes == called) == (plain == positive))
