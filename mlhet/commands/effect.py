"""`mlhet effect`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from mlhet.commands import score_options as shared
from mlhet.commands.analysis import analysis, example
from mlhet.commands.options import Jobs, Seed
from mlhet.core.result import Result
from mlhet.core.work import Work
from mlhet.files.reading import Reading

app = typer.Typer()


@app.command(
    epilog=example(
        "mlhet effect sample_data/scores.csv",
        "mlhet effect sample_data/scores.csv --by site --plot sites.png",
        "mlhet effect sample_data/scores.csv --score forest --threshold youden --prevalence 0.1",
    )
)
@analysis
def effect(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Tables of labels and scores; - is standard input."),
    ],
    reading: Reading,
    work: Work,
    label: shared.Label = None,
    score: shared.Scores = None,
    positive: shared.Positive = None,
    by: shared.By = None,
    id: shared.Id = None,
    threshold: shared.Threshold = None,
    sensitivity: shared.Sensitivity = None,
    specificity: shared.Specificity = None,
    prevalence: Annotated[
        float | None, typer.Option(metavar="P", help="Add the predictive values at this prevalence.")
    ] = None,
    partial: Annotated[
        str | None, typer.Option(metavar="LOW,HIGH", help="Add the AUC over this range of specificity.")
    ] = None,
    pooled_sd: Annotated[
        Literal["weighted", "equal"], typer.Option(help="Weigh the classes' variances by n - 1, or equally.")
    ] = "weighted",
    ci: shared.Interval = "logit",
    resamples: shared.Resamples = 2000,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> Result:
    """Effect sizes, accuracies and the ROC curve of a classifier's scores, with intervals."""
    from mlhet.core.effects.settings import Settings
    from mlhet.core.effects.sizes import measure_samples
    from mlhet.files.scores import load_scores

    settings = Settings(
        positive=positive,
        threshold=threshold,
        sensitivity=sensitivity,
        specificity=specificity,
        prevalence=prevalence,
        partial=partial,
        pooled_sd=pooled_sd,
        ci=ci,
        resamples=resamples,
        seed=seed,
    )
    samples = [load_scores(path, reading, label=label, scores=score or (), by=by, id=id) for path in files]
    return measure_samples(samples, settings, jobs=jobs, work=work)
