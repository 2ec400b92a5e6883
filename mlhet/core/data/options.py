"""An option is declared once. The command's flag, the app's control and the API's check all come from it.

    Folds = Annotated[int, Option("Folds", "Folds of the cross-validation.", low=2, high=100)]

Such a type annotates a keyword of a `@checked` function, or a field of an `Options` dataclass where
several travel together. This module imports no numerics, so that the app and `--help` start quickly.
"""

import inspect
import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields, is_dataclass
from functools import cache, wraps
from numbers import Real
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, ParamSpec, Self, TypeVar, Union, get_args, get_origin

from mlhet.core.errors import InputError, flag_of, listing

Keywords = ParamSpec("Keywords")
Returned = TypeVar("Returned")

Role = Literal["", "column", "level", "input", "output", "folder"]
"""What the option names: a table's column, a value in a column, a file to read or to write, or a folder."""


@dataclass(frozen=True)
class Option:
    label: str
    """A few plain words, for the app."""
    help: str
    _: KW_ONLY
    metavar: str = ""
    """The value's name in `--help`. A comma in it, as in `C,...`, says that one word may list several."""
    low: float = -math.inf
    high: float = math.inf
    """Limits that are themselves allowed."""
    above: float = -math.inf
    below: float = math.inf
    """Limits that are not."""
    choices: tuple[str, ...] = ()
    """Not needed where the type is a `Literal`."""
    parse: Callable[[Any], Any] | None = None
    """Checks and converts a value that the fields above cannot describe, typed or given in Python."""
    unset: str = ""
    """What happens when an option whose default is None is left out."""
    role: Role = ""
    level_of: str = ""
    """For a level, the flag of the column that it is a value of."""
    argument: bool = False
    """On the command line it has a place, not a flag."""
    rare: bool = False
    """The app keeps it out of sight until it is asked for."""
    slider: tuple[float, float, float] | None = None
    """The ends and the step of a slider. A typed number may lie beyond the ends."""


@dataclass(frozen=True)
class Setting:
    """An option under the name, type and default that one function or group gives it."""

    name: str
    option: Option
    kind: type
    """bool, int, float, str or Path; `object` for anything else, which a shell gives as text."""
    default: Any = None
    required: bool = False
    repeated: bool = False
    choices: tuple[str, ...] = ()

    @property
    def flag(self) -> str:
        """`--name`, or for an argument its name in capitals."""
        return self.option.metavar if self.option.argument else flag_of(self.name)

    @property
    def listed(self) -> bool:
        return "," in self.option.metavar

    @property
    def switches(self) -> tuple[str, ...]:
        """Of a yes-or-no option: the flag for yes, and the flag for no unless that is the default."""
        if self.kind is not bool:
            return ()
        return (self.flag,) if self.default is False else (self.flag, f"--no-{self.flag[2:]}")

    @property
    def allowed(self) -> str:
        """The values that it takes, in words."""
        if self.choices:
            return f"one of {listing(self.choices)}"
        option = self.option
        noun = {bool: "true or false", int: "a whole number", float: "a number"}.get(self.kind, "text")
        if math.isfinite(option.low) and math.isfinite(option.high):
            return f"{noun} from {_limit(option.low)} to {_limit(option.high)}"
        ends = {
            "above": option.above,
            "of at least": option.low,
            "below": option.below,
            "of at most": option.high,
        }
        limits = " and ".join(f"{words} {_limit(end)}" for words, end in ends.items() if math.isfinite(end))
        return f"{noun} {limits.replace('and of', 'and')}".strip()

    def checked(self, value: Any) -> Any:
        """The value in this option's own type. It may be given as it was typed."""
        is_blank = value is None or (isinstance(value, str) and not value and self.kind in (int, float))
        if is_blank and self.default is None and not self.required:
            return None
        if self.option.parse:
            return self.option.parse(value)
        if self.kind is Path and isinstance(value, list | tuple):
            return type(value)(map(user_path, value))
        if self.kind is Path and isinstance(value, str | os.PathLike) and value:
            return user_path(value)
        if self.repeated or (self.kind in (str, Path, object) and not self.choices):
            return value
        if self.kind is bool and str(value) in ("True", "False", "1", "0"):
            return str(value) in ("True", "1")
        if self.choices and isinstance(value, str):
            for choice in self.choices:
                if choice.casefold() == value.strip().casefold():
                    return choice
        number = _as_kind(value, self.kind) if self.kind in (int, float) else math.nan
        if self._within_limits(number):
            return number
        is_percentage = min(self.option.high, self.option.below) == 1 and 2 <= number < 100
        hint = f" For {number:g}%, give {number / 100:g}." if is_percentage else ""
        raise InputError(f"{self.flag} must be {self.allowed}, not {listing([value])}.{hint}", self.flag)

    def _within_limits(self, number: float) -> bool:
        return (
            self.option.low <= number <= self.option.high and self.option.above < number < self.option.below
        )


def user_path(path: str | os.PathLike[str]) -> Path:
    """With ~ as the home folder. No shell has expanded it in --output=~/x.csv, in the app or in Python."""
    return Path(os.path.expanduser(path))  # noqa: PTH111, which fails on ~nobody


def _limit(end: float) -> str:
    return f"{end:,}" if isinstance(end, int) else f"{end:,.10g}"


def as_number(value: Any) -> float:
    """NaN for anything that is not a number or the text of one."""
    try:
        return math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _as_kind(value: Any, kind: type) -> float:
    number = as_number(value) + 0.0  # which makes -0.0 the same setting as 0.0
    if kind is float:
        return number
    if not number.is_integer():
        return math.nan
    # A seed may be too long to pass through a float.
    return int(value) if isinstance(value, Real) or str(value).strip().isdecimal() else int(number)


def setting_of(name: str, hint: Any, default: Any, option: Option | None = None) -> Setting | None:
    """None unless `hint` carries an `Option`, or one is given."""
    kinds, pending = [], [hint]
    while pending:
        each = pending.pop()
        if get_origin(each) is Annotated:
            option = next((note for note in each.__metadata__ if isinstance(note, Option)), option)
            pending.append(each.__origin__)
        elif get_origin(each) in (Union, UnionType):
            pending += get_args(each)
        elif each is not NoneType:
            kinds.append(each)
    if option is None:
        return None
    literals = tuple(word for each in kinds if get_origin(each) is Literal for word in get_args(each))
    lists = [each for each in kinds if get_origin(each) in (Sequence, list)]
    kind = get_args(lists[0])[0] if lists else kinds[0] if len(kinds) == 1 else object
    required = default is inspect.Parameter.empty
    return Setting(
        name,
        option,
        kind if kind in (bool, int, float, str, Path) else object,
        None if required else default,
        required,
        repeated=bool(lists),
        choices=literals or option.choices,
    )


def settings_in(owner: Callable[..., Any]) -> tuple[Setting, ...]:
    """The declared options among a function's parameters or a group's fields."""
    return _settings_in(owner)


@cache
def _settings_in(owner: Any) -> tuple[Setting, ...]:
    in_fields = (
        {each.name: each.metadata.get("option") for each in fields(owner)} if is_dataclass(owner) else {}
    )
    found = (
        setting_of(name, parameter.annotation, parameter.default, in_fields.get(name))
        for name, parameter in inspect.signature(owner).parameters.items()
    )
    return tuple(setting for setting in found if setting)


def checked(function: Callable[Keywords, Returned]) -> Callable[Keywords, Returned]:
    """Check each argument of a public function that is declared as an option, before the function runs."""
    signature = inspect.signature(function)

    @wraps(function)
    def checking(*args: Keywords.args, **kwargs: Keywords.kwargs) -> Returned:
        call = signature.bind(*args, **kwargs)
        for setting in settings_in(function):
            if setting.name in call.arguments:
                call.arguments[setting.name] = setting.checked(call.arguments[setting.name])
        return function(*call.args, **call.kwargs)

    return checking


@dataclass(frozen=True)
class Options:
    """The base of options that travel together. They are checked when the group is made.

    To check fields against each other, override `__post_init__` and call this one first.
    """

    def __post_init__(self) -> None:
        for setting in settings_in(type(self)):
            object.__setattr__(self, setting.name, setting.checked(getattr(self, setting.name)))

    @classmethod
    def among(cls, values: Mapping[str, Any]) -> Self:
        """The group from those of `values` that are its own, such as a public function's `locals()`."""
        return cls(**{each.name: values[each.name] for each in fields(cls) if each.name in values})

    def changed(self) -> dict[str, Any]:
        """The options that are not at their defaults."""
        values = {each.name: (getattr(self, each.name), each.default) for each in fields(self)}
        return {name: value for name, (value, default) in values.items() if value != default}

    def refuse(self, reason: str) -> None:
        """For a group that would be ignored: giving one of its options is more likely a mistake."""
        for name in self.changed():
            raise InputError(f"{flag_of(name)} {reason}.", flag_of(name))


Seed = Annotated[
    int, Option("Random seed", "The same seed gives the same result.", low=0, high=2**64 - 1, rare=True)
]
Jobs = Annotated[
    int | None,
    Option("Cores", "Cores to use.", low=1, high=1024, unset="all that this process may use", rare=True),
]
