"""The line of panes at the top, and the lines of the hint and the keys at the bottom."""

from collections.abc import Sequence
from dataclasses import replace

from rich.cells import cell_len, set_cell_size
from textual import events
from textual.binding import Binding
from textual.strip import Strip

from mlhet.tui.keys import FOOTER
from mlhet.tui.shell import shell_of
from mlhet.tui.theme import ACCENT, MUTED, WRONG
from mlhet.tui.widgets.lines import LineView, line, part_at, shortened

_MOST_LINES = 4
_MORE = " F1"
_RAISED = str.maketrans("23456789", "²³⁴⁵⁶⁷⁸⁹")


class PaneBar(LineView):
    def __init__(self, names: Sequence[str]) -> None:
        """The first is the start screen, which goes by the product's name. The others have F2 and so on."""
        super().__init__()
        self.names, self.current = names, names[0]
        self.progress: dict[str, str] = {}
        """A word on the job of each pane that has one."""

    def show_progress(self, name: str, word: str) -> None:
        self.progress = {name: word for name, word in (self.progress | {name: word}).items() if word}
        self.redraw()

    def _items(self, width: int) -> list[Strip]:
        """The fullest form that fits."""
        brand = line((" mlhet ", f"bold {ACCENT}" + " reverse" * (self.current == self.names[0])))
        numbered = list(enumerate(self.names[1:], 2))
        full = [self._tab(f"F{key} ", name) for key, name in numbered]
        short = [self._tab(str(key).translate(_RAISED), name) for key, name in numbered]
        least = [self._tab(f"F{key}", name * (name == self.current)) for key, name in numbered]
        forms = [brand, *full], [brand, *short], [line(), *short], [line(), *least]
        return next((form for form in forms if line(*form).cell_length <= width), forms[-1])

    def _tab(self, key: str, name: str) -> Strip:
        progress = (f" {self.progress[name]}" if name in self.progress else "", f"bold {ACCENT}")
        if name == self.current:
            return line((f"[{key}{name}{progress[0]}]", f"bold reverse {ACCENT}"))
        return line(" ", (key, ACCENT), name, progress, " ")

    def draw(self, width: int, height: int) -> list[Strip]:
        return [line(*self._items(width))]

    async def on_click(self, event: events.Click) -> None:
        if (index := part_at(event.x, self._items(self.size.width))) is not None:
            await self.app.run_action(f"show({self.names[index]!r})")


class HintLine(LineView):
    """What is highlighted, what just happened, or how far a job is."""

    term, text, style, _lines = "", "", MUTED, 1

    def show(self, text: str, style: str = MUTED, term: str = "", lines: int = 1) -> None:
        self.term, self.text, self.style = term and f"{term}: ", text, style
        if lines != self._lines:
            self.styles.height = self._lines = lines
        self.redraw()

    def show_message(self, message: str) -> None:
        """A problem, which starts with "!", takes the lines that it needs."""
        if message.startswith("!"):
            lines = len(self.page(self.app.size.width - 2).wrap(message))
            self.show(message, f"bold {WRONG}", lines=min(lines, _MOST_LINES))
        else:
            self.show(message, ACCENT)

    def draw(self, width: int, height: int) -> list[Strip]:
        page = self.page(width - 2)
        term, text = page.plain(self.term), page.plain(self.text)
        if height > 1:
            return [line(" ", (row.plain, self.style)) for row in page.wrap(text)]
        room = width - 2 - cell_len(term)
        if term and cell_len(text) > room:
            text = _whole_sentences(text, room - len(_MORE))
            return [line(" ", (term, "bold"), (text, self.style), (_MORE, ACCENT))]
        return [line(" ", (term, "bold"), (shortened(text, room), self.style))]


def _whole_sentences(text: str, room: int) -> str:
    """As many as fit. Of a first one that does not, whole words."""
    start = set_cell_size(text, max(room, 0))
    sentences, stop, _ = start.rpartition(". ")
    return f"{sentences}." if stop else f"{start.rpartition(' ')[0].rstrip(',:;')}…"


class KeyBar(LineView):
    """Textual's footer remounts a widget for each key whenever the focus moves; this redraws one line."""

    keys: Sequence[Binding] = ()

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, self._read_keys)
        self._read_keys()

    def _read_keys(self, *_: object) -> None:
        """Ctrl+G goes by the name of the step that it would take."""
        active = {key.description: key for _, key, *_ in reversed(self.screen.active_bindings.values())}
        if (onward := active.pop("Next", None)) and (steps := shell_of(self).pane.next_steps()):
            active["Next"] = replace(onward, description=steps[0].title + "…" * (len(steps) > 1))
        self.keys = [active[name] for name in FOOTER if name in active]
        self.redraw()

    def _items(self, width: int) -> list[Strip]:
        """As many as fit; the menu has them all. In ASCII the arrows would look like other keys."""
        page = self.page(0)
        names = (
            page.pick("←→", "Left/Right") if key.key == "right" else key.key_display for key in self.keys
        )
        items = [
            line(" ", (name or "", f"bold {ACCENT}"), f" {page.plain(key.description)} ")
            for name, key in zip(names, self.keys, strict=True)
        ]
        return items[: part_at(width + 1, items)]

    def draw(self, width: int, height: int) -> list[Strip]:
        return [line(*self._items(width))]

    def on_click(self, event: events.Click) -> None:
        if (index := part_at(event.x, self._items(self.size.width))) is not None:
            self.app.simulate_key(self.keys[index].key)
