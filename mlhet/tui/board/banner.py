"""What stays pinned above a result: the verdict, its cautions, and any mistake."""

from collections.abc import Sequence
from typing import NamedTuple

from textual.geometry import Size
from textual.strip import Strip

from mlhet.tui.state.wording import without_commands
from mlhet.tui.theme import ACCENT, CAUTION, MUTED, WRONG
from mlhet.tui.widgets.lines import LineView, fitted, line, shortened
from mlhet.views.formats.terminal.page import Page, fold
from mlhet.views.report import Report

_LONGEST_LINE = 150


class _Remark(NamedTuple):
    sign: str
    text: str
    style: str

    def wrapped(self, page: Page) -> list[str]:
        return fold(page.plain(self.text), page.width - len(self.sign)) or [""]

    def drawn(self, page: Page, most_rows: int) -> list[Strip]:
        parts, last = self.wrapped(page), max(most_rows, 1) - 1
        if len(parts) > last + 1:
            parts = [*parts[:last], shortened(" ".join(parts[last:]), page.width - len(self.sign))]
        signs = [self.sign, *[" " * len(self.sign)] * last]
        return [line(" ", (sign + part, self.style)) for sign, part in zip(signs, parts, strict=False)]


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
        remarks, most = self._remarks(), max(self.app.size.height // 3 - 1, 2) + bool(self.problem)
        if not remarks:
            return []
        page = self.page(min(width - 2, _LONGEST_LINE))
        first_rows = min(len(remarks[0].wrapped(page)), most - (len(remarks) > 1))
        if first_rows + len(remarks) - 1 > most:
            kept = max(most - first_rows, 1)
            left_out = _Remark("! ", f"{len(remarks) - kept} more cautions are under Notes.", CAUTION)
            remarks = [*remarks[:kept], left_out]
        rows: list[Strip] = []
        for at, remark in enumerate(remarks, 1):
            rows += remark.drawn(page, most - len(rows) - (len(remarks) - at))
        return rows

    def draw(self, width: int, height: int) -> list[Strip]:
        return self._rows(width)
