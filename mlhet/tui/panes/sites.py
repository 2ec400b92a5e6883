"""Will it hold at another site? Measure that, take a model there, and pool what the sites found."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from mlhet.commands.command import Outcome
from mlhet.tui.panes.analysis import Task
from mlhet.tui.panes.table import TablePane
from mlhet.tui.state.finished import Finished
from mlhet.tui.state.offer import Deed
from mlhet.tui.state.requests import Visit
from mlhet.tui.state.savings import Saving, text_saving
from mlhet.tui.state.setup import PaneSetup
from mlhet.tui.state.tables import OpenTable
from mlhet.views import report_of
from mlhet.views.formats import render

_MEASURE, _FIT, _APPLY, _POOL = "het sites", "het fit", "het apply", "het pool"


class SitesPane(TablePane):
    NAME, KEY = "Sites", "F6"
    ABOUT = (
        "Will a classifier hold at another site? From a table with a row for each subject (a site, a label "
        "and the features): the AUC to expect at a new site, and how much of the pattern the sites share."
    )
    KIND = "sites"
    TASKS = (
        Task(_MEASURE, "Across sites", "The AUC to expect at a new site, from a table of several."),
        Task(_FIT, "Fit a model", "Train on one site or many, and save the model."),
        Task(_APPLY, "Apply a model", "Score new subjects with one saved model, or several.", "MODEL"),
        Task(_POOL, "Pool results", "Of several centres, or a table of published AUCs.", reads_table=False),
    )

    @property
    def setup(self) -> PaneSetup:
        """The columns that pooling may ask for are those of its table of AUCs."""
        is_pooling = self.command_name == _POOL and self.choices.get("FILE")
        return super().setup._replace(table=OpenTable(self.choices.values) if is_pooling else self.table)

    def present(self, finished: Finished, is_step: bool = False, moved: str = "") -> None:
        self.view.banner.is_whole = finished.command.name == _APPLY  # which ends in what failed, if anything
        super().present(finished, is_step, moved)

    def savings(self, finished: Finished) -> list[Saving]:
        from mlhet.views.heterogeneity.sites.saved import features_csv, scores_csv, weights_csv

        result: Any = finished.outcome.result
        own = []
        if finished.command.name == _MEASURE:
            own = [
                text_saving("Held-out scores, for Effect", "-scores.csv", partial(scores_csv, result)),
                text_saving("Every feature's effects", "-features.csv", partial(features_csv, result)),
                text_saving("Each site's weights", "-weights.csv", partial(weights_csv, result)),
            ][: 2 if result.site_weights is None else 3]
        elif finished.command.name == _APPLY and result.effect:
            about = "The result to send for pooling, with no subject's row"
            own = [text_saving(about, "-result.json", partial(_without_rows, finished.outcome))]
        return [*super().savings(finished), *own]

    def keepsake(self, finished: Finished) -> Saving | None:
        def files(path: Path) -> dict[Path, Callable[..., object]]:
            from mlhet.files.site_model import save_model

            return {path: partial(save_model, finished.outcome.result)}

        is_model = finished.command.name == _FIT
        return Saving("The model, to apply at another site", "-model.json", files) if is_model else None

    def next_steps(self) -> Sequence[Deed]:
        if self.finished and self.command_name == _MEASURE:
            visit = Visit("Calculator", "het plan", self.finished.command.values)
            about = "The sites and subjects needed, with this as the pilot."
            plan = Deed("Plan a study", about, partial(self.app.post_message, visit))
            return [plan, self.step_to("Fit a model to save", _FIT)]
        if self.finished and self.command_name == _APPLY:
            return [self.step_to("Pool results", _POOL)] * ("results" in self.finished.report.data)
        return [*self.steps_to_apply({_APPLY: "Save and apply it"})]


def _without_rows(outcome: Outcome) -> str:
    """As `het apply --no-rows --json` gives it."""
    result: Any = outcome.result
    return render(report_of(replace(result, with_rows=False)), "json", {**outcome.options, "rows": False})
