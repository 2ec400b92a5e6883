"""`mlhet effect`."""

from mlhet.commands.command import command
from mlhet.core.data.options import Jobs
from mlhet.core.data.reading import Reading
from mlhet.core.effects.options import (
    Measuring,
    ScoreColumns,
    ScoreFiles,
)
from mlhet.core.result import Result
from mlhet.core.work import Work


@command(
    "mlhet effect sample_data/scores.csv",
    "mlhet effect sample_data/scores.csv --by site --plot sites.png",
    "mlhet effect sample_data/scores.csv --score forest --threshold youden --prevalence 0.1",
)
def effect(
    files: ScoreFiles,
    columns: ScoreColumns,
    settings: Measuring,
    reading: Reading,
    work: Work,
    jobs: Jobs = None,
) -> Result:
    """Effect sizes, accuracies and the ROC curve of a classifier's scores, with intervals."""
    from mlhet.core.effects.measures.sizes import measure_samples
    from mlhet.files.scores import read_samples

    samples = read_samples(files, reading, columns)
    return measure_samples(samples, settings, jobs=jobs, work=work)
