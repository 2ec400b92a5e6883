"""The line of panes at the top and the line of keys at the bottom."""

from collections.abc import Sequence

from textual import events
from textual.content import Content
from textual.reactive import reactive
from textual.widget import Widget


class PaneBar(Widget):
    current = reactive("")

    def __init__(self, panes: Sequence[tuple[str, str]]) -> None:
        """`panes` are names with their keys."""
        super().__init__()
        self.panes = panes

    def _tabs(self) -> list[Content]:
        roomy = self.size.width >= 78
        return [
            Content(f"[{key} {name}]").stylize("bold reverse")
            if name == self.current
            else Content.assemble((f" {key}", "bold $text-accent"), f" {name} " if roomy else " ")
            for name, key in self.panes
        ]

    def render(self) -> Content:
        return Content("").join(self._tabs())

    async def on_click(self, event: events.Click) -> None:
        edge = 0
        for (name, _), tab in zip(self.panes, self._tabs(), strict=True):
            edge += tab.cell_length
            if event.x < edge:
                await self.app.run_action(f"show({name!r})")
                return


class KeyBar(Widget):
    """Textual's footer remounts a widget for each key whenever the focus moves; this redraws one line."""

    keys: reactive[tuple[tuple[str, str], ...]] = reactive(())

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, self._read_keys)
        self._read_keys()

    def _read_keys(self, *_: object) -> None:
        shown = [active.binding for active in self.screen.active_bindings.values() if active.binding.show]
        keys = {binding.description: binding.key_display or binding.key for binding in shown}
        self.keys = tuple(sorted(((key, name) for name, key in keys.items()), key=_place))

    def render(self) -> Content:
        items = [Content.assemble((key, "bold $text-accent"), f" {name}") for key, name in self.keys]
        roomy = sum(item.cell_length + 2 for item in items) <= self.size.width + 2
        return Content("  " if roomy else " ").join(items)


def _place(key: tuple[str, str]) -> int:
    """The keys that every pane has keep their order, after the pane's own."""
    order = ("Run", "Cancel", "Open", "Save", "Copy", "Command", "Menu", "Help", "Quit")
    return order.index(key[1]) if key[1] in order else -1
