"""A command's settings: a sidebar on a wide screen, and on a narrow one a drawer that shows while in use."""

from collections.abc import Sequence

from mlhet.core.data.options import Option, Setting
from mlhet.tui.state.setup import Setup
from mlhet.tui.widgets.form import Form

MORE = Setting(
    "more",
    Option("More settings", "Find any other setting by name.", role="column", unset="the design, filters, …"),
    str,
)
_OF_THE_DESIGN = (
    *("--time", "--horizon", "--competing", "--sample-weight", "--count"),
    *("--site", "--cluster", "--observational", "--groups", "--reference"),
)
"""How the rows came to be. These head the list of further settings, and the data raise them as questions."""
_LEAST_WIDTH_FOR_A_SIDEBAR = 130


def further(settings: Sequence[Setting]) -> list[Setting]:
    """Those that the form leaves out until they are asked for. `--site` and `--horizon` may be basic."""
    flags = {setting.flag for setting in settings}
    basic = {"--horizon" if "--event" in flags else "", "--site" if "--label" in flags else ""}
    design = [each for flag in _OF_THE_DESIGN for each in settings if each.flag == flag and flag not in basic]
    return design + [each for each in settings if each.option.rare and each not in design]


class SettingsPanel(Form):
    def __init__(self, can_be_sidebar: bool) -> None:
        super().__init__(id="settings")
        self.border_title, self.display = "Settings", False
        self._can_be_sidebar = can_be_sidebar

    def place(self, is_wanted: bool, is_over_a_result: bool) -> None:
        is_sidebar = self._can_be_sidebar and self.app.size.width >= _LEAST_WIDTH_FOR_A_SIDEBAR
        self.set_class(not is_sidebar, "-drawer")
        self.set_class(is_over_a_result, "-over")
        self.display = is_wanted or is_sidebar or self.focused is not None

    def show_settings(
        self, settings: Sequence[Setting], setup: Setup, wrong: str | None, wanted: str | None
    ) -> None:
        """A further setting stays out of sight unless it is set, at fault, wanted or being edited."""
        if self.display:
            values, others = setup.choices.values, further(settings)
            in_sight = {*values, wrong, wanted, self.focused and self.focused.setting.flag}
            shown = [each for each in settings if each not in others]
            shown += [each for each in others if each.flag in in_sight]
            self.show([*shown, *[MORE] * bool(others)], values, setup.in_use, wrong)
