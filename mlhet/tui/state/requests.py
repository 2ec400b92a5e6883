"""What a pane asks of the app."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from textual.message import Message

from mlhet.tui.state.sitting import Against

if TYPE_CHECKING:
    from mlhet.tui.state.finished import Finished
    from mlhet.tui.state.tables import OpenTable


@dataclass
class Visit(Message):
    """Go to a pane, and bring these along."""

    pane: str
    command: str = ""
    values: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    table: "OpenTable | None" = None
    against: Against | None = None
    finished: "Finished | None" = None
    """A result from the history."""


@dataclass
class OpenFiles(Message):
    """Read these files, and only if that works, go on with them."""

    paths: Sequence[str]
    pane: str = ""
    """By default, the one that suits them."""
    values: Mapping[str, Sequence[str]] = field(default_factory=dict)
    command: str = ""
    against: Against | None = None
