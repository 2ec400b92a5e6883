"""The question that takes the place of a result: for what a command lacks, or must not assume."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from textual.containers import Vertical

from mlhet.core.data.assumptions.stop import Stop
from mlhet.core.data.options import Setting
from mlhet.tui.dialogs.chooser import Chooser
from mlhet.tui.dialogs.file_chooser import FileChooser
from mlhet.tui.dialogs.threshold import ask_for_threshold
from mlhet.tui.job import Job
from mlhet.tui.shell import job_before_keys
from mlhet.tui.state.command_line import Values, as_typed, as_words, fixed_choices, takes_several
from mlhet.tui.state.offer import Offer
from mlhet.tui.state.questions import OPEN_A_FILE, offer_of_stop, values_of_answer
from mlhet.tui.state.setup import Setup
from mlhet.tui.state.wording import question_for
from mlhet.tui.widgets.choice_list import ChoiceList

if TYPE_CHECKING:
    from mlhet.core.data.table import Table
    from mlhet.tui.widgets.grid import DataGrid

_LEAST_ROWS_FOR_A_PREVIEW = 12


class Inquirer(Protocol):
    """The pane that wants to know."""

    @property
    def setup(self) -> Setup: ...

    def offer_for(self, setting: Setting) -> Offer:
        """On a job's thread, as it may read the file."""

    def answered(self, changes: Values, still_needed: Setting | None = None) -> None: ...

    def question_shown(self) -> None: ...

    def complain(self, problem: str) -> None: ...


class Asker(Vertical):
    """It stands above the table that it is about, where there is room for both."""

    def __init__(self, pane: Inquirer) -> None:
        self.list = ChoiceList(Offer("", ()))
        super().__init__(self.list)
        self.pane, self.display = pane, False
        self.asked: Setting | Stop | None = None
        """From the moment that the question is being prepared."""
        self._preview: DataGrid | None = None

    def ask(self, setting: Setting, reason: str, suggested: Sequence[str] = ()) -> None:
        def offer() -> Offer:
            offer = self.pane.offer_for(setting)
            if suggested and fixed_choices(setting):  # the value at fault would only ask again
                at_fault = setup.choices.get(setting.flag) or as_words(setting.default)
                offer = replace(offer, names=[name for name in offer.names if name not in at_fault])
            if suggested and setup.table and setting.option.role not in ("input", "level"):
                from mlhet.tui.state.columns import with_suggestions

                offer = with_suggestions(offer, suggested, setup.table)
            return replace(offer, reason=offer.reason or reason)

        setup = self.pane.setup
        self._put(setting, offer, reason, has_preview=setting.option.role != "input")

    def ask_to_settle(self, stop: Stop) -> None:
        setup = self.pane.setup
        self._put(stop, lambda: offer_of_stop(stop, setup), stop.sign, has_preview=True)

    def _put(self, asked: Setting | Stop, offer: Callable[[], Offer], reason: str, has_preview: bool) -> None:
        def prepared(job: Job) -> None:
            if self.asked is asked and job.error:
                self.close()
                self.pane.complain(reason)
            elif self.asked is asked:
                self._show(*job.value)

        self.asked, table = asked, self.pane.setup.table if has_preview else None
        job_before_keys(self, lambda work: (offer(), table and table.read()), prepared)

    def _show(self, offer: Offer, rows: "Table | None") -> None:
        self.list.ask(offer)
        width, height = self.app.size
        needed = min(self.list.rows_needed(width // 2), height // 2)
        rows = rows if height - needed - 4 > _LEAST_ROWS_FOR_A_PREVIEW else None
        self.list.styles.height = needed if rows else None
        if rows and not self._preview:
            from mlhet.tui.widgets.grid import DataGrid

            self._preview = DataGrid()
            self._preview.can_focus = False
            self.mount(self._preview)
        if self._preview:
            self._preview.display = rows is not None
            if rows:
                self._preview.title = Path(rows.source).name
                self._preview.show(rows)
        self.display = True
        self.pane.question_shown()

    def close(self) -> None:
        self.asked = None
        if self.display:
            self.display = False
            self.pane.question_shown()

    def on_choice_list_answered(self, event: ChoiceList.Answered) -> None:
        if isinstance(self.asked, Stop):
            self.pane.answered(*values_of_answer(self.asked, event.names[0], self.pane.setup))
        elif self.asked:
            self._answered(self.asked, event.names)

    def _answered(self, setting: Setting, names: tuple[str, ...] | None) -> None:
        if names == (OPEN_A_FILE,):
            chosen = self.pane.setup.choices.get(setting.flag)
            chooser = FileChooser(question_for(setting), chosen, many=takes_several(setting))
            self.app.push_screen(chooser, lambda paths: self._answered(setting, paths))
        elif names is not None and setting in self.pane.setup.settings:
            self.pane.answered({setting.flag: tuple(as_typed(setting, name) for name in names)})

    def list_choices(self, setting: Setting) -> None:
        """On request, and so in a dialog that can be closed unanswered."""

        def offer(job: Job) -> None:
            if job.error:
                self.pane.complain(job.problem(setup.wording))
            elif self.screen.is_active:
                offer = replace(job.value, reason=job.value.reason or setup.worded(setting.option.help))
                self.app.push_screen(Chooser(offer), lambda names: self._answered(setting, names))

        setup = self.pane.setup
        if setting.option.role == "input":
            self._answered(setting, (OPEN_A_FILE,))
        elif setting.flag == "--threshold":
            ask_for_threshold(self, setup, self.pane.answered)
        elif setting.option.role and not setup.table:
            self.pane.complain("Choose a file first: Ctrl+O.")
        else:
            job_before_keys(self, lambda work: self.pane.offer_for(setting), offer)
