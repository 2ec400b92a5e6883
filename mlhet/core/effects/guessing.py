"""Which columns of a table are the true label, the scores and the subject, where that is plain."""

import re
from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from mlhet.core.data.cells import FEW_LEVELS
from mlhet.core.data.column import Column
from mlhet.core.data.column_names import SUBJECT, words
from mlhet.core.data.table import ROW_NAMES, Table
from mlhet.core.effects.predictions import (
    PREDICTED,
    is_confidence_in,
    is_cut_of,
    probability_columns,
    sum_to_one,
)
from mlhet.core.errors import InputError, listing

# Each pattern is matched to a name in lower case, with "_" between its words.
_TRUTH = r"y_?(true|test|val)|(ground_?)?truth|gt|(true|actual|observed)(_(y|labels?|class))?|labels?_true"
_LABEL = rf"(y_?|class_)?labels?|{_TRUTH}"
_LIKELY_LABEL = r"y|targets?|class|outcome|diagnosis|dx|disease|status|case|response|obs|event|pheno(type)?1?"
_COVARIATE = (
    r"sex|gender|age|site|file|cent(er|re)|scanner|split|set|correct|(sample_)?weights?|threshold|"
    r"(.*_)?(loss|error|residual|entropy|uncertainty)"
)
_SCORE = r"(y_?)?(scores?|proba?s?|probability|logits?|decision(_(values?|function))?)"
_LIKELY_SCORE = r"(.*_)?(scores?|proba?s?|probability|logits?|pred[a-z]*|y_?hat|model|confidence)(_.*|\d+)?"
_ROW_NUMBER = r"row(_?(names?|number|num|no|index|ids?))?"
_BOOKKEEPING = rf"(.*_)?(id\d?|index|idx|fold|seed)|{_ROW_NUMBER}|inst|nr|no|repeat|run|epoch"
_RESAMPLE = re.compile(r"(fold|rep(eat)?|resample|boot(strap)?|split|iter(ation)?|run|cv)[\W_]?\d.*", re.I)
_SHORTEST_COUNTER, _FIRST_ROWS = 8, 1000


def _probability_of_the_other(table: Table, pair: list[str]) -> list[str]:
    """One model may be written twice, as a score and as the probability that it stands for."""
    probabilities = [name for name in pair if _is_probability(table[name])]
    if len(probabilities) != 1:
        return []
    ranks = [table[name].values.argsort().argsort() for name in pair]  # a double argsort gives ranks
    return probabilities if np.min(np.corrcoef(ranks)) > 0.95 else []


def _is_probability(column: Column) -> bool:
    """Some tools name it after its class, which may be "patient" or "no"."""
    values = _first_values(column)
    return values is not None and not np.any((values < 0) | (values > 1)) and bool(np.any(values % 1 > 0))


def _first_values(column: Column) -> np.ndarray | None:
    return column.take(np.arange(min(len(column), _FIRST_ROWS))).values_or_none


def _split_alike(first: Column, second: Column) -> bool:
    """Whether two columns put the same rows together."""
    ours, theirs = (column.levels_as_written.codes.astype(np.int16) for column in (first, second))
    return len(np.unique((FEW_LEVELS * ours + theirs)[(ours >= 0) & (theirs >= 0)])) <= 2


class ScoreGuesser:
    """`taken` are the columns that the user has given a role."""

    def __init__(self, table: Table, taken: Collection[str | None] = ()) -> None:
        self.table = table
        self.free = [name for name in table.names if name not in taken]

    def label(self) -> str:
        table = self.table
        if sure := table.named(_LABEL, self.free):
            possible = sure
            if words(sure[0]) in ("label", "labels"):
                # Many tools call their prediction "label". Then a "target" that differs may be the truth.
                rivals = table.named(_LIKELY_LABEL, self.free)
                if rivals and table[sure[0]].has_at_most(2):
                    possible = sure + [n for n in self._rivals(sure[0], rivals) if table[n].has_at_most(2)]
        else:
            predicted = table.named(PREDICTED, self.free)
            possible = [n for n in self._measured if n not in predicted and table[n].has_at_most(2)]
            possible = [n for n in possible if not table[n].has_at_most(1)] or possible
            possible = [n for n in possible if not table[n].is_numeric or table[n].is_whole] or possible
            if likely := table.named(_LIKELY_LABEL, possible):
                possible = likely
            elif likely := table.named(_LIKELY_LABEL, self.free):
                # Named like a label, but with more than two values. Alone, its own error says the most.
                is_alone = len(likely) == 1 and table[likely[0]].has_at_most(FEW_LEVELS)
                possible = likely if is_alone and possible == table.named(_COVARIATE, possible) else []
            elif table.named(_COVARIATE, possible):
                possible = []
        if len(possible) == 1:
            return possible[0]
        if not possible and len(table.names) == 2 and not table.has_header and self._measured:
            return self._measured[0]  # so that the error says what is wrong with its values
        raise table.ask("the true labels", "--label", possible or self.free)

    def check_is_no_prediction(self, label: str, scores: Sequence[str]) -> None:
        """A guessed label that the score itself decides is no truth, if another column could be one."""
        others = (name for name in self._measured if name not in scores)
        if self.table.named(_TRUTH, [label]) or not (rivals := self._rivals(label, list(others))):
            return
        two_classes = self.table[label] if self.table[label].has_at_most(2) else None
        for score in scores:
            values = self.table[score].numbers()
            if is_confidence_in(two_classes, values, score) or is_cut_of(self.table[label], values):
                raise InputError(
                    self.table.placed(
                        f'"{label}" may be the prediction that goes with "{score}", and not the truth. '
                        f"Name the true labels with --label: {listing([*rivals, label])}."
                    ),
                    "--label",
                )

    def possible_scores(self, label: str | None = None) -> list[str]:
        """The columns among which `scores` chooses."""
        table = self.table
        if sure := [name for name in table.named(_SCORE, self.free) if name != label]:
            return sure
        numeric = [name for name in self._measured if name != label and table[name].is_numeric]
        return [name for name in table.named(_LIKELY_SCORE, numeric) if not table[name].is_whole] or numeric

    def scores(self, label: str, positive: str | None) -> list[str]:
        table, possible = self.table, self.possible_scores(label)
        if sure := table.named(_SCORE, possible):
            if len(sure) == 1:
                return sure
            if len(sure) == 2 and (probability := _probability_of_the_other(table, sure)):
                return probability
            raise table.ask("the scores", "--score", sure)
        graded = [n for n in possible if not (table[n].has_at_most(2) and table[n].is_whole)]
        if positive and (own := probability_columns(table, graded, table[label]).get(positive)):
            return [own]
        likely = [name for name in table.named(_LIKELY_SCORE, graded) if not table[name].is_whole]
        if likely and not (len(likely) == 2 and sum_to_one(table, likely)):
            return likely
        others = [name for name in self.free if name != label]
        if len(graded) == 1 and (len(others) == 1 or not table.named(_COVARIATE, graded)):
            return graded
        if graded:
            raise table.ask("the scores", "--score", graded)
        if len(others) == 1 and not table[others[0]].is_numeric and others[0] in self._measured:
            table[others[0]].numbers()  # names the first cell that is no number
        raise InputError(
            f"{table.title} has no column that looks like scores; row numbers, ids and predicted "
            f"labels are not taken for them. To use a column, name it with --score: {listing(self.free)}.",
            "--score",
        )

    def possible_subjects(self) -> list[str]:
        """Columns named like a subject's or a row's id. Beside a plainer one, "id" is something else."""
        ids = [name for name in self.table.named(SUBJECT, self.free) if not _is_probability(self.table[name])]
        if explicit := [name for name in ids if words(name) != "id"]:
            return explicit
        rows = [name for name in self.table.named(_ROW_NUMBER, self.free) if name != ROW_NAMES]
        return rows + [
            n for n in ids if not all(map(_RESAMPLE.fullmatch, self.table[n].texts(slice(_FIRST_ROWS))))
        ]

    def repeated_subject(self, among: Sequence[str], is_positive: np.ndarray) -> str | None:
        """The column whose repeats are one subject's rows. A fold or a repeat has both classes in each."""
        for name in (name for name in among if self.table[name].has_repeats):
            ids = self.table[name].ids()
            sizes, cases = (np.bincount(ids[ids >= 0], weights) for weights in (None, is_positive[ids >= 0]))
            sizes, cases = sizes[sizes > 0], cases[sizes > 0]
            is_mixed = (cases > 0) & (cases < sizes)
            if not SUBJECT.fullmatch(words(name)) and is_mixed.any():
                continue  # row numbers that start again in each fold
            if words(name) == "id" and len(sizes) <= FEW_LEVELS <= sizes.min() and is_mixed.all():
                raise InputError(
                    self.table.placed(
                        f'"{name}" has only {len(sizes)} values, each with both classes, so it may number '
                        "folds or repeats. Name the subjects' column with --id, or give --id=none."
                    ),
                    "--id",
                )
            return name
        return None

    def _rivals(self, label: str, among: Sequence[str]) -> list[str]:
        """The columns that could be the truth instead of `label`."""
        table = self.table
        unlikely = {label, *table.named(PREDICTED, among), *table.named(_COVARIATE, among)}
        return [
            name
            for name in among
            if name not in unlikely
            and not table[name].has_at_most(1)
            # A third value may be "unknown".
            and table[name].has_at_most(FEW_LEVELS if table.named(_LIKELY_LABEL, [name]) else 3)
            and not _split_alike(table[label], table[name])
        ]

    @cached_property
    def _measured(self) -> list[str]:
        """The columns that do not merely name or number the rows."""
        ids = {ROW_NAMES, *self.table.named(_BOOKKEEPING, self.free)}
        ids.update(n for n in self.table.named(SUBJECT, self.free) if not self.table[n].has_at_most(2))
        ids = {name for name in ids if name in self.table and not _is_probability(self.table[name])}
        return [name for name in self.free if name not in ids and not self._is_counter(name)]

    def _is_counter(self, name: str) -> bool:
        """Whether a column counts the rows; a first column may skip some, as after a filter."""
        values = _first_values(self.table[name])
        if values is None or len(values) < _SHORTEST_COUNTER or not np.isfinite(values).all():
            return False
        steps = np.diff(values)
        is_first = name == self.table.names[0]
        return bool(np.all(steps == 1) or (is_first and np.all(steps > 0) and np.all(values % 1 == 0)))
