"""A pane that asks for what its command lacks, from a list, and points to the cause of a mistake."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from mlhet.core.data.options import Setting
from mlhet.core.errors import InputError, worded
from mlhet.tui.dialogs.chooser import Chooser
from mlhet.tui.dialogs.file_chooser import FileChooser
from mlhet.tui.job import Job
from mlhet.tui.panes.settings import SettingsPane
from mlhet.tui.shell import job_before_keys
from mlhet.tui.state.command_line import Unanswered, as_words, fixed_choices, takes_several
from mlhet.tui.state.offer import Offer
from mlhet.tui.state.wording import (
    problem_text,
    question_for,
    reason_for_asking,
    values_suggested,
    without_commands,
)
from mlhet.tui.widgets.choice_list import ChoiceList
from mlhet.tui.widgets.fields import Picker

if TYPE_CHECKING:
    from mlhet.core.data.table import Table
    from mlhet.tui.widgets.grid import DataGrid

OPEN_A_FILE = "Open a file…"
_LEAST_ROWS_FOR_A_PREVIEW = 12


class AskingPane(SettingsPane):
    def __init__(self) -> None:
        super().__init__()
        self.question = ChoiceList(Offer("", ()))
        self.question.display = False
        self.asked: Setting | None = None
        self.last_changed: str | None = None
        self._preview: DataGrid | None = None

    def action_to_settings(self) -> None:
        if self.finished:
            self.stop_asking()
        super().action_to_settings()

    def point_to_the_cause(self, error: Exception) -> str:
        """What a list can settle becomes a question. Of anything else, the message is returned."""
        problem = problem_text(error, self.wording)
        setting = self._cause_of(error, problem)
        if setting and self._is_a_question(setting, error):
            suggested = values_suggested(error, setting.flag)
            self.wrong = setting.flag if self.choices.get(setting.flag) else None
            is_mistake = self.wrong == self.last_changed == setting.flag and not suggested
            reason = reason_for_asking(problem) or without_commands(worded(setting.option.help, self.wording))
            self.ask(setting, f"! {problem}" if is_mistake else reason, suggested)
            return ""
        self.wrong = setting.flag if setting else self.last_changed
        if self.wrong and not (self.form.focused or self.sliders.focused):
            self.focus_field(self.wrong)
        if setting and isinstance(error, Unanswered):
            return f"“{setting.option.label}” is needed. {problem}"
        return problem

    def _cause_of(self, error: Exception, problem: str) -> Setting | None:
        """A column of words, just chosen as a score, is itself the cause, whatever would excuse them."""
        named, changed = self.setting(getattr(error, "option", None)), self.setting(self.last_changed)
        if changed and changed.option.role == "column" and not (named and named.option.role):
            is_in_the_message = any(f'column "{name}"' in problem for name in self.choices.get(changed.flag))
            return changed if is_in_the_message else named
        return named

    def _is_a_question(self, setting: Setting, error: Exception) -> bool:
        """Not while a value is being typed, as a question would take the keys away."""
        is_typing = (field := self.form.focused) is not None and field.control is not field
        is_listed = setting.option.role in ("column", "level") or bool(
            fixed_choices(setting) or values_suggested(error, setting.flag)
        )
        is_needed_file = setting.option.role == "input" and isinstance(error, Unanswered)
        return isinstance(error, InputError) and (is_listed or is_needed_file) and not is_typing

    # Lists of choices: on request in a dialog, or as a question that must be answered

    def offer_for(self, setting: Setting) -> Offer:
        """It may read the file, so it is called from a job."""
        chosen = self.choices.get(setting.flag)
        if setting.option.role == "input":
            return Offer(question_for(setting), [OPEN_A_FILE])
        if choices := fixed_choices(setting):
            return Offer(question_for(setting), choices, chosen=chosen, many=takes_several(setting))
        if not (setting.option.role and (table := self.table)):
            return Offer(question_for(setting), (), chosen=chosen, adds=setting.repeated, takes_text=True)
        from mlhet.tui.state.columns import offer_for

        owner = setting.option.level_of
        return offer_for(setting, table, chosen, self.choices.get(owner) or self.in_use.get(owner, ()))

    def on_picker_list_wanted(self, event: Picker.ListWanted) -> None:
        setting = event.setting

        def offer(job: Job) -> None:
            if job.error:
                self.complain(job.problem(self.wording))
            elif self.is_in_front:
                offer = replace(job.value, reason=without_commands(worded(setting.option.help, self.wording)))
                self.app.push_screen(Chooser(offer), lambda names: self.answered(setting, names))

        if setting.option.role == "input":
            self.answered(setting, (OPEN_A_FILE,))
        elif setting.option.role and not self.table:
            self.say("Choose a file first: Ctrl+O.")
        else:
            job_before_keys(self, lambda work: self.offer_for(setting), offer)

    def ask(self, setting: Setting, reason: str, suggested: Sequence[str] = ()) -> None:
        def prepare(work: object) -> "tuple[Offer, Table | None]":
            offer, table = self.offer_for(setting), self.table
            if suggested and fixed_choices(setting):  # the value at fault would only ask again
                at_fault = self.choices.get(setting.flag) or as_words(setting.default)
                offer = replace(offer, names=[name for name in offer.names if name not in at_fault])
            if not table or setting.option.role == "input":
                return offer, None
            from mlhet.tui.state.columns import with_suggestions

            is_suggested = suggested and setting.option.role != "level"
            return with_suggestions(offer, suggested, table) if is_suggested else offer, table.read()

        def offer(job: Job) -> None:
            if self.asked is not setting:
                return
            if job.error:
                self.stop_asking()
                self.complain(reason)
                self.focus_field(setting.flag)
            else:
                offer, rows = job.value
                self.question.ask(replace(offer, reason=offer.reason or reason))
                self._show_question(True, rows)
                self.focus_result()

        self.asked = setting
        job_before_keys(self, prepare, offer)

    def _show_question(self, is_shown: bool, rows: "Table | None" = None) -> None:
        """Above the table that it is about, where there is room for both."""
        self.question.display = is_shown
        self.set_class(is_shown, "-asking")
        needed = min(self.question.rows_needed(self.size.width // 2), self.size.height // 2)
        body = self.query_one("#body")
        height = body.size.height if self.finished else self.size.height  # under the last verdict
        has_room = height - needed > _LEAST_ROWS_FOR_A_PREVIEW
        self.question.styles.height = needed if rows and has_room else None
        if rows and has_room and not self._preview:
            from mlhet.tui.widgets.grid import DataGrid

            self._preview = DataGrid()
            self._preview.can_focus = False
            body.mount(self._preview)
        if self._preview:
            self._preview.display = rows is not None and has_room
            if rows:
                self._preview.title = Path(rows.source).name
                self._preview.show(rows)

    def stop_asking(self) -> None:
        self.asked = None
        if self.question.display:
            had_focus = self.question.entry is self.screen.focused
            self._show_question(False)
            if had_focus:
                self.focus_result()

    def on_choice_list_answered(self, event: ChoiceList.Answered) -> None:
        if self.asked:
            self.answered(self.asked, event.names)

    def answered(self, setting: Setting, names: tuple[str, ...] | None) -> None:
        if names == (OPEN_A_FILE,):
            chooser = FileChooser(
                question_for(setting), self.choices.get(setting.flag), many=takes_several(setting)
            )
            self.app.push_screen(chooser, lambda paths: self.answered(setting, paths))
        elif names is not None and setting in self.settings():
            self.changed(setting, names)
