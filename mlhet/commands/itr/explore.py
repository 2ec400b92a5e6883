"""`mlhet itr explore`."""

from mlhet.commands.command import command
from mlhet.commands.itr.shared import SAMPLE, TrialFile
from mlhet.core.data.options import Jobs, Seed
from mlhet.core.data.reading import Reading
from mlhet.core.result import Result
from mlhet.core.treatment.explore.options import Control, Cuts
from mlhet.core.treatment.trial.options import Markers, TrialColumns
from mlhet.core.work import Work


@command(f"mlhet itr explore {SAMPLE} \\", "    --markers age,sex,bmi,severity,crp,genotype")
def explore(
    file: TrialFile,
    columns: TrialColumns,
    markers: Markers,
    reading: Reading,
    work: Work,
    control: Control = None,
    cuts: Cuts = None,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> Result:
    """Start here: the overall effect, whether risk or any marker modifies it, and the effect by subgroup."""
    from mlhet.core.treatment.explore.analysis import explore_trial
    from mlhet.core.treatment.trial.intake import trial_in
    from mlhet.files.tables import read_table

    return explore_trial(
        trial_in(read_table(file, reading), columns, (), markers, "--markers"),
        control=control,
        cuts=cuts,
        seed=seed,
        jobs=jobs,
        work=work,
    )
