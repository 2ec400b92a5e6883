"""Heterogeneity measured in a multi-site table."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, cast

from mlhet.core.errors import flag_of
from mlhet.tui.panes.analysis import Task
from mlhet.tui.panes.table import TablePane
from mlhet.tui.state.command_line import rounded
from mlhet.tui.state.finished import Finished
from mlhet.tui.state.offer import Deed
from mlhet.tui.state.requests import Visit
from mlhet.tui.state.savings import Saving, text_saving

if TYPE_CHECKING:
    from mlhet.core.heterogeneity.sites.result import SiteHeterogeneity


class SitesPane(TablePane):
    NAME, KEY = "Sites", "F6"
    ABOUT = (
        "Will a classifier hold at another site? From a table with a row for each subject (a site, a label "
        "and the features): the AUC to expect at a new site, and how much of the pattern the sites share."
    )
    KIND = "sites"
    TASKS = (Task("het sites", NAME),)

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

    def next_steps(self) -> Sequence[Deed]:
        return [Deed("Plan a study", "How many sites and subjects, from this f and d.", self._plan)] * bool(
            self.finished
        )

    def _plan(self) -> None:
        def plan(finished: Finished) -> None:
            pilot = cast("SiteHeterogeneity", finished.outcome.result).pilot
            values = {flag_of(name): rounded(value) for name, value in pilot.options.items()}
            self.app.post_message(Visit("Calculator", "het plan", values))

        self.with_result(plan)
