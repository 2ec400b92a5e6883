"""A trial's arms: who had which, with what chance, and at what cost."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from mlhet.core.data.column import Column
from mlhet.core.data.frames import column_for
from mlhet.core.data.names import Levels, listed
from mlhet.core.data.options import as_number
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError, listing
from mlhet.core.treatment.trial.patients import Arm, share_chances

MAX_ARMS = 10
FEWEST_IN_ARM = 10
_IMPLAUSIBLE_Z = 5


class Arms(NamedTuple):
    levels: Levels
    """Only the arms to compare. Their positions are the arms' codes, and any other row has −1."""
    values: tuple[Arm, ...]
    """As the user's data hold them, so that a recommendation can be compared with those data."""
    others: np.ndarray
    """True for the patients of an arm that is not compared."""


def read_arms(column: Column, wanted: object) -> Arms:
    # An arm that is asked for is an arm, even if its name could be a code for a missing value.
    levels = column.levels(known=wanted)
    if len(levels.names) < 2:
        raise InputError(
            f"Column {column.name} has {levels.too_few('arm')}; --arm needs two or more.", "--arm"
        )
    arms = levels.only(sorted(levels.find_all(wanted, "--arms")) or range(len(levels.names)))
    if not 2 <= len(arms.names) <= MAX_ARMS:
        raise InputError(
            f"Column {column.name} has {len(levels.names):,} arms ({listing(levels.names, 6)}). "
            f"Check --arm, or pick from 2 to {MAX_ARMS} different ones with --arms=A,B.",
            "--arms",
        )
    values = (_as_held(column, name, int(np.argmax(arms.codes == k))) for k, name in enumerate(arms.names))
    return Arms(arms, tuple(values), (arms.codes < 0) & (levels.codes >= 0))


def _as_held(column: Column, name: str, row: int) -> Arm:
    """A number stays a number. A file has no types, so there any plain whole number is one."""
    if isinstance(column.cells, np.ndarray) and not column.labels:
        value = column.cells[row].item()
        return value if isinstance(value, int) else int(value) if value.is_integer() else float(name)
    is_whole = name.removeprefix("-").isdecimal() and str(int(name)) == name
    return int(name) if is_whole and column.origin.sources[0] and column.is_numeric else name


def check_arm_sizes(arms: Levels, given: np.ndarray) -> None:
    for name, size in zip(arms.names, np.bincount(given, minlength=len(arms.names)), strict=True):
        if size < FEWEST_IN_ARM:
            advice = (
                " Correct its spelling, or pick the other arms with --arms." if len(arms.names) > 2 else ""
            )
            raise InputError(
                f"Arm {listing([name])} of {arms.column} has {size:,} patient{'s' * int(size != 1)} "
                f"to analyse, and each arm needs at least {FEWEST_IN_ARM}.{advice}",
                "--arms" if advice else "--arm",
            )


def read_costs(cost: object, arms: Levels, is_chance: bool) -> tuple[float, ...]:
    """By the arms' codes, or nothing if every arm is free."""
    costs: dict[int, float] = {}
    for arm, amount in _by_arm(cost, "--cost", f"ARM=X, such as {arms.names[0]}=2"):
        code, number = arms.find(arm, "--cost"), as_number(amount)
        if code in costs:
            raise InputError(f"--cost is given twice for {arms.names[code]}.", "--cost")
        if not abs(number) < (1 if is_chance else 1e100):
            units = "a difference in chance, below 1: 0.05 for five points" if is_chance else "a number"
            raise InputError(
                f"The --cost of {arms.names[code]} must be {units}, not {listing([amount])}.", "--cost"
            )
        costs[code] = number
    return tuple(costs.get(code, 0.0) for code in range(len(arms.names))) if any(costs.values()) else ()


def _by_arm(given: object, option: str, form: str) -> list[tuple[Any, Any]]:
    """The pairs in a mapping, or in words such as "a=1" and "a=1,b=2"."""
    if isinstance(given, Mapping):
        return list(given.items())
    pairs = []
    for entry in map(str, listed(given)):
        parts = entry.split(",")
        for part in parts if all("=" in part for part in parts) else [entry]:
            arm, equals, value = part.rpartition("=")
            if not equals:
                raise InputError(f"{option} takes {form}, not {listing([entry])}.", option)
            pairs.append((arm.strip(), value.strip()))
    return pairs


def propensity_columns(table: Table, arms: Levels, propensity: object, treated: object) -> dict[int, Column]:
    """By the arm whose probability each holds: that of every arm, of one out of two, or of none."""
    named = None if treated is None else arms.find(treated, "--treated")
    if propensity is None:
        return {}
    form = ",".join(f"{name}=COLUMN" for name in arms.names[:3]) + ",..." * (len(arms.names) > 3)
    is_listed = isinstance(propensity, str) and "=" in propensity and not table.knows(propensity)
    if is_listed or isinstance(propensity, Mapping):
        # The probability of an arm that --arms leaves out is not needed.
        given = {arms.position(arm): each for arm, each in _by_arm(propensity, "--propensity", form)}
    elif len(arms.names) == 2 and named is None:
        raise InputError(
            f"Say with --treated which arm {_column(table, propensity).name} is the probability of: "
            f"{' or '.join(arms.names)}.",
            "--treated",
        )
    else:
        given = {named: propensity}
    columns = {code: _column(table, each) for code, each in given.items() if code is not None}
    if len(columns) != len(arms.names) and (len(columns), len(arms.names)) != (1, 2):
        raise InputError(f"--propensity needs a column for each arm, in the form {form}.", "--propensity")
    return columns


def _column(table: Table, given: object) -> Column:
    is_number = isinstance(given, float | int | np.number)
    return column_for(table, np.full(table.n_rows, given) if is_number else given, "--propensity")


def chances_of(
    columns: Mapping[int, Column], rows: np.ndarray, given: np.ndarray, names: Sequence[str]
) -> np.ndarray:
    """Patients by arms, for these rows of the table. Without columns, an arm's chance is its share."""
    if not columns:
        return share_chances(given, len(names))
    chances = np.empty((len(rows), len(names)))
    for code, column in columns.items():
        chance = column.numbers()[rows]
        if outside := np.count_nonzero(~((chance > 0) & (chance < 1))):
            raise InputError(
                f"A propensity must lie strictly between 0 and 1, and {outside:,} in {column.name} "
                "(--propensity) do not.",
                "--propensity",
            )
        chances[:, code] = chance
        if len(columns) == 1:
            chances[:, 1 - code] = 1 - chance
    if len(columns) > 1:
        chances /= chances.sum(axis=1, keepdims=True)  # out of the arms that are compared
    for code, column in columns.items():
        _check_fit(chances[:, code], given == code, column.name, names[code])
    return chances


def _check_fit(chance: np.ndarray, had_it: np.ndarray, column: str, arm: str) -> None:
    """Propensities of the wrong arm, or out of more arms than these, miss in their mean or their slope."""
    for direction in (np.ones(len(chance)), chance - chance.mean()):
        spread = math.sqrt(direction**2 @ (chance * (1 - chance)))
        if abs(direction @ (had_it - chance)) > _IMPLAUSIBLE_Z * spread + 1e-9:
            raise InputError(
                f"{column} does not fit as the probability of {arm}: it averages "
                f"{chance[had_it].mean():.2f} in that arm and {chance[~had_it].mean():.2f} outside it, "
                f"and {had_it.mean():.0%} had {arm}. Check --treated and --propensity.",
                "--treated",
            )
