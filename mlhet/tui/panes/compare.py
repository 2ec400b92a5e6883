"""Tests between score columns, groups or samples."""

from mlhet.tui.command_line import Values
from mlhet.tui.panes.scores import ScoresPane


class ComparePane(ScoresPane):
    ABOUT = (
        "Do two AUCs differ? Mark two or more score columns of one file (paired), choose `by` for groups, or "
        "mark two files: a training and then a test sample, which also gives the heterogeneity factor f.\n\n"
        "The files and columns are those of the Effect pane."
    )
    COMMANDS = ("compare",)
    MAIN = ("FILE", "--score", "--by", "--label", "--subtypes")

    def values_for(self, paths: tuple[str, ...]) -> Values:
        return {"FILE": paths}
