"""A table of published studies: each one's size and accuracy."""

from dataclasses import dataclass

import numpy as np

from mlhet.core.data.cells import MISSING
from mlhet.core.data.column import Column
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError
from mlhet.core.result import Account

_ACCURACY = r"(balanced_)?acc(uracy)?"
_USUAL_NAMES = {
    "--size": r"(total_)?(n|size|sample_?size|(n_)?subjects)(_total)?|n_train",
    "--accuracy": rf"((train(ing)?|cv|loocv)_)?{_ACCURACY}(_(train|cv))?",
    "--test-accuracy": rf"(test|external|replication)_{_ACCURACY}|{_ACCURACY}_test",
    "--name": r"study(_(name|id))?|name|(first_)?authors?|reference|paper|row_name",
}


@dataclass(frozen=True, eq=False)
class Studies:
    sizes: np.ndarray
    accuracies: np.ndarray
    test_accuracies: np.ndarray | None
    names: list[str]
    account: Account


def load_studies(
    table: Table,
    *,
    size: str | None = None,
    accuracy: str | None = None,
    test_accuracy: str | None = None,
    name: str | None = None,
) -> Studies:
    given = {"--size": size, "--accuracy": accuracy, "--test-accuracy": test_accuracy, "--name": name}
    named = {option: table.find(column, option) for option, column in given.items() if column}
    for option, column in named.items():
        if list(named.values()).count(column) > 1:
            raise InputError(f'{option} and another option name the same column, "{column}".', option)
    free = [column for column in table.names if column not in named.values()]
    size, accuracy = (
        named.get(option) or table.guess(_USUAL_NAMES[option], option, free)
        for option in ("--size", "--accuracy")
    )
    test_accuracy = named.get("--test-accuracy")
    if not test_accuracy and table.named(_USUAL_NAMES["--test-accuracy"], free):
        test_accuracy = table.guess(_USUAL_NAMES["--test-accuracy"], "--test-accuracy", free)
    name = named.get("--name") or next(iter(table.named(_USUAL_NAMES["--name"], free)), None)
    titles = table[name].texts() if name else [""] * table.n_rows
    found = {"size": size, "accuracy": accuracy, "test accuracy": test_accuracy, "name": name}
    used = ", ".join(f"{role} from {column}" for role, column in found.items() if column)
    return Studies(
        sizes=_measured(table[size], high=np.inf),
        accuracies=_measured(table[accuracy], high=100),
        test_accuracies=_measured(table[test_accuracy], high=100) if test_accuracy else None,
        names=[title if title not in MISSING else f"study {i}" for i, title in enumerate(titles, 1)],
        account=table.account(found.values()) + Account(notes=(f"Columns: {used}.",)),
    )


def _measured(column: Column, high: float) -> np.ndarray:
    """A study may well have 999 subjects, or an accuracy of 99, so only what is impossible can be a code."""
    return column.numbers(span=(0, high))
