"""Who benefits: explore a trial, test and select its markers, fit a rule, and take the rule further."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from mlhet.core.data.assumptions.stop import Answer, Stop
from mlhet.tui.panes.analysis import Task
from mlhet.tui.panes.table import TablePane
from mlhet.tui.state.command_line import CommandLine
from mlhet.tui.state.finished import Finished
from mlhet.tui.state.offer import Deed
from mlhet.tui.state.savings import Saving

_GIVE_A_RULE = ("itr fit", "itr select")
_DIRECTION = "--lower-is-better"
_DIRECTIONS = (
    Answer("Higher, as with a gain in health, or the time to death or relapse", {_DIRECTION: "no"}),
    Answer("Lower, as with pain, blood pressure, or the time to recovery", {_DIRECTION: ""}),
)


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

    def on_mount(self) -> None:
        self.view.banner.is_whole = True  # a first sentence on the average effect does not say who benefits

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
            sign = "The file cannot say, and the other answer gives the opposite advice."
            raise Stop("", sign, f"Which is better: a higher or a lower {outcome}?", _DIRECTIONS)

    # Taking a rule further

    def next_steps(self) -> Sequence[Deed]:
        if self.finished and self.command_name in ("itr explore", "itr test"):
            return [self.step_to("Fit a rule", "itr fit")]
        return [*self.steps_to_apply({"itr predict": "Use the rule", "itr evaluate": "Confirm the rule"})]

    def keepsake(self, finished: Finished) -> Saving | None:
        def files(path: Path) -> dict[Path, Callable[..., object]]:
            from mlhet.files.rule import save_rule

            return {path: partial(save_rule, finished.outcome.result)}

        has_rule = finished.command.name in _GIVE_A_RULE
        return Saving("The rule, to recommend for new patients", "-rule.json", files) if has_rule else None
