"""Three or more classes, each with its column of probabilities."""

from collections.abc import Mapping, Sequence

import numpy as np

from mlhet.core.data.classes import REST, Classes
from mlhet.core.data.table import Table
from mlhet.core.effects.predictions import class_columns, sum_to_one
from mlhet.core.result import Account

MOST_CLASSES = 1000


def column_of_each_class(table: Table, label: str, among: Sequence[str]) -> dict[str, str] | None:
    """By the class's name. None unless there are three or more, and each has a column named after it."""
    column = table[label]
    if column.has_at_most(2) or not column.has_at_most(min(MOST_CLASSES, len(among))):
        return None
    return class_columns(
        [name for name in among if table[name].is_numeric and not table[name].is_whole], column
    )


def in_class_order(table: Table, label: str, columns: Sequence[str]) -> dict[str, str] | None:
    """For an array from scikit-learn's `predict_proba`, whose columns follow the sorted labels."""
    column = table[label]
    if len(columns) < 3 or not column.has_at_most(len(columns)) or column.has_at_most(len(columns) - 1):
        return None
    names = column.levels_as_written.names
    ordered = names if column.is_numeric or column.labels else sorted(names)
    return dict(zip(ordered, columns, strict=True)) if sum_to_one(table, columns) else None


def each_against_the_rest(table: Table, label: str, columns: Mapping[str, str]) -> dict[str, Classes]:
    """For each column, the two classes that it should tell apart."""
    levels = table[label].levels()
    members = {name: levels.codes == code for code, name in enumerate(levels.names)}
    return {
        columns[name]: Classes(rows, ~rows & (levels.codes >= 0), name, REST)
        for name, rows in members.items()
    }


def among_two_classes(
    table: Table, label: str, classes: Classes, columns: Mapping[str, str]
) -> tuple[str, np.ndarray, Account]:
    """The chance of the positive class for someone known to be in one of the two, such as p1 / (p0 + p1).

    Also a name for it. `table` no longer has the rows of the other classes.
    """
    levels = table[label].levels_as_written
    positive, negative = (
        [columns[levels.names[code]] for code in np.unique(levels.codes[rows])]
        for rows in (classes.is_positive, classes.is_negative)
    )
    name, part = " + ".join(positive), sum(table[each].as_printed() for each in positive)
    if len(positive + negative) == len(columns):
        return name, np.minimum(part, 1), Account()
    whole = part + sum(table[each].as_printed() for each in negative)
    share = np.divide(part, whole, out=np.full(table.n_rows, 0.5), where=whole != 0)
    return name, share, Account(understood=(f"{name} as a share of {' + '.join(positive + negative)}",))
