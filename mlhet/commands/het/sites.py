"""`mlhet het sites`."""

from pathlib import Path
from typing import Annotated

import typer

from mlhet.commands.analysis import analysis, example
from mlhet.commands.het import options as shared
from mlhet.commands.options import Jobs, Seed
from mlhet.commands.score_options import Positive
from mlhet.core.result import Result
from mlhet.core.work import Work
from mlhet.files.reading import Reading

app = typer.Typer()


@app.command(
    epilog=example(
        "mlhet het sites sample_data/sites.csv --label diagnosis --site site",
        "mlhet het sites sample_data/sites.csv --features '*_thickness' --scores held_out.csv",
    )
)
@analysis
def sites(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table with a row for each subject.")],
    reading: Reading,
    work: Work,
    label: shared.Label = None,
    site: shared.Site = None,
    positive: Positive = None,
    features: shared.Features = None,
    exclude: shared.Exclude = None,
    categorical: shared.Categorical = None,
    id: shared.Id = None,
    cost: Annotated[
        float | None, typer.Option(metavar="C", help="The SVMs' C.  [default: 1 / the number of features]")
    ] = None,
    folds: Annotated[int, typer.Option(metavar="N", help="Folds of the cross-validation.")] = 5,
    repeats: Annotated[int, typer.Option(metavar="N", help="Repeats of the cross-validation.")] = 3,
    scores: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", writable=True, help="Write the held-out scores as CSV, for `mlhet effect`."
        ),
    ] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> Result:
    """Measure f in a multi-site table, and how classifiers carry from site to site."""
    from mlhet.core.heterogeneity.sites import site_heterogeneity
    from mlhet.files.sites import load_sites
    from mlhet.files.write import write_whole
    from mlhet.views.heterogeneity.sites import scores_csv

    work.start("Reading", None)
    subjects = load_sites(
        file,
        reading,
        label=label,
        site=site,
        positive=positive,
        features=features,
        exclude=exclude,
        categorical=categorical,
        id=id,
    )
    result = site_heterogeneity(
        subjects, cost=cost, folds=folds, repeats=repeats, seed=seed, jobs=jobs, work=work
    )
    if scores:
        write_whole(scores, scores_csv(result))
    return result
