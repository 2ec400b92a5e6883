"""The yes-or-no questions of a tree."""

import operator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mlhet.core.data.design import Variable
from mlhet.core.data.names import name_of
from mlhet.core.errors import InputError, listing
from mlhet.core.treatment.rules.shapes.shape import Fields
from mlhet.core.treatment.terms.bins import Bins, cut_text, round_cut

_COMPARISONS = {"above": operator.gt, "at_least": operator.ge, "below": operator.lt, "at_most": operator.le}
_OPPOSITES = {"above": "at_most", "at_least": "below", "below": "at_least", "at_most": "above"}
_TESTS = (*_COMPARISONS, "in", "is_missing")
_KEYS = ("marker", *_TESTS, "not_in", "missing", "then", "else")
_MOVED_BY_ROUNDING = 1 / 400


@dataclass(frozen=True)
class Question:
    marker: str
    test: str
    """One of `_TESTS`."""
    cut: float = np.nan
    levels: tuple[str, ...] = ()
    others: tuple[str, ...] = ()
    """The levels for which the answer is no. They are listed so that a misspelt level is noticed."""
    if_missing: bool | None = None
    """The answer for a missing value, if there is one."""

    @classmethod
    def of_states(cls, bins: Bins, yes: np.ndarray, has_missing: bool) -> Self:
        """`yes` is true for some levels or for the bins above a cut, and ends with the state "missing"."""
        name, levels, known = bins.variable.name, bins.variable.levels, yes[: bins.size]
        if_missing = bool(yes[bins.size]) if has_missing else None
        if not known.any():
            return cls(name, "is_missing", if_missing=True)
        if levels is None:
            return cls(name, "above", float(bins.cuts[known.argmax() - 1]), if_missing=if_missing)
        inside = tuple(level for level, state in zip(levels, bins.groups, strict=True) if known[state])
        others = tuple(level for level in levels if level not in inside)
        return cls(name, "in", levels=inside, others=others, if_missing=if_missing)

    def answers(self, variable: Variable, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Who answers yes, and who no. `values` are a row of `marker_values`."""
        if self.test in _COMPARISONS:
            yes = _COMPARISONS[self.test](values, self.cut)
        else:
            yes = np.isin(
                values, [k for k, level in enumerate(variable.levels or ()) if level in self.levels]
            )
        missing = np.isnan(values)
        return yes | (missing & (self.if_missing is True)), ~yes & (~missing | (self.if_missing is False))

    def rounded(self, values: np.ndarray) -> Self:
        if self.test != "above":
            return self
        known = np.sort(values[~np.isnan(values)])
        return replace(self, cut=round_cut(self.cut, known, int(len(known) * _MOVED_BY_ROUNDING)))

    def words(self, answer: bool, values: np.ndarray) -> str:
        """What is true of a patient who gives this answer. `values` show whether a number has only two."""
        if self.test == "is_missing":
            return f"{self.marker} is {'missing' if answer else 'known'}"
        if self.test == "in":
            parts = list(self.levels if answer else self.others)
        else:
            parts = [self._comparison_words(self.test if answer else _OPPOSITES[self.test], values)]
        if self.if_missing is answer:
            parts.append("missing")
        return f"{self.marker} is {' or '.join(parts)}"

    def _comparison_words(self, test: str, values: np.ndarray) -> str:
        """Of a yes or no that is coded as a number, "is 1" reads better than "is above 0"."""
        distinct = np.unique(values[~np.isnan(values)])
        passing = distinct[_COMPARISONS[test](distinct, self.cut)]
        if distinct.tolist() in ([0, 1], [1, 2]) and len(passing) == 1:
            return cut_text(passing[0])
        return f"{test.replace('_', ' ')} {cut_text(self.cut)}"

    def fields(self) -> Fields:
        if self.test == "is_missing":
            return {"marker": self.marker, "is_missing": True}
        test: Fields = (
            {"in": self.levels, "not_in": self.others} if self.test == "in" else {self.test: self.cut}
        )
        missing = {} if self.if_missing is None else {"missing": "then" if self.if_missing else "else"}
        return {"marker": self.marker, **test, **missing}

    @classmethod
    def from_fields(cls, fields: Fields) -> Self:
        """The messages are for a person who wrote the question by hand."""
        if unknown := [key for key in fields if key not in _KEYS]:
            raise InputError(
                f"a question has the key '{listing(unknown[:1])}', and may have only {listing(_KEYS)}"
            )
        marker, tests = fields.get("marker"), [test for test in _TESTS if test in fields]
        if not isinstance(marker, str):
            raise InputError("each question needs a 'marker', which is a column's name in quotes")
        question = f"the question on {listing([marker])}"
        if len(tests) != 1 or not {"then", "else"} <= set(fields):
            raise InputError(f"{question} needs 'then', 'else' and just one of {listing(_TESTS)}")
        if fields.get("missing", "then") not in ("then", "else"):
            raise InputError(f'in {question}, \'missing\' must be "then" or "else"')
        test, given = tests[0], fields[tests[0]]
        if_missing = fields["missing"] == "then" if "missing" in fields else None
        if test == "is_missing":
            if given is not True:
                raise InputError(f"in {question}, 'is_missing' must be true")
            return cls(marker, test, if_missing=True)
        if test == "in":
            levels, others = (_levels(fields.get(key), question) for key in ("in", "not_in"))
            if both := [level for level in levels if level in others]:
                raise InputError(f"{question} has {listing(both)} both in 'in' and in 'not_in'")
            return cls(marker, test, levels=levels, others=others, if_missing=if_missing)
        if isinstance(given, bool) or not isinstance(given, int | float) or not np.isfinite(float(given)):
            raise InputError(f"in {question}, '{test}' must be a number, without quotes")
        return cls(marker, test, float(given), if_missing=if_missing)


def _levels(given: object, question: str) -> tuple[str, ...]:
    listed = given if isinstance(given, list) else [given]
    if not listed or not all(isinstance(level, str | int | float) and name_of(level) for level in listed):
        raise InputError(f"{question} must list some levels under 'in', and all the others under 'not_in'")
    return tuple(map(name_of, listed))
