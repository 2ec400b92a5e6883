"""The papers' simulation studies, each by its question, and the runs that were made earlier."""

import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from textual.binding import Binding, BindingType

from mlhet.commands.catalog import description_of, members_of
from mlhet.core.data.options import Option, Setting
from mlhet.tui.dialogs.chooser import choose_one
from mlhet.tui.job import Job
from mlhet.tui.panes.analysis import AnalysisPane
from mlhet.tui.shell import job_before_keys
from mlhet.tui.state.command_line import CommandLine, Values
from mlhet.tui.state.earlier_runs import question_of, resuming_values
from mlhet.tui.state.offer import Offer
from mlhet.tui.state.requests import Visit
from mlhet.tui.state.tables import Choices
from mlhet.tui.state.task import Task

if TYPE_CHECKING:
    from mlhet.runs.listing import EarlierRun

_TABLE = "TABLE"
_BUSY = "A study is running. Ctrl+C stops it, and loses nothing."
_OTHER_QUESTIONS = {
    "table": "Do the published tables of the NBI paper reproduce?",
    "report": "What does a run folder hold?",
}


def _study_of(command: str) -> str:
    return command.removeprefix("run ")


def _tasks() -> list[Task]:
    commands = sorted(members_of("run"), key=lambda name: name != "run sim")
    return [
        Task(
            command,
            _OTHER_QUESTIONS.get(_study_of(command)) or question_of(_study_of(command)),
            description_of(command),
        )
        for command in commands
    ]


_STUDY = Setting(
    "study",
    Option("Study", "The question to run.", metavar="STUDY", argument=True),
    str,
    choices=tuple(_study_of(task.command) for task in _tasks()),
)


class RunsPane(AnalysisPane):
    NAME, KEY = "Runs", "F8"
    ABOUT = (
        "The papers' simulation studies. Each replicate is stored under ./mlhet-runs as it finishes, so "
        "cancelling, quitting or a dropped connection loses nothing. Ctrl+O lists earlier runs."
    )
    TASKS = _tasks()
    CANCELLED = "Stopped, and what was finished is stored. Ctrl+R resumes it."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "ctrl+o",
            "open_earlier",
            "Earlier runs",
            key_display="^o",
            tooltip="Open or resume an earlier run",
        )
    ]

    def __init__(self) -> None:
        super().__init__()
        self.task_strip.display = False
        self._values: dict[str, Values] = defaultdict(dict)
        self._resuming: CommandLine | None = None
        """What carries on the earlier run whose report was opened."""
        self._is_chosen = False
        self._unfinished: tuple[CommandLine, float] | None = None
        """The last run, with the time at which it was started, until it finishes."""

    @property
    def choices(self) -> Choices:
        return Choices(self._values[self.command_name])

    def settings(self) -> Sequence[Setting]:
        return [_STUDY, *sorted(super().settings(), key=lambda setting: setting.flag != "--replicates")]

    # Choosing a study

    def receive(self, visit: Visit) -> None:
        """A visit with settings is one to resume a run."""
        if visit.values and self.is_busy:
            return self.say(_BUSY)
        self._is_chosen |= bool(visit.command or visit.finished)
        super().receive(visit)
        if visit.values and not visit.finished:
            self.run_soon()

    def enter_again(self) -> None:
        if not self.runner.job:
            self.asker.ask(_STUDY, self.ABOUT)

    def run_unasked(self) -> None:
        """A study may take hours, so it waits for Ctrl+R."""
        if not self._is_chosen:
            self.asker.ask(_STUDY, self.ABOUT)
        elif not (self.view.report or self.runner.job):
            task = self.current_task
            self.view.show_text(task.title, f"{task.about}\nCtrl+R runs it with these settings.")

    def offer_for(self, setting: Setting) -> Offer:
        if setting.flag == _TABLE:
            from mlhet.core.studies.nbi.tables import TABLES

            titles = {table.name: table.title for table in TABLES}
            return Offer("Which table of the paper?", list(titles), titles)
        if setting is not _STUDY:
            return super().offer_for(setting)
        names = {task.title: _study_of(task.command) for task in self.TASKS}
        return Offer("Which study?", list(names), names)

    def change(self, changes: Values, is_step: bool = False) -> None:
        if _TABLE in changes and self.asker.asked:
            self.asker.close()  # or the answer would start the run
            super().change(changes)
            self._offer_settings("--replicates")
        elif _STUDY.flag not in changes:
            super().change(changes, is_step)
        elif self.is_busy:
            self.say(_BUSY)
            self.show_settings()
        elif words := changes[_STUDY.flag]:
            self._choose_study(words[0])

    def _choose_study(self, title_or_name: str) -> None:
        self._is_chosen, was_asked = True, self.asker.asked is _STUDY
        self.asker.close()
        task = next(each for each in self.TASKS if title_or_name in (each.title, _study_of(each.command)))
        self.switch_to(task.command)
        if was_asked and (table := self.setup.setting(_TABLE)) and not self.choices.get(_TABLE):
            self.asker.ask(table, task.about)
        else:
            self._offer_settings(self.settings()[1].flag if was_asked else _STUDY.flag)

    def _offer_settings(self, first: str) -> None:
        self.focus_field(first)
        self.say("Ctrl+R runs it with these settings.")

    def show_settings(self, is_wanted: bool = False, wanted: str | None = None) -> None:
        self.in_use[_STUDY.flag] = (_study_of(self.command_name),)
        super().show_settings(is_wanted, wanted)

    def action_run(self) -> None:
        if self.asker.asked is _STUDY and self.asker.display and self.asker.list.highlighted:
            self._choose_study(self.asker.list.highlighted)
        self._is_chosen = True
        if not self.asker.asked or self.asker.asked is not self.setup.setting(_TABLE):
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
        from mlhet.runs.listing import list_runs

        def offer(job: Job) -> None:
            runs: dict[str, EarlierRun] = {
                str(run.folder).removeprefix("mlhet-runs/"): run for run in job.value or ()
            }
            details = {
                name: f"{run.state}, {run.finished:,} of {run.requested:,}" for name, run in runs.items()
            }
            if not runs:
                self.say(job.problem() or "There are no runs under ./mlhet-runs.")
            elif self.is_in_front:
                earlier = Offer("Earlier runs, newest first", list(runs), details)
                choose_one(self, earlier, lambda name: self._open(runs[name]))

        if self.runner.job:
            self.complain(_BUSY)
        else:
            job_before_keys(self, lambda work: list_runs(), offer)

    def _open(self, run: "EarlierRun") -> None:
        """Show what is stored, with the settings that carry it on."""
        can_resume = run.setup.current_parameters() is not None
        folder: Values = {"DIR": (str(run.folder),)}
        self._is_chosen = True
        self.choose_task(f"run {run.setup.study}" if can_resume else "run report")
        self.start_afresh()
        self.choices.restore(resuming_values(run) if can_resume else folder)
        self._resuming = self.command_line()
        self.runner.start(CommandLine.of("run report", folder))
        self.focus_result()
        self.say("Ctrl+R resumes or extends this run." * can_resume)

    def farewell(self) -> str:
        from mlhet.runs.listing import list_runs
        from mlhet.runs.manifest import DEFAULT_ROOT

        if not self._unfinished or (self.finished and self.finished.command == self._unfinished[0]):
            return ""
        command, started = self._unfinished
        root = Path(command.values["--out"][0]).parent if "--out" in command.values else DEFAULT_ROOT
        runs = [
            run for run in list_runs(root) if run.modified >= started - 1 and run.finished < run.requested
        ]
        stored = [
            f"{run.finished:,} of {run.requested:,} replicates are stored in {run.folder}." for run in runs
        ]
        return f"{stored[0]} To resume: {command}" if stored else ""
