"""`mlhet itr fit`."""

from typing import Annotated, Literal

import typer

from mlhet.commands.analysis import analysis, example
from mlhet.commands.itr import options as shared
from mlhet.commands.options import Jobs, Seed
from mlhet.core.result import Result
from mlhet.core.work import Work
from mlhet.files.reading import Reading

app = typer.Typer()


@app.command(epilog=example(f"mlhet itr fit {shared.SAMPLE} \\", "    --markers crp,age --save rule.json"))
@analysis
def fit(
    file: shared.TrialFile,
    reading: Reading,
    work: Work,
    arm: shared.Arm,
    outcome: shared.Outcome,
    markers: shared.Markers,
    save: shared.Save = None,
    arms: shared.Arms = None,
    lower_is_better: shared.LowerIsBetter = False,
    good: shared.Good = None,
    propensity: shared.Propensity = None,
    treated: shared.Treated = None,
    categorical: shared.Categorical = None,
    missing: shared.Missing = "error",
    kernel: shared.Kernel = "auto",
    weights: Annotated[
        Literal["residual", "shifted"],
        typer.Option(help="Weigh patients by the residual outcome, or as published by the shifted one."),
    ] = "residual",
    seed: Seed = 0,
    jobs: Jobs = None,
) -> Result:
    """Learn a treatment rule on given markers, and its value on held-out patients."""
    from mlhet.core.treatment.fitting import fit_rule
    from mlhet.files.rule import save_rule
    from mlhet.files.trial import load_trial

    trial = load_trial(
        file,
        reading,
        arm=arm,
        outcome=outcome,
        markers=markers,
        categorical=categorical,
        arms=arms,
        treated=treated,
        propensity=propensity,
        lower_is_better=lower_is_better,
        good=good,
        missing=missing,
    )
    result = fit_rule(trial, kernel=kernel, weights=weights, seed=seed, jobs=jobs, work=work)
    if save:
        save_rule(result, save)
    return result
