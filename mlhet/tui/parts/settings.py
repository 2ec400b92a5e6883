"""A command's settings: a sidebar on a wide screen, and on a narrow one a drawer that shows while in use."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from mlhet.core.data.options import Option, Setting
from mlhet.tui.dialogs.chooser import choose_deed
from mlhet.tui.state.offer import Deed
from mlhet.tui.state.setup import PaneSetup
from mlhet.tui.widgets.fields import Field, Picker
from mlhet.tui.widgets.form import Form

_MORE = "more"
_OF_THE_DESIGN = (
    *("--cluster", "--site", "--observational", "--time", "--horizon"),
    *("--sample-weight", "--count", "--competing", "--groups", "--reference"),
    *("--control", "--cuts", "--thresholds"),
)
"""The study's design. These head the further settings, and the data raise most of them as questions."""
_ALSO_KNOWN_AS = {
    "--where": "filter, subset, drop rows",
    "--exclude": "drop, remove",
    "--join": "merge",
    "--time": "survival, censoring",
    "--by": "subgroups, stratify",
    "--cluster": "cluster-randomised",
}
_LEAST_WIDTH_FOR_A_SIDEBAR = 130


def _further(settings: Sequence[Setting]) -> list[Setting]:
    """A trial's horizon is basic, and so is the site where sites are the topic."""
    flags = {setting.flag for setting in settings}
    basic = {"--horizon" if "--event" in flags else "", "--site" if "--label" in flags else ""}
    design = [each for flag in _OF_THE_DESIGN for each in settings if each.flag == flag and flag not in basic]
    return design + [each for each in settings if each.option.rare and each not in design]


class SettingsPanel(Form):
    """A further setting stays out of sight unless it is set, at fault, asked for or being edited."""

    def __init__(self, can_be_sidebar: bool, list_choices: Callable[[Setting], object]) -> None:
        super().__init__(id="settings")
        self.border_title, self.display = "Settings", False
        self._can_be_sidebar, self._list_choices = can_be_sidebar, list_choices

    def follow(self, setup: PaneSetup, wrong: str | None, is_over_a_result: bool) -> None:
        self._setup, self._wrong = setup, wrong
        is_sidebar = self._can_be_sidebar and self.app.size.width >= _LEAST_WIDTH_FOR_A_SIDEBAR
        self.set_class(not is_sidebar, "-drawer").set_class(is_over_a_result, "-over")
        self.display = is_sidebar or self.focused is not None
        if self.display:
            self._fill(self.focused.setting.flag if self.focused else None)

    def _fill(self, wanted: str | None) -> None:
        settings, values = self._setup.settings, self._setup.choices.values
        further = _further(settings)
        shown = [each for each in settings if each not in further]
        shown += [each for each in further if each.flag in {*values, self._wrong, wanted}]
        examples = ", ".join(each.option.label.lower() for each in further[:4]) + ", …"
        more = Setting(_MORE, Option("More settings", "Find another.", role="column", unset=examples), str)
        self.show([*shown, *[more] * bool(further)], values, self._setup.in_use, self._wrong)

    def go_to(self, flag: str | None = None, *, last: bool = False) -> Field:
        self.display = True
        self._fill(flag)
        field = self.field(flag) or self.fields[-1 if last else 0]
        self.screen.set_focus(field.control)
        self.call_after_refresh(field.scroll_visible, animate=False)
        return field

    def edits(self, prefix: str = "Setting: ", settings: Sequence[Setting] = ()) -> Iterator[Deed]:
        def edit(setting: Setting) -> None:
            if isinstance(self.go_to(setting.flag), Picker) and not setting.switches:
                self._list_choices(setting)

        for each in settings or self._setup.settings:
            about = f"{self._setup.worded(each.option.help)} {_ALSO_KNOWN_AS.get(each.flag, '')}"
            yield Deed(prefix + each.option.label, about, partial(edit, each))

    def on_picker_list_wanted(self, event: Picker.ListWanted) -> None:
        if event.setting.name == _MORE:
            choose_deed(self, "Which setting?", self.edits("", _further(self._setup.settings)))
        else:
            self._list_choices(event.setting)
