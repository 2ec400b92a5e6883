"""A report's sections as tabs over a board, and the way into a row and back."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widget import Widget

from mlhet.core.errors import Wording
from mlhet.tui.board.board import Board
from mlhet.tui.board.level import Level
from mlhet.tui.board.panels import BoardPanel, Passage
from mlhet.tui.board.sections import sections_for, tabs_of
from mlhet.tui.job import Job
from mlhet.tui.shell import job_before_keys
from mlhet.tui.state.wording import by_name
from mlhet.tui.widgets.tabs import TabStrip
from mlhet.views.report import (
    Block,
    Report,
    Section,
)


class ReportView(Widget):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,backspace", "back", "Back", key_display="Esc", tooltip="Close what was opened"),
        Binding("pageup", "step(-1)", show=False),
        Binding("pagedown", "step(1)", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.tabs, self.board = TabStrip(), Board()
        self.report: Report | None = None
        self.sections: list[Section] = []
        self.wording: Wording = by_name
        self._levels: list[Level] = []
        self._enlarged: list[bool] = []
        """For each level after the first, whether it is its parent's panel and not that panel's row."""
        self._tab_name = ""
        self._building: Job | None = None
        self.extend: Callable[[Block], Block] = lambda block: block
        """What a pane adds to a block that has been opened."""
        self.last_resort: Section | None = None
        """Pictures from a pane, for a large screen when the report has no plot."""

    def compose(self) -> ComposeResult:
        yield from (self.tabs, self.board)

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(
            self, lambda theme: self.show(self.report) if self.report else None
        )

    def _place_among(self, sections: Sequence[Section]) -> int:
        """Of the tab that the user went to, whatever count follows its name."""
        names = [section.name.partition(" (")[0] for section in sections]
        wanted = self._tab_name.partition(" (")[0]
        return names.index(wanted) if wanted in names else 0

    def _wanted(self, sections: Sequence[Section], at: int) -> list[Section]:
        return sections_for(sections, at, self.app.size.area, self.last_resort)

    def prepare(self, report: Report) -> None:
        """Build what `show` will need. It may take long, so it is called from a job's thread."""
        sections = tabs_of(report)
        self._wanted(sections, self._place_among(sections))

    def show(self, report: Report | None) -> None:
        """The tab, the cursor and whatever has been opened stay as they are."""
        had_report, self.report, self._building = self.report is not None, report, None
        self._tab_name = self._tab_name if report else ""
        self.board.glossary = report.glossary if report else {}
        sections = tabs_of(report) if report else []
        at = self._place_among(sections)
        is_same_tab = had_report and (at > 0 or self.tabs.current == 0)
        earlier, self._levels, self.sections = self._levels if is_same_tab else [], [], sections
        self.tabs.names, self.tabs.current = [section.name for section in sections], at
        wanted = self._wanted(sections, at) if sections else []
        for before, is_enlarged in zip(earlier, [*self._enlarged, None], strict=False):
            if not wanted:
                break
            self._levels.append(level := self._level(wanted))
            level.take_over(before)
            wanted = [] if is_enlarged is None else self._behind(level, is_enlarged)
        if wanted and not self._levels:
            self._levels = [self._level(wanted)]
        self._show_level()

    def show_text(self, title: str, text: str) -> None:
        self._levels = [self._level([Section(title, lambda: [Passage(text, title=title)])])]
        self._show_level()

    def _behind(self, level: Level, is_enlarged: bool) -> list[Section]:
        panel: BoardPanel | None = level.everything[level.active] if level.panels else None
        section = panel and (panel.enlarged() if is_enlarged else panel.opened())
        return [self._reworded(section)] if section else []

    def _reworded(self, section: Section) -> Section:
        extended = Section(section.name, lambda: map(self.extend, section.blocks))
        return Report(understood="", verdict="", sections=[extended]).worded(self.wording).sections[0]

    def _level(self, sections: Sequence[Section]) -> Level:
        return Level.of(sections, self.board.page(0), self.app.size.width, self.board.glossary)

    def _show_level(self) -> None:
        del self._enlarged[max(len(self._levels) - 1, 0) :]
        self.tabs.trail = [level.name for level in self._levels[1:]]
        self.board.show(self._levels[-1] if self._levels else Level("", [], []))
        self.on_highlighted()

    def on_highlighted(self) -> None:
        more = self.board.panels_after
        back = ["Esc: back"] * bool(self.tabs.trail)
        self.tabs.asides = [f"PgDn: {more} more ▾", f"{more} more ▾", f"+{more} ▾", "▾"] if more else back
        self.tabs.redraw()

    def on_resize(self) -> None:
        if self.sections and len(self._levels) == 1 and not self._building:
            self._open(
                partial(self._wanted, self.sections, self.tabs.current), lambda: self.show(self.report)
            )

    def _open(self, build: Callable[[], object], then: Callable[[], object]) -> None:
        """A section is computed when it is first looked at."""

        def built(job: Job) -> None:
            if job is self._building:
                self._building = None
                if job.error:
                    self.show_text("This could not be computed", job.problem(self.wording))
                else:
                    then()

        self._building = job_before_keys(self, lambda work: build(), built)

    def go_to(self, at: int) -> None:
        self.tabs.trail, self._levels = (), []
        self._tab_name = self.tabs.names[at]
        self.tabs.show(self.tabs.names, at)
        self._open(partial(self._wanted, self.sections, at), lambda: self.show(self.report))

    def action_step(self, step: int) -> None:
        if self.sections:
            self.go_to((self.tabs.current + step) % len(self.sections))

    def on_tab_strip_tab_chosen(self, event: TabStrip.TabChosen) -> None:
        event.stop()
        if event.index < len(self.sections):
            self.go_to(event.index)

    def on_board_row_opened(self, event: Board.RowOpened) -> None:
        def descend() -> None:
            level = self._level([section])
            if event.is_enlarged and self.board.panel:
                level.panels[0].take_over(self.board.panel)
            self._levels.append(level)
            self._enlarged.append(event.is_enlarged)
            self._show_level()

        section = self._reworded(event.section)
        self._open(lambda: section.blocks, descend)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "back" or len(self._levels) > 1

    def action_back(self) -> None:
        self._levels.pop()
        self._show_level()
