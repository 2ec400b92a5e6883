"""A table's columns in a few words each, and as the answers to a question."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import cast

import numpy as np

from mlhet.core.data.column import Column
from mlhet.core.data.column_names import SUBJECT
from mlhet.core.data.options import Setting
from mlhet.core.data.summary import ColumnSummary, summarise
from mlhet.core.data.table import Table
from mlhet.core.effects.loading import guess_columns
from mlhet.core.errors import InputError
from mlhet.tui.state.command_line import takes_several
from mlhet.tui.state.offer import Offer
from mlhet.tui.state.roles import NEVER_MARKERS, ROLE_OF_FLAG, roles_by_column
from mlhet.tui.state.tables import OpenTable
from mlhet.tui.state.wording import question_for
from mlhet.views.report import Block, ReportTable
from mlhet.views.text import counted

BINS = 24
_MOST_CELLS_DESCRIBED = 3_000_000
_MOST_OTHER_COLUMNS = 12
_MOST_NUMBERED_CLASSES = 5
_MOST_CLASSES = 30
_AN_ARM = re.compile("arms?|treat(ment)?|trt|tx|rx|allocation", re.IGNORECASE)
_USUAL_NAMES = {"--score": "score|risk|prob|pred", "--outcome": "outcome|score|respon|death|days|time"}
_USUAL_NAMES |= {"--sample-weight": "weight|^wt", "--time": "time|days|months"}
"""Of the columns to offer first. For any other setting, those that start with its name, as `arms` does."""


def is_classes(summary: ColumnSummary) -> bool:
    return 0 < len(summary.levels) <= (_MOST_NUMBERED_CLASSES if summary.is_numeric else _MOST_CLASSES)


def _short(value: float) -> str:
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"


def described(summary: ColumnSummary) -> str:
    if is_classes(summary):
        text = ", ".join(f"{name} ({count:,})" for name, count in summary.levels[:4])
        text += f" and {len(summary.levels) - 4} more" * (len(summary.levels) > 4)
    elif summary.histogram:
        low, median, high = map(_short, (summary.low, summary.median, summary.high))
        text = f"numbers from {low} to {high}, median {median}"
    else:
        text = summary.problem or (f"text, {len(summary.levels):,} values" if summary.levels else "text")
    return text + f"; {summary.n_missing:,} missing" * bool(summary.n_missing)


def guessed_roles(table: Table) -> dict[str, tuple[str, ...]]:
    """The label and the scores, as far as `effect` would find them by itself, and what names the rows."""
    label, scores = guess_columns(table)
    if label and _AN_ARM.fullmatch(label):  # a trial, which is better opened in Data
        label, scores = None, []
    ids = [name for name in table.named(SUBJECT) if not table[name].has_repeats]
    found = {"--label": [label] if label else [], "--score": scores, "--id": ids[:1]}
    return {flag: tuple(names) for flag, names in found.items() if names}


def offer_for(setting: Setting, table: OpenTable, chosen: Sequence[str], owner: Sequence[str] = ()) -> Offer:
    """The columns that a setting could name, or the values of the column `owner`. It reads the file."""
    rows, many = table.read(), takes_several(setting)
    if setting.option.role == "level":
        owner = owner or guessed_roles(rows).get(setting.option.level_of, ())
        if not owner:
            raise InputError(f"Choose {setting.option.level_of} first.", setting.option.level_of)
        return _levels(setting, rows, owner[0], chosen)

    summaries = {}
    if rows.n_rows * len(rows.names) <= _MOST_CELLS_DESCRIBED and len(rows.names) <= 1000:
        summaries = {name: summarise(rows[name]) for name in rows.names}
    role, roles = ROLE_OF_FLAG.get(setting.flag), roles_by_column(table.values)
    taken = {name: other.name for name, other in roles.items() if other is not role}

    guessed = roles_by_column(table.guessed) if role else {}

    def unlikeliness(name: str) -> tuple[bool, ...]:
        summary, usually = summaries.get(name), role.usually if role else ""
        is_usual = summary is not None and {
            "two names": len(summary.levels) == 2,
            "names": is_classes(summary),
            "numbers": summary.is_numeric and not is_classes(summary),
        }.get(usually, True)
        is_alike = is_usual and re.search(_USUAL_NAMES.get(setting.flag, f"^{setting.name}"), name.casefold())
        is_other = guessed.get(name, role) is not role
        return name in taken, name.casefold() != setting.name, not is_alike, is_other, not is_usual

    # So that marking all the columns does not make a marker of the outcome.
    barred = {name for name, other in roles.items() if many and other.flags[0] in NEVER_MARKERS}
    names = [name for name in rows.names if name not in barred]
    chosen = [name for name in chosen if name not in barred]  # or it could never be unmarked
    details = {name: described(summary) for name, summary in summaries.items()}
    details |= {name: f"{used.upper()}; {details.get(name, '')}".strip("; ") for name, used in taken.items()}
    if len(table.files) > 1 and role and role.name == "site":
        names, details = ["file", *names], details | {"file": "each file is one"}
    names.sort(key=unlikeliness)
    none, question = _none_if_allowed(setting), question_for(setting)
    if len(rows.names) > rows.n_rows and setting.flag in ("--label", "--arm"):
        question += " Or type its row's name"  # which leads to the question whether to transpose
    return Offer(question, [*names, *none], details | none, chosen, many, takes_text=True)


def _none_if_allowed(setting: Setting) -> dict[str, str]:
    return {"none": "there is none"} if re.search(r"\bnone\b", setting.option.help) else {}


def horizon_offer(time: Column) -> Offer:
    reason = f"In the units of {time.name}, which holds {described(summarise(time, BINS))}."
    return Offer("By what time is the event predicted?", (), reason=reason, takes_text=True)


def with_suggestions(offer: Offer, suggested: Sequence[str], table: OpenTable) -> Offer:
    """They come first. `status=VALUE` stands for each value of that column, and then no other will do."""
    for column in (each.removesuffix("=VALUE") for each in suggested if each.endswith("=VALUE")):
        levels = table.read()[column].levels_as_written
        counts = zip(levels.names, levels.counts.tolist(), strict=True)
        likeliest = sorted(counts, key=lambda level: bool(re.match("cens|alive|no$|0$", level[0].casefold())))
        details = {f"{column}={name}": counted(count, "row") for name, count in likeliest}
        names = [*details, *(each for each in suggested if not each.endswith("=VALUE"))]
        details["none"] = "the outcome is not censored"
        return Offer(f"Which value of {column} marks the event?", names, details, takes_text=True)
    return replace(offer, names=list(dict.fromkeys([*suggested, *offer.names])))


def _levels(setting: Setting, rows: Table, owner: str, chosen: Sequence[str]) -> Offer:
    column = rows[owner if rows.knows(owner) else owner.partition("=")[0]]
    levels = column.levels_as_written
    with suppress(InputError):
        levels = column.levels()
    counts = dict(zip(levels.names, levels.counts.tolist(), strict=True))
    question = question_for(setting)
    if len(counts) == 2 and not takes_several(setting):
        question = f"{question[:-1]}: {' or '.join(f'{name} ({n:,})' for name, n in counts.items())}?"
    details = {name: f"{counted(count, 'row')} of {column.name}" for name, count in counts.items()}
    details |= _none_if_allowed(setting)
    return Offer(question, list(details), details, chosen, takes_several(setting), takes_text=True)


def with_other_columns(block: Block, rows: Table) -> Block:
    """A list of subjects by their rows in the file, with the rest of what the file says of them."""
    if not (isinstance(block, ReportTable) and "Row" in block.columns and block.rows):
        return block
    numbers = [cast(int, row[block.columns.index("Row")]) for row in block.rows]
    known = rows.origin.rows
    places = np.array([bisect_left(known, number) for number in numbers], np.intp)
    if places.max() >= rows.n_rows or [known[place] for place in places] != numbers:
        return block
    names = [name for name in rows.names if name not in block.columns][:_MOST_OTHER_COLUMNS]
    cells = [rows.columns[name].texts(places) for name in names]
    longer = [[*row, *others] for row, *others in zip(block.rows, *cells, strict=True)]
    return replace(block, columns=[*block.columns, *names], rows=longer)
