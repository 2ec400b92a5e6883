"""`mlhet het plan`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from mlhet.commands.command import command
from mlhet.core.data.options import Jobs, Option, Seed
from mlhet.core.data.reading import Reading
from mlhet.core.heterogeneity.options import (
    Modelling,
    Planning,
    SiteColumns,
)
from mlhet.core.result import Result
from mlhet.core.work import Work


@command(
    "mlhet het plan --d 2 --f 0.5 --n-features 100 --per-class 50 --target 0.7",
    "mlhet het plan sample_data/sites.csv --target 0.75",
)
def plan(
    *,
    files: Annotated[
        Sequence[Path] | None,
        Option(
            "Pilot",
            "A multi-site pilot, whose learning curve the plan continues: one table, or one for each site.",
            metavar="FILE",
            role="input",
            argument=True,
        ),
    ] = None,
    planning: Planning,
    columns: SiteColumns,
    modelling: Modelling,
    reading: Reading,
    work: Work,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> Result:
    """The sites and subjects that an accuracy at a new site needs."""
    from mlhet.core.heterogeneity.model.planner import check_for_pilot, plan_study

    if not files:
        columns.refuse("needs a pilot table")
        modelling.refuse("needs a pilot table")
        return plan_study(**vars(planning))

    from mlhet.core.heterogeneity.sites.analysis import analyse_sites
    from mlhet.core.heterogeneity.sites.intake.subjects import subjects_in
    from mlhet.files.tables import read_table

    check_for_pilot(planning)
    work.start("Reading", None)
    pilot = analyse_sites(subjects_in(read_table(files, reading), columns), modelling, seed, jobs, work)
    return plan_study(pilot, **vars(planning))
