"""An analysis of one of the open tables."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from mlhet.core.data.options import Setting
from mlhet.tui.panes.analysis import AnalysisPane
from mlhet.tui.panes.asking import OPEN_A_FILE
from mlhet.tui.panes.pane import OpenFiles, Visit
from mlhet.tui.state.finished import Finished
from mlhet.tui.state.offer import Offer
from mlhet.tui.state.roles import ROLE_OF_FLAG
from mlhet.tui.state.samples import SAMPLES
from mlhet.tui.state.tables import Choices, OpenTable

_SECONDS_BETWEEN_POLLS = 1


class TableAnalysisPane(AnalysisPane):
    OPENS_FILES = True
    KIND: ClassVar[str]
    """Panes of one kind work on the same table, with the same settings."""

    def __init__(self) -> None:
        super().__init__()
        self._shown_table: OpenTable | None = None
        self._tables_of_results: dict[str, OpenTable | None] = {}
        self._without_a_table = OpenTable({})
        self._stamps: object = None

    def on_mount(self) -> None:
        if self.LIVE:
            self.set_interval(_SECONDS_BETWEEN_POLLS, self._follow_files)

    def kind_of(self, command: str) -> str:
        return self.KIND

    @property
    def kind(self) -> str:
        return self.kind_of(self.command_name)

    @property
    def table(self) -> OpenTable | None:
        return self.sitting.bound.get(self.kind)

    @property
    def choices(self) -> Choices:
        table = self.table or self._without_a_table
        return Choices(table.others[self.kind], table.values)

    def receive(self, visit: Visit) -> None:
        self.choose_task(
            visit.finished.command.name if visit.finished else visit.command or self.command_name
        )
        if table := OpenTable({}) if visit.finished else visit.table:
            self.sitting.bound[self.kind] = self._shown_table = table
            self.results.pop(self.command_name, None)
            self.start_afresh()
        super().receive(visit)
        if table:
            self._stamps, self._tables_of_results[self.command_name] = self._read_stamps(), table
            self.sitting.turn_to(table, is_unplaced=not visit.finished)

    def choose_task(self, command: str) -> None:
        """A task's last result is shown again only if it is of the table that the task has now."""
        table = self.sitting.bound.get(self.kind_of(command))
        if self._tables_of_results.get(command) is not table:
            self.results.pop(command, None)
        if command != self.command_name:
            self._shown_table = table
        super().choose_task(command)

    def enter(self) -> None:
        if self.table is not self._shown_table:
            self._shown_table = self.table
            self.start_afresh()
        if self.table:
            self.sitting.turn_to(
                self.table, is_unplaced=self.sitting.is_unplaced and self.table is self.sitting.current
            )
        super().enter()
        self._follow_files()

    def take_unplaced(self, table: OpenTable, is_insistent: bool) -> None:
        if is_insistent or not self.table:
            self.sitting.bound[self.kind] = table

    def job_finished(self, finished: Finished, is_step: bool) -> None:
        super().job_finished(finished, is_step)
        if (table := self.table) and not is_step:
            self._tables_of_results[finished.command.name] = table
            table.guessed |= {flag: names for flag, names in self.in_use.items() if flag in ROLE_OF_FLAG}
            self.sitting.is_unplaced &= table is not self.sitting.current
            self.sitting.remember(table, self.NAME)

    # The first question: which table?

    def _samples(self) -> dict[str, OpenFiles]:
        return {
            f"The sample: {' + '.join(sample.files)}": OpenFiles(sample.paths(), self.NAME, sample.values)
            for sample in SAMPLES
            if sample.pane == self.NAME and self.kind == self.KIND
        }

    def offer_for(self, setting: Setting) -> Offer:
        if setting.flag != "FILE":
            return super().offer_for(setting)
        tables = [table.name for table in reversed(self.sitting.tables)]
        details = dict.fromkeys(tables, "open already") | dict.fromkeys(self._samples(), "simulated")
        about = next(task.about for task in self.tasks() if task.command == self.command_name)
        return Offer(
            "Which table?", [OPEN_A_FILE, *tables, *self._samples()], details, reason=about or self.ABOUT
        )

    def answered(self, setting: Setting, names: tuple[str, ...] | None) -> None:
        if setting.flag != "FILE" or not names or names == (OPEN_A_FILE,):
            return super().answered(setting, names)
        tables = {table.name: table for table in self.sitting.tables} if setting is self.asked else {}
        if names[0] in tables:
            self.app.post_message(Visit(self.NAME, table=tables[names[0]]))
        else:
            self.app.post_message(self._samples().get(names[0]) or self._other_files(setting, names))

    def changed(self, setting: Setting, words: tuple[str, ...], is_step: bool = False) -> None:
        if setting.flag == "FILE":  # to nothing: other files are opened, which makes a table of its own
            self.say("An analysis needs a file. Enter chooses another.")
            self.show_settings()
        else:
            super().changed(setting, words, is_step)

    def _other_files(self, setting: Setting, paths: Sequence[str]) -> OpenFiles:
        """With the present settings, less those that rest on the old file."""
        kept = Choices(self.choices.values)
        if cleared := [each.option.label for flag in kept.set("FILE", paths) if (each := self.setting(flag))]:
            self.say(f"Cleared with the old file: {', '.join(cleared)}.")
        return OpenFiles(paths, self.NAME, kept.values)

    # A job may still be writing the file

    def run_soon(self, is_step: bool = False) -> None:
        self._stamps = self._stamps if is_step else self._read_stamps()
        super().run_soon(is_step)

    def _read_stamps(self) -> list[object]:
        stamps: list[object] = []
        for name in self.choices.get("FILE"):
            try:
                found = Path(name).stat()
                stamps.append((found.st_ino, found.st_size, found.st_mtime_ns))
            except (OSError, ValueError):
                stamps.append(None)
        return stamps

    def _follow_files(self) -> None:
        """By polling, since file events do not cross the network file systems of clusters."""
        is_idle = self.LIVE and self.display and not (self.runner.job or self.asked)
        if is_idle and self._stamps != self._read_stamps():
            self.run_soon()
