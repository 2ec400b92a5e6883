"""A table of published studies: each one's size and accuracy."""

from dataclasses import dataclass

import numpy as np

from mlhet.core.data.cells import MISSING
from mlhet.core.data.codes import codes_beyond
from mlhet.core.data.column import Column
from mlhet.core.data.table import Table, refuse_two_roles
from mlhet.core.errors import flag_of
from mlhet.core.heterogeneity.options import StudyColumns
from mlhet.core.result import Account

_ACCURACY = r"(balanced_)?acc(uracy)?"
_USUAL_NAMES = {
    "size": r"(total_)?(n|size|sample_?size|(n_)?subjects)(_total)?|n_train",
    "accuracy": rf"((train(ing)?|cv|loocv)_)?{_ACCURACY}(_(train|cv))?",
    "test_accuracy": rf"(test|external|replication)_{_ACCURACY}|{_ACCURACY}_test",
    "name": r"study(_(name|id))?|name|(first_)?authors?|reference|paper|row_name",
}


@dataclass(frozen=True, eq=False)
class Studies:
    sizes: np.ndarray
    accuracies: np.ndarray
    test_accuracies: np.ndarray | None
    names: list[str]
    account: Account


def load_studies(table: Table, columns: StudyColumns) -> Studies:
    named = {role: table.find(name, flag_of(role)) for role, name in vars(columns).items() if name}
    refuse_two_roles([table[name] for name in named.values()], "--accuracy")
    for role, usual in _USUAL_NAMES.items():
        possible = table.named(usual, [name for name in table.names if name not in named.values()])
        if role not in named and (possible or role in ("size", "accuracy")):
            named[role] = possible[0] if role == "name" else table.guess(usual, flag_of(role), possible)
    titles = table[named["name"]].texts() if "name" in named else [""] * table.n_rows
    used = ", ".join(f"{role.replace('_', ' ')} from {named[role]}" for role in _USUAL_NAMES if role in named)
    return Studies(
        sizes=_possible(table[named["size"]], np.inf),
        accuracies=_possible(table[named["accuracy"]], 100),
        test_accuracies=_possible(table[name], 100) if (name := named.get("test_accuracy")) else None,
        names=[title if title not in MISSING else f"study {i}" for i, title in enumerate(titles, 1)],
        account=table.account(named.values()) + Account(notes=(f"Columns: {used}.",)),
    )


def _possible(column: Column, most: float) -> np.ndarray:
    """The values, less impossible missing codes. A study may really have 999 subjects, or 99% accuracy."""
    return column.without_codes(dict.fromkeys(codes_beyond(column.values, 0, most), "missing"))
