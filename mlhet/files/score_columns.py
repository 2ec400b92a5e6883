"""Which columns of a table are the true label, the scores and the subject, where that is plain."""

import re
from functools import cached_property

import numpy as np

from mlhet.core.data.column_names import SUBJECT, words
from mlhet.core.errors import InputError, listing
from mlhet.files.table import ROW_NAMES, Table

# Each pattern is matched to a name in lower case, with "_" between its words.
_TRUE_LABEL = re.compile(
    r"(y_?|class_)?labels?|y_?(true|test|val)|(ground_?)?truth|gt|"
    r"(true|actual|observed)(_(y|labels?|class))?|labels?_true"
)
_LIKELY_LABEL = re.compile(r"y|targets?|class|outcome|diagnosis|dx|disease|status|case|response|obs|event")
_COVARIATE = re.compile(
    r"sex|gender|age|site|cent(er|re)|scanner|split|set|correct|(sample_)?weights?|threshold|"
    r"(.*_)?(loss|error|residual|entropy|uncertainty)"
)
_PREDICTED = re.compile(r".*(pred|(^|_|y)hat($|_)|estimated|fitted|guess|assigned).*")
_SCORE = re.compile(r"(y_?)?(scores?|proba?s?|probability|logits?|decision(_(values?|function))?)")
_LIKELY_SCORE = re.compile(r"(.*_)?(scores?|proba?s?|probability|logits?|pred[a-z]*|y_?hat|model)(_.*|\d+)?")
_BOOKKEEPING = re.compile(
    r"(.*_)?(id|index|idx|fold|seed)|row(_?(names?|number|num|no))?|nr|no|repeat|run|epoch"
)
_SHORTEST_COUNTER = 8


def _named(pattern: re.Pattern[str], names: list[str]) -> list[str]:
    return [name for name in names if pattern.fullmatch(words(name))]


def _values(table: Table, name: str) -> np.ndarray | None:
    """The numbers of a column, less the missing; None if it holds text."""
    try:
        values = table.numbers(name, copy=False)
    except InputError:
        return None
    missing = np.isnan(values)
    return values[~missing] if missing.any() else values


def _has_few_values(table: Table, name: str, most: int) -> bool:
    values = _values(table, name)
    if values is None:
        return len(table.levels(name)) <= most
    is_other = np.ones(len(values), dtype=bool)
    for _ in range(min(most, len(values))):
        is_other &= values != values[is_other.argmax()]
    return not is_other.any()


def _split_alike(table: Table, *names: str) -> bool:
    """Whether columns of two values put the same rows together."""
    combinations = set(zip(*map(table.text, names), strict=True))
    return sum(None not in values for values in combinations) <= 2


class ScoreColumns:
    """Guesses from a table's names and first rows. `taken` are the columns that have another role.

    The first rows of a sorted file hold one class, so they only narrow the choice: the `possible`
    columns are read, and given as `whole` before `label` and `scores` decide.
    """

    def __init__(self, head: Table, taken: set[str]) -> None:
        self.table = self.whole = head
        self.free = [name for name in head.names if name not in taken]
        self._ids = _named(SUBJECT, self.free)

    def possible_labels(self) -> list[str]:
        """The columns among which `label` chooses."""
        if sure := _named(_TRUE_LABEL, self.free):
            return sure + self._rivals(sure[0])
        predicted = set(_named(_PREDICTED, self.free))
        return [name for name in self._measured if name not in predicted and self._has_few_values(name, 2)]

    def label(self) -> str:
        possible = self.possible_labels()
        if not _named(_TRUE_LABEL, possible):
            possible = [name for name in possible if not self._has_few_values(name, 1)] or possible
            possible = [n for n in possible if self._is_whole(n) or not self.table.is_numeric(n)] or possible
            if likely := _named(_LIKELY_LABEL, possible):
                possible = likely
            elif _named(_LIKELY_LABEL, self.free) or _named(_COVARIATE, possible):
                # The column that is named like a label has more than two values, or sex is all there is.
                raise self._ask("the true labels", self.free, "--label")
        if len(possible) == 1:
            return possible[0]
        if not possible and len(self.table.names) == 2 and not self.table.has_header and self._measured:
            return self._measured[0]  # so that the error says what is wrong with its values
        raise self._ask("the true labels", possible or self.free, "--label")

    def possible_scores(self, label: str | None = None) -> list[str]:
        """The columns among which `scores` chooses."""
        if sure := [name for name in _named(_SCORE, self.free) if name != label]:
            return sure
        numeric = [name for name in self._measured if name != label and self.table.is_numeric(name)]
        return [name for name in _named(_LIKELY_SCORE, numeric) if not self._is_whole(name)] or numeric

    def scores(self, label: str) -> list[str]:
        chosen = self._plain_scores(label)
        others = [name for name in self.free if name != label and name not in chosen]
        has_prediction = any(_named(_PREDICTED, others) + _named(_TRUE_LABEL, others))
        name = chosen[0]
        if (has_prediction or "confidence" in words(name)) and self._is_at_least_even(name):
            raise InputError(
                f'{self.table.source}: "{name}" is never below 0.5, so it may be the confidence in the '
                "predicted class, whose AUC means nothing. Save the probability of the positive class; "
                "if this is it, name it with --score.",
                "--score",
            )
        return chosen

    def possible_subjects(self) -> list[str]:
        """Columns named like a subject's id. Beside a more explicit one, "id" is something else."""
        return [name for name in self._ids if words(name) != "id"] or self._ids

    def _plain_scores(self, label: str) -> list[str]:
        possible = [name for name in self.possible_scores(label) if name in self.whole]
        if sure := _named(_SCORE, possible):
            if len(sure) == 1:
                return sure
            raise self._ask("the scores", sure, "--score")
        graded = [name for name in possible if not self._is_class(name)]
        likely = [name for name in _named(_LIKELY_SCORE, graded) if not self._is_whole(name)]
        if likely and not self._sum_to_one(likely):
            return likely
        others = [name for name in self.free if name != label]
        if len(graded) == 1 and (len(others) == 1 or not _named(_COVARIATE, graded)):
            return graded
        if graded:
            raise self._ask("the scores", graded, "--score")
        if len(others) == 1 and not self.table.is_numeric(others[0]) and others[0] in self._measured:
            self.table.numbers(others[0])  # names the first cell that is no number
        raise InputError(
            f"{self.table.source} has no column that looks like scores; row numbers, ids and predicted "
            f"labels are not taken for them. To use a column, name it with --score: {listing(self.free)}.",
            "--score",
        )

    def _rivals(self, label: str) -> list[str]:
        """Many tools call their prediction "label". Then a "target" that differs may be the truth."""
        if words(label) not in ("label", "labels"):
            return []
        likely = [name for name in _named(_LIKELY_LABEL, self.free) if _has_few_values(self.table, name, 2)]
        return [name for name in likely if not _split_alike(self.table, label, name)]

    def _is_at_least_even(self, name: str) -> bool:
        """As the greater of two classes' probabilities is."""
        columns = (_values(table, name) for table in self._tables(name))
        return all(values is not None and np.all((values >= 0.5) & (values <= 1)) for values in columns)

    @cached_property
    def _measured(self) -> list[str]:
        """The columns that do not merely name or number the rows."""
        ids = {ROW_NAMES, *_named(_BOOKKEEPING, self.free)}
        ids.update(name for name in self._ids if not self._has_few_values(name, 2))
        return [name for name in self.free if name not in ids and not self._is_counter(name)]

    def _tables(self, name: str) -> list[Table]:
        """The first rows, which often settle a question, and then all."""
        return (
            [self.table, self.whole] if self.whole is not self.table and name in self.whole else [self.table]
        )

    def _has_few_values(self, name: str, most: int) -> bool:
        return all(_has_few_values(table, name, most) for table in self._tables(name))

    def _is_whole(self, name: str) -> bool:
        columns = (_values(table, name) for table in self._tables(name))
        return all(values is not None and np.all(values == np.floor(values)) for values in columns)

    def _is_class(self, name: str) -> bool:
        return self._has_few_values(name, 2) and self._is_whole(name)

    def _is_counter(self, name: str) -> bool:
        """Whether a column counts the rows; a first column may skip some, as after a filter."""
        values = _values(self.table, name)
        if values is None or len(values) < _SHORTEST_COUNTER:
            return False
        steps = np.diff(values)
        is_first = name == self.table.names[0]
        return bool(np.all(steps == 1) or (is_first and np.all(steps > 0) and np.all(values % 1 == 0)))

    def _sum_to_one(self, names: list[str]) -> bool:
        """Whether two columns are the probabilities of the two classes."""
        if len(names) != 2:
            return False
        first, second = (self.table.numbers(name) for name in names)
        return not np.any(abs(first - (1 - second)) > 0.011)

    def _ask(self, what: str, choices: list[str], option: str) -> InputError:
        choices = choices or self.table.names
        return InputError(
            f"Which column of {self.table.source} holds {what}? Name it with {option}: {listing(choices)}.",
            option,
        )
