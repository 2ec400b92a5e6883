"""`mlhet itr test`."""

from typing import Annotated, Literal

from mlhet.commands.command import command
from mlhet.commands.itr.shared import SAMPLE, TrialFile
from mlhet.core.data.options import Jobs, Option, Seed
from mlhet.core.data.reading import Reading
from mlhet.core.result import Result
from mlhet.core.treatment.selection.options import Candidates, Existing, Fdr, Permutations, Splits
from mlhet.core.treatment.trial.options import TrialColumns
from mlhet.core.work import Work


@command(f"mlhet itr test {SAMPLE} \\", "    --existing crp --candidates age,bmi,genotype")
def test(
    file: TrialFile,
    columns: TrialColumns,
    candidates: Candidates,
    reading: Reading,
    work: Work,
    existing: Existing = None,
    method: Annotated[
        Literal["crossfit", "published"],
        Option("Method", "published is the paper's test, which can pass a useless marker.", rare=True),
    ] = "crossfit",
    kernel: Annotated[
        Literal["linear", "gaussian"], Option("Kernel", "The rules' shape.", rare=True)
    ] = "linear",
    permutations: Permutations = None,
    fdr: Fdr = None,
    splits: Splits = 5,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> Result:
    """Test whether each candidate marker improves the treatment rule."""
    from mlhet.core.treatment.selection.marker_test import nbi_test
    from mlhet.files.trial import load_trial

    trial = load_trial(file, reading, columns, existing=existing, candidates=candidates)
    return nbi_test(
        trial,
        method=method,
        kernel=kernel,
        permutations=permutations,
        fdr=fdr,
        splits=splits,
        seed=seed,
        jobs=jobs,
        work=work,
    )
