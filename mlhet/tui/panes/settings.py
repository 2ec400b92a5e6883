"""A pane with a command's settings: a drawer or a sidebar of fields, and sliders beside the result."""

from collections.abc import Sequence
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.widget import Widget

from mlhet.commands.catalog import settings_of
from mlhet.core.data.options import Option, Setting
from mlhet.core.errors import Wording, worded
from mlhet.tui.panes.saving import SavingPane
from mlhet.tui.state.command_line import Values
from mlhet.tui.state.tables import Choices, OpenTable
from mlhet.tui.state.wording import by_label, without_commands
from mlhet.tui.widgets.fields import Field
from mlhet.tui.widgets.form import Form
from mlhet.tui.widgets.side_notes import SideNotes
from mlhet.tui.widgets.slider import Slider

MORE = Setting("more", Option("More settings", "Show the settings that are seldom needed."), bool, False)
_LEAST_WIDTH_FOR_A_SIDEBAR = 130


class SettingsPane(SavingPane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "to_settings", "Settings", key_display="Esc", tooltip="Go to the settings"),
        Binding("escape", "to_result", "Result", key_display="Esc", tooltip="Go back to the result"),
        Binding("up", "step_within(-1)", show=False),
        Binding("down", "step_within(1)", show=False),
    ]

    command_name: str

    def __init__(self) -> None:
        super().__init__()
        self.form = Form(id="settings")
        self.form.border_title = "Settings"
        self.sliders = Form(self.make_slider, id="sliders")
        self.side_notes = SideNotes()
        self.side = Vertical(self.form, self.side_notes, id="side")
        self.side.display = False
        self.wrong: str | None = None
        """The flag of the setting that the last error was about."""
        self.in_use: Values = {}
        self._shows_all = False

    @property
    def choices(self) -> Choices:
        raise NotImplementedError

    @property
    def table(self) -> OpenTable | None:
        """Where the columns that its settings name are."""
        return OpenTable(self.choices.values) if self.choices.get("FILE") else None

    def settings(self) -> Sequence[Setting]:
        return settings_of(self.command_name)

    def setting(self, flag: str | None) -> Setting | None:
        return next((setting for setting in self.settings() if setting.flag == flag), None)

    @property
    def wording(self) -> Wording:
        return by_label(self.settings())

    def changed(self, setting: Setting, words: tuple[str, ...], is_step: bool = False) -> None:
        raise NotImplementedError

    def result_stops(self) -> list[Widget]:
        """The parts of the pane besides the settings, from the top down."""
        raise NotImplementedError

    def focus_result(self) -> None:
        raise NotImplementedError

    # Fields and sliders

    def slider_settings(self) -> Sequence[Setting]:
        return ()

    def make_slider(self, setting: Setting) -> Field:
        return Slider(setting)

    def form_settings(self) -> Sequence[Setting]:
        """A rare setting stays out of sight unless it is set, at fault or being edited."""
        editing = self.form.focused.setting.flag if self.form.focused else None
        in_sight = {*self.choices.values, self.wrong, editing}
        usual = [setting for setting in self.settings() if not setting.option.rare]
        rare = [setting for setting in self.settings() if setting.option.rare]
        return [
            *usual,
            *[MORE] * bool(rare),
            *(each for each in rare if self._shows_all or each.flag in in_sight),
        ]

    def show_settings(self) -> None:
        values = self.choices.values | {MORE.flag: ("yes",) * self._shows_all}
        self.sliders.show(self.slider_settings(), values, self.in_use, self.wrong)
        self.sliders.set_class(not self.sliders.fields, "-empty")
        if self.side.display:
            self.form.show(self.form_settings(), values, self.in_use, self.wrong)

    @property
    def has_sidebar(self) -> bool:
        return self.app.size.width >= _LEAST_WIDTH_FOR_A_SIDEBAR

    def _place_form(self, is_wanted: bool = False) -> None:
        """On a narrow screen it shows only while it is in use, and lies over the result if there is one."""
        self.side.set_class(not self.has_sidebar, "-drawer")
        self.side.set_class(self.finished is not None, "-over")
        is_shown = is_wanted or self.has_sidebar or self.form.focused is not None
        if is_shown != self.side.display:
            self.side.display = is_shown
            self.show_settings()

    def on_resize(self) -> None:
        self._place_form()
        self.show_settings()

    def on_descendant_focus(self) -> None:
        self._place_form()

    def on_field_value_changed(self, event: Field.ValueChanged) -> None:
        if event.setting is MORE:
            self._shows_all = event.words == ("yes",)
            self.show_settings()
        elif event.setting in self.settings():
            self.changed(event.setting, event.words, event.is_step)

    def explanation(self) -> tuple[str, str] | None:
        found = super().explanation()
        return found and (found[0], without_commands(worded(found[1], self.wording)))

    # Getting about

    def focus_field(self, flag: str | None = None, *, last: bool = False) -> None:
        if slider := self.sliders.field(flag):
            self.give_focus(slider)
        elif self.display:
            self._place_form(is_wanted=True)
            self.show_settings()
            field = self.form.field(flag) or self.form.fields[-1 if last else 0]
            self.give_focus(field.control)
            self.call_after_refresh(field.scroll_visible, animate=False)

    def stops(self) -> list[Widget]:
        return [*self.result_stops(), *(field.control for field in self.form.fields if self.side.display)]

    def action_step_focus(self, step: int) -> None:
        """Tab opens the drawer as it comes to it."""
        is_at_end = self.screen.focused is self.result_stops()[-1 if step > 0 else 0]
        if is_at_end:
            self.focus_field(last=step < 0)
        else:
            super().action_step_focus(step)

    def action_step_within(self, step: int) -> None:
        """Up and Down keep to the settings, or to the result."""
        stops = [field.control for field in self.form.fields] if self.form.focused else self.result_stops()
        if self.screen.focused in stops:
            at = stops.index(self.screen.focused) + step
            self.give_focus(stops[at % len(stops) if self.form.focused else min(max(at, 0), len(stops) - 1)])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_in_form = self.form.focused is not None
        return {"to_settings": not is_in_form, "to_result": is_in_form}.get(action, True)

    def action_to_settings(self) -> None:
        self.focus_field(self.wrong if not self.sliders.field(self.wrong) else None)

    def action_to_result(self) -> None:
        self.focus_result()

    def on_click(self, event: events.Click) -> None:
        if event.widget is not None and event.widget.id == "context":
            self.action_to_settings()
