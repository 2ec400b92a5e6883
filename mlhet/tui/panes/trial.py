"""Who benefits: explore a trial, test and select its markers, fit a rule, and take the rule further."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from mlhet.core.data.options import Setting
from mlhet.core.errors import InputError
from mlhet.tui.panes.table import TablePane
from mlhet.tui.state.command_line import CommandLine, Values
from mlhet.tui.state.finished import Finished
from mlhet.tui.state.offer import Offer
from mlhet.tui.state.savings import Saving
from mlhet.tui.state.task import Deed, Task

_GIVE_A_RULE = ("itr fit", "itr select")
_DIRECTION = "--lower-is-better"
_IS_LOWER_BETTER = {"Higher": "no", "Lower": "yes"}


class TrialPane(TablePane):
    NAME, KEY = "Trial", "F7"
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
        Task("itr predict", "Recommend", "Apply a saved rule to a table of new patients.", "RULE"),
        Task(
            "itr evaluate", "Confirm", "Measure a saved rule on another trial, with nothing refitted.", "RULE"
        ),
    )

    def enter(self) -> None:
        """The markers of one task are the candidates of another, until they are chosen apart."""
        markers = self.choices.get("--markers") or self.choices.get("--candidates")
        for flag in ("--markers", "--candidates"):
            if self.setup.setting(flag) and not self.choices.get(flag):
                self.choices.set(flag, markers)
        if self.command_name == "itr predict" and self.table and "--id" in self.table.guessed:
            self.choices.set("--id", self.choices.get("--id") or self.table.guessed.pop("--id"))
        super().enter()

    # Which way is better: a file cannot say, and the command's default may give the opposite rule

    def check(self, command: CommandLine) -> None:
        """A saved rule has its own direction, and the command itself asks for the good one of two values."""
        values, table = command.values, self.table
        if "RULE" in values or not table or values.keys() & {_DIRECTION, "--good"}:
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

    def change(self, changes: Values, is_step: bool = False) -> None:
        if words := changes.get(_DIRECTION):
            changes = changes | {_DIRECTION: (_IS_LOWER_BETTER.get(words[0], words[0]),)}
        super().change(changes, is_step)

    # Taking a rule further

    def next_steps(self) -> Sequence[Deed]:
        if self.finished and self.command_name in ("itr explore", "itr test"):
            return [self.step_to("Fit a rule", "itr fit")]
        return [
            *self.steps_to_apply(
                {"itr predict": "Use the rule", "itr evaluate": "Confirm it on another trial"}
            )
        ]

    def keepsake(self, finished: Finished) -> Saving | None:
        def files(path: Path) -> dict[Path, Callable[..., object]]:
            from mlhet.files.rule import save_rule

            return {path: partial(save_rule, finished.outcome.result)}

        has_rule = finished.command.name in _GIVE_A_RULE
        return Saving("The rule, to recommend for new patients", "-rule.json", files) if has_rule else None
