"""Treatment rules: select and test markers, fit a rule, save it, and apply it to new patients."""

from collections.abc import Mapping
from pathlib import Path

from mlhet.tui.command_line import Values
from mlhet.tui.dialogs.save import Saving
from mlhet.tui.panes.analysis import TASK, AnalysisPane
from mlhet.tui.panes.result import Finished
from mlhet.views.treatment.glossary import GLOSSARY

_PREDICT = "itr predict"


class TrialPane(AnalysisPane):
    ABOUT = (
        "Does a biomarker improve who gets which treatment? Open a trial with a row for each patient "
        "(Ctrl+O), choose the arm, the outcome and the candidate markers, then Ctrl+R. Candidates must have "
        "been measured before randomisation.\n\n"
        "Under `task`: select markers and get the final rule; test each marker by itself; fit a rule on "
        "given markers; predict the arm for new patients. Ctrl+S saves the rule."
    )
    COMMANDS = ("itr select", "itr test", "itr fit", _PREDICT)
    MAIN = (
        "RULE",
        "FILE",
        "--arm",
        "--outcome",
        "--candidates",
        "--markers",
        "--existing",
        "--lower-is-better",
    )

    def __init__(self, values: Values) -> None:
        super().__init__(values)
        self._predicting = False
        self._aside: Values = {}

    def glossary(self) -> Mapping[str, str]:
        return GLOSSARY

    def enter(self) -> None:
        self._predicting = self.command_name == _PREDICT
        super().enter()

    def values_for(self, paths: tuple[str, ...]) -> Values:
        """New patients are opened for the rule at hand."""
        return {flag: self.values[flag] for flag in (TASK, "RULE") if flag in self.values} | {
            "FILE": paths[:1]
        }

    def reset(self) -> None:
        if self.command_name != _PREDICT:  # another trial, which the saved rule is not from
            self._aside = {}
        super().reset()

    def result_hint(self) -> str:
        has_rule = self.finished and _has_rule(self.finished)
        return (
            "Ctrl+S: save the rule.  Up/Down, PgDn: read on.  F1: explain."
            if has_rule
            else super().result_hint()
        )

    def change_task(self) -> None:
        """New patients are another file than the trial, so the two forms keep their own values."""
        if self._predicting != (self.command_name == _PREDICT):
            self._predicting = not self._predicting
            returning, self._aside = self._aside, self.take_values()
            self.values |= returning
        super().change_task()

    def savings(self, finished: Finished) -> list[Saving]:
        def save(path: Path) -> None:
            from mlhet.files.rule import save_rule

            save_rule(finished.outcome.result, path)
            self.call_later(self._offer_rule, path)

        rule = [Saving("The rule, to recommend for new patients", "-rule.json", save)]
        return [*rule * _has_rule(finished), *super().savings(finished)]

    def _offer_rule(self, path: Path) -> None:
        (self.values if self._predicting else self._aside)["RULE"] = (str(path),)
        self.form.reload("RULE")


def _has_rule(finished: Finished) -> bool:
    return finished.command.name in ("itr select", "itr fit")
