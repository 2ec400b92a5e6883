"""The line of panes at the top and the line of keys at the bottom."""

from collections.abc import Sequence
from itertools import accumulate

from textual import events
from textual.binding import Binding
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
        if (index := _item_at(event.x, self._tabs())) is not None:
            await self.app.run_action(f"show({self.panes[index][0]!r})")


class KeyBar(Widget):
    """Textual's footer remounts a widget for each key whenever the focus moves; this redraws one line."""

    bindings: reactive[tuple[Binding, ...]] = reactive(())

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, self._read_bindings)
        self._read_bindings()

    def _read_bindings(self, *_: object) -> None:
        active = reversed(self.screen.active_bindings.values())  # so that an action's first key stands
        shown = {each.binding.description: each.binding for each in active if each.binding.show}
        self.bindings = tuple(sorted(shown.values(), key=_place))

    def _items(self) -> list[Content]:
        items = [
            Content.assemble(
                (binding.key_display or binding.key, "bold $text-accent"), f" {binding.description} "
            )
            for binding in self.bindings
        ]
        roomy = sum(item.cell_length + 1 for item in items) <= self.size.width + 2
        return [item + " " * roomy for item in items]

    def render(self) -> Content:
        return Content("").join(self._items())

    def on_click(self, event: events.Click) -> None:
        if (index := _item_at(event.x, self._items())) is not None:
            self.app.simulate_key(self.bindings[index].key)


def _item_at(column: int, items: Sequence[Content]) -> int | None:
    edges = accumulate(item.cell_length for item in items)
    return next((index for index, edge in enumerate(edges) if column < edge), None)


def _place(binding: Binding) -> int:
    """The keys that every pane has keep their order, after the pane's own."""
    order = ("Run", "Cancel", "Open", "Save", "Copy", "Command", "Menu", "Help", "Quit")
    return order.index(binding.description) if binding.description in order else -1
