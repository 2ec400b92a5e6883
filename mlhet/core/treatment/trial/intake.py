"""A user's markers, arms and outcomes, checked and turned into a `Trial`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, TypeAlias, TypedDict, Unpack

import numpy as np

from mlhet.core.data.design import Design, encode, names_and_length
from mlhet.core.data.labels import as_column
from mlhet.core.errors import InputError, listing
from mlhet.core.treatment.selection.choice import check_choice
from mlhet.core.treatment.trial.gaps import (
    MISSING,
    Gap,
    find_gaps,
    is_missing,
    missing_counts,
    missing_error,
    outcome_gap,
)
from mlhet.core.treatment.trial.order import in_canonical_order
from mlhet.core.treatment.trial.patients import Labels, Trial, share_chances
from mlhet.core.treatment.trial.roles import benefit_of, received_propensity, two_arms
from mlhet.core.treatment.trial.screening import screen

FEWEST_IN_ARM = 10
MAX_PATIENTS = 1_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 20_000_000

Markers: TypeAlias = Iterable[str | int] | str | int
"""Columns of X, by name or by position from 0."""


class TrialOptions(TypedDict, total=False):
    """How a trial is read: the keywords of `make_trial` that every analysis passes on."""

    arms: Sequence[Any] | None
    treated: Any
    propensity: Any
    lower_is_better: bool
    good: Any
    missing: str
    categorical: Markers


def as_trial(
    X: Any,
    arm: Any,
    outcome: Any,
    existing: Markers,
    markers: Markers | None,
    option: str,
    **options: Unpack[TrialOptions],
) -> Trial:
    """An analysis takes either the data or a trial that is already made."""
    if not isinstance(X, Trial):
        return make_trial(X, arm, outcome, existing=existing, markers=markers, option=option, **options)
    if arm is not None or outcome is not None or markers is not None or _listed(existing) or options:
        raise InputError("A Trial has its arms, outcome and markers already. Pass it without them.")
    return X


def make_trial(
    X: Any,
    arm: Any,
    outcome: Any,
    *,
    existing: Markers = (),
    markers: Markers | None = None,
    arms: Sequence[Any] | None = None,
    treated: Any = None,
    propensity: Any = None,
    lower_is_better: bool = False,
    good: Any = None,
    missing: str = "error",
    categorical: Markers = (),
    option: str = "--markers",
) -> Trial:
    """`arm`, `outcome` and `propensity` each hold a value for each row of X, or name one of its columns.

    `markers` are those besides `existing`; errors call them `option`. They default to the rest of X,
    unless X is a whole trial table, which holds columns measured after randomisation.
    """
    check_choice(missing, MISSING, "--missing")
    names, n = names_and_length(X)
    if markers is None and (isinstance(arm, str) or isinstance(outcome, str)):
        raise InputError(f"Name the markers with {option}: only those measured before randomisation.", option)
    used = _positions(names, existing, "--existing")
    n_existing = len(used)
    if markers is None:
        markers = [j for j in range(len(names)) if j not in used]
    used += _positions(names, markers, option)
    given = {"arm": arm, "outcome": outcome, **({} if propensity is None else {"propensity": propensity})}
    roles = {role: _role(X, names, n, column, role) for role, column in given.items()}
    _check_distinct(
        [names[j] for j in used], [column for column in given.values() if isinstance(column, str)], option
    )
    if len(used) == n_existing:
        raise InputError(f"Name at least one marker with {option}.", option)
    _check_size(n, len(used), option)

    (arm_name, arm), (outcome_name, outcome) = roles["arm"], roles["outcome"]
    sign, arm_values = two_arms(arm, arm_name, arms)
    rows = np.flatnonzero(sign != -1)
    notes = [f"Left out {_patients(n - len(rows))} in other arms."] if len(rows) < n else []
    as_categories = [names[j] for j in _positions(names, categorical, "--categorical")]
    design, gaps = find_gaps(encode(X, categorical=as_categories, columns=used, rows=rows, option=option))
    _check_size(len(rows), len(design.column_names), option)

    needed = [
        outcome_gap(name, column[rows]) if role == "outcome" else Gap(name, is_missing(column[rows]))
        for role, (name, column) in roles.items()
    ]
    complete = _complete(gaps, needed, missing, notes)
    if not complete.all():
        rows = rows[complete]
        _check_arm_sizes(sign[rows], arm_values, arm_name)
        design, gaps = find_gaps(encode(X, categorical=as_categories, columns=used, rows=rows, option=option))
    sign = sign[rows].astype(np.intp)
    _check_arm_sizes(sign, arm_values, arm_name)
    design = _imputed(design, gaps, notes)

    benefit, good_name = benefit_of(outcome[rows], outcome_name, lower_is_better, good)
    propensity_name, chance = roles.get("propensity", (None, None))
    chances = share_chances(sign, len(arm_values))
    if chance is not None:
        received = received_propensity(chance[rows], propensity_name, 1 - 2.0 * sign, arm_values, treated)
        chances = np.where(sign[:, None] == [0, 1], received[:, None], 1 - received[:, None])
    labels = Labels(
        arm_values, arm_name, outcome_name, lower_is_better and not good_name, good_name, propensity_name
    )
    trial = Trial(design, sign, benefit, chances, rows, labels, (), n_existing)
    notes += screen(trial.markers, sign, benefit, outcome_name, option)
    return in_canonical_order(replace(trial, notes=tuple(notes)))


def _listed(markers: Markers) -> list[str | int]:
    return list(markers) if isinstance(markers, Iterable) and not isinstance(markers, str) else [markers]


def _positions(names: list[str], wanted: Markers, option: str) -> list[int]:
    places = {name: j for j, name in enumerate(names)}
    positions = []
    for marker in _listed(wanted):
        if isinstance(marker, Integral) and not isinstance(marker, bool) and 0 <= int(marker) < len(names):
            positions.append(int(marker))
        elif isinstance(marker, str) and marker in places:
            positions.append(places[marker])
        else:
            raise InputError(
                f"There is no column {listing([marker])} ({option}). "
                f"Give a position from 0 to {len(names) - 1}, or one of: {listing(names)}.",
                option,
            )
    return positions


def _role(X: Any, names: list[str], n: int, column: Any, role: str) -> tuple[str, np.ndarray]:
    """Its name and values."""
    option = f"--{role}"
    if column is None:
        raise InputError(f"Give each patient's {role}.", option)
    if isinstance(column, str) and hasattr(X, "columns"):
        column = X[X.columns[_positions(names, column, option)[0]]]
    name = getattr(column, "name", None)
    values = np.full(n, column) if role == "propensity" and np.isscalar(column) else as_column(column, role)
    if len(values) != n:
        raise InputError(f"The markers have {n:,} rows, but the {role} has {len(values):,} values.", option)
    return role if name is None else str(name), values


def _check_distinct(markers: list[str], others: list[str], option: str) -> None:
    if twice := [name for name, count in Counter([*markers, *others]).items() if count > 1]:
        raise InputError(
            f"Each column can have one role, and these are named twice: {listing(twice)}.",
            option if twice[0] in markers else "--outcome",
        )


def _check_size(patients: int, columns: int, option: str) -> None:
    if patients > MAX_PATIENTS or columns > MAX_COLUMNS or patients * columns > MAX_CELLS:
        raise InputError(
            f"{patients:,} patients by {columns:,} marker columns is past the limit of {MAX_PATIENTS:,} "
            f"patients, {MAX_COLUMNS:,} columns and {MAX_CELLS:,} values in all.",
            option,
        )


def _check_arm_sizes(sign: np.ndarray, arms: tuple[Any, Any], name: str) -> None:
    for arm, size in zip(arms, [(sign == a).sum() for a in range(len(arms))], strict=True):
        if size < FEWEST_IN_ARM:
            raise InputError(
                f"Arm {listing([arm])} of {name} has {_patients(size)} to analyse, "
                f"and each arm needs at least {FEWEST_IN_ARM}.",
                "--arm",
            )


def _complete(gaps: list[Gap], needed: list[Gap], missing: str, notes: list[str]) -> np.ndarray:
    """Which patients stay. An arm, outcome or propensity is never imputed."""
    if missing != "impute":
        needed = needed + gaps
    incomplete = np.any([gap.rows for gap in needed], axis=0)
    if incomplete.any():
        if missing == "error":
            raise missing_error(needed)
        notes.append(f"Left out {_patients(incomplete.sum())} with missing values: {missing_counts(needed)}.")
    return ~incomplete


def _imputed(design: Design, gaps: list[Gap], notes: list[str]) -> Design:
    if empty := [gap.name for gap in gaps if gap.rows.all()]:
        raise InputError(f"These markers have no values to impute from: {listing(empty)}.", "--missing")
    if not any(gap.rows.any() for gap in gaps):
        return design
    notes.append(f"Imputed the median or commonest category for: {missing_counts(gaps)}.")
    return design


def _patients(count: int) -> str:
    return "1 patient" if count == 1 else f"{count:,} patients"
