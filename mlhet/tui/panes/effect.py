"""How strong a classifier is, at a threshold that the keys move, and whether its probabilities are right."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar, cast

from textual.binding import Binding, BindingType

from mlhet.commands.command import Outcome
from mlhet.core.data.options import Setting, as_number
from mlhet.core.errors import InputError
from mlhet.tui.panes.pane import Visit
from mlhet.tui.panes.table_analysis import TableAnalysisPane
from mlhet.tui.panes.tasks import Task
from mlhet.tui.state.command_line import CommandLine, as_words
from mlhet.tui.state.finished import Finished
from mlhet.tui.widgets.slider import Slider
from mlhet.views.report import Block, Paragraph, Report, Section

if TYPE_CHECKING:
    from mlhet.core.effects.measures.column import Measures
    from mlhet.core.effects.measures.sizes import EffectSizes

_SIZES, _CALIBRATION = "effect", "calibration"
_THRESHOLD = "--threshold"
_SET_THE_THRESHOLD = ("threshold", "sensitivity", "specificity")
_TO_CALIBRATION = Paragraph("This is over all rows. Ctrl+G gives a verdict, and each site's calibration.")


def _sizes(finished: Finished) -> "EffectSizes":
    return cast("EffectSizes", finished.outcome.result)


class ThresholdSlider(Slider):
    """Its steps are the scores themselves, so the arrows are left to the pane, which knows them."""

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "step"

    def span(self, low: float, high: float) -> None:
        if (low, high) != (self.low, self.high) and math.isfinite(high - low) and high > low:
            self.step = 10.0 ** math.floor(math.log10((high - low) / 100))
            self.low, self.high = low, high
            self.redraw()

    def move_to(self, value: float) -> None:
        value = min(max(value, self.low), self.high)
        self.change(as_words(float(f"{round(value / self.step) * self.step:.12g}")), is_step=True)


class EffectPane(TableAnalysisPane):
    NAME = "Effect"
    ABOUT = (
        "How strong is a classifier? From a table of true labels and scores: its accuracy, AUC and effect "
        "sizes with 95% intervals, its ROC, and for probabilities their calibration."
    )
    KIND = "scores"
    TASKS = (
        Task(_SIZES, "Effect sizes"),
        Task(_CALIBRATION, "Calibration", "Whether probabilities are right, over all rows and at each site."),
    )
    LIVE = True
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right", "threshold(1)", "Threshold", key_display="←→", tooltip="Raise the threshold"),
        Binding("left", "threshold(-1)", "Lower the threshold", show=False, tooltip="By one score"),
        Binding("shift+left", "threshold(-10)", show=False),
        Binding("shift+right", "threshold(10)", show=False),
        Binding("ctrl+g", "calibration", "Calibration", show=False, tooltip="In full, and by site"),
        Binding("ctrl+g", "sizes", "Effect sizes", key_display="^g", tooltip="Go back to the effect sizes"),
    ]

    _steps = 0
    """Of the keys that came while a job ran."""

    def on_mount(self) -> None:
        self.view.extend = self._with_other_columns

    def _with_other_columns(self, block: Block) -> Block:
        """One lists the misclassified to find what they share, so the list gets the rest of their rows."""
        from mlhet.tui.state.columns import with_other_columns

        if not (self.table and len(self.table.files) == 1 and self.is_current()):
            return block
        with suppress(InputError, OSError):  # the file has gone
            return with_other_columns(block, self.table.read())
        return block

    # Calibration is a step aside, for probabilities

    def show_tasks(self) -> None:
        """The effect sizes need every row of a small screen."""
        self.task_strip.display = self.command_name != _SIZES
        super().show_tasks()

    def choose_task(self, command: str) -> None:
        self.results.clear()  # the file is followed, and may have changed since
        super().choose_task(command)

    def receive(self, visit: Visit) -> None:
        super().receive(replace(visit, command=visit.command or _SIZES) if visit.table else visit)

    def enter(self) -> None:
        if self.table is not self._shown_table:
            self.choose_task(_SIZES)
        super().enter()

    def for_screen(self, report: Report) -> Report:
        def with_the_way_on(tab: Section) -> Section:
            return Section(tab.name, lambda: [_TO_CALIBRATION, *tab.blocks])

        tabs = [with_the_way_on(tab) if tab.name == "Calibration" else tab for tab in report.sections]
        return replace(report, sections=tabs)

    def action_calibration(self) -> None:
        self.switch_to(_CALIBRATION)

    def action_sizes(self) -> None:
        self.switch_to(_SIZES)

    # The threshold

    def slider_settings(self) -> Sequence[Setting]:
        return [setting for setting in self.settings() if setting.flag == _THRESHOLD and self.finished]

    def make_slider(self, setting: Setting) -> Slider:
        return ThresholdSlider(setting)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "calibration":
            return any(row.curves.scores.could_be_probabilities for row in self._overall())
        own = {"threshold": bool(self.slider_settings()), "sizes": self.command_name != _SIZES}
        return own.get(action, super().check_action(action, parameters))

    def _overall(self) -> "Sequence[Measures]":
        return _sizes(self.finished).overall if self.finished and self.command_name == _SIZES else ()

    def action_threshold(self, steps: int) -> None:
        if self.runner.job:
            self._steps += steps
        elif self.finished and self._differs_in_threshold_alone(self.finished):
            result = _sizes(self.finished)
            if len({row.threshold for row in result.overall}) > 1:  # their scales may have nothing in common
                self.say("Each score has its own threshold. Type one for all, and the keys will move it.")
            else:
                self.changed(
                    self.slider_settings()[0], as_words(float(result.stepped_threshold(steps))), True
                )

    def _differs_in_threshold_alone(self, finished: Finished) -> bool:
        def rest(values: dict[str, tuple[str, ...]]) -> object:
            return {flag: words for flag, words in values.items() if flag[2:] not in _SET_THE_THRESHOLD}

        return rest(finished.command.values) == rest(self.command_line().values)

    def start(self, command: CommandLine, is_step: bool = False) -> None:
        """A new threshold is applied to the sorted scores at hand."""
        before, typed = self.finished, "".join(self.choices.get(_THRESHOLD))
        is_moved = before and before.command != command and math.isfinite(as_number(typed))
        if not (before and is_moved and self._differs_in_threshold_alone(before)):
            return super().start(command, is_step)
        options = {**before.outcome.options, **dict.fromkeys(_SET_THE_THRESHOLD), "threshold": float(typed)}
        self.runner.start(
            command,
            is_step=True,
            shortcut=lambda: Outcome(_sizes(before).at_threshold(float(typed)), options),
        )

    def present(self, finished: Finished, is_step: bool = False) -> None:
        super().present(finished, is_step)
        ends = [
            float(end) for row in self._overall() for end in (*row.curves.knots[:1], *row.curves.knots[-1:])
        ]
        if ends:
            cast(ThresholdSlider, self.sliders.fields[0]).span(min(ends), max(ends))
        steps, self._steps = self._steps, 0
        if steps:
            self.call_later(self.action_threshold, steps)

    def start_afresh(self) -> None:
        self._steps = 0
        super().start_afresh()

    def usual_hint(self) -> str:
        if self.slider_settings() and not self.question.display:
            return "Left and Right move the threshold. Up and Down go through the result."
        return super().usual_hint()
