"""An analysis that cannot go on until the user says how the rows came to be."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mlhet.core.errors import InputError

_STAND_INS = {"--horizon": "T", "--competing": "V"}


class Answer(NamedTuple):
    """One way to settle a stop."""

    meaning: str
    """What the user says by choosing it, as a sentence without its full stop."""
    options: Mapping[str, str | None]
    """Each flag and its value. None stands for a value that only the user knows, such as a horizon."""

    @property
    def mention(self) -> str:
        return " ".join(_mention(flag, value) for flag, value in self.options.items())


class Stop(InputError):
    """The message gives the sign and then each answer. The app shows the same parts as a question."""

    def __init__(self, source: str, sign: str, question: str, answers: Sequence[Answer]) -> None:
        """`sign` is what was seen, and names the column. The likeliest answer comes first."""
        choices = " ".join(f"{answer.meaning}: {answer.mention}." for answer in answers)
        place = f"{source}: " if source else ""
        super().__init__(f"{place}{sign} {question} {choices}", next(iter(answers[0].options)))
        self.source, self.sign, self.question, self.answers = source, sign, question, tuple(answers)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.source, self.sign, self.question, self.answers)


def _mention(flag: str, value: str | None) -> str:
    """An empty value is that of a switch, such as `--observational`."""
    if value is None:
        return f"{flag}={_STAND_INS.get(flag, flag[2].upper())}"
    if not value:
        return flag
    return f"{flag}={value}" if re.fullmatch(r"\w+", value) else f'{flag}="{value}"'
