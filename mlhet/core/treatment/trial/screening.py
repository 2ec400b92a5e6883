"""Columns that would spoil an analysis without making it fail."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from mlhet.core.data.design import Design
from mlhet.core.errors import InputError, listing
from mlhet.core.treatment.trial.baseline import Scaling

_RARE = 5


def screen(design: Design, arm: np.ndarray, benefit: np.ndarray, outcome: str, option: str) -> list[str]:
    """Refuse a marker that copies the arm or outcome. Return notes on other doubtful columns."""
    z, roles = (Scaling.standard(each)(each) for each in (design.values, np.column_stack([arm, benefit])))
    for role, correlations in zip(("arm", "outcome"), np.abs(roles.T @ z) / len(z), strict=True):
        if correlations.max() > 1 - 1e-9:
            raise InputError(
                f"Marker {design.column_names[np.argmax(correlations)]} is the {role} over again. "
                f"Leave it out of {option}: markers must be measured before randomisation.",
                option,
            )
    notes, varies = [], np.ptp(z, axis=0) > 0
    if constant := [name for j, name in enumerate(design.names) if not varies[design.columns([j])].any()]:
        notes.append(f"The same for every patient, and so of no use: {listing(constant)}.")
    if rare := list(_rare_categories(design)):
        notes.append(f"Categories of under {_RARE} patients, which may be misspelt: {listing(rare)}.")
    columns = zip((*design.column_names, outcome), (*z.T, roles[:, 1]), strict=True)
    if wild := [name for name, column in columns if _is_wild(column)]:
        notes.append(
            f"A few extreme values swamp the rest, and can hide an effect, in: {listing(wild)}. "
            "Check them for errors or missing-value codes, or take logarithms."
        )
    return notes


def _rare_categories(design: Design) -> Iterator[str]:
    for j, variable in enumerate(design.variables):
        if variable.levels and len(variable.levels) > 1:
            counts = design.values[:, design.columns([j])].sum(axis=0)
            yield from compress(variable.column_names, counts < _RARE)


def _is_wild(z: np.ndarray) -> bool:
    """Whether 2% of the values hold 95% of the variance, other than in a rare category or count."""
    few = 1 + len(z) // 50
    return bool(np.partition(z**2, -few)[-few:].sum() > 0.95 * len(z) and len(np.unique(z)) > 10)
