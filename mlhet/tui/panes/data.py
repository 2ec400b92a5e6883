"""The open tables: look at one, give its columns roles, filter it, join another, and choose an analysis."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from textual.app import ComposeResult
from textual.strip import Strip
from textual.widget import Widget

from mlhet.core.data.table import Table
from mlhet.tui.dialogs.chooser import choose_one
from mlhet.tui.dialogs.file_chooser import FileChooser
from mlhet.tui.dialogs.reading import ask_for_filter, ask_how_to_read, join_keys
from mlhet.tui.job import Job
from mlhet.tui.keys import keys
from mlhet.tui.pane import Pane
from mlhet.tui.shell import job_before_keys
from mlhet.tui.state.columns import is_classes
from mlhet.tui.state.command_line import Values
from mlhet.tui.state.offer import Deed, Offer
from mlhet.tui.state.requests import OpenFiles, Visit
from mlhet.tui.state.roles import ROLES, USES, Use, roles_by_column
from mlhet.tui.state.tables import READING, OpenTable
from mlhet.tui.state.wording import by_label, question_for
from mlhet.tui.theme import ACCENT, MUTED
from mlhet.tui.widgets.grid import DataGrid
from mlhet.tui.widgets.lines import LineView, line, part_at
from mlhet.tui.widgets.tabs import TabStrip
from mlhet.views.text import counted

_NO_ROLE = "no role"


class RoleLegend(LineView):
    def draw(self, width: int, height: int) -> list[Strip]:
        items = [line(" ", (role.key, f"bold {ACCENT}"), (f" {role.name}", MUTED)) for role in ROLES]
        more = line(" ", ("r", f"bold {ACCENT}"), (" all roles", MUTED))
        return [line(*items[: part_at(width - more.cell_length, items)], more)]


class DataPane(Pane):
    NAME = "Data"
    ABOUT = (
        "The whole table, with each column's kind, distribution and gaps. A capital letter gives the column "
        "under the cursor a role, and Enter offers the analyses. Roles, filters and joins hold in every "
        "pane. A role with a question mark was guessed."
    )
    BINDINGS = keys(
        ("enter", "next", "Analyse"),
        ("ctrl+g", "next"),
        ("r", "list_roles", "Role", "Give this column a role"),
        *((role.key, f"role({role.name!r})") for role in ROLES),
        ("delete,backspace", f"role({_NO_ROLE!r})"),
        ("slash", "filter", "Filter rows", "Subset or select rows, in every analysis"),
        ("x", "narrow('!=')", "Leave out", "Drop, exclude or remove the rows with this value"),
        ("o", "narrow('=')", "Only this", "Keep only the rows with this value"),
        ("j", "join", "Join", "Merge: add the columns of another file"),
        ("u", "undo", "Undo", "Take back the last filter or join"),
        ("s", "sort", "Sort", "Order by this column; again, the highest first"),
        ("n", "find", "Find a column", "Go to a column by its name"),
        ("ctrl+e", "reading", "Settings", "How the file is read: sheet, transpose"),
        ("right_square_bracket", "next_table(1)", "Tabs", "The next open table"),
        ("left_square_bracket", "next_table(-1)"),
    )

    def __init__(self) -> None:
        super().__init__()
        self.tabs, self.grid, self.legend = TabStrip(), DataGrid(), RoleLegend(id="legend")
        self._file = 0
        self._sorted_by = ""
        self._reading: Job | None = None

    def compose(self) -> ComposeResult:
        yield from (self.tabs, self.grid, self.legend, self.hint)

    @property
    def table(self) -> OpenTable:
        assert self.sitting.current  # or the app shows the start screen
        return self.sitting.current

    def _files(self) -> list[tuple[OpenTable, int]]:
        return [(table, at) for table in self.sitting.tables for at in range(len(table.files))]

    def open_files(self, paths: Sequence[str]) -> None:
        self.app.post_message(OpenFiles(paths, self.NAME))

    def receive(self, visit: Visit) -> None:
        if visit.table:
            self.sitting.turn_to(visit.table, is_unplaced=True)

    def enter(self) -> None:
        self._file = self._file if self._file < len(self.table.files) else 0
        files = self._files()
        self.tabs.display = len(files) > 1
        names = [Path(table.files[at]).name for table, at in files]
        self.tabs.show(names, files.index((self.table, self._file)))
        self.give_focus(self.grid)
        self._read({})

    def enter_again(self) -> None:
        self.app.post_message(Visit("Start"))

    def stops(self) -> list[Widget]:
        return [self.grid]

    def _read(self, changes: Values, ask_again: Callable[[str], object] | None = None) -> None:
        """The changes are kept only if the file can be read with them. `ask_again` takes the problem."""

        def read(job: Job) -> None:
            if job is not self._reading:
                return
            if job.error:
                tell = ask_again if ask_again and self.is_in_front else self.complain
                tell(job.problem(by_label(READING.values())))
                if not changes:
                    self.grid.table, self.grid.title = None, table.name
                    self.grid.redraw()
                return
            for flag, words in changes.items():
                table.set(flag, words)
            self.sitting.is_unplaced |= bool(changes)
            self._show(job.value)

        table, file = self.table, self._file
        trial = OpenTable({flag: words for flag, words in (table.values | changes).items() if words})
        self._reading = job_before_keys(self, lambda work: trial.read(file), read)

    def _show(self, rows: Table) -> None:
        values, given = self.table.values, roles_by_column(self.table.values)
        parts = [Path(self.table.files[self._file]).name, counted(rows.n_rows, "row")]
        parts.append(counted(len(rows.names), "column"))
        parts += [f"with {Path(path).name}" for path in values.get("--join", ())]
        parts.append(f"filter: {' and '.join(values.get('--where', ['none']))}")
        self.grid.title = (", " if self.shell.ascii_only else " · ").join(parts)
        self.grid.roles = {
            name: role.name.upper() if name in given else f"{role.name}?"
            for name, role in roles_by_column(self.table.roles).items()
        }
        self.grid.show(rows)
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "undo":
            return "--where" in self.table.values or "--join" in self.table.values
        if action == "next_table":
            return len(self._files()) > 1
        return self.grid.table is not None or action == "reading"

    # Tables, columns and roles

    def action_next_table(self, step: int) -> None:
        self.tabs.step(step)

    def on_tab_strip_tab_chosen(self, event: TabStrip.TabChosen) -> None:
        table, self._file = self._files()[event.index]
        self.sitting.turn_to(table, is_unplaced=True)
        self.enter()

    def action_find(self) -> None:
        names = self.grid.table.names if self.grid.table else []
        offer = Offer("Go to a column", names, self.grid.roles)
        choose_one(self, offer, lambda name: self.grid.action_move(0, names.index(name) - self.grid.column))

    def action_sort(self) -> None:
        def order() -> np.ndarray:
            codes = None if column.is_numeric else column.levels_as_written.codes
            keys = column.values if codes is None else np.where(codes < 0, np.nan, codes)
            return np.argsort(-keys if descending else keys, kind="stable")

        rows = self.grid.table
        assert rows
        column = rows.columns[self.grid.column_name]
        descending = self._sorted_by == column.name
        self._sorted_by = "" if descending else column.name
        self.after(order, partial(self.grid.reorder, rows))

    def action_list_roles(self) -> None:
        details = {role.name: f"{role.key}  {role.meaning}" for role in ROLES}
        offer = Offer(f"What is {self.grid.column_name}?", [*details, _NO_ROLE], details)
        choose_one(self, offer, self.action_role)

    def action_role(self, name: str) -> None:
        """Where many columns may have the role, the cursor goes on to the next."""
        role = next((role for role in ROLES if role.name == name), None)
        self.table.toggle_role(self.grid.column_name, role)
        self.sitting.is_unplaced = True
        if self.grid.table:
            self._show(self.grid.table)
        self.grid.action_move(0, bool(role and role.is_shared))

    def next_steps(self) -> Sequence[Deed]:
        def step(use: Use) -> Deed:
            go = partial(self.app.post_message, Visit(use.pane, use.command, table=self.table))
            return Deed(use.question, f"asks for {lack}" if (lack := use.lacking(roles)) else "ready", go)

        roles = self.table.roles
        return sorted(map(step, USES), key=lambda each: each.about != "ready")

    # Filters, joins and the way that the file is read

    def _with(self, words: Mapping[str, str]) -> Values:
        return {flag: (*self.table.values.get(flag, ()), word) for flag, word in words.items()}

    def action_filter(self) -> None:
        def keep(condition: str) -> None:
            self._read(self._with({"--where": condition}), partial(ask_for_filter, self, condition, keep))

        name, summary = self.grid.column_name, self.grid.summary
        ask_for_filter(self, f"{name}={self.grid.cell}" if summary and is_classes(summary) else name, keep)

    def action_narrow(self, sign: str) -> None:
        self._read(self._with({"--where": f"{self.grid.column_name}{sign}{self.grid.cell}"}))

    def action_join(self) -> None:
        def read_other(paths: Sequence[str] | None) -> None:
            if paths:
                self.after(OpenTable({"FILE": tuple(paths)}).read, partial(ask_key, paths[0]))

        def ask_key(path: str, other: Table) -> None:
            if self.grid.table:
                offer = join_keys(self.grid.table.names, self.grid.column_name, other.names, path)
                choose_one(self, offer, lambda key: self._read(self._with({"--join": path, "--on": key})))

        self.app.push_screen(FileChooser(question_for(READING["--join"])), read_other)

    def action_undo(self) -> None:
        flags = ["--where"] if "--where" in self.table.values else ["--join", "--on"]
        self._read({flag: self.table.values.get(flag, ())[:-1] for flag in flags})

    def action_reading(self) -> None:
        ask_how_to_read(self, self.table.values, self._read)
