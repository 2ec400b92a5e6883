"""`mlhet itr select`."""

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
    epilog=example(
        f"mlhet itr select {shared.SAMPLE} \\",
        "    --candidates age,sex,bmi,severity,crp,genotype --save rule.json",
    )
)
@analysis
def select(
    file: shared.TrialFile,
    reading: Reading,
    work: Work,
    arm: shared.Arm,
    outcome: shared.Outcome,
    candidates: shared.Candidates,
    existing: shared.Existing = None,
    save: shared.Save = None,
    arms: shared.Arms = None,
    lower_is_better: shared.LowerIsBetter = False,
    good: shared.Good = None,
    propensity: shared.Propensity = None,
    treated: shared.Treated = None,
    categorical: shared.Categorical = None,
    missing: shared.Missing = "error",
    method: Annotated[
        Literal["crossfit", "published", "sas", "riskrfe", "l1-owl", "owl"],
        typer.Option(
            case_sensitive=False, help="Only crossfit holds its error rate. The rest are the paper's."
        ),
    ] = "crossfit",
    kernel: shared.Kernel = "auto",
    permutations: shared.Permutations = None,
    fdr: shared.Fdr = None,
    splits: shared.Splits = 5,
    value: Annotated[
        bool,
        typer.Option(help="Measure the rule on held-out patients, which repeats the selection five times."),
    ] = True,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> Result:
    """Select the markers that improve the rule, then fit the rule and measure its value."""
    from mlhet.core.treatment.selection import select_markers
    from mlhet.files.rule import save_rule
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
    selection = select_markers(
        trial,
        method=method,
        kernel=kernel,
        permutations=permutations,
        fdr=fdr,
        splits=splits,
        value=value,
        seed=seed,
        jobs=jobs,
        work=work,
    )
    if save:
        save_rule(selection, save)
    return selection
