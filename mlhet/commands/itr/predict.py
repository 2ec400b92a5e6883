"""`mlhet itr predict`."""

from pathlib import Path
from typing import Annotated

import typer

from mlhet.commands.analysis import analysis, example
from mlhet.commands.itr import options as shared
from mlhet.core.result import Result
from mlhet.files.reading import Reading

app = typer.Typer()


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
