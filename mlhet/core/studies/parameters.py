"""A study's parameters: declared once, then checked here and offered by the command and the app."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any, Self, TypeAlias, get_args, get_type_hints

from mlhet.core.errors import InputError, flag_of, listing

Value: TypeAlias = bool | int | float | str | None


def parameter(
    default: Value,
    help: str,
    *,
    choices: Sequence[str] = (),
    low: float = -math.inf,
    high: float = math.inf,
) -> Any:
    """A field of a `Parameters` dataclass. `low` and `high` are themselves allowed."""
    return field(
        default=default, metadata={"help": help, "choices": tuple(choices), "low": low, "high": high}
    )


@dataclass(frozen=True)
class Option:
    """One parameter, as a command or a form needs to know it."""

    name: str
    kind: type
    """bool, int, float or str."""
    default: Value
    """None means that the study chooses the value, and that the option may be left empty."""
    help: str
    choices: tuple[str, ...] = ()
    low: float = -math.inf
    high: float = math.inf

    @property
    def flag(self) -> str:
        return flag_of(self.name)

    @property
    def allowed(self) -> str:
        """The values that it takes, in words."""
        if self.choices:
            return f"one of {listing(self.choices)}"
        words = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}[self.kind]
        if self.low > -math.inf and self.high < math.inf:
            return f"{words} from {self.low:,.10g} to {self.high:,.10g}"
        if self.low > -math.inf:
            return f"{words} of at least {self.low:,.10g}"
        return f"{words} of at most {self.high:,.10g}" if self.high < math.inf else words

    def checked(self, value: object) -> Any:
        """The value in this option's own type. A number may be given as the text typed in a form."""
        if value in (None, "") and self.default is None:
            return None
        if self.kind is bool and value in (True, False):
            return bool(value)
        if self.kind is str and isinstance(value, str) and (not self.choices or value in self.choices):
            return str(value)
        if self.kind in (int, float):
            number = _number(value)
            whole_enough = self.kind is float or number.is_integer()
            if math.isfinite(number) and self.low <= number <= self.high and whole_enough:
                return self.kind(number + 0.0)  # adding 0.0 makes -0.0 the same setting as 0.0
        raise InputError(f"{self.flag} must be {self.allowed}, not {listing([repr(value)])}.", self.flag)


def _number(value: object) -> float:
    try:
        return float(value) if isinstance(value, Real | str) and not isinstance(value, bool) else math.nan
    except (ValueError, OverflowError):
        return math.nan


@dataclass(frozen=True)
class Parameters:
    """The base of a study's frozen dataclass, whose fields are made by `parameter`.

    A field is a bool, int, float or str, or one of them `| None` with the default None. To check fields
    against each other, override `__post_init__` and call this one first.
    """

    def __post_init__(self) -> None:
        for option in self.options():
            object.__setattr__(self, option.name, option.checked(getattr(self, option.name)))

    @classmethod
    def options(cls) -> list[Option]:
        kinds = {name: (get_args(hint) or [hint])[0] for name, hint in get_type_hints(cls).items()}
        defaults: dict[str, Any] = {each.name: each.default for each in fields(cls)}
        return [Option(f.name, kinds[f.name], defaults[f.name], **f.metadata) for f in fields(cls)]

    @classmethod
    def from_values(cls, values: Mapping[str, object]) -> Self:
        """The defaults, with `values` in their place."""
        names = [each.name for each in fields(cls)]
        if unknown := [name for name in values if name not in names]:
            raise InputError(f"This study has no parameter {listing(unknown)}. It has: {listing(names, 30)}.")
        return cls(**values)

    def changed(self) -> dict[str, Value]:
        """The parameters that are not at their defaults."""
        return {f.name: getattr(self, f.name) for f in fields(self) if getattr(self, f.name) != f.default}
