"""Tests between score columns, groups or samples."""

from mlhet.tui.panes.settings import Task
from mlhet.tui.panes.table_analysis import TableAnalysisPane


class ComparePane(TableAnalysisPane):
    NAME = "Compare"
    ABOUT = (
        "Do two AUCs differ? Mark two or more scores of one table, choose groups, or open two files: a "
        "training and then a test sample. The files and columns are those of the Effect pane."
    )
    KIND = "scores"
    TASKS = (Task("compare", NAME),)
    LIVE = True
