"""All that the panes share, from the launch until the app is closed."""

import os
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from mlhet.files import history
from mlhet.files.history import HistoryEntry
from mlhet.files.preferences import Preferences, sample_folder
from mlhet.views.changes import figures_moved

if TYPE_CHECKING:  # which the first screen does not wait for
    from mlhet.tui.state.finished import Finished
    from mlhet.tui.state.tables import OpenTable


class Kept(NamedTuple):
    entry: HistoryEntry
    finished: "Finished | None" = None
    """None for an entry of another sitting, until it is computed again."""


def when(entry: HistoryEntry) -> str:
    time = entry.time.astimezone()
    return f"{time:%H:%M}" if time.date() == datetime.now().date() else f"{time.day} {time:%b %H:%M}"


class Against(NamedTuple):
    """An earlier result, for the next one to be shown against."""

    entry: HistoryEntry
    cause: str = ""
    """What was changed, as in "Without switzerland". Empty if the same work is only being brought back."""

    def line(self, now: HistoryEntry) -> str:
        before, moves = self.entry, figures_moved(self.entry.figures, now.figures)
        is_same = before.verdict in ("", now.verdict)  # none is kept of single patients
        was = "The verdict is the same." * bool(before.verdict) if is_same else f"It was: {before.verdict}"
        if self.cause:
            return f"{self.cause}: {'; '.join(moves[:3])}." if moves else f"{self.cause}. {was}"
        stamps = zip(now.stamps, now.stamps.values(), before.stamps.values(), strict=False)
        if changed := [Path(path).name for path, new, old in stamps if new != old]:
            return f"{' and '.join(changed)} changed after {when(before)}. {was}"
        return "" if is_same else f"This differs from {when(before)}. {was}"


@dataclass
class Sitting:
    preferences: Preferences = field(default_factory=Preferences.load)
    tables: "list[OpenTable]" = field(default_factory=list)
    current: "OpenTable | None" = None
    """The table that was last worked on, which Data shows."""
    is_unplaced: bool = False
    """Whether it has just been opened or given roles, and so goes along to the next pane."""
    history: list[Kept] = field(default_factory=list)
    """Of this sitting, the oldest first."""
    bound: "dict[str, OpenTable]" = field(default_factory=dict)
    """The table of each kind of analysis."""
    _stored: list[HistoryEntry] = field(default_factory=list)

    def turn_to(self, table: "OpenTable", *, is_unplaced: bool = False) -> None:
        """A table that is opened again takes the place of the earlier one."""
        if table not in self.tables:
            self.tables = [*(each for each in self.tables if each.files != table.files), table]
        self.current, self.is_unplaced = table, is_unplaced

    def remember(self, table: "OpenTable") -> None:
        for path in reversed([Path(file).absolute() for file in table.files]):
            if os.path.isfile(path) and not path.is_relative_to(sample_folder()) and history.is_on():  # noqa: PTH113
                self.preferences.remember(str(path))

    def keep(self, kept: Kept, in_place_of: "Finished | None" = None) -> None:
        """Work that is done again has one entry, and so have all the steps of a slider."""
        others = (each for each in self.history if each.finished is not in_place_of)
        self.history = [*(each for each in others if each.entry.identity != kept.entry.identity), kept]

    def store(self) -> None:
        """Make the history on disk agree with this sitting's. It raises `OSError` if the disk refuses."""
        before, self._stored = self._stored, [kept.entry for kept in self.history]
        had, has = set(map(id, before)), set(map(id, self._stored))
        for entry in (entry for entry in self._stored if id(entry) not in had):
            entry.store()
        for entry in (entry for entry in before if id(entry) not in has):
            entry.remove()

    def forget(self, entry: HistoryEntry) -> None:
        self.history = [kept for kept in self.history if kept.entry is not entry]
        entry.remove()

    def forget_all(self) -> None:
        self.history, self.preferences.recent = [], []
        self.preferences.save()
        history.clear()
