"""A command's settings as fields. The values live in a dictionary that several forms may share."""

import shlex
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, cast

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.reactive import Reactive
from textual.widget import Widget
from textual.widgets import Input, Static

from mlhet.core.data.options import Option, Setting
from mlhet.tui.choices import is_from_file, names_in_file, outdated_by
from mlhet.tui.command_line import Values, offered, taken
from mlhet.tui.dialogs.chooser import Chooser
from mlhet.tui.dialogs.file_chooser import FileChooser
from mlhet.tui.job import Job
from mlhet.tui.widgets.picker import Picker, placeholder
from mlhet.views.formats.terminal.page import fold
from mlhet.views.text import plain, plain_lines

if TYPE_CHECKING:
    from mlhet.tui.app import MlhetApp

MORE = Setting(
    "MORE", Option("More", "Show every option of this command.", metavar="MORE", argument=True), bool, False
)
_CELL_WIDTH = 25
_MOST_NAMED = 100


class Entry(Input):
    """A text field that shows the start of a long value, not its end, unless it is being edited."""

    # Its place in the grid does not depend on its text, so a new value need not lay out the screen again.
    virtual_size = Reactive(Size(0, 0))

    def show_start(self) -> None:
        if not self.has_focus:
            self.cursor_position = 0
            self.scroll_home(animate=False)

    def on_resize(self) -> None:
        self.show_start()

    def on_blur(self) -> None:
        self.call_later(self.show_start)


class Form(Widget):
    """Above a result it shows the main settings and those that are set; as a sidebar, all of them.

    Fields are made when first shown and then only hidden, so the focus is never on a removed one.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", show=False),
        Binding("down", "move(1)", show=False),
    ]

    @dataclass
    class Changed(Message):
        flag: str
        cleared: Sequence[str]
        """The options that went with its old value."""

    def __init__(self, values: Values) -> None:
        super().__init__()
        self.values = values
        self.settings: Sequence[Setting] = ()
        self.main: Collection[str] = ()
        self.shown: list[Setting] = []
        self.error = Static(classes="error")
        self._filler = Static()
        self.error.display = self._filler.display = False
        self.message = ""
        self.error_flag: str | None = None
        self._cells: dict[Setting, tuple[Static, Entry | Picker]] = {}
        self._across = 3

    def on_mount(self) -> None:
        self.mount(self._filler, self.error)

    def on_resize(self) -> None:
        self.arrange_fields()

    def offer(self, settings: Sequence[Setting], main: Sequence[str]) -> None:
        """`main` are the flags to put first, in their order."""
        self.settings = sorted(settings, key=lambda s: main.index(s.flag) if s.flag in main else len(main))
        self.main = main
        self.shown = []
        self.arrange_fields()
        for setting in self._cells:
            self.reload(setting.flag)

    def field(self, flag: str | None) -> Entry | Picker | None:
        return next((self._cells[setting][1] for setting in self.shown if setting.flag == flag), None)

    def setting_of(self, field: Widget | None) -> Setting | None:
        return next((setting for setting in self.shown if self._cells[setting][1] is field), None)

    def explanation(self) -> tuple[str, str] | None:
        """The flag and the help of the field that has the focus."""
        if setting := self.setting_of(self.screen.focused):
            names = self.values.get(setting.flag, ())
            given = ", ".join(names[:_MOST_NAMED]) + ", ..." * (len(names) > _MOST_NAMED)
            return setting.flag, setting.option.help + (f"\nNow: {given}" if given else "")
        return None

    def reload(self, flag: str) -> None:
        """Show a value that was changed from outside."""
        for setting, (_, field) in self._cells.items():
            if setting.flag == flag:
                given = taken(setting, self.values.get(flag, ()))
                if isinstance(field, Picker):
                    field.chosen = tuple(given)
                    field.refresh()
                elif _parsed(setting, field.value) != tuple(given):
                    with field.prevent(Input.Changed):
                        field.value = _typed(setting, given)
                    field.show_start()

    def show_error(self, message: str, flag: str | None = None) -> None:
        """Under the row of the field that caused it, which is marked; an empty message clears it."""
        if message or self.message:
            self.message, self.error_flag = message, flag if message else None
            self.arrange_fields()
            if message:
                self.call_after_refresh(self.error.scroll_visible, animate=False)

    def arrange_fields(self) -> None:
        is_sidebar = self.screen.has_class("-wide")
        width = self.outer_size.width or self.app.size.width
        self._across = 1 if is_sidebar else min(max(width // _CELL_WIDTH, 1), 4)
        self.styles.grid_size_columns = self.error.styles.column_span = 2 * self._across
        everything = is_sidebar or self.values.get(MORE.flag) == ("yes",)
        chosen = [s for s in self.settings if everything or self._matters(s)]
        folds = not is_sidebar and any(s.flag not in self.main and not s.required for s in self.settings)
        first = [s for s in chosen if s.flag in self.main or s.required]
        self.shown = [*first, *[MORE] * folds, *(s for s in chosen if s not in first)]

        for setting in self.shown:
            if setting not in self._cells:
                self._cells[setting] = Static(classes="label"), self._new_field(setting)
                self.mount(*self._cells[setting])
        order: list[Widget] = [widget for setting in self.shown for widget in self._cells[setting]]
        for setting, (label, field) in self._cells.items():
            label.display = field.display = setting in self.shown
            is_wrong = setting.flag == self.error_flag
            text = ("!" if is_wrong else " ") + setting.flag.lstrip("-").lower()
            if label.content != text:
                label.update(text)
                label.set_class(is_wrong, "error")
        place = self._place_error(width)
        order[place:place] = [self._filler, self.error]
        if [child for child in self.children if child in order] != order:
            self.sort_children(key=lambda child: order.index(child) if child in order else len(order))

    def _place_error(self, width: int) -> int:
        """The message gets a row of its own. The grid would measure its height within one column."""
        at = next((i for i, s in enumerate(self.shown) if s.flag == self.error_flag), len(self.shown) - 1)
        row_end = self._across * (at // self._across + 1)
        self._filler.styles.column_span = max(2 * (row_end - len(self.shown)), 1)
        self._filler.display = bool(self.message) and row_end > len(self.shown)
        self.error.display = bool(self.message)
        if self.message:
            parts = plain_lines(f"! {self.message}").split("\n")
            lines = [line for part in parts for line in fold(part, width - 3)]
            self.error.update(Content("\n".join(lines)))
        return 2 * row_end

    def _matters(self, setting: Setting) -> bool:
        has_focus = setting in self.shown and self._cells[setting][1].has_focus
        is_set = bool(self.values.get(setting.flag)) or setting.flag == self.error_flag
        return setting.flag in self.main or setting.required or is_set or has_focus

    def _new_field(self, setting: Setting) -> Entry | Picker:
        given = taken(setting, self.values.get(setting.flag, ()))
        if offered(setting) or setting.option.role == "input" or is_from_file(setting):
            return Picker(setting, given)
        return Entry(_typed(setting, given), placeholder(setting), name=setting.flag, compact=True)

    def _set(self, flag: str, given: tuple[str, ...]) -> None:
        before = self.values.get(flag, ())
        if given == before:
            return
        self.values[flag] = given
        cleared = [other for other in outdated_by(flag, before, given) if self.values.pop(other, ())]
        for other in cleared:
            self.reload(other)
        if flag == MORE.flag:
            self.arrange_fields()
        else:
            self.post_message(self.Changed(flag, cleared))

    def on_input_changed(self, event: Input.Changed) -> None:
        if (setting := self.setting_of(event.input)) and event.input.has_focus:
            self._set(setting.flag, _parsed(setting, event.input.value))

    def on_picker_changed(self, event: Picker.Changed) -> None:
        self._set(event.picker.setting.flag, event.picker.chosen)

    def on_picker_opened(self, event: Picker.Opened) -> None:
        picker, setting = event.picker, event.picker.setting
        many = setting.repeated or setting.listed

        def offer(names: Sequence[str]) -> None:
            if self.screen.is_active and picker.has_focus:
                self.app.push_screen(
                    Chooser(setting.option.help, names, picker.chosen, many=many), picker.choose
                )

        def read(job: Job) -> None:
            self.show_error(job.problem, setting.flag)
            if not job.error:
                offer(job.value)

        if setting.switches:
            picker.action_step(1)
        elif offered(setting):
            offer(offered(setting))
        elif setting.option.role == "input":
            self.app.push_screen(FileChooser(setting.option.help, picker.chosen, many=many), picker.choose)
        else:
            values = dict(self.values)
            job = Job(self, lambda work: names_in_file(setting.flag, values), read)
            cast("MlhetApp", self.app).type_ahead.hold(job.is_running)

    def action_move(self, step: int) -> None:
        (self.screen.focus_next if step > 0 else self.screen.focus_previous)()


def _typed(setting: Setting, given: Sequence[str]) -> str:
    return plain(shlex.join(given) if setting.option.argument and setting.repeated else " ".join(given))


def _parsed(setting: Setting, text: str) -> tuple[str, ...]:
    if setting.option.argument and setting.repeated:  # folders, whose names may hold spaces
        with suppress(ValueError):
            return tuple(shlex.split(text))
    if setting.repeated or setting.listed:
        return tuple(text.replace(",", " ").split())
    return (text.strip(),) if text.strip() else ()
