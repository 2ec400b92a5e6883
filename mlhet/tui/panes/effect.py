"""How strong a classifier is, at a threshold that the keys move, and whether its probabilities are right."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, cast

from mlhet.commands.command import Outcome
from mlhet.core.data.options import Setting, as_number
from mlhet.core.errors import InputError
from mlhet.tui.dialogs.reading import ask_for_threshold
from mlhet.tui.keys import keys
from mlhet.tui.panes.analysis import Task
from mlhet.tui.panes.table import TablePane
from mlhet.tui.state.command_line import CommandLine, as_words
from mlhet.tui.state.finished import Finished
from mlhet.tui.state.offer import Deed
from mlhet.tui.state.requests import Visit
from mlhet.tui.widgets.slider import Slider
from mlhet.views.report import Block

if TYPE_CHECKING:
    from mlhet.core.effects.measures.column import Measures
    from mlhet.core.effects.measures.sizes import EffectSizes

_SIZES, _CALIBRATION = "effect", "calibration"
_THRESHOLD = "--threshold"
_SET_THE_THRESHOLD = ("threshold", "sensitivity", "specificity")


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


class EffectPane(TablePane):
    NAME, KEY = "Effect", "F3"
    ABOUT = (
        "How strong is a classifier? From a table of true labels and scores: its accuracy, AUC and effect "
        "sizes with 95% intervals, its ROC, and for probabilities their calibration."
    )
    KIND = "scores"
    TASKS = (
        Task(_SIZES, "Strength", "The AUC, the accuracies and the effect sizes."),
        Task(_CALIBRATION, "Calibration in full", "Whether probabilities are right, also at each site."),
    )
    LIVE = True
    SLIDER = ThresholdSlider
    BINDINGS = keys(
        ("t", "set_threshold", "Threshold", "Set the cut-off: a number, or for a sensitivity or specificity"),
        ("right", "threshold(1)", "Move", "The threshold, by one score; with Shift, by ten"),
        ("left", "threshold(-1)"),
        ("shift+left", "threshold(-10)"),
        ("shift+right", "threshold(10)"),
    )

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

    def choose_task(self, command: str) -> None:
        self.results.clear()  # the file is followed, and may have changed since
        super().choose_task(command)

    def receive(self, visit: Visit) -> None:
        super().receive(replace(visit, command=visit.command or _SIZES) if visit.table else visit)

    def enter(self) -> None:
        if self.table is not self._shown_table:
            self.choose_task(_SIZES)
        self.task_strip.display = self.command_name != _SIZES  # which needs every row of a small screen
        super().enter()

    def next_steps(self) -> Sequence[Deed]:
        if self.command_name == _CALIBRATION:
            return [self.step_to("AUC and accuracy", _SIZES)]
        compare = Deed("Compare", "With another score", partial(self.app.post_message, Visit("Compare")))
        if any(row.curves.scores.could_be_probabilities for row in self._overall()):
            return [self.step_to("Calibration in full", _CALIBRATION)]
        return [compare] * bool(self.finished)

    # The threshold

    def slider_settings(self) -> Sequence[Setting]:
        """Scores that each have their own threshold may have no scale in common, and so get no slider."""
        is_shared = len({row.threshold for row in self._overall()}) == 1
        return [setting for setting in self.settings() if setting.flag == _THRESHOLD and is_shared]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_in_sight = bool(self._overall()) and not (self.asker.display or self.form.focused)
        return is_in_sight if "threshold" in action else super().check_action(action, parameters)

    def action_set_threshold(self) -> None:
        ask_for_threshold(self, self.setup, self.change)

    def _overall(self) -> "Sequence[Measures]":
        return _sizes(self.finished).overall if self.finished and self.command_name == _SIZES else ()

    def action_threshold(self, steps: int) -> None:
        if self.runner.job:
            self._steps += steps
        elif not self.slider_settings():
            self.say("Each score has its own threshold. Set one for all with t, and the keys will move it.")
        elif self.finished and self._differs_in_threshold_alone(self.finished):
            self.change({_THRESHOLD: as_words(float(_sizes(self.finished).stepped_threshold(steps)))}, True)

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

        def moved() -> Finished:
            outcome = Outcome(_sizes(before).at_threshold(float(typed)), options)
            return Finished.from_outcome(command, outcome, before.stamps)

        self.runner.start(command, is_step=True, shortcut=moved)

    def present(self, finished: Finished, is_step: bool = False, moved: str = "") -> None:
        super().present(finished, is_step, moved)
        knots = [row.curves.knots for row in self._overall()]
        ends = [float(end) for each in knots for end in (*each[:1], *each[-1:])]
        if ends and self.sliders.fields:
            cast(ThresholdSlider, self.sliders.fields[0]).span(min(ends), max(ends))
        steps, self._steps = self._steps, 0
        if steps:
            self.call_later(self.action_threshold, steps)

    def start_afresh(self) -> None:
        self._steps = 0
        super().start_afresh()
