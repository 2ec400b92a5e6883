"""`mlhet compare`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from mlhet.commands.command import command
from mlhet.core.data.options import Jobs, Option
from mlhet.core.data.reading import Reading
from mlhet.core.effects.options import (
    Comparing,
    Measuring,
    Overlap,
    ScoreColumns,
    Subtypes,
)
from mlhet.core.result import Result
from mlhet.core.work import Work


@command(
    "mlhet compare sample_data/scores.csv --score score --score forest",
    "mlhet compare sample_data/scores.csv --by site",
    "mlhet compare sample_data/scores.csv sample_data/scores_test.csv --subtypes 5",
)
def compare(
    files: Annotated[
        Sequence[Path],
        Option(
            "Files",
            "One table; or a training and then a test sample.",
            metavar="FILE",
            role="input",
            argument=True,
        ),
    ],
    columns: ScoreColumns,
    settings: Comparing,
    reading: Reading,
    work: Work,
    subtypes: Subtypes = 1,
    overlap: Overlap = 0,
    jobs: Jobs = None,
) -> Result:
    """Test whether AUCs differ: between score columns, between groups, or between two samples."""
    from mlhet.core.effects.compare.comparison import compare_samples
    from mlhet.files.scores import read_samples

    samples = read_samples(files, reading, columns)
    return compare_samples(
        samples, Measuring(**vars(settings)), subtypes=subtypes, overlap=overlap, jobs=jobs, work=work
    )
