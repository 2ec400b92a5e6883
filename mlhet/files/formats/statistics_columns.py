"""The columns of a Stata, SPSS or SAS file, through ReadStat."""

from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import numpy as np

from mlhet.files.formats import limits
from mlhet.files.formats.part import Part
from mlhet.files.formats.stored import StoredColumn


def stored_columns(
    stream: IO[bytes], source: str, kind: str, part: Part, catalogue: Path | None
) -> tuple[list[StoredColumn], list[str]]:
    """The columns, and notes. `kind` is ReadStat's name for the format."""
    import pyreadstat

    def read(**options: Any) -> tuple[dict[str, list[Any]], Any]:
        stream.seek(0)
        return getattr(pyreadstat, f"read_{kind}")(stream, output_format="dict", **options)

    _, about = read(metadataonly=True)
    names = list(filter(part.wants, about.column_names))
    limits.check_shape(source, about.number_rows or 0, 1 if part.rows else len(names))
    most = part.rows or min(limits.MAX_ROWS, limits.MAX_CELLS // len(names)) + 1  # some files state no count
    # SPSS's codes are asked for, so that the report can name them. The others' missing values are no numbers.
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
    return [_column(name, cells.pop(name), labels.get(name, {}), found) for name in names], notes


def _column(name: str, cells: list[Any], labels: dict[Any, str], about: Any) -> StoredColumn:
    declared = [(each["lo"], each["hi"]) for each in about.missing_ranges.get(name, ())]
    kind = about.readstat_variable_types[name]
    if kind == "string":
        column = StoredColumn(name, np.array(cells, dtype=object)).without(declared)
        is_named_apart = len(set(labels.values())) == len(labels)
        return column._replace(
            values=[labels.get(cell, cell) if is_named_apart else cell for cell in column.values]
        )
    try:
        values = np.array(cells, dtype=np.float32 if kind == "float" else float)
    except TypeError:  # dates and times
        return StoredColumn(name, np.array(cells, dtype=object))
    numbered = {float(code): label for code, label in labels.items() if not isinstance(code, str)}
    return StoredColumn(name, values, numbered).without(declared)
