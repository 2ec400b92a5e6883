"""A table of published studies: each one's size and accuracy."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mlhet.core.data.column_names import words
from mlhet.core.data.reading import Reading
from mlhet.core.errors import InputError, listing
from mlhet.files.table import Table, read_table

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
    notes: tuple[str, ...]


def load_studies(
    path: Path,
    reading: Reading,
    *,
    size: str | None = None,
    accuracy: str | None = None,
    test_accuracy: str | None = None,
    name: str | None = None,
) -> Studies:
    table = read_table(path, reading)
    given = {"--size": size, "--accuracy": accuracy, "--test-accuracy": test_accuracy, "--name": name}
    named = {option: table.find(column, option) for option, column in given.items() if column}
    for option, column in named.items():
        if list(named.values()).count(column) > 1:
            raise InputError(f'{option} and another option name the same column, "{column}".', option)
    found = {option: named.get(option) or _guess(table, option, list(named.values())) for option in given}
    size, accuracy, test_accuracy, name = found.values()
    if size is None or accuracy is None:
        option = "--size" if size is None else "--accuracy"
        raise InputError(
            f"Say which column of {table.source} holds each study's {option[2:]}, with {option}: "
            f"{listing(table.names)}.",
            option,
        )
    titles = table.categories(name, fold_case=False) if name else [None] * table.n_rows
    used = ", ".join(
        f"{option[2:].replace('-', ' ')} from {column}" for option, column in found.items() if column
    )
    return Studies(
        sizes=table.numbers(size),
        accuracies=table.numbers(accuracy),
        test_accuracies=table.numbers(test_accuracy) if test_accuracy else None,
        names=[title if isinstance(title, str) else f"study {i}" for i, title in enumerate(titles, 1)],
        notes=(*table.notes, f"Columns: {used}."),
    )


def _guess(table: Table, option: str, taken: list[str]) -> str | None:
    matches = [
        name for name in table.names if name not in taken and re.fullmatch(_USUAL_NAMES[option], words(name))
    ]
    if len(matches) > 1 and option != "--name":
        raise InputError(f"Choose among the columns {listing(matches)} with {option}.", option)
    return matches[0] if matches else None
