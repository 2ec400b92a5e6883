"""A question with the answers to choose from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(frozen=True)
class Offer:
    question: str
    names: Sequence[str]
    details: Mapping[str, str] = field(default_factory=dict)
    """A few words beside a name."""
    chosen: Sequence[str] = ()
    many: bool = False
    adds: bool = False
    """Whether Enter adds the highlighted name to those chosen before, and does not replace them."""
    reason: str = ""
    """Why it is asked, or what the answer is for."""
    takes_text: bool = False
    """Whether what is typed will do when no name matches, as a pattern of columns does."""


class Deed(NamedTuple):
    """An answer that is something to do: a next step, say, or an entry of the menu."""

    title: str
    about: str
    do: Callable[[], object]
