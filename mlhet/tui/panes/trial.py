"""Who benefits: explore a trial, test and select its markers, fit a rule, and take the rule further."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.binding import Binding, BindingType

from mlhet.core.data.options import Setting
from mlhet.core.errors import InputError
from mlhet.tui.panes.table_analysis import TableAnalysisPane
from mlhet.tui.panes.tasks import Task
from mlhet.tui.state.columns import histograms_of
from mlhet.tui.state.command_line import CommandLine, Values
from mlhet.tui.state.finished import Finished
from mlhet.tui.state.offer import Offer
from mlhet.tui.state.savings import Saving
from mlhet.tui.state.tables import Choices, OpenTable
from mlhet.views.report import Section

_GIVE_A_RULE = ("itr fit", "itr select")
_TAKE_A_RULE = ("itr predict", "itr evaluate")
_RULE_ENDING = "-rule.json"
_DIRECTION = "--lower-is-better"
_IS_LOWER_BETTER = {"Higher": "no", "Lower": "yes"}


class TrialPane(TableAnalysisPane):
    NAME = "Trial"
    ABOUT = (
        "Who benefits from which treatment? From a randomised trial with a row for each patient: the arm, "
        "the outcome, and markers that were measured before randomisation."
    )
    KIND = "trial"
    TASKS = (
        Task("itr explore", "Explore", "From a trial with a row for each patient: what modifies the effect."),
        Task("itr fit", "Fit a rule", "Learn who should get which arm, and what that gains."),
        Task("itr test", "Test markers", "Test whether each marker improves the rule."),
        Task("itr select", "Select markers", "Keep only the markers that improve the rule, then fit it."),
        Task("itr predict", "Recommend", "Apply a saved rule to a table of new patients."),
        Task("itr evaluate", "Confirm", "Measure a saved rule on another trial, with nothing refitted."),
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+g", "fit", "Fit a rule", key_display="^g", tooltip="Go on to a rule on these markers"),
        Binding("ctrl+g", "recommend", "Use the rule", key_display="^g", tooltip="Save it, for new patients"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.task_strip.asides = ["F7: next", "F7 ▸"]
        self._with_a_rule: Values = {}
        """The settings of the tasks that take a rule, which outlast their tables."""
        self._saved_rule_of: Finished | None = None

    def kind_of(self, command: str) -> str:
        """New patients and a second trial are other tables than the first trial."""
        return command if command in _TAKE_A_RULE else self.KIND

    @property
    def choices(self) -> Choices:
        usual = super().choices
        return Choices(self._with_a_rule, usual.of_table) if self.command_name in _TAKE_A_RULE else usual

    def enter(self) -> None:
        """The markers of one task are the candidates of another, until they are chosen apart."""
        markers = self.choices.get("--markers") or self.choices.get("--candidates")
        for flag in ("--markers", "--candidates"):
            if self.setting(flag) and not self.choices.get(flag):
                self.choices.set(flag, markers)
        if self.command_name == "itr predict" and self.table and "--id" in self.table.guessed:
            self.choices.set("--id", self.choices.get("--id") or self.table.guessed.pop("--id"))
        super().enter()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        has_rule, is_done = self.command_name in _GIVE_A_RULE, self.finished is not None
        own = {"fit": is_done and not has_rule and self.kind == self.KIND, "recommend": is_done and has_rule}
        return own.get(action, super().check_action(action, parameters))

    def present(self, finished: Finished, is_step: bool = False) -> None:
        """Where no rule is found there is none to draw, and the trial's own columns take the room."""
        values = finished.command.values
        names = [name for flag in ("--outcome", "--markers", "--candidates") for name in values.get(flag, ())]
        self.view.last_resort = Section("", partial(histograms_of, OpenTable(values), names))
        super().present(finished, is_step)

    # Which way is better: a file cannot say, and the command's default may give the opposite rule

    def check(self, command: CommandLine) -> None:
        """A saved rule has its own direction, and the command itself asks for the good one of two values."""
        values, table = command.values, self.table
        if command.name in _TAKE_A_RULE or not table or values.keys() & {_DIRECTION, "--good"}:
            return
        rows, outcome = table.read(), values["--outcome"][0]
        if rows.knows(outcome) and rows[outcome].is_numeric and not rows[outcome].has_at_most(2):
            raise InputError(f"Say with {_DIRECTION} whether a lower {outcome} is better.", _DIRECTION)

    def offer_for(self, setting: Setting) -> Offer:
        if setting.flag != _DIRECTION:
            return super().offer_for(setting)
        return Offer(
            f"Which is better: a higher or a lower {self.choices.get('--outcome')[0]}?",
            list(_IS_LOWER_BETTER),
            {
                "Higher": "as with a gain in health, or the time to death or relapse",
                "Lower": "as with pain, blood pressure, or the time to recovery",
            },
            reason="The file cannot say, and the other answer gives the opposite advice.",
        )

    def changed(self, setting: Setting, words: tuple[str, ...], is_step: bool = False) -> None:
        if setting.flag == _DIRECTION:
            words = tuple(_IS_LOWER_BETTER.get(word, word) for word in words)
        super().changed(setting, words, is_step)

    # Taking a rule further

    def action_fit(self) -> None:
        self.switch_to("itr fit")

    def action_recommend(self) -> None:
        go_on = partial(self.switch_to, "itr predict")
        if self.finished is self._saved_rule_of:
            go_on()
        else:
            self.with_result(
                lambda finished: self.save(finished.command.name, self.savings(finished)[:1], go_on)
            )

    def savings(self, finished: Finished) -> list[Saving]:
        from mlhet.files.rule import save_rule

        write = partial(save_rule, finished.outcome.result)
        rule = Saving("The rule, to recommend for new patients", _RULE_ENDING, lambda path: {path: write})
        return [*[rule] * (finished.command.name in _GIVE_A_RULE), *super().savings(finished)]

    def saved(self, saving: Saving, paths: Sequence[Path]) -> None:
        if saving.ending == _RULE_ENDING:
            self._with_a_rule["RULE"], self._saved_rule_of = (str(paths[0]),), self.taken_away
            for command in _TAKE_A_RULE:  # which may have been for another rule of the same name
                self.results.pop(command, None)
