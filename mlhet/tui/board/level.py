"""From a report to its tabs, and from a tab to the panels that the board shows."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace

from mlhet.tui.board.panels import BoardPanel, Passage, TextPanel
from mlhet.tui.board.pictures import HeatPanel, PlotPanel
from mlhet.tui.board.rows import ForestPanel, RowsPanel
from mlhet.tui.board.table import TablePanel
from mlhet.views.formats.terminal.page import Page
from mlhet.views.report import (
    Block,
    Curves,
    Forest,
    HeatMap,
    Histogram,
    Paragraph,
    Report,
    ReportTable,
    Section,
)

_PANELS: dict[type, Callable[..., BoardPanel]] = {
    Paragraph: TextPanel,
    Passage: TextPanel,
    ReportTable: TablePanel,
    Forest: ForestPanel,
    HeatMap: HeatPanel,
    Curves: PlotPanel,
    Histogram: PlotPanel,
}


def tabs_of(report: Report, pinned: Collection[str] = ()) -> list[Section]:
    """The last has the notes, and whatever the lines above the tabs have no room to say in full."""

    def notes() -> list[Block]:
        kinds = {"": [report.verdict], "Caution: ": report.cautions, "Note: ": report.notes}
        kinds["Input: "] = [report.understood]
        remarks = [
            kind + text for kind, texts in kinds.items() for text in texts if text not in {"", *pinned}
        ]
        methods = [f"Methods: {report.methods}"] * bool(report.methods)
        return [Passage("\n\n".join(remarks + methods), title="Notes")]

    return [*report.sections, Section(f"Notes ({len(report.notes)})" if report.notes else "Notes", notes)]


@dataclass
class Level:
    """A tab's panels, or those of something that was opened from it."""

    name: str
    panels: list[BoardPanel]
    active: int = 0
    is_enlarged: bool = False
    """Whether it is a panel of the level before, and not what lies behind a row of one."""

    @classmethod
    def of(cls, section: Section, page: Page) -> "Level":
        panels = panels_of(section, page) or [TextPanel(Paragraph("There is nothing to show here."), page)]
        first = next((at for at, panel in enumerate(panels[:2]) if not isinstance(panel, TextPanel)), 0)
        return cls(section.name, panels, first)

    @property
    def panel(self) -> BoardPanel | None:
        return self.panels[self.active] if self.panels else None

    def take_over(self, earlier: "Level") -> None:
        self.active, self.is_enlarged = min(earlier.active, len(self.panels) - 1), earlier.is_enlarged
        for new, old in zip(self.panels, earlier.panels, strict=False):
            if type(new) is type(old):
                new.take_over(old)

    def mark_against(self, other: "Level") -> None:
        """The rows that the same tab of another result lacks, or gives other values."""
        theirs = {text for each in other.panels if isinstance(each, RowsPanel) for text in each.row_texts()}
        for panel in self.panels if theirs else ():
            if isinstance(panel, RowsPanel):
                panel.marked = {at for at, text in enumerate(panel.row_texts()) if text not in theirs}


def panels_of(section: Section, page: Page) -> list[BoardPanel]:
    """A panel with no title of its own takes its section's name."""
    panels, untitled = [], section.name
    for block in _with_paragraphs_joined(section.blocks):
        panels.append(panel := _PANELS[type(block)](block, page))
        if panel.is_framed and not panel.title:
            panel.title, untitled = untitled, f"{section.name}, continued"
    return panels


def _with_paragraphs_joined(blocks: Iterable[Block]) -> list[Block]:
    joined: list[Block] = []
    for block in blocks:
        if type(block) is Paragraph and joined and type(before := joined[-1]) is Paragraph:
            joined[-1] = replace(before, text=f"{before.text}\n{block.text}")
        else:
            joined.append(block)
    return joined
