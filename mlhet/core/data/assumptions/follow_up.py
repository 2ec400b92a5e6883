"""The sign of a censored outcome: some of those without the event were followed only briefly."""

import math
import re
from collections.abc import Sequence

import numpy as np

from mlhet.core.data.assumptions.stop import Answer, Stop
from mlhet.core.data.classes import Classes
from mlhet.core.data.column_names import words
from mlhet.core.data.table import Table

_UNIT = r"times?|days|weeks|wks|months|mos|years|yrs|duration"
_FOLLOW_UP = re.compile(
    r"(.*_)?(follow_?up|surv(ival)?|fu|os|pfs|dfs|rfs|dss|efs|tte|lenfol|person_?(time|years))"
    rf"(_?({_UNIT})(_.*)?)?|(.*_)?(event|cens[a-z]*)_?({_UNIT})|({_UNIT})_(to|of)_(event|.*follow_?up)"
)
"""A name that says follow-up, whatever the label is."""
_TIME = re.compile(rf".*({_UNIT})(\d*|_.*)|t\d?|t_?stop|stop|aval")
"""A name that may as well be of a stay in hospital, or of years at school."""
_BARE_TIME = re.compile(rf"[a-z]{{0,4}}_?({_UNIT})\d?|t\d?|t_?stop|stop|aval")
_AGE = re.compile(r"(.*_)?age(_.*)?")
_EVENT = re.compile(r".*(stat(us|$)|event|dea(d|th)|died|deceased|mort|cens|cnsr|relaps|recur|fail|delta).*")
_NO_EVENT = re.compile(r"sex|gender|(fe)?male|arm|group|treat(ment)?|trt|rx")

_MOST_EVENTS = 0.9
_BRIEF = 0.05
"""It is a sign if this share of those without the event left before `_MOST_EVENTS` had happened."""


def named_like_times(table: Table, among: Sequence[str]) -> list[str]:
    """The plainest names come first. Nothing in the numbers alone tells a time from any other measurement."""
    names = dict.fromkeys(table.named(_FOLLOW_UP, among) + table.named(_TIME, among))
    return [name for name in names if not _AGE.fullmatch(words(name))]


def check_follow_up(table: Table, free: Sequence[str], label: str, classes: Classes) -> None:
    """`free` are the columns that have no role."""
    found = [name for name in named_like_times(table, free) if _is_follow_up(table, name, label, classes)]
    for name in sorted(found, key=lambda name: not _share_a_word(name, label)):
        cases, others = _times(table, name, classes)
        late = np.quantile(cases, _MOST_EVENTS, method="inverted_cdf")
        brief = int(np.count_nonzero(others < late))
        if brief >= max(_BRIEF * len(others), 2):
            raise Stop(
                table.source,
                f'"{name}" looks like a follow-up time. Of the {len(others):,} without the event, {brief:,} '
                f"were followed for less than {late:.3g}, when others were still having it, so their outcome "
                "is not known.",
                "Is the outcome censored?",
                [
                    Answer("Judge the outcome at a horizon", {"--time": name, "--horizon": None}),
                    Answer("Take the labels as final", {"--time": "none"}),
                ],
            )


def _is_follow_up(table: Table, name: str, label: str, classes: Classes) -> bool:
    """Whether the column is the time at which this label was last looked at."""
    cases, others = _times(table, name, classes)
    if not (len(cases) and len(others)) or min(cases.min(), others.min()) < 0 or table[name].has_at_most(3):
        return False
    is_plain = _FOLLOW_UP.fullmatch(words(name)) or _BARE_TIME.fullmatch(words(name))
    if _EVENT.fullmatch(words(label)):
        return bool(is_plain) or _share_a_word(name, label) or _ends_early(cases, others)
    if _NO_EVENT.fullmatch(words(label)) or _has_other_event(table, name, label, classes):
        return False
    if _FOLLOW_UP.fullmatch(words(name)) or _share_a_word(name, label) or _ends_early(cases, others):
        return True
    # A clock, or a schedule of visits, rises from row to row or has few values.
    values = table[name].values
    is_scattered = np.mean(np.diff(values) < 0) > 0.3 and not table[name].has_at_most(
        min(len(values) // 2, 40)
    )
    return bool(is_plain and is_scattered)


def _has_other_event(table: Table, time: str, label: str, classes: Classes) -> bool:
    """Beside a time and its status, a label such as "responder" is something else, unless it recodes that."""
    for name in table.named(_EVENT, [name for name in table.names if name not in (time, label)]):
        if table[name].has_at_most(4):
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


def _ends_early(cases: np.ndarray, others: np.ndarray) -> bool:
    """An event ends the follow-up, so the cases' times are mostly the shorter ones, and beyond chance."""
    others = np.sort(others)
    longer = 1 - (others.searchsorted(cases) + others.searchsorted(cases, "right")).mean() / 2 / len(others)
    return bool(longer > max(0.5 + 3 * math.sqrt((1 / len(cases) + 1 / len(others)) / 12), 0.65))
