"""CSV at full precision, in which text stays text when a spreadsheet opens it."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping

from mlhet.core.result import Estimate
from mlhet.views.report import Cell
from mlhet.views.text import plain

# A sign starts a formula too, unless only a number follows it. Spreadsheets of many locales
# split at semicolons, so a cell may also begin after one.
_FORMULA = re.compile(r"""(^|;)(?=[\s"]*(?:[=@]|[+-](?!\d*\.?\d+(?:[eE][+-]?\d+)?$)))""")


def to_csv(records: Iterable[Mapping[str, Cell]]) -> str:
    rows = [_flat(record) for record in records]
    names = list(dict.fromkeys(name for row in rows for name in row))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_field, names))
    writer.writerows([_field(row.get(name)) for name in names] for row in rows)
    return text.getvalue()


def _flat(record: Mapping[str, Cell]) -> dict[str, str | float | None]:
    flat: dict[str, str | float | None] = {}
    for name, cell in record.items():
        if isinstance(cell, Estimate):
            flat |= {name: cell.value, f"{name}_low": cell.low, f"{name}_high": cell.high}
        else:
            flat[name] = cell
    return flat


def _field(value: str | float | None) -> str:
    if isinstance(value, str):
        return _FORMULA.sub(r"\1'", plain(value))
    return "" if value is None or math.isnan(value) else str(value)
