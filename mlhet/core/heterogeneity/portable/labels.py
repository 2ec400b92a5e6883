"""The new subjects' labels, if the file has any, matched to a model's classes."""

import numpy as np

from mlhet.core.data.classes import Classes, split_classes
from mlhet.core.data.column import Column
from mlhet.core.data.frames import column_for
from mlhet.core.data.names import Levels, listed
from mlhet.core.data.study_options import says_none
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError, listing
from mlhet.core.heterogeneity.portable.model import SiteModel
from mlhet.core.heterogeneity.portable.options import NewSubjects


def label_column(table: Table, model: SiteModel, given: NewSubjects) -> Column | None:
    """By default, the column of the name that the label had in training."""
    if given.label is None:
        return table[model.label] if table.knows(model.label) else None
    return None if says_none(given.label) else column_for(table, given.label, "--label")


def classes_like(column: Column, model: SiteModel, given: NewSubjects) -> Classes:
    """A class may be absent, as where only the controls are known yet."""
    levels = column.levels(known=[model.positive, model.negative, *listed(given.positive)])
    positive = given.positive if given.positive is not None else _present(model.positive, levels)
    negative = given.negative if given.negative is not None else _present(model.negative, levels)
    if positive is None and len(listed(negative)) < len(levels.names):
        raise InputError(
            f"The model tells {model.positive} from {model.negative}, but {column.name} holds "
            f"{listing(levels.names, 6)}. Say which is the model's {model.positive} with --positive, or "
            "score without labels with --label=none.",
            "--positive",
        )
    if positive is not None and len(levels.names) > 1:
        rest = model.negative if model.negative == "rest" else None
        return split_classes(column, positive, rest if negative is None else negative)
    is_labelled, nobody = levels.codes >= 0, np.zeros(len(column), bool)
    is_case = any(levels.position(each) is not None for each in listed(positive))
    cases, controls = (is_labelled, nobody) if is_case else (nobody, is_labelled)
    return Classes(cases, controls, model.positive, model.negative)


def _present(name: str, levels: Levels) -> list[str] | None:
    """A class of several labels is named as in "A or B"."""
    for names in ([name], name.split(" or ")):
        if found := [each for each in names if levels.position(each) is not None]:
            return found
    return None
