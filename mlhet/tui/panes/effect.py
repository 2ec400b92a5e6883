"""The effect-size table and the ROC, with a threshold that the keys move."""

from contextlib import suppress
from typing import TYPE_CHECKING, ClassVar, cast

from textual.binding import Binding, BindingType

from mlhet.commands.command import Outcome
from mlhet.tui.panes.result import Finished
from mlhet.tui.panes.scores import ScoresPane

if TYPE_CHECKING:
    from mlhet.core.effects.measures.sizes import EffectSizes

_RULES = ("--sensitivity", "--specificity")
_ROWS_WITHIN_A_FRAME = 12


class EffectPane(ScoresPane):
    ABOUT = (
        "How strong is a classifier? Open a file of true labels and scores (Ctrl+O) to see its accuracy, "
        "AUC and effect sizes with 95% intervals, and its ROC.\n\n"
        "Left and Right move the threshold, with Shift by ten steps. Mark several files or score columns to "
        "overlay them; `by` pools over sites. The table follows the file as it changes."
    )
    COMMANDS = ("effect",)
    MAIN = ("FILE", "--score", "--threshold", "--label", "--by")
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "move_threshold(-1)", "Lower the threshold", show=False, tooltip="Left"),
        Binding("right", "move_threshold(1)", "Raise the threshold", show=False, tooltip="Right"),
        Binding("shift+left", "move_threshold(-10)", show=False),
        Binding("shift+right", "move_threshold(10)", show=False),
    ]

    _steps = 0
    """Of the keys that came while a job ran."""

    def result_hint(self) -> str:
        return "Left/Right: threshold.  Up/Down and F1: explain a measure.  Tab: settings."

    def action_move_threshold(self, steps: int) -> None:
        if self.job:
            self._steps += steps
        elif self.finished:
            result = cast("EffectSizes", self.finished.outcome.result)
            if len({row.threshold for row in result.overall}) > 1:  # their scales may have nothing in common
                self.say("Each score has its own threshold. Type one for all, and the keys will move it.")
                return
            threshold = result.stepped_threshold(steps)
            self.values["--threshold"] = (repr(float(threshold)).removesuffix(".0"),)
            for flag in _RULES:
                self.values.pop(flag, None)
            for flag in ("--threshold", *_RULES):
                self.form.reload(flag)
            self.announcement = ""
            self._show_at(self.finished, threshold)

    def _show_at(self, before: Finished, threshold: float) -> None:
        """From the sorted scores at hand: the file is not read again."""
        result = cast("EffectSizes", before.outcome.result)
        options = {**before.outcome.options, "sensitivity": None, "specificity": None}
        options["threshold"] = self.values["--threshold"][0]

        def moved() -> Outcome:
            return Outcome(result.at_threshold(threshold), options)

        if len(result.every_row) > _ROWS_WITHIN_A_FRAME:
            self.start(self.command_line(), moved)
        else:
            self.present(self.finish(self.command_line(), moved()))

    def present(self, finished: Finished) -> None:
        super().present(finished)
        steps, self._steps = self._steps, 0
        if steps:
            self.action_move_threshold(steps)

    def drop_result(self) -> None:
        self._steps = 0
        super().drop_result()

    def settings_changed(self, flag: str) -> None:
        if flag == "--threshold" and self.finished and not self.job and not any(map(self.values.get, _RULES)):
            with suppress(ValueError, IndexError):  # not a number: the command knows what to say
                return self._show_at(self.finished, float(self.values[flag][0]))
        super().settings_changed(flag)
