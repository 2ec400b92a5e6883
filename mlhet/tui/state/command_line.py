"""From a form's values to the words of a command, and from those to a line that is safe to paste."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from mlhet.commands.catalog import analyse, settings_of
from mlhet.commands.command import Outcome
from mlhet.core.data.options import Setting, as_number
from mlhet.core.errors import InputError
from mlhet.core.work import Work
from mlhet.views.text import shell_quoted

Values = dict[str, tuple[str, ...]]
"""What has been typed or chosen, by flag. An option that is left at its default is absent."""


class Unanswered(InputError):
    """A setting that is needed has not been given yet, which is a question and no mistake."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting.option.help, setting.flag)


@dataclass(frozen=True)
class CommandLine:
    """The one source both of what the app computes and of the line that it shows for it."""

    name: str
    given: tuple[tuple[Setting, tuple[str, ...]], ...]

    @classmethod
    def of(cls, name: str, values: Mapping[str, Sequence[str]]) -> "CommandLine":
        return cls._of(name, tuple((flag, tuple(words)) for flag, words in values.items()))

    @classmethod
    @lru_cache(8)
    def _of(cls, name: str, items: tuple[tuple[str, tuple[str, ...]], ...]) -> "CommandLine":
        given, values = [], dict(items)
        for setting in sorted(settings_of(name), key=lambda setting: not setting.option.argument):
            if words := tuple(taken(setting, values.get(setting.flag, ()))):
                given.append((setting, tuple(map(without_dash, words)) if setting.kind is Path else words))
            elif setting.required:
                raise Unanswered(setting)
        return cls(name, tuple(given))

    @property
    def values(self) -> Values:
        return {setting.flag: words for setting, words in self.given}

    @property
    def arguments(self) -> list[str]:
        return [word for setting, words in self.given for word in _words(setting, words)]

    @property
    def inputs(self) -> list[str]:
        return [word for setting, words in self.given if setting.option.role == "input" for word in words]

    def run(self, work: Work) -> Outcome:
        return analyse(self.name, {each.flag: _joined(each, words) for each, words in self.given}, work)

    def __str__(self) -> str:
        return " ".join(["mlhet", self.name, *map(shell_quoted, self.arguments)])

    def wrapped(self, width: int) -> str:
        """On continued lines, so that it still runs when it is selected from the screen."""
        lines = [f"mlhet {self.name}"]
        for word in map(shell_quoted, self.arguments):
            if len(lines[-1]) + len(word) + 3 > width:
                lines.append(" ")
            lines[-1] += f" {word}"
        return " \\\n".join(lines)


def fixed_choices(setting: Setting) -> tuple[str, ...]:
    return ("yes", "no") if setting.switches else setting.choices


def takes_several(setting: Setting) -> bool:
    return setting.repeated or setting.listed


def as_words(value: object) -> tuple[str, ...]:
    """A value as it would be typed. Nothing for what cannot be, such as a list of rows."""
    if isinstance(value, bool):
        return ("yes" if value else "no",)
    if isinstance(value, float):
        return () if math.isnan(value) else (repr(float(value)).removesuffix(".0"),)
    if isinstance(value, list | tuple):
        return tuple(value) if all(isinstance(each, str) for each in value) else ()
    return (str(value),) if isinstance(value, str | int | Path) and value != "" else ()


def as_typed(setting: Setting, word: str) -> str:
    """Verdicts speak in per cent, so 75 or 75% will do for a share of 0.75."""
    number, most = as_number(word.removesuffix("%")), min(setting.option.high, setting.option.below)
    is_percentage = 0.99 <= most <= 1 and (2 <= number <= 100 or (word.endswith("%") and number >= 0))
    return f"{number / 100:.12g}" if is_percentage else word


def words_typed(setting: Setting, text: str) -> tuple[str, ...]:
    """A semicolon parts the values of an option that repeats, as conditions hold spaces and commas."""
    listed = text.replace(",", " ").split() if setting.listed else [text]
    parts = text.split(";") if setting.repeated else listed
    return tuple(as_typed(setting, part.strip()) for part in parts if part.strip())


def without_dash(path: str) -> str:
    """Or it would be taken for an option, or for standard input, which here is the keyboard."""
    return str(Path(path).absolute()) if path.startswith("-") else path


def rounded(value: float) -> tuple[str]:
    """A measured number as one would type it."""
    return (f"{float(f'{value:.4g}'):g}",)


def taken(setting: Setting, given: Sequence[str]) -> Sequence[str]:
    """The values that a setting can take of those that another command's form may have left."""
    if fixed_choices(setting):
        given = [value for value in given if value in fixed_choices(setting)]
    return given if takes_several(setting) else given[:1]


def _joined(setting: Setting, given: Sequence[str]) -> Sequence[str]:
    """As `a,b`, where the option takes that and no name holds a comma itself."""
    is_joined = setting.listed and not (setting.repeated and any("," in value for value in given))
    return [",".join(given)] if is_joined else given


def _words(setting: Setting, given: Sequence[str]) -> Iterable[str]:
    for value in _joined(setting, given):
        if setting.switches:
            yield from setting.switches[:1] if value == "yes" else setting.switches[1:]
        elif setting.option.argument:
            yield value
        else:
            yield from (setting.flag, value)
