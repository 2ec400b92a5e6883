"""All the signs that concern a table of labels and scores."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from mlhet.core.data.assumptions.follow_up import check_follow_up, may_show_follow_up
from mlhet.core.data.assumptions.stacking import Rows, check_stacking, may_show_stacking
from mlhet.core.data.assumptions.weights import check_weights, may_show_weights
from mlhet.core.data.classes import Classes
from mlhet.core.data.table import Table


def check_scores(
    table: Table,
    free: Sequence[str],
    *,
    label: str,
    classes: Classes,
    scores: Mapping[str, np.ndarray],
    by: str | None,
    guessed_id: str | None,
    answered: Collection[str],
) -> str | None:
    """Raises a `Stop` at the first sign that the user has not answered.

    `free` are the columns without a role. `answered` are the flags that were given, if only as none.
    Returns the column of subjects, if the groups of `by` prove to hold the same ones.
    """
    free = [name for name in free if name != guessed_id]
    groups = table[by] if by else None
    subjects, score = None, next(iter(scores.values()))
    if "--id" not in answered:
        subjects = check_stacking(table, free, Rows(classes, score, groups), guessed_id)
    if "--time" not in answered:
        check_follow_up(table, free, label, classes, score)
    if "--count" not in answered and "--sample-weight" not in answered:
        check_weights(table, free, classes, [*scores.values(), *([] if groups is None else [groups.ids()])])
    return subjects


def columns_to_watch(head: Table, free: Sequence[str]) -> list[str]:
    """Those that a long file must keep for `check_scores`, judged by its first rows."""
    return [*may_show_follow_up(head, free), *may_show_weights(head, free), *may_show_stacking(head, free)]
