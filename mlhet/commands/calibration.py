"""`mlhet calibration`."""

from mlhet.commands.command import command
from mlhet.core.data.options import Jobs
from mlhet.core.data.reading import Reading
from mlhet.core.effects.calibration.options import PopulationShare, Thresholds
from mlhet.core.effects.options import ScoreColumns, ScoreFiles
from mlhet.core.result import Result
from mlhet.core.work import Work


@command(
    "mlhet calibration sample_data/scores.csv --score forest --plot calibration.png",
    "mlhet calibration sample_data/scores.csv --score forest --by site",
    "mlhet calibration sample_data/scores.csv --score forest --prevalence 0.1 --thresholds 0.05,0.3",
)
def calibration(
    files: ScoreFiles,
    columns: ScoreColumns,
    reading: Reading,
    work: Work,
    prevalence: PopulationShare = None,
    thresholds: Thresholds = None,
    jobs: Jobs = None,
) -> Result:
    """Whether a model's probabilities are right, and whether acting on them does good."""
    from mlhet.core.effects.calibration.analysis import calibrate_samples
    from mlhet.files.scores import read_samples

    samples = read_samples(files, reading, columns)
    return calibrate_samples(samples, prevalence, thresholds, jobs=jobs, work=work)
