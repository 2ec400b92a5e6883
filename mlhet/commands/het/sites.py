"""`mlhet het sites`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from mlhet.commands.command import Force, command
from mlhet.core.data.options import Jobs, Option, Seed
from mlhet.core.data.reading import Reading
from mlhet.core.errors import InputError
from mlhet.core.heterogeneity.options import Modelling, SiteColumns
from mlhet.core.result import Result
from mlhet.core.work import Work


@command(
    "mlhet het sites sample_data/sites.csv --label diagnosis --site site",
    "mlhet het sites sample_data/sites.csv --features '*_thickness' --model logistic --scores held_out.csv",
)
def sites(
    files: Annotated[
        Sequence[Path],
        Option(
            "Files",
            "A table with a row for each subject, or one for each site.",
            metavar="FILE",
            role="input",
            argument=True,
        ),
    ],
    columns: SiteColumns,
    modelling: Modelling,
    reading: Reading,
    work: Work,
    scores: Annotated[
        Path | None,
        Option("Held-out scores", "Write the held-out scores as CSV, for `mlhet effect`.", role="output"),
    ] = None,
    site_weights: Annotated[
        Path | None,
        Option("Each site's weights", "Write the weights of each site's own model as CSV.", role="output"),
    ] = None,
    feature_table: Annotated[
        Path | None,
        Option("Table of features", "Write every feature's effect at each site as CSV.", role="output"),
    ] = None,
    force: Force = False,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> Result:
    """Measure f in multi-site data, and how a classifier carries from site to site."""
    from mlhet.core.heterogeneity.sites.analysis import analyse_sites
    from mlhet.core.heterogeneity.sites.intake.subjects import subjects_in
    from mlhet.files.tables import read_table
    from mlhet.files.write import write_whole
    from mlhet.views.heterogeneity.sites.saved import features_csv, scores_csv, weights_csv

    if site_weights and modelling.model == "forest":
        raise InputError(
            "--site-weights needs a linear model, and a forest has no weights.", "--site-weights"
        )
    work.start("Reading", None)
    result = analyse_sites(subjects_in(read_table(files, reading), columns), modelling, seed, jobs, work)
    for path, as_csv in (scores, scores_csv), (site_weights, weights_csv), (feature_table, features_csv):
        if path:
            write_whole(path, as_csv(result), force=force)
    return result
