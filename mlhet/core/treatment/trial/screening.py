"""Columns that would spoil an analysis without making it fail."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from mlhet.core.data.column import Column
from mlhet.core.data.column_names import SUBJECT
from mlhet.core.data.design import Design
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError, listing
from mlhet.core.result import Account
from mlhet.core.stats.standardising import standardised
from mlhet.core.treatment.trial.patients import Trial

_RARE = 5
_LONE_Z, _LONE_SHARE = 5, 0.25
"""One outcome is pointed out if it lies so many SDs from the mean, and holds so much of the variance."""
_FEWEST_IDS = 11
"""A column named "patient" with fewer values says what kind of patient, not which."""


def refuse_repeats(table: Table, named: Column | None, rows: np.ndarray, cluster: Column | None) -> None:
    """Two rows of one patient would count as two patients. With no id named, each likely one is checked.

    A patient who is the cluster, as where each eye has its own arm, may have several rows.
    """
    for column in [table[name] for name in table.named(SUBJECT)] if named is None else [named]:
        ids = column.ids()[rows]
        counts = np.bincount(ids[ids >= 0], minlength=1)
        if (
            column is cluster
            or counts.max() < 2
            or (named is None and np.count_nonzero(counts) < _FEWEST_IDS)
        ):
            continue
        first, second = rows[ids == ids[np.argmax((counts[ids] > 1) & (ids >= 0))]][:2]
        advice = "" if named else f" If {column.name} does not name the patients, give --id=none."
        raise InputError(
            f"{column.origin.place(second)}: {column.name} {listing(column.texts(np.array([first])))} "
            f"repeats ({np.count_nonzero(counts > 1):,} in all). A trial needs one row for each patient: "
            f'keep one visit or endpoint with --where, or merge the rows with --record="{column.name}".'
            f"{advice}",
            "--id",
        )


def refuse_copy_of_arm(trial: Trial, option: str) -> None:
    z, arms = standardised(trial.markers.values), trial.given[:, None] == np.arange(trial.n_arms)
    _refuse_copy(trial, ((arms.T @ z) ** 2 / arms.sum(axis=0)[:, None]).sum(axis=0) / len(z), "arm", option)


def _refuse_copy(trial: Trial, explained: np.ndarray, role: str, option: str) -> None:
    if explained.max(initial=0) > 1 - 1e-9:
        raise InputError(
            f"Marker {trial.markers.column_names[np.argmax(explained)]} is just a copy of the {role}. "
            f"Leave it out of {option}: markers must be measured before randomisation.",
            option,
        )


def screen(trial: Trial, option: str) -> Account:
    """Refuse a marker that copies the outcome. Tell of other doubtful columns."""
    design = trial.markers
    z, outcomes = standardised(design.values), standardised(np.column_stack(trial.recorded))
    _refuse_copy(trial, ((outcomes.T @ z / len(z)) ** 2).max(axis=0), "outcome", option)
    notes, varies = [], (np.ptp(z, axis=0) > 0) | np.isnan(trial.measured.values).any(axis=0)
    if constant := [name for j, name in enumerate(design.names) if not varies[design.columns([j])].any()]:
        notes.append(f"The same for every patient, and so of no use: {listing(constant)}.")
    if rare := list(_rare_categories(design)):
        notes.append(f"Categories of under {_RARE} patients, which may be misspelt: {listing(rare)}.")
    columns = zip((*design.column_names, trial.labels.outcome), (*z.T, outcomes[:, 0]), strict=True)
    if wild := [name for name, column in columns if _is_wild(column)]:
        notes.append(f"A few extreme values swamp the rest in: {listing(wild)}. Check them for errors.")
    return Account(cautions=tuple(_lone_outcome(trial, outcomes[:, 0])), notes=tuple(notes))


def _lone_outcome(trial: Trial, z: np.ndarray) -> Iterator[str]:
    """Rules and tests cap it. Means do not, so it can hide a real gain."""
    labels, farthest = trial.labels, np.argmax(np.abs(z))
    share = z[farthest] ** 2 / len(z)
    if not (labels.is_chance or labels.event) and abs(z[farthest]) > _LONE_Z and share > _LONE_SHARE:
        value = trial.benefit[farthest] * (-1 if labels.lower_is_better else 1)
        yield (
            f"One value of {labels.outcome} ({value:g}) holds {share:.0%} of its variance, and widens the "
            "intervals of means and gains. Check it for an error."
        )


def _rare_categories(design: Design) -> Iterator[str]:
    for j, variable in enumerate(design.variables):
        if variable.levels and len(variable.levels) > 1:
            counts = design.values[:, design.columns([j])].sum(axis=0)
            yield from compress(variable.column_names, counts < _RARE)


def _is_wild(z: np.ndarray) -> bool:
    """Whether 2% of the values hold 95% of the variance, other than in a rare category or count."""
    few = 1 + len(z) // 50
    return bool(np.partition(z**2, -few)[-few:].sum() > 0.95 * len(z) and len(np.unique(z)) > 10)
