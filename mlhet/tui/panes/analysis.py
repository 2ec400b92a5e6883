"""A pane that runs a command as its settings say, and keeps the screen true to how that goes.

It holds the parts that do the work: the settings, the asker, the runner, the report's view and the saver.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar, NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.widget import Widget

from mlhet.commands.catalog import settings_of
from mlhet.core.data.options import Setting
from mlhet.core.errors import Cancelled
from mlhet.core.work import Work
from mlhet.tui.board.report_view import ReportView
from mlhet.tui.board.rows import RowsPanel
from mlhet.tui.dialogs.chooser import choose_deed
from mlhet.tui.keys import keys
from mlhet.tui.pane import Pane
from mlhet.tui.parts.asking import Asker
from mlhet.tui.parts.runner import Runner
from mlhet.tui.parts.saving import SAVING_KEYS, Saver
from mlhet.tui.parts.settings import SettingsPanel
from mlhet.tui.state.command_line import CommandLine, Unanswered, Values
from mlhet.tui.state.finished import Finished
from mlhet.tui.state.offer import Deed, Offer
from mlhet.tui.state.requests import Visit
from mlhet.tui.state.savings import Saving, rows_saving, savings_of
from mlhet.tui.state.setup import PaneSetup
from mlhet.tui.state.sitting import Against, Kept
from mlhet.tui.state.tables import Choices, OpenTable
from mlhet.tui.state.wording import problem_text
from mlhet.tui.theme import ACCENT, CAUTION
from mlhet.tui.widgets.bars import PaneBar
from mlhet.tui.widgets.fields import Field
from mlhet.tui.widgets.form import Form
from mlhet.tui.widgets.slider import Slider
from mlhet.tui.widgets.tabs import TabStrip
from mlhet.views.progress import progress_line
from mlhet.views.report import Report

_NOTHING_YET = "There is no finished result yet."
_MOST_UNDONE = 10


class Task(NamedTuple):
    command: str
    title: str
    about: str = ""
    takes: str = ""
    """The flag of a saved rule or model, if it applies one. It then has a table of its own."""
    reads_table: bool = True


class AnalysisPane(Pane):
    TASKS: ClassVar[Sequence[Task]]
    """The usual one first."""
    KEY: ClassVar[str]
    """The pane's own key, which then lists its tasks."""
    LIVE: ClassVar[bool] = False
    """Whether every change runs the command again. If not, only a first result is computed unasked."""
    SLIDER: ClassVar[type[Slider]] = Slider
    HAS_SIDEBAR: ClassVar[bool] = True
    CANCELLED: ClassVar[str] = "Cancelled before it finished. Ctrl+R runs it again."

    BINDINGS = keys(
        ("right_square_bracket", "tab(1)", "Tabs", "Go to the next tab"),
        ("left_square_bracket", "tab(-1)"),
        ("u", "undo", "Undo", "Revert to the result before the last change"),
        ("ctrl+r", "run", "Run", "Compute, or rerun, with these settings"),
        ("ctrl+c", "cancel", "Cancel", "Stop the running job"),
        ("ctrl+e", "settings", "Settings", "Edit the options"),
        ("escape", "to_result", "Back"),
        ("up", "step_within(-1)"),
        ("down", "step_within(1)"),
        *SAVING_KEYS,
    )

    def __init__(self) -> None:
        super().__init__()
        self.command_name = self.TASKS[0].command
        self.task_strip, self.view = TabStrip(id="tasks"), ReportView()
        self.task_strip.display = len(self.TASKS) > 1
        self.task_strip.asides = [f"{self.KEY}: choose", f"{self.KEY} ▸"]
        self.asker, self.runner, self.saver = Asker(self), Runner(self, self), Saver(self)
        self.form = SettingsPanel(self.HAS_SIDEBAR, self.asker.list_choices)
        self.sliders = Form(self.SLIDER, id="sliders")
        self.finished: Finished | None = None
        self.results: dict[str, Finished] = {}
        """The last of each task."""
        self.in_use: Values = {}
        self.wrong: str | None = None
        """The flag of the setting that the last error was about."""
        self.against: Against | None = None
        """What the result that is on its way will be compared with."""
        self._earlier: list[Finished] = []
        self._before_answers: list[Values] = []
        """The settings before each answer on the way to a first result, for Esc to go back to."""
        self._passing: Finished | None = None
        """The last step of a slider, which the next step replaces in the history."""
        self._last_changed: str | None = None
        self._awaited: Callable[[Finished], object] | None = None
        self._situation: object = None

    def compose(self) -> ComposeResult:
        body = Container(*self.body(), self.asker, self.form, id="body")
        yield from (self.task_strip, self.view.context, self.view.banner, body, self.hint)

    # What a pane says of itself

    @property
    def choices(self) -> Choices:
        raise NotImplementedError

    @property
    def table(self) -> OpenTable | None:
        return OpenTable(self.choices.values) if self.choices.get("FILE") else None

    @property
    def setup(self) -> PaneSetup:
        return PaneSetup(self.settings(), self.choices, self.table, self.in_use)

    @property
    def is_busy(self) -> bool:
        return self.runner.job is not None

    def body(self) -> Sequence[Widget]:
        return self.view, self.sliders

    def settings(self) -> Sequence[Setting]:
        return [setting for setting in settings_of(self.command_name) if setting.flag != "--force"]

    def for_the_form(self, setup: PaneSetup) -> PaneSetup:
        return setup

    def slider_settings(self) -> Sequence[Setting]:
        return ()

    def offer_for(self, setting: Setting) -> Offer:
        return self.setup.offer(setting)

    def for_screen(self, report: Report) -> Report:
        return report

    def savings(self, finished: Finished) -> list[Saving]:
        panel = self.view.board.panel
        rows = [rows_saving(panel.title, panel.shown_table)] if isinstance(panel, RowsPanel) else []
        return savings_of(finished, self.shell.ascii_only) + rows

    def saved(self, saving: Saving, path: Path) -> None:
        """For a pane that has a use for the file."""

    # Coming and going, and the tasks

    @property
    def current_task(self) -> Task:
        return next(task for task in self.TASKS if task.command == self.command_name)

    def receive(self, visit: Visit) -> None:
        self.choose_task(visit.command)
        if visit.finished or visit.values or visit.against:
            self.start_afresh()
            self.choices.restore(dict(visit.values))
        self.against = visit.against or self.against
        if visit.finished:
            self.present(visit.finished)

    def enter(self) -> None:
        self.task_strip.show([task.title for task in self.TASKS], self.TASKS.index(self.current_task))
        self.show_state()
        self.focus_result()
        if not (self.is_busy and self.is_asked_for(self.runner.command)) and not self.is_current():
            self.run_unasked()

    def start_afresh(self) -> None:
        self.runner.abandon()
        self.asker.close()
        self.finished = self.wrong = self.against = self._awaited = self._last_changed = self._passing = None
        self.in_use, self._earlier, self._before_answers = {}, [], []
        self.view.banner.show_problem("")
        self.view.show(None)

    def choose_task(self, command: str) -> None:
        if command != self.command_name and any(task.command == command for task in self.TASKS):
            self.command_name = command
            self.start_afresh()
            if earlier := self.results.get(command):
                self.present(earlier)

    def switch_to(self, command: str) -> None:
        self.choose_task(command)
        self.enter()

    def _switches(self, prefix: str = "") -> list[Deed]:
        tasks = self.TASKS if self.TASKS[1:] else ()
        return [Deed(prefix + to.title, to.about, partial(self.switch_to, to.command)) for to in tasks]

    def enter_again(self) -> None:
        if switches := self._switches():
            choose_deed(self, "Which task?", switches)

    def on_tab_strip_tab_chosen(self, event: TabStrip.TabChosen) -> None:
        self.switch_to(self.TASKS[event.index].command)

    def step_to(self, title: str, command: str) -> Deed:
        """A next step that is another of this pane's tasks."""
        about = next(task.about for task in self.TASKS if task.command == command)
        return Deed(title, about, partial(self.app.post_message, Visit(self.NAME, command)))

    def menu(self) -> Iterable[Deed]:
        tabs = enumerate(self.view.tabs.names)
        views = (Deed(f"Tab: {name}", "Of this result", partial(self.view.go_to, at)) for at, name in tabs)
        return *self.next_steps(), *self._switches(f"{self.NAME}: "), *views, *self.form.edits()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        has_something = bool(self.finished) or not self.asker.display
        can_go_back = self.finished or self._before_answers
        return {
            "tab": bool(self.view.sections) and not self.asker.display,
            "undo": bool(self._earlier or (self.finished and self.is_stale())),
            "cancel": self.is_busy and (self.runner.is_slow or not self.LIVE),
            "settings": not self.form.focused,
            "to_result": bool(self.form.focused or (self.asker.display and can_go_back)),
            "save": has_something,
            "copy": has_something,
        }.get(action, True)

    # The focus

    def result_stops(self) -> list[Widget]:
        parts = (self.sliders.fields if part is self.sliders else [self.view.board] for part in self.body())
        return [self.asker.entry] if self.asker.display else [stop for part in parts for stop in part]

    def stops(self) -> list[Widget]:
        return [*self.result_stops(), *(field.control for field in self.form.fields if self.form.display)]

    def focus_result(self) -> None:
        self.give_focus(self.asker.entry if self.asker.display else self.view.board)

    def focus_field(self, flag: str | None = None) -> None:
        self.give_focus(self.sliders.field(flag) or self.form.go_to(flag).control)

    def action_step_focus(self, step: int) -> None:
        """Tab opens the drawer as it comes to it."""
        if self.screen.focused is self.result_stops()[-1 if step > 0 else 0]:
            self.form.go_to(last=step < 0)
        else:
            super().action_step_focus(step)

    def action_step_within(self, step: int) -> None:
        """Up and Down keep to the settings, or to the result."""
        stops = [field.control for field in self.form.fields] if self.form.focused else self.result_stops()
        if self.screen.focused in stops:
            at = stops.index(self.screen.focused) + step
            self.give_focus(stops[at % len(stops) if self.form.focused else min(max(at, 0), len(stops) - 1)])

    def action_tab(self, step: int) -> None:
        self.view.tabs.step(step)

    def action_settings(self) -> None:
        if self.finished:
            self.asker.close()
        self.focus_field(self.wrong if not self.sliders.field(self.wrong) else None)

    def action_to_result(self) -> None:
        """From a question, to the result or the question before. From the settings, to the next question."""
        if not self.form.focused and self.finished:
            return self.action_undo() if self.is_stale() else self.asker.close()
        if not self.form.focused:
            self.choices.restore(self._before_answers.pop())
            self.asker.close()
            return self.run_soon()
        self.focus_result()
        if not (self.LIVE or self.asker.then or self.is_asked_for(self.runner.command)):
            self.run_unasked()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self.view.context:
            self.action_settings()

    def on_resize(self) -> None:
        self.show_settings()

    def on_descendant_focus(self) -> None:
        self.show_settings()

    # Changing the settings

    def on_field_value_changed(self, event: Field.ValueChanged) -> None:
        if event.setting in self.settings():
            self.change({event.setting.flag: event.words}, event.is_step)

    def change(self, changes: Values, is_step: bool = False) -> None:
        was_asked, setup = self.asker.then is not None and not self.form.focused, self.setup
        self._before_answers += [self.choices.values] * was_asked
        if cleared := setup.labels(self.choices.update(changes)):
            self.say(f"Cleared, as the choice of “{setup.labels(changes)}” changed: {cleared}.")
        self._last_changed, self.wrong = next(reversed(changes)), None
        self.view.banner.show_problem("")
        self.asker.close()
        if self.LIVE or was_asked or self.against:
            self.run_soon(is_step)
        if not (is_step and self.is_current()):
            self.show_state()

    def action_undo(self) -> None:
        """To the settings of the result on the screen if they have changed, and else to the result before."""
        earlier = self.finished if self.finished and not self.is_current() else self._earlier.pop()
        stack = self._earlier
        self.start_afresh()
        self._earlier = stack
        self.choices.adopt(earlier.command)
        self.present(earlier)
        self.enter()

    def question_shown(self) -> None:
        self.set_class(self.asker.display, "-asking")
        if self.asker.display or self.screen.focused in (None, self.asker.entry):
            self.focus_result()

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

    def run_unasked(self) -> None:
        if self.LIVE or not (self.finished or self.is_busy or self.view.report):
            self.run_soon()

    def run_soon(self, is_step: bool = False) -> None:
        if self.runner.can_start(is_step):
            try:
                self.start(self.command_line(), is_step)
            except Unanswered as error:
                self.runner.abandon()
                self.job_failed(error)

    def start(self, command: CommandLine, is_step: bool = False) -> None:
        self.runner.start(command, is_step=is_step)
        if not is_step and not self.finished:  # the next key may be the answer to a question
            self.shell.type_ahead.hold(lambda: self.is_busy and not self.runner.is_slow)

    def action_run(self) -> None:
        if not (self.is_busy and self.is_asked_for(self.runner.command)):
            self.asker.close()
            self.run_soon()

    def on_input_submitted(self) -> None:
        self.focus_result()
        self.action_run()

    def action_cancel(self) -> None:
        self.runner.cancel()

    # What the runner says

    def check(self, command: CommandLine) -> None:
        """Most panes leave their questions to the command."""

    def prepare(self, report: Report) -> None:
        self.view.prepare(self.for_screen(report))

    def job_progressed(self, work: Work | None) -> None:
        share = f"{min(work.done / work.total, 1):.0%}" if work and work.total else "…"
        self.screen.query_one(PaneBar).show_progress(self.NAME, share if work else "")
        if work and not self.view.report:
            self.view.show_text("Computing", f"{self.ABOUT}\n\nThe other panes can be used meanwhile.")
        elif not (work or self.view.report):
            self.view.show(None)
        self.show_state()

    def job_grew(self, report: Report) -> None:
        self.finished = None
        self.view.show(self.for_screen(report), keep_height=True)

    def is_worth_keeping(self, finished: Finished) -> bool:
        return True

    def job_finished(self, finished: Finished, is_step: bool) -> None:
        before, passing = self.finished, self._passing if is_step else None
        entry = finished.for_history(self.NAME)
        if self.is_worth_keeping(finished):
            self.sitting.keep(Kept(entry, finished), passing)
            self.shell.store_history(soon=is_step)
        if before and before is not passing and before.command.name == finished.command.name:
            self._earlier = [*self._earlier, *[before] * (before.command != finished.command)][-_MOST_UNDONE:]
        moved = self.against.line(entry) if self.against else ""
        self.against = self.wrong = None
        self._passing = finished if is_step else None
        self.view.banner.show_problem("")
        self.asker.close()
        self.withdraw(_NOTHING_YET)
        self.present(finished, is_step, moved)
        if self._awaited and self.is_in_front and self.is_current():
            act, self._awaited = self._awaited, None
            self.with_result(act)

    def job_failed(self, error: Exception) -> None:
        """The last good result stays. No question is put during typing, as it would take the keys."""
        self._awaited, field = None, self.form.focused
        cause = self.setup.cause_of(error, self._last_changed)
        flag, is_typing = cause.flag if cause else self._last_changed, field and field.control is not field
        if isinstance(error, Cancelled):
            self.say(self.CANCELLED)
        elif not is_typing and self.asker.ask_about(error, cause, flag == self._last_changed):
            self.wrong = flag if self.choices.get(flag or "") else None
        else:
            self.wrong = flag
            self.view.banner.show_problem(problem_text(error, self.setup.wording))
            if flag and self.display and not (field or self.sliders.focused or self.against):
                self.focus_field(flag)
        if not self.view.board.panel:
            self.view.show_text(self.current_task.title, self.current_task.about or self.ABOUT)
        self.show_state()

    # Showing

    def present(self, finished: Finished, is_step: bool = False, moved: str = "") -> None:
        self.finished = self.results[self.command_name] = finished
        self.in_use = finished.in_use()
        self.view.wording = self.setup.wording
        self.view.show(self.for_screen(finished.report), moved, keep_height=is_step)
        self.show_state()

    def is_stale(self) -> bool:
        """A result that a quick job is about to replace is not dimmed, or the screen would flicker."""
        if self.is_busy and (not self.finished or (self.LIVE and not self.runner.is_slow)):
            return False
        return self.view.report is not None and not self.is_current()

    def show_settings(self) -> None:
        setup, sliders = self.setup, self.slider_settings()
        self.sliders.show(sliders, setup.choices.values, self.in_use, self.wrong)
        self.sliders.set_class(not sliders, "-empty")
        self.form.follow(self.for_the_form(setup), self.wrong, self.finished is not None)

    def show_state(self) -> None:
        self.view.dim(is_stale := self.is_stale())
        self.show_settings()
        self.show_hint()
        results = self.command_name, not self.finished, not self._earlier, is_stale
        situation = results, self.is_busy, self.runner.is_slow, self.asker.display
        if situation != self._situation or self.form.focused:  # which decides the keys on offer
            self._situation = situation
            self.refresh_bindings()

    def show_hint(self) -> None:
        is_free = not (self.LIVE or self.wrong or self.asker.then or self.message)
        if (job := self.runner.job) and self.runner.is_slow and not self.message:
            line = progress_line(job.work, self.size.width - 2, self.shell.ascii_only)
            self.hint.show("Stopping..." if job.work.cancelled else line, ACCENT)
        elif is_free and self.finished and self.is_stale():
            self.hint.show("This result is for earlier settings. Ctrl+R runs the present ones.", CAUTION)
        else:
            super().show_hint()

    def explanation(self) -> tuple[str, str] | None:
        found = super().explanation()
        return found and (found[0], self.setup.worded(found[1]))

    def glossary(self) -> Mapping[str, str]:
        return self.view.board.glossary

    # Taking the result away. Saving, copying and the command all refer to the one on the screen.

    def with_result(self, act: Callable[[Finished], object]) -> None:
        """A result that follows the keys may still be on its way, and is then waited for."""
        if self.is_busy and self.LIVE and not self.is_current():
            self._awaited = act
            self.shell.type_ahead.hold(lambda: self._awaited)
        elif self.finished:
            self._passing = None  # so that the history keeps it
            act(self.finished)
        else:
            self.say(_NOTHING_YET)

    def action_save(self) -> None:
        self.with_result(lambda done: self.saver.save(done.command.name, self.savings(done), self.saved))

    def action_copy(self) -> None:
        self.with_result(lambda finished: self.saver.copy(lambda: finished))

    def action_command(self) -> None:
        """With no finished result: the command of the unfinished one, or else of the settings."""
        if self.finished:
            return self.with_result(lambda finished: self.saver.show_command(finished.command))
        try:
            self.saver.show_command((self.view.report and self.runner.command) or self.command_line())
        except Unanswered as error:
            self.job_failed(error)
