"""`mlhet compare`."""

from pathlib import Path
from typing import Annotated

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
        "mlhet compare sample_data/scores.csv --score score --score forest",
        "mlhet compare sample_data/scores.csv --by site",
        "mlhet compare sample_data/scores.csv sample_data/scores_test.csv --subtypes 5",
    )
)
@analysis
def compare(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE [FILE]", help="One table; or a training and then a test sample."),
    ],
    reading: Reading,
    work: Work,
    label: shared.Label = None,
    score: shared.Scores = None,
    positive: shared.Positive = None,
    by: shared.By = None,
    id: shared.Id = None,
    subtypes: Annotated[
        float, typer.Option(metavar="H", help="For f: the sites or subtypes in the training sample.")
    ] = 1,
    overlap: Annotated[
        float, typer.Option(metavar="T", help="For f: how many of them recur in the test sample.")
    ] = 0,
    threshold: shared.Threshold = None,
    sensitivity: shared.Sensitivity = None,
    specificity: shared.Specificity = None,
    ci: shared.Interval = "logit",
    resamples: shared.Resamples = 2000,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> Result:
    """Test whether AUCs differ: between score columns, between groups, or between two samples."""
    from mlhet.core.effects.comparison import compare_samples
    from mlhet.core.effects.settings import Settings
    from mlhet.files.scores import load_scores

    settings = Settings(
        positive=positive,
        threshold=threshold,
        sensitivity=sensitivity,
        specificity=specificity,
        ci=ci,
        resamples=resamples,
        seed=seed,
    )
    samples = [load_scores(path, reading, label=label, scores=score or (), by=by, id=id) for path in files]
    return compare_samples(samples, settings, subtypes=subtypes, overlap=overlap, jobs=jobs, work=work)
