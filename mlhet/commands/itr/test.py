"""`mlhet itr test`."""

from mlhet.commands.command import command
from mlhet.commands.itr.shared import SAMPLE, TrialFile
from mlhet.core.data.options import Jobs, Seed
from mlhet.core.data.reading import Reading
from mlhet.core.result import Result
from mlhet.core.treatment.selection.options import Candidates, Existing, Search, TestingKernel, TestingMethod
from mlhet.core.treatment.trial.options import TrialColumns
from mlhet.core.work import Work


@command(f"mlhet itr test {SAMPLE} \\", "    --existing crp --candidates age,bmi,genotype")
def test(
    file: TrialFile,
    columns: TrialColumns,
    candidates: Candidates,
    reading: Reading,
    work: Work,
    *,
    existing: Existing = None,
    search: Search,
    method: TestingMethod = "crossfit",
    kernel: TestingKernel = "linear",
    seed: Seed = 0,
    jobs: Jobs = None,
) -> Result:
    """Test whether each candidate marker improves the treatment rule."""
    from mlhet.core.treatment.selection.marker_test import nbi_test
    from mlhet.core.treatment.trial.intake import trial_in
    from mlhet.files.tables import read_table

    trial = trial_in(read_table(file, reading), columns, existing, candidates, "--candidates")
    return nbi_test(trial, method=method, kernel=kernel, **vars(search), seed=seed, jobs=jobs, work=work)
