"""A one-line field whose value is chosen, not typed."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from mlhet.core.data.options import Setting
from mlhet.tui.command_line import default_text, offered
from mlhet.views.formats.terminal import Page


class Picker(Widget, can_focus=True):
    """Enter lists the choices, left and right step through fixed ones, and Delete restores the default."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,space", "open", show=False),
        Binding("left", "step(-1)", show=False),
        Binding("right", "step(1)", show=False),
        Binding("delete,backspace", "clear", show=False),
    ]

    @dataclass
    class Opened(Message):
        picker: "Picker"

    @dataclass
    class Changed(Message):
        picker: "Picker"

    def __init__(self, setting: Setting, chosen: Sequence[str]) -> None:
        super().__init__(name=setting.flag)
        self.setting, self.chosen = setting, tuple(chosen)

    def choose(self, chosen: Sequence[str] | None) -> None:
        if chosen is not None and tuple(chosen) != self.chosen:
            self.chosen = tuple(chosen)
            self.refresh()
            self.post_message(self.Changed(self))

    def render(self) -> Content:
        names = [PurePath(name).name if self.setting.option.role == "input" else name for name in self.chosen]
        text = (f"{len(names)}: " if len(names) > 1 else "") + ", ".join(names)
        shown = Page(0).clip(text or placeholder(self.setting), max(self.size.width - 1, 1))
        return Content.assemble((shown, "" if names else "dim"), "▾")

    def on_click(self) -> None:
        self.action_open()

    def action_open(self) -> None:
        self.post_message(self.Opened(self))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """With no fixed choices, Left and Right are the pane's."""
        return action != "step" or bool(offered(self.setting))

    def action_step(self, step: int) -> None:
        if choices := offered(self.setting):
            current = self.chosen[0] if self.chosen else default_text(self.setting)
            self.choose(
                [choices[(choices.index(current) + step) % len(choices) if current in choices else 0]]
            )

    def action_clear(self) -> None:
        self.choose(())


def placeholder(setting: Setting) -> str:
    return "(needed)" if setting.required else default_text(setting)
