"""A command's settings as fields, one under another."""

from collections.abc import Callable, Mapping, Sequence

from textual.widget import Widget

from mlhet.core.data.options import Setting
from mlhet.tui.state.command_line import fixed_choices, taken
from mlhet.tui.widgets.fields import Field, Picker, TextField

_LONGEST_LABEL = 26


def field_for(setting: Setting) -> Field:
    is_listed = fixed_choices(setting) or setting.option.role in ("input", "column", "level")
    return Picker(setting) if is_listed or setting.flag in ("--threshold", "TABLE") else TextField(setting)


class Form(Widget):
    """Fields are made when first shown and then only hidden, so the focus is never on a removed one."""

    def __init__(self, make: Callable[[Setting], Field] = field_for, *, id: str) -> None:
        super().__init__(id=id)
        self.make = make
        self.fields: list[Field] = []
        self._made: dict[Setting, Field] = {}

    def render(self) -> str:
        return ""

    def show(
        self,
        settings: Sequence[Setting],
        values: Mapping[str, Sequence[str]],
        in_use: Mapping[str, tuple[str, ...]],
        wrong: str | None,
    ) -> None:
        if list(settings) != [field.setting for field in self.fields]:
            self._offer(settings)
        for field in self.fields:
            flag = field.setting.flag
            field.show(tuple(taken(field.setting, values.get(flag, ()))), in_use.get(flag, ()), flag == wrong)

    def _offer(self, settings: Sequence[Setting]) -> None:
        if new := {setting: self.make(setting) for setting in settings if setting not in self._made}:
            self._made |= new
            self.mount_all(new.values())
        self.fields = [self._made[setting] for setting in settings]
        longest = max((len(setting.option.label) for setting in settings), default=0)
        for field in self.fields:
            field.align(min(longest, _LONGEST_LABEL) + 3)
        for field in self._made.values():
            field.display = field in self.fields
        self.sort_children(key=lambda child: self.fields.index(child) if child in self.fields else 0)

    def field(self, flag: str | None) -> Field | None:
        return next((field for field in self.fields if field.setting.flag == flag), None)

    @property
    def focused(self) -> Field | None:
        return next((field for field in self.fields if field.control is self.screen.focused), None)
