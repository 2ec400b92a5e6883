"""The options whose choices come from the open file: its columns, or the values in one of them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from mlhet.core.data.options import Setting
from mlhet.core.data.reading import Reading
from mlhet.core.errors import InputError
from mlhet.tui.command_line import without_dash

if TYPE_CHECKING:
    from mlhet.files.table import Table

_VALUES_OF = {"--positive": "--label", "--good": "--outcome", "--arms": "--arm", "--treated": "--arm"}
_PREVIEW_ROWS = 200

# What the command could not tell to be meant for another file or column. Names of columns it can.
_RESTS_ON = {
    "FILE": ("--threshold", "--sheet", "--decimal", "--header"),
    "--sheet": ("--threshold",),
    "--score": ("--threshold",),
    "--label": ("--positive",),
    "--outcome": ("--good", "--lower-is-better"),
    "--arm": ("--arms", "--treated"),
}


def outdated_by(flag: str, before: Sequence[str], after: Sequence[str]) -> Sequence[str]:
    """The options that must go when a file or column gives way to another. A test sample may join a file."""
    is_first_choice = not before and flag in ("FILE", "--outcome", "--arm")  # the others have a default
    is_joined = flag == "FILE" and set(before) & set(after)
    return () if is_first_choice or is_joined else _RESTS_ON.get(flag, ())


def is_from_file(setting: Setting) -> bool:
    return setting.option.role == "column" or setting.flag in _VALUES_OF


def _source(values: Mapping[str, Sequence[str]]) -> tuple[str, Reading]:
    files = values.get("FILE")
    if not files:
        raise InputError("Choose a file first: Ctrl+O.")
    sheet, decimal, header = (
        next(iter(values.get(f"--{name}", ())), None) for name in ("sheet", "decimal", "header")
    )
    return without_dash(files[0]), Reading.among(
        {"sheet": sheet, "decimal": decimal, "header": header and header == "yes"}
    )


def first_rows(values: Mapping[str, Sequence[str]]) -> "Table":
    from mlhet.files.table import read_table

    return read_table(*_source(values), rows=_PREVIEW_ROWS)


def names_in_file(flag: str, values: Mapping[str, Sequence[str]]) -> list[str]:
    from mlhet.files.scores import guess_columns
    from mlhet.files.table import read_table

    table = first_rows(values)
    if flag not in _VALUES_OF:
        return table.names
    owner = _VALUES_OF[flag]
    named = next(iter(values.get(owner, ())), guess_columns(table)[0] if owner == "--label" else None)
    if named is None:
        raise InputError(f"Choose the {owner[2:]} column first.")
    column = table.find(named)
    return sorted(read_table(*_source(values), columns=lambda head: [column]).levels(column))
