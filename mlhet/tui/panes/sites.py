"""Heterogeneity measured in a multi-site table."""

from functools import partial
from typing import TYPE_CHECKING, ClassVar, cast

from textual.binding import Binding, BindingType

from mlhet.core.errors import flag_of
from mlhet.tui.panes.pane import Visit
from mlhet.tui.panes.settings import Task
from mlhet.tui.panes.table_analysis import TableAnalysisPane
from mlhet.tui.state.command_line import rounded
from mlhet.tui.state.finished import Finished
from mlhet.tui.state.savings import Saving, text_saving

if TYPE_CHECKING:
    from mlhet.core.heterogeneity.sites.analysis import SiteHeterogeneity


class SitesPane(TableAnalysisPane):
    NAME = "Sites"
    ABOUT = (
        "Will a classifier hold at another site? From a table with a row for each subject (a site, a label "
        "and the features): the AUC to expect at a new site, and how much of the pattern the sites share."
    )
    KIND = "sites"
    TASKS = (Task("het sites", NAME),)
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+g", "plan", "Plan", key_display="^g", tooltip="Plan a study with this f and d")
    ]

    def savings(self, finished: Finished) -> list[Saving]:
        from mlhet.views.heterogeneity.sites import scores_csv

        result = cast("SiteHeterogeneity", finished.outcome.result)
        return [
            *super().savings(finished),
            text_saving("Held-out scores, for Effect", "-scores.csv", partial(scores_csv, result)),
        ]

    def action_plan(self) -> None:
        def plan(finished: Finished) -> None:
            pilot = cast("SiteHeterogeneity", finished.outcome.result).pilot
            values = {flag_of(name): rounded(value) for name, value in pilot.options.items()}
            self.app.post_message(Visit("Calculator", "het plan", values))

        self.with_result(plan)
