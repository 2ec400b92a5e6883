"""A section's panels on the screen, with one cursor that moves through them all."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import cast

from textual import events
from textual.actions import SkipAction
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip

from mlhet.tui.board.layout import DETAIL, arrange, stack
from mlhet.tui.board.level import Level, panels_of
from mlhet.tui.board.panels import BoardPanel, Passage, TextPanel
from mlhet.tui.board.rows import ForestPanel, RowsPanel, RowView
from mlhet.tui.board.table import TablePanel
from mlhet.tui.dialogs.chooser import choose_one
from mlhet.tui.dialogs.prompt import Prompt
from mlhet.tui.job import Job
from mlhet.tui.keys import keys
from mlhet.tui.shell import job_before_keys
from mlhet.tui.state.offer import Offer
from mlhet.tui.widgets.lines import BLANK, LineView, fitted, line
from mlhet.views.report import Chart, Section

_TO_THE_END = 10**12


class Board(LineView, can_focus=True):
    """Panels that do not fit at once go on further pages, which the cursor turns."""

    BINDINGS = keys(
        ("up", "move(-1)"),
        ("down", "move(1)"),
        ("left", "sideways(-1)"),
        ("right", "sideways(1)"),
        ("pageup", "turn(-1)"),
        ("pagedown", "turn(1)"),
        ("home", f"jump(-{_TO_THE_END})"),
        ("end", f"jump({_TO_THE_END})"),
        ("tab", "next_table(1)"),
        ("shift+tab", "next_table(-1)"),
        ("enter", "open", "Open", "Show what lies behind this row"),
        ("z", "enlarge", "Enlarge", "Zoom: give this panel the whole screen"),
        ("s", "sort", "Sort", "Order this table by a column"),
        ("slash", "filter", "Filter", "Search this table, or keep some rows"),
    )

    @dataclass
    class RowOpened(Message):
        section: Section
        is_enlarged: bool = False

    def __init__(self) -> None:
        super().__init__()
        self.level = Level("", [])
        self.glossary: Mapping[str, str] = {}
        self._pages: list[dict[int, Region]] = []
        self._arranged_for: object = None
        self._detailing: Job | None = None

    @property
    def panel(self) -> BoardPanel | None:
        return self.level.panel

    @property
    def panels_after(self) -> int:
        """On later pages."""
        return len(self._beyond_this_page(1))

    def show(self, level: Level) -> None:
        """A slider's step mostly leaves the cursor on the same thing, and nobody need hear of it."""
        before, self.level = self._highlight(), level
        self.redraw()
        if self._highlight() != before:
            self.announce()

    def _highlight(self) -> object:
        return self.level.name, self.level.active, len(self._pages), self.explanation()

    def explanation(self) -> tuple[str, str] | None:
        return self.panel.explanation(self.glossary) if self.panel else None

    # Drawing

    @property
    def places(self) -> dict[int, Region]:
        """Of the panels in sight, by their positions in the level."""
        return next((page for page in self._pages if self.level.active in page), {})

    def _placed(self) -> list[int]:
        """The panels of all the pages, in the order that the cursor takes."""
        return [at for page in self._pages for at in page if 0 <= at < len(self.level.panels)]

    def draw(self, width: int, height: int) -> list[Strip]:
        panels = self.level.panels
        if self._arranged_for != (panels, width, height):
            self._arranged_for, self._pages = (panels, width, height), arrange(panels, width, height)
        pieces: list[list[Strip]] = [[] for _ in range(height)]
        for panel, region in self._in_sight():
            drawn = panel.framed(region.width, region.height, self.has_focus and panel is self.panel)
            for row, piece in zip(pieces[region.y : region.bottom], drawn, strict=False):
                gap = region.x - sum(each.cell_length for each in row)
                row += fitted(BLANK, gap), fitted(piece, region.width)
        return [line(*row) for row in pieces]

    def _in_sight(self) -> Iterator[tuple[BoardPanel, Region]]:
        """From left to right. The detail comes last, when its list has been drawn."""
        places = dict(sorted(self.places.items(), key=lambda placed: placed[1].x))
        room = places.pop(DETAIL, None)
        yield from ((self.level.panels[at], region) for at, region in places.items())
        if room:
            lists = (self.level.panels[at] for at in (self.level.active, *places))
            source = next(each for each in lists if isinstance(each, RowsPanel) and each.has_detail)
            self._follow(source)
            detail = source.detail
            name = str(source.table.rows[source.row or 0][0]) if detail else ""
            words = source.row_in_words() if source.detailed == source.row else ""
            if detail and isinstance(detail[0], ForestPanel) and detail[0].across().least > room.width:
                lines = [*filter(None, words.split("; ")), f"Enter: {detail[0].title}."]
                detail, words = [TextPanel(Passage("\n".join(lines), title=name), source.page)], ""
            fitting = [at for at, each in enumerate(detail) if not at or each.across().least <= room.width]
            if detail and words:
                detail[0].caption = words
            yield from ((detail[at], region) for at, region in stack(detail, fitting, room).items())

    def _follow(self, source: RowsPanel) -> None:
        """The last row's detail stays until a job has built that of the row under the cursor."""

        def build(work: object) -> list[BoardPanel]:
            panels = panels_of(section, source.page) if section else []
            return sorted(panels, key=lambda panel: not isinstance(panel.block, Chart))

        def built(job: Job) -> None:
            source.detail, source.detailed, self._detailing = job.value or (), row, None
            self.redraw()

        if source.detailed != source.row and not self._detailing:
            row, section = source.row, source.opened()
            self._detailing = Job(self, build, built)

    def on_resize(self) -> None:
        self.announce()

    def _moved(self) -> None:
        self.redraw()
        self.announce()

    # The cursor. At its ends, a key is left to the pane.

    def _beyond(self, start: int, step: int) -> list[int]:
        """The panels after `start`, or those before it, the nearest first."""
        order = self._placed()[::step]
        return order[order.index(start) + 1 :] if start in order else []

    def _beyond_this_page(self, step: int) -> list[int]:
        return [at for at in self._beyond(self.level.active, step) if at not in self.places]

    def _go_to_first(self, places: list[int]) -> None:
        if not places:
            raise SkipAction
        self.level.active = places[0]
        self._moved()

    def action_move(self, step: int) -> None:
        if self.panel and self.panel.move(step):
            self._moved()
        else:
            self._go_to_first(self._beyond(self.level.active, step))

    def action_jump(self, steps: int) -> None:
        if self.panel and self.panel.move(steps):
            self._moved()

    def action_sideways(self, step: int) -> None:
        cast(TablePanel, self.panel).move_sideways(step)
        self._moved()

    def action_turn(self, step: int) -> None:
        panel = self.panel
        if panel and panel.length > panel.room and panel.move(step * panel.room):
            self._moved()
        else:
            self._go_to_first(self._beyond_this_page(step))

    def action_next_table(self, step: int) -> None:
        further = self._beyond(self.level.active, step)
        self._go_to_first([at for at in further if self.level.panels[at].has_rows])

    def _under(self, event: events.MouseEvent) -> tuple[BoardPanel, int, int] | None:
        """The panel under the mouse, which becomes the active one, and the place inside its frame."""
        for at, region in self.places.items():
            if at != DETAIL and region.contains(event.x, event.y):
                self.level.active = at
                panel = self.level.panels[at]
                above = len(panel.title_lines(region.width))
                return panel, event.x - region.x - 2, event.y - region.y - above
        return None

    def on_click(self, event: events.Click) -> None:
        if found := self._under(event):
            panel, x, y = found
            if isinstance(panel, TablePanel) and panel.is_heading(y):
                column = panel.column_at(x)
                descending = panel.view.sorted_by == column and not panel.view.descending
                self._reorder(panel, panel.view._replace(sorted_by=column, descending=descending))
            elif panel.point_at(x, y):
                self.action_open()
            self._moved()

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._wheel(event, 1)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._wheel(event, -1)

    def _wheel(self, event: events.MouseEvent, step: int) -> None:
        if (found := self._under(event)) and not found[0].move(3 * step):
            self.level.active = next(iter(self._beyond_this_page(step)), self.level.active)
        self._moved()

    # Opening, sorting and filtering

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        panel = self.panel
        if action == "sideways":
            return panel is not None and panel.can_move_sideways(cast(int, parameters[0]))
        if action == "open":
            return isinstance(panel, RowsPanel) and getattr(panel.block, "opens", None) is not None
        if action in ("sort", "filter"):
            return isinstance(panel, RowsPanel) and len(panel.table.rows) > 2
        return action != "enlarge" or len(self.places) > 1

    def action_open(self) -> None:
        if self.panel and (section := self.panel.opened()):
            self.post_message(self.RowOpened(section))

    def action_enlarge(self) -> None:
        if panel := self.panel:
            self.post_message(self.RowOpened(panel.enlarged(), is_enlarged=True))

    def action_sort(self) -> None:
        panel = cast(RowsPanel, self.panel)
        views = {
            f"{head or 'Name'}, {'highest' if descending else 'lowest'} first": (column, descending)
            for descending in (False, True)
            for column, head in enumerate(panel.table.columns)
        }

        def sort(chosen: str) -> None:
            column, descending = views.get(chosen, (None, False))
            self._reorder(panel, RowView(column, descending, panel.view.filter))

        names = [*sorted(views, key=views.__getitem__), "As in the report"]
        choose_one(self, Offer("Sort by", names), sort)

    def action_filter(self) -> None:
        panel = cast(RowsPanel, self.panel)

        def keep(typed: str | None) -> None:
            if typed is not None:
                self._reorder(panel, panel.view._replace(filter=typed.strip()))

        help = "Text to find in any cell, or a heading and a limit, such as: auc < 0.6. Empty keeps all."
        self.app.push_screen(Prompt("Keep the rows with", help, panel.view.filter), keep)

    def _reorder(self, panel: RowsPanel, view: RowView) -> None:
        def ordered(job: Job) -> None:
            panel.show(view, job.result())
            self._moved()

        job_before_keys(self, lambda work: view.order(panel.table), ordered)
