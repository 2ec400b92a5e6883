"""A table of true labels and scores, as a `ScoreSample`."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from mlhet.core.data.cells import FEW_LEVELS
from mlhet.core.data.classes import classes_in, plain_positive
from mlhet.core.data.combining import FILE
from mlhet.core.data.table import Table
from mlhet.core.effects import guessing
from mlhet.core.effects.options import ScoreColumns
from mlhet.core.effects.predictions import as_probability, predicted_labels, prediction_for
from mlhet.core.effects.sample import SITE_WORDS, ScoreSample, sample_in
from mlhet.core.errors import InputError, listing
from mlhet.core.result import Account

NO_ID = "none"
"""As `id`, takes the rows as independent whatever the file holds."""

_SITE = rf"(.*_)?({SITE_WORDS})(ion)?(_?(id|name|no|code))?"
_MODEL = r"(model|classifier|algorithm|learner|method)(_?(id|name|type))?"
_MOST_MODELS = 100
_PART = r"(data_?)?(split|set)|subset|partition|phase"
_COUNT = r"n|counts?|freq(uency)?|number|total|weight|(n_?)?(subjects|patients|people)"


def load_scores(table: Table, columns: ScoreColumns = ScoreColumns()) -> ScoreSample:  # noqa: B008
    """The label, the scores and the subject are guessed where that is safe."""
    named, free = _named(table, columns)
    label = named.label or guessing.guess_label(table, free)
    table, classes = classes_in(table, label, columns.positive, columns.negative)
    scores = named.score or guessing.guess_scores(table, free, label, classes.positive)
    if not named.label:
        guessing.check_is_no_prediction(table, label, scores)

    free = [name for name in free if name not in (label, *scores)]
    ids, id, account = guessing.possible_subjects(table, free), named.id, Account()
    if columns.id is None and (id := guessing.repeated_subject(table, ids, classes.is_positive)):
        id, account = _guessed_id(table, id)
    sample = sample_in(table, label, classes, scores, named.by, id)
    _refuse_counts(table, sample, free)
    for score in scores:
        predicted, doubt = prediction_for(table, table[score], label, classes)
        if predicted := named.predicted or predicted:
            sample.scores[score], said = as_probability(table, score, predicted, label, classes)
            account += said
        elif doubt and not named.score:
            advice = "If it is the probability of the positive class, name it with --score."
            raise table.error(f"{doubt} {advice}", "--score")
        elif doubt:
            account += Account(cautions=(doubt,))
    account += Account(cautions=tuple(_on_mixed_rows(table, free, has_repeats=bool(id))))
    sites = table.named(_SITE, free)
    return replace(
        sample,
        names=table[ids[0]] if ids else None,
        likely_sites=table[sites[0]] if len(sites) == 1 and not named.by else None,
        account=sample.account + account,
    )


def needed_columns(head: Table, columns: ScoreColumns) -> list[str]:
    """The columns that `load_scores` may use, judged by the first rows. A sorted file has one class there."""
    named, free = _named(head, columns)
    unused = set(free) - {
        *guessing.possible_subjects(head, free),
        *predicted_labels(head),
        *head.named(f"{_SITE}|{_MODEL}|{_PART}|{_COUNT}"),
    }
    if not (named.label and named.score):
        unused -= {*guessing.possible_scores(head, free), *guessing.named_like_labels(head), *head.names[:2]}
        unused = {name for name in unused if not head[name].has_at_most(FEW_LEVELS)}
    return [name for name in head.names if name not in unused]


def guess_columns(table: Table) -> tuple[str | None, list[str]]:
    """The label and the scores as `load_scores` would guess them; None and empty where it would ask."""
    label, scores = None, []
    with suppress(InputError):
        label = guessing.guess_label(table, _named(table, ScoreColumns())[1])
        levels = table[label].levels_as_written
        positive = None if (code := plain_positive(levels)) is None else levels.names[code]
        scores = guessing.guess_scores(table, table.names, label, positive)
        guessing.check_is_no_prediction(table, label, scores)
        return label, scores
    return None if scores else label, scores


def _named(table: Table, given: ScoreColumns) -> tuple[ScoreColumns, list[str]]:
    """The columns that the user has named, as the table spells them; and the other columns."""
    _refuse_unusable(table)
    id = None if (given.id or "").strip().lower() == NO_ID else given.id
    typed = {"label": given.label, "by": given.by, "id": id, "predicted": given.predicted}
    found = {role: name and table.find(name, f"--{role}") for role, name in typed.items()}
    scores = table.find_all(given.score, "--score")
    if found["label"] in scores:
        raise InputError(f'"{found["label"]}" cannot be both the label and a score.', "--score")
    taken = {*found.values(), *scores}
    return replace(given, score=scores, **found), [name for name in table.names if name not in taken]


def _guessed_id(table: Table, name: str) -> tuple[str | None, Account]:
    if table.origin.files is not None and not table[name].count_repeats(
        table[FILE].levels().members().values()
    ):
        note = (
            f'"{name}" repeats only between files, so each is taken to number its own subjects. '
            f'If they are the same people, use --id="{name}".'
        )
        return None, Account(notes=(note,))
    note = (
        f'"{name}" repeats, so rows that share it count as one subject in every interval and test. '
        f"If the rows are independent, use --id={NO_ID}."
    )
    return name, Account(notes=(note,))


def _on_mixed_rows(table: Table, free: list[str], has_repeats: bool) -> Iterator[str]:
    """A long table may hold several models' scores for each subject, or training rows among the others."""
    for name in table.named(f"{_MODEL}|{_PART}" if has_repeats else _PART, free):
        names = table[name].levels_as_written.names if table[name].has_at_most(_MOST_MODELS) else ()
        held_out = [each for each in names if not each.casefold().startswith("train")]
        if held_out and names[1:] and (len(held_out) < len(names) or table.named(_MODEL, [name])):
            yield (
                f'This mixes the rows of every "{name}" ({listing(names, 4)}). '
                f'Choose one, as in --where="{name}={held_out[0]}", or give --by="{name}".'
            )


def _refuse_counts(table: Table, sample: ScoreSample, free: list[str]) -> None:
    """A frequency table has each score once in each class. Subjects would tie within the classes too."""
    counts = [name for name in table.named(_COUNT, free) if table[name].is_whole]
    if not counts:
        return
    keys = [*sample.scores.values(), *([] if sample.by is None else [sample.by.ids()])]
    cells = np.column_stack([sample.classes.is_positive, *keys])[sample.classes.is_labelled]
    # Sorting whole rows is slow. Single columns mostly show that there are too many ties, or too few.
    distinct = [len(np.unique(key, equal_nan=False)) for key in cells.T[1:]]
    if 2 * math.prod(distinct) < len(cells) or len(cells) - max(distinct) < len(cells) / 4:
        return
    shared = len(cells) - len(np.unique(cells[:, 1:], axis=0))
    if shared >= max(2, len(cells) / 4) and len(np.unique(cells, axis=0)) == len(cells):
        raise table.error(
            f'Each row seems to stand for "{counts[0]}" subjects, since no score occurs twice in a class. '
            "mlhet needs a row for each subject: repeat each row that often, or delete the column if it is "
            "no count."
        )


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
