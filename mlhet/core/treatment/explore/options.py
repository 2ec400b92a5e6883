"""The options that fit the subgroups of `itr explore` to a paper."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from mlhet.core.data.options import Option

_CONTROL = Option(
    "Control arm",
    "The arm that each other arm is compared with.",
    metavar="ARM",
    unset="the best arm is compared with the others",
    role="level",
    level_of="--arm",
)
_CUTS = Option(
    "Cut-points",
    "A marker's own subgroups, as in age=65,75. A patient at a cut-point belongs below it.",
    metavar="MARKER=X",
    unset="round values near the quantiles",
)

Control = Annotated[str | None, _CONTROL]
Cuts = Annotated[Sequence[str] | None, _CUTS]
CutsInPython = Annotated[Mapping[Any, Any] | Sequence[str] | str | None, _CUTS]
