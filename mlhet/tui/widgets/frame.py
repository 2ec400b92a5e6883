"""A titled frame around some lines."""

from collections.abc import Mapping

from rich.cells import cell_len
from textual.strip import Strip

from mlhet.tui.theme import ACCENT, FAINT, MUTED
from mlhet.tui.widgets.lines import BLANK, fitted, line, shortened

FRAME_ACROSS, FRAME_DOWN = 4, 2
"""The cells that a frame takes, with the space inside it."""


def frame(
    rows: list[Strip],
    width: int,
    height: int,
    title: str,
    remark: str,
    is_active: bool,
    signs: Mapping[int, str] = {},
) -> list[Strip]:
    """The active frame's title is marked as well as coloured. `signs` stand in the margins of some rows."""
    edge = ACCENT if is_active else FAINT
    title, remark = (text and f" {shortened(text, max(width - 6, 0))} " for text in (title, remark))
    top = line(
        ("╭" + ("▸" if is_active else "─"), edge),
        (title, f"bold {ACCENT}" if is_active else "bold"),
        ("─" * (width - 3 - cell_len(title)) + "╮", edge),
    )
    foot = line(("╰" + "─" * (width - 3 - cell_len(remark)), edge), (remark, MUTED), ("─╯", edge))
    left, right, inner = line(("│ ", edge)), line((" │", edge)), width - FRAME_ACROSS
    rows = [*rows, *[BLANK] * height][: max(height - FRAME_DOWN, 0)]
    rows = [row if row.cell_length <= inner else fitted(row, inner) for row in rows]
    lefts = (line(("│", edge), (signs[at], ACCENT)) if at in signs else left for at in range(len(rows)))
    body = (
        line(at, row, " " * (inner - row.cell_length), right) for at, row in zip(lefts, rows, strict=True)
    )
    return [top, *body, foot]
