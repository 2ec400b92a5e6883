"""The question that takes the place of a result: for what a command lacks, or must not assume."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Protocol

from mlhet.core.data.assumptions.stop import Stop
from mlhet.core.data.options import Setting
from mlhet.core.errors import InputError
from mlhet.tui.dialogs.chooser import Chooser
from mlhet.tui.dialogs.file_chooser import FileChooser
from mlhet.tui.dialogs.reading import ask_for_threshold
from mlhet.tui.job import Job
from mlhet.tui.shell import job_before_keys
from mlhet.tui.state.command_line import Unanswered, Values, as_typed, as_words, fixed_choices, takes_several
from mlhet.tui.state.offer import Offer
from mlhet.tui.state.setup import OPEN_A_FILE, PaneSetup
from mlhet.tui.state.wording import problem_text, question_for, reason_for_asking, values_suggested
from mlhet.tui.widgets.choice_list import ChoiceList

_ADDED_TO = ("--where", "--exclude")
Names = tuple[str, ...]


class Inquirer(Protocol):
    """The pane that wants to know."""

    @property
    def setup(self) -> PaneSetup: ...

    def offer_for(self, setting: Setting) -> Offer:
        """On a job's thread, as it may read the file."""

    def change(self, changes: Values) -> None: ...

    def question_shown(self) -> None: ...

    def complain(self, problem: str) -> None: ...


class Asker(ChoiceList):
    def __init__(self, pane: Inquirer) -> None:
        super().__init__(Offer("", ()))
        self.pane, self.display = pane, False
        self.then: Callable[[Names], object] | None = None
        """What takes the answer, from the moment that a question is being prepared."""

    def put(self, offer: Callable[[], Offer], then: Callable[[Names], object], reason: str = "") -> None:
        def prepared(job: Job) -> None:
            if self.then is then and job.error:
                self.close()
                self.pane.complain(reason)
            elif self.then is then:
                self.ask(replace(job.value, reason=job.value.reason or reason))
                self.display = True
                self.pane.question_shown()

        self.then = then
        job_before_keys(self, lambda work: offer(), prepared)

    def close(self) -> None:
        was_shown, self.then, self.display = self.display, None, False
        if was_shown:
            self.pane.question_shown()

    def on_choice_list_answered(self, event: ChoiceList.Answered) -> None:
        if self.then:
            self.then(event.names)

    def ask_about(self, error: Exception, cause: Setting | None, was_just_changed: bool) -> bool:
        """If a list can settle it, or a file or a horizon is simply lacking. Says whether it does ask."""
        if isinstance(error, Stop):
            self._ask_to_settle(error)
            return True
        if not (cause and isinstance(error, InputError)):
            return False
        setup, suggested = self.pane.setup, values_suggested(error, cause.flag)
        is_given, problem = bool(setup.choices.get(cause.flag)), problem_text(error, setup.wording)
        is_listed = cause.option.role in ("column", "level") or fixed_choices(cause) or suggested
        is_lacking = isinstance(error, Unanswered) and not cause.option.slider
        if is_listed or is_lacking or (cause.flag == "--horizon" and not is_given):
            is_mistake = is_given and was_just_changed and not suggested
            self.ask_for(cause, f"! {problem}" if is_mistake else reason_for_asking(problem), suggested)
            return True
        return False

    def ask_for(self, setting: Setting, reason: str = "", suggested: Sequence[str] = ()) -> None:
        def offer() -> Offer:
            offer = self.pane.offer_for(setting)
            if suggested and fixed_choices(setting):  # the value at fault would only ask again
                at_fault = setup.choices.get(setting.flag) or as_words(setting.default)
                offer = replace(offer, names=[name for name in offer.names if name not in at_fault])
            if suggested and setup.table and setting.option.role not in ("input", "level"):
                from mlhet.tui.state.columns import with_suggestions

                offer = with_suggestions(offer, suggested, setup.table)
            return offer

        setup = self.pane.setup
        self.put(offer, lambda names: self._take(setting, names), reason or setup.worded(setting.option.help))

    def _ask_to_settle(self, stop: Stop) -> None:
        def settle(names: Names) -> None:
            options = answers[names[0]]
            kept = {flag: setup.choices.get(flag) * (flag in _ADDED_TO) for flag in options}
            changes = {flag: (*kept[flag], to or "yes") for flag, to in options.items() if to is not None}
            if open_flags := [flag for flag in options if flag not in changes]:  # which only the user knows
                setup.choices.update(changes)
                self.ask_for(settings[open_flags[0]])
            else:
                self.pane.change(changes)

        setup = self.pane.setup
        settings = {each.flag: each for each in setup.settings}
        answers = {meaning: options for meaning, options in stop.answers if options.keys() <= settings.keys()}
        self.put(lambda: Offer(setup.worded(stop.question), list(answers)), settle, setup.worded(stop.sign))

    def _take(self, setting: Setting, names: Names | None) -> None:
        if names == (OPEN_A_FILE,):
            chosen = self.pane.setup.choices.get(setting.flag)
            chooser = FileChooser(question_for(setting), chosen, many=takes_several(setting))
            self.app.push_screen(chooser, lambda paths: self._take(setting, paths))
        elif names is not None and setting in self.pane.setup.settings:
            self.pane.change({setting.flag: tuple(as_typed(setting, name) for name in names)})

    def list_choices(self, setting: Setting) -> None:
        """On request, and so in a dialog that can be closed unanswered."""

        def offer(job: Job) -> None:
            if job.error:
                self.pane.complain(job.problem(setup.wording))
            elif self.screen.is_active:
                offer = replace(job.value, reason=job.value.reason or setup.worded(setting.option.help))
                self.app.push_screen(Chooser(offer), lambda names: self._take(setting, names))

        setup = self.pane.setup
        if setting.option.role == "input":
            self._take(setting, (OPEN_A_FILE,))
        elif setting.flag == "--threshold":
            ask_for_threshold(self, setup, self.pane.change)
        else:
            job_before_keys(self, lambda work: self.pane.offer_for(setting), offer)
