"""Tests between score columns, groups or samples."""

from dataclasses import replace

from mlhet.core.data.options import Setting
from mlhet.tui.panes.analysis import Task
from mlhet.tui.panes.table import TablePane
from mlhet.tui.state.offer import Offer


class ComparePane(TablePane):
    NAME, KEY = "Compare", "F4"
    ABOUT = (
        "Do two AUCs differ? Mark two or more scores of one table, choose groups, or open two files: a "
        "training and then a test sample. The files and columns are those of the Effect pane."
    )
    KIND = "scores"
    TASKS = (Task("compare", NAME),)
    LIVE = True

    def offer_for(self, setting: Setting) -> Offer:
        """With one score in use, a second is all that is lacking."""
        offer = super().offer_for(setting)
        if not self.asker.then or setting.flag != "--score" or not self.table:
            return offer
        from mlhet.tui.state.columns import guessed_roles

        scores = self.choices.get("--score") or guessed_roles(self.table.read()).get("--score", ())
        if len(scores) != 1:
            return offer
        question = f"Which score should be compared with {scores[0]}?"
        return replace(offer, question=question, chosen=scores, adds=True)
