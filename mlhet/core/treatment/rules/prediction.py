"""Recommend an arm for each of some new patients."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlhet.core.result import Result
from mlhet.core.treatment.rules.boundary import arm_of
from mlhet.core.treatment.rules.rule import Rule
from mlhet.core.treatment.selection.choice import check_choice
from mlhet.core.treatment.trial.gaps import gaps_of, missing_counts, missing_error

_FAR = 0.25
"""Beyond the trial's range by this share of it."""


@dataclass(frozen=True, repr=False, eq=False)
class Recommendations(Result):
    rule: Rule
    recommended: list[str | None]
    """The name of an arm for each row; None where a marker is missing."""
    scores: np.ndarray
    outside: np.ndarray
    """True for the rows with a marker far outside its range in the trial."""
    ids: Sequence[str | None] | None = None
    id_name: str | None = None


def recommend(rule: Rule, X: Any, *, missing: str = "error", ids: Any = None) -> Recommendations:
    """Every row keeps its place: with `missing="drop"`, one that lacks a marker has no recommendation."""
    check_choice(missing, ("error", "drop", "impute"), "--missing")
    gaps = gaps_of(design := rule.encode(X))
    x, notes = design.values, []
    if np.isnan(x).any():
        if missing == "error":
            raise missing_error(gaps)
        if missing == "impute":
            x = np.where(np.isnan(x), rule.typical, x)
            notes.append(f"Imputed the trial's median or commonest category for: {missing_counts(gaps)}.")
        else:
            notes.append(f"No recommendation where a marker is missing: {missing_counts(gaps)}.")

    margin = _FAR * (rule.highest - rule.lowest)
    far = (x < rule.lowest - margin) | (x > rule.highest + margin)
    if far.any():
        ranges = (
            f"{far[:, j].sum():,} of {design.column_names[j]} "
            f"(the trial had {rule.lowest[j]:g} to {rule.highest[j]:g})"
            for j in np.flatnonzero(far.any(axis=0))[:5]
        )
        notes.append(f"Check the units. Some values lie far outside the trial's: {', '.join(ranges)}.")
    scores = rule.boundary(x)
    names = np.array([rule.labels.arm_name(1), rule.labels.arm_name(-1), None], dtype=object)
    recommended = names[np.where(np.isnan(scores), 2, arm_of(scores) < 0)].tolist()
    id_name = None if ids is None else str(getattr(ids, "name", "id"))
    return Recommendations(
        rule,
        recommended,
        scores,
        far.any(axis=1),
        None if ids is None else list(ids),
        id_name,
        notes=tuple(notes),
    )
