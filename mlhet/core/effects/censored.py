"""A label beside a follow-up time: how each time ended, and so who is a case or a control at the horizon."""

import re
from dataclasses import replace

import numpy as np

from mlhet.core.data.assumptions.stop import Answer, Stop
from mlhet.core.data.classes import REST, Classes, plain_positive
from mlhet.core.data.column_names import words
from mlhet.core.data.names import Levels, listed
from mlhet.core.data.study import competing_codes
from mlhet.core.data.study_options import says_none
from mlhet.core.data.table import Table
from mlhet.core.effects.options import ScoreColumns
from mlhet.core.errors import InputError, listing
from mlhet.core.stats.censoring import FollowUp

_NO_EVENT = re.compile(r".*(cens|cnsr|alive|surviv(ed|or)|free|lost).*")
_MOST_ENDINGS = 20


def endings_in(table: Table, label: str, given: ScoreColumns) -> Classes:
    """The rows that ended in the event, whenever that was, against all the others."""
    column = table[label]
    if not column.has_at_most(_MOST_ENDINGS):
        raise table.error(
            f'With --time the label says how each time ended, and "{label}" has over {_MOST_ENDINGS} values.',
            "--label",
        )
    with table.naming_the_file():
        levels = column.levels(known=[*listed(given.positive), *listed(given.negative)])
        competing = competing_codes(column, given.competing)
        is_rest = listed(given.negative) == [REST]
        censored = [] if is_rest else levels.find_all(given.negative, "--negative")
        events = levels.find_all(given.positive, "--positive") or _plain_event(levels, competing, censored)
        if twice := {*events} & {*competing, *censored} | {*competing} & {*censored}:
            raise InputError(
                f"{listing(levels.names[code] for code in twice)} can be only one of the event (--positive), "
                "a competing event (--competing) and censoring (--negative).",
                "--competing" if competing else "--negative",
            )
    left = [code for code in range(len(levels.names)) if code not in events + competing + censored]
    if len(left) > (0 if censored else 1) and not says_none(given.competing):
        raise _may_compete(table, levels, left, competing, censored)
    if not (left or censored or competing) and (levels.codes < 0).any():
        raise table.error(
            f'"{label}" is either {listing(levels.names)} or missing. If a blank means no event, write a '
            "value such as 0 there: a missing one would leave the subject out.",
            "--label",
        )
    is_event = np.isin(levels.codes, events)
    name = " or ".join(levels.names[code] for code in events)
    return Classes(is_event, ~is_event & (levels.codes >= 0), name, "no event")


def at_horizon(endings: Classes, follow_up: FollowUp, horizon: float) -> tuple[Classes, np.ndarray]:
    """The cases and the controls, and the rows that were lost before they could be either."""
    known = endings.is_labelled & ~np.isnan(follow_up.time)
    is_case, is_lost = known & follow_up.had_event_by(horizon), known & follow_up.lost_before(horizon)
    return replace(endings, is_positive=is_case, is_negative=known & ~is_case & ~is_lost), is_lost


def _plain_event(levels: Levels, competing: list[int], censored: list[int]) -> list[int]:
    """The value that marks the event, if the values make it obvious.

    A name such as "cens" is a reason to ask: there, 1 is the event in some studies and censoring in others.
    """
    others = [code for code in range(len(levels.names)) if code not in competing]
    if censored and len(left := [code for code in others if code not in censored]) == 1:
        return left
    plain = plain_positive(levels.only(others))
    if plain is not None and not _NO_EVENT.fullmatch(words(levels.column)):
        return [others[plain]]
    raise InputError(
        f"Say which value of '{levels.column}' is the event with --positive: {listing(levels.names)}. "
        "Name any competing event with --competing.",
        "--positive",
    )


def _may_compete(
    table: Table, levels: Levels, left: list[int], named: list[int], censored: list[int]
) -> Stop:
    """Taking a competing event for censoring overstates the risk. `left` are the values without a role."""
    found = listing(f"{levels.names[code]} ({levels.counts[code]:,})" for code in left)
    censored = censored or [
        code for code in left if levels.written[code] == "0" or _NO_EVENT.fullmatch(words(levels.names[code]))
    ]
    likely = [code for code in left if code not in censored]
    # Unless something says which of them is censoring, the user must.
    values = ",".join(levels.names[code] for code in named + likely) if censored and likely else None
    return Stop(
        table.source,
        f'Beside the event, "{levels.column}" has {found}. One may be a competing event, such as death from '
        "another cause, after which the event cannot happen.",
        "Does one of them compete?",
        [
            Answer("Count it as never having the event", {"--competing": values}),
            Answer("Take them all as censored", {"--competing": "none"}),
        ],
    )
