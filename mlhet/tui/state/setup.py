"""A command's settings as they stand, which is all that the parts of a pane need to know of it."""

from collections.abc import Sequence
from typing import NamedTuple

from mlhet.core.data.options import Setting
from mlhet.core.errors import Wording, worded
from mlhet.tui.state.command_line import Values
from mlhet.tui.state.tables import Choices, OpenTable
from mlhet.tui.state.wording import by_label, without_commands


class Setup(NamedTuple):
    settings: Sequence[Setting]
    choices: Choices
    table: OpenTable | None
    """Where the columns that its settings name are."""
    in_use: Values
    """What the last result took for the settings that were left to it."""

    def setting(self, flag: str | None) -> Setting | None:
        return next((setting for setting in self.settings if setting.flag == flag), None)

    def words(self, flag: str) -> tuple[str, ...]:
        return self.choices.get(flag) or self.in_use.get(flag, ())

    @property
    def wording(self) -> Wording:
        return by_label(self.settings)

    def worded(self, text: str) -> str:
        return without_commands(worded(text, self.wording))

    def labels(self, flags: Sequence[str]) -> str:
        return ", ".join(setting.option.label for flag in flags if (setting := self.setting(flag)))
