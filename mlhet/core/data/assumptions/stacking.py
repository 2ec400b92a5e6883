"""The signs that the same subjects are in a table many times: once for each model, imputation or repeat."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mlhet.core.data import arrow
from mlhet.core.data.assumptions.stop import Answer, Stop
from mlhet.core.data.classes import Classes
from mlhet.core.data.column import Column
from mlhet.core.data.column_names import SUBJECT, words
from mlhet.core.data.table import Table
from mlhet.core.errors import listing
from mlhet.core.stats.normal import quantile

_MODEL = re.compile(r"(model|classifier|algorithm|learner|method|config)(_?(id|name|type))?")
_OCCASION = re.compile(r".*(visit|session|time|day|week|month|year|wave|age|imp|mi_m|rep|seed|run|fold).*")
"""Names of visits, repeats and the like. Scores may differ between them and still come from one model."""
_INDEX = re.compile(r"(.*_)?(ids?|index|idx|row|obs)")

_MOST_COPIES = 200
_FEWEST_SUBJECTS = 10
_NEARLY_ALL = 0.9


class Rows(NamedTuple):
    """What the analysis would use."""

    classes: Classes
    score: np.ndarray
    by: Column | None


def may_show_stacking(head: Table, among: Sequence[str]) -> list[str]:
    """The columns that `check_stacking` needs, judged from the first rows of a long file.

    If those rows are all of one copy, the column that names the copies is constant in them. If subjects
    already repeat there, it has a few values.
    """
    named = head.named(f"{_MODEL.pattern}|{_INDEX.pattern}", among)
    subjects = head.named(f"{_INDEX.pattern}|{SUBJECT.pattern}", among)
    are_mixed = any(head[name].has_at_most(head.n_rows - 1) for name in subjects)
    return [
        name for name in among if name in named or head[name].has_at_most(_MOST_COPIES if are_mixed else 1)
    ]


def check_stacking(table: Table, free: Sequence[str], rows: Rows, guessed_id: str | None) -> str | None:
    """Stops for several models' scores, and for copies of subjects who have no id.

    Returns the column of subjects, where each of them is once in each group of `--by`.
    """
    names = [guessed_id] if guessed_id else list(_subject_columns(table, free, rows.classes))
    name = max(names, key=lambda name: (_is_index(name), table[name].ids().max()), default=None)
    factors = [table[other] for other in free if other not in names and _could_be_copies(table[other])]
    if name:
        subjects: np.ndarray | None = table[name].ids()
    else:
        in_step = (_by_position(each, rows) for each in (rows.by, *factors) if each is not None)
        subjects = next((each for each in in_step if each is not None), None)
    if subjects is None:
        return None
    if rows.by is not None:
        subjects = _within(subjects, rows.by.ids())
    if np.bincount(subjects[subjects >= 0]).max(initial=0) < 2:
        return name
    crossed = [column for column in factors if _crosses(subjects, column.ids())]
    if model := next((column for column in crossed if _tells_models_apart(column, subjects, rows)), None):
        raise _several_models(table, model, name, is_grouped=rows.by is not None)
    if not guessed_id:
        raise _copies(table, name, next(iter(crossed), None), subjects)
    return name


def _several_models(table: Table, model: Column, subject: str | None, is_grouped: bool) -> Stop:
    names = model.levels_as_written.names
    apart = Answer("Judge each on its own", {"--by": model.name})
    one = Answer("Keep one, such as the first", {"--where": f"{model.name}={names[0]}"})
    return Stop(
        table.source,
        f'The same subjects are here once for each value of "{model.name}" ({listing(names, 4)}), with what '
        "look like different models' scores. Pooled, they would describe none of them.",
        "Which scores are meant?",
        [*([one, apart] if is_grouped else [apart, one]), Answer("Pool them", {"--id": subject or "none"})],
    )


def _copies(table: Table, subject: str | None, copy: Column | None, subjects: np.ndarray) -> Stop:
    sizes = np.bincount(subjects[subjects >= 0])
    answers = [Answer("Count each subject once", {"--id": subject})] if subject else []
    if copy is not None:
        first = copy.levels_as_written.names[0]
        answers.append(Answer("Keep one copy, such as the first", {"--where": f"{copy.name}={first}"}))
    seen = (
        f'Rows that share a value of "{subject}" always share their class'
        if copy is None or subject
        else f'The same labels come in the same order for each value of "{copy.name}"'
    )
    return Stop(
        table.source,
        f"{seen}, so the {sizes.sum():,} rows look like copies of {np.count_nonzero(sizes):,} subjects, as "
        "after imputation, repeated cross-validation or repeated measurement. Taken as independent, they "
        "would give intervals that are too narrow.",
        "Are they the same subjects?",
        [*answers, Answer("Take the rows as independent", {"--id": "none"})],
    )


def _is_index(name: str) -> bool:
    return _INDEX.fullmatch(words(name)) is not None


def _subject_columns(table: Table, free: Sequence[str], classes: Classes) -> Iterator[str]:
    """Columns that look like subjects' ids: rows that share a value always share their class, beyond chance.

    That also holds for a measurement that decides the label. So the column must be named like an id, or
    nearly all its values must occur equally often.
    """
    for name in free:
        column = table[name]
        if not (_is_index(name) or _first_value_recurs(column, classes)):
            continue
        known = (column.ids() >= 0) & classes.is_labelled
        ids, is_positive = column.ids()[known], classes.is_positive[known]
        sizes, cases = np.bincount(ids), np.bincount(ids, is_positive)
        if np.count_nonzero(sizes) < _FEWEST_SUBJECTS or np.any((cases > 0) & (cases < sizes)):
            continue
        if min(np.count_nonzero(cases), np.count_nonzero(sizes - cases)) < _FEWEST_SUBJECTS / 2:
            continue  # the label recodes a few of the values, as "winter" does those of a month
        sizes, share = sizes[sizes > 0], is_positive.mean()
        mixed_by_chance = np.sum(1 - share**sizes - (1 - share) ** sizes)
        is_even = np.bincount(sizes)[2:].max(initial=0) >= _NEARLY_ALL * len(sizes)
        if mixed_by_chance >= 5 and (is_even or _is_index(name)):
            yield name


def _first_value_recurs(column: Column, classes: Classes) -> bool:
    """Whether the first value occurs a few times, all in one class, as an id would. Quicker than a sort."""
    cells = column.cells
    same = cells == cells[0] if isinstance(cells, np.ndarray) else arrow.among(cells, column.texts(slice(1)))
    is_mixed = classes.is_positive[same].any() and classes.is_negative[same].any()
    return 2 <= int(np.count_nonzero(same)) <= len(same) / _FEWEST_SUBJECTS and not is_mixed


def _could_be_copies(column: Column) -> bool:
    most = min(_MOST_COPIES, len(column) // _FEWEST_SUBJECTS)
    return column.has_at_most(most) and not column.has_at_most(1)


def _by_position(copy: Column, rows: Rows) -> np.ndarray | None:
    """Each row's place within its copy, if all copies have the same labels in the same order."""
    levels = copy.levels_as_written
    if len(levels.names) < 2 or np.ptp(levels.counts) or levels.counts[0] < 2 * _FEWEST_SUBJECTS:
        return None
    members = np.array(list(levels.members().values()))
    labels = rows.classes.is_positive[members]
    if not (labels == labels[0]).all():
        return None
    # A balanced design that is sorted or alternates has that too. Then the scores must rise and fall in step.
    runs = np.diff(np.flatnonzero(np.diff(labels[0])))
    if not (len(runs) >= _FEWEST_SUBJECTS and len(set(runs)) > 2) and not _in_step(
        rows.score[members], labels[0]
    ):
        return None
    subjects = np.full(len(copy), -1)
    subjects[members] = np.arange(members.shape[1])
    return subjects


def _in_step(scores: np.ndarray, is_positive: np.ndarray) -> bool:
    """Whether the first two copies' scores correlate within the classes, and not merely by being sorted."""
    steps = np.sign(np.diff(scores[:2]))[:, np.diff(is_positive) == 0]
    steps = steps[:, ~np.isnan(steps).any(axis=0)]
    if steps.size == 0 or not np.any(scores[np.isfinite(scores)] % 1):
        return False
    steps -= steps.mean(axis=1, keepdims=True)
    return bool(steps[0] @ steps[1] > 5 * np.sqrt(steps.shape[1] * steps.var(axis=1).prod()) > 0)


def _within(subjects: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """A code for each subject in each group."""
    pairs = np.unique(subjects * (groups.max() + 2) + groups + 1, return_inverse=True)[1]
    return np.where(subjects < 0, -1, pairs)


def _crosses(subjects: np.ndarray, copies: np.ndarray) -> bool:
    """Whether nearly every subject has a row in every copy."""
    known = (subjects >= 0) & (copies >= 0)
    subjects, copies = subjects[known], copies[known]
    counts = [int(np.count_nonzero(np.bincount(each))) for each in (subjects, copies)]
    if counts[1] < 2 or len(subjects) < _NEARLY_ALL * counts[0] * counts[1]:
        return False
    return len(np.unique(subjects * (copies.max() + 1) + copies)) >= _NEARLY_ALL * counts[0] * counts[1]


def _tells_models_apart(copy: Column, subjects: np.ndarray, rows: Rows) -> bool:
    """By its name, or because its copies differ in their AUC, or in their mean probability."""
    if _MODEL.fullmatch(words(copy.name)):
        return True
    used = (subjects >= 0) & (copy.ids() >= 0) & rows.classes.is_labelled & np.isfinite(rows.score)
    if _OCCASION.fullmatch(words(copy.name)) or not used.any():
        return False
    subjects, score, is_positive = subjects[used], rows.score[used], rows.classes.is_positive[used]
    if np.isin(subjects[is_positive], subjects[~is_positive]).any() or not np.any(score % 1):
        return False  # outcomes that change, or whole numbers, come from repeated measurements
    copies = np.unique(copy.ids()[used], return_inverse=True)[1]
    placed = np.full(len(score), 0.5)
    for code in range(copies.max() + 1):
        cases, controls = (copies == code) & is_positive, (copies == code) & ~is_positive
        placed[cases] = _share_below(score[cases], score[controls])
        placed[controls] = 1 - _share_below(score[controls], score[cases])
    are_probabilities = score.min() >= 0 and score.max() <= 1
    return _differs(placed, copies, subjects, [is_positive, ~is_positive]) or (
        are_probabilities and _differs(score, copies, subjects, [np.ones(len(score), bool)])
    )


def _share_below(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each value, the share of `others` below it. The mean of these shares is an AUC."""
    others = np.sort(others)
    return (others.searchsorted(values) + others.searchsorted(values, "right") + 1) / 2 / (len(others) + 1)


def _differs(values: np.ndarray, copies: np.ndarray, subjects: np.ndarray, samples: list[np.ndarray]) -> bool:
    """Whether two copies' means, within subjects, lie over 0.05 apart, at p < 0.001 over all the pairs.

    Each of the `samples` adds its own variance, as the two classes do to that of an AUC (DeLong et al. 1988).
    """
    own = values - (np.bincount(subjects, values) / np.bincount(subjects).clip(min=1))[subjects]
    sizes = np.bincount(copies)
    means, count = np.bincount(copies, own) / sizes, len(sizes)
    if count < 2 or not all(rows.any() for rows in samples):
        return False
    residuals = own - means[copies]
    variance = sum(np.mean(residuals[rows] ** 2) / rows.sum() for rows in samples) * count**2 / (count - 1)
    return bool(np.ptp(means) > max(0.05, quantile(1 - 0.001 / count / (count - 1)) * np.sqrt(2 * variance)))
