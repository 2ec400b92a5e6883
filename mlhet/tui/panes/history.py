"""Every result of this sitting: to look at, to set beside another, to reopen, or to save as one report."""

from collections.abc import Mapping
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widget import Widget
from textual.widgets import OptionList

from mlhet.commands.catalog import settings_of
from mlhet.tui.board.banner import Banner, ContextLine
from mlhet.tui.board.report_view import ReportView
from mlhet.tui.job import Job
from mlhet.tui.panes.pane import Visit
from mlhet.tui.panes.saving import SavingPane
from mlhet.tui.state.finished import Finished
from mlhet.tui.state.savings import sitting_savings
from mlhet.tui.state.sitting import Kept
from mlhet.tui.state.wording import by_label
from mlhet.tui.widgets.name_list import NameList
from mlhet.views.text import plain


class _Side(Vertical):
    """One result, as its own pane showed it."""

    def __init__(self) -> None:
        self.context, self.banner, self.view = ContextLine(), Banner(), ReportView()
        self.context.button = ""
        super().__init__(self.context, self.banner, self.view)
        self.finished: Finished | None = None

    def show(self, finished: Finished | None) -> None:
        def prepared(job: Job) -> None:
            if finished and finished is self.finished and not job.error:
                self.context.show(finished.report.understood)
                self.banner.show(finished.report)
                self.view.wording = by_label(settings_of(finished.command.name))
                self.view.show(finished.report)

        self.display = finished is not None
        if finished and finished is not self.finished:
            Job(self, lambda work: self.view.prepare(finished.report), prepared)
        self.finished = finished


class HistoryPane(SavingPane):
    NAME = "History"
    ABOUT = (
        "Every result since the app was started. Space sets one beside the others, Enter reopens it with "
        "its settings, and Ctrl+S saves them all as one report with their commands. None is kept "
        "after quitting."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+g", "reopen", "Reopen", key_display="Enter", tooltip="Go back to this result's pane"),
        Binding("space,b", "beside", "Beside", key_display="Space", tooltip="Set this result beside another"),
        Binding("delete", "forget", "Remove", key_display="Del", tooltip="Leave this result out"),
        Binding("right_square_bracket,right", "next_tab(1)", "Tabs", key_display="[ ]"),
        Binding("left_square_bracket,left", "next_tab(-1)", show=False),
        Binding("ctrl+s", "save", "Save", key_display="^s", tooltip="Save all the results as one report"),
        Binding("escape", "to_list", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.list = NameList(can_focus=True)
        self.list.border_title = "Results of this sitting"
        self.sides = _Side(), _Side()
        self._kept: list[Kept] = []
        self._beside: Kept | None = None

    def compose(self) -> ComposeResult:
        yield from (self.list, Horizontal(*self.sides), self.hint)

    def enter(self) -> None:
        self._list(0)
        self.give_focus(self.list)

    def _list(self, highlighted: int) -> None:
        self._kept = self.sitting.history[::-1]
        self._beside = self._beside if self._beside in self._kept else None
        width = min(
            max((len(kept.finished.title) for kept in self._kept), default=0), self.app.size.width // 4
        )
        self.list.set_options(
            Content.assemble(
                ("● " if kept is self._beside else "  ") + f"{kept.time}  ",
                (self._plain(kept.finished.title).ljust(width), "bold"),
                "  " + self._plain(kept.finished.report.verdict),
            )
            for kept in self._kept
        )
        if not self._kept:
            self.list.add_option("  Nothing yet. Each result that a pane finishes is kept here.")
        self.list.highlighted = min(highlighted, len(self._kept) - 1) if self._kept else None
        self.on_option_list_option_highlighted()

    def _plain(self, text: str) -> str:
        return plain(text, self.shell.ascii_only)

    @property
    def _current(self) -> Kept | None:
        return self._kept[self.list.highlighted] if self._kept and self.list.highlighted is not None else None

    def on_option_list_option_highlighted(self) -> None:
        current = self._current
        self.finished = current and current.finished
        self.sides[0].show(self._beside.finished if self._beside and self._beside is not current else None)
        self.sides[1].show(self.finished)
        self.on_highlighted()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.action_reopen()

    def stops(self) -> list[Widget]:
        return [self.list, *(side.view.board for side in self.sides if side.display)]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self._kept) or action == "step_focus"

    def action_to_list(self) -> None:
        self.give_focus(self.list)

    def action_next_tab(self, step: int) -> None:
        for side in self.sides:
            side.view.action_step(step)

    def action_reopen(self) -> None:
        if kept := self._current:
            self.app.post_message(Visit(kept.pane, finished=kept.finished))

    def action_beside(self) -> None:
        at = self.list.highlighted or 0
        self._beside = None if self._current is self._beside else self._current
        self._list((at + 1) % len(self._kept) if self._beside else at)

    def action_forget(self) -> None:
        self.sitting.history = [kept for kept in self.sitting.history if kept is not self._current]
        self._list(self.list.highlighted or 0)
        self.give_focus(self.list)

    def action_save(self) -> None:
        self.save("mlhet report", sitting_savings([kept.finished for kept in self.sitting.history]))

    def usual_hint(self) -> str:
        return "Ctrl+S saves all of these as one report, with their commands." * bool(self._kept)

    def glossary(self) -> Mapping[str, str]:
        return self.sides[1].view.board.glossary
