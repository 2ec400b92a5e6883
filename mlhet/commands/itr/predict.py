"""`mlhet itr predict`."""

from typing import Annotated

from mlhet.commands.command import command
from mlhet.commands.itr.shared import RuleFile, TrialFile
from mlhet.core.data.applying_options import Extrapolate
from mlhet.core.data.options import Option
from mlhet.core.data.reading import Reading
from mlhet.core.result import Result
from mlhet.core.treatment.rules.options import MissingInNew


@command("mlhet itr predict rule.json sample_data/new_patients.csv --id patient")
def predict(
    rule: RuleFile,
    file: TrialFile,
    reading: Reading,
    id: Annotated[str | None, Option("Patient", "A column to name the patients by.", role="column")] = None,
    missing: MissingInNew = "error",
    extrapolate: Extrapolate = False,
) -> Result:
    """Recommend an arm for each new patient."""
    from mlhet.core.treatment.rules.prediction import recommend
    from mlhet.files.rule import load_rule
    from mlhet.files.tables import read_table

    saved, table = load_rule(rule), read_table(file, reading, keep_blank=True)
    table = table.without_blank_rows(only_last=True) if id else table
    return recommend(saved, table, missing=missing, ids=id, extrapolate=extrapolate)
