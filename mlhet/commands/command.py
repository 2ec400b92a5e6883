"""A command: a function that loads, computes and returns a result, and whose parameters are its options."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from mlhet.core.data.options import Option, Options, Setting, settings_in
from mlhet.core.result import Result
from mlhet.core.work import Work

Force = Annotated[
    bool, Option("Replace files", "Replace a file even if it is not an earlier result.", rare=True)
]
"""A parameter of every command that writes a file itself."""


class Outcome(NamedTuple):
    result: Result
    options: Mapping[str, Any]
    """The value of each setting, by name: what reproduces the result."""


@dataclass(frozen=True)
class Command:
    """A parameter of `compute` is a declared option, an `Options` group, or `work`, which a bar follows."""

    compute: Callable[..., Result]
    description: str
    examples: Sequence[str]

    @cached_property
    def _parameters(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.compute).parameters

    @cached_property
    def _groups(self) -> dict[str, type[Options]]:
        hints = {name: parameter.annotation for name, parameter in self._parameters.items()}
        return {
            name: hint for name, hint in hints.items() if inspect.isclass(hint) and issubclass(hint, Options)
        }

    @cached_property
    def settings(self) -> list[Setting]:
        """In the order of the parameters, with each group's fields in the group's place."""
        own = {setting.name: [setting] for setting in settings_in(self.compute)}
        in_groups = {name: settings_in(group) for name, group in self._groups.items()}
        return [setting for name in self._parameters for setting in in_groups.get(name, own.get(name, ()))]

    @property
    def reports_progress(self) -> bool:
        return "work" in self._parameters

    def analyse(self, given: Mapping[str, Any], work: Work) -> Outcome:
        """`given` has values by name, as they were typed. What it lacks is at its default."""
        given = {name: value for name, value in given.items() if value is not None}
        values = {
            setting.name: setting.checked(given.get(setting.name, setting.default))
            for setting in self.settings
        }
        arguments = {
            **values,
            **{name: group.among(values) for name, group in self._groups.items()},
            "work": work,
        }
        return Outcome(self.compute(**{name: arguments[name] for name in self._parameters}), values)


def command(*examples: str) -> Callable[[Callable[..., Result]], Command]:
    """Make a function a command. Its docstring and the examples are its help."""
    return lambda compute: Command(compute, " ".join((compute.__doc__ or "").split()), examples)


@dataclass(frozen=True)
class Group:
    """Commands under one word, such as `het`."""

    description: str
    examples: Sequence[str]
    members: Mapping[str, Command]


def paths_among(values: Iterable[object]) -> Iterator[Path]:
    for value in values:
        if isinstance(value, list | tuple):
            yield from paths_among(value)
        elif isinstance(value, Path):
            yield value
