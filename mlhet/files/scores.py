"""A file of true labels and scores."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from mlhet.core.data.missing import missing_code
from mlhet.core.data.reading import Reading
from mlhet.core.effects.sample import ScoreSample
from mlhet.core.errors import InputError, listing
from mlhet.files.score_columns import ScoreColumns
from mlhet.files.table import Table, read_table

NO_ID = "none"
"""As `id`, takes the rows as independent whatever the file holds."""

# Up to here, plain arrays of text cost less than importing pandas.
_FEW_ROWS = 20_000


def load_scores(
    path: Path | str,
    reading: Reading = Reading(),  # noqa: B008
    *,
    label: str | None = None,
    scores: Sequence[str] = (),
    by: str | None = None,
    id: str | None = None,
) -> ScoreSample:
    """Read the named columns. The label, the scores and the subject are guessed if that is safe."""
    guess: ScoreColumns
    guesses_id = id is None
    if id is not None and id.strip().lower() == NO_ID:
        id = None

    def find_named(head: Table) -> list[str]:
        """Settle the user's names, and add every column that a guess could fall on."""
        nonlocal guess, label, scores, by, id
        _refuse_unusable(head)
        label, by, id = (
            None if name is None else head.find(name, option)
            for name, option in [(label, "--label"), (by, "--by"), (id, "--id")]
        )
        scores = head.find_all(scores, "--score")
        if label in scores:
            raise InputError(f'"{label}" cannot be both the label and a score.', "--score")
        named = {name for name in (label, *scores, by, id) if name is not None}
        guess = ScoreColumns(head, named)
        labels = [label] if label else guess.possible_labels() or head.names[:2]
        candidates = scores or guess.possible_scores()
        return [*named, *labels, *candidates, *(guess.possible_subjects() if guesses_id else ())]

    table = read_table(path, reading, columns=find_named)
    guess.whole = table
    label = label or guess.label()
    scores = scores or guess.scores(label)
    labels = table.numbers(label, copy=False) if table.is_numeric(label) else _names(table, label)
    columns = {name: table.numbers(name, copy=False) for name in scores}
    groups = None if by is None else _names(table, by)

    notes = []
    for name, column in columns.items():
        if code := missing_code(column):
            columns[name] = np.where(column == code, np.nan, column)
            notes.append(f'{code:g} in "{name}" is taken as a code for a missing value.')
    if guesses_id:
        possible = [name for name in guess.possible_subjects() if name != label and name not in scores]
        id = next((name for name in possible if table.has_repeats(name)), None)
        if id is not None:
            notes.append(
                f'"{id}" repeats, so rows that share it count as one subject in every interval and test. '
                f"If the rows are independent, use --id={NO_ID}."
            )
    subjects = None if id is None else _names(table, id, fold_case=False)
    return ScoreSample(
        source=table.source,
        label_name=label,
        labels=labels,
        scores=columns,
        by_name=by,
        groups=groups,
        id_name=id,
        subjects=subjects,
        notes=(*table.notes, *notes),
    )


def guess_columns(table: Table) -> tuple[str | None, list[str]]:
    """The label and the scores as `load_scores` would guess them; None and empty where it would ask."""
    label, scores = None, []
    with suppress(InputError):
        _refuse_unusable(table)
        guess = ScoreColumns(table, set())
        label = guess.label()
        scores = guess.scores(label)
    return label, scores


def _names(table: Table, name: str, fold_case: bool = True) -> Any:
    """A column of classes, groups or subjects, in the cheapest form that keeps them apart."""
    if table.is_plain(name):
        return table.numbers(name, copy=False)
    column = table.text if table.n_rows <= _FEW_ROWS else table.categories
    return column(name, fold_case=fold_case)


def _refuse_unusable(table: Table) -> None:
    first, *classes = table.names
    if first == "labels" and len(classes) > 1 and all(name.lstrip("+-").isdigit() for name in classes):
        raise InputError(
            f"{table.source} is the output of LIBSVM's svm-predict. Its first column is the predicted label, "
            "which would give an AUC of 1. Put the true labels, from the test file, beside the probabilities."
        )
    if not classes:
        raise InputError(
            f"{table.source} has one column ({listing([first])}), but labels and scores are both needed. "
            "Columns may be separated by commas, semicolons, tabs, bars or spaces."
        )
