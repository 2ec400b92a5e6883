"""`--transpose`: a file with a column for each subject, as tables of genes or species are often saved."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice, zip_longest

import numpy as np

from mlhet.core.data import arrow, cells
from mlhet.core.data.column import Column
from mlhet.core.data.origin import Origin
from mlhet.core.data.reading import Reading
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError
from mlhet.files.formats import limits
from mlhet.files.formats.layout import JUDGED_ROWS, Row, decimal_mark, filled_width, is_marked

_NOWHERE = Origin(("",), range(0))
"""A placeholder for the columns' origin, until `Table` sets the real one."""


def table_of_lines(
    source: str, rows: Iterable[Row], reading: Reading, separator: str = "", notes: Sequence[str] = ()
) -> Table:
    """Each row becomes a column, and is named by its first cell unless those are numbers."""
    rows = (row for row in rows if any(row[1]))
    if not (top := list(islice(rows, JUDGED_ROWS))):
        raise InputError(f"{source} holds no rows of data.")
    sample = [row for _, row in top[len(top) // 2 :]]
    width = max(filled_width(row) for row in chain(sample, (row for _, row in top if not is_marked(row))))
    has_names = reading.header
    if has_names is None:
        has_names = not all(cells.is_number(row[0]) or cells.is_missing(row[0]) for row in sample)
    subjects = zip_longest(*(row[has_names:JUDGED_ROWS] for row in sample), fillvalue="")
    mark = decimal_mark(list(map(list, subjects)), separator, reading.decimal)
    columns: list[Column] = []
    skipped = []
    for number, row in chain(top, rows):
        if 2 * filled_width(row) <= width and (len(row) < width - 1 or not any(row[1:])):
            skipped.append(number)
            continue
        if has_names and not columns and len(row) == width - 1:
            row = ["", *row]  # R writes no name above the names
        if len(row) < width or filled_width(row) > width:
            raise InputError(f"{source}, row {number}: {len(row):,} cells, where other rows have {width:,}.")
        columns.append(Column(row[0] * has_names, arrow.text_of(row[has_names:width]), _NOWHERE, mark))
        limits.check_shape(source, width, len(columns))
    if skipped:
        more = f" and {len(skipped) - 1:,} more" if skipped[1:] else ""
        notes = [*notes, f"{source}, row {skipped[0]}{more}: skipped, as it has no cell for each subject."]
    numbers = range(1 + has_names, 1 + width)
    return Table.of(f"{source} (transposed)", columns, notes=notes, rows=numbers)


def transposed(table: Table, reading: Reading) -> Table:
    """The same for a format whose columns have names and types of their own."""
    first, *others = columns = list(table.columns.values())
    has_names = not first.is_numeric if reading.header is None else reading.header
    subjects = others if has_names else columns
    if not subjects:
        raise InputError(f"{table.source} holds only names.")
    limits.check_shape(table.source, len(subjects), table.n_rows)
    if all(isinstance(each.cells, np.ndarray) and not each.labels for each in subjects):
        lines = list(np.column_stack([each.cells for each in subjects]))
    else:
        lines = list(map(arrow.text_of, zip(*(each.texts() for each in subjects), strict=True)))
    names = first.texts() if has_names else [""] * table.n_rows
    turned = [Column(name, line, _NOWHERE) for name, line in zip(names, lines, strict=True)]
    if table.has_header:
        turned.insert(0, Column(first.name * has_names, arrow.text_of(c.name for c in subjects), _NOWHERE))
    return Table.of(f"{table.source} (transposed)", turned, notes=table.history.notes)
