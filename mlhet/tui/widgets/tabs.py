"""Tabs on one line. Textual's own take two, and mount a widget for each name."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual import events
from textual.message import Message
from textual.strip import Strip

from mlhet.tui.theme import ACCENT, MUTED
from mlhet.tui.widgets.lines import LineView, fitted, line, part_at


class TabStrip(LineView):
    @dataclass
    class TabChosen(Message):
        index: int

    names: Sequence[str] = ()
    current = 0
    asides: Sequence[str] = ()
    """A remark for the right end, in ever shorter forms."""
    trail: Sequence[str] = ()
    """What has been opened from the current tab, which then stands in place of the others."""

    def show(self, names: Sequence[str], current: int) -> None:
        self.names, self.current = names, current
        self.redraw()

    def _items(self, width: int) -> list[Strip]:
        """Tabs at the start give way until the current one is in sight."""
        plain, chosen = self.page(width).plain, f"bold {ACCENT}"
        items = [
            line((f"[{plain(name)}]", chosen) if at == self.current else (f" {plain(name)} ", MUTED))
            for at, name in enumerate(self.names)
        ]
        for at in range(self.current):
            if line(*items[: self.current + 2]).cell_length > width:
                items[at] = line(("" if at else "‹", MUTED))
        return items

    def draw(self, width: int, height: int) -> list[Strip]:
        if self.trail:
            *before, last = map(self.page(width).plain, (self.names[self.current], *self.trail))
            tabs = line(*((f" {name} ›", MUTED) for name in before), (f" {last}", f"bold {ACCENT}"))
        else:
            tabs = line(*self._items(width))
        for aside in self.asides:
            if tabs.cell_length < (room := width - len(aside) - 1):
                return [line(fitted(tabs, room), (aside, ACCENT))]
        end = line(("›" * (tabs.cell_length > width), MUTED), ("".join(self.asides[-1:]), ACCENT))
        return [line(fitted(tabs, width - end.cell_length), end)]

    def step(self, step: int) -> None:
        if self.names:
            self.post_message(self.TabChosen((self.current + step) % len(self.names)))

    def on_click(self, event: events.Click) -> None:
        index = self.current if self.trail else part_at(event.x, self._items(self.size.width))
        if index is not None:
            self.post_message(self.TabChosen(index))
