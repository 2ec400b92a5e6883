"""A pane that shows a report: its verdict pinned, its sections as tabs, and its notes at the side."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.widget import Widget

from mlhet.tui.board.banner import Banner, ContextLine
from mlhet.tui.board.report_view import ReportView
from mlhet.tui.board.rows import RowsPanel
from mlhet.tui.panes.tasks import TasksPane
from mlhet.tui.state.finished import Finished
from mlhet.tui.state.savings import Saving, rows_saving
from mlhet.tui.state.wording import without_commands
from mlhet.views.report import Report


class ReportPane(TasksPane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "right_square_bracket", "next_tab(1)", "Tabs", key_display="[ ]", tooltip="Go to the next tab"
        ),
        Binding("left_square_bracket", "next_tab(-1)", show=False),
        Binding("left", "sideways(-1)", show=False),
        Binding("right", "sideways(1)", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.context, self.banner, self.view = ContextLine(id="context"), Banner(), ReportView()

    def compose(self) -> ComposeResult:
        body = Container(*self.body(), self.question, self.side, id="body")
        yield from (self.task_strip, self.context, self.banner, body, self.hint)

    def body(self) -> Iterable[Widget]:
        return self.view, self.sliders

    # Getting about

    def result_stops(self) -> list[Widget]:
        main = [self.question.entry] if self.question.display else self.body_stops()
        return [*[self.task_strip] * self.task_strip.display, *main]

    def body_stops(self) -> list[Widget]:
        return [self.view.tabs, self.view.board, *self.sliders.fields]

    def focus_result(self) -> None:
        self.give_focus(self.question.entry if self.question.display else self.view.board)

    def menu(self) -> Iterable[tuple[str, str, Callable[[], object]]]:
        yield from super().menu()
        for at, name in enumerate(self.view.tabs.names):
            yield f"Tab: {name}", "A part of this result", partial(self.view.go_to, at)

    def action_next_tab(self, step: int) -> None:
        self.view.action_step(step)

    def action_sideways(self, step: int) -> None:
        if not self.form.focused:
            self.view.action_step(step)

    # Showing

    def for_screen(self, report: Report) -> Report:
        return report

    def show_report(self, report: Report | None, keep_height: bool = False) -> None:
        self.context.show(report.understood if report else "")
        self.banner.show(report, keep_height=keep_height)
        self.view.wording = self.wording
        self.view.show(report and self.for_screen(report))

    def show_side_notes(self) -> None:
        if not self.has_sidebar:
            return
        passages = [self.explanation() or (self.NAME, self.ABOUT)]
        if report := self.view.report:
            passages += [("Note", without_commands(note)) for note in report.notes]
            passages.append(("Methods", report.methods))
        self.side_notes.show([passage for passage in passages if passage[1]])

    def usual_hint(self) -> str:
        is_in_sight = self.finished and not self.question.display
        return "Up and Down go through the result. F1 explains it." if is_in_sight else ""

    def glossary(self) -> Mapping[str, str]:
        return self.view.board.glossary

    def savings(self, finished: Finished) -> list[Saving]:
        panel, usual = self.view.board.panel, super().savings(finished)
        return (
            [*usual, rows_saving(panel.title, panel.shown_table)] if isinstance(panel, RowsPanel) else usual
        )
