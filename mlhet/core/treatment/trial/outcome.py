"""An outcome that is not censored: a number, or one of two values."""

import numpy as np

from mlhet.core.data.column import Column
from mlhet.core.errors import InputError, listing


def benefit_of(
    column: Column, rows: np.ndarray, lower_is_better: bool, good: object
) -> tuple[np.ndarray, str | None]:
    """The outcome of these rows turned so that higher is better, and the good value if it has only two."""
    name, numbers = column.name, column.numbers()[rows] if column.is_numeric else None
    if numbers is not None and np.any((numbers > numbers.min()) & (numbers < numbers.max())):
        if good is not None:
            raise InputError(
                f"--good is for an outcome with two values, and {name} has {len(np.unique(numbers)):,}. "
                "Higher numbers count as better, unless you give --lower-is-better.",
                "--good",
            )
        check_finite(numbers, name)
        return -numbers if lower_is_better else numbers, None
    levels = column.levels()
    codes = levels.codes[rows]
    present = np.unique(codes).tolist()
    names = [levels.names[code] for code in present]
    if len(names) == 1:
        raise InputError(f"The outcome {name} is {listing(names)} for every patient.", "--outcome")
    if len(names) > 2:
        raise InputError(
            f"The outcome {name} (--outcome) must be numbers or have two values, "
            f"and it has {listing(names, 4)}.",
            "--outcome",
        )
    lower = int(codes[numbers.argmin()]) if numbers is not None and lower_is_better else None
    best = lower if good is None else levels.find(good, "--good")
    if best not in present:
        raise InputError(
            f"The outcome {name} has two values ({listing(names)}). Name the good one with --good.", "--good"
        )
    if lower_is_better and best != lower:
        raise InputError(
            f"--good says which value of {name} is better. Leave out --lower-is-better.", "--good"
        )
    return (codes == best).astype(float), names[present.index(best)]


def check_finite(numbers: np.ndarray, name: str) -> None:
    if not np.all(np.abs(numbers) < 1e100):
        raise InputError(f"The outcome {name} (--outcome) holds infinite or enormous values.", "--outcome")
