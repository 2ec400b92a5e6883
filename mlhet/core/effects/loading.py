"""A table of true labels and scores, as a `ScoreSample`."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from mlhet.core.data.assumptions.scores import check_scores, columns_to_watch
from mlhet.core.data.cells import FEW_LEVELS
from mlhet.core.data.classes import Classes, plain_positive
from mlhet.core.data.combining import FILE
from mlhet.core.data.study_options import unless_none
from mlhet.core.data.table import Table
from mlhet.core.effects import guessing, multiclass
from mlhet.core.effects.groups import SITE_WORDS
from mlhet.core.effects.intake import outcome_in, sample_in, score_values
from mlhet.core.effects.options import ScoreColumns
from mlhet.core.effects.predictions import as_probability, predicted_labels, prediction_for, sum_to_one
from mlhet.core.effects.sample import ScoreSample
from mlhet.core.errors import InputError, flag_of, listing
from mlhet.core.result import Account

NO_ID = "none"
"""As `id`, takes the rows as independent whatever the file holds."""

_SITE = rf"(.*_)?({SITE_WORDS})(ion)?(_?(id|name|no|code))?"
_PART = r"(data_?)?(split|set)|subset|partition|phase"
_MOST_PARTS = 100
_MAY_BE_NONE = ("id", "sample_weight", "count", "time")


def load_scores(table: Table, columns: ScoreColumns = ScoreColumns()) -> ScoreSample:  # noqa: B008
    """The label, the scores and the subject are guessed where that is safe."""
    named, free = _named(table, columns)
    label = named.label or guessing.guess_label(table, free)
    free = [name for name in free if name != label]
    own = _class_columns(table, label, named, free)
    each_class, account = {}, Account()
    if own and named.takes_every_class:
        each_class = multiclass.each_against_the_rest(table, label, own)
        classes, scores = (
            next(iter(each_class.values())),
            {name: table[name].as_printed() for name in each_class},
        )
    else:
        n_rows = table.n_rows
        table, classes = outcome_in(table, label, named)
        if own and sum_to_one(table, own.values()):
            name, share, account = multiclass.among_two_classes(table, label, classes, own)
            scores = {name: share}
        else:
            scores, account = _scores_in(table, label, classes, named, free)
            account += _on_third_class(scores) if table.n_rows < n_rows else Account()

    free = [name for name in free if name not in (*scores, *(own or {}).values())]
    ids, id = guessing.possible_subjects(table, free), None
    if columns.id is None and (id := guessing.repeated_subject(table, ids, classes.is_positive)):
        id, said = _guessed_id(table, id)
        account += said
    answered = {flag_of(role) for role in _MAY_BE_NONE if getattr(columns, role) is not None}
    shared = check_scores(
        table,
        free,
        label=label,
        classes=classes,
        scores=scores,
        by=named.by,
        guessed_id=id,
        answered=answered,
    )
    sites = table.named(_SITE, free)
    sample = sample_in(
        table,
        label,
        classes,
        scores,
        replace(named, id=named.id or id or shared),
        site=table[sites[0]] if len(sites) == 1 else None,
        names=table[ids[0]] if ids else None,
        classes_by_score=each_class,
    )
    return sample.with_account(account + Account(cautions=tuple(_on_mixed_rows(table, free))))


def _class_columns(table: Table, label: str, named: ScoreColumns, free: list[str]) -> dict[str, str] | None:
    """With three or more classes, the column of each, unless the user has asked for other scores."""
    asked = list(named.score or ())
    if named.is_censored or named.predicted:
        return None
    own = multiclass.column_of_each_class(table, label, asked)
    if own is None and not (asked and named.takes_every_class):
        own = multiclass.column_of_each_class(table, label, asked + free)
        if own and asked:
            levels = table[label].levels_as_written
            wanted = [own[levels.names[code]] for code in levels.find_all(named.positive, "--positive")]
            return own if asked == wanted else None
    return own if own and len(asked) <= len(own) else None


def _scores_in(
    table: Table, label: str, classes: Classes, named: ScoreColumns, free: list[str]
) -> tuple[dict[str, np.ndarray], Account]:
    """Each as the positive class's own score, even if the file has the confidence in a predicted label."""
    names = named.score or guessing.guess_scores(table, free, label, classes.positive)
    if not named.label:
        guessing.check_is_no_prediction(table, label, [name for name in names if table[name].is_numeric])
    scores, account = {name: score_values(table[name]) for name in names}, Account()
    for score in (name for name in names if table[name].values_or_none is not None):
        predicted, doubt = prediction_for(table, table[score], label, classes)
        if predicted := named.predicted or predicted:
            scores[score], said = as_probability(table, score, predicted, label, classes)
            account += said
        elif doubt and not named.score:
            advice = "If it is the probability of the positive class, name it with --score."
            raise table.error(f"{doubt} {advice}", "--score")
        elif doubt:
            account += Account(cautions=(doubt,))
    return scores, account


def _on_third_class(scores: dict[str, np.ndarray]) -> Account:
    if not any(np.fmin.reduce(each) >= 0 and np.fmax.reduce(each) <= 1 for each in scores.values()):
        return Account()
    note = (
        "If the score is a probability over all the classes, it is too low for these two alone. To judge its "
        "calibration, use --negative=rest, or add a column named after each class."
    )
    return Account(notes=(note,))


def needed_columns(head: Table, columns: ScoreColumns) -> list[str]:
    """The columns that `load_scores` may use, judged by the first rows, which may all be of one class."""
    named, free = _named(head, columns)
    unused = set(free) - {
        *guessing.possible_subjects(head, free),
        *predicted_labels(head),
        *head.named(f"{_SITE}|{_PART}"),
        *columns_to_watch(head, free),
    }
    if not (named.label and named.score) or named.negative is not None:
        unused -= {*guessing.possible_scores(head, free), *guessing.named_like_labels(head), *head.names[:2]}
        unused = {name for name in unused if not head[name].has_at_most(FEW_LEVELS)}
    return [name for name in head.names if name not in unused]


def guess_columns(table: Table) -> tuple[str | None, list[str]]:
    """The label and the scores as `load_scores` would guess them; None and empty where it would ask."""
    label, scores = None, []
    with suppress(InputError):
        label = guessing.guess_label(table, _named(table, ScoreColumns())[1])
        if own := multiclass.column_of_each_class(table, label, [n for n in table.names if n != label]):
            return label, list(own.values())
        levels = table[label].levels_as_written
        positive = None if (code := plain_positive(levels)) is None else levels.names[code]
        scores = guessing.guess_scores(table, table.names, label, positive)
        guessing.check_is_no_prediction(table, label, scores)
        return label, scores
    return None if scores else label, scores


def _named(table: Table, given: ScoreColumns) -> tuple[ScoreColumns, list[str]]:
    """The columns that the user has named, as the table spells them; and the other columns."""
    _refuse_unusable(table)
    typed = {"label": given.label, "by": given.by, "predicted": given.predicted}
    typed |= {role: unless_none(getattr(given, role)) for role in _MAY_BE_NONE}
    found: dict[str, Any] = {role: name and table.find(name, flag_of(role)) for role, name in typed.items()}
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


def _on_mixed_rows(table: Table, free: list[str]) -> Iterator[str]:
    """A table may hold training rows among the others."""
    for name in table.named(_PART, free):
        names = table[name].levels_as_written.names if table[name].has_at_most(_MOST_PARTS) else ()
        held_out = [each for each in names if not each.casefold().startswith("train")]
        if 0 < len(held_out) < len(names):
            yield (
                f'This mixes the rows of every "{name}" ({listing(names, 4)}). '
                f'Choose one, as in --where="{name}={held_out[0]}", or give --by="{name}".'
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
