"""The heterogeneity calculator and the planner, which follow every key."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType

from mlhet.commands.catalog import analyse
from mlhet.core.work import Work
from mlhet.tui.command_line import CommandLine, Values, rounded
from mlhet.tui.job import Job
from mlhet.tui.panes.analysis import AnalysisPane
from mlhet.views.heterogeneity.glossary import EQUATIONS

_MAIN = {
    "het predict": ("--d", "--f", "--subtypes", "--overlap"),
    "het plan": ("--d", "--f", "--n-features", "--per-class", "--target"),
    "het curve": ("--d", "--f", "--n0", "FILE"),
    "het estimate": ("--train-accuracy", "--test-accuracy", "--subtypes", "FILE"),
    "convert": ("--accuracy", "--auc", "--d", "--n"),
}
_MODEL_TASKS = ("het predict", "het plan", "het curve")
_MODEL = ("--d", "--f", "--n-features", "--per-class")


class CalculatorPane(AnalysisPane):
    ABOUT = (
        "What does heterogeneity do to an accuracy? The result follows as you type. d is the effect size "
        "within one site, and f the share of the disease pattern that two sites have in common.\n\n"
        "Under `task`: predict the accuracy at a new site; plan the sites and subjects of a study; draw the "
        "curve of accuracy against sample size; estimate f from two accuracies or from weight files; convert "
        "a published figure.\n\n"
        "Ctrl+G takes d from the open score file. In the Sites pane it brings f and d here."
    )
    COMMANDS = tuple(_MAIN)
    LIVE = True
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+g", "take_d", "Get d", key_display="^g", tooltip="Take d from the open score file")
    ]

    def __init__(self, values: Values) -> None:
        super().__init__(values)
        if not values:
            values |= {"--d": ("2",), "--f": ("0.5",)}
        self._left: dict[str, Values] = {}
        self._current = self.command_name

    def glossary(self) -> Mapping[str, str]:
        return EQUATIONS

    def main_flags(self) -> Sequence[str]:
        return _MAIN[self.command_name]

    def enter(self) -> None:
        self._current = self.command_name
        super().enter()

    def reset(self) -> None:
        self._left.clear()
        super().reset()

    def focus_start(self) -> None:
        if self.display and (field := self.form.field(self.form.error_flag or self.main_flags()[0])):
            field.focus()

    def change_task(self) -> None:
        """Each task keeps its own values, as one flag may mean two things. The model's go along."""
        self._left[self._current] = left = self.take_values()
        if self._current in _MODEL_TASKS:
            self._left["model"] = {flag: left.get(flag, ()) for flag in _MODEL}
        self._current = self.command_name
        self.values |= self._left.get(self._current, {})
        if self._current in _MODEL_TASKS:
            self.values |= self._left.get("model", {})
        super().change_task()

    def action_take_d(self) -> None:
        scores = dict(self.mlhet.values["scores"])

        def measure(work: Work) -> object:
            command = CommandLine.of("effect", scores)
            return analyse(command.name, dict(command.values), work).result.overall[0]  # type: ignore[attr-defined]

        def measured(job: Job) -> None:
            if job.error:
                self.form.show_error(job.problem, "--d")
            else:
                self.choose_task("het predict", {"--d": rounded(job.value.d_ml_auc.value)})
                self.announcement = f"d is the d_ML AUC of {job.value.name}."

        if scores.get("FILE"):
            Job(self, measure, measured)
        else:
            self.say("Open a score file first: Ctrl+O.")
