"""`mlhet itr predict`."""

from pathlib import Path
from typing import Annotated

from mlhet.commands.command import command
from mlhet.commands.itr.shared import TrialFile
from mlhet.core.data.options import Option
from mlhet.core.data.reading import Reading
from mlhet.core.result import Result
from mlhet.core.treatment.trial.options import Missing


@command("mlhet itr predict rule.json sample_data/new_patients.csv --id patient")
def predict(
    rule: Annotated[
        Path, Option("Rule", "A rule that --save wrote.", metavar="RULE", role="input", argument=True)
    ],
    file: TrialFile,
    reading: Reading,
    id: Annotated[str | None, Option("Patient", "A column to name the patients by.", role="column")] = None,
    missing: Missing = "error",
) -> Result:
    """Recommend an arm for each new patient."""
    from mlhet.core.treatment.rules.prediction import recommend
    from mlhet.files.rule import load_rule
    from mlhet.files.trial import load_patients

    saved = load_rule(rule)
    patients = load_patients(file, saved, reading, id=id)
    return recommend(saved, patients.markers, missing=missing, ids=patients.ids).with_notes(*patients.notes)
