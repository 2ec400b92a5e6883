"""`mlhet het sites`."""

from pathlib import Path
from typing import Annotated

from mlhet.commands.command import command
from mlhet.core.data.options import Jobs, Option, Seed
from mlhet.core.data.reading import Reading
from mlhet.core.heterogeneity.options import (
    Cost,
    Folds,
    Repeats,
    SiteColumns,
)
from mlhet.core.result import Result
from mlhet.core.work import Work


@command(
    "mlhet het sites sample_data/sites.csv --label diagnosis --site site",
    "mlhet het sites sample_data/sites.csv --features '*_thickness' --scores held_out.csv",
)
def sites(
    file: Annotated[
        Path,
        Option("File", "A table with a row for each subject.", metavar="FILE", role="input", argument=True),
    ],
    columns: SiteColumns,
    reading: Reading,
    work: Work,
    cost: Cost = None,
    folds: Folds = 5,
    repeats: Repeats = 3,
    scores: Annotated[
        Path | None,
        Option("Held-out scores", "Write the held-out scores as CSV, for `mlhet effect`.", role="output"),
    ] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> Result:
    """Measure f in a multi-site table, and how classifiers carry from site to site."""
    from mlhet.core.heterogeneity.sites.analysis import site_heterogeneity
    from mlhet.files.sites import load_sites
    from mlhet.files.write import write_whole
    from mlhet.views.heterogeneity.sites import scores_csv

    work.start("Reading", None)
    subjects = load_sites(file, reading, **vars(columns))
    result = site_heterogeneity(
        subjects, cost=cost, folds=folds, repeats=repeats, seed=seed, jobs=jobs, work=work
    )
    if scores:
        write_whole(scores, scores_csv(result))
    return result
