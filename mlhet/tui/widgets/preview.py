"""The open file's first rows, under the fields that say how to read it."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from textual.app import ComposeResult
from textual.widget import Widget

from mlhet.commands.catalog import settings_of
from mlhet.tui.choices import first_rows
from mlhet.tui.command_line import Values
from mlhet.tui.job import Job
from mlhet.tui.widgets.form import Form
from mlhet.tui.widgets.report_view import ReportView
from mlhet.views.report import Report, Table, unsorted_report

if TYPE_CHECKING:
    from mlhet.tui.panes.files import FilesPane

_MAIN = ("FILE", "--label", "--score", "--positive")
_FLAGS = (*_MAIN, "--by", "--id", "--sheet", "--decimal", "--header")
_ROWS, _COLUMNS = 8, 40


class _Glance(NamedTuple):
    report: Report
    label: str | None
    scores: list[str]


def _glance(values: Values) -> _Glance:
    from mlhet.files.scores import guess_columns

    table = first_rows(values)
    rows = table.preview(_ROWS, _COLUMNS)
    more = f", and the first {_COLUMNS} columns" if len(table.names) > _COLUMNS else ""
    understood = f"{Path(table.source).name}: {len(table.names):,} columns. The first rows{more}:"
    blocks = [Table("", table.names[:_COLUMNS], rows)]
    return _Glance(unsorted_report(understood, {}, blocks.copy, list, table.notes), *guess_columns(table))


class Preview(Widget):
    def __init__(self, pane: "FilesPane") -> None:
        super().__init__()
        self.pane = pane
        self.form = Form(pane.values)
        self.view = ReportView(pane.mlhet.ascii_only)
        self._job: Job | None = None

    def compose(self) -> ComposeResult:
        yield from (self.form, self.view)

    def clear(self) -> None:
        self._job = None
        self.form.show_error("")
        self.view.show("")

    def load(self, is_new: bool = False) -> None:
        """A new file whose label and scores are plain goes on to its effect sizes."""
        self._offer({})
        values = dict(self.pane.values)
        self._job = Job(self, lambda work: _glance(values), lambda job: self._loaded(job, is_new))
        if is_new:
            self.pane.say("Reading...")
            self.pane.mlhet.type_ahead.hold(self._job.is_running)

    def _offer(self, guesses: dict[str, str]) -> None:
        settings = (setting for setting in settings_of("effect") if setting.flag in _FLAGS)
        self.form.offer([replace(s, default=guesses.get(s.flag, s.default)) for s in settings], _MAIN)

    def _loaded(self, job: Job, is_new: bool) -> None:
        if job is not self._job:
            return
        app, files = self.pane.mlhet, self.pane.values.get("FILE", ())
        self.form.show_error(job.problem, getattr(job.error, "option", None) or "FILE")
        self.view.show(job.value.report if job.value else "")
        if job.error or not files:
            self.pane.say("Ctrl+O opens another file. `more` has the sheet, the decimal mark and the header.")
            return
        glance: _Glance = job.value
        self._offer({"--label": glance.label or "", "--score": ", ".join(glance.scores)})
        self.pane.say("Choose label and score, then Ctrl+R.  Several sites: F6.  A trial: F7.")
        if not is_new:
            return
        app.remember(files)
        if glance.label and glance.scores:
            self.pane.unplaced = None
            if self.pane.display and self.screen.is_active:
                app.call_later(app.action_show, "Effect")
            return
        if self.pane.display and (field := self.form.field("--score" if glance.label else "--label")):
            self.call_after_refresh(field.focus)

    def on_form_changed(self, event: Form.Changed) -> None:
        if event.flag == "FILE":
            self.pane.unplaced = next(iter(self.pane.values["FILE"]), None)
            self.pane.is_just_opened = True
        if event.flag in ("FILE", "--sheet", "--decimal", "--header"):
            self.load()
