"""New rows for a saved rule or model. A cell has one meaning or is refused, whatever the other rows hold."""

import numpy as np
import pyarrow.compute as pc

from mlhet.core.data import cells
from mlhet.core.data.codes import codes_beyond
from mlhet.core.data.column import Column
from mlhet.core.data.design import Variable
from mlhet.core.data.names import same_name
from mlhet.core.errors import InputError, listing

_UNKNOWN_SPAN = (0.0, 100.0)
"""The range assumed for a rule written by hand, which has seen no data. So 99 is real, and 999 is queried."""


def new_numbers(column: Column, variable: Variable) -> np.ndarray:
    """A missing code is judged by the values that the variable had."""
    _check_notation(column, variable)
    found = codes_beyond(column.values, *(variable.span or _UNKNOWN_SPAN))
    return column.without_codes(found | dict.fromkeys(variable.codes, "missing"))


def new_categories(column: Column, known: tuple[str, ...], option: str | None) -> np.ndarray:
    """Each row's position in `known`, or −1. Each different cell is read as if it were the only one."""
    codes = column.distinct_cells()[0]
    first_rows = np.unique(codes, return_index=True)[1]
    positions = np.full(len(first_rows), -1)
    for row in np.sort(first_rows):
        levels = column.take(np.array([row])).levels(known)
        column.account += levels.account
        if not levels.names:
            continue
        matches = (same_name(name, known) for name in (*levels.names, *levels.written))
        if (position := next((each for each in matches if each is not None), None)) is None:
            raise InputError(
                f"{column.origin.place(row)}: column {column.name} has categories that were not in the "
                f"training data, such as {listing(levels.names)}. The known ones are {listing(known)}.",
                option,
            )
        positions[codes[row]] = position
    return positions[codes]


def _check_notation(column: Column, variable: Variable) -> None:
    """Only the other rows could tell whether 55% is 55 or 0.55, or whether 1,234 is over a thousand."""
    if variable.percent and (bare := ~column.has_percent_sign & (abs(column.values) > 0)).any():
        cause = "lacks the % sign that the training data had. Write it as a percentage, such as 55%."
        raise column.error(bare, cause)
    if not variable.percent and column.is_in_percent:
        span = " Its values ran from {:g} to {:g}.".format(*variable.span) if variable.span else ""
        cause = f"has a % sign, which the training data lacked.{span} Write plain numbers on that scale."
        raise column.error(column.has_percent_sign, cause)
    if column.is_plain or isinstance(column.cells, np.ndarray):
        return
    # Only a cell that may have a separator of thousands, or has the other decimal mark, can be in doubt.
    mark, pattern = column.decimal.mark, r"[.,．]\pN{3}(\PN|$)"
    if column.decimal.is_given:
        pattern += "|," if mark == "." else "|[.．]"
    suspects = column.cells.filter(pc.match_substring_regex(column.cells, pattern))
    words = set(suspects.unique().to_pylist()) - {*column.na}
    if column.decimal.is_given:
        doubtful = [w for w in words if cells.is_number(w) and cells.number(w, str(mark)) is None]
    else:
        doubtful = [w for w in words if not (mark and mark in w) and cells.has_two_readings(w)]
    if doubtful:
        raise column.doubt_of_mark(doubtful)
