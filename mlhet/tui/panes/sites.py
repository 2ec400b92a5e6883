"""Heterogeneity measured in a multi-site table."""

from functools import partial
from typing import TYPE_CHECKING, ClassVar, cast

from textual.binding import Binding, BindingType

from mlhet.core.errors import flag_of
from mlhet.tui.panes.pane import Visit
from mlhet.tui.panes.table_analysis import TableAnalysisPane
from mlhet.tui.panes.tasks import Task
from mlhet.tui.state.command_line import rounded
from mlhet.tui.state.finished import Finished
from mlhet.tui.state.savings import Saving, text_saving

if TYPE_CHECKING:
    from mlhet.core.heterogeneity.sites.result import SiteHeterogeneity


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
        from mlhet.views.heterogeneity.sites.saved import features_csv, scores_csv, weights_csv

        result = cast("SiteHeterogeneity", finished.outcome.result)
        tables = [
            ("Held-out scores, for Effect", "-scores.csv", scores_csv),
            ("Every feature's effects and verdict", "-features.csv", features_csv),
            *[("Each site's weights", "-weights.csv", weights_csv)] * (result.site_weights is not None),
        ]
        own = (text_saving(words, ending, partial(text, result)) for words, ending, text in tables)
        return [*super().savings(finished), *own]

    def action_plan(self) -> None:
        def plan(finished: Finished) -> None:
            pilot = cast("SiteHeterogeneity", finished.outcome.result).pilot
            values = {flag_of(name): rounded(value) for name, value in pilot.options.items()}
            self.app.post_message(Visit("Calculator", "het plan", values))

        self.with_result(plan)
