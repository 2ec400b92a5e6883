"""From sections to the panels that the board shows at one time."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from mlhet.tui.board.panels import BoardPanel, Passage, TextPanel
from mlhet.tui.board.pictures import HeatPanel, PlotPanel
from mlhet.tui.board.rows import ForestPanel
from mlhet.tui.board.table import TablePanel
from mlhet.views.formats.terminal.page import Page
from mlhet.views.report import Block, Forest, HeatMap, Paragraph, ReportTable, Section

_MOST_SPARE = 9


@dataclass
class Level:
    """A tab's panels, or those of something that was opened from it."""

    name: str
    panels: list[BoardPanel]
    spare: list[BoardPanel]
    """From other tabs, for a screen with room for more."""
    active: int = 0

    @classmethod
    def of(cls, sections: Sequence[Section], page: Page, width: int, glossary: Mapping[str, str]) -> "Level":
        """The first section is its own. `width` is the screen's."""
        name = sections[0].name
        own = panels_of(sections[:1], page) or [TextPanel(Paragraph("There is nothing to show here."), page)]
        own = _with_the_picture_in_sight(own, width)
        spare = [panel for panel in panels_of(sections[1:], page) if not isinstance(panel, TextPanel)]
        spare = sorted(spare, key=lambda panel: -panel.worth)[:_MOST_SPARE]
        spare += _meanings(own, page, glossary)
        first = next((at for at, panel in enumerate(own[:2]) if not isinstance(panel, TextPanel)), 0)
        return cls(name, own, spare, first)

    @property
    def everything(self) -> list[BoardPanel]:
        return [*self.panels, *self.spare]

    def take_over(self, earlier: "Level") -> None:
        self.active = max(min(earlier.active, len(self.everything) - 1), 0)
        for new, old in zip(self.everything, earlier.everything, strict=False):
            if type(new) is type(old):
                new.take_over(old)


def panels_of(sections: Iterable[Section], page: Page) -> list[BoardPanel]:
    """A panel with no title of its own takes its section's name."""
    panels = []
    for section in sections:
        untitled = section.name
        for block in _with_paragraphs_joined(section.blocks):
            panels.append(panel := _panel_of(block, page))
            if not panel.title:
                panel.title, untitled = (
                    untitled,
                    f"{section.name}, continued" if panel.is_framed else untitled,
                )
    return panels


def _with_paragraphs_joined(blocks: Iterable[Block]) -> list[Block]:
    joined: list[Block] = []
    for block in blocks:
        if type(block) is Paragraph and joined and type(before := joined[-1]) is Paragraph:
            joined[-1] = Paragraph(f"{before.text}\n{block.text}")
        else:
            joined.append(block)
    return joined


def _panel_of(block: Block, page: Page) -> BoardPanel:
    if isinstance(block, Paragraph):
        return TextPanel(block, page)
    if isinstance(block, ReportTable):
        return TablePanel(block, page)
    if isinstance(block, Forest):
        return ForestPanel(block, page)
    return HeatPanel(block, page) if isinstance(block, HeatMap) else PlotPanel(block, page)


def _with_the_picture_in_sight(panels: list[BoardPanel], width: int) -> list[BoardPanel]:
    """A tab's first chart comes second, if the tables before it are too wide for it to stand beside them."""
    at = next((at for at, panel in enumerate(panels) if panel.aspect), 0)
    tables = [panel for panel in panels[:at] if panel.has_rows]
    if len(tables) < 2 or max(each.across().least for each in tables) + panels[at].across().least <= width:
        return panels
    after_first = panels.index(tables[0]) + 1
    return [*panels[:after_first], panels[at], *panels[after_first:at], *panels[at + 1 :]]


def _meanings(panels: Sequence[BoardPanel], page: Page, glossary: Mapping[str, str]) -> list[BoardPanel]:
    """The panels' terms explained, for room that nothing else can fill."""
    terms = dict.fromkeys(term for panel in panels for term in panel.terms() if term in glossary)
    text = "\n\n".join(f"{term}: {glossary[term]}" for term in terms)
    return [TextPanel(Passage(text, title="What the terms mean"), page)] if terms else []
