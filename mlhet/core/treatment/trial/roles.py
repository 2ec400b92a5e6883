"""The columns of a trial that are not markers: the arm, the outcome and the propensity."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from mlhet.core.data.design import as_numbers, categories, level_key, level_name
from mlhet.core.errors import InputError, listing
from mlhet.core.treatment.trial.patients import Arm, arm_shares

_IMPLAUSIBLE_Z = 5


def two_arms(
    column: np.ndarray, name: str, wanted: Sequence[Any] | None
) -> tuple[np.ndarray, tuple[Arm, Arm]]:
    """±1 for the two arms, 0 for any other and NaN for none; and what the data call +1 and −1.

    The first to appear is +1, so that the arms' names cannot affect a result.
    """
    codes, levels = categories(column)
    if wanted is not None:
        chosen = sorted({_level(arm, levels, name, "--arms") for arm in wanted})
        if len(chosen) < 2 or len(wanted) != len(chosen):
            raise InputError(f"--arms takes two different arms of {name}: {listing(levels)}.", "--arms")
    elif len(levels) > 10:
        raise InputError(
            f"Column {name} has {len(levels):,} arms ({listing(sorted(levels), 6)}). "
            "Pick two with --arms=A,B.",
            "--arms",
        )
    elif len(levels) < 2:
        found = f"one arm ({listing(levels)})" if levels else "no values"
        raise InputError(f"Column {name} has {found}, and --arm needs a column with two.", "--arm")
    else:
        chosen = list(range(len(levels)))
    place = np.select([codes == code for code in chosen] + [codes < 0], [*range(len(chosen)), np.nan], -1)
    return place, tuple(_plain(column[np.argmax(codes == code)]) for code in chosen)


def benefit_of(
    column: np.ndarray, name: str, lower_is_better: bool, good: Any
) -> tuple[np.ndarray, str | None]:
    """The outcome turned so that higher is better, and the good value if it has only two."""
    numeric = column.dtype.kind in "biuf"
    if numeric and good is None and np.any((column > column.min()) & (column < column.max())):
        return _continuous(column, name, lower_is_better), None
    codes, levels = categories(column)
    if len(levels) == 1:
        raise InputError(f"The outcome {name} is {listing(levels)} for every patient.", "--outcome")
    if len(levels) > 2:
        if good is None:
            return _continuous(column, name, lower_is_better), None
        raise InputError(
            f"--good is for an outcome with two values, and {name} has {len(levels):,}. "
            "Higher numbers count as better, unless you give --lower-is-better.",
            "--good",
        )
    lower = int(codes[column.argmin()]) if numeric and lower_is_better else None
    best = lower if good is None else _level(good, levels, name, "--good")
    if best is None:
        raise InputError(
            f"The outcome {name} has two values ({listing(sorted(levels))}). Name the good one with --good.",
            "--good",
        )
    if lower_is_better and best != lower:
        raise InputError(
            f"--good says which value of {name} is better. Leave out --lower-is-better.", "--good"
        )
    return (codes == best).astype(float), levels[best]


def received_propensity(
    column: np.ndarray | None, name: str | None, sign: np.ndarray, arms: tuple[Arm, Arm], treated: Any
) -> np.ndarray:
    """The probability of the arm received: from that of the `treated` arm, or else the arm's share."""
    levels = [level_name(arm) for arm in arms]
    which = None if treated is None else _level(treated, levels, "the arms", "--treated")
    if column is None:
        return arm_shares(sign)
    if which is None:
        raise InputError(
            f"Say with --treated which arm {name} is the probability of: {' or '.join(levels)}.", "--treated"
        )
    chance = as_numbers(column, f"The propensity {name}", "--propensity")
    if outside := np.count_nonzero(~((chance > 0) & (chance < 1))):
        raise InputError(
            f"A propensity must lie strictly between 0 and 1, "
            f"and {outside:,} in {name} (--propensity) do not.",
            "--propensity",
        )
    is_treated = sign == (1 if which == 0 else -1)
    # Propensities of the wrong arm, or out of more than these two, miss in their mean or their slope.
    for direction in (np.ones(len(chance)), chance - chance.mean()):
        spread = np.sqrt(direction**2 @ (chance * (1 - chance)))
        if abs(direction @ (is_treated - chance)) > _IMPLAUSIBLE_Z * spread + 1e-9:
            raise InputError(
                f"{name} does not fit as the probability of {levels[which]} rather than {levels[1 - which]}: "
                f"it averages {chance[is_treated].mean():.2f} and {chance[~is_treated].mean():.2f} "
                f"in those arms, and {is_treated.mean():.0%} had {levels[which]}. "
                "Check --treated and --propensity.",
                "--treated",
            )
    return np.where(is_treated, chance, 1 - chance)


def _continuous(column: np.ndarray, name: str, lower_is_better: bool) -> np.ndarray:
    try:
        values = as_numbers(column, name)
    except InputError:
        raise InputError(
            f"The outcome {name} (--outcome) must be numbers or have two values, "
            f"and it has {listing(categories(column)[1], 4)}.",
            "--outcome",
        ) from None
    if not np.all(np.abs(values) < 1e100):
        raise InputError(f"The outcome {name} (--outcome) holds infinite or enormous values.", "--outcome")
    return -values if lower_is_better else values


def _level(wanted: Any, levels: list[str], name: str, option: str) -> int:
    keys = [level_key(level) for level in levels]
    key = level_key(wanted)
    spellings = [key, key.casefold(), {"1": "true", "0": "false", "true": "1", "false": "0"}.get(key)]
    with suppress(ValueError):
        spellings += [level_key(float(key)), str(float(key))]
    for spelling in spellings:
        if spelling in keys:
            return keys.index(spelling)
    raise InputError(
        f"{option} names {listing([level_name(wanted)])}, which is not among the values of {name}: "
        f"{listing(sorted(levels), 6)}.",
        option,
    )


def _plain(value: Any) -> Arm:
    """As JSON can store it."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float):
        return int(value) if value.is_integer() else value
    return value if isinstance(value, int) else level_name(value)
