"""A censored outcome's columns: which value is the event, and how far follow-up reaches."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import product
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from mlhet.core.data.assumptions.trials import check_competing
from mlhet.core.data.column import Column
from mlhet.core.data.column_names import words
from mlhet.core.data.frames import column_for
from mlhet.core.data.names import Levels, listed
from mlhet.core.data.study import FEWEST_EVENTS
from mlhet.core.data.study_options import says_none, unless_none
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError, listing
from mlhet.core.stats.censoring import FollowUp
from mlhet.core.treatment.trial.censoring import default_horizon
from mlhet.core.treatment.trial.outcome import check_finite

_FEW_IN_ARM = 5
_ALIKE, _RARE = 0.75, 0.1
"""A value may be a misspelt event if it is at least this alike in spelling, and at most this share as common.
"""
_YES, _NO = {"1", "true", "yes", "y"}, {"0", "false", "no", "n"}

# Patterns for the `words` of a column's name.
_ENDPOINT = r"(os|pfs|dfs|rfs|efs|dss|dmfs|pfi|dfi|ttp|ttf|tte|surv|survival|fu|follow_?up)"
_UNIT = r"(time|days?|weeks?|wks?|months?|mos?|years?|yrs?)"
_HAPPENING = r"(event|evt|death|died|dead|dth|relapsed?|recur|recurrence|progression|progressed|fail|failure)"
_CENSORING = r"(cens|censor|censored|censoring|cnsr)"
_TIME = re.compile(rf"(.*_)?({_ENDPOINT}|{_UNIT}|[a-z]{{1,5}}time|aval|t2[a-z]+)(_.*|\d)?")
_PLAIN_TIME = re.compile(rf"(({_ENDPOINT}|{_UNIT}|{_HAPPENING}|overall|to|of|in|last|obs|t)_?)+")
_EVENT = re.compile(
    rf"(?!.*(adverse|prior|previous|history|baseline))(.*_)?({_ENDPOINT}?({_HAPPENING}|{_CENSORING})|alive)(_.*|\d)?|"
    rf"((overall_)?{_ENDPOINT}|vital)_?(stat|status|ind|indicator|flag)?|status|delta"
)
_NO_EVENT = re.compile(rf".*({_CENSORING}|alive|surviv(ed|or)|free|lost).*")


class Events(NamedTuple):
    column: Column
    happened: np.ndarray
    label: str
    """As --event takes it, such as "status=dead"."""
    competing: np.ndarray | None
    competing_label: str | None
    """As --competing takes it."""
    notes: tuple[str, ...]


def read_events(table: Table, given: object, competing: object = None) -> Events:
    """`given` is COLUMN or COLUMN=VALUE,..., or in Python a value for each row."""
    typed = None
    if isinstance(given, str) and "=" in given and not table.knows(given):
        given, _, typed = given.partition("=")
    column = column_for(table, given, "--event")
    levels, name = column.levels(known=[*listed(typed), *listed(unless_none(competing))]), column.name
    if len(levels.names) == 1 and np.any(levels.codes < 0):
        raise InputError(
            f"The event column {name} is either {levels.names[0]} or missing. If a blank means "
            "no event, write a value such as 0 there: a missing one would leave the patient out.",
            "--event",
        )
    rivals = sorted(levels.find_all(unless_none(competing), "--competing"))
    if typed is None:
        codes = _plain_events(name, levels.names, rivals)
    elif not (codes := sorted(levels.find_all(typed, "--event"))):
        raise InputError(
            f"Give the event's value after {name}= in --event: {listing(levels.names)}.", "--event"
        )
    if both := listing(levels.names[k] for k in codes if k in rivals):
        raise InputError(f"{both} in {name} cannot be both the event and one that competes.", "--competing")
    rest = [k for k in range(len(levels.names)) if k not in codes + rivals]
    _refuse_misspelt(levels, codes, rest, "--event")
    _refuse_misspelt(levels, rivals, rest, "--competing")
    if not says_none(competing):
        check_competing(table.source, levels, codes, rest, is_answered=bool(rivals))
    censored = listing((f"{levels.names[k]} ({levels.counts[k]:,})" for k in rest), 5)
    return Events(
        column,
        np.isin(levels.codes, codes),
        f"{name}={','.join(levels.names[k] for k in codes)}",
        np.isin(levels.codes, rivals) if rivals else None,
        ",".join(levels.names[k] for k in rivals) or None,
        (f"Counted as censored in {name}: {censored}.",) if len(rest) > 1 else (),
    )


def _plain_events(name: str, values: Sequence[str], competing: Sequence[int]) -> list[int]:
    """Only 1, true or yes, and never by the column's name: "cens" = 1 is the event in some trials."""
    folded = [value.casefold() for value in values]
    if not {value for k, value in enumerate(folded) if k not in competing} <= _YES | _NO:
        cause = f"The event column {name} has the values {listing(values, 6)}, and not just 0 and 1."
    elif _NO_EVENT.fullmatch(words(name)):
        cause = f"In a column named {name}, {values[-1]} could mean the event or that there was none."
    else:
        return [k for k, value in enumerate(folded) if value in _YES]
    raise InputError(f'{cause} Say which value is the event, with --event="{name}=VALUE".', "--event")


def _refuse_misspelt(levels: Levels, events: Sequence[int], others: Sequence[int], option: str) -> None:
    """Every value that is not named counts as censored, so a misspelt event would be lost."""
    folded = [normalize("NFKC", name).casefold().strip(".,;:!*") for name in levels.names]
    for event, other in product(events, others if len(others) > 1 else []):
        likeness = SequenceMatcher(None, folded[event], folded[other]).ratio()
        if likeness == 1 or (likeness >= _ALIKE and levels.counts[other] < _RARE * levels.counts[event]):
            raise InputError(
                f'In {levels.column}, "{listing([levels.names[other]])}" may be a misspelling of the event, '
                f'"{levels.names[event]}". Correct it, or name it in {option} too.',
                option,
            )


def follow_up_of(column: Column, events: Events, rows: np.ndarray) -> FollowUp:
    if not column.is_numeric:
        raise InputError(
            f"With --event the outcome is the time from randomisation, as a number, and {column.name} holds "
            f"{listing(column.texts(rows[:2]))}.",
            "--outcome",
        )
    time, happened = column.numbers()[rows], events.happened[rows]
    check_finite(time, column.name)
    if negative := np.count_nonzero(time < 0):
        first = rows[np.argmax(time < 0)]
        raise InputError(
            f"{column.origin.place(first)}: the time {column.name} is negative ({time[time < 0][0]:g}; "
            f"{negative:,} in all). Correct it, or if it stands for a missing value, name it with --na.",
            "--outcome",
        )
    if set(np.unique(time)) <= {0, 1}:
        raise InputError(
            f"With --event the outcome is a time, and {column.name} holds only 0 and 1.", "--outcome"
        )
    no_event = ~events.happened & ~events.column.is_missing()
    if happened.all() and no_event.any() and column.is_missing()[no_event].all():
        raise InputError(
            f"{column.name} is missing for every patient without the event. Give them the time at which they "
            "were last seen: without them, the rest would look worse off than they are.",
            "--outcome",
        )
    return FollowUp(time, happened, None if events.competing is None else events.competing[rows])


def checked_horizon(
    follow_up: FollowUp, given: np.ndarray, arms: Sequence[str], horizon: float | None, label: str
) -> tuple[float, list[str]]:
    """The horizon, and cautions about arms that say little at it."""
    time, event = follow_up.time, follow_up.event
    horizon = default_horizon(time, given) if horizon is None else horizon
    ends = [time[given == code].max() for code in range(len(arms))]
    if horizon > (shortest := min(ends)):
        raise InputError(
            f"--horizon is {horizon:g}, but follow-up in arm {arms[ends.index(shortest)]} "
            f"ends at {shortest:g}. Give an earlier time, in the outcome's units, "
            f"such as {default_horizon(time, given):g}.",
            "--horizon",
        )
    counted = event & (time <= horizon)
    if counted.sum() < FEWEST_EVENTS or horizon == 0:
        option = "--horizon" if event.sum() >= FEWEST_EVENTS and horizon < shortest else "--event"
        raise InputError(
            f"There are too few events: {counted.sum():,} with {label} by time {horizon:g}, and at least "
            f"{FEWEST_EVENTS} are needed after time 0. Check {option}.",
            option,
        )

    def arms_with_few(marked: np.ndarray) -> str:
        counts = zip(arms, np.bincount(given[marked], minlength=len(arms)), strict=True)
        return listing(f"{arm} ({count})" for arm, count in counts if count < _FEW_IN_ARM)

    cautions = []
    if thin := arms_with_few(time >= horizon):
        cautions.append(f"Few patients reach the horizon in {thin}. Try an earlier --horizon.")
    if few := arms_with_few(counted):
        cautions.append(f"There are few events in {few}, so the intervals may be too narrow.")
    return horizon, cautions


def refuse_unmarked_censoring(table: Table, outcome: Column, rows: np.ndarray) -> None:
    """A follow-up time taken at face value, or an event whenever it came, gives a wrong answer."""
    others = [name for name in table.names if table[name] is not outcome]
    flags = [table[name] for name in table.named(_EVENT, others) if _is_flag(table[name])]
    if flags and _is_time(outcome):
        if _TIME.fullmatch(words(outcome.name)):
            raise _unmarked(outcome, flags[0])
        marks = [flag for flag in flags if re.search(_CENSORING, words(flag.name))]
        if marks and not any(_is_time(table[name]) for name in table.named(_TIME, others)):
            raise _unmarked(outcome, marks[0])
    if _EVENT.fullmatch(words(outcome.name)) and _is_flag(outcome):
        for time in (table[name] for name in table.named(_PLAIN_TIME, others)):
            if _is_time(time) and _both_end_early(time.values[rows], outcome.levels_as_written.codes[rows]):
                raise _unmarked(time, outcome)


def _is_flag(column: Column) -> bool:
    return column.has_at_most(4) and not column.has_at_most(1)


def _is_time(column: Column) -> bool:
    values = column.values_or_none
    return values is not None and not column.has_at_most(4) and bool(np.mean(values < 0) < 0.1)


def _both_end_early(time: np.ndarray, flag: np.ndarray) -> bool:
    """Where everyone reached a fixed time, all who had no event were followed longer than all who had one."""
    groups = [time[(flag == code) & ~np.isnan(time)] for code in np.unique(flag)]
    if len(groups) < 2 or not all(map(len, groups)):
        return False
    return bool(
        max(np.quantile(each, 0.1) for each in groups) < min(np.quantile(each, 0.95) for each in groups)
    )


def _unmarked(time: Column, flag: Column) -> InputError:
    return InputError(
        f"{time.name} and {flag.name} look like a censored time and its event. Give "
        f'--outcome="{time.name}" and --event="{flag.name}=VALUE", with the value that marks the event '
        f"({listing(flag.levels_as_written.names)}). If the outcome is not censored, give --event=none.",
        "--event",
    )
