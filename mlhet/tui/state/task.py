"""The commands that a pane offers, and the ways on from a result."""

from collections.abc import Callable
from typing import NamedTuple


class Task(NamedTuple):
    command: str
    title: str
    about: str = ""
    takes: str = ""
    """The flag of a saved rule or model, if it applies one. It then has a table of its own."""
    reads_table: bool = True


class Deed(NamedTuple):
    """Something to choose from a list: a next step, or an entry of the menu."""

    title: str
    about: str
    do: Callable[[], object]
