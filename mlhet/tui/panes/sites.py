"""Heterogeneity measured in a multi-site table."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar, cast

from textual.binding import Binding, BindingType

from mlhet.core.errors import flag_of
from mlhet.files.write import write_whole
from mlhet.tui.command_line import Values, rounded
from mlhet.tui.dialogs.save import Saving
from mlhet.tui.panes.analysis import TASK, AnalysisPane
from mlhet.tui.panes.result import Finished
from mlhet.views.heterogeneity.glossary import SITES

if TYPE_CHECKING:
    from mlhet.core.heterogeneity.sites.analysis import SiteHeterogeneity


class SitesPane(AnalysisPane):
    ABOUT = (
        "Will a classifier hold at another site? Open a table with a row for each subject: a site, a label "
        "and the features (Ctrl+O). Choose the columns if their names are unusual, then Ctrl+R.\n\n"
        "Ctrl+G then passes the measured f and d to the planner."
    )
    COMMANDS = ("het sites",)
    MAIN = ("FILE", "--label", "--site", "--features", "--exclude")
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+g", "plan", "Plan", key_display="^g", tooltip="Plan a study with this f and d")
    ]

    def glossary(self) -> Mapping[str, str]:
        return SITES

    def values_for(self, paths: tuple[str, ...]) -> Values:
        return {"FILE": paths[:1]}

    def result_hint(self) -> str:
        return "Ctrl+G: plan a study.  Up/Down and F1: explain a measure.  PgDn: more."

    def savings(self, finished: Finished) -> list[Saving]:
        from mlhet.views.heterogeneity.sites import scores_csv

        result = cast("SiteHeterogeneity", finished.outcome.result)
        scores = Saving(
            "Held-out scores, for Effect", "-scores.csv", lambda to: write_whole(to, scores_csv(result))
        )
        return [*super().savings(finished), scores]

    def action_plan(self) -> None:
        def plan(finished: Finished) -> None:
            pilot = cast("SiteHeterogeneity", finished.outcome.result).pilot
            values = {flag_of(name): rounded(value) for name, value in pilot.options.items()}
            self.app.call_later(self.mlhet.start, "Calculator", {TASK: ("plan",), **values})

        self.with_result(plan)
