"""A pane that runs a command as its settings say, and keeps the screen true to how that goes."""

import time
from collections.abc import Callable
from typing import ClassVar

from textual.binding import Binding, BindingType

from mlhet.core.data.options import Setting
from mlhet.core.errors import Cancelled
from mlhet.core.work import Work
from mlhet.tui.panes.pane import Progressed, Visit
from mlhet.tui.panes.report import ReportPane
from mlhet.tui.panes.saving import NOTHING_YET
from mlhet.tui.panes.settings import SettingsPane
from mlhet.tui.runner import Runner
from mlhet.tui.state.command_line import CommandLine, Unanswered
from mlhet.tui.state.finished import Finished
from mlhet.tui.state.sitting import Kept
from mlhet.tui.theme import ACCENT, CAUTION
from mlhet.views.progress import progress_line
from mlhet.views.report import Report


class AnalysisPane(ReportPane):
    LIVE: ClassVar[bool] = False
    """Whether every change runs the command again. If not, only a first result is computed unasked."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+r", "run", "Run", key_display="^r", tooltip="Run with these settings"),
        Binding("escape,ctrl+c", "cancel", "Cancel", key_display="Esc", tooltip="Stop the running job"),
        *SettingsPane.BINDINGS,  # or Esc would only cancel
    ]

    def __init__(self) -> None:
        super().__init__()
        self.runner = Runner(self, self)
        self._situation: object = None
        self._run_again = self._last_was_step = False
        self._awaited: Callable[[Finished], object] | None = None

    # Coming and going

    def receive(self, visit: Visit) -> None:
        finished = visit.finished
        self.choose_task(finished.command.name if finished else visit.command or self.command_name)
        if finished or visit.values:
            self.start_afresh()
            self.choices.restore(finished.command.values if finished else dict(visit.values))
        if finished:
            self.present(finished)
            self.taken_away = finished

    def enter(self) -> None:
        self.show_tasks()
        self.show_state()
        self.focus_result()
        if not self.is_asked_for(self.runner.command if self.runner.job else None) and not self.is_current():
            self.run_unasked()

    def start_afresh(self) -> None:
        self.runner.abandon()
        self.stop_asking()
        self.finished = self.wrong = self._awaited = self.last_changed = None
        self.in_use, self._run_again = {}, False
        self.banner.show_problem("")
        self.show_report(None)

    # Running

    def command_line(self) -> CommandLine:
        return CommandLine.of(self.command_name, self.choices.values)

    def is_asked_for(self, command: CommandLine | None) -> bool:
        try:
            return command is not None and command == self.command_line()
        except Unanswered:
            return False

    def is_current(self) -> bool:
        return self.finished is not None and self.is_asked_for(self.finished.command)

    def changed(self, setting: Setting, words: tuple[str, ...], is_step: bool = False) -> None:
        was_asked = setting is self.asked
        cleared = [
            each.option.label
            for flag in self.choices.set(setting.flag, words)
            if (each := self.setting(flag))
        ]
        if cleared:
            self.say(f"Cleared, as the choice of “{setting.option.label}” changed: {', '.join(cleared)}.")
        self.last_changed, self.wrong = setting.flag, None
        self.banner.show_problem("")
        self.stop_asking()
        if self.LIVE or was_asked:
            self.run_soon(is_step)
        if not (is_step and self.is_current()):
            self.show_state()

    def run_unasked(self) -> None:
        if self.LIVE or not (self.finished or self.runner.job or self.view.report):
            self.run_soon()

    def action_to_result(self) -> None:
        """A change in the settings ends the question that was open, so the next one is put now."""
        super().action_to_result()
        if not (self.LIVE or self.asked or self.is_asked_for(self.runner.command)):
            self.run_unasked()

    def run_soon(self, is_step: bool = False) -> None:
        """A slider's step lets the step before it finish, or a held key would show nothing."""
        if is_step and self.runner.job and not self.runner.is_slow:
            self._run_again = True
            return
        self._run_again = False
        try:
            self.start(self.command_line(), is_step)
        except Unanswered as error:
            self.runner.abandon()
            self.job_failed(error)

    def start(self, command: CommandLine, is_step: bool = False) -> None:
        self.runner.start(command, is_step=is_step)
        if not is_step and not self.finished:  # the next key may be the answer to a question
            self.shell.type_ahead.hold(lambda: self.runner.job and not self.runner.is_slow)

    def action_run(self) -> None:
        if not (self.runner.job and self.is_asked_for(self.runner.command)):
            self.stop_asking()
            self.run_soon()

    def on_input_submitted(self) -> None:
        self.action_run()
        if not self.LIVE:
            self.focus_result()

    def action_cancel(self) -> None:
        self._run_again = False
        self.runner.cancel()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_waiting = self.runner.job is not None and (self.runner.is_slow or not self.LIVE)
        own = {"cancel": is_waiting, "next_tab": bool(self.view.sections) and not self.question.display}
        if self.question.display and not self.finished:  # there is nothing yet to take away
            own |= dict.fromkeys(("save", "copy", "plan"), False)
        return own.get(action, super().check_action(action, parameters))

    # What the runner says

    def check(self, command: CommandLine) -> None:
        """Most panes leave their questions to the command."""

    def prepare(self, report: Report) -> None:
        self.view.prepare(self.for_screen(report))

    def job_progressed(self, work: Work | None) -> None:
        share = f"{min(work.done / work.total, 1):.0%}" if work and work.total else "…"
        self.app.post_message(Progressed(self.NAME, share if work else ""))
        if work and not self.view.report:
            self.view.show_text("Computing", f"{self.ABOUT}\n\nThe other panes can be used meanwhile.")
        elif not (work or self.view.report):
            self.view.show(None)
        self.show_state()

    def job_grew(self, report: Report) -> None:
        self.finished = None
        self.show_report(report, keep_height=True)

    def job_finished(self, finished: Finished, is_step: bool) -> None:
        before = self.finished
        is_passing = is_step and self._last_was_step and before is not self.taken_away
        self.sitting.keep(Kept(self.NAME, finished, time.strftime("%H:%M")), before if is_passing else None)
        self._last_was_step, self.wrong = is_step, None
        self.banner.show_problem("")
        self.stop_asking()
        self.withdraw(NOTHING_YET)
        self.present(finished, is_step)
        if self._run_again:
            self.run_soon(is_step=True)
        elif self._awaited and self.is_in_front:
            act, self._awaited = self._awaited, None
            self.with_result(act)

    def job_failed(self, error: Exception) -> None:
        """The last good result stays. What a list can settle becomes a question."""
        self._awaited = None
        if self._run_again:
            return self.run_soon(is_step=True)
        if isinstance(error, Cancelled):
            self.say("Cancelled before it finished. Ctrl+R runs it again.")
        else:
            self.banner.show_problem(self.point_to_the_cause(error))
        if not self.view.board.panel:
            self.view.show_text(self.NAME, self.ABOUT)
        self.show_state()

    # Showing

    def present(self, finished: Finished, is_step: bool = False) -> None:
        self.finished = self.results[self.command_name] = finished
        self.in_use = finished.in_use()
        self.show_report(finished.report, keep_height=is_step)
        self.show_state()

    def is_stale(self) -> bool:
        """A result that a quick job is about to replace is not dimmed, or the screen would flicker."""
        if self.runner.job and (not self.finished or (self.LIVE and not self.runner.is_slow)):
            return False
        return self.view.report is not None and not self.is_current()

    def show_state(self) -> None:
        if (is_stale := self.is_stale()) != self.banner.is_stale:
            self.banner.is_stale = is_stale
            self.banner.redraw()
            self.view.board.dim(is_stale)
        self.show_settings()
        self.show_hint()
        situation = (
            self.command_name,
            not self.finished,
            not self.runner.job,
            self.runner.is_slow,
            self.question.display,
        )
        if situation != self._situation or self.form.focused:  # which decides the keys on offer
            self._situation = situation
            self.refresh_bindings()

    def show_hint(self) -> None:
        if self.runner.job and self.runner.is_slow:
            work = self.runner.job.work
            line = progress_line(work, self.size.width - 2, self.shell.ascii_only)
            self.hint.show("Stopping..." if work.cancelled else line, ACCENT)
        elif (
            self.finished and self.is_stale() and not (self.LIVE or self.wrong or self.asked or self.message)
        ):
            self.hint.show("This result is for earlier settings. Ctrl+R runs the present ones.", CAUTION)
        else:
            super().show_hint()
        self.show_side_notes()

    # Taking the result away

    def with_result(self, act: Callable[[Finished], object]) -> None:
        """A result that follows the keys may still be on its way, and is then waited for."""
        if self.runner.job and (self.LIVE and not self.is_current()):
            self._awaited = act
            self.shell.type_ahead.hold(lambda: self._awaited)
        else:
            super().with_result(act)

    def action_command(self) -> None:
        """With no finished result: the command of the unfinished one, or else of the settings."""
        if self.finished:
            super().action_command()
        elif self.runner.command and self.view.report:
            self.show_command(self.runner.command)
        else:
            try:
                self.show_command(self.command_line())
            except Unanswered as error:
                self.job_failed(error)
