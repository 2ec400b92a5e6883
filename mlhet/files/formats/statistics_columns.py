"""The columns of a Stata, SPSS or SAS file, through ReadStat."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import numpy as np

from mlhet.files.formats import limits
from mlhet.files.formats.part import Part
from mlhet.files.formats.stored import StoredColumn

# ReadStat's own dates wrap at 24 hours, hide a code that is declared missing, and fail after the year 9999.
_DAY, _SPSS_START, _START = 86_400, "1582-10-14", "1960-01-01"
_SPSS = {r"[AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR": (1, _SPSS_START), r"[DM]?TIME": (1, None)}
_SAS = {
    r"DATE|WEEKDAT[EX]|WORDDAT[EX]|MONYY|(DDMMYY|MMDDYY|YYMMDD)[BCDNPS]?|(E|B|IS)8601DA": (_DAY, _START),
    r"DATETIME|DATEAMPM|MDYAMPM|DTDATE|(E|B|IS)8601D[TN]": (1, _START),
    r"TIME|TIMEAMPM|TOD|HHMM|MMSS|(E|B|IS)8601TM": (1, None),
}
_STATA = {r"%-?t?d.*": (_DAY, _START), r"%-?t[cC]HH:MM(:SS)?": (0.001, None), r"%-?t[cC].*": (0.001, _START)}
_TIMES: dict[str, Mapping[str, tuple[float, str | None]]] = {
    "dta": _STATA,
    "sav": _SPSS,
    "por": _SPSS,
    "sas7bdat": _SAS,
    "xport": _SAS,
}
"""The display formats of dates and durations, each with the seconds in a unit and the first day."""


def stored_columns(
    stream: IO[bytes], source: str, kind: str, part: Part, catalogue: Path | None
) -> tuple[list[StoredColumn], list[str]]:
    """The columns, and notes. `kind` is ReadStat's name for the format."""
    import pyreadstat

    def read(**options: Any) -> tuple[dict[str, list[Any]], Any]:
        stream.seek(0)
        return getattr(pyreadstat, f"read_{kind}")(
            stream, output_format="dict", disable_datetime_conversion=True, **options
        )

    _, about = read(metadataonly=True)
    names = list(filter(part.wants, about.column_names))
    limits.check_shape(source, about.number_rows or 0, 1 if part.rows else len(names))
    most = part.rows or min(limits.MAX_ROWS, limits.MAX_CELLS // len(names)) + 1  # some files state no count
    # Ask for SPSS's missing codes, so that the report can name them. Stata's and SAS's are not numbers.
    cells, found = read(usecols=names, row_limit=most, **({"user_missing": True} if kind == "sav" else {}))
    if len(cells[names[0]]) < min(about.number_rows or 0, most):
        raise EOFError

    labels, notes = dict(found.variable_value_labels), []
    if catalogue:
        notes = [f"{source}: its value labels are missing, since {catalogue.name} cannot be read."]
        with suppress(pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError):
            formats = pyreadstat.read_sas7bcat(str(catalogue), output_format="dict")[1].value_labels
            labels = {name: formats[key] for name, key in found.variable_to_label.items() if key in formats}
            notes = [f"{source}: the value labels are those of {catalogue.name}."] if labels else []
    return [_column(name, cells.pop(name), labels.get(name, {}), found, kind) for name in names], notes


def _column(name: str, cells: list[Any], labels: dict[Any, str], about: Any, kind: str) -> StoredColumn:
    declared = [(each["lo"], each["hi"]) for each in about.missing_ranges.get(name, ())]
    stored_as = about.readstat_variable_types[name]
    if stored_as == "string":
        return StoredColumn(name, np.array(cells, dtype=object), labels).without(declared)
    values = np.array(cells, dtype=np.float32 if stored_as == "float" else float)
    numbered = {float(code): label for code, label in labels.items() if not isinstance(code, str)}
    column = StoredColumn(name, values, numbered).without(declared)
    for formats, (seconds, since) in _TIMES[kind].items():
        if re.fullmatch(rf"({formats})[\d.]*", about.original_variable_types.get(name) or "", re.IGNORECASE):
            return column.as_time(seconds, since)
    return column
