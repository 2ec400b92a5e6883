"""The papers' simulation studies, each by its question, and the runs that were made earlier."""

import time
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from mlhet.commands.catalog import description_of, members_of
from mlhet.core.data.options import Setting
from mlhet.runs.listing import EarlierRun, list_runs
from mlhet.runs.manifest import DEFAULT_ROOT
from mlhet.tui.dialogs.chooser import choose_deed
from mlhet.tui.keys import keys
from mlhet.tui.panes.analysis import AnalysisPane, Task
from mlhet.tui.state.command_line import CommandLine, Values
from mlhet.tui.state.earlier_runs import question_of, resuming_values
from mlhet.tui.state.offer import Deed, Offer
from mlhet.tui.state.requests import Visit
from mlhet.tui.state.tables import Choices

_BUSY = "A study is running. Ctrl+C stops it, and loses nothing."
_OTHER_QUESTIONS = {
    "run table": "Do the published tables of the NBI paper reproduce?",
    "run report": "What does a run folder hold?",
}


class RunsPane(AnalysisPane):
    NAME, KEY = "Runs", "F8"
    ABOUT = (
        "The papers' simulation studies. Each replicate is stored under ./mlhet-runs as it finishes, so "
        "cancelling, quitting or a dropped connection loses nothing. Ctrl+O lists earlier runs."
    )
    TASKS = tuple(
        Task(name, _OTHER_QUESTIONS.get(name) or question_of(name.removeprefix("run ")), description_of(name))
        for name in sorted(members_of("run"), key=lambda name: name != "run sim")
    )
    CANCELLED = "Stopped, and what was finished is stored. Ctrl+R resumes it."
    BINDINGS = keys(("ctrl+o", "open_earlier", "Earlier runs", "Open or resume an earlier run"))

    def __init__(self) -> None:
        super().__init__()
        self.task_strip.display = self._is_chosen = False
        self._values: dict[str, Values] = defaultdict(dict)
        self._resuming: CommandLine | None = None
        """What carries on the earlier run whose report was opened."""
        self._unfinished: tuple[CommandLine, float] | None = None
        """The last run, with the time at which it was started, until it finishes."""

    @property
    def choices(self) -> Choices:
        return Choices(self._values[self.command_name])

    def settings(self) -> Sequence[Setting]:
        return sorted(super().settings(), key=lambda each: (not each.required, each.flag != "--replicates"))

    def receive(self, visit: Visit) -> None:
        """A visit with settings is one to resume a run."""
        if visit.command and self.is_busy:
            return self.say(_BUSY)
        super().receive(visit)
        if visit.values and not visit.finished:
            self.run_soon()

    def choose_task(self, command: str) -> None:
        self._is_chosen |= bool(command)
        super().choose_task(command)

    def enter_again(self) -> None:
        def chosen(titles: Sequence[str]) -> None:
            self.asker.close()
            self.switch_to(commands[titles[0]])
            self.focus_field()

        commands = {task.title: task.command for task in self.TASKS}
        if not self.is_busy:
            self.asker.put(lambda: Offer("Which study?", list(commands), commands), chosen, self.ABOUT)

    def run_unasked(self) -> None:
        """A study may take hours, so it waits for Ctrl+R."""
        if not self._is_chosen:
            self.enter_again()
        elif not (self.view.report or self.is_busy):
            way_on = "Ctrl+R runs it with these settings. F8 lists the other studies."
            self.view.show_text(self.current_task.title, f"{self.current_task.about}\n{way_on}")

    def offer_for(self, setting: Setting) -> Offer:
        from mlhet.core.studies.nbi.tables import TABLES

        titles = {table.name: table.title for table in TABLES}
        is_table = setting.flag == "TABLE"
        return Offer("Which table?", list(titles), titles) if is_table else self.setup.offer(setting)

    def action_run(self) -> None:
        if self._is_chosen:
            self.focus_result()
            super().action_run()

    def start(self, command: CommandLine, is_step: bool = False) -> None:
        self._unfinished = command, time.time()
        super().start(command, is_step)

    # Earlier runs

    def is_stale(self) -> bool:
        is_opened = self.finished and self.finished.command.name == "run report"
        return super().is_stale() and not (is_opened and self.is_asked_for(self._resuming))

    def action_open_earlier(self) -> None:
        def deed(run: EarlierRun) -> Deed:
            name = str(run.folder).removeprefix("mlhet-runs/")
            return Deed(name, f"{run.state}, {run.finished:,} of {run.requested:,}", partial(self._open, run))

        def offer(runs: Sequence[EarlierRun]) -> None:
            if runs:
                choose_deed(self, "Earlier runs, newest first", map(deed, runs))
            else:
                self.say("There are no runs under ./mlhet-runs.")

        self.complain(_BUSY) if self.is_busy else self.after(list_runs, offer)

    def _open(self, run: EarlierRun) -> None:
        """Show what is stored, with the settings that carry it on."""
        can_resume = run.setup.current_parameters() is not None
        folder: Values = {"DIR": (str(run.folder),)}
        self.choose_task(f"run {run.setup.study}" if can_resume else "run report")
        self.start_afresh()
        self.choices.restore(resuming_values(run) if can_resume else folder)
        self._resuming = self.command_line()
        self.runner.start(CommandLine.of("run report", folder))
        self.focus_result()
        self.say("Ctrl+R resumes or extends this run." * can_resume)

    def farewell(self) -> str:
        if not self._unfinished or (self.finished and self.finished.command == self._unfinished[0]):
            return ""
        command, started = self._unfinished
        root = Path(command.values["--out"][0]).parent if "--out" in command.values else DEFAULT_ROOT
        for run in list_runs(root):
            if run.modified >= started - 1 and run.finished < run.requested:
                stored = f"{run.finished:,} of {run.requested:,} replicates are stored in {run.folder}."
                return f"{stored} To resume: {command}"
        return ""
