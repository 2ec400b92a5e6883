"""The runner: every study, and the runs that were made earlier."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

from textual.binding import Binding, BindingType

from mlhet.commands.catalog import members_of, settings_of
from mlhet.core.errors import flag_of
from mlhet.core.result import Result
from mlhet.tui.command_line import CommandLine, Values
from mlhet.tui.dialogs.chooser import Chooser
from mlhet.tui.job import Job
from mlhet.tui.panes.analysis import AnalysisPane
from mlhet.views.report import Report, Section, Table
from mlhet.views.studies.glossary import GLOSSARY

if TYPE_CHECKING:
    from mlhet.runs.listing import EarlierRun

_MAIN_SETTINGS = 3


class RunsPane(AnalysisPane):
    ABOUT = (
        "Run the papers' simulation studies: choose one under `task`, then Ctrl+R.\n\n"
        "Each replicate is stored under ./mlhet-runs as it finishes, so cancelling, quitting or a dropped "
        "connection loses nothing: the same settings resume. Ctrl+O lists earlier runs, to open or resume."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+o", "open_earlier", "Open", key_display="^o", tooltip="Open or resume an earlier run")
    ]

    _resuming: CommandLine | None = None
    """What carries on the earlier run whose report was opened."""

    def commands(self) -> Sequence[str]:
        return sorted(members_of("run"), key=lambda name: (name != "run sim", name == "run report"))

    def glossary(self) -> Mapping[str, str]:
        return GLOSSARY

    def main_flags(self) -> Sequence[str]:
        own = [setting.flag for setting in settings_of(self.command_name)[:_MAIN_SETTINGS]]
        return ["--replicates", *own]

    def change_task(self) -> None:
        """One study's settings, and above all its folder, mean nothing to another."""
        self.take_values()
        super().change_task()

    def for_screen(self, result: Result, report: Report) -> Report:
        """The histogram before the tables, so that it can be seen to grow."""
        return replace(
            report,
            sections=[Section("", sorted(report.blocks(), key=lambda block: isinstance(block, Table)).copy)],
        )

    def is_stale(self) -> bool:
        is_opened = self.finished and self.finished.command.name == "run report"
        return super().is_stale() and not (is_opened and self.is_asked_for(self._resuming))

    def action_open_earlier(self) -> None:
        def read(work: object) -> "list[EarlierRun]":
            from mlhet.runs.listing import list_runs

            return list_runs()

        def offer(job: Job) -> None:
            runs = {_describe(run): run for run in job.value or ()}
            if not runs:
                self.say(
                    job.problem or "There are no runs under ./mlhet-runs. The task `report` opens any folder."
                )
            elif self.display and self.screen.is_active:
                chooser = Chooser("Earlier runs, newest first", list(runs))
                self.app.push_screen(
                    chooser, lambda chosen: self._open(runs.get(chosen[0]) if chosen else None)
                )

        if self.job:
            self.notify("A study is running. Esc stops it, and loses nothing.")
        else:
            self.mlhet.type_ahead.hold(Job(self, read, offer).is_running)

    def _open(self, run: "EarlierRun | None") -> None:
        """Show what is stored, with the form set to carry on."""
        if run is None:
            return
        can_resume = run.setup.current_parameters() is not None
        if can_resume:
            self.choose_task(f"run {run.setup.study}", _values_of(run))
        else:
            self.choose_task("run report", {"DIR": (str(run.folder),)})
        self._resuming = self.command_line()
        self.start(CommandLine.of("run report", {"DIR": [str(run.folder)]}))
        self.announcement = "Ctrl+R resumes or extends this run." * can_resume


def _describe(run: "EarlierRun") -> str:
    return f"{run.state:<11}{run.finished:>6}/{run.requested:<6} {run.folder.parent.name}/{run.folder.name}"


def _values_of(run: "EarlierRun") -> Values:
    given = {
        **run.setup.changed(),
        "replicates": run.requested,
        "seed": run.setup.seed or None,
        "out": run.folder,
    }
    return {
        flag_of(name): (("yes" if value else "no") if isinstance(value, bool) else str(value),)
        for name, value in given.items()
        if value is not None
    }
