"""`mlhet itr`: individualised treatment rules."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from mlhet.commands import itr_options as shared
from mlhet.commands.analysis import analysis, example
from mlhet.commands.options import Jobs, Seed
from mlhet.core.result import Result
from mlhet.core.work import Work
from mlhet.files.reading import Reading

if TYPE_CHECKING:
    from mlhet.core.treatment.trial import Trial

app = typer.Typer(help="Treatment rules: which patients should get which arm, and by which markers.")

_SAMPLE = "sample_data/trial.csv --arm arm --outcome improvement"
_TRIAL_OPTIONS = (
    *("arm", "outcome", "markers", "existing", "candidates", "categorical"),
    *("arms", "treated", "propensity", "lower_is_better", "good", "missing"),
)


def _load(given: dict[str, Any]) -> "Trial":
    """The trial that a command's arguments describe."""
    from mlhet.files.trial import load_trial

    options = {name: given[name] for name in _TRIAL_OPTIONS if name in given}
    return load_trial(given["file"], given["reading"], **options)


def _saved(result: Result, path: Path | None) -> Result:
    from mlhet.files.rule import save_rule

    if path:
        save_rule(result, path)
    return result


@app.command(epilog=example(f"mlhet itr fit {_SAMPLE} \\", "    --markers crp,age --save rule.json"))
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
    trial = _load(locals())
    from mlhet.core.treatment.fitting import fit_rule

    return _saved(fit_rule(trial, kernel=kernel, weights=weights, seed=seed, jobs=jobs, work=work), save)


@app.command(epilog=example("mlhet itr predict rule.json sample_data/new_patients.csv --id patient"))
@analysis
def predict(
    rule: Annotated[Path, typer.Argument(metavar="RULE", help="A rule that --save wrote.")],
    file: shared.TrialFile,
    reading: Reading,
    id: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="A column to name the patients by.")
    ] = None,
    missing: shared.Missing = "error",
) -> Result:
    """Recommend an arm for each new patient."""
    from mlhet.core.treatment.prediction import recommend
    from mlhet.files.rule import load_rule
    from mlhet.files.trial import load_patients

    saved = load_rule(rule)
    patients = load_patients(file, saved, reading, id=id)
    return recommend(saved, patients.markers, missing=missing, ids=patients.ids).with_notes(*patients.notes)


@app.command(
    epilog=example(f"mlhet itr test {_SAMPLE} \\", "    --existing crp --candidates age,bmi,genotype")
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
    trial = _load(locals())
    from mlhet.core.treatment.marker_test import nbi_test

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


@app.command(
    epilog=example(
        f"mlhet itr select {_SAMPLE} \\",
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
    trial = _load(locals())
    from mlhet.core.treatment.selection import select_markers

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
    return _saved(selection, save)
