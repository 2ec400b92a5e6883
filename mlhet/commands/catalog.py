"""The commands by name. The shell's parser and the app's forms are both made from these."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from mlhet.commands.command import Command, Group, Outcome
from mlhet.core.data.options import Setting
from mlhet.core.errors import InputError
from mlhet.core.work import Work

COMMANDS = ("effect", "compare", "calibration", "power", "convert", "het", "itr", "run")
"""Each is a command or a group, under its own name in the module of that name."""


def find(name: str) -> Command | Group:
    """Such as "effect", "het" or "het plan". Its module is imported only now."""
    first, _, member = name.partition(" ")
    found = getattr(import_module(f"mlhet.commands.{first}"), first)
    return found.members[member] if member else found


def find_command(name: str) -> Command:
    found = find(name)
    if isinstance(found, Group):
        raise KeyError(f"{name} is a group of commands")
    return found


def members_of(name: str) -> list[str]:
    """The full names of a group's commands; of a single command, its own."""
    found = find(name)
    return [f"{name} {member}" for member in found.members] if isinstance(found, Group) else [name]


def description_of(name: str) -> str:
    return find(name).description


def settings_of(name: str) -> list[Setting]:
    """What decides a command's result, which leaves out the files that it writes."""
    return [setting for setting in find_command(name).settings if setting.option.role != "output"]


def analyse(name: str, typed: Mapping[str, Sequence[str]], work: Work) -> Outcome:
    """Compute what `mlhet NAME` does with these words after each flag. A switch is "yes" or "no"."""
    given = {setting.name: value_typed(setting, typed.get(setting.flag, ())) for setting in settings_of(name)}
    return find_command(name).analyse(given, work)


def value_typed(setting: Setting, words: Sequence[str]) -> Any:
    if not words:
        if setting.required:
            raise InputError(f"{setting.flag} is needed. {setting.option.help}", setting.flag)
        return None
    if setting.switches:
        return words[0] == "yes"
    values: Sequence[Any] = [Path(word) for word in words] if setting.kind is Path else words
    if setting.repeated:
        return list(values)
    return ",".join(words) if setting.listed else values[0]
