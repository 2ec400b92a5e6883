"""`mlhet het plan`."""

from pathlib import Path
from typing import Annotated, Any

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
        "mlhet het plan --d 2 --f 0.5 --n-features 100 --per-class 50 --target 0.7",
        "mlhet het plan sample_data/sites.csv --target 0.75",
    )
)
@analysis
def plan(
    reading: Reading,
    work: Work,
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="A multi-site pilot table to measure the rest in.")
    ] = None,
    d: Annotated[float | None, shared.D] = None,
    f: Annotated[float | None, shared.F] = None,
    n_features: shared.NFeatures = None,
    per_class: shared.PerClass = None,
    target: Annotated[
        float | None, typer.Option(metavar="ACC", help="The accuracy wanted at a new site.")
    ] = None,
    sites: Annotated[int | None, typer.Option(metavar="H", help="A number of sites to plan for.")] = None,
    f_low: Annotated[float | None, typer.Option(metavar="F", help="The lower limit of f.")] = None,
    f_high: Annotated[float | None, typer.Option(metavar="F", help="The upper limit of f.")] = None,
    d_low: Annotated[float | None, typer.Option(metavar="D", help="The lower limit of d.")] = None,
    d_high: Annotated[float | None, typer.Option(metavar="D", help="The upper limit of d.")] = None,
    label: shared.Label = None,
    site: shared.Site = None,
    positive: Positive = None,
    features: shared.Features = None,
    exclude: shared.Exclude = None,
    categorical: shared.Categorical = None,
    id: shared.Id = None,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> Result:
    """The sites and subjects that an accuracy at a new site needs."""
    columns: dict[str, Any] = {
        "label": label,
        "site": site,
        "positive": positive,
        "features": features,
        "exclude": exclude,
        "categorical": categorical,
        "id": id,
    }
    typed: dict[str, Any] = {
        "d": d,
        "f": f,
        "n_features": n_features,
        "per_class": per_class,
        "target": target,
        "sites": sites,
        "f_low": f_low,
        "f_high": f_high,
        "d_low": d_low,
        "d_high": d_high,
    }
    if file is None:
        from mlhet.core.heterogeneity.planner import plan_study

        shared.refuse("needs a pilot table", **columns)
        return plan_study(**typed)

    from mlhet.core.heterogeneity.sites import plan_from_subjects
    from mlhet.files.sites import load_sites

    work.start("Reading", None)
    return plan_from_subjects(load_sites(file, reading, **columns), seed=seed, jobs=jobs, work=work, **typed)
