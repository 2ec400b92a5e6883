"""A report on the screen: what it is about, its verdict, and its sections as tabs over a board."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from textual.app import ComposeResult
from textual.widget import Widget

from mlhet.core.errors import Wording
from mlhet.tui.board.banner import Banner, ContextLine
from mlhet.tui.board.board import Board
from mlhet.tui.board.level import Level, tabs_of
from mlhet.tui.board.panels import Passage
from mlhet.tui.job import Job
from mlhet.tui.keys import keys
from mlhet.tui.shell import job_before_keys
from mlhet.tui.state.wording import by_name
from mlhet.tui.widgets.tabs import TabStrip
from mlhet.views.report import Block, Report, Section


class ReportView(Widget):
    """It holds the tabs and the board. Its pane places `context` and `banner`, which stay in sight."""

    BINDINGS = keys(("escape", "close", "Back", "Close what was opened"))

    def __init__(self) -> None:
        super().__init__()
        self.context, self.banner = ContextLine(id="context"), Banner()
        self.tabs, self.board = TabStrip(), Board()
        self.report: Report | None = None
        self.sections: list[Section] = []
        self.wording: Wording = by_name
        self.extend: Callable[[Block], Block] = lambda block: block
        """What a pane adds to a block that has been opened."""
        self.twin: ReportView | None = None
        """Another result beside this one. Each marks the rows in which they differ."""
        self._levels: list[Level] = []
        self._tab_name = ""
        self._building: Job | None = None

    def compose(self) -> ComposeResult:
        yield from (self.tabs, self.board)

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda theme: self.on_resize())

    def on_resize(self) -> None:
        if self.report and not self._building:
            self.show_tabs(self.report)

    def _place_among(self, sections: Sequence[Section]) -> int:
        """Of the tab that the user went to, whatever count follows its name."""
        names = [section.name.partition(" (")[0] for section in sections]
        wanted = self._tab_name.partition(" (")[0]
        return names.index(wanted) if wanted in names else 0

    def prepare(self, report: Report) -> None:
        """Build the tab that `show` will need. It may take long, so it is called from a job's thread."""
        sections = tabs_of(report)
        _ = sections[self._place_among(sections)].blocks

    def show(self, report: Report | None, moved: str = "", *, keep_height: bool = False) -> None:
        self.context.show(report.understood if report else "")
        self.banner.show(report, moved, keep_height=keep_height)
        self.show_tabs(report)

    def dim(self, is_stale: bool) -> None:
        if is_stale != self.banner.is_stale:
            self.banner.is_stale = is_stale
            self.banner.redraw()
            self.board.dim(is_stale)

    def show_tabs(self, report: Report | None) -> None:
        """The tab, the cursor and whatever has been opened stay as they are."""
        had_report, self.report, self._building = self.report is not None, report, None
        self._tab_name = self._tab_name if report else ""
        self.board.glossary = report.glossary if report else {}
        self.sections = tabs_of(report, self.banner.in_full()) if report else []
        at = self._place_among(self.sections)
        earlier = self._levels if had_report and (at > 0 or self.tabs.current == 0) else []
        self.tabs.names, self.tabs.current = [section.name for section in self.sections], at
        self._levels = [self._level(self.sections[at])] if report else []
        for depth, before in enumerate(earlier if report else ()):
            if depth:
                panel = self._levels[-1].panel
                if not (section := panel and (panel.enlarged() if before.is_enlarged else panel.opened())):
                    break
                self._levels.append(self._level(self._reworded(section)))
            self._levels[-1].take_over(before)
        self._show_level()

    def show_text(self, title: str, text: str) -> None:
        self._levels = [self._level(Section(title, lambda: [Passage(text, title=title)]))]
        self._show_level()

    def _reworded(self, section: Section) -> Section:
        extended = replace(section, build=lambda: map(self.extend, section.blocks))
        return Report(understood="", verdict="", sections=[extended]).worded(self.wording).sections[0]

    def _level(self, section: Section) -> Level:
        return Level.of(section, self.board.page(0))

    def _show_level(self) -> None:
        self.tabs.trail = [level.name for level in self._levels[1:]]
        self.board.show(self._levels[-1] if self._levels else Level("", []))
        for one, other in ((self, self.twin), (self.twin, self)) if self.twin else ():
            one.board.level.mark_against(other.board.level)
            one.board.redraw()
        self.on_highlighted()

    def on_highlighted(self) -> None:
        more = self.board.panels_after
        back = ["Esc: back"] * bool(self.tabs.trail)
        self.tabs.asides = [f"PgDn: {more} more ▾", f"{more} more ▾", f"+{more} ▾", "▾"] if more else back
        self.tabs.redraw()

    def _open(self, section: Section, then: Callable[[], object]) -> None:
        """A section is computed when it is first looked at."""

        def built(job: Job) -> None:
            if job is self._building:
                self._building = None
                if job.error:
                    self.show_text("This could not be computed", job.problem(self.wording))
                else:
                    then()

        self._building = job_before_keys(self, lambda work: section.blocks, built)

    def go_to(self, at: int) -> None:
        self.tabs.trail, self._levels = (), []
        self._tab_name = self.tabs.names[at]
        self.tabs.show(self.tabs.names, at)
        self._open(self.sections[at], lambda: self.show_tabs(self.report))

    def on_tab_strip_tab_chosen(self, event: TabStrip.TabChosen) -> None:
        event.stop()
        if event.index < len(self.sections):
            self.go_to(event.index)

    def on_board_row_opened(self, event: Board.RowOpened) -> None:
        def descend() -> None:
            level = self._level(section)
            level.is_enlarged = event.is_enlarged
            if event.is_enlarged and self.board.panel:
                level.panels[0].take_over(self.board.panel)
            self._levels.append(level)
            self._show_level()

        section = self._reworded(event.section)
        self._open(section, descend)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return len(self._levels) > 1

    def action_close(self) -> None:
        self._levels.pop()
        self._show_level()
