"""The signs that a trial is not one simple randomisation of independent patients, with one kind of event."""

import math
import re
from collections.abc import Sequence

import numpy as np

from mlhet.core.data import arrow
from mlhet.core.data.assumptions.stop import Answer, Stop
from mlhet.core.data.column_names import words
from mlhet.core.data.names import Levels
from mlhet.core.data.table import Table
from mlhet.core.errors import listing

_MOST_ROWS = 5_000
_BY_CHANCE = 1e-6
_FEWEST_GROUPS = 2
"""Needed in each arm. With one group in each, the column is just the arm under another name, or a dose."""
_NEARLY_ALL = 0.9

_FOLLOW_UP_ENDED = re.compile(
    r"0|no?|none|false|(.*_)?(cens[a-z]*|alive|living|lost|ltfu?|withdr[a-z]+|drop(ped)?_?out|moved|emigrated|"
    r"ongoing|admin[a-z]*|free|no_event|(end_of|on|in)_(study|trial|follow_?up))(_.*)?"
)
_DEATH = re.compile(r"(?!(no|not|non)_)(.*_)?(dead|deaths?|died|deceased|expired|fatal)(_.*)?")


def markers_predict_arm(source: str, markers: Sequence[str], explained: float) -> Stop:
    names = listing(f'"{name}"' for name in markers)
    return Stop(
        source,
        f"The arm can be predicted from {names} ({explained:.0%} of its variance, p < 0.001), which "
        "randomisation rules out. Leave out any marker that was measured after treatment began.",
        "Otherwise, how were the arms given?",
        [
            Answer("Not at random, so estimate each patient's chances", {"--observational": ""}),
            Answer("At random, with chances that a column holds", {"--propensity": None}),
            Answer("At random, within the strata that a column names", {"--site": None}),
        ],
    )


def check_clusters(table: Table, among: Sequence[str], rows: np.ndarray, arm: np.ndarray) -> None:
    """Stops if the arm is the same within each group of some column. `arm` has a code for each of `rows`."""
    if len(rows) > _MOST_ROWS:
        some = np.sort(np.random.default_rng(0).choice(len(rows), _MOST_ROWS, replace=False))
        rows, arm = rows[some], arm[some]
    found = {name: count for name in among if (count := _whole_groups(table, name, rows, arm))}
    if not found:
        return
    # A column that describes the clusters, such as their size, passes too. The one that names them has the
    # most values, or is text.
    name = max(found, key=lambda name: (found[name], not table[name].is_numeric, table[name].is_whole))
    raise Stop(
        table.source,
        f'Patients who share a value of "{name}" always share their arm. If whole groups were randomised, '
        "taking the patients as independent would give intervals that are too narrow.",
        "What was randomised?",
        [Answer("The groups", {"--cluster": name}), Answer("Each patient", {"--cluster": "none"})],
    )


def _whole_groups(table: Table, name: str, rows: np.ndarray, arm: np.ndarray) -> int:
    """How many groups a column has, if none mixes the arms although chance would. Otherwise 0."""
    cells = table[name].cells
    if isinstance(cells, np.ndarray):
        values = cells[rows].astype(float)
    else:
        values = arrow.distinct(cells.take(arrow.from_numpy(rows)))[0].astype(float)
        values[arrow.among(cells, ["", "NA"])[rows]] = np.nan
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    values, arm_of = values[order], arm[order]
    same = values[1:] == values[:-1]
    if len(order) < _NEARLY_ALL * len(rows) or np.any(same & (arm_of[1:] != arm_of[:-1])):
        return 0
    starts = np.flatnonzero(np.append(True, ~same))
    sizes, shares = np.diff(starts, append=len(order)), np.bincount(arm) / len(arm)
    shares = shares[shares > 0]
    log_chance = np.logaddexp.reduce(np.outer(np.log(shares), sizes)).sum()
    groups = np.bincount(arm_of[starts[sizes > 1]], minlength=arm.max() + 1)[np.unique(arm)]
    return len(starts) if log_chance < math.log(_BY_CHANCE) and groups.min() >= _FEWEST_GROUPS else 0


def check_competing(
    source: str, status: Levels, events: Sequence[int], rest: Sequence[int], is_answered: bool
) -> None:
    """Stops if a value in `rest`, which would count as censored, may not be the mere end of follow-up.

    A death never is. Any other value passes if it is the only one, or if the user has named what competes.
    """
    doubtful = _deaths_among(status, rest)
    if len(rest) > 1 and not is_answered and words(status.column) != "cnsr":  # CDISC numbers its reasons
        doubtful += [k for k in rest if not _FOLLOW_UP_ENDED.fullmatch(words(status.names[k]))]
    if doubtful := sorted(set(doubtful)):
        raise _further_values(source, status, events, doubtful, is_all=len(doubtful) == len(rest) > 1)


def _deaths_among(status: Levels, values: Sequence[int]) -> list[int]:
    return [k for k in values if _DEATH.fullmatch(words(status.names[k]))]


def _further_values(
    source: str, status: Levels, events: Sequence[int], further: Sequence[int], is_all: bool
) -> Stop:
    """The question about status values other than the event.

    `is_all` means that `further` holds all of them, so the user must say which ones compete.
    """
    counts = listing((f"{status.names[k]} ({status.counts[k]:,})" for k in further), 5)
    named, others = (",".join(status.names[k] for k in each) for each in (events, further))
    competes = Answer("The event can no longer happen", {"--competing": None if is_all else others})
    same = Answer("It is the event too", {"--event": f"{status.column}={named},{'V' if is_all else others}"})
    is_synonym = _deaths_among(status, events) and _deaths_among(status, further)
    return Stop(
        source,
        f'Besides the event ({named}), "{status.column}" holds {counts}. Counted as censored, those patients '
        "would be taken to go on and have the event as often as the others.",
        f"What does {'each' if further[1:] else 'it'} mean?",
        [
            *([same, competes] if is_synonym else [competes, same]),
            Answer("Only that follow-up ended", {"--competing": "none"}),
        ],
    )
