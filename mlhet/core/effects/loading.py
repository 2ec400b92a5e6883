"""A table of true labels and scores, as a `ScoreSample`."""

from contextlib import suppress
from dataclasses import replace

from mlhet.core.data.cells import FEW_LEVELS
from mlhet.core.data.column import count_repeats
from mlhet.core.data.table import Table
from mlhet.core.effects.guessing import ScoreGuesser
from mlhet.core.effects.options import ScoreColumns
from mlhet.core.effects.predictions import as_probability, predicted_labels
from mlhet.core.effects.sample import SITE_WORDS, ScoreSample, classes_in, sample_of_columns
from mlhet.core.errors import InputError, listing
from mlhet.core.result import Account

NO_ID = "none"
"""As `id`, takes the rows as independent whatever the file holds."""

_SITE = rf"(.*_)?({SITE_WORDS})(ion)?(_?(id|name|no|code))?"


def load_scores(table: Table, columns: ScoreColumns = ScoreColumns()) -> ScoreSample:  # noqa: B008
    """The label, the scores and the subject are guessed where that is safe."""
    named_label, named_scores, by, id = _named(table, columns)
    guess = ScoreGuesser(table, {named_label, *named_scores, by, id})
    label = named_label or guess.label()
    table, classes = classes_in(table, label, columns.positive, columns.negative)
    scores = named_scores or guess.scores(label, classes.positive)
    if not named_label:
        guess.check_is_no_prediction(label, scores)

    ids = [id] if id else [name for name in guess.possible_subjects() if name not in (label, *scores)]
    account = Account()
    if columns.id is None:
        id = ScoreGuesser(table).repeated_subject(ids, classes.is_positive)
        id, account = (None, account) if id is None else _guessed_id(table, id)
    sample = sample_of_columns(
        table,
        table[label],
        classes,
        [table[name] for name in scores],
        groups=table[by] if by else None,
        subjects=table[id] if id else None,
    )
    values = dict(sample.scores)
    for name in scores:
        values[name], said = as_probability(table, name, values[name], label, classes, not named_scores)
        account += said
    sites = [name for name in table.named(_SITE, guess.free) if name not in (label, *scores, id)]
    return replace(
        sample,
        scores=values,
        names=table[id or ids[0]] if ids else None,
        likely_sites=table[sites[0]] if len(sites) == 1 and not by else None,
        account=sample.account + account,
    )


def needed_columns(head: Table, columns: ScoreColumns) -> list[str]:
    """The columns that `load_scores` may use, judged by the first rows. A sorted file has one class there."""
    label, scores, by, id = _named(head, columns)
    guess = ScoreGuesser(head, {label, *scores, by, id})
    needed = [label, *(scores or guess.possible_scores(label)), by, id, *guess.possible_subjects()]
    needed += [*predicted_labels(head, []), *head.named(_SITE), *head.names[:2] * (not scores)]
    if not (label and scores):
        needed += [name for name in guess.free if head[name].has_at_most(FEW_LEVELS)]
        needed += head.named(".*(label|true|truth|diagnosis|outcome).*")
    return [name for name in needed if name]


def guess_columns(table: Table) -> tuple[str | None, list[str]]:
    """The label and the scores as `load_scores` would guess them; None and empty where it would ask."""
    label, scores, positive = None, [], None
    with suppress(InputError):
        _refuse_unusable(table)
        guess = ScoreGuesser(table)
        label = guess.label()
        with suppress(InputError):
            positive = classes_in(table, label, None, None)[1].positive
        scores = guess.scores(label, positive)
        try:
            guess.check_is_no_prediction(label, scores)
        except InputError:
            label = None
    return label, scores


def _named(table: Table, columns: ScoreColumns) -> tuple[str | None, list[str], str | None, str | None]:
    """The label, the scores, the groups and the subjects that the user has named."""
    _refuse_unusable(table)
    given_id = None if (columns.id or "").strip().lower() == NO_ID else columns.id
    label, by, id = (
        None if name is None else table.find(name, option)
        for name, option in [(columns.label, "--label"), (columns.by, "--by"), (given_id, "--id")]
    )
    scores = table.find_all(columns.score, "--score")
    if label in scores:
        raise InputError(f'"{label}" cannot be both the label and a score.', "--score")
    return label, scores, by, id


def _guessed_id(table: Table, name: str) -> tuple[str | None, Account]:
    if table.origin.files is not None and not count_repeats(table[name].ids(), table.origin.files):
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
