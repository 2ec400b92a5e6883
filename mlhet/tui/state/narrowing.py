"""The settings that leave out what a row stands for, or keep only that."""

from mlhet.core.errors import InputError
from mlhet.tui.state.command_line import Values
from mlhet.tui.state.setup import Setup
from mlhet.views.report import StandsFor

_LISTS_OF_COLUMNS = ("--markers", "--candidates", "--features", "--score")


def name_of(row: StandsFor) -> str:
    """A level such as 3 or yes says little without its column."""
    if row.level is None:
        return row.column
    return row.level if len(row.level) > 3 and not row.level.isdecimal() else f"{row.column} {row.level}"


def narrowed(setup: Setup, row: StandsFor, is_kept: bool) -> Values:
    """It may read the file, to learn which columns a pattern such as `lh_*` names."""
    if row.level is not None:
        condition = f"{row.column}{'=' if is_kept else '!='}{row.level}"
        return {"--where": (*setup.choices.get("--where"), condition)}
    flag = next(filter(setup.setting, _LISTS_OF_COLUMNS), None)
    if not (flag and setup.table and setup.table.read().knows(row.column)):
        raise InputError(f"{row.column} is not a column that this analysis can do without.")
    if is_kept:
        return {flag: (row.column,)}
    if setup.setting("--exclude"):
        return {"--exclude": (*setup.choices.get("--exclude"), row.column)}
    names = setup.table.read().find_all(setup.words(flag), flag)
    if row.column not in names or len(names) == 1:
        raise InputError(f"{row.column} is not one of several under {flag}, so it cannot be left out.")
    return {flag: tuple(name for name in names if name != row.column)}
