"""A study's parameters: options like any other, in a form that keeps a study to one short module."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self, TypeAlias

from mlhet.core.data.options import Option, Options
from mlhet.core.errors import InputError, listing

Value: TypeAlias = bool | int | float | str | None


def parameter(
    default: Value,
    help: str,
    *,
    label: str = "",
    choices: Sequence[str] = (),
    low: float = -math.inf,
    high: float = math.inf,
    unset: str = "",
    rare: bool = False,
) -> Any:
    """A field of a `Parameters` dataclass. The keywords are those of `Option`."""
    option = Option(
        label or help.partition(".")[0],
        help,
        choices=tuple(choices),
        low=low,
        high=high,
        unset=unset,
        rare=rare,
    )
    return field(default=default, metadata={"option": option})


@dataclass(frozen=True)
class Parameters(Options):
    """The base of a study's frozen dataclass, whose fields are made by `parameter`.

    A field is a bool, int, float or str, or one of them `| None` with the default None.
    """

    @classmethod
    def from_values(cls, values: Mapping[str, object]) -> Self:
        """The defaults, with `values` in their place."""
        names = [each.name for each in fields(cls)]
        if unknown := [name for name in values if name not in names]:
            raise InputError(f"This study has no parameter {listing(unknown)}. It has: {listing(names, 30)}.")
        return cls(**values)
