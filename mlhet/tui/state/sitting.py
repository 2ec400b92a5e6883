"""All that the panes share, from the launch until the app is closed."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from platformdirs import user_cache_path

from mlhet.files.preferences import Preferences, RecentFile

if TYPE_CHECKING:  # which the first screen does not wait for
    from mlhet.tui.state.finished import Finished
    from mlhet.tui.state.tables import OpenTable


def sample_folder() -> Path:
    return user_cache_path("mlhet") / "sample_data"


class Kept(NamedTuple):
    pane: str
    finished: "Finished"
    time: str


@dataclass
class Sitting:
    preferences: Preferences = field(default_factory=Preferences.load)
    tables: "list[OpenTable]" = field(default_factory=list)
    current: "OpenTable | None" = None
    """The table that was last worked on, which Data shows."""
    is_unplaced: bool = False
    """Whether it has just been opened or given roles, and so goes along to the next pane."""
    history: list[Kept] = field(default_factory=list)
    """Oldest first."""
    bound: "dict[str, OpenTable]" = field(default_factory=dict)
    """The table of each kind of analysis."""

    def turn_to(self, table: "OpenTable", *, is_unplaced: bool = False) -> None:
        """A table that is opened again takes the place of the earlier one."""
        if table not in self.tables:
            self.tables = [*(each for each in self.tables if each.files != table.files), table]
        self.current, self.is_unplaced = table, is_unplaced

    def remember(self, table: "OpenTable", pane: str = "") -> None:
        for path in reversed([Path(file).absolute() for file in table.files]):
            if os.path.isfile(path) and not path.is_relative_to(sample_folder()):  # noqa: PTH113
                self.preferences.remember(RecentFile(str(path), pane, table.remembered()))

    def keep(self, kept: Kept, in_place_of: "Finished | None" = None) -> None:
        """A command that is run again has one entry, and so have all the steps of a slider."""
        self.history = [
            each
            for each in self.history
            if each.finished is not in_place_of and each.finished.command != kept.finished.command
        ]
        self.history.append(kept)
