"""One setting on one line: its label, and a value that is chosen from a list or typed."""

from dataclasses import dataclass
from pathlib import PurePath

from textual.app import ComposeResult
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Input

from mlhet.core.data.options import Setting
from mlhet.tui.keys import keys
from mlhet.tui.state.command_line import as_words, fixed_choices, words_typed
from mlhet.tui.theme import ACCENT, CURSOR, MUTED, WRONG
from mlhet.tui.widgets.lines import LineView, fitted, line, shortened
from mlhet.views.text import plain


class Field(LineView):
    @dataclass
    class ValueChanged(Message):
        setting: Setting
        words: tuple[str, ...]
        is_step: bool = False
        """One of a quick series, from a slider."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(name=setting.flag)
        self.setting = setting
        self.words: tuple[str, ...] = ()
        self.in_use: tuple[str, ...] = ()
        """What the analysis took, where nothing was given."""
        self.is_wrong = False
        self.label_width = 0

    @property
    def control(self) -> Widget:
        """What takes the focus."""
        return self

    @property
    def fallback(self) -> tuple[str, ...]:
        return self.in_use or as_words(self.setting.default)

    def show(self, words: tuple[str, ...], in_use: tuple[str, ...] = (), is_wrong: bool = False) -> None:
        if (words, in_use, is_wrong) != (self.words, self.in_use, self.is_wrong):
            self.words, self.in_use, self.is_wrong = words, in_use, is_wrong
            self.redraw()

    def align(self, label_width: int) -> None:
        self.label_width = label_width
        self.redraw()

    def change(self, words: tuple[str, ...], is_step: bool = False) -> None:
        if words != self.words:
            self.words = words
            self.redraw()
            self.post_message(self.ValueChanged(self.setting, words, is_step))

    def label(self) -> Strip:
        has_focus = self.control.has_focus
        sign = "!" if self.is_wrong else "▸" if has_focus else " "
        style = f"bold {WRONG}" if self.is_wrong else f"bold {ACCENT}" if has_focus else ""
        text = shortened(self.page(0).plain(self.setting.option.label), self.label_width - 2)
        return fitted(line((sign + text, style)), self.label_width)

    def placeholder(self) -> str:
        if self.setting.flag == "--threshold":
            return f"{next(iter(self.fallback), 'a number')}, or by sensitivity"
        return ", ".join(self.fallback) or ("needed" if self.setting.required else self.setting.option.unset)

    def explanation(self) -> tuple[str, str]:
        option, shown = self.setting.option, self.words or self.in_use
        now = f"\n{'Now' if self.words else 'In use'}: {', '.join(shown[:100])}" if shown else ""
        return option.label, option.help + (f" If left empty: {option.unset}." if option.unset else "") + now


class Picker(Field, can_focus=True):
    BINDINGS = keys(
        ("enter,space", "open", "Choose"),
        ("left", "step(-1)"),
        ("right", "step(1)"),
        ("delete,backspace", "clear", "Default"),
    )

    @dataclass
    class ListWanted(Message):
        setting: Setting

    def draw(self, width: int, height: int) -> list[Strip]:
        shown = self.words or self.in_use * (self.setting.flag != "--threshold")
        names = [PurePath(name).name if self.setting.option.role == "input" else name for name in shown]
        text = (f"{len(names)}: " if len(names) > 1 else "") + ", ".join(names[:20]) or self.placeholder()
        room = max(width - self.label_width - 1, 1)
        style = CURSOR if self.has_focus else "" if self.words else MUTED
        value = fitted(line(shortened(self.page(0).plain(text), room)), room).text
        return [line(self.label(), (value, style), ("▾", style if self.has_focus else MUTED))]

    def on_click(self) -> None:
        self.action_open()

    def action_open(self) -> None:
        if self.setting.switches:
            self.action_step(1)
        else:
            self.post_message(self.ListWanted(self.setting))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """With no fixed choices, Left and Right are the pane's."""
        return {"step": bool(fixed_choices(self.setting)), "clear": bool(self.words)}.get(action, True)

    def action_step(self, step: int) -> None:
        choices, current = fixed_choices(self.setting), next(iter(self.words or self.fallback), "")
        self.change((choices[(choices.index(current) + step) % len(choices) if current in choices else 0],))

    def action_clear(self) -> None:
        self.change(())


class TextField(Field):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.entry = Input(name=setting.flag, compact=True)

    @property
    def control(self) -> Input:
        return self.entry

    def align(self, label_width: int) -> None:
        self.entry.styles.margin = (0, 0, 0, label_width)
        super().align(label_width)

    def compose(self) -> ComposeResult:
        yield self.entry

    def draw(self, width: int, height: int) -> list[Strip]:
        return [self.label()]

    def show(self, words: tuple[str, ...], in_use: tuple[str, ...] = (), is_wrong: bool = False) -> None:
        super().show(words, in_use, is_wrong)
        self._show_placeholder()
        if words_typed(self.setting, self.entry.value) != words:
            with self.entry.prevent(Input.Changed):
                self.entry.value = plain(("; " if self.setting.repeated else ", ").join(words))

    def _show_placeholder(self) -> None:
        room = self.size.width - self.label_width - 1
        self.entry.placeholder = shortened(plain(self.placeholder()), max(room, 1))

    def on_resize(self) -> None:
        self._show_placeholder()

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        if self.entry.has_focus:
            self.change(words_typed(self.setting, self.entry.value))

    def on_descendant_focus(self) -> None:
        self.redraw()

    def on_descendant_blur(self) -> None:
        self.redraw()
