"""`mlhet effect`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from mlhet.commands.command import command
from mlhet.core.data.options import Jobs, Option
from mlhet.core.data.reading import Reading
from mlhet.core.effects.options import (
    Measuring,
    ScoreColumns,
)
from mlhet.core.result import Result
from mlhet.core.work import Work


@command(
    "mlhet effect sample_data/scores.csv",
    "mlhet effect sample_data/scores.csv --by site --plot sites.png",
    "mlhet effect sample_data/scores.csv --score forest --threshold youden --prevalence 0.1",
)
def effect(
    files: Annotated[
        Sequence[Path],
        Option(
            "Files",
            "Tables of labels and scores; - is standard input.",
            metavar="FILE...",
            role="input",
            argument=True,
        ),
    ],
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
