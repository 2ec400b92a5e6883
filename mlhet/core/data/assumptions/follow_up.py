"""The sign of a censored outcome: some of those without the event were followed only briefly.

Nothing in the numbers alone tells a follow-up time from any other measurement, so the names of the time and
of the label count too. The vaguer the names, the stronger the evidence that is asked of the numbers.
"""

import math
import re
from collections.abc import Sequence

import numpy as np

from mlhet.core.data.assumptions.stop import Answer, Stop
from mlhet.core.data.classes import Classes
from mlhet.core.data.column_names import words
from mlhet.core.data.study import FEWEST_EVENTS
from mlhet.core.data.table import Table

_UNIT = r"times?|days|weeks|wks|months|mos|years|yrs|duration"
_FOLLOW_UP = re.compile(
    r"(.*_)?(follow_?up|surv(ival)?|fu|os|pfs|dfs|rfs|dss|efs|tte|lenfol|person_?(time|years))"
    rf"((_in)?_?({_UNIT})(_.*)?)?|(.*_)?(event|cens[a-z]*|obs)_?({_UNIT})|({_UNIT})_(to|of)_(event|.*follow_?up)"
)
"""A name such as "os_months", which means a follow-up time whatever the label is."""
_BARE_TIME = re.compile(rf"({_UNIT})(\d|_({_UNIT}))?|(?!run)[a-z]{{1,3}}time|t\d?|t_?stop|stop|aval")
"""A name such as "time" or "days", which does not say what was timed."""
_ANY_TIME = re.compile(rf".*({_UNIT})(\d*|_.*)|{_BARE_TIME.pattern}")
"""Any name with a unit of time. It could also be a stay in hospital, or years at school."""
_AGE = re.compile(r"(.*_)?age(_.*)?")
_EVENT = re.compile(
    r".*(status|event|dea(d|th)|died|deceased|mort|cens|cnsr|relaps|recur|fail|delta|"
    r"progress|reject|readm|survived).*|[a-z]{0,2}_?stat|observed"
)
_OUTCOME = re.compile(r"(.*_)?(labels?|outcome|target|truth|true|class|case|obs|[cdey]\d?)")
"""A name such as "label" or "y", which does not say what the outcome is."""
_NO_EVENT = re.compile(r"sex|gender|(fe)?male|arm|group|treat(ment)?|trt|rx")

_MOST_EVENTS = 0.9
_BRIEF = 0.05
"""Stop if this share of those without the event left before 90% (`_MOST_EVENTS`) of the events happened."""
_MOST_OFFERED = 3


def may_show_follow_up(head: Table, among: Sequence[str]) -> list[str]:
    """The columns that `check_follow_up` needs: those named like times, and the events they may belong to."""
    times = _named_like_times(head, among)
    return times and [*times, *head.named(_EVENT, among)]


def _named_like_times(table: Table, among: Sequence[str]) -> list[str]:
    """The plainest names come first."""
    names = dict.fromkeys(table.named(_FOLLOW_UP, among) + table.named(_ANY_TIME, among))
    return [name for name in names if not _AGE.fullmatch(words(name))]


def check_follow_up(
    table: Table, free: Sequence[str], label: str, classes: Classes, score: np.ndarray
) -> None:
    """`free` are the columns that have no role."""
    found = [
        name for name in _named_like_times(table, free) if _is_follow_up(table, name, label, classes, score)
    ]
    if not found:
        return
    # Judge only the times whose names are closest to the label's. Follow-up for another outcome may be brief
    # even though it is complete for this one.
    found.sort(key=lambda name: -_kinship(name, label))
    for name in (name for name in found if _kinship(name, label) == _kinship(found[0], label)):
        cases, others = _times(table, name, classes)
        late = np.quantile(cases, _MOST_EVENTS, method="inverted_cdf")
        brief = int(np.count_nonzero(others < late))
        if brief >= max(_BRIEF * len(others), 2):
            raise Stop(
                table.source,
                f'"{name}" looks like a follow-up time. Of the {len(others):,} without the event, {brief:,} '
                f"were followed for less than {late:.4g}, when others were still having it, so their outcome "
                "is not known.",
                "Is the outcome censored?",
                [
                    Answer("Judge the outcome at a horizon", {"--time": name, "--horizon": None}),
                    *(
                        Answer(f'If "{other}" is its time', {"--time": other, "--horizon": None})
                        for other in found[:_MOST_OFFERED]
                        if other != name
                    ),
                    Answer("Take the labels as final", {"--time": "none"}),
                ],
            )


def _is_follow_up(table: Table, name: str, label: str, classes: Classes, score: np.ndarray) -> bool:
    """Whether the column is the time at which this label was last looked at."""
    cases, others = _times(table, name, classes)
    if not (len(cases) and len(others)) or min(cases.min(), others.min()) < 0 or table[name].has_at_most(3):
        return False
    if _NO_EVENT.fullmatch(words(label)) or _is_of_another_event(table, name, label, classes):
        return False
    is_plain = bool(_FOLLOW_UP.fullmatch(words(name)) or _BARE_TIME.fullmatch(words(name)))
    if _EVENT.fullmatch(words(label)):
        return is_plain or _share_a_word(name, label) or _ends_early(cases, others)
    if not (is_plain or _share_a_word(name, label)) or len(cases) < FEWEST_EVENTS:
        return False
    if _FOLLOW_UP.fullmatch(words(name)) or _share_a_word(name, label):
        return _ends_early(cases, others) or _is_scattered(table, name)
    # Events begin soon after the start. Weeks of gestation, or reaction times, lie far from 0.
    if np.quantile(cases, 0.1) > np.quantile(np.append(cases, others), 0.9) / 3:
        return False
    is_outcome = _OUTCOME.fullmatch(words(label)) or _falls_with(score, table[name].values, classes)
    return _ends_early(cases, others) or (bool(is_outcome) and _is_scattered(table, name))


def _is_scattered(table: Table, name: str) -> bool:
    """Each subject has a time of their own. A schedule of visits has few values, and a clock only rises."""
    values = table[name].values
    if table[name].has_at_most(min(len(values) // 2, 40)):
        return False
    return bool(_FOLLOW_UP.fullmatch(words(name)) or np.mean(np.diff(values) < 0) > 0.3)


def _is_of_another_event(table: Table, time: str, label: str, classes: Classes) -> bool:
    """Whether the time belongs to another event than the label.

    OS_MONTHS belongs to OS_STATUS, and not to the label HER2_STATUS, unless that only recodes OS_STATUS.
    """

    def claim(name: str) -> tuple[bool, bool]:
        return _share_a_word(time, name), _EVENT.fullmatch(words(name)) is not None

    for name in table.named(_EVENT, [name for name in table.names if name != time]):
        if claim(name) > claim(label) and table[name].has_at_most(4):
            codes = table[name].levels_as_written.codes
            if len(np.unique(codes[classes.is_positive & (codes >= 0)])) > 1:
                return True
    return False


def _times(table: Table, name: str, classes: Classes) -> tuple[np.ndarray, np.ndarray]:
    values = table[name].values_or_none
    if values is None:
        return np.empty(0), np.empty(0)
    known = np.isfinite(values) & ~np.isin(values, table[name].codes)
    return values[classes.is_positive & known], values[classes.is_negative & known]


def _share_a_word(time: str, label: str) -> bool:
    """As OS_MONTHS and OS_STATUS do, or "days_to_relapse" and "relapse"."""
    return bool({*words(time).split("_")} & {*words(label).split("_")})


def _kinship(time: str, label: str) -> int:
    """How alike two names are: 2 if they share a word, 1 if one abbreviates ("dtime", "death"), else 0."""
    stem = re.sub(rf"_?({_UNIT})$", "", words(time))
    is_short_for = bool(stem) and (words(label).startswith(stem) or (len(stem) > 2 and stem in words(label)))
    return 2 if _share_a_word(time, label) else int(is_short_for)


def _ends_early(cases: np.ndarray, others: np.ndarray) -> bool:
    """An event ends the follow-up, so the cases' times are mostly the shorter ones, and beyond chance."""
    others = np.sort(others)
    longer = 1 - (others.searchsorted(cases) + others.searchsorted(cases, "right")).mean() / 2 / len(others)
    return bool(longer > max(0.5 + 3 * math.sqrt((1 / len(cases) + 1 / len(others)) / 12), 0.65))


def _falls_with(score: np.ndarray, time: np.ndarray, classes: Classes) -> bool:
    """Whether higher scores go with shorter times within each class, as they do for a follow-up time.

    At high risk, events come early, and only those who were followed briefly have had none.
    """
    known = np.isfinite(score) & np.isfinite(time)
    agreement = [
        np.sign(score[rows] - np.median(score[rows])) * np.sign(time[rows] - np.median(time[rows]))
        for rows in (classes.is_positive & known, classes.is_negative & known)
        if rows.any()
    ]
    return bool(sum(map(np.sum, agreement)) < -3 * math.sqrt(sum(map(len, agreement))))
