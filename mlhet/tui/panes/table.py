"""An analysis of one of the open tables, which can be narrowed by the row under the cursor."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

from mlhet.core.data.options import Setting
from mlhet.files.history import stamps_of
from mlhet.tui.board.rows import RowsPanel
from mlhet.tui.keys import keys
from mlhet.tui.panes.analysis import AnalysisPane, Task
from mlhet.tui.state.command_line import Values
from mlhet.tui.state.finished import Finished
from mlhet.tui.state.offer import Deed, Offer
from mlhet.tui.state.requests import OpenFiles, Visit
from mlhet.tui.state.roles import ROLE_OF_FLAG
from mlhet.tui.state.samples import SAMPLES
from mlhet.tui.state.savings import Saving
from mlhet.tui.state.setup import OPEN_A_FILE
from mlhet.tui.state.sitting import Against
from mlhet.tui.state.tables import Choices, OpenTable
from mlhet.views.report import StandsFor

_SECONDS_BETWEEN_POLLS = 1


class TablePane(AnalysisPane):
    KIND: ClassVar[str]
    """Panes of one kind work on the same table, with the same settings."""
    BINDINGS = keys(
        ("x", "narrow(False)", "Leave out", "Drop, exclude or remove this site, group or feature"),
        ("o", "narrow(True)", "Only this", "Keep, select or subset this site, group or feature"),
    )

    def __init__(self) -> None:
        super().__init__()
        self._shown_table: OpenTable | None = None
        self._tables_of_results: dict[str, OpenTable | None] = {}
        self._without_a_table = OpenTable({})
        self._applying: Values = {}
        """The settings of the tasks that take a saved rule or model, which outlast their tables."""
        self._saved_of: Finished | None = None
        self._stamps: object = None

    def on_mount(self) -> None:
        if self.LIVE:
            self.set_interval(_SECONDS_BETWEEN_POLLS, self._follow_files)

    def _kind_of(self, task: Task) -> str:
        """New subjects and a second trial are other tables than the one that was learnt from."""
        return task.command if task.takes or not task.reads_table else self.KIND

    @property
    def kind(self) -> str:
        return self._kind_of(self.current_task)

    @property
    def table(self) -> OpenTable | None:
        return self.sitting.bound.get(self.kind)

    @property
    def choices(self) -> Choices:
        table = self.table or self._without_a_table
        if not self.current_task.reads_table:
            return Choices(table.others[self.kind])
        return Choices(self._applying if self.current_task.takes else table.others[self.kind], table.values)

    def receive(self, visit: Visit) -> None:
        self.choose_task(visit.command)
        table = OpenTable({}) if visit.finished else visit.table
        if table and self.current_task.reads_table:
            self.sitting.bound[self.kind] = self._shown_table = table
            self._tables_of_results[self.command_name] = table
            self.results.pop(self.command_name, None)
            self.start_afresh()
        super().receive(visit)
        if table and table is self.table:
            self.sitting.turn_to(table, is_unplaced=not visit.finished)

    def choose_task(self, command: str) -> None:
        """A task's last result is shown again only if it is of the table that the task has now."""
        for task in (task for task in self.TASKS if task.command == command != self.command_name):
            self._shown_table = self.sitting.bound.get(self._kind_of(task))
            if self._tables_of_results.get(command) is not self._shown_table:
                self.results.pop(command, None)
        super().choose_task(command)

    def enter(self) -> None:
        if self.table is not self._shown_table:
            self._shown_table = self.table
            self.start_afresh()
        if table := self.table:
            is_unplaced = self.sitting.is_unplaced and table is self.sitting.current
            self.sitting.turn_to(table, is_unplaced=is_unplaced)
        super().enter()
        self._follow_files()

    def take_unplaced(self, table: OpenTable, is_insistent: bool) -> None:
        if (is_insistent or not self.table) and self.current_task.reads_table:
            self.sitting.bound[self.kind] = table

    def job_finished(self, finished: Finished, is_step: bool) -> None:
        super().job_finished(finished, is_step)
        if (table := self.table) and not is_step:
            self._tables_of_results[finished.command.name] = table
            table.guessed |= {flag: names for flag, names in self.in_use.items() if flag in ROLE_OF_FLAG}
            self.sitting.is_unplaced &= table is not self.sitting.current

    # The first question: which table?

    def open_files(self, paths: Sequence[str]) -> None:
        if self.current_task.reads_table:
            self.app.post_message(OpenFiles(paths, self.NAME))
        else:
            self.change({"FILE": tuple(paths)})
            self.action_run()

    def usual_hint(self) -> str:
        is_unsure = self.asker.display and self.table and not self.finished
        return "Is it another analysis that you want? F2 and then Enter lists them." * bool(is_unsure)

    def _at_hand(self) -> dict[str, Visit | OpenFiles]:
        samples = (each for each in SAMPLES if each.pane == self.NAME and self.kind == self.KIND)
        learnt_from = self.sitting.bound.get(self.KIND) if self.current_task.takes else None
        left_out = learnt_from.left_out() if learnt_from else None
        return {
            **{f"Those left out: {each.name}": Visit(self.NAME, table=each) for each in [left_out] if each},
            **{table.name: Visit(self.NAME, table=table) for table in reversed(self.sitting.tables)},
            **{f"A simulated sample: {' + '.join(each.files)}": each.opening() for each in samples},
        }

    def offer_for(self, setting: Setting) -> Offer:
        if setting.flag != "FILE" or not self.current_task.reads_table:
            return super().offer_for(setting)
        details = {table.name: "open already" for table in self.sitting.tables}
        reason = self.current_task.about or self.ABOUT
        question = "To which table should it be applied?" if self.current_task.takes else "Which table?"
        return Offer(question, [OPEN_A_FILE, *self._at_hand()], details, reason=reason)

    def change(self, changes: Values, is_step: bool = False) -> None:
        """Other files make a table of their own, with the settings that do not rest on the old one."""
        if "FILE" not in changes or not self.current_task.reads_table:
            super().change(changes, is_step)
        elif not (paths := changes["FILE"]):
            self.say("An analysis needs a file. Enter chooses another.")
            self.show_settings()
        elif self.asker.then and self.screen.is_active and (way := self._at_hand().get(paths[0])):
            self.app.post_message(way)
        else:
            kept = Choices(self.choices.values)
            if cleared := self.setup.labels(kept.update(changes)):
                self.say(f"Cleared with the old file: {cleared}.")
            self.app.post_message(OpenFiles(paths, self.NAME, kept.values))

    # Leaving out the row under the cursor, or keeping only that

    def _under_the_cursor(self) -> StandsFor | None:
        panel = self.view.board.panel
        is_usable = self.table and self.finished and not (self.asker.display or self.form.focused)
        return panel.stands_for if is_usable and isinstance(panel, RowsPanel) else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "narrow":
            return self._under_the_cursor() is not None
        return super().check_action(action, parameters)

    def action_narrow(self, is_kept: bool) -> None:
        row, setup, before = self._under_the_cursor(), self.setup, self.finished
        if not (row and before and self.is_current()):
            return self.say("These rows are of earlier settings. Ctrl+R runs the present ones; u goes back.")
        name = row.level if row.level and row.level[3:] else " ".join(filter(None, row))  # as in "site 3"
        against = Against(before.for_history(self.NAME), f"{'With only' if is_kept else 'Without'} {name}")
        self.after(partial(setup.narrowed, row, is_kept), partial(self.narrow, against), setup.wording)

    def narrow(self, against: Against, changes: Values) -> None:
        self.against = against
        self.change(changes)

    # A rule or a model is saved, and then applied

    def keepsake(self, finished: Finished) -> Saving | None:
        """The rule or the model that this result holds."""
        return None

    def savings(self, finished: Finished) -> list[Saving]:
        page, *others = super().savings(finished)
        return [page, *filter(None, [self.keepsake(finished)]), *others]

    def saved(self, saving: Saving, path: Path) -> None:
        if self.finished and (keepsake := self.keepsake(self.finished)) and saving.ending == keepsake.ending:
            self._saved_of = self.finished
            for task in (task for task in self.TASKS if task.takes):
                self._applying[task.takes] = (str(path),)
                self.results.pop(task.command, None)  # which may have been for another of the same name

    def steps_to_apply(self, titles: dict[str, str]) -> Iterable[Deed]:
        """Each saves the rule or model first, unless that has been done. `titles` go by command."""

        def go(step: Deed, keepsake: Saving) -> None:
            if self.finished is self._saved_of:
                step.do()
            else:
                self.saver.save(self.command_name, [keepsake], self.saved, step.do)

        if self.finished and (keepsake := self.keepsake(self.finished)):
            for command, title in titles.items():
                step = self.step_to(title, command)
                yield step._replace(do=partial(go, step, keepsake))

    # A job may still be writing the file

    def _read_stamps(self) -> object:
        return stamps_of((*self.choices.get("FILE"), *self.choices.get("--join")))

    def run_soon(self, is_step: bool = False) -> None:
        self._stamps = self._stamps if is_step else self._read_stamps()
        super().run_soon(is_step)

    def present(self, finished: Finished, is_step: bool = False, moved: str = "") -> None:
        self._stamps = finished.stamps
        super().present(finished, is_step, moved)

    def _follow_files(self) -> None:
        """By polling, since file events do not cross the network file systems of clusters."""
        is_idle = self.LIVE and self.display and not (self.is_busy or self.asker.then)
        if is_idle and self._stamps != self._read_stamps():
            if self.finished:
                self.against = Against(self.finished.for_history(self.NAME), "The file changed")
            self.run_soon()
