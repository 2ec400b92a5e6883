"""A pane that fills in a command, runs it off the screen's thread, and shows its report."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widget import Widget
from textual.widgets import Input

from mlhet.commands.catalog import analyse, description_of, settings_of
from mlhet.commands.command import Outcome, paths_among
from mlhet.core.data.options import Option, Setting
from mlhet.core.errors import InputError
from mlhet.core.result import Result
from mlhet.core.work import Work
from mlhet.tui.command_line import CommandLine, Values
from mlhet.tui.job import Job
from mlhet.tui.panes.result import Finished, ResultPane
from mlhet.tui.widgets.form import MORE, Form
from mlhet.tui.widgets.report_view import ReportView
from mlhet.views import report_of
from mlhet.views.progress import progress_line
from mlhet.views.report import Report
from mlhet.views.text import error_text

TASK = "TASK"


def _ready(report: Report) -> Report:
    """With its blocks already built, so that drawing it computes nothing."""
    list(report.blocks())
    return report


class AnalysisPane(ResultPane):
    COMMANDS: ClassVar[Sequence[str]]
    """The commands that the pane offers, the usual one first."""
    MAIN: ClassVar[Sequence[str]]
    """The flags that a small screen shows without being asked."""
    LIVE: ClassVar[bool] = False
    """Whether every change runs the command again."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+r", "run", "Run", key_display="^r", tooltip="Run with these settings"),
        Binding("escape,ctrl+c", "cancel", "Cancel", key_display="Esc", tooltip="Stop the running job"),
        Binding("escape", "cross", "Settings or result", show=False, tooltip="Move between the two"),
    ]

    job: Job | None = None
    announcement = ""
    """Said in place of the usual hint until a setting changes."""
    _started: CommandLine | None = None
    """The command of the running job, or of the last one."""
    _again = False
    _awaited: Callable[[Finished], object] | None = None
    _progress_shown = 0

    def compose(self) -> ComposeResult:
        self.form = Form(self.values)
        self.view = ReportView(self.mlhet.ascii_only, self.glossary)
        self.view.content = self.ABOUT
        self._ticker = self.set_interval(0.2, self._show_progress, pause=True)
        yield from (self.form, self.view, self.status)

    # What to run

    def commands(self) -> Sequence[str]:
        return self.COMMANDS

    @property
    def command_name(self) -> str:
        by_task = {name.split()[-1]: name for name in self.commands()}
        return by_task.get(next(iter(self.values.get(TASK, ())), ""), self.commands()[0])

    def command_line(self) -> CommandLine:
        return CommandLine.of(self.command_name, self.values)

    def main_flags(self) -> Sequence[str]:
        return self.MAIN

    def enter(self) -> None:
        self._offer()
        if self.LIVE and not (self.is_asked_for(self._started) if self.job else self._is_current()):
            self.action_run(quietly=True)
        self._hint()
        self.call_after_refresh(self.focus_start)

    def reset(self) -> None:
        if self.job:
            self.job.work.cancel()
        self.job, self._again, self.announcement = None, False, ""
        self._ticker.pause()
        self.form.show_error("")
        self.drop_result()

    def drop_result(self) -> None:
        self.finished = self._awaited = None
        self.view.show(self.ABOUT)

    def focus_start(self) -> None:
        """On the first setting that is still needed; failing that, the result or the first field."""
        needed = (s.flag for s in self.form.shown if s.required and not self.values.get(s.flag))
        field = self.form.field(next(needed, self.form.error_flag))
        if self.display:
            (field or (self.view if self._is_current() or self.job else self._first_field())).focus()

    def _first_field(self) -> Widget:
        return self.form.field(self.form.shown[0].flag) or self.view

    def _offer(self) -> None:
        tasks = tuple(name.split()[-1] for name in self.commands())
        chooser = (
            [
                Setting(
                    TASK,
                    Option("Task", "What to do", metavar=TASK, argument=True),
                    str,
                    tasks[0],
                    choices=tasks,
                )
            ]
            if len(tasks) > 1
            else []
        )
        self.form.offer([*chooser, *settings_of(self.command_name)], [TASK, *self.main_flags()])

    def _is_current(self) -> bool:
        return self.finished is not None and self.is_asked_for(self.finished.command)

    def is_asked_for(self, command: CommandLine | None) -> bool:
        try:
            return command == self.command_line()
        except InputError:
            return False

    def on_form_changed(self, event: Form.Changed) -> None:
        cleared = " and ".join(flag.lstrip("-") for flag in event.cleared)
        self.announcement = cleared and f"Cleared with the old {event.flag.lstrip('-').lower()}: {cleared}."
        self.form.show_error("")
        self.settings_changed(event.flag)

    def settings_changed(self, flag: str) -> None:
        if flag == TASK:
            self.change_task()
        if self.LIVE:
            self.action_run(quietly=flag == TASK)
        else:
            self._hint()

    def change_task(self) -> None:
        self._offer()

    def take_values(self) -> Values:
        """Empty the form, and return what was in it."""
        return {flag: self.values.pop(flag) for flag in list(self.values) if flag not in (TASK, MORE.flag)}

    def on_input_submitted(self) -> None:
        self.action_run()

    # Running

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_waiting = self.job is not None and (not self.LIVE or self._progress_shown > 1)
        return {"run": not is_waiting, "cancel": is_waiting}.get(action, True)

    def action_run(self, quietly: bool = False) -> None:
        """`quietly`: a setting that is still needed is no error yet."""
        if self.job:
            if self.LIVE:
                self._again = True
                self.job.work.cancel()
            return
        try:
            self.start(self.command_line())
        except InputError as error:
            self._fail("" if quietly else error_text(error), error.option)

    def start(self, command: CommandLine, shortcut: Callable[[], Outcome] | None = None) -> None:
        """`shortcut` gives what the command would, from a result at hand."""

        def compute(work: Work) -> Finished:
            outcome = shortcut() if shortcut else analyse(command.name, dict(command.values), work)
            return self.finish(command, outcome)

        self.form.show_error("")
        self._started, self._progress_shown, self._partial_at = command, 0, ("", -1)
        self.job = Job(self, compute, self._ended, self._watch)
        self._ticker.resume()
        if not self.LIVE:
            self.announcement = ""
            if self.finished is None:  # what a cancelled job left
                self.drop_result()
            self._show_progress()

    def finish(self, command: CommandLine, outcome: Outcome) -> Finished:
        report = _ready(report_of(outcome.result))
        understood, paths = report.understood, set(paths_among(outcome.options.values()))
        if len({path.name for path in paths}) == len(paths):  # lines are scarce, and F1 has the whole path
            for path in filter(Path.is_file, paths):
                understood = understood.replace(str(path), path.name)
        on_screen = self.for_screen(outcome.result, replace(report, understood=understood))
        return Finished(command, outcome, report, on_screen)

    def for_screen(self, result: Result, report: Report) -> Report:
        """The report in the order that suits the pane."""
        return report

    def _watch(self, work: Work) -> None:
        if work.partial and (work.label, work.done) != self._partial_at:
            self._partial_at = work.label, work.done
            self.call_later(self._show_partial, work, self._partial_report(work.partial()))

    def _partial_report(self, result: Result) -> Report:
        return self.for_screen(result, _ready(report_of(result)))

    def _show_partial(self, work: Work, report: Report) -> None:
        if self.job and self.job.work is work:
            self.finished = None
            self.view.show(report)
            self.view.remove_class("-stale")

    def _show_progress(self) -> None:
        if self.job:
            self._progress_shown += 1
            if self._progress_shown <= 2:
                self.refresh_bindings()
                self.view.set_class(self.finished is not None and not self._is_current(), "-stale")
            line = progress_line(self.job.work, self.size.width - 2, self.mlhet.ascii_only)
            self.say("Stopping..." if self.job.work.cancelled and not self._again else line)

    def _ended(self, job: Job) -> None:
        if job is not self.job:  # it was for values that have been replaced
            return
        self.job = None
        self._ticker.pause()
        self.refresh_bindings()
        if self._again:
            self._again = False
            self.action_run(quietly=True)
        elif job.error:
            if not job.problem:
                self.announcement = "Cancelled before it finished. Ctrl+R runs it again."
            self._fail(job.problem, getattr(job.error, "option", None))
        else:
            self.present(job.value)
            self.mlhet.remember(self.values.get("FILE", ()))
            if not self.LIVE:
                self.view.scroll_home(animate=False)
                if self.display and self._is_current() and not isinstance(self.screen.focused, Input):
                    self.view.focus()
            act, self._awaited = self._awaited, None
            if act and self.display and self.screen.is_active:
                self.with_result(act)

    def present(self, finished: Finished) -> None:
        self.finished = finished
        self.view.show(finished.on_screen)
        self._hint()

    def _fail(self, message: str, flag: str | None) -> None:
        self.form.show_error(message, flag)
        if self.LIVE:  # a long job's result is kept; this one would only mislead
            self.drop_result()
        field = self.form.field(flag)
        if field and message and self.display and (not self.LIVE or self.view.has_focus):
            field.focus()
        self._hint()

    def action_cancel(self) -> None:
        if self.job:
            self._again = False
            self.job.work.cancel()
            self._show_progress()

    # Getting about, and help

    def action_cross(self) -> None:
        (self._first_field() if self.view.has_focus else self.view).focus()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        self._hint()

    def _hint(self) -> None:
        if self.job:
            return
        focus = self.in_focus() if not self.view.has_focus else None
        hint = self.announcement or (focus[1].partition("\n")[0] if focus else self.result_hint())
        is_stale = self.finished is not None and self.is_stale()
        is_unfinished = self.finished is None and isinstance(self.view.content, Report)
        self.view.set_class(is_stale or is_unfinished, "-stale")
        self.say(f"(The result is for earlier settings: Ctrl+R runs these.) {hint}" if is_stale else hint)

    def is_stale(self) -> bool:
        return not self._is_current()

    def result_hint(self) -> str:
        return "Up/Down, PgUp/PgDn: scroll.  F1: explain.  Tab or Esc: settings."

    def in_focus(self) -> tuple[str, str] | None:
        if self.view.has_focus and (term := self.view.term):
            return term, self.glossary()[term]
        field = self.form.explanation()
        if field and field[0] == TASK:
            return f"mlhet {self.command_name}", description_of(self.command_name)
        return field

    def menu(self) -> Iterable[tuple[str, str, Callable[[], object]]]:
        for name in self.commands() if len(self.commands()) > 1 else ():
            yield f"Task: {name}", description_of(name).partition("\n")[0], partial(self.choose_task, name)

    def choose_task(self, name: str, values: Mapping[str, tuple[str, ...]] | None = None) -> None:
        self.announcement = ""
        self.form.show_error("")
        self.values[TASK] = (name.split()[-1],)
        self.change_task()
        self.values.update(values or {})
        self.enter()

    # Taking the result away

    def with_result(self, act: Callable[[Finished], object]) -> None:
        """A result that follows the keys may still be on its way, and is then waited for."""
        if self.LIVE and self.job and not self._is_current():
            self._awaited = act
            self.mlhet.type_ahead.hold(lambda: self._awaited)
        else:
            super().with_result(act)

    def action_command(self) -> None:
        """With no finished result: the command of the unfinished one, or else of the form."""
        if self.finished:
            super().action_command()
        elif self._started and isinstance(self.view.content, Report):
            self.show_command(self._started)
        else:
            try:
                self.show_command(self.command_line())
            except InputError as error:
                self._fail(error_text(error), error.option)
