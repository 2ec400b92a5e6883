"""A section's panels on the screen, with one cursor that moves through them all."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, cast

from textual import events
from textual.actions import SkipAction
from textual.binding import Binding, BindingType
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip

from mlhet.tui.board.arrangement import arrange
from mlhet.tui.board.level import Level
from mlhet.tui.board.panels import BoardPanel
from mlhet.tui.board.rows import RowsPanel, RowView
from mlhet.tui.board.table import TablePanel
from mlhet.tui.dialogs.chooser import choose_one
from mlhet.tui.dialogs.prompt import Prompt
from mlhet.tui.job import Job
from mlhet.tui.shell import job_before_keys
from mlhet.tui.state.offer import Offer
from mlhet.tui.widgets.lines import LineView, fitted, line
from mlhet.views.report import Section

_TO_THE_END = 10**12


class Board(LineView, can_focus=True):
    """Panels that do not fit at once go on further pages, which the cursor turns."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", show=False),
        Binding("down", "move(1)", show=False),
        Binding("left", "sideways(-1)", show=False),
        Binding("right", "sideways(1)", show=False),
        Binding("pageup", "turn(-1)", show=False),
        Binding("pagedown", "turn(1)", show=False),
        Binding("home", f"jump(-{_TO_THE_END})", show=False),
        Binding("end", f"jump({_TO_THE_END})", show=False),
        Binding("tab", "next_table(1)", show=False),
        Binding("shift+tab", "next_table(-1)", show=False),
        Binding("enter", "open", "Open row", key_display="Enter", tooltip="Show what lies behind this row"),
        Binding("enter,z", "enlarge", "Enlarge", show=False, tooltip="Give this panel the whole screen"),
        Binding("s", "sort", "Sort", tooltip="Sort this table by a column"),
        Binding("slash", "filter", "Filter", key_display="/", tooltip="Keep some rows of this table"),
    ]

    @dataclass
    class RowOpened(Message):
        section: Section
        is_enlarged: bool = False

    def __init__(self) -> None:
        super().__init__()
        self.level = Level("", [], [])
        self.glossary: Mapping[str, str] = {}
        self._pages: list[dict[int, Region]] = []
        self._arranged_for: object = None

    @property
    def panel(self) -> BoardPanel | None:
        return self.level.everything[self.level.active] if self.level.panels else None

    @property
    def panels_after(self) -> int:
        """On later pages."""
        return max(len(self.level.panels) - 1 - max(self.places, default=0), 0)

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

    def _arrange(self, width: int, height: int) -> None:
        panels, spare = self.level.panels, self.level.spare
        wanted = width, height, len(panels), [panel.shape() for panel in self.level.everything]
        if wanted != self._arranged_for:
            self._arranged_for, self._pages = wanted, arrange(panels, spare, width, height)
        if self.level.active not in self._placed():  # a spare panel has lost its room
            self.level.active = 0

    @property
    def places(self) -> dict[int, Region]:
        """Of the panels in sight, by their positions in the level."""
        return next((page for page in self._pages if self.level.active in page), {})

    def _placed(self) -> list[int]:
        """The panels of all the pages, in the order that the cursor takes."""
        return sorted(at for page in self._pages for at in page if at < len(self.level.everything))

    def draw(self, width: int, height: int) -> list[Strip]:
        self._arrange(width, height)
        pieces: list[list[Strip]] = [[] for _ in range(height)]
        for at, region in sorted(self.places.items(), key=lambda placed: placed[1].x):
            is_active = self.has_focus and at == self.level.active
            drawn = self.level.everything[at].framed(region.width, region.height, is_active)
            for row, piece in zip(pieces[region.y : region.bottom], drawn, strict=False):
                row.append(fitted(piece, region.width))
        return [line(*row) for row in pieces]

    def on_resize(self) -> None:
        self.announce()

    def _moved(self) -> None:
        self.redraw()
        self.announce()

    # The cursor. At its ends, a key is left to the pane.

    def _beyond(self, start: int, step: int) -> list[int]:
        """The panels after `start`, or those before it, the nearest first."""
        return [at for at in self._placed()[::step] if (at - start) * step > 0]

    def _beyond_this_page(self, step: int) -> list[int]:
        return self._beyond((max if step > 0 else min)(self.places, default=0), step)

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
        self._go_to_first([at for at in further if self.level.everything[at].has_rows])

    def _under(self, event: events.MouseEvent) -> tuple[BoardPanel, int, int] | None:
        """The panel under the mouse, which becomes the active one, and the place inside its frame."""
        for at, region in self.places.items():
            if region.contains(event.x, event.y):
                self.level.active = at
                panel = self.level.everything[at]
                return (
                    panel,
                    event.x - region.x - 2,
                    event.y - region.y - len(panel.title_lines(region.width)),
                )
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
