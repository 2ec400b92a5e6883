"""The errors that are not faults of mlhet. Anything else that is raised is one."""

import importlib
from collections.abc import Iterable
from itertools import islice
from numbers import Integral
from types import ModuleType


class InputError(ValueError):
    """Input that cannot be used. The message names the cause; `option` is the one that settles it."""

    def __init__(self, message: str, option: str | None = None) -> None:
        super().__init__(message)
        self.option = option


class Cancelled(Exception):
    """The user stopped a computation."""


def listing(values: Iterable[object], most: int = 12) -> str:
    """A few short values for a message, so that it never becomes a dump of a column."""
    shown = [str(value) for value in islice(values, most + 1)]
    names = [name if len(name) <= 40 else name[:37] + "..." for name in shown[:most]]
    return ", ".join(names) + (", ..." if len(shown) > most else "")


def flag_of(name: str) -> str:
    """The option that stands for a keyword: `per_class` is `--per-class`."""
    return "--" + name.replace("_", "-")


def check_count(value: object, least: int, most: int, option: str) -> None:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{option} must be a whole number from {least:,} to {most:,}, not {value}.", option)


def require_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f'{purpose} needs the "{extra}" extra. In a clone of mlhet, run: pip install ".[{extra}]"'
        ) from None
