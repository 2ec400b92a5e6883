"""A pane that runs a command as its settings say, and keeps the screen true to how that goes.

It holds the parts that do the work: the settings, the asker, the runner, the report's view and the saver.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.widget import Widget

from mlhet.commands.catalog import settings_of
from mlhet.core.data.assumptions.stop import Stop
from mlhet.core.data.options import Setting
from mlhet.core.errors import Cancelled
from mlhet.core.work import Work
from mlhet.tui.board.report_view import ReportView
from mlhet.tui.board.rows import RowsPanel
from mlhet.tui.dialogs.chooser import choose_deed
from mlhet.tui.pane import Pane
from mlhet.tui.parts.asking import Asker
from mlhet.tui.parts.runner import Runner
from mlhet.tui.parts.saving import SAVING_KEYS, Saver
from mlhet.tui.parts.settings import MORE, SettingsPanel, further
from mlhet.tui.state.changes import Against
from mlhet.tui.state.command_line import CommandLine, Unanswered, Values
from mlhet.tui.state.finished import Finished
from mlhet.tui.state.offer import Offer
from mlhet.tui.state.questions import cause_of, is_a_question, usual_offer
from mlhet.tui.state.requests import Progressed, Visit
from mlhet.tui.state.savings import Saving, rows_saving, savings_of
from mlhet.tui.state.setup import Setup
from mlhet.tui.state.sitting import Kept
from mlhet.tui.state.tables import Choices, OpenTable
from mlhet.tui.state.task import Deed, Task
from mlhet.tui.state.wording import problem_text, reason_for_asking, values_suggested
from mlhet.tui.theme import ACCENT, CAUTION
from mlhet.tui.widgets.fields import Field, Picker
from mlhet.tui.widgets.form import Form
from mlhet.tui.widgets.slider import Slider
from mlhet.tui.widgets.tabs import TabStrip
from mlhet.views.progress import progress_line
from mlhet.views.report import Report

_NOTHING_YET = "There is no finished result yet."
_MOST_UNDONE = 10


class AnalysisPane(Pane):
    TASKS: ClassVar[Sequence[Task]]
    """The usual one first."""
    KEY: ClassVar[str]
    """The pane's own key, which goes on to its next task."""
    LIVE: ClassVar[bool] = False
    """Whether every change runs the command again. If not, only a first result is computed unasked."""
    SLIDER: ClassVar[type[Slider]] = Slider
    HAS_SIDEBAR: ClassVar[bool] = True
    CANCELLED: ClassVar[str] = "Cancelled before it finished. Ctrl+R runs it again."

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right_square_bracket", "tab(1)", "Tabs", key_display="[ ]", tooltip="Go to the next tab"),
        Binding("left_square_bracket", "tab(-1)", show=False),
        Binding("u", "undo", "Undo", tooltip="Revert to the result before the last change"),
        Binding("ctrl+g", "next", "Next", key_display="^g", tooltip="The next step from this result"),
        Binding("ctrl+r", "run", "Run", key_display="^r", tooltip="Compute, or rerun, with these settings"),
        Binding("ctrl+c", "cancel", "Cancel", key_display="^c", tooltip="Stop the running job"),
        Binding("ctrl+e", "settings", "Settings", key_display="^e", tooltip="Edit the options"),
        Binding("escape", "to_result", "Back", key_display="Esc"),
        Binding("up", "step_within(-1)", show=False),
        Binding("down", "step_within(1)", show=False),
        *SAVING_KEYS,
    ]

    def __init__(self) -> None:
        super().__init__()
        self.command_name = self.TASKS[0].command
        self.task_strip, self.view = TabStrip(id="tasks"), ReportView()
        self.task_strip.display = len(self.TASKS) > 1
        self.form, self.sliders = SettingsPanel(self.HAS_SIDEBAR), Form(self.SLIDER, id="sliders")
        self.asker, self.runner, self.saver = Asker(self), Runner(self, self), Saver(self)
        self.finished: Finished | None = None
        self.results: dict[str, Finished] = {}
        """The last of each task."""
        self.in_use: Values = {}
        self.wrong: str | None = None
        """The flag of the setting that the last error was about."""
        self.against: Against | None = None
        """What the result that is on its way will be compared with."""
        self._earlier: list[Finished] = []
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
    def setup(self) -> Setup:
        return Setup(self.settings(), self.choices, self.table, self.in_use)

    @property
    def is_busy(self) -> bool:
        return self.runner.job is not None

    def body(self) -> Sequence[Widget]:
        return self.view, self.sliders

    def settings(self) -> Sequence[Setting]:
        return [setting for setting in settings_of(self.command_name) if setting.flag != "--force"]

    def form_settings(self) -> Sequence[Setting]:
        return self.settings()

    def slider_settings(self) -> Sequence[Setting]:
        return ()

    def offer_for(self, setting: Setting) -> Offer:
        return usual_offer(setting, self.setup)

    def for_screen(self, report: Report) -> Report:
        return report

    def next_steps(self) -> Sequence[Deed]:
        return ()

    def savings(self, finished: Finished) -> list[Saving]:
        panel, usual = self.view.board.panel, savings_of(finished, self.shell.ascii_only)
        return (
            [*usual, rows_saving(panel.title, panel.shown_table)] if isinstance(panel, RowsPanel) else usual
        )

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
        self.task_strip.asides = [f"{self.KEY}: next", f"{self.KEY} ▸"]
        self.task_strip.meanings = [task.about for task in self.TASKS]
        self.task_strip.show([task.title for task in self.TASKS], self.TASKS.index(self.current_task))
        self.show_state()
        self.focus_result()
        if not (self.is_busy and self.is_asked_for(self.runner.command)) and not self.is_current():
            self.run_unasked()

    def start_afresh(self) -> None:
        self.runner.abandon()
        self.asker.close()
        self.finished = self.wrong = self.against = self._awaited = self._last_changed = self._passing = None
        self.in_use, self._earlier = {}, []
        self.view.banner.show_problem("")
        self.view.show(None)

    def choose_task(self, command: str) -> None:
        if command != self.command_name and any(task.command == command for task in self.TASKS):
            self.command_name = command
            self.start_afresh()
            if earlier := self.results.get(command):
                self.present(earlier)

    def switch_to(self, command: str) -> None:
        keeps_focus = self.task_strip is self.screen.focused
        self.choose_task(command)
        self.enter()
        if keeps_focus:
            self.give_focus(self.task_strip)

    def enter_again(self) -> None:
        if self.task_strip.display:
            self.focus_result()
            self.switch_to(self.TASKS[(self.TASKS.index(self.current_task) + 1) % len(self.TASKS)].command)

    def on_tab_strip_tab_chosen(self, event: TabStrip.TabChosen) -> None:
        self.switch_to(self.TASKS[event.index].command)

    def step_to(self, title: str, command: str) -> Deed:
        """A next step that is another of this pane's tasks."""
        about = next(task.about for task in self.TASKS if task.command == command)
        return Deed(title, about, partial(self.app.post_message, Visit(self.NAME, command)))

    def action_next(self) -> None:
        if len(steps := self.next_steps()) == 1:
            steps[0].do()
        else:
            choose_deed(self, "What next?", steps)

    def key_names(self) -> Mapping[str, str]:
        steps = self.next_steps()
        return {"next": steps[0].title + "…" * (len(steps) > 1)} if steps else {}

    def menu(self) -> Iterable[Deed]:
        yield from self.next_steps()
        for task in self.TASKS if len(self.TASKS) > 1 else ():
            yield Deed(f"{self.NAME}: {task.title}", task.about, partial(self.switch_to, task.command))
        for at, name in enumerate(self.view.tabs.names):
            yield Deed(f"Tab: {name}", "A part of this result", partial(self.view.go_to, at))
        yield from (deed._replace(title=f"Setting: {deed.title}") for deed in self._edits(self.settings()))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        has_something = bool(self.finished) or not self.asker.display
        return {
            "tab": bool(self.view.sections) and not self.asker.display,
            "undo": bool(self._earlier or (self.finished and self.is_stale())),
            "next": action == "next" and bool(self.next_steps()),
            "cancel": self.is_busy and (self.runner.is_slow or not self.LIVE),
            "settings": not self.form.focused,
            "to_result": bool(self.form.focused or (self.asker.display and self.finished)),
            "save": has_something,
            "copy": has_something,
        }.get(action, True)

    # The focus

    def result_stops(self) -> list[Widget]:
        parts: dict[Widget, Sequence[Widget]] = {
            self.view: [self.view.tabs, self.view.board],
            self.sliders: self.sliders.fields,
        }
        main = (
            [self.asker.list.entry]
            if self.asker.display
            else [stop for part in self.body() for stop in parts[part]]
        )
        return [*[self.task_strip] * self.task_strip.display, *main]

    def stops(self) -> list[Widget]:
        return [*self.result_stops(), *(field.control for field in self.form.fields if self.form.display)]

    def focus_result(self) -> None:
        self.give_focus(self.asker.list.entry if self.asker.display else self.view.board)

    def focus_field(self, flag: str | None = None, *, last: bool = False) -> Field:
        if not (field := self.sliders.field(flag)):
            self.show_settings(is_wanted=True, wanted=flag)
            field = self.form.field(flag) or self.form.fields[-1 if last else 0]
            self.call_after_refresh(field.scroll_visible, animate=False)
        self.give_focus(field.control)
        return field

    def action_step_focus(self, step: int) -> None:
        """Tab opens the drawer as it comes to it."""
        if self.screen.focused is self.result_stops()[-1 if step > 0 else 0]:
            self.focus_field(last=step < 0)
        else:
            super().action_step_focus(step)

    def action_step_within(self, step: int) -> None:
        """Up and Down keep to the settings, or to the result."""
        stops = [field.control for field in self.form.fields] if self.form.focused else self.result_stops()
        if self.screen.focused in stops:
            at = stops.index(self.screen.focused) + step
            self.give_focus(stops[at % len(stops) if self.form.focused else min(max(at, 0), len(stops) - 1)])

    def action_tab(self, step: int) -> None:
        self.view.step(step)

    def action_settings(self) -> None:
        if self.finished:
            self.asker.close()
        self.focus_field(self.wrong if not self.sliders.field(self.wrong) else None)

    def action_to_result(self) -> None:
        """From a question, to the result that was there before. From the settings, to the next question."""
        if not self.form.focused:
            return self.action_undo() if self.is_stale() else self.asker.close()
        self.focus_result()
        if not (self.LIVE or self.asker.asked or self.is_asked_for(self.runner.command)):
            self.run_unasked()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self.view.context:
            self.action_settings()

    def on_resize(self) -> None:
        self.show_settings()

    def on_descendant_focus(self) -> None:
        self.show_settings()

    # Changing the settings

    def _edits(self, settings: Sequence[Setting]) -> list[Deed]:
        def edit(flag: str) -> None:
            if isinstance(field := self.focus_field(flag), Picker) and not field.setting.switches:
                self.asker.list_choices(field.setting)

        worded = self.setup.worded
        return [
            Deed(each.option.label, worded(each.option.help), partial(edit, each.flag)) for each in settings
        ]

    def on_picker_list_wanted(self, event: Picker.ListWanted) -> None:
        if event.setting is MORE:
            choose_deed(self, "Which setting?", self._edits(further(self.form_settings())))
        else:
            self.asker.list_choices(event.setting)

    def on_field_value_changed(self, event: Field.ValueChanged) -> None:
        if event.setting in self.settings():
            self.change({event.setting.flag: event.words}, event.is_step)

    def answered(self, changes: Values, still_needed: Setting | None = None) -> None:
        if still_needed:
            self.choices.update(changes)
            self.asker.ask(still_needed, self.setup.worded(still_needed.option.help))
        else:
            self.change(changes)

    def change(self, changes: Values, is_step: bool = False) -> None:
        was_asked, setup = self.asker.asked is not None and not self.form.focused, self.setup
        if cleared := setup.labels(self.choices.update(changes)):
            self.say(f"Cleared, as the choice of “{setup.labels([*changes])}” changed: {cleared}.")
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
        if self.asker.display or self.screen.focused in (None, self.asker.list.entry):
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
        self.app.post_message(Progressed(self.NAME, share if work else ""))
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
        before, passing, entry = (
            self.finished,
            self._passing if is_step else None,
            finished.for_history(self.NAME),
        )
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
        """The last good result stays. What a list can settle becomes a question."""
        self._awaited = None
        if isinstance(error, Cancelled):
            self.say(self.CANCELLED)
        elif not self._is_put_as_a_question(error):
            problem = problem_text(error, self.setup.wording)
            needed = (
                f"“{self.setup.labels([error.option or ''])}” is needed. "
                if isinstance(error, Unanswered)
                else ""
            )
            self.view.banner.show_problem(needed + problem)
            if (
                self.wrong
                and self.display
                and not (self.form.focused or self.sliders.focused or self.against)
            ):
                self.focus_field(self.wrong)
        if not self.view.board.panel:
            self.view.show_text(self.NAME, self.ABOUT)
        self.show_state()

    def _is_put_as_a_question(self, error: Exception) -> bool:
        """Never while a value is being typed, as a question would take the keys away."""
        setup, field = self.setup, self.form.focused
        problem, is_typing = (
            problem_text(error, setup.wording),
            field is not None and field.control is not field,
        )
        if isinstance(error, Stop) and not is_typing:
            self.asker.ask_to_settle(error)
            return True
        setting = cause_of(error, problem, setup, self._last_changed)
        self.wrong = setting.flag if setting else self._last_changed
        if is_typing or not (setting and is_a_question(error, setting, setup)):
            return False
        suggested = values_suggested(error, setting.flag)
        self.wrong = setting.flag if setup.choices.get(setting.flag) else None
        is_mistake = self.wrong == self._last_changed == setting.flag and not suggested
        reason = reason_for_asking(problem) or setup.worded(setting.option.help)
        self.asker.ask(setting, f"! {problem}" if is_mistake else reason, suggested)
        return True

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

    def show_settings(self, is_wanted: bool = False, wanted: str | None = None) -> None:
        self.sliders.show(self.slider_settings(), self.choices.values, self.in_use, self.wrong)
        self.sliders.set_class(not self.sliders.fields, "-empty")
        self.form.place(is_wanted, self.finished is not None)
        if self.form.display:
            self.form.show_settings(self.form_settings(), self.setup, self.wrong, wanted)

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
        is_free = not (self.LIVE or self.wrong or self.asker.asked or self.message)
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
        self.with_result(
            lambda finished: self.saver.save(finished.command.name, self.savings(finished), self.saved)
        )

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
