"""Recommend an arm for each of some new patients."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mlhet.core.data.applying import NewRows, read_new_rows
from mlhet.core.data.applying_options import Extrapolate
from mlhet.core.data.frames import as_table, column_for
from mlhet.core.data.options import checked
from mlhet.core.data.reading import Na
from mlhet.core.result import Account, Result
from mlhet.core.treatment.rules.options import MissingInNew
from mlhet.core.treatment.rules.rule import Rule

_WAYS_OUT = (
    "Use --missing=drop to recommend nothing for those patients, or --missing=impute to fill in the "
    "trial's median or commonest category."
)


@dataclass(frozen=True, repr=False, eq=False)
class Recommendations(Result):
    rule: Rule
    recommended: list[str | None]
    """The name of an arm for each row; None where a marker is missing, or outside the overlap."""
    scores: np.ndarray
    outside: np.ndarray
    """True for the rows with a marker far outside its range in the trial."""
    outside_overlap: np.ndarray
    """True for patients who, in the rule's observational study, would have had next to no chance of some arm.
    """
    ids: Sequence[str | None] | None = None
    id_name: str | None = None


@checked
def recommend(
    rule: Rule,
    X: Any,
    *,
    missing: MissingInNew = "error",
    ids: str | ArrayLike | None = None,
    extrapolate: Extrapolate = False,
    na: Na = (),
) -> Recommendations:
    """An arm for each row of X. `ids` name the patients: a column of X, or a value for each row.

    Every row keeps its place: with `missing="drop"`, one that lacks a marker has no recommendation.
    """
    table = as_table(X, na)
    id_column = None if ids is None else column_for(table, ids, "--id")
    rows = read_new_rows(table, rule.needed, missing, ways_out=_WAYS_OUT, may_lack=rule.shape.with_missing)
    if not extrapolate:
        rule.refuse_other_units(rows.design, table.origin)
    advice, uncovered = rule.advise(rows.design), ~rule.covers(rows.design) & ~rows.unanswered
    notes = _missing_notes(rule, replace(rows, unanswered=rows.unanswered | (advice.arms < 0)))
    arms, scores = advice.only(~rows.unanswered & ~uncovered)
    far = rule.far_outside(rows.design) | rule.ranges.impossible(rule.own(rows.design).values)
    return Recommendations(
        rule,
        np.array([*rule.labels.names, None], dtype=object)[arms].tolist(),
        scores,
        far.sum(axis=1) > 0,
        uncovered,
        None if id_column is None else [text or None for text in id_column.texts()],
        None if id_column is None else id_column.name,
    ).with_account(rows.account + Account(cautions=_far_outside(rule, far), notes=notes))


def _far_outside(rule: Rule, far: np.ndarray) -> tuple[str, ...]:
    ranges = [
        f"{far[:, j].sum():,} of {rule.layout.columns[j]} "
        f"(the trial had {rule.ranges.lowest[j]:g} to {rule.ranges.highest[j]:g})"
        for j in np.flatnonzero(far.any(axis=0))[:5]
    ]
    return (
        (f"Check the units. Some values lie far outside the trial's: {', '.join(ranges)}.",) if ranges else ()
    )


def _missing_notes(rule: Rule, rows: NewRows) -> tuple[str, ...]:
    own_answer = rule.shape.with_missing
    imputed = () if rule.is_written_by_hand else set(rule.markers) - own_answer
    kinds = {
        "No recommendation where a marker is missing": rows.gaps(rows.design.names, answered=False),
        "Imputed the trial's median or commonest category for": rows.gaps(imputed, answered=True),
        "The rule has its own answer where these are missing": rows.gaps(own_answer, answered=True),
    }
    return tuple(f"{words}: {counts}." for words, counts in kinds.items() if counts)
