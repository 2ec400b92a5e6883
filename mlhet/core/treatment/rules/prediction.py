"""Recommend an arm for each of some new patients."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mlhet.core.data.design import Design
from mlhet.core.data.encoding import columns_like, encode_as
from mlhet.core.data.frames import as_table, column_for
from mlhet.core.data.options import checked
from mlhet.core.data.reading import Na
from mlhet.core.data.table import Table
from mlhet.core.result import Account, Result
from mlhet.core.treatment.rules.options import MissingInNew
from mlhet.core.treatment.rules.rule import Rule
from mlhet.core.treatment.trial.gaps import gaps_of, missing_counts

_WAYS_OUT = (
    "Use --missing=drop to recommend nothing for those patients, or --missing=impute to fill in the "
    "trial's median or commonest category."
)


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


@checked
def recommend(
    rule: Rule, X: Any, *, missing: MissingInNew = "error", ids: str | ArrayLike | None = None, na: Na = ()
) -> Recommendations:
    """An arm for each row of X. `ids` name the patients: a column of X, or a value for each row.

    Every row keeps its place: with `missing="drop"`, one that lacks a marker has no recommendation.
    """
    table = as_table(X, na)
    markers = encode_as(rule.variables, table)
    id_column = None if ids is None else column_for(table, ids, "--id")
    account = table.account(columns_like(rule.variables, table))
    absent = markers.missing()
    unanswered = np.any(absent, axis=1) & (missing == "drop")
    if missing == "error":
        unanswered = _empty_rows(table, absent)
        rule.refuse_gaps(markers.rows(~unanswered), account, _WAYS_OUT)
    elif missing == "impute" and table.source:
        # A file's row of empty cells keeps its place, but there is no patient to impute for.
        rows = np.flatnonzero(absent.all(axis=1))
        cells = zip(*(column.texts(rows) for column in table.columns.values()), strict=True)
        unanswered[rows] = [len(row) > 1 and not any(row) for row in cells]
    arms, scores = rule.advise(markers)
    arms, scores = np.where(unanswered, -1, arms), np.where(unanswered, np.nan, scores)
    far = rule.far_outside(markers)
    account += Account(cautions=_far_outside(rule, far), notes=_missing_notes(rule, markers, arms >= 0))
    return Recommendations(
        rule,
        np.array([*rule.labels.names, None], dtype=object)[arms].tolist(),
        scores,
        far.sum(axis=1) > 0,
        None if id_column is None else [text or None for text in id_column.texts()],
        None if id_column is None else id_column.name,
    ).with_account(account)


def _empty_rows(table: Table, absent: np.ndarray) -> np.ndarray:
    """Those without any of several markers, or with nothing in any of several columns."""
    empty = np.asarray(absent.all(axis=1))
    if absent.shape[1] < 2 and empty.any():
        columns = table.take(empty).columns.values()
        empty[empty] = np.all([column.is_missing() for column in columns], axis=0) & (len(columns) > 1)
    return empty


def _far_outside(rule: Rule, far: np.ndarray) -> tuple[str, ...]:
    ranges = [
        f"{far[:, j].sum():,} of {rule.layout.columns[j]} "
        f"(the trial had {rule.lowest[j]:g} to {rule.highest[j]:g})"
        for j in np.flatnonzero(far.any(axis=0))[:5]
    ]
    return (
        (f"Check the units. Some values lie far outside the trial's: {', '.join(ranges)}.",) if ranges else ()
    )


def _missing_notes(rule: Rule, markers: Design, answered: np.ndarray) -> tuple[str, ...]:
    gaps, own_answer = gaps_of(markers), rule.shape.with_missing
    imputed = [] if rule.is_written_by_hand else [name for name in gaps if name not in own_answer]
    kinds = {
        "No recommendation where a marker is missing": {name: gaps[name] & ~answered for name in gaps},
        "Imputed the trial's median or commonest category for": {
            name: gaps[name] & answered for name in imputed
        },
        "The rule has its own answer where these are missing": {
            name: gaps[name] & answered for name in gaps if name in own_answer
        },
    }
    return tuple(f"{words}: {counts}." for words, rows in kinds.items() if (counts := missing_counts(rows)))
