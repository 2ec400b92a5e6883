"""From a form's values to the words of a command, and from those to a line that is safe to paste."""

import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from mlhet.commands.catalog import settings_of
from mlhet.core.data.options import Setting
from mlhet.core.errors import InputError

Values = dict[str, tuple[str, ...]]
"""What has been typed or chosen, by flag. An option that is left at its default is absent."""


@dataclass(frozen=True)
class CommandLine:
    name: str
    arguments: tuple[str, ...]
    values: tuple[tuple[str, tuple[str, ...]], ...] = ()

    @classmethod
    def of(cls, name: str, values: Mapping[str, Sequence[str]]) -> "CommandLine":
        words: list[str] = []
        for setting in sorted(settings_of(name), key=lambda setting: not setting.option.argument):
            given = values.get(setting.flag, ())
            if setting.required and not given:
                raise InputError(f"This is needed: {setting.option.help}", setting.flag)
            words += _words(setting, given)
        kept = ((each.flag, tuple(taken(each, values.get(each.flag, ())))) for each in settings_of(name))
        return cls(name, tuple(words), tuple(kept))

    def __str__(self) -> str:
        return " ".join(["mlhet", self.name, *map(_quoted, self.arguments)])

    def wrapped(self, width: int) -> str:
        """On continued lines, so that it still runs when it is selected from the screen."""
        lines = [f"mlhet {self.name}"]
        for word in map(_quoted, self.arguments):
            if len(lines[-1]) + len(word) + 3 > width:
                lines.append(" ")
            lines[-1] += f" {word}"
        return " \\\n".join(lines)


def offered(setting: Setting) -> tuple[str, ...]:
    return ("yes", "no") if setting.switches else setting.choices


def default_text(setting: Setting) -> str:
    if isinstance(setting.default, bool):
        return "yes" if setting.default else "no"
    return "" if setting.default is None else str(setting.default)


def without_dash(path: str) -> str:
    """Or it would be taken for an option, or for standard input, which here is the keyboard."""
    return str(Path(path).absolute()) if path.startswith("-") else path


def rounded(value: float) -> tuple[str]:
    """A measured number as one would type it."""
    return (f"{float(f'{value:.4g}'):g}",)


def taken(setting: Setting, given: Sequence[str]) -> Sequence[str]:
    """The values that a setting can take of those that another command's form may have left."""
    if offered(setting):
        given = [value for value in given if value in offered(setting)]
    return given if setting.repeated or setting.listed else given[:1]


def _words(setting: Setting, given: Sequence[str]) -> Iterable[str]:
    given = taken(setting, given)
    if setting.listed and given and not (setting.repeated and any("," in value for value in given)):
        given = [",".join(given)]
    for value in given:
        if setting.switches:
            yield from setting.switches[:1] if value == "yes" else setting.switches[1:]
        elif setting.option.argument:
            yield without_dash(value)
        else:
            yield from (setting.flag, value)


def _quoted(word: str) -> str:
    """Control characters are spelled out (bash, zsh and ksh read this), so pasting cannot act on them."""
    if word.isprintable():
        return shlex.quote(word)
    safe = (
        chr(byte) if chr(byte).isalnum() and byte < 128 else f"\\x{byte:02x}" for byte in os.fsencode(word)
    )
    return f"$'{''.join(safe)}'"
