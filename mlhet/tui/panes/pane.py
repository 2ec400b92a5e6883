"""What every pane has: values, a place for a report, a status line, and help."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, ClassVar, cast

from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from mlhet.tui.command_line import Values
from mlhet.views.text import plain

if TYPE_CHECKING:
    from mlhet.tui.app import MlhetApp


class Pane(Widget):
    ABOUT: ClassVar[str]
    """What the pane is for. It stands in for the first result, and is part of the help."""

    def __init__(self, values: Values) -> None:
        super().__init__()
        self.values = values
        self.status = Static(classes="status")

    @property
    def mlhet(self) -> "MlhetApp":
        return cast("MlhetApp", self.app)

    def enter(self) -> None:
        """The pane has come into view, or its values were set from outside."""
        raise NotImplementedError

    def reset(self) -> None:
        """The values have been replaced: whatever was computed from the old ones must go."""

    def values_for(self, paths: tuple[str, ...]) -> Values | None:
        """The values that open these files here, or None to leave them to the Files pane."""
        return None

    def say(self, message: str) -> None:
        if (line := Content(plain(message, self.mlhet.ascii_only))) != self.status.content:
            self.status.update(line, layout=False)

    def glossary(self) -> Mapping[str, str]:
        """The pane's measures in plain words, by the label that they have in its report."""
        return {}

    def in_focus(self) -> tuple[str, str] | None:
        """The name and the explanation of the measure or field that has the focus."""
        return None

    def menu(self) -> Iterable[tuple[str, str, Callable[[], object]]]:
        """Title, help and action of what the command palette offers here besides the keys."""
        return ()
