"""Which columns of a table are the true label, the scores and the subject, where that is plain."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from mlhet.core.data.cells import FEW_LEVELS
from mlhet.core.data.column import Column
from mlhet.core.data.column_names import SUBJECT, words
from mlhet.core.data.table import Table
from mlhet.core.effects.predictions import PREDICTED, decides, probability_of, sum_to_one

# Each pattern is matched to a name in lower case, with "_" between its words.
_TRUTH = r"y_?(true|test|val)|(ground_?)?truth|gt|(true|actual|observed)(_(y|labels?|class))?|labels?_true"
_LABEL = rf"(y_?|class_)?labels?|{_TRUTH}"
_LIKELY_LABEL = r"y|targets?|class|outcome|diagnosis|dx|disease|status|case|response|obs|event|pheno(type)?1?"
_COVARIATE = (
    r"sex|gender|age|site|file|cent(er|re)|scanner|split|set|correct|(sample_)?weights?|threshold|"
    r"(.*_)?(loss|error|residual|entropy|uncertainty)"
)
_DESIGN = r"(sampl(e|ing)|survey|design)_?weights?|(follow_?up_?|surv(ival)?_?)?time"
_SCORE = r"(y_?)?(scores?|proba?s?|probability|logits?|decision(_(values?|function))?)"
_LIKELY_SCORE = r"(.*_)?(scores?|proba?s?|probability|logits?|pred[a-z]*|y_?hat|model|confidence)(_.*|\d+)?"
_ROW_NUMBER = r"row(_?(number|num|no|index|ids?))?"
_BOOKKEEPING = rf"(.*_)?(id\d?|index|idx|fold|seed)|{_ROW_NUMBER}|row_?names?|inst|nr|no|repeat|run|epoch"
_RESAMPLE = re.compile(r"(fold|rep(eat)?|resample|boot(strap)?|split|iter(ation)?|run|cv)[\W_]?\d.*", re.I)
_SHORTEST_COUNTER = 8


def guess_label(table: Table, free: list[str]) -> str:
    """`free` are the columns that the user has given no role."""
    likely = table.named(_LIKELY_LABEL, free)
    if possible := table.named(_LABEL, free):
        if words(possible[0]) in ("label", "labels") and table[possible[0]].has_at_most(2):
            # Many tools call their prediction "label". Then a "target" that differs may be the truth.
            possible += [name for name in _rivals(table, possible[0], likely) if table[name].has_at_most(2)]
    else:
        binary = [name for name in _measured(table, free) if _is_class(table[name])]
        binary = [n for n in binary if not (table[n].has_at_most(1) or re.fullmatch(PREDICTED, words(n)))]
        others = [name for name in binary if not re.fullmatch(_COVARIATE, words(name))]
        # A lone column that is named like a label is taken whatever it holds: its own error says the most.
        possible = table.named(_LIKELY_LABEL, binary) or likely + others
        if others and not likely:
            possible = binary
    if len(possible) == 1:
        return possible[0]
    if not possible and len(free) == 2 and not table.has_header:
        return free[0]  # so that the error says what is wrong with its values
    raise table.ask("the true labels", "--label", possible or free)


def named_like_labels(table: Table) -> list[str]:
    return table.named(f"{_LABEL}|{_LIKELY_LABEL}")


def check_is_no_prediction(table: Table, label: str, scores: Sequence[str]) -> None:
    """Ask for the label if the guessed one follows from a score, and another column could be the truth."""
    rivals = [] if table.named(_TRUTH, [label]) else _rivals(table, label, {*table.names} - {*scores})
    for score in scores:
        if rivals and decides(table[score], table[label]):
            cause = f'"{label}" may be the prediction that goes with "{score}", and not the truth.'
            raise table.ask("the true labels", "--label", [*rivals, label], cause)


def possible_scores(table: Table, free: list[str]) -> list[str]:
    """The columns among which `guess_scores` chooses."""
    if sure := table.named(_SCORE, free):
        return sure
    numeric = [name for name in _measured(table, free) if table[name].is_numeric]
    return [name for name in table.named(_LIKELY_SCORE, numeric) if not table[name].is_whole] or numeric


def guess_scores(table: Table, free: list[str], label: str, positive: str | None) -> list[str]:
    others = [name for name in free if name != label]
    possible = table.named(_SCORE, others)
    if possible == ["score", "probability"] and table.names[:3] == ["subject", "site", "label"]:
        return possible[1:]  # one model twice, as `het sites --scores` saves it
    if not possible:
        possible = [name for name in possible_scores(table, others) if not _is_class(table[name])]
        if positive and (own := probability_of(positive, table, possible, table[label])):
            return [own]
        # Weights and times are no scores. If they matter, the next question is about them.
        if len(rest := [name for name in possible if not re.fullmatch(_DESIGN, words(name))]) == 1:
            possible = rest
        likely = [name for name in table.named(_LIKELY_SCORE, possible) if not table[name].is_whole]
        if likely and not (len(likely) == 2 and sum_to_one(table, likely)):
            return likely
    if len(possible) == 1 and (len(others) == 1 or not table.named(_COVARIATE, possible)):
        return possible
    if len(others) == 1 and _measured(table, others):
        table[others[0]].numbers()  # names the first cell that is no number
    cause = "" if possible else "Row numbers, ids and predicted labels are not taken for scores."
    raise table.ask("the scores", "--score", possible or others, cause)


def possible_subjects(table: Table, free: list[str]) -> list[str]:
    """Columns named like a subject's or a row's id. A bare "id" gives way to one such as "subject_id"."""
    ids = [name for name in table.named(SUBJECT, free) if not _is_probability(table[name])]
    if explicit := [name for name in ids if words(name) != "id"]:
        return explicit
    plain = [name for name in ids if not all(map(_RESAMPLE.fullmatch, table[name].texts(slice(1000))))]
    return table.named(_ROW_NUMBER, free) + plain


def repeated_subject(table: Table, among: Sequence[str], is_positive: np.ndarray) -> str | None:
    """The column whose repeats are one subject's rows."""
    for name in (name for name in among if table[name].has_repeats):
        ids = table[name].ids()
        sizes, cases = (np.bincount(ids[ids >= 0], weights) for weights in (None, is_positive[ids >= 0]))
        n_mixed, sizes = np.count_nonzero((cases > 0) & (cases < sizes)), sizes[sizes > 0]
        if n_mixed and not SUBJECT.fullmatch(words(name)):
            continue  # row numbers that start again in each fold
        # A subject mostly keeps to one class, or has a pair of rows. Folds mix the classes as chance does.
        by_chance = np.sum(1 - is_positive.mean() ** sizes - (1 - is_positive.mean()) ** sizes)
        if words(name) == "id" and n_mixed > by_chance / 2 and np.median(sizes) > 2:
            cause = f'Rows that share a value of "{name}" differ in class, so it may number folds or repeats.'
            raise table.ask("the subjects, if any", "--id", [name, "none"], cause)
        return name
    return None


def _rivals(table: Table, label: str, among: Collection[str]) -> list[str]:
    """The columns that could be the truth instead of `label`: a few classes, and not the same ones."""
    unlikely = {label, *table.named(f"{PREDICTED}|{_BOOKKEEPING}|file", among)}
    few = [n for n in table.names if n in among and n not in unlikely and table[n].has_at_most(FEW_LEVELS)]
    return [name for name in few if _cuts_across(table[name], table[label])]


def _cuts_across(column: Column, label: Column) -> bool:
    """Whether a column groups the rows, in another way than the label does."""
    ours, theirs = (each.levels_as_written.codes.astype(np.int16) for each in (column, label))
    pairs = np.unique((FEW_LEVELS * theirs + ours)[(ours >= 0) & (theirs >= 0)])
    return len(pairs) > 2 and column.has_repeats and not column.has_at_most(1)


def _measured(table: Table, among: list[str]) -> list[str]:
    """The columns that do not merely name or number the rows."""
    subjects = [name for name in table.named(SUBJECT, among) if not table[name].has_at_most(2)]
    ids = {name for name in table.named(_BOOKKEEPING, among) + subjects if not _is_probability(table[name])}
    return [name for name in among if name not in ids and not _is_counter(table, name)]


def _is_class(column: Column) -> bool:
    return column.has_at_most(2) and (column.is_whole or not column.is_numeric)


def _is_probability(column: Column) -> bool:
    """Some tools name it after its class, which may be "patient" or "no"."""
    values = column.first_values
    return values is not None and not np.any((values < 0) | (values > 1)) and bool(np.any(values % 1 > 0))


def _is_counter(table: Table, name: str) -> bool:
    """Whether a column counts the rows; a first column may skip some, as after a filter."""
    values = table[name].first_values
    if values is None or len(values) < _SHORTEST_COUNTER or not np.isfinite(values).all():
        return False
    steps, is_first = np.diff(values), name == table.names[0]
    return bool(np.all(steps == 1) or (is_first and np.all(steps > 0) and np.all(values % 1 == 0)))
