"""The tables that are open. Every pane that works on one sees the same rows and the same roles."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from mlhet.commands.catalog import settings_of, value_typed
from mlhet.core.data.options import settings_in
from mlhet.core.data.reading import Reading
from mlhet.tui.state.command_line import CommandLine, Values, without_dash
from mlhet.tui.state.roles import NEVER_MARKERS, ROLE_OF_FLAG, ROLES, ColumnRole, column_in
from mlhet.tui.state.wording import title_of

if TYPE_CHECKING:
    from mlhet.core.data.table import Table

READING = {setting.flag: setting for setting in settings_in(Reading)}

HOW_TO_READ = ("--sheet", "--decimal", "--header", "--transpose", "--record", "--join-sheet")
_ABOUT_COLUMNS = ("--predicted", "--positive", "--negative", "--good", "--lower-is-better", "--arms")
_OF_THE_TABLE = {"FILE", *READING, *ROLE_OF_FLAG, *_ABOUT_COLUMNS}

# What the command could not tell to be meant for another file or column. Names of columns it can.
_RESTS_ON = {
    "FILE": ("--threshold", *HOW_TO_READ),
    "--sheet": ("--threshold",),
    "--score": ("--threshold",),
    "--label": ("--positive", "--negative", "--competing"),
    "--time": ("--horizon",),
    "--event": ("--competing",),
    "--by": ("--reference",),
    "--outcome": ("--good", "--lower-is-better", "--horizon"),
    "--arm": ("--arms", "--treated", "--control"),
}
_NEVER_GUESSED = ("FILE", "--outcome", "--arm", "--time", "--event")
_ALTERNATIVES = {"--threshold", "--sensitivity", "--specificity"}


@dataclass(eq=False)
class OpenTable:
    values: Values
    """Its files, how they are read, and the roles of its columns."""
    others: dict[str, Values] = field(default_factory=lambda: defaultdict(dict))
    """The rest of the settings, for each kind of analysis."""
    guessed: Values = field(default_factory=dict)
    """The roles that an analysis found by itself."""

    @property
    def files(self) -> tuple[str, ...]:
        return self.values.get("FILE", ())

    @property
    def name(self) -> str:
        return title_of(self.values)

    def left_out(self) -> "OpenTable | None":
        """The rows that its last filter drops, if that is such as `site!=north`."""
        *others, last = self.values.get("--where", [""])
        column, sign, levels = last.partition("!=")
        return OpenTable(self.values | {"--where": (*others, f"{column}={levels}")}) if sign else None

    @property
    def roles(self) -> Values:
        return self.guessed | self.values

    def read(self, file: int = 0) -> "Table":
        """At once, unless the file or the way to read it has changed."""
        from mlhet.files.tables import keep_tables, read_each

        keep_tables()
        flags = self.values.keys() & READING.keys()
        given = {READING[flag].name: value_typed(READING[flag], self.values[flag]) for flag in flags}
        paths = [Path(without_dash(each)) for each in self.files]
        if len(paths) == 2:  # which may be a column each, and then are one table
            return read_each(paths, Reading.among(given))[-file]
        return read_each(paths[file : file + 1], Reading.among(given))[0]

    def toggle_role(self, column: str, role: ColumnRole | None) -> None:
        """A column has one role at most. Given the one that it has, it loses it."""
        for each in ROLES:
            for flag in each.flags:
                holders = self.values.get(flag, ())
                others = tuple(name for name in holders if column_in(flag, name) != column)
                if each is role and others == holders:
                    self.set(flag, (*others, column) if each.is_shared else (column,))
                elif others != holders:
                    self.set(flag, others)
        self.guessed.clear()

    def set(self, flag: str, words: tuple[str, ...]) -> None:
        for own in self.others.values():  # only to clear what rests on the old value
            Choices(own, dict(self.values)).set(flag, words)
        Choices({}, self.values).set(flag, words)


@dataclass(frozen=True)
class Choices:
    """What has been chosen for one command: its own values, and those of its table if it has one."""

    own: Values
    of_table: Values | None = None

    @property
    def values(self) -> Values:
        return self.own | (self.of_table or {})

    def get(self, flag: str) -> tuple[str, ...]:
        return self._home(flag).get(flag, ())

    def set(self, flag: str, words: Sequence[str]) -> list[str]:
        """Returns the flags that had to go with the old value."""
        before = self.get(flag)
        if tuple(words) == before:
            return []
        self._home(flag)[flag] = tuple(words)
        if not words:
            del self._home(flag)[flag]
        for rival in _ALTERNATIVES - {flag} if words and flag in _ALTERNATIVES else ():
            self._home(rival).pop(rival, ())
        if flag in NEVER_MARKERS:
            self._keep_from_the_markers([column_in(flag, word) for word in words])
        is_first_choice = not before and flag in _NEVER_GUESSED
        is_joined = flag == "FILE" and set(before) & set(words)  # as by a test sample
        outdated = () if is_first_choice or is_joined else _RESTS_ON.get(flag, ())
        return [other for other in outdated if self._home(other).pop(other, ())]

    def update(self, changes: Values) -> list[str]:
        cleared = [other for flag, words in changes.items() for other in self.set(flag, words)]
        return [flag for flag in cleared if flag not in changes]

    def adopt(self, command: CommandLine) -> None:
        """Its settings, exactly. Those that only other commands have stay as they are."""
        flags = {setting.flag for setting in settings_of(command.name)}
        others = {flag: words for flag, words in self.values.items() if flag not in flags}
        self.restore(others | command.values)

    def _keep_from_the_markers(self, columns: Sequence[str]) -> None:
        """All the columns may have been marked before it was known which is the event."""
        for flag in ROLE_OF_FLAG["--markers"].flags if columns else ():
            self.set(flag, [name for name in self.get(flag) if name not in columns])

    def restore(self, values: Values) -> None:
        for flag in self.values:
            del self._home(flag)[flag]
        for flag, words in values.items():
            self._home(flag)[flag] = words

    def _home(self, flag: str) -> Values:
        return self.of_table if self.of_table is not None and flag in _OF_THE_TABLE else self.own
