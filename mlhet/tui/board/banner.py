"""What stays pinned above a result: the verdict, its cautions, and any mistake."""

from collections.abc import Sequence
from typing import NamedTuple

from textual.geometry import Size
from textual.strip import Strip

from mlhet.tui.state.wording import without_commands
from mlhet.tui.theme import ACCENT, CAUTION, MUTED, WRONG
from mlhet.tui.widgets.lines import LineView, fitted, line, shortened
from mlhet.views.report import Report

_LONGEST_LINE = 150


class _Remark(NamedTuple):
    sign: str
    text: str
    style: str


class ContextLine(LineView):
    """The file, the columns and the groups that a result is about."""

    text, button = "", "  Settings ▸ "

    def show(self, text: str) -> None:
        self.text = text
        self.redraw()

    def draw(self, width: int, height: int) -> list[Strip]:
        room = max(width - len(self.button) - 1, 0)
        text = line((shortened(self.page(0).plain(self.text), room), MUTED))
        return [line(" ", fitted(text, room), (self.button, ACCENT))]


class Banner(LineView):
    """It takes a third of the screen at most. It does not shrink while a slider moves, or all would jump."""

    report: Report | None = None
    problem = ""
    is_stale = False
    _height = 0

    def show(self, report: Report | None, *, keep_height: bool = False) -> None:
        self.report = report
        self._fit(keep_height)

    def show_problem(self, problem: str) -> None:
        if problem != self.problem:
            self.problem = problem
            self._fit(False)

    def _fit(self, keep_height: bool) -> None:
        needed = len(self._rows(self.size.width or self.app.size.width))
        if needed > self._height or (needed < self._height and not keep_height):
            self._height = needed
            self.refresh(layout=True)
        self.redraw()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        if width != self.size.width:
            self._height = len(self._rows(width))
        return self._height

    def _remarks(self) -> Sequence[_Remark]:
        remarks = [_Remark("! ", part, f"bold {WRONG}") for part in self.problem.splitlines()]
        if self.report:
            remarks.append(_Remark("", self.report.verdict, MUTED if self.is_stale else "bold"))
            remarks += [
                _Remark("! ", text, MUTED if self.is_stale else CAUTION) for text in self.report.cautions
            ]
        return [remark._replace(text=without_commands(remark.text)) for remark in remarks if remark.text]

    def _rows(self, width: int) -> list[Strip]:
        """The first remark is whole if it can be, and each other gets a line before any gets two."""
        remarks, most = list(self._remarks()), max(self.app.size.height // 3 - 1, 2) + bool(self.problem)
        room = min(width - 2, _LONGEST_LINE)
        pages = (self.page(room - len(remark.sign)) for remark in remarks)
        wrapped = [
            [row.plain for row in page.wrap(each.text)] or [""]
            for page, each in zip(pages, remarks, strict=True)
        ]
        if not wrapped:
            return []
        counts = [min(len(wrapped[0]), most - (len(remarks) > 1)), *[1] * (len(remarks) - 1)]
        if sum(counts) > most:
            kept = max(most - counts[0], 1)
            left_out = f"{len(remarks) - kept} more cautions are under Notes."
            remarks[kept:], wrapped[kept:], counts[kept:] = [_Remark("! ", "", CAUTION)], [[left_out]], [1]
        for at, parts in enumerate(wrapped):
            counts[at] = min(len(parts), counts[at] + most - sum(counts))
        rows = []
        for remark, parts, count in zip(remarks, wrapped, counts, strict=True):
            parts[count - 1 :] = [shortened(" ".join(parts[count - 1 :]), room - len(remark.sign))]
            signs = [remark.sign, *[" " * len(remark.sign)] * count]
            rows += [line(" ", (sign + part, remark.style)) for sign, part in zip(signs, parts, strict=False)]
        return rows

    def draw(self, width: int, height: int) -> list[Strip]:
        return self._rows(width)
