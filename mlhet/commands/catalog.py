"""The commands by name, and their options as data. The app builds its forms from these and runs them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

import typer

from mlhet.core.errors import InputError

if TYPE_CHECKING:
    from mlhet.commands.analysis import Outcome
    from mlhet.core.work import Work

COMMANDS = ("effect", "compare", "convert", "het", "itr", "run", "samples")
"""Each is the `app` of the module of that name in this package."""


@dataclass(frozen=True)
class Setting:
    """An option or an argument of a command."""

    flag: str
    """`--name`, or for an argument its name in capitals."""
    help: str
    default: str = ""
    required: bool = False
    choices: tuple[str, ...] = ()
    is_file: bool = False
    is_column: bool = False
    switches: tuple[str, ...] = ()
    """Of a yes-or-no option: the word for yes, and the word for no if there is one."""
    repeated: bool = False
    listed: bool = False
    """It takes several values as one word, with commas between them."""

    @property
    def is_argument(self) -> bool:
        return not self.flag.startswith("-")


@cache
def find_command(name: str) -> Any:
    """The parser of a command such as "effect" or "het plan". Its module is imported only now."""
    group, _, member = name.rpartition(" ")
    if group:
        return find_command(group).commands[member]
    commands = import_module(f"mlhet.commands.{name}").app
    commands.rich_markup_mode, commands._add_completion = None, False
    command = typer.main.get_command(commands)
    for each in (command, *getattr(command, "commands", {}).values()):  # or lists cut it off with "..."
        each.short_help = " ".join((each.help or "").partition("\n\n")[0].split())
    return command


def members_of(group: str) -> list[str]:
    return [f"{group} {name}" for name in find_command(group).commands]


def description_of(name: str) -> str:
    return find_command(name).help or ""


@cache
def settings_of(name: str) -> list[Setting]:
    """What decides a command's result: not how it is shown, nor the files that it writes."""
    from mlhet.commands.analysis import SHOWING

    return [
        _setting(parameter)
        for parameter in find_command(name).params
        if parameter.name not in SHOWING and not parameter.type_descriptor.parameter_info.writable
    ]


def _flag(parameter: Any) -> str:
    if parameter.param_type_name == "option":
        return max(parameter.opts, key=len)
    return re.findall(r"\w+", parameter.metavar or parameter.name)[0].upper()


def _setting(parameter: Any) -> Setting:
    flag, default = _flag(parameter), parameter.default
    switches = (flag, *parameter.secondary_opts) if getattr(parameter, "is_flag", False) else ()
    if isinstance(default, bool):
        default = "yes" if default else "no"
    return Setting(
        flag,
        " ".join((parameter.help or "").split()),
        default="" if default is None else f"{default:g}" if isinstance(default, float) else str(default),
        required=parameter.required,
        choices=("yes", "no") if switches else tuple(map(str, parameter.type_descriptor.choices or ())),
        is_file=parameter.type_descriptor.is_path and "DIR" not in (parameter.metavar or ""),
        is_column=(parameter.metavar or "").startswith(("COLUMN", "C,")),
        switches=switches,
        repeated=parameter.multiple or parameter.nargs != 1,
        listed="," in (parameter.metavar or ""),
    )


def usage_text(message: str) -> str:
    """A message of the parser, without its validator's jargon."""
    return re.sub(r"Value error, |, unable to parse string as an? \w+", "", message)


def analyse(name: str, arguments: Sequence[str], work: "Work") -> "Outcome":
    """Parse and compute exactly as `mlhet NAME ARGUMENTS` does, and show nothing."""
    command = find_command(name)
    try:
        given = command.make_context(name, list(arguments)).params
    except typer.TyperException as error:
        parameter = getattr(error, "param", None)
        message = usage_text(error.message or error.format_message())
        raise InputError(message, parameter and _flag(parameter)) from None
    return command.callback.analyse(given, work)
