"""`mlhet het plan`."""

from pathlib import Path
from typing import Annotated

from mlhet.commands.command import command
from mlhet.core.data.options import Jobs, Option, Seed
from mlhet.core.data.reading import Reading
from mlhet.core.heterogeneity.options import (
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
    file: Annotated[
        Path | None,
        Option(
            "Pilot",
            "A multi-site pilot table to measure the rest in.",
            metavar="[FILE]",
            role="input",
            argument=True,
        ),
    ] = None,
    planning: Planning,
    columns: SiteColumns,
    reading: Reading,
    work: Work,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> Result:
    """The sites and subjects that an accuracy at a new site needs."""
    if file is None:
        from mlhet.core.heterogeneity.model.planner import plan_study

        columns.refuse("needs a pilot table")
        return plan_study(**vars(planning))

    from mlhet.core.heterogeneity.sites.analysis import plan_from_subjects
    from mlhet.files.sites import load_sites

    work.start("Reading", None)
    return plan_from_subjects(
        load_sites(file, reading, **vars(columns)), seed=seed, jobs=jobs, work=work, **vars(planning)
    )
