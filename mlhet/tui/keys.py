"""Keys are declared as rows: the keys, their action, a name, and the words by which the menu finds them."""

from textual.binding import Binding, BindingType

FOOTER = (
    *("Analyse", "Leave out", "Only this", "Choose", "Mark several", "Mark all listed", "Start", "Resume"),
    *("Reopen", "Mark, compare", "On another file", "Move", "Threshold", "Pin", "Filter rows", "Join"),
    *("Kind", "Back", "Close", "Cancel", "Undo", "Next", "Tabs", "Save", "Help", "Open", "Default", "Menu"),
    *("Earlier runs", "Settings", "Sort", "Filter", "Open a file", "Run", "Quit", "Command", "Copy"),
)
"""The names that the last line shows, in this order and as far as it has room."""
_SHOWN_AS = {"escape": "Esc", "delete": "Del", "slash": "/", "right_square_bracket": "[ ]"}
_SHOWN_AS |= {"right": "Left/Right", "down": "Up/Down"}


def keys(*rows: tuple[str, ...], priority: bool = False) -> list[BindingType]:
    def binding(key: str, action: str, name: str = "", about: str = "") -> Binding:
        first = key.split(",")[0].replace("ctrl+", "^")
        shown = _SHOWN_AS.get(first, first.capitalize() if first[1:] else first)
        return Binding(key, action, name, key_display=shown, tooltip=about, priority=priority)

    return [binding(*row) for row in rows]
