"""What stays pinned above a result: the verdict, its cautions, what moved, and any mistake."""

import re
from typing import NamedTuple

from textual.geometry import Size
from textual.strip import Strip

from mlhet.tui.state.wording import without_commands
from mlhet.tui.theme import ACCENT, CAUTION, MUTED, WRONG
from mlhet.tui.widgets.lines import LineView, fitted, line, shortened
from mlhet.views.formats.terminal.page import Page, fold
from mlhet.views.report import Report

_LONGEST_LINE = 150
_MORE = " (More in Notes.)"
_FEWEST_ROWS_FOR_ALL = 30
"""A lower screen pins one line of the verdict, and one of the cautions."""


class _Remark(NamedTuple):
    sign: str
    text: str
    style: str
    most_rows: int

    def wrapped(self, page: Page) -> list[str]:
        return fold(page.plain(self.text), page.width - len(self.sign)) or [""]

    def drawn(self, page: Page) -> list[Strip]:
        parts, last = self.wrapped(page), self.most_rows - 1
        if len(parts) > last + 1:
            parts = [*parts[:last], shortened(" ".join(parts[last:]), page.width - len(self.sign))]
        signs = [self.sign, *[" " * len(self.sign)] * last]
        return [line(" ", (sign + part, self.style)) for sign, part in zip(signs, parts, strict=False)]


class ContextLine(LineView):
    """The file, the columns and the groups that a result is about."""

    text, button = "", "  ^e Settings "

    def show(self, text: str) -> None:
        self.text = text
        self.redraw()

    def draw(self, width: int, height: int) -> list[Strip]:
        room = max(width - len(self.button) - 1, 0)
        text = line((shortened(self.page(0).plain(self.text), room), MUTED))
        return [line(" ", fitted(text, room), (self.button, ACCENT))]


def _opening(verdict: str, page: Page) -> str:
    """Its first sentence, and as many more as fit on the same lines. It says so if some are left."""
    sentences = re.split(r"(?<=[.?]) (?=\S)", verdict)
    starts = [*(" ".join(sentences[:count]) + _MORE for count in range(1, len(sentences))), verdict]
    lines = [len(fold(page.plain(each), page.width)) for each in starts]
    return [each for each, count in zip(starts, lines, strict=True) if count == min(lines)][-1]


class Banner(LineView):
    """It does not shrink while a slider moves, or all below it would jump."""

    report: Report | None = None
    problem = moved = ""
    is_stale = is_whole = False
    """`is_whole` pins all of the verdict, even on a low screen."""
    _height = 0

    def show(self, report: Report | None, moved: str = "", *, keep_height: bool = False) -> None:
        self.report, self.moved = report, moved
        self._fit(keep_height)

    def show_problem(self, problem: str) -> None:
        if problem != self.problem:
            self.problem = problem
            self._fit(False)

    def _fit(self, keep_height: bool) -> None:
        needed = len(self.draw(self.size.width or self.app.size.width))
        if needed > self._height or (needed < self._height and not keep_height):
            self._height = needed
            self.refresh(layout=True)
        self.redraw()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        if width != self.size.width:
            self._height = len(self.draw(width))
        return self._height

    def _page(self, width: int) -> Page:
        return self.page(min(width - 2, _LONGEST_LINE))

    def _of_the_report(self, page: Page) -> list[_Remark]:
        if not self.report:
            return []
        verdict, *cautions = map(without_commands, [self.report.verdict, *self.report.cautions])
        is_low = self.app.size.height < _FEWEST_ROWS_FOR_ALL
        text = _opening(verdict, page) if is_low and not self.is_whole else verdict
        kept, rows = (1, 1 + (len(text) <= page.width)) if is_low else (3, 2)
        sign = f"! (1 of {len(cautions)}) " if is_low and cautions[1:] else "! "
        more = [f"{len(cautions) - kept} more are under Notes."] * (len(cautions) > kept > 1)
        bold, yellow = (MUTED, MUTED) if self.is_stale else ("bold", CAUTION)
        below = [_Remark(sign, each, yellow, rows) for each in cautions[:kept] + more]
        return [_Remark("", text, bold, 3 if is_low else 4), *below] if verdict else below

    def in_full(self) -> list[str]:
        """The verdict and the cautions, as far as it shows all of them."""
        page = self._page(self.size.width or self.app.size.width)
        return [each.text for each in self._of_the_report(page) if len(each.wrapped(page)) <= each.most_rows]

    def draw(self, width: int, height: int = 0) -> list[Strip]:
        page, problem = self._page(width), " ".join(self.problem.splitlines())
        own = [_Remark("! ", problem, f"bold {WRONG}", 6), _Remark("", self.moved, ACCENT, 3)]
        return [row for each in (*own, *self._of_the_report(page)) if each.text for row in each.drawn(page)]
