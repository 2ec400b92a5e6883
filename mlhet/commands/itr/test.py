"""`mlhet itr test`."""

from typing import Annotated, Literal

import typer

from mlhet.commands.analysis import analysis, example
from mlhet.commands.itr import options as shared
from mlhet.commands.options import Jobs, Seed
from mlhet.core.result import Result
from mlhet.core.work import Work
from mlhet.files.reading import Reading

app = typer.Typer()


@app.command(
    epilog=example(f"mlhet itr test {shared.SAMPLE} \\", "    --existing crp --candidates age,bmi,genotype")
)
@analysis
def test(
    file: shared.TrialFile,
    reading: Reading,
    work: Work,
    arm: shared.Arm,
    outcome: shared.Outcome,
    candidates: shared.Candidates,
    existing: shared.Existing = None,
    arms: shared.Arms = None,
    lower_is_better: shared.LowerIsBetter = False,
    good: shared.Good = None,
    propensity: shared.Propensity = None,
    treated: shared.Treated = None,
    categorical: shared.Categorical = None,
    missing: shared.Missing = "error",
    method: Annotated[
        Literal["crossfit", "published"],
        typer.Option(help="published is the paper's test, which can pass a useless marker."),
    ] = "crossfit",
    kernel: Annotated[Literal["linear", "gaussian"], typer.Option(help="The rules' shape.")] = "linear",
    permutations: shared.Permutations = None,
    fdr: shared.Fdr = None,
    splits: shared.Splits = 5,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> Result:
    """Test whether each candidate marker improves the treatment rule."""
    from mlhet.core.treatment.marker_test import nbi_test
    from mlhet.files.trial import load_trial

    trial = load_trial(
        file,
        reading,
        arm=arm,
        outcome=outcome,
        existing=existing,
        candidates=candidates,
        categorical=categorical,
        arms=arms,
        treated=treated,
        propensity=propensity,
        lower_is_better=lower_is_better,
        good=good,
        missing=missing,
    )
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
