"""A titled frame around some lines."""

from rich.cells import cell_len
from textual.strip import Strip

from mlhet.tui.theme import ACCENT, FAINT, MUTED
from mlhet.tui.widgets.lines import BLANK, fitted, line, shortened

FRAME_ACROSS, FRAME_DOWN = 4, 2
"""The cells that a frame takes, with the space inside it."""


def frame(
    rows: list[Strip], width: int, height: int, title: str, remark: str, is_active: bool
) -> list[Strip]:
    """The active frame's title is marked as well as coloured."""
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
    return [top, *(line(left, row, " " * (inner - row.cell_length), right) for row in rows), foot]
