"""The errors that are not faults of mlhet. Anything else that is raised is one."""

import importlib
import re
from collections.abc import Callable, Iterable
from itertools import islice
from types import ModuleType
from typing import TypeAlias

Wording: TypeAlias = Callable[[str, str], str]
"""How a front end names an option, given its flag and the value to give it (which may be empty)."""

# What is in `backticks` is a whole command, and what follows a quote is a user's own text.
_MENTION = re.compile(r"""`[^`]*`|(?<![\w"'-])(--[a-z][a-z\d]*(?:-[a-z\d]+)*)(?:=("[^"]*"|\S*[\w*]))?""")


def worded(text: str, wording: Wording) -> str:
    """Messages and notes mention an option as `--folds`, or with a value as `--missing=drop`.

    A shell shows that as `--missing drop`, Python as `missing="drop"`, and the app by the field's label.
    """
    return _MENTION.sub(lambda found: wording(found[1], found[2] or "") if found[1] else found[0], text)


def in_shell(flag: str, value: str) -> str:
    return f"{flag} {value}".rstrip()


def in_python(flag: str, value: str) -> str:
    if flag.startswith("--no-"):
        flag, value = flag.replace("no-", "", 1), "False"
    is_literal = re.fullmatch(r'|False|-?[\d.]+|".*"', value)
    return f"{flag[2:].replace('-', '_')}=" + (value if is_literal else f'"{value}"')


class InputError(ValueError):
    """Input that cannot be used. The message names the cause; `option` is the flag that settles it.

    `message` is not yet worded for any front end, so a longer message is built from it and not from `str`.
    """

    def __init__(self, message: str, option: str | None = None) -> None:
        super().__init__(message)
        self.message, self.option = message, option

    def __str__(self) -> str:
        return worded(self.message, in_python)


class Cancelled(Exception):
    """The user stopped a computation."""


def listing(values: Iterable[object], most: int = 12) -> str:
    """A few short values for a message, so that it never becomes a dump of a column."""
    shown = [str(value) for value in islice(values, most + 1)]
    names = [name if len(name) <= 40 else name[:37] + "..." for name in shown[:most]]
    separator = "; " if any(", " in name for name in names) else ", "
    return separator.join(names) + " and more" * (len(shown) > most)


def flag_of(name: str) -> str:
    """The option that stands for a keyword: `per_class` is `--per-class`."""
    return "--" + name.replace("_", "-")


def require_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f'{purpose} needs the "{extra}" extra. In a clone of mlhet, run: pip install ".[{extra}]"'
        ) from None
