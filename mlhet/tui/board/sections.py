"""A report's sections as tabs, and which others may share the screen with one."""

from collections.abc import Sequence
from types import UnionType

from mlhet.tui.board.panels import Passage
from mlhet.tui.board.rows import opened_by
from mlhet.views.report import Block, Chart, Curves, Forest, Histogram, Report, ReportTable, Section

_PLOTS = Curves | Histogram
_CELLS_FOR_A_SECTION = 1300
"""Another tab's panels are tried for every so many cells of the screen."""


def tabs_of(report: Report) -> list[Section]:
    """The last has, in full, whatever the lines above the tabs may have had to shorten."""

    def notes() -> list[Block]:
        kinds = {
            "Caution": report.cautions,
            "Note": report.notes,
            "Input": [report.understood],
            "Verdict": [report.verdict],
        }
        remarks = "\n\n".join(f"{kind}: {text}" for kind, texts in kinds.items() for text in texts if text)
        return [
            Passage(remarks, title="Notes"),
            *[Passage(report.methods, title="Methods")] * bool(report.methods),
        ]

    return [*report.sections, Section(f"Notes ({len(report.notes)})" if report.notes else "Notes", notes)]


def sections_for(tabs: Sequence[Section], at: int, cells: int, last_resort: Section | None) -> list[Section]:
    """The tab's own section, then others that a screen of so many cells may have room for.

    Each is built here, which may take long, so a small screen asks for few.
    """
    own, others = tabs[at], [*tabs[at + 1 : -1], *tabs[:at]]  # the last tab is the notes
    is_large = cells >= 2 * _CELLS_FOR_A_SECTION
    if _has(_PLOTS, [own]) and not is_large:
        return [own]
    wanted = [own, *others[: max(cells // _CELLS_FOR_A_SECTION - 1, 1)]]
    for section in (tabs[0], *(others if is_large else ())):  # only a plot can fill any room
        if section not in wanted and not _has(_PLOTS, wanted) and _has(Chart, [section]):
            wanted.append(section)
    if is_large and not _has(_PLOTS, wanted):
        wanted += _pictures_behind([block for section in wanted for block in section.blocks])
    if is_large and last_resort and not _has(_PLOTS, wanted):
        wanted.append(last_resort)
    return wanted


def _has(kind: UnionType, sections: Sequence[Section]) -> bool:
    return any(isinstance(block, kind) for section in sections for block in section.blocks)


def _pictures_behind(blocks: Sequence[Block]) -> list[Section]:
    """The plots that the first two rows of a table or a forest would open."""
    for block in blocks:
        if isinstance(block, Forest | ReportTable) and block.opens:
            opened = filter(None, (opened_by(block, row) for row in range(min(len(block.rows), 2))))
            if plots := [plot for each in opened for plot in each.blocks if isinstance(plot, _PLOTS)]:
                return [Section("", plots.copy)]
    return []
